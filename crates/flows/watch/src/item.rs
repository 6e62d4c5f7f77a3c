//! What waits in a queue.

use bumpgate_core::Severity;
use bumpgate_notify::Link;
use jiff::Timestamp;
use regex::regex;
use serde::{Deserialize, Serialize};

use crate::state::Key;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Item {
    /// All its text is plain, and from outside.
    pub(crate) title: String,
    pub(crate) summary: String,
    /// The feed's title, or the repository's name.
    pub(crate) source: String,
    /// As the feed gave it, then where that redirects to.
    pub(crate) links: Vec<Link>,
    /// The hashed canonical form of those links that are this item's alone.
    pub(crate) pages: Vec<String>,
    /// When it was published, or else collected.
    pub(crate) date: Timestamp,
    /// The ids of the flaws that it is about.
    pub(crate) flaws: Vec<String>,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    News {
        /// Tells two feeds apart, whatever they call themselves.
        feed: i64,
        /// The watched packages and flaws that it names.
        yours: Vec<String>,
    },
    Advisory(Exposure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exposure {
    pub(crate) id: String,
    /// The origin that found it, and the keys under which that saw it.
    #[serde(default)]
    pub(crate) repository: i64,
    #[serde(default)]
    pub(crate) keys: Vec<Key>,
    /// Its name and affected versions.
    pub(crate) package: String,
    pub(crate) severity: Option<Severity>,
    pub(crate) is_malware: bool,
    pub(crate) is_exploited: bool,
    pub(crate) next_step: String,
    pub(crate) command: Option<String>,
}

impl Item {
    pub(crate) fn exposure(&self) -> Option<&Exposure> {
        match &self.kind {
            Kind::Advisory(exposure) => Some(exposure),
            Kind::News { .. } => None,
        }
    }

    pub(crate) fn yours(&self) -> &[String] {
        match &self.kind {
            Kind::News { yours, .. } => yours,
            Kind::Advisory(_) => &[],
        }
    }
}

/// The CVE and GHSA ids in some texts, once each, in upper case.
pub(crate) fn flaws_in(texts: &[&str]) -> Vec<String> {
    let id = regex!(r"(?i-u)(?:CVE-[0-9]{4}-[0-9]{4,9}|GHSA(?:-[0-9a-z]{4}){3})\b");
    let found = texts.iter().flat_map(|it| id.find_iter(it));
    let mut ids: Vec<_> = found.map(|it| it.as_str().to_ascii_uppercase()).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
