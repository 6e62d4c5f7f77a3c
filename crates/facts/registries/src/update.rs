use std::collections::{BTreeSet, HashMap};

use bumpgate_core::PackageId;
use bumpgate_lockfiles::{LockfileDiff, Package, range};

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
        if earlier.iter().any(is_same)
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
