//! How a job ended, and what it found.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_advisories::Advisories;
use bumpgate_core::PackageId;
use bumpgate_forge::Error as ForgeError;
use bumpgate_host::clock;
use bumpgate_lockfiles::{Package, Pin, Source};
use bumpgate_pulls::{Error, Passage};
use bumpgate_watch::FeedHealth;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::records::Tally;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Done,
    Ready,
    /// The forge has its verdict, and a person is to act on that.
    Waiting,
    /// With no time, it waits for other checks, or for the forge to be back.
    Parked {
        until: Option<Timestamp>,
    },
    /// A rate limit, which may come back each time with a new end.
    Throttled {
        until: Option<Timestamp>,
    },
    Unadmitted,
    /// It has no verdict, for a reason that a second try would meet too.
    Halted,
    Outdated,
    Died,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) ending: Ending,
    pub(crate) summary: String,
    pub(crate) next_step: String,
    pub(crate) verdict: Option<String>,
    pub(crate) approvers: Vec<String>,
    /// As `--format json` prints it.
    pub(crate) report: Option<Value>,
    pub(crate) proof: Option<Proof>,
    /// The ids and aliases of the advisories that the verdict knew of.
    pub(crate) advisories: BTreeSet<String>,
    pub(crate) passages: BTreeMap<u64, Passage>,
    pub(crate) feeds: Option<Vec<FeedHealth>>,
    /// What a chore did, for a person to read.
    pub(crate) account: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Proof {
    pub(crate) envelope: Value,
    /// What the envelope holds.
    pub(crate) statement: Value,
}

impl Proof {
    pub(crate) fn is_signed(&self) -> bool {
        self.envelope["signatures"].get(0).is_some()
    }
}

impl Outcome {
    pub(crate) fn new(ending: Ending, summary: impl Into<String>) -> Self {
        Self {
            ending,
            summary: summary.into(),
            next_step: String::new(),
            verdict: None,
            approvers: Vec::new(),
            report: None,
            proof: None,
            advisories: BTreeSet::new(),
            passages: BTreeMap::new(),
            feeds: None,
            account: String::new(),
        }
    }

    pub(super) fn halted(reason: impl std::fmt::Display, next_step: impl Into<String>) -> Self {
        Self {
            next_step: next_step.into(),
            ..Self::new(Ending::Halted, format!("no verdict: {reason}"))
        }
    }

    pub(super) fn of_error(error: &Error) -> Self {
        match error {
            Error::Forge(ForgeError::RateLimited { until, .. }) => {
                let until = until.unwrap_or_else(|| clock::now() + SignedDuration::from_mins(1));
                Self::new(Ending::Parked { until: Some(until) }, error.to_string())
            }
            // An outage is no fault of the run's, and must not use up its relaunch.
            Error::Forge(ForgeError::Connection(_) | ForgeError::Rejected { code: 502.., .. }) => {
                Self::new(Ending::Parked { until: None }, error.to_string())
            }
            Error::Check(bumpgate_check::Error::Policy { .. })
            | Error::Forge(
                ForgeError::Setting { .. }
                | ForgeError::NoToken { .. }
                | ForgeError::Forbidden { .. }
                | ForgeError::TooLarge { .. },
            ) => Self::halted(error, error.remedy().unwrap_or_default()),
            _ => Self::new(Ending::Died, error.to_string()),
        }
    }

    pub(crate) fn has_details(&self) -> bool {
        self.report.is_some() || !self.account.is_empty()
    }

    fn listed(&self, key: &str) -> impl Iterator<Item = &Value> {
        let list = self.report.as_ref().and_then(|it| it[key].as_array());
        list.into_iter().flatten()
    }

    pub(crate) fn coverage(&self) -> Tally {
        let count = |status| {
            self.listed("coverage")
                .map(|it| i64::from(it["status"] == status))
                .sum()
        };
        Tally {
            ran: count("ran"),
            unavailable: count("unavailable"),
            ..Tally::default()
        }
    }

    /// For each advisory of a release that the update brings: its id, and then its aliases.
    pub(super) fn exposure(&self, advisories: &Advisories) -> Vec<Vec<String>> {
        let releases = self.listed("changes").filter_map(|change| {
            let id = PackageId::new(
                change["ecosystem"].as_str()?.parse().ok()?,
                change["name"].as_str()?,
            );
            let pin = Pin::Version(change["to"].as_str()?.to_owned());
            Some(Package::new(id, pin, Source::Registry { url: None }, 0))
        });
        let releases: Vec<_> = releases.collect();
        let answer = advisories.about(&releases);
        let exposures = releases.iter().filter_map(|it| answer.exposure(it));
        let found = exposures.flat_map(|it| it.matches).map(|it| it.advisory);
        found.map(|it| [vec![it.id], it.aliases].concat()).collect()
    }

    pub(crate) fn new_advisory(&self, advisories: &Advisories) -> Option<String> {
        let mut all = self.exposure(advisories).into_iter();
        let new = all.find(|names| !names.iter().any(|it| self.advisories.contains(it)));
        new?.into_iter().next()
    }
}
