//! Runs a project's own checks on the head and, when they fail, on the base as a control.
//!
//! [`plan`] decides what to run, [`run`] runs it on one side, and [`judge`] compares two runs
//! without touching the machine.

mod build_output;
mod cache;
mod comparison;
mod execution;
mod exercise;
mod gate;
mod installation;
mod judge;
mod lack;
mod locate;
mod masked;
mod plan;
mod policy;
mod portable;
mod record;
mod run;
mod toolchain;
mod tools;
mod trial;
mod unbundle;
mod unmanaged;
mod wording;
mod workshop;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use bumpgate_core::{
    Assessment, Change, Effect, Exercise, Finding, Progress, RepoPath, Rule, Status, Verdict,
};
use bumpgate_host::git::Snapshot;
use bumpgate_host::sandbox::Sandbox;
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::Diff;
use bumpgate_toolchains::{Check, Conditions, Obstacle};
pub use gate::{gate, reaches_every_check, toolchain_of};
use jiff::civil::Date;
pub use locate::Leads;
pub use plan::projects;
pub use policy::{Checks, SandboxPolicy};
pub use portable::Portable;
pub use toolchain::task_commands;
pub use trial::{Ground, Means, Shown, Trial, try_out};
pub use workshop::{Equipment, Task, Workshop, WorkshopError, workshop};

use crate::plan::Job;
use crate::record::Run;
use crate::run::{Revision, Runner};

const STAGE: &str = "verify";

pub struct Verify<'a> {
    pub diff: &'a Diff,
    pub tip: &'a Snapshot,
    pub base: &'a Snapshot,
    pub head: &'a Snapshot,
    /// The user's own checkout, which checks must not see.
    pub checkout: &'a Path,
    /// `None` leaves the checks to detection.
    pub checks: Option<&'a Checks>,
    pub sandbox: &'a SandboxPolicy,
    pub leads: &'a Leads,
    pub options: Options,
    pub home: &'a Home,
    pub network: Network,
    pub today: Date,
    pub progress: &'a dyn Progress,
}

impl<'a> Verify<'a> {
    /// The checks that take the place of detection.
    fn declared(&self) -> Option<&'a Checks> {
        self.checks.filter(|it| it.replace_detection())
    }

    /// Whether the update reaches anything to install or run.
    pub fn has_work(&self) -> bool {
        !plan::jobs(self, &mut Assessment::default()).is_empty()
    }

    fn setup(&self) -> Option<&'a Check> {
        self.checks?.setup()
    }

    fn conditions(&self, sandbox: &'a Sandbox, read: &'a [PathBuf]) -> Conditions<'a> {
        Conditions {
            sandbox,
            home: self.home,
            network: self.network,
            downloads: &self.sandbox.downloads,
            read,
            checkout: self.checkout,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[allow(clippy::struct_excessive_bools, reason = "independent switches")]
pub struct Options {
    pub no_sandbox: bool,
    /// Run again what has a recorded result.
    pub no_cache: bool,
    /// Run the base even when the head is green, so that their tests are always counted.
    pub always_control: bool,
    /// Do not run a red check of the head again, where its failure is known to be no flake.
    pub no_rerun: bool,
    /// The base has known malware, which the update removes. It is never run as a control.
    pub base_has_malware: bool,
}

#[derive(Debug, Default)]
pub struct Verified {
    pub assessment: Assessment,
    /// The update's files that are build output, and that the build reproduces byte for byte.
    pub generated: Vec<RepoPath>,
    /// How each check ended under a gate, and each test of a spec.
    pub trials: Vec<Trial>,
    /// `None` when the stage did not run.
    exercised: Option<BTreeMap<String, Exercise>>,
}

impl Verified {
    /// Says of each direct change what the checks did with it.
    pub fn mark(&self, changes: &mut [Change]) {
        let Some(exercised) = &self.exercised else {
            return;
        };
        for change in changes.iter_mut().filter(|it| exercise::is_subject(it)) {
            let found = exercised.get(&exercise::key(change)).copied();
            change.exercise = Some(found.unwrap_or(Exercise::NotInstalled));
        }
    }
}

/// The error is bumpgate's own trouble with the machine, or Ctrl-C.
pub fn assess(verify: &Verify) -> io::Result<Verified> {
    let mut assessment = Assessment::default();
    let mut jobs = plan::jobs(verify, &mut assessment);
    let sandbox = jobs
        .first()
        .and_then(|_| sandbox(verify.options, &mut assessment));
    if sandbox.is_some() {
        toolchain::provide_heads(verify, &jobs, &mut assessment);
    }
    let read = verify.sandbox.readable();
    let (mut exercised, mut rewritten) = (BTreeMap::new(), BTreeSet::new());
    for job in &mut jobs {
        let Some(sandbox) = &sandbox else { break };
        let conditions = verify.conditions(sandbox, &read);
        let (mut head, mut base) = run_sides(verify, conditions, job)?;
        let mut judged = judge::judge(job, verify.head, verify.leads, &head, base.as_ref());
        if judged.verdict() == Verdict::Inconclusive
            && let Some(control) = &base
            && unbundle::stopped_tests(verify, job, &head, control)
        {
            let doing = "the test script stops early on both sides, so its lints run apart";
            verify.progress.step(doing);
            (head, base) = run_sides(verify, conditions, job)?;
            judged = judge::judge(job, verify.head, verify.leads, &head, base.as_ref());
        }
        exercised.extend(exercise::assess(job, &head, base.as_ref(), &mut judged));
        assessment.merge(judged);
        rewritten.extend(head.seen.rewritten);
    }
    if verify.checks.is_some_and(Checks::leave_tests_to_ci) {
        assessment.findings.retain(|it| it.rule != Rule::NoTests);
    }
    let outputs = build_output::candidates(verify, &rewritten);
    Ok(Verified {
        generated: build_output::assess(
            verify,
            sandbox.as_ref(),
            &jobs,
            &outputs,
            &mut assessment,
        )?,
        assessment,
        trials: Vec::new(),
        exercised: Some(exercised),
    })
}

/// The head, and the base where it is needed or on record.
fn run_sides(
    verify: &Verify,
    conditions: Conditions,
    job: &mut Job,
) -> io::Result<(Run, Option<Run>)> {
    tools::plan(verify, job);
    let runner = Runner {
        verify,
        conditions,
        job,
    };
    let head = runner.run(Revision::Head)?;
    let base = if verify.options.always_control || judge::needs_control(job, &head) {
        Some(runner.run(Revision::Base)?)
    } else {
        runner.recorded(Revision::Base)
    };
    Ok((head, base))
}

fn find_sandbox(options: Options) -> Result<Sandbox, Obstacle> {
    if options.no_sandbox {
        return Ok(Sandbox::Unconfined);
    }
    Sandbox::detect().map_err(|reason| {
        Obstacle::new(
            format!("there is no sandbox to run the checks in: {reason}"),
            format!(
"{}; on a machine with nothing to lose, `check`, `gate`, `repair` and `fix` take --no-sandbox",
Sandbox::REMEDY),
        )
    })
}

fn sandbox(options: Options, assessment: &mut Assessment) -> Option<Sandbox> {
    let sandbox = match find_sandbox(options) {
        Ok(sandbox) => sandbox,
        Err(obstacle) => {
            let gap = Status::gap(obstacle.reason, obstacle.next_step);
            assessment.cover(STAGE, "sandbox", gap);
            return None;
        }
    };
    let (status, weakness) = match sandbox {
        Sandbox::Bubblewrap(_) => (Status::RAN, None),
        Sandbox::Landlock => (
            Status::RAN,
            Some((
                "checks ran in the weaker sandbox, Landlock and seccomp, which has no loopback",
                Sandbox::REMEDY,
            )),
        ),
        Sandbox::Unconfined => (
            Status::unavailable("--no-sandbox was given"),
            Some((
                "checks ran with no sandbox, as --no-sandbox asked",
                "leave out --no-sandbox",
            )),
        ),
    };
    assessment.cover("sandbox", sandbox.name(), status);
    if let Some((message, next_step)) = weakness {
        assessment.find(Finding::new(
            Rule::WeakSandbox,
            Effect::Note,
            message,
            next_step,
        ));
    }
    Some(sandbox)
}
