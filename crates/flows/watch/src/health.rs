//! How each feed and repository has been answering.

use bumpgate_host::http::Validator;
use bumpgate_watchlist::Category;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::days;
use crate::state::Key;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeedHealth {
    pub category: String,
    /// A URL without its query, or the path of a repository or an OPML file as the policy gives it.
    pub address: String,
    pub state: FeedState,
    pub last_success: Option<Timestamp>,
    pub last_new_item: Option<Timestamp>,
    /// Why the last attempt failed. It is outside text.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FeedState {
    Ok,
    /// The last attempt failed.
    Failing,
    /// Every attempt has failed for the category's `dead_days`.
    Dead,
    /// It answers, and has had nothing new for `frozen_days`.
    Frozen,
}

impl FeedState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failing => "failing",
            Self::Dead => "dead",
            Self::Frozen => "frozen",
        }
    }
}

/// What the state holds of one feed or repository in one category.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SourceRecord {
    pub(crate) category: String,
    pub(crate) address: String,
    pub(crate) is_repository: bool,
    /// The last collection that found it in the policy.
    pub(crate) listed: Timestamp,
    /// When its items were last read, which a `304` does not do.
    pub(crate) read: Option<Timestamp>,
    pub(crate) last_success: Option<Timestamp>,
    pub(crate) last_new_item: Option<Timestamp>,
    /// Since when, and the latest reason.
    pub(crate) failure: Option<(Timestamp, String)>,
    pub(crate) validator: Validator,
    /// When the state was found missing. What it held then may have been posted.
    pub(crate) forgotten: Option<Timestamp>,
    pub(crate) warned: Option<Timestamp>,
    /// A repository's seen keys, which spares a search of all keys for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) keys: Vec<Key>,
}

impl SourceRecord {
    pub(crate) fn state(&self, category: &Category, now: Timestamp) -> FeedState {
        let has_lasted = |since, count| count > 0 && now.duration_since(since) >= days(count);
        match (&self.failure, self.last_new_item) {
            (Some((since, _)), _) if has_lasted(*since, category.dead_days) => FeedState::Dead,
            (Some(_), _) => FeedState::Failing,
            (None, Some(since))
                if !self.is_repository && has_lasted(since, category.frozen_days) =>
            {
                FeedState::Frozen
            }
            (None, _) => FeedState::Ok,
        }
    }

    pub(crate) fn health(&self, category: &Category, now: Timestamp) -> FeedHealth {
        FeedHealth {
            category: self.category.clone(),
            address: self.address.clone(),
            state: self.state(category, now),
            last_success: self.last_success,
            last_new_item: self.last_new_item,
            error: self.failure.as_ref().map(|it| it.1.clone()),
        }
    }
}
