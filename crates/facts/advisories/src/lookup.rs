//! Looks packages up in the index or, where there is none, asks OSV.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bumpgate_core::{Status, abridged, counted};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::{Package, Pin, Source};
use foldhash::{HashMap, HashSet};

use crate::matching::History;
use crate::record::Record;
use crate::store::Table;
use crate::{Covered, Dataset, Error, Exposure, Services, Store, is_covered};

/// The next step for an index that is absent or stale.
pub const GET_INDEX: &str = "run `bumpgate db update`, or `bumpgate db import DIR`";

/// The advisories at hand for one run. Each file of the index is opened once, so an update
/// beside the run changes none of its answers.
#[derive(Debug)]
pub struct Advisories(Origin);

#[derive(Debug)]
enum Origin {
    Index {
        store: Store,
        opened: BTreeMap<Covered, OnceLock<Opened>>,
    },
    Api {
        services: Services,
        asked: Mutex<Asked>,
    },
}

/// A stale table still gives its findings, so there may be both.
#[derive(Debug)]
struct Opened {
    table: Option<Table>,
    gap: Option<Status>,
}

#[derive(Debug, Default)]
struct Asked {
    histories: HashMap<(Covered, String), Option<Arc<History>>>,
    /// After a failure, the other lockfiles do not wait for the same one.
    gaps: HashMap<Covered, Status>,
}

impl Advisories {
    pub fn open(home: &Home, network: Network) -> Self {
        Self::new(Store::new(home), Services::from_env(network))
    }

    pub fn new(store: Store, services: Services) -> Self {
        Self(if store.has_advisories() {
            let opened = Covered::ALL.map(|it| (it, OnceLock::new())).into();
            Origin::Index { store, opened }
        } else {
            let asked = Mutex::default();
            Origin::Api { services, asked }
        })
    }

    /// Whether a question stays on this machine.
    pub fn is_local(&self) -> bool {
        matches!(self.0, Origin::Index { .. })
    }

    /// Only the names of published packages are looked up, or sent anywhere.
    pub fn about<'a>(&self, packages: impl IntoIterator<Item = &'a Package>) -> Answer<'a> {
        let mut answer = Answer {
            is_local: self.is_local(),
            ..Answer::default()
        };
        let mut wanted = BTreeMap::<_, HashSet<_>>::new();
        for package in packages {
            match Covered::of(package.id.ecosystem) {
                Some(covered) if is_covered(package) => {
                    let name = covered.key(&package.id.name);
                    wanted.entry(covered).or_default().insert(name);
                    if !matches!(package.pin, Pin::Version(_)) {
                        answer.unpinned.insert(name);
                    }
                }
                _ if matches!(package.source, Source::Path(_)) => {}
                Some(_) => answer.unpublished.extend([package.id.name.as_str()]),
                None => answer.uncovered.extend([package.id.ecosystem.as_str()]),
            }
        }
        for (covered, names) in wanted {
            answer.names += names.len();
            match &self.0 {
                Origin::Index { store, opened } => {
                    let opened = opened[&covered].get_or_init(|| Opened::new(store, covered));
                    opened.look_up(covered, &names, &mut answer);
                }
                Origin::Api { services, asked } => {
                    let mut asked = asked.lock().unwrap_or_else(PoisonError::into_inner);
                    asked.look_up(services, covered, &names, &mut answer);
                }
            }
        }
        answer
    }
}

impl Opened {
    fn new(store: &Store, covered: Covered) -> Self {
        let dataset = Dataset::Advisories(covered);
        let (table, gap) = match store.open(dataset) {
            Ok(Some((table, stamp))) => match store.staleness(&stamp) {
                Ok(stale) => (Some(table), stale.map(|it| Status::gap(it, GET_INDEX))),
                Err(error) => (Some(table), Some(gap(&error))),
            },
            Ok(None) => {
                let reason = format!("the advisory index has no {dataset} records");
                (None, Some(Status::gap(reason, GET_INDEX)))
            }
            Err(error) => (None, Some(gap(&error))),
        };
        Self { table, gap }
    }

    fn look_up<'a>(&self, covered: Covered, names: &HashSet<&'a str>, answer: &mut Answer<'a>) {
        answer.gaps.extend(self.gap.clone());
        let Some(table) = &self.table else { return };
        for name in names {
            match table.get(name) {
                Ok(records) => answer.file(covered, name, records.and_then(history)),
                // The other packages may lie in sound parts of the file.
                Err(error) => answer.gaps.push(gap(&error)),
            }
        }
    }
}

impl Asked {
    fn look_up<'a>(
        &mut self,
        services: &Services,
        covered: Covered,
        names: &HashSet<&'a str>,
        answer: &mut Answer<'a>,
    ) {
        let key = |name: &str| (covered, name.to_owned());
        let mut new: Vec<_> = names.iter().copied().collect();
        new.retain(|name| !self.histories.contains_key(&key(name)));
        new.sort_unstable();
        if !new.is_empty() && !self.gaps.contains_key(&covered) {
            match services.ask(covered, &new) {
                Ok(records) => {
                    let histories = records.into_iter().map(history);
                    (self.histories).extend(new.iter().map(|name| key(name)).zip(histories));
                }
                Err(error) => {
                    let reason =
                        format!("there is no advisory index, and asking OSV failed: {error}");
                    self.gaps.insert(covered, Status::gap(reason, GET_INDEX));
                }
            }
        }
        if !new.is_empty() {
            answer.gaps.extend(self.gaps.get(&covered).cloned());
        }
        for name in names {
            answer.file(
                covered,
                name,
                self.histories.get(&key(name)).cloned().flatten(),
            );
        }
    }
}

fn history(records: Vec<Record>) -> Option<Arc<History>> {
    (!records.is_empty()).then(|| Arc::new(History::new(records)))
}

fn gap(error: &Error) -> Status {
    Status::gap(error.to_string(), error.next_step())
}

/// What is known of some packages. It is the whole truth only if [`Answer::status`] is no gap.
#[derive(Debug, Default)]
#[must_use]
pub struct Answer<'a> {
    histories: HashMap<(Covered, &'a str), Arc<History>>,
    gaps: Vec<Status>,
    is_local: bool,
    /// How many names were looked up.
    names: usize,
    /// Those among them that have a range, a commit or nothing in place of a version.
    unpinned: BTreeSet<&'a str>,
    /// The packages that come from git or a bare address.
    unpublished: BTreeSet<&'a str>,
    /// The ecosystems for which OSV has nothing.
    uncovered: BTreeSet<&'static str>,
}

impl<'a> Answer<'a> {
    fn file(&mut self, covered: Covered, name: &'a str, history: Option<Arc<History>>) {
        (self.histories).extend(history.map(|it| ((covered, name), it)));
    }

    /// `None` when no advisory affects the package, or could.
    pub fn exposure(&self, package: &'a Package) -> Option<Exposure> {
        let covered = Covered::of(package.id.ecosystem).filter(|_| is_covered(package))?;
        let history = (self.histories).get(&(covered, covered.key(&package.id.name)))?;
        Some(history.exposure(package)).filter(|it| *it != Exposure::default())
    }

    /// The row for a report's coverage. `noun` is what was asked about, such as `package`.
    pub fn status(&self, noun: &str) -> Status {
        if let Some(gap) = self.gaps.first() {
            return gap.clone();
        }
        let mut parts = Vec::new();
        let names = counted(self.names, noun);
        match (self.names, self.is_local) {
            (0, _) => {}
            (_, true) => parts.push(format!("looked up {names} in the local index")),
            (_, false) => parts.push(format!(
                "there is no index, so OSV's API was asked about {names}"
            )),
        }
        if !self.unpinned.is_empty() {
            let which = abridged(&self.unpinned, 1);
            parts.push(format!("no exact release is given for {which}"));
        }
        if !self.uncovered.is_empty() {
            let ecosystems = self
                .uncovered
                .iter()
                .copied()
                .collect::<Vec<_>>()
                .join(" or ");
            parts.push(format!(
                "OSV has no advisories for {ecosystems} dependencies"
            ));
        }
        if !self.unpublished.is_empty() {
            let which = abridged(&self.unpublished, 1);
            parts.push(format!(
                "no advisory can be matched to {which}, from outside a registry"
            ));
        }
        match self.names {
            0 if parts.is_empty() => Status::not_applicable(format!("it has no {noun} to look up")),
            0 => Status::not_applicable(parts.join("; ")),
            _ => Status::ran(parts.join("; ")),
        }
    }
}
