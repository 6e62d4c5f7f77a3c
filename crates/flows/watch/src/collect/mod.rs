//! Reads every feed and lockfile, then records all that it found in one transaction.

mod advisories;
mod fetch;
mod intake;
mod marks;
mod news;
mod reuse;
mod summary;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use bumpgate_core::counted;
use bumpgate_host::http::{Addresses, Validator};
use bumpgate_watchlist::{Address, Category, Page, Source, opml};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use rayon::prelude::*;

use self::fetch::Fetcher;
use self::news::Reader;
pub use self::summary::{Collected, Intake};
use crate::item::Item;
use crate::project::Project;
use crate::state::{Key, Purpose, State, hash};
use crate::{CollectOptions, Error};

const CONNECTIONS: usize = 32;

/// One feed or repository, in one category.
#[derive(Clone)]
struct Origin<'a> {
    id: i64,
    category: &'a str,
    rules: &'a Category,
    /// As it may be shown and stored.
    address: String,
    is_repository: bool,
}

/// What one origin gave. A repository can give both entries and an error.
struct Harvest<'a> {
    origin: Origin<'a>,
    /// `None` when it was not read, or had not changed.
    reading: Option<Reading>,
    error: Option<String>,
}

#[derive(Default)]
struct Reading {
    validator: Validator,
    candidates: Vec<Candidate>,
}

struct Candidate {
    /// Those that only its own origin can make.
    own_keys: Vec<Key>,
    /// Those of its links, which another feed may share.
    shared_keys: Vec<Key>,
    /// Those that only record how its feed uses a page.
    traces: Vec<Key>,
    published: Option<Timestamp>,
    /// `None` for one that is already known.
    item: Option<Item>,
}

enum Target<'a> {
    Feed(Address),
    Page(&'a Page),
    /// An OPML file that cannot be read, or an entry of one that is no address.
    Unusable(String),
}

/// Fails only when the policy or the state cannot be used. See [`Collected::is_failure`].
pub fn collect(options: CollectOptions) -> Result<Collected, Error> {
    let setting = options.setting;
    let project = Project::open(setting)?;
    let mut state = State::open(setting, Purpose::Collect)?;
    let (records, history) = state.read(|tables| Ok((tables.sources()?, tables.history()?)))?;

    let (mut harvests, marks) = advisories::survey(&project, options);
    let feeds = feeds(&project);
    (setting.progress).step(&format!("reading {}", counted(feeds.len(), "feed")));
    let state = Mutex::new(state);
    let reader = Reader {
        fetcher: Fetcher {
            network: setting.network,
            addresses: if options.allow_private_feeds {
                Addresses::Any
            } else {
                Addresses::Public
            },
        },
        state: &state,
        marks: &marks,
        now: setting.now,
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS.min(feeds.len().max(1)));
    let pool = pool.build().map_err(std::io::Error::other)?;
    let news = (feeds.into_par_iter().with_max_len(1)).map(|(origin, target)| {
        let new = origin.new_record(&history);
        let record = records.get(&origin.id).unwrap_or(&new);
        reader.harvest(origin, &target, record)
    });
    harvests.extend(pool.install(|| news.collect::<Result<Vec<_>, _>>())?);

    let mut state = state.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut collected =
        state.write(|tables| intake::record(tables, &project, &harvests, setting.now))?;
    collected.state_was_missing = state.was_missing;
    Ok(collected)
}

/// In the policy's order, which decides whose copy of an item is queued.
fn feeds<'a>(project: &'a Project) -> Vec<(Origin<'a>, Target<'a>)> {
    let (mut feeds, mut listed) = (Vec::new(), HashSet::default());
    for (category, rules) in &project.watchlist.categories {
        let mut namesakes = HashMap::<_, usize>::default();
        let targets = rules.feeds.iter().flat_map(|source| match source {
            Source::Feed(address) => vec![feed(address.clone())],
            Source::Page(page) => vec![(page.address.url().to_string(), Target::Page(page))],
            Source::Opml { path, folder } => subscriptions(project, path, folder.as_ref())
                .unwrap_or_else(|it| vec![(path.display().to_string(), Target::Unusable(it))]),
        });
        for (address, target) in targets {
            let selector = match &target {
                Target::Page(page) => &page.items.text,
                _ => "",
            };
            let id = hash(&[category, "feed", &address, selector]);
            if !listed.insert(id) {
                continue;
            }
            let mut address = without_query(&address);
            let count = namesakes.entry(address.clone()).or_default();
            *count += 1;
            if *count > 1 {
                address = format!("{address} ({count})");
            }
            let origin = Origin {
                id,
                category,
                rules,
                address,
                is_repository: false,
            };
            feeds.push((origin, target));
        }
    }
    feeds
}

/// A query can hold a token. Where a login was cut from an address, only its `&` may be left.
fn without_query(address: &str) -> String {
    match address.split_once(['?', '&', '#']) {
        Some((start, _)) => format!("{start}?…"),
        None => address.to_owned(),
    }
}

fn feed(address: Address) -> (String, Target<'static>) {
    (address.url().to_string(), Target::Feed(address))
}

fn subscriptions(
    project: &Project,
    path: &Path,
    folder: Option<&String>,
) -> Result<Vec<(String, Target<'static>)>, String> {
    let path = project.readable(path).map_err(|it| it.to_string())?;
    let mut all = opml::read(&fs_err::read(path).map_err(|it| it.to_string())?)?;
    if let Some(folder) = folder {
        all.retain(|it| it.folders.contains(folder));
        if all.is_empty() {
            return Err(format!("it has no feed in a folder `{folder}`"));
        }
    }
    let unusable = |written| {
        let reason = "it is not an http or https address, or holds a login";
        (written, Target::Unusable(reason.to_owned()))
    };
    Ok((all
        .into_iter()
        .map(|it| it.address.map_or_else(unusable, feed)))
    .collect())
}
