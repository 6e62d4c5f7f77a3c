use std::collections::BTreeSet;

use bumpgate_core::{Effect, Finding, PackageRef, Rule};
use bumpgate_lockfiles::{Lockfile, Mismatch};

use crate::Update;

/// Beyond this many in one file, the last finding counts the rest.
const SHOWN: usize = 5;

pub(crate) fn check(update: &Update) -> Vec<Finding> {
    let mut findings = Vec::new();
    for lockfile in &update.diff.lockfiles {
        let Some(head) = &lockfile.head else { continue };
        let mut mismatches = head.out_of_step();
        let mut seen = BTreeSet::new();
        mismatches.retain(|it| seen.insert(it.reason.clone()));
        let before = lockfile.base.iter().filter(|_| !mismatches.is_empty());
        let before = before.flat_map(Lockfile::out_of_step).map(|it| it.reason);
        let before: BTreeSet<_> = before.collect();
        let (old, new) = mismatches
            .into_iter()
            .partition(|it| before.contains(&it.reason));
        findings.extend(report(head, new, Effect::Review, SHOWN));
        findings.extend(report(head, old, Effect::Note, 1));
    }
    findings
}

fn report(lockfile: &Lockfile, all: Vec<Mismatch>, effect: Effect, shown: usize) -> Vec<Finding> {
    let hidden = all.len().saturating_sub(shown);
    let next_step = match relock_command(lockfile) {
        Some(command) => format!("run `{command}` and commit the result"),
        None => format!("have its tool write {} again, and commit it", lockfile.path),
    };
    let findings = all
        .into_iter()
        .take(shown)
        .enumerate()
        .map(|(at, mismatch)| {
            let mut message = mismatch.reason;
            if effect == Effect::Note {
                message.push_str(", as on the base");
            }
            if hidden > 0 && at + 1 == shown {
                message = format!("{message} (and {hidden} more)");
            }
            let finding = Finding::new(Rule::OutOfStep, effect, message, &next_step);
            let package = mismatch.package.map(|id| PackageRef {
                id,
                version: None,
                via: Vec::new(),
            });
            Finding {
                package,
                ..finding.at(mismatch.location)
            }
        });
    findings.collect()
}

fn relock_command(lockfile: &Lockfile) -> Option<&'static str> {
    Some(match lockfile.path.file_name() {
        "package-lock.json" | "npm-shrinkwrap.json" => "npm install --package-lock-only",
        "pnpm-lock.yaml" => "pnpm install --lockfile-only",
        "yarn.lock" => "yarn install",
        "bun.lock" => "bun install --lockfile-only",
        "uv.lock" => "uv lock",
        "poetry.lock" => "poetry lock",
        "pdm.lock" => "pdm lock --update-reuse",
        "Pipfile.lock" => "pipenv lock",
        "Cargo.lock" => "cargo update --workspace",
        "go.mod" => "go mod tidy",
        "Gemfile.lock" => "bundle lock",
        "Chart.lock" => "helm dependency update",
        _ => return None,
    })
}
