//! The one transaction of a collection. An item is seen, queued and behind its feed's validator
//! together or not at all, and whether it is new is decided here, after any other run's writes.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{Candidate, Collected, Harvest, Intake, Origin, Reading};
use crate::feed::tidy;
use crate::health::SourceRecord;
use crate::item::Item;
use crate::project::Project;
use crate::state::{History, Tables};
use crate::{Error, days};

/// Pruning reads every key.
const PRUNE_DAYS: u16 = 7;
const ERROR_CHARS: usize = 300;

/// Which of an origin's new items are queued. The rest are only recorded as seen.
#[derive(Clone, Copy)]
pub(super) enum Horizon {
    All,
    /// A feed's first reading.
    NotBefore(Timestamp),
    /// The first reading since the state went missing.
    ProvablyAfter(Timestamp),
}

impl Horizon {
    pub(super) fn of(
        origin: &Origin,
        record: &SourceRecord,
        dates: impl Iterator<Item = Option<Timestamp>>,
    ) -> Self {
        match (record.read, record.forgotten, dates.flatten().max()) {
            (None, Some(lost), _) => Self::ProvablyAfter(lost),
            (None, None, Some(newest)) if !origin.is_repository => {
                Self::NotBefore(newest - days(origin.rules.backlog_days))
            }
            _ => Self::All,
        }
    }

    pub(super) fn admits(self, published: Option<Timestamp>) -> bool {
        match self {
            Self::All => true,
            Self::NotBefore(start) => published.is_none_or(|it| it >= start),
            Self::ProvablyAfter(lost) => published.is_some_and(|it| it > lost),
        }
    }
}

impl Origin<'_> {
    pub(super) fn new_record(&self, history: &History) -> SourceRecord {
        SourceRecord {
            category: self.category.to_owned(),
            address: self.address.clone(),
            is_repository: self.is_repository,
            forgotten: history.forgotten,
            ..SourceRecord::default()
        }
    }
}

pub(super) fn record(
    tables: Tables,
    project: &Project,
    harvests: &[Harvest],
    now: Timestamp,
) -> Result<Collected, Error> {
    let (mut history, mut records) = (tables.history()?, tables.sources()?);
    let mut collected = Collected::default();
    for (name, rules) in &project.watchlist.categories {
        let mut intake = Intake {
            category: name.clone(),
            ..Intake::default()
        };
        for harvest in harvests.iter().filter(|it| it.origin.category == name) {
            let origin = &harvest.origin;
            let record = records.remove(&origin.id);
            let mut record = record.unwrap_or_else(|| origin.new_record(&history));
            if let Some(reading) = &harvest.reading {
                if origin.is_repository && harvest.error.is_none() {
                    intake.withdrawn +=
                        withdraw(tables, origin.id, &mut record, &reading.candidates)?;
                }
                admit(tables, origin, reading, &mut record, &mut intake, now)?;
            }
            record.address.clone_from(&origin.address);
            note_outcome(&mut record, harvest.error.as_deref(), now);
            tables.set_source(origin.id, &record)?;
            let list = if origin.is_repository {
                &mut collected.repositories
            } else {
                &mut collected.feeds
            };
            list.push(record.health(rules, now));
        }
        // What is left is no longer watched here, or has no lockfile any more.
        for (id, record) in &mut records {
            if record.category == *name && !record.keys.is_empty() {
                intake.withdrawn += withdraw(tables, *id, record, &[])?;
                tables.set_source(*id, record)?;
            }
        }
        let mut category = tables.category(name, now)?;
        intake.expired = tables.expire(name, now)?;
        category.expired += intake.expired;
        tables.set_category(name, &category)?;
        intake.queued = tables.queue_length(name)?;
        collected.categories.push(intake);
    }
    if (history.pruned).is_none_or(|it| now.duration_since(it) >= days(PRUNE_DAYS)) {
        tables.prune(now)?;
        history.pruned = Some(now);
    }
    (history.collected, history.forgotten) = (Some(now), None);
    tables.set_history(&history)?;
    Ok(collected)
}

/// Forgets what a repository no longer has, so that it is new if it returns. Gives the number of
/// unsent advisories that were no longer true as written. One that only changed is then new too.
fn withdraw(
    tables: Tables,
    repository: i64,
    record: &mut SourceRecord,
    present: &[Candidate],
) -> Result<usize, Error> {
    let exposures = (present.iter()).filter_map(|it| it.item.as_ref().and_then(Item::exposure));
    let exposures: HashMap<_, _> = exposures.map(|it| (&it.keys, it)).collect();
    let keys: HashSet<_> = present.iter().flat_map(|it| &it.own_keys).collect();
    let mut gone = std::mem::take(&mut record.keys);
    gone.retain(|it| !keys.contains(it));
    let mut outdated = Vec::new();
    for (id, item) in tables.waiting_advisories(&record.category)? {
        if let Some(queued) = item.exposure().filter(|it| it.repository == repository)
            && exposures.get(&queued.keys) != Some(&queued)
        {
            gone.extend(&queued.keys);
            outdated.push(id);
        }
    }
    tables.forget(&gone)?;
    tables.discard(&outdated)?;
    Ok(outdated.len())
}

fn admit(
    tables: Tables,
    origin: &Origin,
    reading: &Reading,
    record: &mut SourceRecord,
    intake: &mut Intake,
    now: Timestamp,
) -> Result<(), Error> {
    let dates = || reading.candidates.iter().map(|it| it.published);
    let horizon = Horizon::of(origin, record, dates());
    let mut has_news = false;
    for candidate in &reading.candidates {
        if !tables.has_seen(&candidate.own_keys)? {
            has_news = true;
            match &candidate.item {
                None => intake.duplicates += 1,
                Some(_) if tables.has_seen(&candidate.shared_keys)? => intake.duplicates += 1,
                Some(_) if !horizon.admits(candidate.published) => intake.backlog += 1,
                Some(item) => {
                    tables.enqueue(origin.category, item, now)?;
                    intake.added += 1;
                }
            }
        }
        tables.see(&candidate.own_keys, origin.id, now)?;
        tables.see(&candidate.shared_keys, origin.id, now)?;
        tables.see(&candidate.traces, origin.id, now)?;
    }
    if origin.is_repository {
        (record.keys).extend(reading.candidates.iter().flat_map(|it| &it.own_keys));
        record.keys.sort_unstable();
        record.keys.dedup();
    }
    if record.read.is_none() && !origin.is_repository {
        record.last_new_item = dates().flatten().max().or(Some(now));
    } else if has_news {
        record.last_new_item = Some(now);
    }
    (record.read, record.validator) = (Some(now), reading.validator.clone());
    Ok(())
}

fn note_outcome(record: &mut SourceRecord, error: Option<&str>, now: Timestamp) {
    let since = record.failure.take().map_or(now, |it| it.0);
    record.failure = error.map(|it| (since, tidy(it, ERROR_CHARS)));
    record.listed = now;
    if error.is_none() {
        record.last_success = Some(now);
    }
}
