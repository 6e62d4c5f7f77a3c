//! Which files a change may touch, with a spec and without one.

use bumpgate_core::{
    Assessment, Effect, Files, Finding, Location, RepoPath, Rule, Status, counted,
};
use bumpgate_diff::is_among_tests;
use bumpgate_spec::{Name, Spec, is_spec};
use bumpgate_verify::Trial;

use super::{STANDING, criteria, malformed};
use crate::update::Update;
use crate::{policy, relevance};

const APPROVE: &str = "or have the change approved";

/// For a change that names no spec. Returns whether the standing one is its own.
pub(super) fn require(update: &Update, assessment: &mut Assessment) -> bool {
    let all = relevance::beyond_dependencies(update, &assessment.findings);
    let is_update =
        update.changed.iter().any(|it| !all.contains(it)) || !update.diff.changes().is_empty();
    // Specs and the policy have their own holds, and must be possible to write.
    let others = all
        .iter()
        .filter(|it| !holds_a_spec(update, it) && **it != policy::path());
    let finding = if is_update {
        let status = Status::ran("the standing spec: nothing breaks");
        assessment.cover("spec", STANDING.0, status);
        about(
            Rule::BeyondUpdate,
            others,
            &format!("name a spec, {APPROVE}"),
            |files| {
                format!(
                    "the update changes {files} that the standing spec of updates does not cover"
                )
            },
        )
    } else {
        let next_step =
            "merge one from `bumpgate spec new NAME`, and end a commit message with `Spec: NAME`";
        let missing = about(Rule::NoSpec, others, next_step, |files| {
            format!("the policy requires a spec, and this change of {files} names none")
        });
        missing.map(|it| Finding {
            effect: Effect::Block,
            ..it
        })
    };
    assessment.findings.extend(finding);
    is_update
}

pub(super) fn assess(update: &Update, are_required: bool, trials: &[Trial]) -> Vec<Finding> {
    let (changed, ready) = (&update.changed, &update.specs.ready);
    let specs: Vec<_> = changed
        .iter()
        .filter(|it| holds_a_spec(update, it))
        .collect();
    let read = |files: &dyn Files, path| Spec::read(files, &Name::of_path(path)?);
    let broken = specs.iter().filter_map(|it| read(&update.head, it)?.err());
    let mut findings: Vec<_> = broken.map(malformed).collect();

    let is_ready = |files: &dyn Files, path| {
        read(files, path)
            .is_some_and(|it| it.is_ok_and(|it| it.status == bumpgate_spec::Status::Ready))
    };
    // Where specs are required, whoever makes one ready decides what may be merged.
    let decisive = specs.iter().copied().filter(|path| {
        !update.specs.is_empty()
            || are_required && (is_ready(&update.head, path) || is_ready(&update.base, path))
    });
    let next_step = "have their owner read and approve that edit, best in a change of its own";
    findings.extend(about(Rule::SpecEdited, decisive, next_step, |files| {
        format!("the change edits the specs in {files}, and is judged by the target's")
    }));
    if ready.is_empty() {
        return findings;
    }

    let scripts = criteria::scripts(update);
    let tests = changed.iter().filter(|path| {
        is_kept(update, path)
            && (scripts.contains(path) || is_among_tests(path) && loses_a_line(update, path))
    });
    let next_step =
        format!("put new tests in new files, name each file in the spec's footprint, {APPROVE}");
    findings.extend(about(Rule::SpecEdited, tests, &next_step, |files| {
        format!("the change rewrites the tests that judge it, in {files}")
    }));
    if !criteria::pass_with_old_tests(trials) {
        let tests = extended_tests(update).into_iter();
        findings.extend(about(Rule::SpecEdited, tests, &next_step, |files| {
            format!("the change passes only with the lines that it adds to the tests in {files}")
        }));
    }

    let outside = changed
        .iter()
        .filter(|path| !specs.contains(path) && !ready.iter().any(|it| it.covers(path)));
    let next_step =
        format!("leave them as they were, widen the footprint on the target branch, {APPROVE}");
    findings.extend(about(
        Rule::OutsideFootprint,
        outside,
        &next_step,
        |files| format!("the change touches {files} outside its spec's footprint"),
    ));
    findings
}

/// The base has it, and no spec gives leave to edit it.
fn is_kept(update: &Update, path: &RepoPath) -> bool {
    update.base.contains(path) && !update.specs.ready.iter().any(|it| it.names(path))
}

/// The test files that only gain lines, which may be a new test, or a `return` in an old one.
pub(super) fn extended_tests(update: &Update) -> Vec<&RepoPath> {
    let scripts = criteria::scripts(update);
    let extended = update.changed.iter().filter(|path| {
        is_kept(update, path)
            && is_among_tests(path)
            && update.diff.other_files.contains(path)
            && !scripts.contains(path)
            && !loses_a_line(update, path)
    });
    extended.collect()
}

fn holds_a_spec(update: &Update, path: &RepoPath) -> bool {
    is_spec(&update.head, path) || is_spec(&update.base, path)
}

/// Whether the edit does more than add lines.
fn loses_a_line(update: &Update, path: &RepoPath) -> bool {
    let [Ok(Some(before)), Ok(Some(after))] = [&update.base, &update.head].map(|it| it.read(path))
    else {
        return true;
    };
    let [before, after] = [&before, &after].map(|it| String::from_utf8_lossy(it));
    let mut kept = after.lines();
    !before.lines().all(|line| kept.any(|it| it == line))
}

/// A call for review of `paths`, if there are any.
fn about<'a>(
    rule: Rule,
    paths: impl Iterator<Item = &'a RepoPath>,
    next_step: &str,
    message: impl FnOnce(String) -> String,
) -> Option<Finding> {
    let locations: Vec<_> = paths.map(|it| Location::new(it.clone(), None)).collect();
    let files = match &locations[..] {
        [] => return None,
        [only] => only.to_string(),
        all => counted(all.len(), "file"),
    };
    let finding = Finding::new(rule, Effect::Review, message(files), next_step);
    Some(Finding {
        locations,
        ..finding
    })
}
