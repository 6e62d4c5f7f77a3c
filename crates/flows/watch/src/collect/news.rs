//! From one feed to its candidates: what identifies each entry, and the item that a new one becomes.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bumpgate_host::http::Validator;
use bumpgate_notify::Link;
use bumpgate_watchlist::decode;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use url::Url;

use super::fetch::Fetcher;
use super::intake::Horizon;
use super::marks::Marks;
use super::reuse::{Reuse, Sighting};
use super::{Candidate, Harvest, Origin, Reading, Target};
use crate::feed::{self, Document, Entry, canonical, is_a_wall};
use crate::health::SourceRecord;
use crate::item::{Item, Kind, flaws_in};
use crate::state::{Key, State, Tables, hash};
use crate::{Error, days};

const MAX_ENTRIES: usize = 10_000;
/// For all the links of one feed. Those that are left count as they were written.
const LINKS_TIME: Duration = Duration::from_secs(30);
/// An id or a link under this many titles in one feed identifies none of them.
const CROWD: usize = 3;
/// An item that names more flaws is a round-up, and about none of them.
const MAX_FLAWS: usize = 3;
const TITLE_CHARS: usize = 200;
const SUMMARY_CHARS: usize = 400;
const SOURCE_CHARS: usize = 40;

pub(super) struct Reader<'a> {
    pub(super) fetcher: Fetcher,
    pub(super) state: &'a Mutex<State>,
    pub(super) marks: &'a Marks,
    pub(super) now: Timestamp,
}

/// An entry, and what is known so far of where it leads.
struct Lead<'a> {
    entry: &'a Entry,
    own_key: Key,
    has_id: bool,
    /// Its title, or else its summary.
    words: &'a str,
    traces: Vec<Key>,
    /// Canonical.
    pages: Vec<String>,
    destination: Option<Url>,
    is_known: bool,
}

impl Reader<'_> {
    pub(super) fn harvest<'a>(
        &self,
        origin: Origin<'a>,
        target: &Target,
        record: &SourceRecord,
    ) -> Result<Harvest<'a>, Error> {
        let (reading, error) = match self.fetch(target, &record.validator) {
            Err(error) => (None, Some(error)),
            Ok(None) => (None, None),
            Ok(Some((document, validator))) => {
                let candidates = self.candidates(&origin, target, &document, record)?;
                let reading = Reading {
                    validator,
                    candidates,
                };
                (Some(reading), None)
            }
        };
        Ok(Harvest {
            origin,
            reading,
            error,
        })
    }

    fn fetch(
        &self,
        target: &Target,
        validator: &Validator,
    ) -> Result<Option<(Document, Validator)>, String> {
        let address = target.url()?;
        // The HTTP client may quote the address.
        let discreet = |error: String| match address.query() {
            Some(query) => error.replace(&format!("?{query}"), "?…"),
            None => error,
        };
        let Some(reply) = self.fetcher.feed(address, validator).map_err(discreet)? else {
            return Ok(None);
        };
        let text = decode(&reply.body, reply.content_type.as_deref());
        let mut document = match target {
            Target::Page(page) => feed::read_page(&text, &reply.url, page),
            _ => feed::read(&text, &reply.url),
        }?;
        if document.entries.len() > MAX_ENTRIES {
            return Err(format!("it has more than {MAX_ENTRIES} entries"));
        }
        (document.entries).retain(|it| {
            it.link.is_some()
                || [&it.title, &it.summary]
                    .iter()
                    .any(|it| !it.raw().trim().is_empty())
        });
        for entry in &mut document.entries {
            // A day allows for a wrong time zone.
            let date = (entry.date).filter(|it| it.as_second() > 0 && *it < self.now + days(1));
            entry.date = date.map(|it| it.min(self.now));
        }
        Ok(Some((document, reply.validator)))
    }

    fn candidates(
        &self,
        origin: &Origin,
        target: &Target,
        document: &Document,
        record: &SourceRecord,
    ) -> Result<Vec<Candidate>, Error> {
        let shared_keys = |pages: &[String]| -> Vec<_> {
            (pages.iter().map(|it| hash(&[origin.category, it]))).collect()
        };
        let (mut leads, mut reuse) = (leads(origin, document), Reuse::new(origin));
        self.read_state(|tables| {
            leads.iter_mut().try_for_each(|lead| {
                lead.is_known = tables.has_seen(&[lead.own_key])?;
                lead.sift_pages(tables, &mut reuse)?;
                lead.is_known = lead.is_known || tables.has_seen(&shared_keys(&lead.pages))?;
                Ok(())
            })
        })?;
        if origin.rules.follow_links {
            let dates = document.entries.iter().map(|it| it.date);
            self.follow(&mut leads, Horizon::of(origin, record, dates));
        }
        if leads.iter().any(|it| it.destination.is_some()) {
            self.read_state(|tables| {
                (leads.iter_mut()).try_for_each(|it| it.add_destination(tables, &mut reuse))
            })?;
        }
        let address = target.url().ok();
        let mut source = document.title.plain(SOURCE_CHARS);
        if source.is_empty() {
            source.extend(origin.address.split('/').nth(2));
        }
        let candidate = |mut lead: Lead| Candidate {
            own_keys: vec![lead.own_key],
            shared_keys: shared_keys(&lead.pages),
            traces: std::mem::take(&mut lead.traces),
            published: lead.entry.date,
            item: (!lead.is_known).then(|| self.item(&lead, origin, address, &source)),
        };
        Ok(leads.into_iter().map(candidate).collect())
    }

    fn read_state(&self, look: impl FnOnce(Tables) -> Result<(), Error>) -> Result<(), Error> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.read(look)
    }

    /// One after another, which spares the site.
    fn follow(&self, leads: &mut [Lead], horizon: Horizon) {
        let started = Instant::now();
        for lead in leads.iter_mut() {
            let is_wanted = !lead.is_known && horizon.admits(lead.entry.date);
            if is_wanted && !lead.pages.is_empty() && started.elapsed() < LINKS_TIME {
                let end = (lead.entry.link.as_ref()).and_then(|it| self.fetcher.destination(it));
                lead.destination = end.filter(|it| !is_a_wall(it) && Link::new(it).is_some());
            }
        }
        let page = |lead: &Lead| lead.destination.as_ref().map(canonical);
        let walls = crowded(leads.iter().map(|it| (page(it), it.entry)));
        for lead in leads {
            if page(lead).is_some_and(|it| walls.contains(&it)) {
                lead.destination = None;
            }
        }
    }

    fn item(&self, lead: &Lead, origin: &Origin, address: Option<&Url>, source: &str) -> Item {
        let entry = lead.entry;
        let links = entry.link.iter().chain(&lead.destination);
        let links: Vec<_> = links.map(|it| without_token(it, address)).collect();
        let link = links.first().map_or("", Url::as_str);
        let (mut title, mut summary) = (
            entry.title.plain(TITLE_CHARS),
            entry.summary.plain(SUMMARY_CHARS),
        );
        if title.is_empty() {
            title = feed::tidy(
                if summary.is_empty() { link } else { &summary },
                TITLE_CHARS,
            );
        }
        if summary == title {
            summary.clear();
        }
        let named = flaws_in(&[&title, link, entry.summary.raw(), &entry.content]);
        let yours = self.marks.in_news(&title, &summary, &named);
        let titled = Some(flaws_in(&[&title])).filter(|it| !it.is_empty());
        let flaws = Some(titled.unwrap_or(named)).filter(|it| it.len() <= MAX_FLAWS);
        let pages = lead.pages.iter().map(|it| format!("{:x}", hash(&[it])));
        Item {
            links: links.iter().filter_map(Link::new).collect(),
            title,
            summary,
            source: source.to_owned(),
            pages: pages.collect(),
            date: entry.date.unwrap_or(self.now),
            flaws: flaws.unwrap_or_default(),
            kind: Kind::News {
                feed: origin.id,
                yours,
            },
        }
    }
}

impl Target<'_> {
    fn url(&self) -> Result<&Url, String> {
        match self {
            Self::Feed(address) => Ok(address.url()),
            Self::Page(page) => Ok(page.address.url()),
            Self::Unusable(reason) => Err(reason.clone()),
        }
    }
}

impl Lead<'_> {
    /// Keeps the pages that are its own.
    fn sift_pages(&mut self, tables: Tables, reuse: &mut Reuse) -> Result<(), Error> {
        for page in std::mem::take(&mut self.pages) {
            let sighting = Sighting {
                page: &page,
                title: self.words,
                may_be_edited: !self.has_id,
            };
            if self.is_known {
                self.traces.extend(reuse.traces_of(&page, self.words));
            } else if !reuse.identifies(tables, sighting, &mut self.traces)? {
                continue;
            }
            self.pages.push(page);
        }
        Ok(())
    }

    fn add_destination(&mut self, tables: Tables, reuse: &mut Reuse) -> Result<(), Error> {
        let Some(page) = self.destination.as_ref().map(canonical) else {
            return Ok(());
        };
        // A redirect to another spelling of its own link was judged with that.
        let [shown, _] = reuse.traces_of(&page, self.words);
        if self.traces.contains(&shown) {
            return Ok(());
        }
        let sighting = Sighting {
            page: &page,
            title: self.words,
            may_be_edited: false,
        };
        if reuse.identifies(tables, sighting, &mut self.traces)? {
            self.pages.push(page);
        } else {
            self.destination = None;
        }
        Ok(())
    }
}

/// A link such as `#top` inherits the query of its feed's address.
fn without_token(link: &Url, address: Option<&Url>) -> Url {
    let mut link = link.clone();
    if address.is_some_and(|it| it.query() == link.query() && it.path() == link.path()) {
        link.set_query(None);
    }
    link
}

fn leads<'a>(origin: &Origin, document: &'a Document) -> Vec<Lead<'a>> {
    let entries = || document.entries.iter();
    let links: Vec<_> = entries()
        .map(|it| it.link.as_ref().map(canonical))
        .collect();
    let crowded_ids = crowded(entries().map(|it| (it.id.as_deref(), it)));
    let mut homes = crowded(links.iter().cloned().zip(entries()));
    homes.extend(document.homes.iter().map(canonical));
    let scope = origin.id.to_string();
    let lead = |(entry, link): (&'a Entry, Option<String>)| {
        let id = entry.id.as_deref().filter(|it| !crowded_ids.contains(it));
        let title = Some(entry.title.raw()).filter(|it| !it.is_empty());
        let words = title.unwrap_or(entry.summary.raw());
        // Many feeds count their ids from 1, so only one that is a URI means the same in another.
        let uri = id.and_then(|it| Url::parse(it).ok());
        let uri = uri.and_then(|it| match it.scheme() {
            "http" | "https" => Some(canonical(&it)),
            "tag" | "urn" => Some(it.into()),
            _ => None,
        });
        let own_key = match id {
            Some(id) => hash(&[&scope, id]),
            None => hash(&[&scope, words, link.as_deref().unwrap_or_default()]),
        };
        let mut pages: Vec<_> = link.into_iter().chain(uri).collect();
        pages.retain(|it| !homes.contains(it));
        pages.dedup();
        Lead {
            entry,
            own_key,
            has_id: id.is_some(),
            words,
            traces: Vec::new(),
            pages,
            destination: None,
            is_known: false,
        }
    };
    entries().zip(links).map(lead).collect()
}

/// The names that too many different entries go by.
fn crowded<'a, Name: Eq + std::hash::Hash>(
    named: impl Iterator<Item = (Option<Name>, &'a Entry)>,
) -> HashSet<Name> {
    let mut titles = HashMap::<_, HashSet<_>>::default();
    for (name, entry) in named.filter_map(|(name, entry)| Some((name?, entry))) {
        titles.entry(name).or_default().insert(entry.title.raw());
    }
    let crowded = titles.into_iter().filter(|it| it.1.len() >= CROWD);
    crowded.map(|it| it.0).collect()
}
