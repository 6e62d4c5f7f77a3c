//! Runs every check on one commit, whatever it changes. No base runs, so none excuses a red check.

use std::io;

use bumpgate_core::{Assessment, Coverage, Effect, Finding, Rule, Status};
use jiff::civil::Date;

use crate::plan::{self, Job};
use crate::policy::Declared;
use crate::run::{Revision, Runner};
use crate::{Checks, STAGE, Verified, Verify, judge};

/// How the row of an install starts. The toolchain follows.
pub(crate) const INSTALLED: &str = "installed as locked, with ";

/// The error is bumpgate's own trouble with the machine, or Ctrl-C.
pub fn gate(verify: &Verify) -> io::Result<Verified> {
    let mut assessment = Assessment::default();
    let mut jobs = jobs(verify, &mut assessment);
    jobs.retain(|job| !job.checks.is_empty());
    match verify.declared() {
        Some(checks) if !checks.0.is_empty() => fail_ended_waivers(checks, verify, &mut assessment),
        _ if jobs.is_empty() => {
            let next_step = "declare them under [checks] in the target branch's bumpgate.toml";
            let gap = Status::gap("none is declared, and none was detected", next_step);
            assessment.cover(STAGE, "the project's checks", gap);
        }
        _ => {}
    }
    let sandbox = (!jobs.is_empty()).then(|| crate::sandbox(verify.options, &mut assessment));
    let Some(sandbox) = sandbox.flatten() else {
        return Ok(assessment.into());
    };
    crate::toolchain::provide_heads(verify, &jobs, &mut assessment);
    let (read, mut trials) = (verify.sandbox.readable(), Vec::new());
    for job in &jobs {
        let runner = Runner {
            verify,
            conditions: verify.conditions(&sandbox, &read),
            job,
        };
        let run = runner.run(Revision::Head)?;
        assessment.merge(judge::alone(verify, job, &run));
        trials.extend(crate::trial::of_run(job, &run));
    }
    Ok(Verified {
        trials,
        ..assessment.into()
    })
}

/// A gate does not trace what each changed package did, or rebuild what a commit checks in.
impl From<Assessment> for Verified {
    fn from(assessment: Assessment) -> Self {
        Self {
            assessment,
            ..Self::default()
        }
    }
}

/// The toolchain, if this is the row of an install.
pub fn toolchain_of(row: &Coverage) -> Option<&str> {
    row.status.reason()?.strip_prefix(INSTALLED)
}

impl Checks {
    /// The last day on which every waiver holds.
    pub fn waived_until(&self) -> Option<Date> {
        self.waivers().map(|(_, until)| until).min()
    }

    fn waivers(&self) -> impl Iterator<Item = (&str, Date)> {
        self.0.iter().filter_map(|(name, declared)| match declared {
            Declared::Waived { until, .. } => Some((name.as_str(), *until)),
            _ => None,
        })
    }
}

/// Whether an update's own jobs hold every check that a gate would run, and at least one.
pub fn reaches_every_check(verify: &Verify) -> bool {
    let count = |jobs: Vec<Job>| jobs.iter().map(|job| job.checks.len()).sum::<usize>();
    let reached = count(plan::jobs(verify, &mut Assessment::default()));
    reached > 0 && reached == count(jobs(verify, &mut Assessment::default()))
}

/// The jobs of the dependencies that changed, and those of everything else.
pub(crate) fn jobs(verify: &Verify, assessment: &mut Assessment) -> Vec<Job> {
    let mut jobs = plan::jobs(verify, assessment);
    if let Some(checks) = verify.declared() {
        if jobs.is_empty() {
            jobs.push(plan::declared(verify, checks, Vec::new(), assessment));
        }
        return jobs;
    }
    // Nothing would try the new dependencies of a project that has no check.
    let untried = jobs.iter().filter(|job| job.checks.is_empty());
    let untried = untried.map(crate::wording::no_tests);
    assessment.findings.extend(untried);
    for project in plan::projects(verify.head) {
        let mut planned = jobs.iter().flat_map(|job| &job.head);
        if !planned.any(|it| it.stands_for(&project)) {
            let job = Job {
                files: vec![project.lockfile.path.clone()],
                head: vec![project],
                ..Job::default()
            };
            jobs.push(plan::detected(verify, job));
        }
    }
    jobs
}

/// For an update this is a gap, which an approval could clear. At a gate it is red.
fn fail_ended_waivers(checks: &Checks, verify: &Verify, assessment: &mut Assessment) {
    for (name, until) in checks.waivers().filter(|it| it.1 < verify.today) {
        for row in assessment
            .coverage
            .iter_mut()
            .filter(|it| it.subject == name)
        {
            row.status = Status::unavailable("it has no command");
        }
        assessment.find(Finding::new(
            Rule::Failed,
            Effect::Block,
            format!("the waiver of the check `{name}` ended on {until}"),
            "give it a command or a new date in the target branch's bumpgate.toml",
        ));
    }
}
