//! The `[checks]` table that `init` writes.

use std::collections::BTreeSet;

use bumpgate_core::{Files, clipped};
use bumpgate_toolchains::{Check, Unlocked};
use toml::Value;

use super::ci::{Fate, Job, Step, Work, compares_the_tree, judges, publishes};
use super::{github, gitlab};

#[derive(Default)]
pub(super) struct Proposal {
    checks: Vec<Check>,
    /// The id and title of each job whose result must come from the forge.
    forge_checks: Vec<(String, String)>,
    /// What CI does and these checks do not, each with the reason.
    left_out: Vec<String>,
    is_from_ci: bool,
}

impl Proposal {
    pub(super) fn of(files: &dyn Files) -> Self {
        let mut proposal = Self::default();
        for read in [github::jobs, gitlab::jobs] {
            let jobs = read(files, &mut proposal.left_out);
            for runs in jobs.chunk_by(|one, next| one.id == next.id) {
                proposal.add_matrix(runs);
            }
        }
        proposal.is_from_ci = proposal.len() > 0;
        // Declared checks replace detection, which must not lose the tests that it finds.
        if proposal.forge_checks.is_empty() && !proposal.checks.iter().any(Check::may_run_tests) {
            let mut projects = bumpgate_verify::projects(files);
            for unlocked in Unlocked::at_root(files) {
                if !projects.iter().any(|it| it.stands_for(&unlocked)) {
                    projects.push(unlocked);
                }
            }
            let detected = projects.iter().flat_map(|project| project.checks(files));
            // Beside CI's checks they run on every update, so fixtures and examples stay out.
            let depth = |it: &Check| it.directory.ancestors().count();
            let top = detected
                .clone()
                .filter(Check::may_run_tests)
                .map(|it| depth(&it))
                .min();
            let is_wanted =
                |it: &Check| !proposal.is_from_ci || (it.may_run_tests() && Some(depth(it)) == top);
            let detected: Vec<_> = detected.filter(is_wanted).collect();
            proposal.checks.extend(detected);
        }
        proposal
    }

    pub(super) fn len(&self) -> usize {
        self.checks.len() + self.forge_checks.len()
    }

    /// A wide matrix is one of platforms, and would take hours on one machine.
    fn add_matrix(&mut self, runs: &[Job]) {
        const MAX_DISTINCT_RUNS: usize = 8;
        let before = self.checks.len();
        let mut distinct = 0;
        for job in runs {
            let count = self.checks.len();
            self.add(job);
            distinct += usize::from(self.checks.len() > count);
        }
        if distinct > MAX_DISTINCT_RUNS {
            self.checks.truncate(before);
            self.leave_out(
                &runs[0].id,
                &format!("the job has {distinct} different runs"),
            );
        }
    }

    fn add(&mut self, Job { id, title, work }: &Job) {
        let steps = match work {
            Work::NeedsServices => return self.forge_checks.push((id.clone(), title.clone())),
            Work::LeftOut(reason) => return self.leave_out(id, reason),
            // What such a job builds or rewrites is for publishing, and judges nothing.
            Work::Steps(steps) if steps.iter().any(|it| publishes(&it.script)) => {
                return self.leave_out(id, "the job publishes or commits");
            }
            Work::Steps(steps) => steps,
        };
        let mut checks = Vec::new();
        for step in steps {
            match step.fate(id) {
                Fate::Needless => {}
                Fate::Checks(more) => checks.extend(more),
                Fate::LeftOut(reason) => self.leave_out(&summary(step), &reason),
                Fate::Missing(reason) => {
                    self.leave_out(&format!("{id}, from `{}` on", summary(step)), &reason);
                    break;
                }
            }
        }
        // All checks share one checkout, which a job's tidying up would spoil for the next.
        checks.truncate(checks.iter().rposition(judges).map_or(0, |last| last + 1));
        let mut has_grown = false;
        for check in checks {
            let is_same = |it: &Check| {
                (&it.command, &it.directory, &it.env)
                    == (&check.command, &check.directory, &check.env)
            };
            if !self.checks.iter().any(is_same) || (has_grown && compares_the_tree(&check)) {
                self.checks.push(check);
                has_grown = true;
            }
        }
    }

    fn leave_out(&mut self, what: &str, reason: &str) {
        let line = format!("{what}: {reason}");
        if !self.left_out.contains(&line) {
            self.left_out.push(line);
        }
    }

    pub(super) fn to_toml(&self) -> String {
        let mut names = BTreeSet::new();
        let mut unique = |name: &str| {
            let words = name.split(|it: char| !it.is_ascii_alphanumeric());
            let stem = words
                .filter(|it| !it.is_empty())
                .collect::<Vec<_>>()
                .join("-");
            let stem = if stem.is_empty() {
                "ci".to_owned()
            } else {
                stem
            };
            let mut name = stem.clone();
            for number in 2.. {
                if names.insert(name.clone()) {
                    break;
                }
                name = format!("{stem}-{number}");
            }
            name
        };
        let mut lines = vec!["[checks]".to_owned()];
        for check in &self.checks {
            let place = if self.is_from_ci {
                ""
            } else {
                check.directory.as_str()
            };
            lines.push(format!(
                "{} = {}",
                unique(&format!("{place}-{}", check.name)),
                entry(check)
            ));
        }
        if !self.forge_checks.is_empty() {
            lines.push("# These jobs need service containers. `check --pr` takes their results from the forge.".to_owned());
        }
        for (id, title) in &self.forge_checks {
            lines.push(format!(
                "{} = {{ forge_check = {} }}",
                unique(id),
                Value::from(&**title)
            ));
        }
        let mut text = lines.join("\n");
        if let Some(remark) = self.reason_to_leave_to_detection() {
            text = commented(&format!("{remark}\n{text}"));
        }
        if !self.left_out.is_empty() {
            let list = commented(&format!(
                "CI also runs these, which are left out:\n- {}",
                self.left_out.join("\n- ")
            ));
            text = format!("{text}\n{list}\n#");
        }
        text
    }

    /// Declared checks all run on every update, so several projects are better left to detection.
    fn reason_to_leave_to_detection(&self) -> Option<&'static str> {
        match &self.checks[..] {
            _ if self.is_from_ci => None,
            [] => Some("None was detected, so an update of a runtime dependency will need review."),
            [first, rest @ ..] if rest.iter().all(|it| it.directory == first.directory) => None,
            _ => Some(
                "These were detected. As comments, each runs only when an update reaches its project.",
            ),
        }
    }
}

fn summary(step: &Step) -> String {
    const MAX_LETTERS: usize = 70;
    let first = step.script.trim().lines().next().unwrap_or_default();
    clipped(step.name.as_deref().unwrap_or(first), MAX_LETTERS)
}

fn entry(check: &Check) -> String {
    let command = Value::from(&*check.command);
    let mut fields = Vec::new();
    if !check.directory.is_root() {
        fields.push(format!("dir = {}", Value::from(check.directory.as_str())));
    }
    if !check.env.is_empty() {
        fields.push(format!("env = {}", Value::from(check.env.clone())));
    }
    if fields.is_empty() {
        return command.to_string();
    }
    format!("{{ run = {command}, {} }}", fields.join(", "))
}

/// TOML allows no control character in a comment.
fn commented(text: &str) -> String {
    let lines = text
        .lines()
        .map(|line| format!("# {}", line.replace(char::is_control, " ")));
    lines.collect::<Vec<_>>().join("\n")
}
