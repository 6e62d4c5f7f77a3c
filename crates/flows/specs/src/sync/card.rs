//! What a tracker should show, worked out from the repository and the forge alone.

use std::collections::BTreeSet;

use bumpgate_forge::{Forge, Pull};
use bumpgate_ledger::sha256;
use bumpgate_spec::{Name, Spec};

use crate::{Error, State, Survey};

const UPDATES: &str = "update/";
const STATUS: &str = "bumpgate";
const MAX_TITLE_CHARS: usize = 200;
const MAX_LINE_CHARS: usize = 300;

/// All of its text but `key` and `phase` may be outside text.
#[derive(Clone, Debug)]
pub(super) struct Card {
    pub(super) key: String,
    pub(super) title: String,
    /// The word by which the policy gives it a status.
    pub(super) phase: &'static str,
    pub(super) lines: Vec<String>,
    pub(super) link: Option<String>,
}

impl Card {
    fn new(key: String, title: &str, phase: &'static str, mut lines: Vec<String>) -> Self {
        lines.insert(0, format!("State: {phase}."));
        lines.push("bumpgate mirrors this from the repository, and reads nothing back.".to_owned());
        Self {
            key,
            title: format!("{title:.MAX_TITLE_CHARS$}"),
            phase,
            lines: lines
                .iter()
                .map(|it| format!("{it:.MAX_LINE_CHARS$}"))
                .collect(),
            link: None,
        }
    }

    fn of_spec(spec: &Spec, phase: &'static str) -> Self {
        let criteria = spec
            .criteria
            .iter()
            .map(|it| format!("Criterion {}: {}", it.id, it.text));
        let rollback = spec
            .rollback
            .iter()
            .map(|it| format!("Rollback: {}", it.trim()));
        let lines = [format!("Spec: {}", spec.name.path())].into_iter();
        let lines = lines.chain(criteria).chain(rollback).collect();
        Self::new(key_of(&spec.name), &spec.title, phase, lines)
    }

    fn of_update(pull: &Pull, reason: &str) -> Self {
        let (key, title) = (
            format!("{UPDATES}{}", pull.number),
            format!("Held: {}", pull.title),
        );
        Self {
            link: Some(pull.url.clone()),
            ..Self::new(key, &title, "held", vec![reason.to_owned()])
        }
    }

    /// For what was shown once, and is now gone.
    pub(super) fn closed(key: &str, title: &str) -> Self {
        let why = if key.starts_with(UPDATES) {
            "The update is no longer held."
        } else {
            "The spec was removed."
        };
        Self::new(key.to_owned(), title, "closed", vec![why.to_owned()])
    }

    pub(super) fn is_done(&self) -> bool {
        ["merged", "shipped", "closed"].contains(&self.phase)
    }

    /// It changes with anything that the card says.
    pub(super) fn stamp(&self) -> String {
        let said = serde_json::json!([self.title, self.lines, self.link]);
        sha256(said.to_string().as_bytes())[..16].to_owned()
    }
}

pub(super) fn key_of(name: &Name) -> String {
    format!("spec/{name}")
}

#[derive(Default)]
pub(super) struct Wanted {
    pub(super) cards: Vec<Card>,
    /// The stamps that merged specs would have with their proofs, which another clone may hold.
    pub(super) outranking: BTreeSet<String>,
    /// The keys whose state is not known now.
    unsure: BTreeSet<String>,
    are_updates_unsure: bool,
}

impl Wanted {
    pub(super) fn of(
        survey: &Survey,
        forge: Option<&dyn Forge>,
        has_updates: bool,
    ) -> Result<Self, Error> {
        let mut wanted = Self::default();
        for entry in &survey.entries {
            wanted
                .cards
                .push(Card::of_spec(&entry.spec, entry.state.as_str()));
            if let State::Merged(_) = entry.state {
                wanted
                    .outranking
                    .insert(Card::of_spec(&entry.spec, "shipped").stamp());
            }
        }
        let malformed = survey
            .malformed
            .iter()
            .filter_map(|it| Name::of_path(&it.place.file));
        wanted.unsure.extend(malformed.map(|it| key_of(&it)));
        match forge.filter(|_| has_updates) {
            Some(forge) => wanted.add_updates(forge, &survey.target)?,
            None => wanted.are_updates_unsure = true,
        }
        Ok(wanted)
    }

    /// Whether an item that was once shown should now be closed.
    pub(super) fn lacks(&self, key: &str) -> bool {
        !(self.cards.iter().any(|it| it.key == key)
            || self.unsure.contains(key)
            || self.are_updates_unsure && key.starts_with(UPDATES))
    }

    fn add_updates(&mut self, forge: &dyn Forge, default_branch: &str) -> Result<(), Error> {
        for pull in forge.open_pulls()? {
            let name = if pull.base == default_branch {
                STATUS.to_owned()
            } else {
                format!("{STATUS} ({})", pull.base)
            };
            let checks = forge.checks(&pull.head, Some(pull.number))?;
            match checks.iter().find(|it| it.name == name) {
                Some(it) if it.state == bumpgate_forge::State::Failure => {
                    self.cards.push(Card::of_update(&pull, &it.description));
                }
                Some(it) if it.state == bumpgate_forge::State::Success => {}
                // A rebase must not close its item for as long as the next check takes.
                _ => _ = self.unsure.insert(format!("{UPDATES}{}", pull.number)),
            }
        }
        Ok(())
    }
}
