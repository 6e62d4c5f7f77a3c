//! Protected paths, and the approvals that a change to them needs. No waiver or effect lowers it.

use std::collections::BTreeSet;

use bumpgate_core::{Ecosystem, Effect, Finding, Location, RepoPath, Rule, counted};
use bumpgate_ledger::{Risk, Standing};
use bumpgate_lockfiles::{Lockfile, read_text};

use crate::policy::{POLICY_FILE, Policy};
use crate::update::Update;

/// With what is in them.
const WORKFLOWS: [&str; 6] = [
    ".github/workflows",
    ".github/actions",
    ".gitea/workflows",
    ".forgejo/workflows",
    ".gitlab-ci.yml",
    ".gitlab/bumpgate.yml",
];

/// The policy and the workflows.
pub fn is_always_protected(path: &RepoPath) -> bool {
    path.as_str() == POLICY_FILE || path.ancestors().any(|it| WORKFLOWS.contains(&it.as_str()))
}

/// The changed files of one risk.
#[derive(Clone, Debug)]
pub struct Floor {
    pub risk: Risk,
    pub paths: Vec<RepoPath>,
}

/// Which edits of a workflow need no approval.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exempt {
    UsesPins,
    /// Images and toolchains too, for a project that only has its updates checked.
    Dependencies,
}

/// The gravest first.
pub(crate) fn floors(update: &Update, policy: &Policy, exempt: Exempt) -> Vec<Floor> {
    let risk_of = |path: &RepoPath| {
        let is_of_the_gate = is_always_protected(path) && !moves_only_pins(update, path, exempt);
        policy
            .risk_of(path)
            .max(is_of_the_gate.then_some(Risk::High))
            .max(update.specs.risk())
    };
    let risks: Vec<_> = update.changed.iter().map(risk_of).collect();
    let floors = [Risk::Critical, Risk::High].into_iter().map(|risk| {
        let all = update.changed.iter().zip(&risks);
        let paths = all.filter(|it| *it.1 == Some(risk)).map(|it| it.0.clone());
        Floor {
            risk,
            paths: paths.collect(),
        }
    });
    floors.filter(|floor| !floor.paths.is_empty()).collect()
}

impl Floor {
    /// A note once every file has its approvals.
    pub fn to_finding(&self, standing: Option<&Standing>) -> Finding {
        self.with_reviewers(standing, &[])
    }

    /// Keys and a forge's accounts are not added up, since one person may have both.
    pub(crate) fn with_reviewers(
        &self,
        standing: Option<&Standing>,
        reviewers: &[String],
    ) -> Finding {
        let approvers_of = |path| Some(standing?.approvers_of(path, self.risk));
        let each = self
            .paths
            .iter()
            .map(|it| approvers_of(it).unwrap_or_default());
        let mut approvers = Vec::from_iter(each.min_by_key(BTreeSet::len).unwrap_or_default());
        if reviewers.len() > approvers.len() {
            approvers = reviewers.to_vec();
        }
        let files = counted(self.paths.len(), "protected file");
        let mut message = format!("the update changes {files} of {} risk", self.risk.as_str());
        if !approvers.is_empty() {
            message = format!("{message} (approved by {})", approvers.join(" and "));
        }
        let (effect, next_step) = match self.risk.approvals().saturating_sub(approvers.len()) {
            0 => (Effect::Note, "nothing more is needed".to_owned()),
            lacking => {
                let needed = counted(
                    lacking,
                    if approvers.is_empty() {
                        "approval"
                    } else {
                        "more approval"
                    },
                );
                let next_step = format!("have their owner read the change: it needs {needed}");
                (Effect::Review, next_step)
            }
        };
        let finding = Finding::new(Rule::ProtectedPath, effect, message, next_step);
        let locations = self.paths.iter().map(|it| Location::new(it.clone(), None));
        locations.fold(finding, Finding::at)
    }
}

/// Whether each line that differs pins a dependency, which the audit then judges.
fn moves_only_pins(update: &Update, path: &RepoPath, exempt: Exempt) -> bool {
    let file = update.diff.lockfiles.iter().find(|it| it.path == *path);
    let Some((base, head)) = file.and_then(|it| it.base.as_ref().zip(it.head.as_ref())) else {
        return false;
    };
    let [Ok(Some(before)), Ok(Some(after))] =
        [&update.base, &update.head].map(|files| read_text(files, path))
    else {
        return false;
    };
    // YAML's readers end a line at these too, so a comment could go on as a step.
    let hides_a_line = |line: &str| line.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}']);
    if before.lines().chain(after.lines()).any(hides_a_line) {
        return false;
    }
    let has_pin = |side: &Lockfile, line| {
        let mut there = side.packages.iter().filter(|it| it.line == line);
        there.any(|it| exempt == Exempt::Dependencies || it.id.ecosystem == Ecosystem::Github)
    };
    let mut lines = (1..).zip(before.lines().zip(after.lines()));
    before.lines().count() == after.lines().count()
        && lines.all(|(line, (old, new))| {
            old == new
                || (has_pin(base, line) && has_pin(head, line))
                    && (exempt == Exempt::Dependencies || is_same_but_for_ref(old, new))
        })
}

/// A line can hold a whole step, and another action is not another pin.
fn is_same_but_for_ref(old: &str, new: &str) -> bool {
    fn around_ref(line: &str) -> Option<(&str, &str)> {
        let (action, rest) = line.split_once('@')?;
        let rest = rest.trim_start_matches(|it: char| it.is_alphanumeric() || "._-/+".contains(it));
        let after_quote = rest.trim_start_matches(['"', '\'']);
        let is_the_end = after_quote.is_empty() || after_quote.trim_start().starts_with('#');
        let is_plain = action.trim_start_matches([' ', '-']).starts_with("uses:");
        Some((action, if is_plain && is_the_end { "" } else { rest }))
    }
    around_ref(old).is_some() && around_ref(old) == around_ref(new)
}
