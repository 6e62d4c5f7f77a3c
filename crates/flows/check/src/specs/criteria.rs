//! Runs what shows each criterion, and maps the criterion to its result.

use std::collections::BTreeSet;
use std::io;

use bumpgate_core::{Assessment, Edit, Effect, Files, Finding, Location, RepoPath, Rule, Status};
use bumpgate_diff::{is_among_tests, run_by};
use bumpgate_host::git::Snapshot;
use bumpgate_ledger::{CriterionResult, SpecResult};
use bumpgate_lockfiles::Diff;
use bumpgate_spec::{Criterion, ShownBy, Spec};
use bumpgate_verify::{Ground, Means, Shown, Trial, Verify, try_out};

use super::scope;
use crate::update::Update;

pub(super) const UNMET: &str = "unmet";
pub(super) const NOT_RUN: &str = "not_run";
const CHECK: &str = "spec";
const MAX_COMMAND_CHARS: usize = 120;
const MAX_DETAIL_CHARS: usize = 400;

/// Adds to the `trials` of the gate's own checks: the specs' tests, their reproductions without
/// the change, and all that passed once more, without the lines that old test files have gained.
pub(crate) fn try_criteria(
    update: &Update,
    verify: &Verify,
    trials: &mut Vec<Trial>,
) -> io::Result<()> {
    let wanted = |is_wanted: &dyn Fn(&Criterion) -> bool| -> BTreeSet<Means> {
        all(update)
            .filter(|it| is_wanted(it))
            .map(means_of)
            .collect()
    };
    // With no diff, both sides install the same projects.
    let diff = &Diff::default();
    let verify = Verify { diff, ..*verify };
    let tests = wanted(&|it| matches!(it.shown_by, ShownBy::Test(_)));
    trials.extend(try_out(&verify, &Vec::from_iter(tests))?);
    if update.specs.ready.is_empty() {
        return Ok(());
    }

    let extended = scope::extended_tests(update);
    let mut others = vec![(Ground::HeadWithOldTests, extended, passed(trials))];
    if !verify.options.base_has_malware {
        let Parts { added, altered, .. } = Parts::of(update);
        let doubted = wanted(&|it| may_fail_by_absence(update, it));
        let both = [&added[..], &altered[..]].concat();
        others.push((Ground::Control, both, wanted(&|it| it.is_reproduction)));
        others.push((Ground::ControlWithAdded, altered, doubted));
    }
    for (ground, undone, wanted) in others {
        // With nothing to undo it is the head again, which only the control has to show.
        if !wanted.is_empty()
            && (ground == Ground::Control || !undone.is_empty())
            && let Some(head) = &without(update, &undone, ground)?
        {
            let tried = try_out(&Verify { head, ..verify }, &Vec::from_iter(wanted))?;
            trials.extend(tried.into_iter().map(|it| Trial { ground, ..it }));
        }
    }
    Ok(())
}

/// The checks and tests that pass on the head.
fn passed(trials: &[Trial]) -> BTreeSet<Means> {
    let all = trials.iter().map(|it| &it.means);
    all.filter(|it| matches!(worst(trials, it, Ground::Head), Some(Shown::Passed(_))))
        .cloned()
        .collect()
}

/// Whether all that passes does so without the lines that old test files have gained.
pub(super) fn pass_with_old_tests(trials: &[Trial]) -> bool {
    passed(trials).iter().all(|it| {
        let shown = worst(trials, it, Ground::HeadWithOldTests);
        matches!(shown, Some(Shown::Passed(_)))
    })
}

/// Several projects may have a check of one name. The worst speaks for them.
fn worst<'a>(trials: &'a [Trial], means: &Means, ground: Ground) -> Option<&'a Shown> {
    let own = trials
        .iter()
        .filter(|it| it.means == *means && it.ground == ground);
    own.map(|it| &it.shown).max_by_key(|it| match it {
        Shown::Passed(_) => 0,
        Shown::Nothing(_) => 1,
        Shown::Failed(..) => 2,
    })
}

fn all(update: &Update) -> impl Iterator<Item = &Criterion> {
    update.specs.ready.iter().flat_map(|it| &it.criteria)
}

/// The paths that the specs' tests may run.
pub(super) fn scripts(update: &Update) -> Vec<RepoPath> {
    let tests = all(update).filter(|it| matches!(it.shown_by, ShownBy::Test(_)));
    tests.flat_map(|it| run_by(it.shown_by.as_str())).collect()
}

/// The changed files, as a control sees them.
#[derive(Default)]
struct Parts<'a> {
    /// It keeps these: on the base itself, a new test fails by being absent.
    tests: Vec<&'a RepoPath>,
    added: Vec<&'a RepoPath>,
    /// Edited or removed.
    altered: Vec<&'a RepoPath>,
}

impl<'a> Parts<'a> {
    fn of(update: &'a Update) -> Self {
        let (mut parts, scripts) = (Self::default(), scripts(update));
        for path in &update.changed {
            let is_added = !update.base.contains(path);
            // A script that the base has may be the very program that is being mended.
            let is_test = is_among_tests(path) || is_added && scripts.contains(path);
            if is_test && update.diff.other_files.contains(path) {
                parts.tests.push(path);
            } else if is_added {
                parts.added.push(path);
            } else {
                parts.altered.push(path);
            }
        }
        parts
    }
}

/// Whether the change writes this reproduction, and adds a file that may be a part of it.
fn may_fail_by_absence(update: &Update, criterion: &Criterion) -> bool {
    let Parts { tests, added, .. } = Parts::of(update);
    let command = criterion.shown_by.as_str();
    let may_be_run =
        |path: &&RepoPath| path.extension().is_some() && command.contains(path.file_name());
    criterion.is_reproduction
        && !added.is_empty()
        && (!tests.is_empty() || added.iter().any(may_be_run))
}

/// The head, with `paths` as the merge base has them. `None` when a link or a submodule would
/// have to be put back.
fn without(update: &Update, paths: &[&RepoPath], ground: Ground) -> io::Result<Option<Snapshot>> {
    let (repository, base) = (&update.repository, &update.base);
    let mut undone = Vec::new();
    for &path in paths {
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
    let dependencies = match ground {
        Ground::Head | Ground::HeadWithOldTests => &update.head,
        Ground::Control | Ground::ControlWithAdded => base,
    };
    for (path, content) in dependencies.laid() {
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

pub(super) fn judge(
    update: &Update,
    spec: &Spec,
    trials: &[Trial],
    assessment: &mut Assessment,
) -> SpecResult {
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
            Ending::Fails(excerpt) => unmet(Rule::Unmet, remedy(criterion), Some(excerpt.clone())),
            Ending::PassesAnyway => {
                let next_step = "write a test that fails without the change";
                unmet(Rule::NotReproducing, next_step, None)
            }
            Ending::NotRun => {
                let next_step = "make it run, or correct the criterion on the target branch";
                (NOT_RUN, Status::gap(&detail, next_step))
            }
        };
        if result == CriterionResult::MET {
            assessment
                .findings
                .extend(doubt(update, spec, criterion, trials));
        }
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

fn remedy(criterion: &Criterion) -> &'static str {
    let mut words = criterion.shown_by.as_str().split_whitespace();
    if words.any(|it| ["make", "just", "task"].contains(&it)) {
        "make it pass; the runner's file, such as the Makefile, is the target branch's, so merge a \
         new recipe there first"
    } else {
        "make it pass"
    }
}

/// A test fails on the base, too, when that lacks its script or a helper.
fn doubt(update: &Update, spec: &Spec, criterion: &Criterion, trials: &[Trial]) -> Option<Finding> {
    let with_added = worst(trials, &means_of(criterion), Ground::ControlWithAdded);
    let needs_an_edit = matches!(with_added, Some(Shown::Failed(..) | Shown::Nothing(_)));
    (!needs_an_edit && may_fail_by_absence(update, criterion)).then(|| {
        let message = format!(
            "the new test of `{}` in `{}` may fail on the base only for the lack of a file that the change adds",
            criterion.id, spec.name
        );
        let next_step = "put its helpers among the tests, or have the change approved by someone \
                         who has seen that it fails for the bug";
        let place = Location::new(spec.name.path(), criterion.line);
        Finding::new(Rule::NotReproducing, Effect::Review, message, next_step).at(place)
    })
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
    let passes = match worst(trials, &means, Ground::Head) {
        None => return (Ending::NotRun, "did not run".to_owned()),
        Some(Shown::Nothing(how)) => return (Ending::NotRun, how.clone()),
        Some(Shown::Failed(how, excerpt)) => return (Ending::Fails(excerpt), how.clone()),
        Some(Shown::Passed(how)) if criterion.is_reproduction => how,
        Some(Shown::Passed(how)) => return (Ending::Met, how.clone()),
    };
    let (ending, on_base) = match worst(trials, &means, Ground::Control) {
        None => (Ending::NotRun, "did not run"),
        Some(Shown::Nothing(how)) => (Ending::NotRun, &**how),
        Some(Shown::Passed(_)) => (Ending::PassesAnyway, "passes too, so it reproduces nothing"),
        Some(Shown::Failed(how, _)) => (Ending::Met, &**how),
    };
    (ending, format!("{passes}, and on the base it {on_base}"))
}
