//! `[new_dependencies]`: a new direct dependency needs a written reason.

use std::collections::BTreeMap;

use bumpgate_core::{Effect, Finding, Location, Movement, PackageId, PackageRef, Rule};
use bumpgate_lockfiles::{Diff, Lockfile};
use schemars::JsonSchema;
use serde::Deserialize;

/// Its value is a package's name, and then the reason.
pub const REASON_TRAILER: &str = "Dependency-Reason";
const MIN_CHARS: usize = 20;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewDependencies {
    /// A new direct dependency needs review, unless a commit's `Dependency-Reason` line or the
    /// change's spec says why it is needed.
    pub need_reason: bool,
}

impl NewDependencies {
    /// Each of `reasons` starts with a package's name.
    pub fn unexplained(diff: &Diff, reasons: &[String]) -> Vec<Finding> {
        let is_explained = |id: &PackageId| {
            let mut written = reasons.iter().filter_map(|it| it.split_once(' '));
            written.any(|(name, reason)| {
                let name = name.trim_end_matches(':');
                let is_it = PackageId::new(id.ecosystem, name) == *id || name == id.to_string();
                is_it && reason.trim().chars().count() >= MIN_CHARS
            })
        };
        let unexplained = added(diff).into_iter().filter(|it| !is_explained(&it.0));
        let findings = unexplained.map(|(id, place)| {
            let message = format!("{} is a new direct dependency, with no written reason", id.name);
            let next_step = format!(
                "say why in {MIN_CHARS} characters or more, after `{REASON_TRAILER}: {}` in a commit message",
                id.name
            );
            let (version, via) = (None, Vec::new());
            Finding::new(Rule::NoReason, Effect::Review, message, next_step)
                .about(PackageRef { id, version, via })
                .at(place)
        });
        findings.collect()
    }
}

/// One that was indirect is new too. One that moves between the changed files is not.
fn added(diff: &Diff) -> BTreeMap<PackageId, Location> {
    fn direct(file: &Lockfile) -> impl Iterator<Item = (PackageId, Location)> {
        let packages = file.packages.iter().filter(|it| it.direct);
        packages.map(|it| (it.id.clone(), Location::new(file.path.clone(), it.line)))
    }
    let heads = diff.lockfiles.iter().flat_map(|it| &it.head);
    let mut added: BTreeMap<_, _> = heads.flat_map(direct).collect();
    for change in diff.unlocked_changes.iter().filter(|it| it.direct) {
        if let Movement::Added { .. } = change.movement {
            let place = Location::new(change.file.clone(), change.line);
            added.insert(change.package.clone(), place);
        }
    }
    for (id, _) in diff
        .lockfiles
        .iter()
        .flat_map(|it| &it.base)
        .flat_map(direct)
    {
        added.remove(&id);
    }
    added
}

#[cfg(test)]
mod tests {
    use bumpgate_core::{Files, MemoryFiles};

    use super::*;

    #[test]
    fn only_a_new_direct_dependency_needs_a_reason() {
        let module = |requires| {
            let text = format!("module app.example/a\nrequire (\n{requires}\n)\n");
            MemoryFiles::new([("go.mod", text)])
        };
        let base = module("a.example/old v1.0.0\na.example/below v1.0.0 // indirect");
        let head = module(
            "a.example/old v1.1.0\na.example/below v1.0.0\na.example/new v1.0.0\n\
             a.example/other v1.0.0 // indirect",
        );
        let diff = Diff::between(&base, &head, head.paths());
        let lacking = |reasons: &[&str]| {
            let reasons: Vec<_> = reasons.iter().map(|it| (*it).to_owned()).collect();
            let findings = NewDependencies::unexplained(&diff, &reasons).into_iter();
            findings
                .map(|it| it.package.unwrap().id.name.to_string())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            lacking(&["a.example/new needed"]),
            ["a.example/below", "a.example/new"]
        );
        let reason = "golang:a.example/new: the old parser is unmaintained";
        assert_eq!(lacking(&[reason]), ["a.example/below"]);
    }
}
