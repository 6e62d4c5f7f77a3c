//! Turns two runs of a job into findings and coverage.

mod alone;

pub(crate) use alone::alone;
use bumpgate_core::{
    Assessment, Effect, Excerpt, Files, Finding, PackageRef, RepoPath, Rule, Status, Verdict,
    counted,
};
use bumpgate_toolchains::results::{Failure, names_a_runner};

use crate::comparison::{Comparison, compare};
use crate::gate::INSTALLED;
use crate::lack::{self, Lack};
use crate::locate::Leads;
use crate::masked::Scene;
use crate::plan::{Job, Planned};
use crate::policy::SETUP;
use crate::record::{Attempt, Attempts, Outcome, Reach, Run};
use crate::tools::{self, Complaints};
use crate::wording::MAX_SHOWN;
use crate::{STAGE, wording};

const MAX_LOCATIONS: usize = 20;

/// A green head needs no control, unless it ran no test: the update may have broken the runner,
/// or ended it before it could count.
pub(crate) fn needs_control(job: &Job, head: &Run) -> bool {
    let is_red = |it: &Attempt| !it.is_green() && !matches!(it.outcome, Outcome::Obstructed { .. });
    let found_none = |(planned, it): (&Planned, &Attempts)| {
        planned.check.may_run_tests()
            && it.last().passed()
            && it.last().tests_run() == 0
            && (it.last().results.counted || names_a_runner(&planned.expanded))
    };
    match &head.reach {
        Reach::NotInstalled(install) | Reach::NotSetUp(install) => is_red(install),
        Reach::Checked(checks) => {
            checks.iter().any(|it| is_red(&it.first))
                || job
                    .tools
                    .iter()
                    .any(|it| head.seen.tools.get(&it.key()).is_some_and(is_red))
                || job.checks.iter().zip(checks).any(found_none)
        }
    }
}

pub(crate) fn judge(
    job: &Job,
    files: &dyn Files,
    leads: &Leads,
    head: &Run,
    base: Option<&Run>,
) -> Assessment {
    let mut judge = Judge {
        job,
        files,
        leads,
        head,
        base,
        assessment: Assessment::default(),
    };
    match &head.reach {
        Reach::NotInstalled(install) => judge.failed_install(install),
        Reach::NotSetUp(setup) => judge.failed_setup(setup),
        Reach::Checked(checks) => judge.checks(checks),
    }
    judge.assessment
}

struct Judge<'a> {
    job: &'a Job,
    files: &'a dyn Files,
    leads: &'a Leads,
    head: &'a Run,
    base: Option<&'a Run>,
    assessment: Assessment,
}

impl Judge<'_> {
    fn failed_install(&mut self, install: &Attempt) {
        let subject = self.job.subject();
        let root = RepoPath::root();
        let gap = match (&install.outcome, self.base.map(|base| &base.reach)) {
            (Outcome::Obstructed { reason, next_step }, _) => Status::gap(reason, next_step),
            (_, Some(Reach::Checked(_) | Reach::NotSetUp(_))) => {
                let message = format!("{subject} installs on the base, and not on the head");
                let next_step =
                    "regenerate the lockfile with what the error asks for, or hold the update";
                let finding = Finding::new(Rule::Regression, Effect::Block, message, next_step);
                self.report(self.blamed(finding), install, &[], &root);
                // A gap, so that waiving the finding cannot pass an update that nothing tested.
                let gap = Status::gap("no check ran, since the install failed", next_step);
                return self.assessment.cover(STAGE, subject, gap);
            }
            (
                _,
                Some(Reach::NotInstalled(Attempt {
                    outcome: Outcome::Obstructed { reason, next_step },
                    ..
                })),
            ) => Status::gap(
                format!("it does not install, and the base cannot be run to compare: {reason}"),
                next_step,
            ),
            _ => Status::gap(
                "it installs on neither side, so the update cannot be judged",
                "make it install on the target branch",
            ),
        };
        self.gap(&subject, gap, install, &root);
    }

    fn failed_setup(&mut self, setup: &Attempt) {
        let root = RepoPath::root();
        let is_the_updates = self
            .base
            .is_some_and(|it| matches!(it.reach, Reach::Checked(_)));
        if is_the_updates && !matches!(setup.outcome, Outcome::Obstructed { .. }) {
            let message = "`setup` fails on the head, and not on the base";
            let next_step = "adapt the code until `setup` passes, or hold the update";
            let finding = Finding::new(Rule::Regression, Effect::Block, message, next_step);
            self.report(self.blamed(finding), setup, &[], &root);
            let gap = Status::gap("no check ran, since `setup` failed", next_step);
            return self.assessment.cover(STAGE, SETUP, gap);
        }
        let gap = match &setup.outcome {
            Outcome::Obstructed { reason, next_step } => Status::gap(reason, next_step),
            Outcome::TimedOut => Status::gap(
                "it did not end in time, so no check ran",
                "start a service in the background, with `&`, and end once it answers",
            ),
            _ => Status::gap(
                "it fails, and the base gets no further, so no check ran",
                "make `setup` pass on the target branch",
            ),
        };
        self.gap(SETUP, gap, setup, &root);
    }

    fn checks(&mut self, checks: &[Attempts]) {
        if !self.job.head.is_empty() {
            let installed = format!("{INSTALLED}{}", self.head.toolchain);
            self.assessment
                .cover(STAGE, self.job.subject(), Status::ran(installed));
        }
        let base_checks = self.base.map(Run::checks).unwrap_or_default();
        let base_passes_tests = base_checks.iter().any(|it| it.last().results.passed > 0);
        let has_tests = self.job.checks.iter().any(|it| it.check.may_run_tests());
        for (index, (planned, attempts)) in self.job.checks.iter().zip(checks).enumerate() {
            let control = match self.base.map(|base| &base.reach) {
                Some(Reach::Checked(checks)) => Ok(&checks[index]),
                Some(Reach::NotInstalled(install) | Reach::NotSetUp(install)) => Err(install),
                None => Err(&attempts.first),
            };
            if self.is_a_tools(planned, attempts.last(), control.ok().map(Attempts::last)) {
                continue;
            }
            // Where there are no tests, a linter's old complaints hide nothing.
            let others_pass = (base_passes_tests || !(has_tests || planned.check.is_build()))
                && !planned.check.may_run_tests();
            let comparison = self.unmasked(planned, compare(attempts, control, others_pass));
            let on_head = Lack::of(attempts.last());
            let on_base = control.ok().and_then(|it| Lack::of(it.last()));
            let is_spared = matches!(comparison, Comparison::Unknown(..))
                && [on_head, on_base] == [Some(Lack::Network); 2]
                && planned.check.name == "lint"
                && control.is_ok_and(|it| fails_as_before(attempts.last(), it.last()))
                && base_passes_tests
                && !self.job.is_declared;
            if is_spared {
                let check = &planned.check;
                let subject = format!("{}{}", check.command, wording::place(&check.directory));
                let reason = "it needs the network, on the base too";
                self.assessment
                    .cover(STAGE, subject, Status::unavailable(reason));
            } else {
                let comparison = lack::explain(comparison, on_head, on_base);
                self.check(planned, attempts, &comparison);
            }
        }
        for planned in &self.job.tools {
            let control = self.base.and_then(|it| it.seen.tools.get(&planned.key()));
            if let Some(head) = self.head.seen.tools.get(&planned.key()) {
                self.tool(planned, head, &tools::compare(head, control));
            }
        }
        if self.assessment.verdict() < Verdict::Inconclusive {
            self.count_tests(checks, base_checks);
        }
    }

    /// Judges a red check as the run of a bumped tool, where it is one.
    fn is_a_tools(&mut self, planned: &Planned, head: &Attempt, base: Option<&Attempt>) -> bool {
        if planned.bumped.is_empty() || head.passed() {
            return false;
        }
        let complaints = tools::compare(head, base);
        // A check is excused only if it was seen to fail on both sides, and the policy lacks it.
        let was_tried = |it: &Attempt| !matches!(it.outcome, Outcome::Obstructed { .. });
        let is_excused = !self.job.is_declared && was_tried(head) && base.is_some_and(was_tried);
        if !is_excused && matches!(complaints, Complaints::Unknown(_)) {
            return false;
        }
        self.tool(planned, head, &complaints);
        true
    }

    fn tool(&mut self, planned: &Planned, head: &Attempt, complaints: &Complaints) {
        let Planned { check, bumped, .. } = planned;
        let status = match complaints {
            Complaints::None => Status::ran("no complaints"),
            Complaints::Old(count) => Status::ran(format!(
                "{}, none of them new",
                counted(*count, "complaint")
            )),
            Complaints::New(new) => {
                let finding = wording::new_lint(check, bumped, new);
                self.report(finding, head, new, &check.directory);
                Status::ran("failed")
            }
            Complaints::Unknown(reason) => {
                Status::unavailable(format!("{reason}; see {}", self.head.log.display()))
            }
        };
        let subject = format!("{}{}", check.command, wording::place(&check.directory));
        self.assessment.cover(STAGE, subject, status);
    }

    /// Failures that the base has too excuse an update only if they have nothing to do with it.
    fn unmasked<'c>(&self, planned: &Planned, comparison: Comparison<'c>) -> Comparison<'c> {
        let scene = Scene {
            files: self.files,
            leads: self.leads,
            directory: &planned.check.directory,
        };
        if let Comparison::AlreadyFailing(failures) = &comparison
            && planned.check.may_run_tests()
            && let Some((test, change)) = scene.masking(failures, &self.job.changes)
        {
            let (test, package) = (&test.name, &change.package.name);
            return Comparison::Unknown(
                format!(
                    "`{test}` uses {package} and fails on the base too, so it would hide a break"
                ),
                "make that test pass on the target branch, or try the update yourself".to_owned(),
            );
        }
        comparison
    }

    fn check(&mut self, planned: &Planned, attempts: &Attempts, comparison: &Comparison) {
        let directory = &planned.check.directory;
        let subject = format!("{}{}", planned.check.command, wording::place(directory));
        if let Comparison::Unknown(reason, next_step) = comparison {
            return self.gap(
                &subject,
                Status::gap(reason, next_step),
                attempts.last(),
                directory,
            );
        }
        if let Some((finding, failures)) =
            wording::finding(&planned.check, attempts.last(), comparison)
        {
            let red = if attempts.last().is_green() {
                &attempts.first
            } else {
                attempts.last()
            };
            let is_the_updates = finding.rule == Rule::Regression;
            let finding = if is_the_updates {
                self.blamed(finding)
            } else {
                finding
            };
            self.report(finding, red, failures, directory);
        }
        let mut summary = wording::summary(&planned.check, attempts.last());
        if self.head.from_cache {
            summary.push_str(" (recorded earlier for this tree)");
        }
        self.assessment.cover(STAGE, subject, Status::ran(summary));
    }

    fn count_tests(&mut self, head: &[Attempts], base: &[Attempts]) {
        let total =
            |checks: &[Attempts]| checks.iter().map(|it| it.last().tests_run()).sum::<usize>();
        let (on_head, on_base) = (total(head), total(base));
        let is_uncounted = |(planned, it): (&Planned, &Attempts)| {
            planned.check.may_run_tests()
                && !it.last().results.counted
                && !does_nothing(&planned.expanded)
        };
        if on_head < on_base {
            let message = format!(
                "the head runs {}, and the base ran {on_base}",
                counted(on_head, "test")
            );
            let next_step = "find out which tests the update makes skip or vanish";
            self.assessment.find(self.blamed(Finding::new(
                Rule::FewerTests,
                Effect::Review,
                message,
                next_step,
            )));
        } else if on_head == 0 && !self.job.checks.iter().zip(head).any(is_uncounted) {
            self.assessment.find(wording::no_tests(self.job));
        } else {
            self.assessment.findings.extend(self.job.bypassed.clone());
        }
    }

    /// A gap holds the verdict. What was printed goes with it as a note.
    fn gap(&mut self, subject: &str, gap: Status, attempt: &Attempt, directory: &RepoPath) {
        if let (Status::Gap { next_step, .. }, false) = (&gap, attempt.excerpt.is_empty()) {
            let is_red = matches!(attempt.outcome, Outcome::Failed | Outcome::TimedOut);
            let rule = if is_red {
                Rule::AlreadyFailing
            } else {
                Rule::NotRun
            };
            let finding = Finding::new(
                rule,
                Effect::Note,
                format!("what `{subject}` printed on the head"),
                next_step,
            );
            let failures: Vec<_> = attempt.results.failures.iter().collect();
            self.report(finding, attempt, &failures, directory);
        }
        self.assessment.cover(STAGE, subject, gap);
    }

    fn report(
        &mut self,
        mut finding: Finding,
        attempt: &Attempt,
        failures: &[&Failure],
        directory: &RepoPath,
    ) {
        let shown = failures.iter().take(MAX_SHOWN).map(|failure| {
            if failure.is_diagnostic {
                return failure.detail.clone();
            }
            let detail = failure.detail.lines().map(|line| format!("\n  {line}"));
            std::iter::once(format!("FAIL {}", failure.name))
                .chain(detail)
                .collect()
        });
        let text = if failures.is_empty() {
            attempt.excerpt.clone()
        } else {
            shown.collect::<Vec<_>>().join("\n")
        };
        finding.excerpt = Some(Excerpt {
            text,
            log: self.head.log.clone(),
        });
        if finding.effect > Effect::Note {
            let package = finding.package.as_ref().map(|it| &it.id);
            finding.locations = self
                .leads
                .locations(self.files, directory, failures, package);
            finding.locations.sort();
            finding.locations.dedup();
            finding.locations.truncate(MAX_LOCATIONS);
        }
        self.assessment.find(finding);
    }

    /// Names the package where only one can be meant.
    fn blamed(&self, finding: Finding) -> Finding {
        let changes = &self.job.changes;
        let direct: Vec<_> = changes.iter().filter(|change| change.direct).collect();
        let package: Option<PackageRef> = match (direct.as_slice(), changes.as_slice()) {
            ([only], _) => Some(only.to_ref()),
            ([], [only]) => Some(only.to_ref()),
            _ => None,
        };
        Finding { package, ..finding }
    }
}

/// It ran to its end, and names no fault that the base lacks.
fn fails_as_before(head: &Attempt, base: &Attempt) -> bool {
    let is_old = |it: &Failure| base.results.failures.iter().any(|old| old.name == it.name);
    head.outcome == Outcome::Failed
        && !head.results.cut_short
        && head.results.failures.iter().all(is_old)
        && !matches!(tools::compare(head, Some(base)), Complaints::New(_))
}

/// A placeholder such as `echo no tests yet` is known to run none.
pub(crate) fn does_nothing(command: &str) -> bool {
    let mut programs = command
        .split(['&', '|', ';', '\n'])
        .filter_map(|step| step.split_whitespace().next());
    programs.all(|program| ["echo", "printf", "true", "exit", ":"].contains(&program))
}
