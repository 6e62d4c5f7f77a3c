//! The tracker's id for each card, and whose turn it is to write. Both are in one ref of the remote.
//!
//! A tracker's search lags, so it cannot say that an issue is not there yet. A pass moves the ref
//! before its first write, which only one of several can do. If it dies, its turn runs out long
//! after search has caught up.

use std::collections::BTreeMap;

use bumpgate_core::{Files, RepoPath};
use bumpgate_host::clock;
use bumpgate_host::git::CommitId;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Origin;
use super::pass::Halt;
use crate::Error;

const REF: &str = "refs/bumpgate/tracker";
const FILE: &str = "tracker.json";
const TURN: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Item {
    pub(super) id: String,
    pub(super) title: String,
    /// Of the card that it last showed. Empty until it has shown one.
    pub(super) stamp: String,
    pub(super) is_done: bool,
    /// It is the ticket that the spec was drafted from, whose text is a person's.
    pub(super) is_adopted: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Content {
    /// To the nanosecond, so that no two passes make the same commit.
    busy_until: Option<Timestamp>,
    /// By board, then by the card's key.
    boards: BTreeMap<String, BTreeMap<String, Item>>,
}

pub(super) struct Registry<'a> {
    origin: &'a Origin,
    commit: Option<CommitId>,
    saved: Content,
    content: Content,
    has_turn: bool,
}

impl<'a> Registry<'a> {
    pub(super) fn read(origin: &'a Origin) -> Result<Self, Error> {
        let commit = origin.fetch(REF)?;
        let mut content = Content::default();
        if let Some(commit) = &commit {
            let bytes = origin
                .repository
                .snapshot(commit)?
                .read(&RepoPath::root().child(FILE));
            let parsed = bytes
                .ok()
                .flatten()
                .and_then(|it| serde_json::from_slice(&it).ok());
            content = parsed.ok_or_else(|| {
                let remedy =
                    format!("run `git push origin --delete {REF}`: open items are found again");
                Error::refused(format!("{REF} is damaged"), remedy)
            })?;
        }
        Ok(Self {
            origin,
            commit,
            saved: content.clone(),
            content,
            has_turn: false,
        })
    }

    pub(super) fn items(&self, board: &str) -> BTreeMap<String, Item> {
        self.content.boards.get(board).cloned().unwrap_or_default()
    }

    pub(super) fn note(&mut self, board: &str, key: &str, item: Item) {
        let items = self.content.boards.entry(board.to_owned()).or_default();
        items.insert(key.to_owned(), item);
    }

    /// It comes before each write to a tracker or a forge.
    pub(super) fn take_turn(&mut self) -> Result<(), Halt> {
        if self.has_turn && self.time_left() > TURN / 2 {
            return Ok(());
        }
        self.save(true)
    }

    /// `keeps_turn` is for a pass that goes on, or whose last write may or may not have happened.
    pub(super) fn save(&mut self, keeps_turn: bool) -> Result<(), Halt> {
        if !(keeps_turn || self.has_turn || self.content != self.saved) {
            return Ok(());
        }
        // A turn that ends far ahead comes from a wrong clock, and must not stop everyone.
        let left = self.time_left();
        if !self.has_turn && left.is_positive() && left < TURN * 2 {
            return Err(Halt::Busy);
        }
        self.content.busy_until = keeps_turn.then(|| clock::now() + TURN);
        let repository = &self.origin.repository;
        let json = serde_json::to_vec_pretty(&self.content).expect("every key is text");
        let file = [(RepoPath::root().child(FILE), repository.write_blob(&json)?)];
        let parents = Vec::from_iter(&self.commit);
        let commit = repository.commit_blobs(&parents, &file, "Mirror to the tracker")?;
        if let Err(error) = self.origin.advance(REF, self.commit.as_ref(), &commit) {
            let has_moved = self.origin.look_up(REF)? != self.commit;
            return Err(if has_moved { Halt::Busy } else { error.into() });
        }
        (self.commit, self.saved, self.has_turn) = (Some(commit), self.content.clone(), keeps_turn);
        Ok(())
    }

    fn time_left(&self) -> SignedDuration {
        let until = self.saved.busy_until;
        until.map_or(SignedDuration::ZERO, |it| it.duration_since(clock::now()))
    }
}
