//! Runs a job's checks and bumped tools on an installed side, and watches what they use.

use std::collections::BTreeSet;
use std::time::SystemTime;

use bumpgate_core::RepoPath;
use bumpgate_toolchains::{Check, Halt, Site, Watch, Watched, results};

use crate::installation::Prepared;
use crate::plan::{Job, Planned};
use crate::record::{Attempt, Attempts, Observations, Reach};
use crate::{Verify, exercise};

pub(crate) struct Execution<'a> {
    pub(crate) verify: &'a Verify<'a>,
    pub(crate) job: &'a Job,
    pub(crate) site: &'a Site<'a>,
    pub(crate) side: &'a Prepared<'a>,
    /// Only the head is watched.
    pub(crate) is_head: bool,
}

impl Execution<'_> {
    pub(crate) fn run(&self, seen: &mut Observations) -> Result<Reach, Halt> {
        match self.side.set_up(self.site, self.verify.progress) {
            Err(Halt::Failed(output)) => return Ok(Reach::NotSetUp(Attempt::of("", &output))),
            other => other?,
        }
        let watched = self.watched()?;
        let mut checks = Vec::new();
        for planned in &self.job.checks {
            let others = &self.verify.diff.other_files;
            let before: Vec<_> = others.iter().map(|it| self.written_at(it)).collect();
            checks.push(self.check(planned, &watched)?);
            let built = others
                .iter()
                .zip(before)
                .filter(|_| planned.check.is_build());
            let rewritten = built.filter(|(path, before)| self.written_at(path) != *before);
            seen.rewritten
                .extend(rewritten.map(|(path, _)| path.clone()));
        }
        // Last, so that nothing which a tool leaves behind can reach the tests.
        for tool in &self.job.tools {
            let attempt = self.attempt(&tool.check, &tool.expanded, &watched, true)?;
            seen.tools.insert(tool.key(), attempt);
        }
        let installed = watched.iter().filter(|it| it.is_installed(self.site));
        seen.installed = installed.map(|it| exercise::key(it.change)).collect();
        seen.is_blind = !Watch::reads_are_recorded(self.site)?;
        if self.is_head {
            seen.sought = Observations::sought(self.verify, self.job);
        }
        Ok(Reach::Checked(checks))
    }

    fn watched(&self) -> Result<Vec<Watched<'_>>, Halt> {
        let mut watched = Vec::new();
        for change in exercise::subjects(&self.job.changes).filter(|_| self.is_head) {
            let own = self.job.project_of(change).map(|it| &it.lockfile.path);
            let mut installers = self.side.installers.iter();
            if let Some((project, installer)) =
                installers.find(|it| Some(&it.0.lockfile.path) == own)
            {
                watched.push(Watched {
                    change,
                    project,
                    files: self.side.snapshot,
                    environment: installer.environment(self.site)?,
                });
            }
        }
        Ok(watched)
    }

    fn written_at(&self, path: &RepoPath) -> Option<SystemTime> {
        self.site
            .path(path)
            .symlink_metadata()
            .ok()?
            .modified()
            .ok()
    }

    fn check(&self, planned: &Planned, watched: &[Watched]) -> Result<Attempts, Halt> {
        let is_lint = !planned.check.may_run_tests();
        let (mut check, mut expanded) = (planned.check.clone(), &planned.expanded);
        let mut first = self.attempt(&check, expanded, watched, is_lint)?;
        if let Some(split) = planned.split.as_ref().filter(|_| !first.passed()) {
            let part = |command: &String| Check {
                command: command.clone(),
                ..planned.check.clone()
            };
            if !self
                .attempt(&part(&split.lint), &split.lint, &[], false)?
                .passed()
            {
                (check, expanded) = (part(&split.tests), &split.tests);
                first = self.attempt(&check, expanded, watched, false)?;
            }
        }
        let reruns = !self.is_head || !self.verify.options.no_rerun;
        let second = (reruns && first.may_be_flaky()).then(|| {
            let doing = format!("`{}` failed, and runs once more", check.command);
            self.verify.progress.step(&doing);
            self.attempt(&check, expanded, watched, is_lint)
        });
        Ok(Attempts {
            first,
            second: second.transpose()?,
        })
    }

    fn attempt(
        &self,
        check: &Check,
        expanded: &str,
        watched: &[Watched],
        is_lint: bool,
    ) -> Result<Attempt, Halt> {
        let (site, side) = (self.site, self.side);
        let doing = format!("running `{}` ({})", check.command, side.name);
        self.verify.progress.step(&doing);
        let step = side.step(site, check, expanded)?;
        let watch = Watch::begin(site, watched);
        let output = match side.run(site, &step) {
            Err(Halt::Obstacle(obstacle)) => return Ok(obstacle.into()),
            other => other?,
        };
        if let Some(obstacle) = side.obstacle(site, &output) {
            return Ok(obstacle.into());
        }
        let mut attempt = Attempt::of(expanded, &output);
        let used = watch.end(&step, &output).into_iter();
        attempt.used = used.map(exercise::key).collect::<BTreeSet<_>>();
        if check.name == crate::trial::OF_A_SPEC {
            attempt.shortfall = results::Shortfall::of(expanded, &output.text, &attempt.results);
        }
        if is_lint && !attempt.passed() {
            attempt.complaints = results::complaints(&output.text);
        }
        Ok(attempt)
    }
}
