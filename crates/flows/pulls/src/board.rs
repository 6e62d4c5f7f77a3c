//! Writes the status and the comment. Each is written only if it would change, and is then read back.

use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use bumpgate_forge::{Check, Comment, Forge, GITLAB_HOLD_JOB, Kind, PullState, State, Status};
use bumpgate_host::git::CommitId;

use crate::Error;
use crate::marker::{self, Marker};

const STATUS_NAME: &str = "bumpgate";
/// A forge may take a moment to show what it has accepted.
const PAUSES: [u64; 6] = [0, 200, 500, 1000, 3000, 5000];

/// It needs no clone.
pub struct Board {
    forge: Arc<dyn Forge>,
    default_branch: OnceLock<String>,
}

/// A commit, as it is offered to a branch by a pull request.
#[derive(Clone, Copy, Debug)]
pub struct Spot<'a> {
    pub number: u64,
    pub base: &'a str,
    pub commit: &'a CommitId,
}

impl Board {
    pub fn new(forge: Arc<dyn Forge>) -> Self {
        let default_branch = OnceLock::new();
        Self {
            forge,
            default_branch,
        }
    }

    pub(crate) fn default_branch(&self) -> Result<&str, Error> {
        if let Some(known) = self.default_branch.get() {
            return Ok(known);
        }
        let name = self.forge.default_branch()?;
        Ok(self.default_branch.get_or_init(|| name))
    }

    /// A status belongs to a commit, whichever branch it is offered to. With one name for all, a
    /// pass against a lax branch would satisfy the default branch.
    pub(crate) fn status_name(&self, base: &str) -> Result<String, Error> {
        Ok(if base == self.default_branch()? {
            STATUS_NAME.to_owned()
        } else {
            format!("{STATUS_NAME} ({base})")
        })
    }

    pub(crate) fn is_open(&self, number: u64) -> Result<bool, Error> {
        Ok(self.forge.pull(number)?.state == PullState::Open)
    }

    pub(crate) fn status(&self, spot: Spot) -> Result<Option<Check>, Error> {
        let name = self.status_name(spot.base)?;
        let checks = self.forge.checks(spot.commit, Some(spot.number))?;
        Ok(checks.into_iter().find(|it| it.name == name))
    }

    pub(crate) fn set_status(
        &self,
        spot: Spot,
        (state, description): (State, &str),
        url: &str,
    ) -> Result<(), Error> {
        let status = Status::new(&self.status_name(spot.base)?, state, description, Some(url));
        let is_shown = || {
            let own = self.status(spot)?;
            Ok(own.is_some_and(|it| status.is_shown_by(&it, self.forge.kind())))
        };
        // Only a write lets go of a GitLab pipeline, and the last may have been cut off before that.
        let is_held = || {
            let mut checks = (self.forge.checks(spot.commit, Some(spot.number))?).into_iter();
            Ok::<_, Error>(
                checks.any(|it| it.name == GITLAB_HOLD_JOB && it.state == State::Pending),
            )
        };
        if is_shown()? && !(self.forge.kind() == Kind::Gitlab && is_held()?) {
            return Ok(());
        }
        (self.forge).set_status(spot.commit, Some(spot.number), &status)?;
        arrives("status", is_shown)
    }

    /// `compose` takes the comment as it is, and gives `None` to leave it so.
    pub(crate) fn set_comment(
        &self,
        spot: Spot,
        compose: impl FnOnce(Option<&str>) -> Option<String>,
    ) -> Result<(), Error> {
        let (number, now) = (spot.number, self.forge.pull(spot.number)?);
        // The comment may by now be about a later head.
        if now.head != *spot.commit || now.state == PullState::Closed {
            return Ok(());
        }
        let comments = self.marked_comments(number)?;
        let Some(body) = compose(comments.first().map(|it| &*it.body)) else {
            return Ok(());
        };
        let is_it = |comment: &Comment| comment.body.trim().lines().eq(body.trim().lines());
        match comments.as_slice() {
            [only] if is_it(only) => return Ok(()),
            [] => self.forge.add_comment(number, &body)?,
            [first, ..] => self.forge.edit_comment(number, first.id, &body)?,
        }
        arrives("comment", || {
            let comments = self.marked_comments(number)?;
            // Two runs at once may each have added one. Both keep the oldest.
            for extra in comments.iter().skip(1) {
                let _ = self.forge.remove_comment(number, extra.id);
            }
            Ok(comments.iter().any(is_it))
        })
    }

    fn marked_comments(&self, number: u64) -> Result<Vec<Comment>, Error> {
        let mut comments = self.forge.own_comments(number)?;
        comments.retain(|it| marker::read::<Marker>(&it.body).is_some());
        Ok(comments)
    }
}

pub fn is_own_status(name: &str) -> bool {
    let rest = name.strip_prefix(STATUS_NAME);
    rest.is_some_and(|it| it.is_empty() || it.starts_with(" ("))
}

/// Whether it comes to hold within `looks` looks.
pub(crate) fn soon(
    looks: usize,
    mut holds: impl FnMut() -> Result<bool, Error>,
) -> Result<bool, Error> {
    for pause in PAUSES.into_iter().take(looks) {
        thread::sleep(Duration::from_millis(pause));
        if holds()? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn arrives(
    what: &str,
    has_arrived: impl FnMut() -> Result<bool, Error>,
) -> Result<(), Error> {
    if soon(PAUSES.len(), has_arrived)? {
        return Ok(());
    }
    Err(Error::refused(
        format!("the forge took the {what}, and does not show it"),
        "run again; if another run is writing too, let that one finish",
    ))
}
