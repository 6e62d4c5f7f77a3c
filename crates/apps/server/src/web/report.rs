//! The parts of a stored report that a page shows.

use std::cmp::Reverse;

use serde::Deserialize;
use serde_json::Value;

use super::text::Prose;

/// The JSON has the rest.
pub(super) const MAX_ROWS: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Report {
    pub(super) changes: Vec<Change>,
    pub(super) findings: Vec<Finding>,
    pub(super) coverage: Vec<Coverage>,
}

#[derive(Deserialize)]
pub(super) struct Change {
    pub(super) ecosystem: String,
    pub(super) name: Prose,
    pub(super) from: Option<Prose>,
    pub(super) to: Option<Prose>,
    pub(super) kind: String,
    pub(super) file: Prose,
}

#[derive(Deserialize)]
pub(super) struct Finding {
    pub(super) rule: String,
    pub(super) effect: String,
    pub(super) message: Prose,
    pub(super) next_step: Prose,
    pub(super) package: Option<Package>,
    pub(super) locations: Vec<Location>,
    #[serde(default)]
    pub(super) excerpt: String,
}

#[derive(Deserialize)]
pub(super) struct Package {
    pub(super) name: Prose,
    pub(super) version: Option<Prose>,
}

#[derive(Deserialize)]
pub(super) struct Location {
    pub(super) file: Prose,
    pub(super) line: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct Coverage {
    pub(super) check: String,
    pub(super) subject: Prose,
    pub(super) status: String,
    pub(super) reason: Option<Prose>,
}

impl Report {
    pub(super) fn is_cut(&self) -> bool {
        (self.changes.len().max(self.findings.len())).max(self.coverage.len()) > MAX_ROWS
    }

    /// With the worst first, so that no limit on rows hides it.
    pub(super) fn read(json: Value) -> serde_json::Result<Self> {
        let mut report: Self = serde_json::from_value(json)?;
        let rank = |effect: &str| {
            ["wait", "review", "block"]
                .iter()
                .position(|it| *it == effect)
        };
        report.findings.sort_by_key(|it| Reverse(rank(&it.effect)));
        report.coverage.sort_by_key(|it| it.status != "unavailable");
        Ok(report)
    }
}
