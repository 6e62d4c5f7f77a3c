//! The one gate for every patch that would repair an update, whoever wrote it. No I/O.
//!
//! Green checks mean nothing if the patch has changed what they ask. Each module of `refusals`
//! looks for one way to do that; `code` gives them the tests of five languages as tokens.

mod code;
mod file;
mod refusals;

use std::collections::BTreeSet;
use std::fmt;

use bumpgate_core::{Change, Edit, Edited, Files, Location, RepoPath};
use bumpgate_kube::schema::Offered;
use bumpgate_lockfiles::Diff;

use crate::file::File;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// It may also run the project's own tools: a package manager or a formatter.
    Rule,
    Model,
    /// A model that builds a spec. It may write tests and change dependencies, which the gate
    /// for specs then judges.
    Builder,
}

#[derive(Clone, Copy)]
pub struct Patch<'a> {
    /// What the edits apply to.
    pub files: &'a dyn Files,
    /// Whether one of those paths is a link or a submodule.
    pub points_elsewhere: &'a dyn Fn(&RepoPath) -> bool,
    /// With each path once.
    pub edits: &'a [Edit],
    pub author: Author,
    /// What the update changes.
    pub update: &'a [Change],
    /// The names that the update is known to break. A test's uses of them may be edited.
    pub broken_names: &'a BTreeSet<String>,
    /// The shell commands that the policy declares, each after its directory.
    pub check_commands: &'a [(RepoPath, String)],
    /// Where the update breaks a render, the values that its charts and schemas name.
    pub offered: Option<&'a Offered>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accepted {
    /// The files whose tests have mechanical edits, which a reader should be shown.
    pub edited_tests: Vec<RepoPath>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The name of the refusal, such as `skips-test`.
    pub kind: &'static str,
    pub location: Location,
    /// Completes "the patch".
    pub reason: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: the patch {}", self.location, self.reason)
    }
}

/// What each refusal looks at.
struct Case<'a> {
    patch: Patch<'a>,
    after: &'a dyn Files,
    /// What the patch does to the dependencies, as if it were an update of its own.
    as_update: bumpgate_diff::Update<'a>,
    files: Vec<File<'a>>,
}

/// The error has the first refusal of each file that has one.
pub fn judge(patch: Patch) -> Result<Accepted, Vec<Refusal>> {
    let after = Edited::new(patch.files, patch.edits);
    let mut changed: Vec<_> = patch.edits.iter().map(|it| it.path.clone()).collect();
    changed.sort();
    let diff = Diff::between(patch.files, &after, &changed);
    let as_update = bumpgate_diff::Update {
        diff: &diff,
        base: patch.files,
        head: &after,
        changed: &changed,
        messages: &[],
        check_commands: patch.check_commands,
    };
    let named = bumpgate_diff::named_by_commands(&as_update);
    let read = |edit| File::read(patch.files, edit, &named);
    let case = Case {
        patch,
        after: &after,
        as_update,
        files: patch.edits.iter().map(read).collect(),
    };
    let refusals = refusals::of(&case);
    if !refusals.is_empty() {
        return Err(refusals);
    }
    let edited_tests = case.files.iter().filter(|it| it.edits_tests());
    let edited_tests = edited_tests.map(|it| it.path.clone()).collect();
    Ok(Accepted { edited_tests })
}

/// A regular expression that is compiled on first use.
type Pattern = std::sync::LazyLock<regex::Regex>;

fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("a valid pattern")
}
