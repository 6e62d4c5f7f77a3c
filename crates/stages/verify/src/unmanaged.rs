//! Changes to files that bumpgate has no package manager for.

use bumpgate_core::{Assessment, Change, Ecosystem, Effect, Finding, Location, Rule, Status};
use bumpgate_lockfiles::{Diff, LockfileDiff};
use bumpgate_toolchains::release_line_length;

use crate::STAGE;

/// Returns whether the declared checks should run for this file.
pub(crate) fn assess(
    changed: &LockfileDiff,
    has_declared_checks: bool,
    assessment: &mut Assessment,
) -> bool {
    let file = &changed.path;
    let all = |ecosystems: &[Ecosystem]| {
        changed
            .changes
            .iter()
            .all(|it| ecosystems.contains(&it.package.ecosystem))
    };
    let hold = |message: String, next_step: &str, line: Option<u32>| {
        Finding::new(Rule::NoWayToCheck, Effect::Review, message, next_step)
            .at(Location::new(file.clone(), line))
    };
    if changed.head.is_none() {
        let message = format!("the update deletes {file}, so nothing says what gets installed");
        assessment.find(hold(message, "check that the file is meant to go", None));
    } else if are_pins(&changed.changes) {
        // The impact stage holds an action against the workflow that uses it.
        let is_unchecked = |it: &&Change| it.package.ecosystem != Ecosystem::Github && is_major(it);
        for change in changed.changes.iter().filter(is_unchecked) {
            let message = format!(
                "{} moves to another major version, which no check here exercises",
                change.package.name
            );
            let next_step = "read its release notes, and see it work in your CI";
            assessment.find(hold(message, next_step, change.line).about(change.to_ref()));
        }
        changed.changes.iter().for_each(|it| note(it, assessment));
        if has_declared_checks && !all(&[Ecosystem::Github]) {
            return true;
        }
    } else if has_declared_checks && !all(&[Ecosystem::Helm]) {
        return true;
    } else {
        let message = format!("bumpgate has no way of its own to install and test {file}");
        let next_step = if all(&[Ecosystem::Helm]) {
            "nothing here deploys this chart: render one that uses it on both sides yourself"
        } else {
            "declare its commands under [checks] in the target branch's bumpgate.toml"
        };
        assessment.find(hold(message, next_step, None));
    }
    assessment.cover(STAGE, file, Status::unavailable("it was not run here"));
    false
}

/// A chart's check is its render.
pub(crate) fn is_rendered(changed: &LockfileDiff, diff: &Diff) -> bool {
    let mut sides = changed.head.iter().chain(&changed.base);
    sides.any(|it| it.format.name == "helm")
        && diff
            .rendered
            .iter()
            .any(|it| *it == changed.path || changed.owns(it))
}

/// Once for a package, however many files pin it. Declared checks do not run on a pin either.
fn note(change: &Change, assessment: &mut Assessment) {
    if !change.direct || change.movement.to().is_none() {
        return;
    }
    let name = &change.package.name;
    // Another release of a toolchain may well have run.
    let message = match (change.package.ecosystem, change.movement.to()) {
        (Ecosystem::Toolchain, Some(version)) => format!("{name} {version} was not run here"),
        _ => format!("{name} was not run here"),
    };
    let next_step = "see it work in your CI";
    let finding =
        Finding::new(Rule::Unexercised, Effect::Note, message, next_step).about(change.to_ref());
    if !assessment.findings.contains(&finding) {
        assessment.find(finding);
    }
}

/// Whether they move only actions, images and tools, which no project's tests are tied to.
pub(crate) fn are_pins(changes: &[Change]) -> bool {
    use Ecosystem::{Github, Nix, Oci, Toolchain};
    let is_pin = |it: &Change| matches!(it.package.ecosystem, Github | Oci | Nix | Toolchain);
    changes.iter().all(is_pin)
}

/// Where a side has no leading number, as a digest has none, nothing says that it is major.
fn is_major(change: &Change) -> bool {
    let length = match change.package.ecosystem {
        Ecosystem::Toolchain => release_line_length(change.package.name.as_str()),
        _ => 1,
    };
    let line = |version: &str| {
        let parts = version.trim_start_matches('v').split(['.', '-', '@', ' ']);
        let numbers = parts.take(length).map_while(|it| it.parse::<u16>().ok());
        numbers.collect::<Vec<_>>()
    };
    let sides = change.movement.from().zip(change.movement.to());
    sides.is_some_and(|(from, to)| line(from).iter().zip(&line(to)).any(|(a, b)| a != b))
}
