//! What one check, or one test of a spec, shows. A green exit code alone does not show that a test
//! passed, nor a red one that it failed.

use std::io;

use bumpgate_core::{Assessment, Excerpt, RepoPath};
use bumpgate_toolchains::Check;
use bumpgate_toolchains::results::Shortfall;
use serde::{Deserialize, Serialize};

use crate::plan::Job;
use crate::record::{Attempt, Attempts, Outcome, Reach, Run};
use crate::run::{Revision, Runner};
use crate::{Verify, find_sandbox, gate, wording};

/// The name of a spec's test among a job's checks. No policy would give one that name.
pub(crate) const OF_A_SPEC: &str = "\0test";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Means {
    /// One of the project's checks, by name. Each detected project may have one of that name.
    Check(String),
    /// A command for `sh -c` at the root, all of whose tests must run.
    Test(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub means: Means,
    pub ground: Ground,
    pub shown: Shown,
}

/// The files that a trial ran on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ground {
    Head,
    /// The head, with the base's copy of each test file that has gained lines.
    HeadWithOldTests,
    /// The base, with the head's tests.
    Control,
    /// The control, and every file that the head adds.
    ControlWithAdded,
}

/// Each text follows the command, as in "`make test` fails".
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Shown {
    Passed(String),
    Failed(String, Excerpt),
    Nothing(String),
}

/// Runs each of `wanted` on `verify.head`, in one checkout of all that a gate installs, after the
/// project's builds.
pub fn try_out(verify: &Verify, wanted: &[Means]) -> io::Result<Vec<Trial>> {
    let sandbox = match find_sandbox(verify.options) {
        Ok(sandbox) if !wanted.is_empty() => sandbox,
        _ => return Ok(Vec::new()),
    };
    let jobs = gate::jobs(verify, &mut Assessment::default());
    crate::toolchain::provide_heads(verify, &jobs, &mut Assessment::default());
    let mut job = Job::union(jobs);
    job.checks
        .retain(|it| it.check.is_build() || wanted.contains(&means_of(&it.check)));
    for means in wanted {
        if let Means::Test(command) = means {
            let test = Check::new(OF_A_SPEC, command, &RepoPath::root());
            job.checks.push(job.planned(test, verify.tip));
        }
    }
    let read = verify.sandbox.readable();
    let runner = Runner {
        verify,
        conditions: verify.conditions(&sandbox, &read),
        job: &job,
    };
    let mut trials = of_run(&job, &runner.run(Revision::Head)?);
    // Whatever runs after a broken build fails for that reason alone.
    let mut is_built = true;
    for (trial, planned) in trials.iter_mut().zip(&job.checks) {
        if !is_built {
            trial.shown = Shown::Nothing("comes after a build that fails".to_owned());
        }
        is_built &= !planned.check.is_build() || matches!(trial.shown, Shown::Passed(_));
    }
    trials.retain(|it| wanted.contains(&it.means));
    Ok(trials)
}

/// One for each of the job's checks.
pub(crate) fn of_run(job: &Job, run: &Run) -> Vec<Trial> {
    let trials = job.checks.iter().enumerate().map(|(index, planned)| Trial {
        means: means_of(&planned.check),
        ground: Ground::Head,
        shown: match &run.reach {
            Reach::NotInstalled(_) => Shown::Nothing("did not run, as the install failed".into()),
            Reach::NotSetUp(_) => Shown::Nothing("did not run, as `setup` failed".into()),
            Reach::Checked(checks) => shown(&planned.check, &checks[index], run),
        },
    });
    trials.collect()
}

fn means_of(check: &Check) -> Means {
    if check.name == OF_A_SPEC {
        Means::Test(check.command.clone())
    } else {
        Means::Check(check.name.clone())
    }
}

fn shown(check: &Check, attempts: &Attempts, run: &Run) -> Shown {
    let attempt = attempts.last();
    let results = &attempt.results;
    let nothing = |why: &str| Shown::Nothing(why.to_owned());
    let failed = |how: &str| {
        let (text, log) = (excerpt(attempt), run.log.clone());
        Shown::Failed(how.to_owned(), Excerpt { text, log })
    };
    let only_complaints =
        !results.failures.is_empty() && results.failures.iter().all(|it| it.is_diagnostic);
    match &attempt.outcome {
        Outcome::Obstructed { reason, .. } => nothing(&format!("could not run: {reason}")),
        Outcome::NotFound => nothing("names a program that cannot be run"),
        _ if attempts.first.is_green() != attempt.is_green() => {
            nothing("failed, and passed when it was run again")
        }
        Outcome::TimedOut => failed("times out"),
        Outcome::Failed if only_complaints && check.may_run_tests() => {
            nothing(&format!("does not build: {}", results.failures[0].name))
        }
        _ if attempt.found_no_tests() => nothing("finds no test"),
        _ if !attempt.is_green() => failed("fails"),
        _ if results.counted && results.passed == 0 && check.may_run_tests() => {
            nothing("runs no test")
        }
        _ => match attempt.shortfall {
            Some(Shortfall::Skipped) => nothing("skips a test"),
            Some(Shortfall::Uncounted) => nothing(
                "does not say which tests passed, as it would with the default reporter or Go's -v",
            ),
            None if results.counted => {
                Shown::Passed(format!("passes ({})", wording::summary(check, attempt)))
            }
            None => Shown::Passed("passes".to_owned()),
        },
    }
}

fn excerpt(attempt: &Attempt) -> String {
    let first = attempt.results.failures.first();
    first.map_or_else(
        || attempt.excerpt.clone(),
        |it| format!("{}\n{}", it.name, it.detail),
    )
}
