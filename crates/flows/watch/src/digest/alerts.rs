//! What a digest says of its own trouble. Each warning is repeated once a window, and no more.

use std::collections::BTreeSet;

use bumpgate_core::counted;
use jiff::Timestamp;

use super::Desk;
use crate::health::SourceRecord;
use crate::state::{KEEP_DAYS, Tables};
use crate::{Error, FeedState, days};

pub(super) struct Alerts {
    pub(super) warnings: Vec<String>,
    has_stories: bool,
    is_silent: bool,
    expired: usize,
    losses: BTreeSet<String>,
    sources: Vec<i64>,
}

impl Alerts {
    pub(super) fn due(tables: Tables, desk: Desk, has_stories: bool) -> Result<Self, Error> {
        let now = desk.options.setting.now;
        let (category, history) = (tables.category(desk.name, now)?, tables.history()?);
        let mut warnings = Vec::new();
        warnings.extend(category.forgotten.map(|lost| {
            format!(
                "No state was found on {}, so the watch starts there. What the feeds already held is \
                 not posted, nor are the advisories that already applied: bumpgate scan lists those.",
                desk.date(lost)
            )
        }));
        if category.expired > 0 {
            let items = counted(category.expired, "item");
            warnings.push(format!(
                "{items} waited {KEEP_DAYS} days and expired unsent. Raise max_stories, or send digests more often."
            ));
        }
        warnings.extend(category.losses.iter().cloned());
        let window = desk.rules.silence_days;
        let is_silent = !has_stories
            && desk.has_passed(Some(category.silent_since), window)
            && desk.has_passed(category.silence_warned, window);
        if is_silent {
            let collected = history
                .collected
                .map_or("never".to_owned(), |it| desk.date(it));
            warnings.push(format!(
                "Nothing has been delivered here since {}. Last collection: {collected}.",
                desk.date(category.silent_since)
            ));
        }
        let owed = tables.digests(desk.name)?;
        if let Some((_, oldest)) = owed.first().filter(|_| has_stories) {
            let since = desk.date(oldest.made);
            warnings.push(format!(
                "Another sink of this digest has been failing since {since}."
            ));
        }

        let is_watched =
            |it: &SourceRecord| it.category == desk.name && Some(it.listed) == history.collected;
        let sources = tables.sources()?.into_iter().filter(|it| is_watched(&it.1));
        let mut ailing: Vec<_> =
            (sources.filter_map(|it| Some((desk.ailment(&it.1)?, it.0)))).collect();
        ailing.sort();
        let (ailments, sources): (Vec<_>, _) = ailing.into_iter().unzip();
        warnings.extend(ailments);
        Ok(Self {
            warnings,
            has_stories,
            is_silent,
            expired: category.expired,
            losses: category.losses,
            sources,
        })
    }

    /// In the transaction that stores their message, which is sent until it arrives.
    pub(super) fn record(&self, tables: Tables, desk: Desk) -> Result<(), Error> {
        let now = desk.options.setting.now;
        let mut category = tables.category(desk.name, now)?;
        category.forgotten = None;
        category.expired = category.expired.saturating_sub(self.expired);
        category.losses.retain(|it| !self.losses.contains(it));
        if self.has_stories {
            category.silent_since = now;
        } else if self.is_silent {
            category.silence_warned = Some(now);
        }
        tables.set_category(desk.name, &category)?;
        for (id, mut record) in tables.sources()? {
            if self.sources.contains(&id) {
                record.warned = Some(now);
                tables.set_source(id, &record)?;
            }
        }
        Ok(())
    }
}

impl Desk<'_> {
    /// For the next digest to say.
    pub(super) fn note_loss(self, tables: Tables, warning: &str) -> Result<(), Error> {
        let mut category = tables.category(self.name, self.options.setting.now)?;
        category.losses.insert(warning.to_owned());
        tables.set_category(self.name, &category)
    }

    pub(super) fn date(self, moment: Timestamp) -> String {
        self.options
            .time_zone
            .to_datetime(moment)
            .date()
            .to_string()
    }

    /// A window of no days never passes.
    fn has_passed(self, since: Option<Timestamp>, window: u16) -> bool {
        let now = self.options.setting.now;
        window > 0 && since.is_none_or(|it| now.duration_since(it) >= days(window))
    }

    fn ailment(self, record: &SourceRecord) -> Option<String> {
        let subject = match (record.is_repository, record.address.as_str()) {
            (true, ".") => "The check of this repository's advisories".to_owned(),
            (true, path) => format!("The check of the advisories of {path}"),
            (false, address) => format!("The feed {address}"),
        };
        let (window, warning) = match record.state(self.rules, self.options.setting.now) {
            FeedState::Ok | FeedState::Failing => return None,
            FeedState::Dead => {
                let (since, reason) = record.failure.as_ref()?;
                let warning = format!(
                    "{subject} has failed since {}: {reason}.",
                    self.date(*since)
                );
                (self.rules.dead_days, warning)
            }
            FeedState::Frozen => {
                let since = self.date(record.last_new_item?);
                let warning = format!("{subject} has had nothing new since {since}.");
                (self.rules.frozen_days, warning)
            }
        };
        self.has_passed(record.warned, window).then_some(warning)
    }
}
