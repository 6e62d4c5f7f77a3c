//! Runs what shows each criterion, and maps the criterion to its result.

use std::collections::BTreeSet;
use std::io;

use bumpgate_core::{Assessment, Edit, Effect, Files, Finding, Location, RepoPath, Rule, Status};
use bumpgate_diff::{is_among_tests, run_by};
use bumpgate_host::git::Snapshot;
use bumpgate_ledger::{CriterionResult, SpecResult};
use bumpgate_lockfiles::Diff;
use bumpgate_spec::{Criterion, ShownBy, Spec};
use bumpgate_verify::{Means, Shown, Trial, Verify, try_out};

use crate::update::Update;

pub(super) const UNMET: &str = "unmet";
pub(super) const NOT_RUN: &str = "not_run";
const CHECK: &str = "spec";
const MAX_COMMAND_CHARS: usize = 120;
const MAX_DETAIL_CHARS: usize = 400;

/// The specs' tests on the head, and their reproductions without the change. The gate itself
/// runs the checks.
pub(crate) fn try_criteria(update: &Update, verify: &Verify) -> io::Result<Vec<Trial>> {
    let wanted = |is_wanted: fn(&&Criterion) -> bool| {
        let chosen = all(update).filter(is_wanted).map(means_of);
        Vec::from_iter(chosen.collect::<BTreeSet<_>>())
    };
    // With no diff, both sides install the same projects.
    let diff = &Diff::default();
    let tests = wanted(|it| matches!(it.shown_by, ShownBy::Test(_)));
    let mut trials = try_out(&Verify { diff, ..*verify }, &tests)?;
    let reproductions = wanted(|it| it.is_reproduction);
    if !reproductions.is_empty()
        && !verify.options.base_has_malware
        && let Some(head) = &control(update)?
    {
        let tried = try_out(
            &Verify {
                diff,
                head,
                ..*verify
            },
            &reproductions,
        )?;
        trials.extend(tried.into_iter().map(|it| Trial {
            is_control: true,
            ..it
        }));
    }
    Ok(trials)
}

fn all(update: &Update) -> impl Iterator<Item = &Criterion> {
    update.specs.ready.iter().flat_map(|it| &it.criteria)
}

/// The paths that the specs' tests may run.
pub(super) fn scripts(update: &Update) -> Vec<RepoPath> {
    let tests = all(update).filter(|it| matches!(it.shown_by, ShownBy::Test(_)));
    tests.flat_map(|it| run_by(it.shown_by.as_str())).collect()
}

/// The merge base with the head's tests: on the base itself, a new test fails by being absent.
/// `None` when a link or a submodule would have to be put back.
fn control(update: &Update) -> io::Result<Option<Snapshot>> {
    let (repository, base, scripts) = (&update.repository, &update.base, scripts(update));
    // A script that the base has may be the very program that is being mended.
    let is_test = |path: &RepoPath| {
        (is_among_tests(path) || scripts.contains(path) && !base.contains(path))
            && update.diff.other_files.contains(path)
    };
    let mut undone = Vec::new();
    for path in update.changed.iter().filter(|it| !is_test(it)) {
        if base.points_elsewhere(path) {
            return Ok(None);
        }
        let content = base.read(path).map_err(io::Error::other)?;
        let path = path.clone();
        undone.push(Edit { path, content });
    }
    let commit = repository.commit_edits(&update.head, &undone, "Control");
    let control = commit.and_then(|it| repository.snapshot(&it));
    let mut control = control.map_err(io::Error::other)?;
    for (path, content) in base.laid() {
        control.lay(path, content.clone());
    }
    Ok(Some(control))
}

fn means_of(criterion: &Criterion) -> Means {
    match criterion.shown_by.clone() {
        ShownBy::Check(name) => Means::Check(name),
        ShownBy::Test(command) => Means::Test(command),
    }
}

pub(super) fn judge(spec: &Spec, trials: &[Trial], assessment: &mut Assessment) -> SpecResult {
    let results = spec.criteria.iter().map(|criterion| {
        let (name, id) = (&spec.name, &criterion.id);
        let (ending, how) = ending(criterion, trials);
        let detail = match &criterion.shown_by {
            ShownBy::Check(name) => format!("the check `{name:.MAX_COMMAND_CHARS$}` {how}"),
            ShownBy::Test(command) => format!("`{command:.MAX_COMMAND_CHARS$}` {how}"),
        };
        let mut unmet = |rule, next_step, excerpt| {
            let message = format!("the criterion `{id}` of `{name}` is not met: {detail}");
            let finding = Finding::new(rule, Effect::Block, message, next_step);
            let place = Location::new(name.path(), criterion.line);
            assessment.find(Finding { excerpt, ..finding }.at(place));
            (UNMET, Status::ran(&detail))
        };
        let (result, status) = match ending {
            Ending::Met => (CriterionResult::MET, Status::ran(&detail)),
            Ending::Fails(excerpt) => unmet(Rule::Unmet, "make it pass", Some(excerpt.clone())),
            Ending::PassesAnyway => {
                let next_step = "write a test that fails without the change";
                unmet(Rule::NotReproducing, next_step, None)
            }
            Ending::NotRun => {
                let next_step = "make it run, or correct the criterion on the target branch";
                (NOT_RUN, Status::gap(&detail, next_step))
            }
        };
        assessment.cover(CHECK, format!("{name}/{id}"), status);
        CriterionResult {
            id: id.clone(),
            result: result.to_owned(),
            detail: format!("{detail:.MAX_DETAIL_CHARS$}"),
        }
    });
    SpecResult {
        name: spec.name.to_string(),
        revision: Some(spec.revision.clone()),
        criteria: results.collect(),
    }
}

enum Ending<'a> {
    Met,
    Fails(&'a bumpgate_core::Excerpt),
    /// On the base.
    PassesAnyway,
    NotRun,
}

/// With the words that follow the name of its check or test.
fn ending<'a>(criterion: &Criterion, trials: &'a [Trial]) -> (Ending<'a>, String) {
    let means = means_of(criterion);
    // Several projects may have a check of that name. The worst speaks for them.
    let worst = |is_control| {
        let own = trials
            .iter()
            .filter(|it| it.means == means && it.is_control == is_control);
        own.map(|it| &it.shown).max_by_key(|it| match it {
            Shown::Passed(_) => 0,
            Shown::Nothing(_) => 1,
            Shown::Failed(..) => 2,
        })
    };
    let passes = match worst(false) {
        None => return (Ending::NotRun, "did not run".to_owned()),
        Some(Shown::Nothing(how)) => return (Ending::NotRun, how.clone()),
        Some(Shown::Failed(how, excerpt)) => return (Ending::Fails(excerpt), how.clone()),
        Some(Shown::Passed(how)) if criterion.is_reproduction => how,
        Some(Shown::Passed(how)) => return (Ending::Met, how.clone()),
    };
    let (ending, on_base) = match worst(true) {
        None => (Ending::NotRun, "did not run"),
        Some(Shown::Nothing(how)) => (Ending::NotRun, &**how),
        Some(Shown::Passed(_)) => (Ending::PassesAnyway, "passes too, so it reproduces nothing"),
        Some(Shown::Failed(how, _)) => (Ending::Met, &**how),
    };
    (ending, format!("{passes}, and on the base it {on_base}"))
}
