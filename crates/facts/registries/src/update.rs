use std::collections::{BTreeSet, HashMap};

use bumpgate_core::{Change, Ecosystem, Movement, PackageId, RepoPath};
use bumpgate_lockfiles::{Diff, Format, Lockfile, LockfileDiff, Package, Pin, Source, range};

/// A package that enters a lockfile, and the one whose place it takes.
#[derive(Clone, Copy, Debug)]
pub struct Update<'a> {
    pub old: Option<&'a Package>,
    pub new: &'a Package,
}

/// Each entry of the head whose version, source or hashes the base did not have, with its index.
///
/// A second copy of a package that was already there has that one as its predecessor.
pub fn updates(diff: &LockfileDiff) -> Vec<(usize, Update<'_>)> {
    let mut before: HashMap<&PackageId, Vec<&Package>> = HashMap::new();
    for package in diff.base.iter().flat_map(|it| &it.packages) {
        before.entry(&package.id).or_default().push(package);
    }
    let mut seen = BTreeSet::new();
    let mut updates = Vec::new();
    for (index, new) in diff.head.iter().flat_map(|it| &it.packages).enumerate() {
        let earlier = before.get(&new.id).map_or(&[][..], Vec::as_slice);
        let is_same = |old: &&Package| {
            (&old.pin, &old.source, &old.hashes) == (&new.pin, &new.source, &new.hashes)
        };
        if is_toolchain(new)
            || earlier.iter().any(is_same)
            || !seen.insert((&new.id, &new.pin, &new.source, &new.hashes))
        {
            continue;
        }
        let version = new.pin.as_str();
        let change = diff
            .changes
            .iter()
            .find(|it| it.package == new.id && it.movement.to() == Some(version));
        let replaced = change.and_then(|it| it.movement.from());
        let old = earlier.iter().copied().max_by_key(|old| {
            let from = old.pin.as_str();
            (
                from == version,
                Some(from) == replaced,
                range::same_line(from, version),
                !old.hashes.is_empty(),
            )
        });
        updates.push((index, Update { old, new }));
    }
    updates
}

/// A manifest with no lockfile installs the newest release that each range admits.
pub fn unlocked(whole: &Diff) -> Vec<LockfileDiff> {
    let diff = |path: &RepoPath| {
        let changes = whole.unlocked_changes.iter().filter(|it| it.file == *path);
        let changes: Vec<_> = changes.cloned().collect();
        let side = |range: fn(&Movement) -> Option<&str>| {
            let package = |change: &Change| {
                let pin = Pin::Range(range(&change.movement)?.to_owned());
                let package = Package::new(
                    change.package.clone(),
                    pin,
                    Source::Registry { url: None },
                    change.line.unwrap_or(1),
                );
                Some(Package {
                    direct: true,
                    ..package
                })
            };
            let mut lockfile = Lockfile::new(&UNLOCKED, path);
            lockfile.packages = changes.iter().filter_map(package).collect();
            Some(lockfile)
        };
        let (base, head) = (side(Movement::from), side(Movement::to));
        LockfileDiff {
            path: path.clone(),
            base,
            head,
            changes,
        }
    };
    whole.unlocked.iter().map(diff).collect()
}

/// Whether it is one of those that [`unlocked`] makes.
pub fn is_unlocked(diff: &LockfileDiff) -> bool {
    diff.head
        .as_ref()
        .is_some_and(|it| it.format.name == UNLOCKED.name)
}

static UNLOCKED: Format = Format {
    name: "manifest",
    claims: |_| false,
    may_own: |_, _| false,
    read: |_, path, _| Ok(Lockfile::new(&UNLOCKED, path)),
};

/// A `go.mod` lists its standard library for the sake of advisories, and no registry has that.
pub(crate) fn is_toolchain(package: &Package) -> bool {
    package.id.ecosystem == Ecosystem::Golang && package.id.name.as_str() == "stdlib"
}
