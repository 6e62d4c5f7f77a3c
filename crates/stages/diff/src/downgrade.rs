use std::cmp::Ordering;
use std::collections::BTreeSet;

use bumpgate_core::{Change, Effect, Finding, Location, Movement, PackageId, PackageName, Rule};
use bumpgate_lockfiles::version::compare;
use bumpgate_lockfiles::{Lockfile, LockfileDiff};

use crate::Update;

pub(crate) fn check(update: &Update) -> Vec<Finding> {
    let mut findings = Vec::new();
    for LockfileDiff {
        base,
        head,
        changes,
        ..
    } in &update.diff.lockfiles
    {
        if let (Some(base), Some(head)) = (base, head) {
            findings.extend(changes.iter().filter_map(|it| judge(it, base, head)));
        }
    }
    findings
}

fn judge(change: &Change, base: &Lockfile, head: &Lockfile) -> Option<Finding> {
    let (id, name) = (&change.package, &change.package.name);
    let (effect, message) = match &change.movement {
        Movement::Downgraded { from, to } if change.direct || versions(head, id).len() == 1 => (
            Effect::Review,
            format!("{name} goes down from {from} to {to}"),
        ),
        Movement::Downgraded { from, to } => (
            Effect::Note,
            format!("one copy of {name} goes down from {from} to {to}"),
        ),
        Movement::Removed { from } => {
            let to = deduplicated_onto(id, from, base, head)?;
            (
                Effect::Note,
                format!("{name} {from} gives way to {to}, which the base already had"),
            )
        }
        _ => return None,
    };
    let next_step = match effect {
        Effect::Note => "nothing, unless its dependents rely on the newer version",
        _ => "confirm that the older version is meant; if not, rebase the update and lock again",
    };
    let finding = Finding::new(Rule::Downgrade, effect, message, next_step);
    Some(
        finding
            .about(change.to_ref())
            .at(Location::new(change.file.clone(), change.line)),
    )
}

/// The older version, present on both sides, that a removed version's dependents now use.
fn deduplicated_onto<'a>(
    id: &PackageId,
    removed: &str,
    base: &Lockfile,
    head: &'a Lockfile,
) -> Option<&'a str> {
    let is_older = |version: &&str| compare(id.ecosystem, version, removed) == Some(Ordering::Less);
    let mut older = versions(head, id).into_iter().filter(is_older);
    older.find(|version| {
        let (before, after) = (dependents(base, id, version), dependents(head, id, version));
        let orphans = dependents(base, id, removed);
        versions(base, id).contains(version)
            && after.difference(&before).any(|it| orphans.contains(it))
    })
}

fn versions<'a>(lockfile: &'a Lockfile, id: &PackageId) -> BTreeSet<&'a str> {
    let copies = lockfile.packages.iter().filter(|it| it.id == *id);
    copies.map(|it| it.pin.as_str()).collect()
}

fn dependents<'a>(
    lockfile: &'a Lockfile,
    id: &PackageId,
    version: &str,
) -> BTreeSet<&'a PackageName> {
    let packages = &lockfile.packages;
    let is_it =
        |&index: &usize| packages[index].id == *id && packages[index].pin.as_str() == version;
    let dependents = packages
        .iter()
        .filter(|it| it.dependencies.iter().any(is_it));
    dependents.map(|it| &it.id.name).collect()
}
