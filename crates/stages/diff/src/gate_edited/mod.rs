//! An update cannot edit its own gate: whatever decides which checks run, and how they end.

mod deleted_tests;
mod names;
mod scripts;
mod sections;

use bumpgate_core::{Effect, Finding, Location, RepoPath, Rule};
use bumpgate_lockfiles::is_vendored;

pub use self::deleted_tests::{is_among_tests, is_test};
use self::scripts::Scripts;
pub use self::scripts::run_by;
pub(crate) use self::sections::{parse, text};
use crate::Update;

/// What a file, or a part of one, has a say in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Policy,
    Script,
    Tests,
    Tools,
    Installs,
}

/// An edit to a file that has a role.
struct Edit {
    role: Role,
    /// The part of the file, where the rest is free to change.
    part: Option<String>,
    line: Option<u32>,
}

impl Edit {
    fn whole(role: Role) -> Self {
        Self {
            role,
            part: None,
            line: None,
        }
    }

    fn into_finding(self, path: &RepoPath) -> Finding {
        let role = match self.role {
            Role::Policy => "is the policy",
            Role::Script => "an install or a check runs",
            Role::Tests => "decides which tests run, and how",
            Role::Tools => "configures a compiler or a linter",
            Role::Installs => "decides how packages are fetched and installed",
        };
        let part = self
            .part
            .map(|part| format!("`{part}` in "))
            .unwrap_or_default();
        review(format!("the update edits {part}{path}, which {role}"))
            .at(Location::new(path.clone(), self.line))
    }
}

pub(crate) fn check(update: &Update) -> Vec<Finding> {
    let scripts = Scripts::new(update);
    let mut findings = Vec::new();
    for path in update.changed {
        let named = names::role(path).filter(|_| !sections::is_same_but_for_schema(update, path));
        let edits = match named {
            Some(role) => vec![Edit::whole(role)],
            None if is_vendored(path) => scripts.edits(path),
            None => sections::edits(update, path)
                .into_iter()
                .chain(scripts.edits(path))
                .collect(),
        };
        findings.extend(edits.into_iter().map(|edit| edit.into_finding(path)));
    }
    findings.extend(deleted_tests::check(update));
    findings
}

pub(crate) fn steers_installs(path: &RepoPath) -> bool {
    names::role(path) == Some(Role::Installs) || path.file_name() == ".yarnrc.yml"
}

/// The changed files that are part of the gate only because a check's command names them.
pub fn named_by_commands(update: &Update) -> Vec<RepoPath> {
    let scripts = Scripts::new(update);
    let is_named = |path: &&RepoPath| {
        names::role(path).is_none() && scripts.edits(path).iter().any(|it| it.part.is_none())
    };
    update.changed.iter().filter(is_named).cloned().collect()
}

fn review(message: String) -> Finding {
    let next_step = "review that edit yourself, or land it separately and rebase the update";
    Finding::new(Rule::GateEdited, Effect::Review, message, next_step)
}
