//! Which packages moved between two releases in a way that the project's code can feel.

use std::collections::BTreeSet;
use std::fmt;

use bumpgate_api::{Language, language_of};
use bumpgate_core::{Assessment, Ecosystem, Finding, PackageRef, Status, counted};
use bumpgate_lockfiles::{Lockfile, LockfileDiff, Package, Source, range};

use crate::CHECK;

pub(crate) struct Move<'a> {
    pub diff: &'a LockfileDiff,
    pub head: &'a Lockfile,
    pub language: &'static dyn Language,
    /// The same as `new` for a package that is only looked at for an advisory.
    pub old: &'a Package,
    pub new: &'a Package,
    /// Of `new`, in `head`.
    pub index: usize,
}

impl Move<'_> {
    pub(crate) fn package(&self) -> PackageRef {
        PackageRef {
            id: self.new.id.clone(),
            version: Some(self.new.pin.as_str().to_owned()),
            via: self.head.chain(self.index),
        }
    }
}

impl fmt::Display for Move<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.new.id.name, label(self.new))
    }
}

/// The version as a person knows it.
pub(crate) fn label(package: &Package) -> &str {
    package
        .claimed_version
        .as_deref()
        .unwrap_or(package.pin.as_str())
}

pub(crate) fn of<'a>(
    diff: &'a LockfileDiff,
    advisories: &[Finding],
    assessment: &mut Assessment,
) -> Vec<Move<'a>> {
    let Some(head) = &diff.head else {
        return Vec::new();
    };
    let before = diff.base.as_ref().map_or(&[][..], |it| &it.packages);
    let has_named_functions = |package: &Package| {
        advisories
            .iter()
            .any(|it| crate::rules::named_functions(it, package).is_some())
    };
    let mut pairs = pairs(diff, head);
    for (index, _) in bumpgate_registries::updates(diff) {
        if has_named_functions(&head.packages[index]) && pairs.iter().all(|it| it.0 != index) {
            pairs.insert((index, None));
        }
    }
    let (mut moves, mut trusted, mut unread) = (Vec::new(), 0, BTreeSet::new());
    for (index, old) in pairs {
        let new = &head.packages[index];
        let old = old.map_or(new, |it| &before[it]);
        let ecosystem = new.id.ecosystem;
        let is_local = [old, new]
            .iter()
            .any(|it| matches!(it.source, Source::Path(_)));
        let is_hook = ecosystem == Ecosystem::Github && head.format.name != "workflow";
        let is_toolchain = ecosystem == Ecosystem::Golang && new.id.name.as_str() == "stdlib";
        match language_of(ecosystem) {
            _ if is_local || is_hook || is_toolchain => {}
            None if matches!(ecosystem, Ecosystem::Gem | Ecosystem::Composer) => {
                unread.insert(ecosystem);
            }
            None => {}
            Some(language)
                if new.direct || is_shared(head, old, new) || has_named_functions(new) =>
            {
                moves.push(Move {
                    diff,
                    head,
                    language,
                    old,
                    new,
                    index,
                });
            }
            Some(_) => trusted += 1,
        }
    }
    for ecosystem in unread {
        let reason = format!("the APIs of {ecosystem} packages are not read");
        assessment.cover(CHECK, &diff.path, Status::unavailable(reason));
    }
    if trusted > 0 {
        let reason = format!(
            "{} that only other packages depend on",
            counted(trusted, "changed package")
        );
        assessment.cover(CHECK, &diff.path, Status::not_applicable(reason));
    }
    moves
}

/// Whether code may use an indirect dependency that it did not ask for, or never agreed to.
///
/// Cargo and Go refuse such an import and compile every dependent. npm gives each dependent a
/// release in its own range.
fn is_shared(head: &Lockfile, old: &Package, new: &Package) -> bool {
    match new.id.ecosystem {
        Ecosystem::Pypi | Ecosystem::Maven => true,
        Ecosystem::Npm => {
            !range::same_line(old.pin.as_str(), new.pin.as_str())
                && head
                    .packages
                    .iter()
                    .all(|it| it.id != new.id || it.pin == new.pin)
        }
        _ => false,
    }
}

/// The index of each package at the head, with that of the one whose place it takes.
fn pairs(diff: &LockfileDiff, head: &Lockfile) -> BTreeSet<(usize, Option<usize>)> {
    let Some(base) = &diff.base else {
        return BTreeSet::new();
    };
    // What a manifest gets may move to a release that was in the lockfile all along.
    let declared = head.declared.iter().filter_map(|now| {
        let before = base
            .declared
            .iter()
            .find(|it| it.id == now.id && it.location.file == now.location.file)?;
        Some((now.resolution.package()?, before.resolution.package()?))
    });
    let differs = |&(new, old): &(usize, usize)| {
        let (new, old) = (&head.packages[new], &base.packages[old]);
        new.id == old.id && new.pin != old.pin
    };
    let mut pairs: Vec<_> = declared.filter(differs).collect();
    for change in &diff.changes {
        let find = |file: &Lockfile, version: Option<&str>| {
            let all = file.packages.iter().enumerate();
            let same =
                all.filter(|(_, it)| it.id == change.package && Some(it.pin.as_str()) == version);
            same.min_by_key(|(_, it)| !it.direct)
                .map(|(index, _)| index)
        };
        let pair = find(head, change.movement.to()).zip(find(base, change.movement.from()));
        pairs.extend(pair.filter(|(new, _)| pairs.iter().all(|it| it.0 != *new)));
    }
    let mut seen = BTreeSet::new();
    pairs.retain(|&(new, old)| {
        seen.insert((
            &head.packages[new].id,
            &head.packages[new].pin,
            &base.packages[old].pin,
        ))
    });
    pairs
        .into_iter()
        .map(|(new, old)| (new, Some(old)))
        .collect()
}
