use bumpgate_forge::Pull;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::line;
use crate::queue::Lane;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Task {
    Check(Proposal),
    /// Its `head` is the commit that a merge queue has built.
    CheckQueued(Proposal),
    /// Whatever is ready for this branch.
    Land(String),
    Chore(Chore),
}

/// A pull request, at one head and against one branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub(crate) number: u64,
    pub(crate) head: String,
    pub(crate) base: String,
    pub(crate) title: String,
    pub(crate) url: String,
    pub(crate) is_draft: bool,
    pub(crate) first_seen: Timestamp,
    /// The newest `/bumpgate` comment that has been acted on, or that came before this head.
    pub(crate) answered: u64,
    /// Someone who may write has asked for this head to be run.
    pub(crate) is_admitted: bool,
}

/// What a schedule runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Chore {
    #[serde(rename = "fix")]
    Fix,
    #[serde(rename = "watch collect")]
    WatchCollect,
    #[serde(rename = "watch digest")]
    WatchDigest,
    #[serde(rename = "spec sync")]
    SpecSync,
}

impl Chore {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Fix => "fix",
            Self::WatchCollect => "watch collect",
            Self::WatchDigest => "watch digest",
            Self::SpecSync => "spec sync",
        }
    }
}

impl Proposal {
    pub(crate) fn of(pull: &Pull, now: Timestamp) -> Self {
        Self {
            number: pull.number,
            head: pull.head.to_string(),
            base: pull.base.clone(),
            title: line(&pull.title),
            url: pull.url.clone(),
            is_draft: pull.is_draft,
            first_seen: now,
            answered: 0,
            is_admitted: false,
        }
    }

    pub(crate) fn is_at(&self, pull: &Pull) -> bool {
        self.head == pull.head.as_str() && self.base == pull.base
    }
}

impl Task {
    /// A repository has one current run in each slot, which makes landing on a branch serial.
    pub(crate) fn slot(&self) -> String {
        match self {
            Self::Check(it) => Self::slot_of_pull(it.number),
            Self::CheckQueued(it) => format!("queued {}", it.head),
            Self::Land(base) => format!("land {base}"),
            Self::Chore(chore) => chore.as_str().to_owned(),
        }
    }

    pub(crate) fn slot_of_pull(number: u64) -> String {
        format!("pull {number}")
    }

    pub(crate) fn lane(&self) -> Lane {
        match self {
            Self::Chore(Chore::WatchCollect | Chore::WatchDigest) => Lane::Local,
            _ => Lane::Shared,
        }
    }

    pub(crate) fn proposal(&self) -> Option<&Proposal> {
        match self {
            Self::Check(it) | Self::CheckQueued(it) => Some(it),
            Self::Land(_) | Self::Chore(_) => None,
        }
    }

    pub(super) fn title(&self) -> String {
        match self {
            Self::Check(it) => format!("#{} {}", it.number, it.title),
            Self::CheckQueued(it) => format!("#{} in the merge queue", it.number),
            Self::Land(base) => format!("land on {}", line(base)),
            Self::Chore(chore) => chore.as_str().to_owned(),
        }
    }
}
