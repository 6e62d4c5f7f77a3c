//! One side, installed in the sandbox, and how a command runs there.

use bumpgate_core::{Edit, Progress};
use bumpgate_host::git::Snapshot;
use bumpgate_host::sandbox::Sandbox;
use bumpgate_toolchains::{
    Browsers, Check, Environment, Halt, Installer, Obstacle, Output, Project, Site, Step,
};

use crate::cache::Key;

/// A side whose toolchains are found, and that has not been checked out yet.
pub(crate) struct Prepared<'a> {
    pub(crate) name: &'static str,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) projects: &'a [Project],
    pub(crate) installers: Vec<(&'a Project, Box<dyn Installer + 'a>)>,
    pub(crate) browsers: Browsers,
    pub(crate) settings: Vec<Edit>,
    pub(crate) setup: Option<&'a Check>,
    pub(crate) toolchain: String,
    pub(crate) key: Key,
}

impl Prepared<'_> {
    pub(crate) fn install(&mut self, site: &Site, progress: &dyn Progress) -> Result<(), Halt> {
        let progress = |doing: &str| progress.step(&format!("{doing} ({})", self.name));
        self.browsers.link(site)?;
        // Every fetch comes first: after an install, nothing in the checkout can be trusted.
        for (project, installer) in &mut self.installers {
            progress(&format!("fetching what {} locks", project.lockfile.path));
            installer.fetch(site)?;
        }
        for (project, installer) in &mut self.installers {
            progress(&format!("installing {}", project.lockfile.path));
            installer.install(site)?;
        }
        Ok(())
    }

    /// Runs the policy's `setup`. What it leaves running stays up for as long as the site.
    pub(crate) fn set_up(&self, site: &Site, progress: &dyn Progress) -> Result<(), Halt> {
        let Some(setup) = self.setup else {
            return Ok(());
        };
        progress.step(&format!("running `{}` ({})", setup.command, self.name));
        let step = self.step(site, setup, &setup.command)?;
        // With the network, its services would listen on the host's own loopback.
        let output = if setup.network {
            site.run(step)?
        } else {
            site.start(step)?
        };
        match self.obstacle(site, &output) {
            _ if output.exit.is_success() => Ok(()),
            Some(obstacle) => Err(obstacle.into()),
            None => Err(Halt::Failed(output)),
        }
    }

    /// Some tools learn only as they run what they need, and must then start again.
    pub(crate) fn run(&self, site: &Site, step: &Step) -> Result<Output, Halt> {
        if !step.directory.is_dir() {
            let reason = format!("the {} has no such directory", self.name);
            let next_step = "correct its `dir` in bumpgate.toml, or rebase the update";
            return Err(Obstacle::new(reason, next_step).into());
        }
        loop {
            let output = site.run(step.clone())?;
            let mut has_fetched = false;
            for (_, installer) in self.installers.iter().filter(|_| !output.exit.is_success()) {
                has_fetched |= installer.fetch_missing(site, &output)?;
            }
            if !has_fetched {
                return Ok(output);
            }
        }
    }

    /// `expanded` is the check's command with the project's scripts spelled out.
    pub(crate) fn step(&self, site: &Site, check: &Check, expanded: &str) -> Result<Step, Halt> {
        let mut environment = self.browsers.environment();
        let declared = self.setup.into_iter().chain([check]);
        environment
            .variables
            .extend(declared.flat_map(|it| it.env.clone()));
        // The project nearest around the check has the first word.
        let mut installers: Vec<_> = self.installers.iter().collect();
        installers.sort_by_key(|(project, _)| {
            check
                .directory
                .below(&project.directory)
                .map_or(usize::MAX, str::len)
        });
        for (_, installer) in installers {
            environment.extend(installer.environment(site)?);
        }
        environment.extend(Environment::of_command(expanded, self.projects));
        let step = Step::new("/bin/sh", &site.path(&check.directory), environment)
            .args(["-c", &check.command]);
        Ok(Step {
            timeout: check.timeout,
            network: check.network,
            ..step
        })
    }

    /// Recognises a failure that is the machine's fault.
    pub(crate) fn obstacle(&self, site: &Site, output: &Output) -> Option<Obstacle> {
        if output.exit.is_success() {
            return None;
        }
        let mut installers = self.installers.iter();
        let known = installers.find_map(|(_, installer)| installer.obstacle(output));
        known.or_else(|| {
            Obstacle::wanted_loopback(output)
                .filter(|_| *site.conditions.sandbox == Sandbox::Landlock)
        })
    }
}
