//! What happened when a job ran on one side.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use bumpgate_core::RepoPath;
use bumpgate_host::sandbox::{Exit, MAX_OUTPUT_BYTES};
use bumpgate_toolchains::results::{self, Failure, Results, Shortfall};
use bumpgate_toolchains::{Obstacle, Output};
use serde::{Deserialize, Serialize};

use crate::plan::Job;
use crate::{Verify, exercise};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) toolchain: String,
    pub(crate) log: PathBuf,
    pub(crate) reach: Reach,
    pub(crate) seen: Observations,
    #[serde(skip)]
    pub(crate) from_cache: bool,
}

/// What a run found out besides its checks' results. It depends on the update as well as the tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Observations {
    /// The bumped tools' runs, by [`Planned::key`](crate::plan::Planned::key).
    pub(crate) tools: BTreeMap<String, Attempt>,
    /// The changes and files that were watched.
    pub(crate) sought: BTreeSet<String>,
    pub(crate) installed: BTreeSet<String>,
    /// The update's other files that a build wrote over.
    pub(crate) rewritten: BTreeSet<RepoPath>,
    /// The file system keeps no access times.
    pub(crate) is_blind: bool,
}

impl Observations {
    pub(crate) fn sought(verify: &Verify, job: &Job) -> BTreeSet<String> {
        let files = verify.diff.other_files.iter().map(RepoPath::to_string);
        let changes = exercise::subjects(&job.changes).map(exercise::key);
        changes.chain(files).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Reach {
    /// The attempt is the install's, and did not pass.
    NotInstalled(Attempt),
    /// The attempt is that of the policy's `setup`, and did not pass.
    NotSetUp(Attempt),
    /// One for each of the job's checks.
    Checked(Vec<Attempts>),
}

/// A red check is run a second time, to tell a flake from a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attempts {
    pub(crate) first: Attempt,
    pub(crate) second: Option<Attempt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub(crate) outcome: Outcome,
    pub(crate) results: Results,
    /// Only a test of a spec is read for one.
    pub(crate) shortfall: Option<Shortfall>,
    /// For a failure that has no name.
    pub(crate) excerpt: String,
    /// Those of a command that failed and runs no tests.
    pub(crate) complaints: Vec<Failure>,
    /// The changes whose package it used.
    pub(crate) used: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Passed,
    Failed,
    /// The shell found no such program.
    NotFound,
    TimedOut,
    /// The machine, the sandbox or a registry kept it from running.
    Obstructed {
        reason: String,
        next_step: String,
    },
}

impl Attempt {
    pub(crate) fn of(command: &str, output: &Output) -> Self {
        const KILLED: i32 = 128 + 9;
        let obstructed = |reason: String, next_step: &str| Outcome::Obstructed {
            reason,
            next_step: next_step.to_owned(),
        };
        let outcome = match output.exit {
            Exit::Code(0) => Outcome::Passed,
            Exit::TimedOut => Outcome::TimedOut,
            Exit::TooMuchOutput => {
                let reason = format!(
                    "it printed more than the limit of {} MiB",
                    MAX_OUTPUT_BYTES >> 20
                );
                obstructed(reason, "make it print less")
            }
            Exit::Code(KILLED) => obstructed(
                "it was killed, perhaps for want of memory".to_owned(),
                "free some, and run again",
            ),
            Exit::Code(_)
                if output
                    .text
                    .to_lowercase()
                    .contains("no space left on device") =>
            {
                obstructed(
                    "the disk is full".to_owned(),
                    "free some space, or set TMPDIR to a larger disk",
                )
            }
            Exit::Code(126 | 127) => Outcome::NotFound,
            Exit::Code(_) => Outcome::Failed,
        };
        let passed = outcome == Outcome::Passed;
        Self {
            outcome,
            results: Results::read(command, &output.text, passed),
            shortfall: None,
            excerpt: if passed {
                String::new()
            } else {
                results::excerpt(&output.text)
            },
            complaints: Vec::new(),
            used: BTreeSet::new(),
        }
    }

    pub(crate) fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// A pipe, a `;` or `|| true` gives a command exit code 0 although its tests fail.
    pub(crate) fn hides_failures(&self) -> bool {
        self.passed() && !self.results.failures.is_empty()
    }

    pub(crate) fn is_green(&self) -> bool {
        self.passed() && !self.hides_failures()
    }

    pub(crate) fn tests_run(&self) -> usize {
        self.results.passed + self.results.failed
    }

    /// Runners fail when they find no test.
    pub(crate) fn found_no_tests(&self) -> bool {
        let results = &self.results;
        self.outcome == Outcome::Failed
            && results.counted
            && self.tests_run() == 0
            && results.failures.is_empty()
    }

    /// A compiler gives the same answer twice, and a second timeout would cost too much.
    pub(crate) fn may_be_flaky(&self) -> bool {
        (self.outcome == Outcome::Failed || self.hides_failures())
            && !self.results.failures.iter().any(|it| it.is_diagnostic)
    }
}

impl From<Obstacle> for Attempt {
    fn from(
        Obstacle {
            reason,
            next_step,
            output,
        }: Obstacle,
    ) -> Self {
        Self {
            outcome: Outcome::Obstructed { reason, next_step },
            results: Results::default(),
            shortfall: None,
            excerpt: output.as_deref().map(results::excerpt).unwrap_or_default(),
            complaints: Vec::new(),
            used: BTreeSet::new(),
        }
    }
}

impl Attempts {
    pub(crate) fn last(&self) -> &Attempt {
        self.second.as_ref().unwrap_or(&self.first)
    }

    pub(crate) fn each(&self) -> impl Iterator<Item = &Attempt> {
        std::iter::once(&self.first).chain(&self.second)
    }
}

impl Run {
    pub(crate) fn checks(&self) -> &[Attempts] {
        match &self.reach {
            Reach::NotInstalled(_) | Reach::NotSetUp(_) => &[],
            Reach::Checked(checks) => checks,
        }
    }

    /// Whether this record of another update's run has all that `job` asks of the same tree.
    pub(crate) fn answers(&self, job: &Job, sought: &BTreeSet<String>) -> bool {
        // Running again for more evidence must not turn a flaky result green.
        let is_flaky = |it: &Attempts| it.first.is_green() != it.last().is_green();
        let mut tools = job.tools.iter();
        tools.all(|it| self.seen.tools.contains_key(&it.key()))
            && (self.seen.sought.is_superset(sought) || self.checks().iter().any(is_flaky))
    }

    /// Only a result that is the tree's own would be the same next time. An install depends on
    /// the registry and on the system's libraries as well.
    pub(crate) fn is_repeatable(&self) -> bool {
        let is_the_trees =
            |attempt: &Attempt| matches!(attempt.outcome, Outcome::Passed | Outcome::Failed);
        matches!(self.reach, Reach::Checked(_))
            && self
                .checks()
                .iter()
                .flat_map(Attempts::each)
                .chain(self.seen.tools.values())
                .all(is_the_trees)
    }
}
