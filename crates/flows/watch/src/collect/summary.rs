use std::{fmt, iter};

use bumpgate_core::counted;
use bumpgate_report::printable;
use serde::{Deserialize, Serialize};

use crate::{FeedHealth, FeedState};

const NOTHING_READ: &str = "no source could be read";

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
    /// Unsent advisories that no longer applied as they were written.
    #[serde(default)]
    pub withdrawn: usize,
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

    /// Why it is a failure, if it is one.
    pub fn reasons(&self) -> Vec<String> {
        if !self.is_failure() {
            return Vec::new();
        }
        let all = (self.feeds.iter().map(|it| (feed_name(it), it)))
            .chain(self.repositories.iter().map(|it| (check_name(it), it)));
        let errors = all.filter_map(|(name, it)| Some(format!("{name}: {}", it.error.as_ref()?)));
        iter::once(NOTHING_READ.to_owned()).chain(errors).collect()
    }
}

fn feed_name(feed: &FeedHealth) -> String {
    feed.address.clone()
}

fn check_name(repository: &FeedHealth) -> String {
    match repository.address.as_str() {
        "." => "the check of this repository".to_owned(),
        path => format!("the check of the repository {path}"),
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
            let repositories: Vec<_> = self.repositories.iter().filter(is_here).collect();
            write!(f, "{}: ", printable(&intake.category))?;
            for (all, noun, verb) in [
                (&feeds, "feed", "answered"),
                (&repositories, "repository", "checked"),
            ] {
                if !all.is_empty() {
                    let good = all.iter().filter(|it| it.error.is_none()).count();
                    write!(f, "{good} of {} {verb}; ", counted(all.len(), noun))?;
                }
            }
            write!(f, "{} new", intake.added)?;
            for (count, what) in [
                (intake.duplicates, "dropped as duplicates"),
                (intake.backlog, "skipped as backlog"),
                (intake.expired, "expired unsent"),
                (intake.withdrawn, "withdrawn as outdated"),
            ] {
                if count > 0 {
                    write!(f, ", {count} {what}")?;
                }
            }
            writeln!(f, "; {} queued", intake.queued)?;
            let sources = (repositories.into_iter().map(|it| (check_name(it), it)))
                .chain(feeds.into_iter().map(|it| (feed_name(it), it)));
            for (name, source) in sources.filter(|it| it.1.state != FeedState::Ok) {
                let since = source.last_new_item.unwrap_or_default();
                let quiet = || since.strftime("nothing new since %F").to_string();
                let reason = printable(&source.error.clone().unwrap_or_else(quiet));
                let (state, name) = (source.state.as_str(), printable(&name));
                writeln!(f, "  {state:7} {name}: {reason}")?;
            }
        }
        if self.is_failure() {
            writeln!(f, "failed: {NOTHING_READ}")?;
        }
        Ok(())
    }
}
