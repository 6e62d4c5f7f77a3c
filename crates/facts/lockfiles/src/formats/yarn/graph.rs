//! Joins requests to the entries that answer them.

use std::cell::OnceCell;

use foldhash::{HashMap, HashMapExt};

use super::entries::{Edge, Entry};
use crate::formats::npm_source::split_name;
use crate::manifests::{Catalogs, NpmTable, PackageJson, overridden_name};
use crate::{Lockfile, Resolution};

/// What an entry stands for: a package, or else a workspace member or something unreadable.
pub(super) type Target = Option<usize>;

pub(super) struct Graph<'a> {
    by_request: HashMap<(&'a str, &'a str), Target>,
    by_name: OnceCell<HashMap<&'a str, Vec<Target>>>,
    /// The root's first. Empty when the lockfile stands alone.
    manifests: &'a [PackageJson],
    catalogs: Catalogs,
    /// The ranges that `resolutions` forces on each name, and under which parent.
    forced: HashMap<&'a str, Vec<Forced<'a>>>,
}

struct Forced<'a> {
    selector: &'a str,
    range: &'a str,
}

impl<'a> Graph<'a> {
    pub(super) fn new(
        entries: &[Entry<'a>],
        targets: &[Target],
        manifests: &'a [PackageJson],
        catalogs: Catalogs,
        lockfile: &mut Lockfile,
    ) -> Self {
        let mut by_request = HashMap::with_capacity(entries.len() * 3 / 2);
        for (entry, &target) in entries.iter().zip(targets) {
            for descriptor in entry.descriptors() {
                let (name, range) = split_name(descriptor).unwrap_or((descriptor, ""));
                by_request.insert((name, bare(range)), target);
            }
        }
        let mut forced = HashMap::<_, Vec<_>>::new();
        for (selector, range) in manifests.first().iter().flat_map(|root| &root.resolutions) {
            let name = overridden_name(selector);
            forced
                .entry(name)
                .or_default()
                .push(Forced { selector, range });
        }
        lockfile
            .manifests
            .extend(manifests.iter().map(|manifest| manifest.path.clone()));
        Self {
            by_request,
            by_name: OnceCell::new(),
            manifests,
            catalogs,
            forced,
        }
    }

    /// Adds the edges of every package.
    pub(super) fn link(&self, entries: &[Entry], targets: &[Target], lockfile: &mut Lockfile) {
        for (entry, &target) in entries.iter().zip(targets) {
            let Some(parent) = target else {
                continue;
            };
            let package = &mut lockfile.packages[parent];
            let (name, known) = (
                package.id.name.clone(),
                std::mem::take(&mut package.dependencies),
            );
            lockfile.packages[parent].dependencies =
                self.children(name.as_str(), entry, known, lockfile);
        }
    }

    /// Adds what an entry depends on to `children`. A request with no answer is a problem.
    pub(super) fn children(
        &self,
        name: &str,
        entry: &Entry,
        mut children: Vec<usize>,
        lockfile: &mut Lockfile,
    ) -> Vec<usize> {
        children.reserve(entry.dependencies.len());
        for &edge in &entry.dependencies {
            if !self.resolve(name, edge, &mut children) {
                lockfile.dangling(edge.line, &format!("{} {}", edge.name, edge.range));
            }
        }
        children.sort_unstable();
        children.dedup();
        children
    }

    /// Fills in `declared`, and gives the packages that the manifests ask for with their `dev`.
    pub(super) fn declare(&self, lockfile: &mut Lockfile) -> Vec<(usize, bool)> {
        let mut roots = Vec::new();
        let mut found = Vec::new();
        for manifest in self.manifests {
            let parent = manifest.name.as_deref().unwrap_or_default();
            // Yarn installs no peer.
            for dependency in manifest
                .dependencies
                .iter()
                .filter(|it| it.table != NpmTable::Peer)
            {
                let (name, range) = (dependency.name.as_str(), dependency.range.as_str());
                let range = self.catalogs.range(name, range).unwrap_or(range);
                found.clear();
                let is_known = self.resolve(
                    parent,
                    Edge {
                        name,
                        range,
                        line: dependency.line,
                    },
                    &mut found,
                );
                let is_repeated = || {
                    manifest.dependencies.iter().any(|it| {
                        it.name == name
                            && it.range != dependency.range
                            && it.table != NpmTable::Peer
                    })
                };
                let resolution = match found[..] {
                    [] if is_known || is_repeated() => Resolution::Elsewhere,
                    [] => Resolution::Missing,
                    [package] if !self.forced.contains_key(name) => Resolution::Locked(package),
                    [package, ..] => Resolution::Trusted(package),
                };
                let mut declared = manifest.declare(dependency, resolution);
                range.clone_into(&mut declared.range);
                roots.extend(found.iter().map(|&package| (package, declared.dev)));
                lockfile.declared.push(declared);
            }
        }
        roots
    }

    /// Adds the packages that may answer a request. False when the file has no answer to it.
    fn resolve(&self, parent: &str, edge: Edge, found: &mut Vec<usize>) -> bool {
        let Edge { name, range, .. } = edge;
        let range = self.catalogs.range(name, range).unwrap_or(range);
        let forced = self.forced.get(name);
        let applies = |it: &&Forced| applies(it.selector, parent, name, range);
        let overrides = forced
            .into_iter()
            .flatten()
            .filter(applies)
            .map(|it| it.range);
        // Classic lists an overridden range with the entry that replaces it; berry drops it.
        let mut is_answered = false;
        for range in std::iter::once(range).chain(overrides) {
            if let Some(&target) = self.by_request.get(&(name, bare(range))) {
                found.extend(target);
                is_answered = true;
            }
        }
        if is_answered
            || self
                .manifests
                .iter()
                .any(|it| it.name.as_deref() == Some(name))
        {
            return true;
        }
        // Something may have rewritten the range, so any entry of that name could be the one.
        let is_open =
            self.manifests.is_empty() || forced.is_some() || bare(range).contains([':', '/']);
        let namesakes = self.namesakes(name).filter(|_| is_open);
        found.extend(namesakes.into_iter().flatten().flatten());
        namesakes.is_some()
    }

    fn namesakes(&self, name: &str) -> Option<&[Target]> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::with_capacity(self.by_request.len());
            for (&(name, _), &target) in &self.by_request {
                by_name.entry(name).or_default().push(target);
            }
            for targets in by_name.values_mut() {
                targets.sort_unstable();
                targets.dedup();
            }
            by_name
        });
        by_name.get(name).map(Vec::as_slice)
    }
}

/// A range without what berry adds to it: the default protocol, and the parent it is bound to.
fn bare(range: &str) -> &str {
    match range.strip_prefix("npm:") {
        Some(range) => range,
        None => range.split_once("::").map_or(range, |it| it.0),
    }
}

/// Whether a selector for `name`, such as `name`, `name@^1` or `parent/name`, covers a request.
fn applies(selector: &str, parent: &str, name: &str, range: &str) -> bool {
    let (above, only) = selector.rsplit_once(name).unwrap_or_default();
    let above = above.trim_start_matches("**/");
    let under_parent = above
        .strip_prefix(parent)
        .is_some_and(|rest| rest.starts_with(['/', '@']));
    (above.is_empty() || under_parent)
        && only
            .strip_prefix('@')
            .is_none_or(|only| bare(only) == bare(range))
}
