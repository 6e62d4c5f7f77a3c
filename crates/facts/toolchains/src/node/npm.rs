//! package-lock.json, through npm.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bumpgate_core::{Edit, Files};
use bumpgate_host::Network;
use bumpgate_lockfiles::npm::installed_layout;
use regex::regex;

use super::guard::Guard;
use super::installed::{Installed, is_same};
use super::lifecycle::{Lifecycle, scripts_are_off};
use super::{Node, npmrc, scripts};
use crate::relock::Resolver;
use crate::{Check, Environment, Halt, Installer, Manager, Obstacle, Project, Side, Site, Step};

#[derive(Debug)]
pub(crate) struct Npm;

impl Manager for Npm {
    fn formats(&self) -> &'static [&'static str] {
        &["package-lock"]
    }

    fn checks(&self, files: &dyn Files, project: &Project) -> Vec<Check> {
        scripts::checks(files, project, "npm")
    }

    fn expand(&self, files: &dyn Files, check: &Check) -> Option<String> {
        scripts::expand(files, check)
    }

    fn settings(&self, side: &Side) -> Result<Vec<Edit>, Halt> {
        let mut settings = side.settings_named(&[".npmrc"])?;
        settings.extend(scripts::from_target(side));
        Ok(settings)
    }

    fn installer<'a>(&self, side: Side<'a>) -> Result<Box<dyn Installer + 'a>, Halt> {
        let node = Node::of(&side)?;
        Ok(Box::new(NpmInstaller {
            npm: node.npm()?,
            node,
            side,
        }))
    }
}

struct NpmInstaller<'a> {
    side: Side<'a>,
    node: Node,
    npm: PathBuf,
}

impl NpmInstaller<'_> {
    fn npm(&self, site: &Site, environment: Environment) -> Step {
        let directory = site.path(&self.side.project.directory);
        Step::new(&self.node.program, &directory, environment).args([&self.npm])
    }

    /// npm with the network and the user's settings, and with no way to run a script.
    fn fetcher(&self, site: &Site) -> Result<Resolver, Halt> {
        let cache = site.cache("npm")?;
        let private = site.secret_directory()?;
        let environment = npmrc::environment(&self.node, &self.side, "");
        let environment = Guard::NoNestedNode.add_to(environment, site)?;
        let step = self
            .npm(site, environment)
            .args([
                "--ignore-scripts",
                "--include=dev",
                "--no-audit",
                "--git=git",
            ])
            .args((site.conditions.network == Network::Offline).then_some("--offline"))
            // Before version 11, npm runs a linked package's `prepare` even with scripts off.
            .args(["--script-shell=true", "--cache"])
            .args([&cache, Path::new("--logs-dir"), &private]);
        Ok(Resolver::new(step, cache))
    }

    /// The names of the dependencies and workspace members that have something to run.
    fn packages_with_scripts(&self, site: &Site) -> Result<BTreeSet<String>, Halt> {
        let root = site.path(&self.side.project.directory);
        let mut names = BTreeSet::new();
        for placement in installed_layout(self.side.files, &self.side.project.lockfile.path)? {
            let directory = root.join(&placement.path);
            let installed = Installed::read(site, &directory).unwrap_or_default();
            if installed.is_built(&directory) {
                names.extend(
                    placement
                        .path
                        .rsplit("node_modules/")
                        .next()
                        .map(str::to_owned),
                );
            }
        }
        for member in scripts::members(self.side.project) {
            let installed = Installed::read(site, &site.path(&member.parent())).unwrap_or_default();
            if installed.lifecycle_scripts().next().is_some() {
                names.extend(installed.name.as_str().map(str::to_owned));
            }
        }
        Ok(names)
    }

    fn run_scripts(&self, site: &Site) -> Result<(), Halt> {
        let root = site.path(&self.side.project.directory);
        let npm = self.npm(site, self.node.build_environment());
        let lifecycle = Lifecycle::of(site, &root);
        lifecycle.rebuild(
            &npm.clone().args(["rebuild", "--"]),
            &self.packages_with_scripts(site)?,
        )?;
        if root.join("binding.gyp").exists() && !lifecycle.own.has("install") {
            lifecycle.run_own(npm.clone().args(["exec", "--call", "node-gyp rebuild"]))?;
        }
        // With scripts off, `npm run` runs just the one script, and not its `pre` and `post`.
        if !scripts_are_off(&self.side) {
            for (script, _) in lifecycle.own.lifecycle_scripts() {
                lifecycle.run_own(npm.clone().args(["run", "--ignore-scripts", script]))?;
            }
        }
        Ok(())
    }

    fn confirm(&self, site: &Site) -> Result<(), Halt> {
        let root = site.path(&self.side.project.directory);
        for placement in installed_layout(self.side.files, &self.side.project.lockfile.path)? {
            let installed = Installed::read(site, &root.join(&placement.path));
            let version = installed.as_ref().and_then(|it| it.version.as_str());
            let (name, locked) = (placement.name.as_str(), &placement.version);
            let as_locked = match (&installed, version) {
                (None, _) => placement.optional,
                (Some(_), version) => version.is_none_or(|it| is_same(it, locked)),
            };
            if !as_locked {
                return Err(Obstacle::not_as_locked(name, locked, version).into());
            }
        }
        Ok(())
    }
}

impl Installer for NpmInstaller<'_> {
    fn toolchain(&self) -> String {
        self.node.toolchain()
    }

    fn relocker(&mut self, site: &Site) -> Result<Option<Resolver>, Halt> {
        self.fetcher(site).map(Some)
    }

    fn fetch(&mut self, site: &Site) -> Result<(), Halt> {
        let Resolver { step, cache, .. } = self.fetcher(site)?;
        let faults = regex!(
            r"code (EUSAGE|ERESOLVE|EINTEGRITY|EJSONPARSE|EBADPLATFORM|EOVERRIDE|EDUPLICATEWORKSPACE)"
        );
        let output = site.fetch(step.args(["ci"]), &cache)?;
        if regex!("code EBAD(ENGINE|DEVENGINES)").is_match(&output.text) {
            let reason = format!("a package refuses {}", self.toolchain());
            let next_step = "put the Node.js that the project needs first on PATH";
            return Err(Obstacle::new(reason, next_step).showing(&output).into());
        }
        site.fetched(output, faults).map(drop)
    }

    fn install(&mut self, site: &Site) -> Result<(), Halt> {
        self.run_scripts(site)?;
        self.confirm(site)
    }

    fn environment(&self, site: &Site) -> Result<Environment, Halt> {
        let mut environment = self.node.environment().with("npm_config_offline", "true");
        let installed = site
            .path(&self.side.project.directory)
            .join("node_modules/.bin");
        environment.path.push(installed);
        Ok(environment)
    }
}
