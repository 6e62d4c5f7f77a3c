//! Findings about the files that an update changed.

mod beyond_dependencies;
mod contradicted_claim;
mod downgrade;
mod duplicate_key;
mod gate_edited;
mod no_dependency_change;
mod no_lockfile;
mod other_files;
mod out_of_step;
mod unsupported_file;
mod update_signs;

use bumpgate_core::{Assessment, Files, Finding, RepoPath, Status, counted};
use bumpgate_lockfiles::{Diff, LockfileDiff, Problem};

pub use crate::gate_edited::{is_among_tests, is_test, named_by_commands, run_by};
pub use beyond_dependencies::{differs_beyond_dependencies, is_manifest};
pub use other_files::leave_out;
pub use update_signs::{claims_an_update, holds_dependencies, moves_annotated_pin};

/// The name of this stage's coverage rows.
pub const CHECK: &str = "diff";

const RULES: &[fn(&Update) -> Vec<Finding>] = &[
    gate_edited::check,
    out_of_step::check,
    duplicate_key::check,
    contradicted_claim::check,
    downgrade::check,
    unsupported_file::check,
    no_lockfile::check,
    no_dependency_change::check,
    other_files::check,
];

/// An update, from the merge base to the head.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub diff: &'a Diff,
    pub base: &'a dyn Files,
    pub head: &'a dyn Files,
    pub changed: &'a [RepoPath],
    /// The messages of the update's commits, newest first.
    pub messages: &'a [String],
    /// The shell commands that the policy declares, each after its directory.
    pub check_commands: &'a [(RepoPath, String)],
}

pub fn assess(update: &Update) -> Assessment {
    let mut assessment = coverage(update.diff);
    assessment.findings = RULES.iter().flat_map(|rule| rule(update)).collect();
    assessment
}

/// For a diff whose versions come from a resolution, and so are in none of the changed files.
pub fn downgrades(update: &Update) -> Vec<Finding> {
    downgrade::check(update)
}

/// One row for each dependency file, and no findings.
pub fn coverage(diff: &Diff) -> Assessment {
    let mut assessment = Assessment::default();
    for lockfile in &diff.lockfiles {
        assessment.cover(CHECK, &lockfile.path, status(lockfile));
    }
    for problem in &diff.problems {
        assessment.cover(CHECK, &problem.location.file, problem.to_gap());
    }
    for path in &diff.unlocked {
        assessment.cover(CHECK, path, Status::ran("ranges only: nothing locks it"));
    }
    for path in &diff.unsupported {
        assessment.cover(
            CHECK,
            path,
            Status::unavailable("there is no reader for this format"),
        );
    }
    assessment
}

fn status(lockfile: &LockfileDiff) -> Status {
    let at_head = lockfile
        .head
        .iter()
        .flat_map(|it| it.problems.iter().cloned());
    let at_base = lockfile
        .base
        .iter()
        .flat_map(|it| it.problems.iter().cloned());
    match at_head.chain(at_base.map(Problem::at_base)).next() {
        Some(problem) => problem.to_gap(),
        None if lockfile.changes.is_empty() => Status::ran("no package changed"),
        None => Status::ran(counted(lockfile.changes.len(), "change")),
    }
}

/// `a, b, c and 4 more`.
fn abridged(paths: &[RepoPath]) -> String {
    bumpgate_core::abridged(paths, 3)
}
