use std::fmt;

use bumpgate_core::counted;
use bumpgate_report::printable;
use serde::{Deserialize, Serialize};

use crate::{FeedHealth, FeedState};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Collected {
    pub state_was_missing: bool,
    pub feeds: Vec<FeedHealth>,
    /// One that could not be checked in full has an error.
    pub repositories: Vec<FeedHealth>,
    pub categories: Vec<Intake>,
}

/// Counts of items.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intake {
    pub category: String,
    pub added: usize,
    pub duplicates: usize,
    /// Recorded as seen and not queued, because their feed or the state is new.
    pub backlog: usize,
    pub expired: usize,
    /// All that no delivered digest has consumed.
    pub queued: usize,
}

impl Collected {
    /// No feed answered or, where there is none, no repository could be checked.
    pub fn is_failure(&self) -> bool {
        let sources = match &self.feeds[..] {
            [] => &self.repositories,
            feeds => feeds,
        };
        sources.iter().all(|it| it.error.is_some())
    }
}

impl fmt::Display for Collected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.state_was_missing {
            writeln!(f, "no state was found, so this run starts one")?;
        }
        for intake in &self.categories {
            let is_here = |it: &&FeedHealth| it.category == intake.category;
            let feeds: Vec<_> = self.feeds.iter().filter(is_here).collect();
            let answered = feeds.iter().filter(|it| it.error.is_none()).count();
            let (name, all) = (printable(&intake.category), counted(feeds.len(), "feed"));
            write!(
                f,
                "{name}: {answered} of {all} answered; {} new",
                intake.added
            )?;
            for (count, what) in [
                (intake.duplicates, "dropped as duplicates"),
                (intake.backlog, "skipped as backlog"),
                (intake.expired, "expired unsent"),
            ] {
                if count > 0 {
                    write!(f, ", {count} {what}")?;
                }
            }
            writeln!(f, "; {} queued", intake.queued)?;
            let sources = self.repositories.iter().filter(is_here).chain(feeds);
            for source in sources.filter(|it| it.state != FeedState::Ok) {
                let since = source.last_new_item.unwrap_or_default();
                let quiet = || since.strftime("nothing new since %F").to_string();
                let reason = printable(&source.error.clone().unwrap_or_else(quiet));
                let (state, address) = (source.state.as_str(), printable(&source.address));
                writeln!(f, "  {state:7} {address}: {reason}")?;
            }
        }
        if self.is_failure() {
            writeln!(f, "failed: no source could be read")?;
        }
        Ok(())
    }
}
