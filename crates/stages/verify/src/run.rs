//! Runs a job on one side: check out, fetch, install, then each check.

use std::io;
use std::path::PathBuf;

use bumpgate_core::PackageName;
use bumpgate_host::git::Snapshot;
use bumpgate_toolchains::{
    Browsers, Check, Conditions, Environment, Halt, Obstacle, Project, Side, Site,
};

use crate::Verify;
use crate::cache::Key;
use crate::execution::Execution;
use crate::installation::Prepared;
use crate::plan::Job;
use crate::record::{Attempt, Observations, Reach, Run};

#[derive(Clone, Copy)]
pub(crate) enum Revision {
    Base,
    Head,
}

pub(crate) struct Runner<'a> {
    pub(crate) verify: &'a Verify<'a>,
    pub(crate) conditions: Conditions<'a>,
    pub(crate) job: &'a Job,
}

impl Runner<'_> {
    pub(crate) fn recorded(&self, revision: Revision) -> Option<Run> {
        let snapshot = self.side(revision).1;
        // Finding toolchains takes longer than learning that nothing was ever recorded.
        Key::of(snapshot.tree()).load(self.verify.home)?;
        self.with_prepared(revision, |prepared| {
            prepared.ok()?.key.load(self.verify.home)
        })
    }

    pub(crate) fn run(&self, revision: Revision) -> io::Result<Run> {
        let home = self.verify.home;
        self.with_prepared(revision, |prepared| {
            let mut prepared = match prepared {
                Ok(prepared) => prepared,
                Err(halt) => return ended(Err(halt), String::new(), PathBuf::new()),
            };
            let (verify, job) = (self.verify, self.job);
            let is_head = matches!(revision, Revision::Head);
            let mut sought = Observations::sought(verify, job);
            sought.retain(|_| is_head);
            let recorded = prepared.key.load(home).filter(|_| !verify.options.no_cache);
            if let Some(run) = recorded.filter(|it| it.answers(job, &sought)) {
                return Ok(run);
            }
            let (site, log) = self.check_out(&prepared)?;
            let mut seen = Observations::default();
            let reach = prepared.install(&site, verify.progress).and_then(|()| {
                let (site, side) = (&site, &prepared);
                Execution {
                    verify,
                    job,
                    site,
                    side,
                    is_head,
                }
                .run(&mut seen)
            });
            let run = Run {
                seen,
                ..ended(reach, prepared.toolchain, log)?
            };
            // What a check with the network finds may be an outage.
            let checks = self.job.checks.iter().map(|it| &it.check);
            let is_closed = checks.chain(prepared.setup).all(|it| !it.network);
            let is_whole = !is_head
                || !verify.options.no_rerun
                || run.checks().iter().all(|it| it.first.is_green());
            if is_closed && is_whole && run.is_repeatable() {
                prepared.key.store(home, &run)?;
                Key::of(prepared.snapshot.tree()).store(home, &run)?;
            }
            Ok(run)
        })
    }

    fn side(&self, revision: Revision) -> (&'static str, &Snapshot, Option<&[Project]>) {
        match revision {
            Revision::Base => ("base", self.verify.base, self.job.base.as_deref()),
            Revision::Head => ("head", self.verify.head, Some(&self.job.head)),
        }
    }

    pub(crate) fn with_prepared<T>(
        &self,
        revision: Revision,
        then: impl FnOnce(Result<Prepared, Halt>) -> T,
    ) -> T {
        let changed: Vec<_> = self
            .job
            .changes
            .iter()
            .map(|change| change.package.name.clone())
            .collect();
        let checks: Vec<_> = self
            .job
            .checks
            .iter()
            .map(|planned| planned.check.clone())
            .collect();
        then(self.prepare(revision, &changed, &checks))
    }

    fn prepare<'a>(
        &'a self,
        revision: Revision,
        changed: &'a [PackageName],
        checks: &'a [Check],
    ) -> Result<Prepared<'a>, Halt> {
        let (name, snapshot, projects) = self.side(revision);
        let projects = projects.ok_or_else(|| {
            Obstacle::new(
                "the lockfile is new in this update",
                "make the checks pass on the update's branch",
            )
        })?;
        if matches!(revision, Revision::Base) && self.verify.options.base_has_malware {
            let next_step = "make the checks pass on the update's branch";
            return Err(Obstacle::new("it has known malware", next_step).into());
        }
        let (mut installers, mut settings) = (Vec::new(), Vec::new());
        for project in projects {
            project.admit(self.conditions.network)?;
            if let Revision::Base = revision {
                crate::toolchain::provide_control(self.verify, project)?;
            }
            let side = Side {
                project,
                files: snapshot,
                tip: self.verify.tip,
                changed,
                checks,
            };
            settings.extend(project.manager.settings(&side)?);
            installers.push((project, project.manager.installer(side)?));
        }
        settings.extend(crate::toolchain::task_files(
            self.verify,
            self.job,
            snapshot,
        )?);
        let browsers = Browsers::of(projects);
        let programs: Vec<_> = self
            .job
            .checks
            .iter()
            .map(|planned| Environment::of_command(&planned.expanded, projects))
            .chain([browsers.environment()])
            .collect();
        let mut toolchains: Vec<_> = installers
            .iter()
            .map(|(_, installer)| installer.toolchain())
            .collect();
        toolchains.dedup();
        let installs: Vec<_> = installers
            .iter()
            .map(|(project, it)| (&project.lockfile.path, it.selection()))
            .collect();
        let Conditions {
            sandbox,
            downloads,
            read,
            ..
        } = self.conditions;
        let setup = self.verify.setup();
        let splits: Vec<_> = self.job.checks.iter().flat_map(|it| &it.split).collect();
        let key = Key::of(&(
            (snapshot.tree(), snapshot.laid(), self.verify.as_of()),
            checks,
            &settings,
            &toolchains,
            &programs,
            installs,
            sandbox.name(),
            downloads,
            read,
            setup,
            splits,
        ));
        Ok(Prepared {
            name,
            snapshot,
            projects,
            installers,
            browsers,
            settings,
            setup,
            toolchain: toolchains.join("; "),
            key,
        })
    }

    pub(crate) fn check_out(&self, side: &Prepared) -> io::Result<(Site<'_>, PathBuf)> {
        let log = side.key.new_log(self.verify.home, side.name)?;
        let doing = format!("checking out the {}", side.name);
        self.verify.progress.step(&doing);
        let mut site = Site::new(self.conditions, side.snapshot, &side.settings, &log)?;
        site.as_of = self.verify.as_of();
        Ok((site, log))
    }
}

fn ended(checks: Result<Reach, Halt>, toolchain: String, log: PathBuf) -> io::Result<Run> {
    let reach = match checks {
        Ok(reach) => reach,
        Err(Halt::Failed(output)) => Reach::NotInstalled(Attempt::of("", &output)),
        Err(Halt::Obstacle(obstacle)) => Reach::NotInstalled(obstacle.into()),
        Err(Halt::Io(error)) => return Err(error),
    };
    Ok(Run {
        toolchain,
        log,
        reach,
        seen: Observations::default(),
        from_cache: false,
    })
}
