//! What installing with pnpm, Yarn and bun have in common.

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::{env, fmt, fs};

use bumpgate_core::{Edit, Files};
use bumpgate_host::sandbox::Sandbox;
use regex::regex;

use super::client::{Client, Wanted};
use super::guard::Guard;
use super::installed::{self, Installed};
use super::lifecycle::{Lifecycle, scripts_are_off};
use super::{Node, npmrc, scripts};
use crate::relock::Resolver;
use crate::{
    Check, Environment, Halt, Installer, Manager, Obstacle, Output, Project, Side, Site, Step,
};

/// Where these package managers differ.
pub(super) trait Dialect: Sync + fmt::Debug + 'static {
    /// The name of the lockfile format that it installs.
    const FORMAT: &'static str;
    const COMMAND: &'static str;
    /// Its settings files in the repository, besides `.npmrc`.
    const SETTINGS: &'static str;

    /// The releases of it that can install this side's lockfile.
    fn wanted(side: &Side) -> Wanted;

    /// The files in which a side must take the target branch's word, besides the manifests.
    fn trusted_settings(side: &Side) -> Result<Vec<Edit>, Halt>;

    /// The check of a test runner of its own, for a project with no script for its tests.
    fn own_tests(_files: &dyn Files, _project: &Project) -> Option<Check> {
        None
    }

    /// Variables for every call of it, the checks' own calls included.
    fn variables(workspace: &Workspace) -> Vec<(&'static str, &'static str)>;

    /// What it needs in the weaker sandbox, which shows no `/proc/self`.
    fn under_landlock(environment: Environment, _site: &Site) -> Result<Environment, Halt> {
        Ok(environment)
    }

    /// Its `install` with the network and no scripts, free to write the lockfile.
    fn relocker(_workspace: &Workspace, _site: &Site) -> Result<Option<Resolver>, Halt> {
        Ok(None)
    }

    fn fetch(workspace: &Workspace, site: &Site) -> Result<(), Halt>;

    /// Runs what the fetch left out, and confirms the versions.
    fn install(workspace: &Workspace, site: &Site) -> Result<(), Halt>;
}

/// One side of a project, with the Node.js and the package manager for it.
pub(super) struct Workspace<'a> {
    pub(super) side: Side<'a>,
    pub(super) node: Node,
    pub(super) client: Client,
    settings_name: &'static str,
    /// What calls the client by name, once the fetch has provided it.
    access: Environment,
}

struct WorkspaceInstaller<'a, D> {
    workspace: Workspace<'a>,
    dialect: PhantomData<D>,
}

impl<D: Dialect> Manager for D {
    fn formats(&self) -> &'static [&'static str] {
        &[D::FORMAT]
    }

    fn checks(&self, files: &dyn Files, project: &Project) -> Vec<Check> {
        let mut checks = scripts::checks(files, project, D::COMMAND);
        if checks.iter().all(|it| it.name != "test") {
            checks.extend(D::own_tests(files, project));
        }
        checks
    }

    fn expand(&self, files: &dyn Files, check: &Check) -> Option<String> {
        scripts::expand(files, check)
    }

    fn settings(&self, side: &Side) -> Result<Vec<Edit>, Halt> {
        let mut settings = D::trusted_settings(side)?;
        settings.extend(scripts::from_target(side));
        Ok(settings)
    }

    fn installer<'a>(&self, side: Side<'a>) -> Result<Box<dyn Installer + 'a>, Halt> {
        let workspace = Workspace {
            side,
            node: Node::of(&side)?,
            client: D::wanted(&side).choose(&side),
            settings_name: D::SETTINGS,
            access: Environment::default(),
        };
        let dialect = PhantomData::<D>;
        Ok(Box::new(WorkspaceInstaller { workspace, dialect }))
    }
}

impl Workspace<'_> {
    pub(super) fn root(&self, site: &Site) -> PathBuf {
        site.path(&self.side.project.directory)
    }

    /// The client, for a fetch. It finds the user's `.npmrc` and `files` in its home directory.
    pub(super) fn fetch_step(
        &self,
        site: &Site,
        files: &[(&str, Vec<u8>)],
        prefix: &str,
    ) -> Result<Step, Halt> {
        let home = site.secret_directory()?;
        let mut settings = npmrc::trusted_text(&self.side, self.settings_name);
        let npmrc = npmrc::users_file().and_then(|path| fs::read(path).ok());
        for (name, content) in files.iter().chain(&[(".npmrc", npmrc.unwrap_or_default())]) {
            let path = home.join(name);
            fs_err::create_dir_all(path.parent().unwrap_or(&home))?;
            fs_err::write(path, content)?;
            settings.extend(["\n", &String::from_utf8_lossy(content)]);
        }
        let mut environment = self.access.clone().with("HOME", home);
        environment.extend(npmrc::environment(&self.node, &self.side, &settings));
        environment.extend(
            Environment::default().inheriting(|name| name.to_uppercase().starts_with(prefix)),
        );
        Ok(Step::new(
            self.client.command,
            &self.root(site),
            environment,
        ))
    }

    /// Runs a fetch with `replaced` in place of files that would make it run code.
    pub(super) fn fetch(
        &self,
        site: &Site,
        step: Step,
        cache: &std::path::Path,
        replaced: &[Edit],
        faults: &regex::Regex,
    ) -> Result<(), Halt> {
        let original = |it: &Edit| Edit {
            content: site.read(&site.path(&it.path)),
            path: it.path.clone(),
        };
        let originals: Vec<_> = replaced.iter().map(original).collect();
        replaced.iter().try_for_each(|it| site.apply(it))?;
        let output = site.fetch(step, cache)?;
        originals
            .iter()
            .filter(|it| it.content.is_some())
            .try_for_each(|it| site.apply(it))?;
        if let Some(obstacle) = Guard::obstacle(&output).or_else(|| self.wrong_engine(&output)) {
            return Err(obstacle.into());
        }
        site.fetched(output, faults).map(drop)
    }

    fn wrong_engine(&self, output: &Output) -> Option<Obstacle> {
        let refusal = regex!(
            r#"UNSUPPORTED_ENGINE|engine "\w+" is incompatible|requires (at least |a )?Node|ERR_UNKNOWN_BUILTIN_MODULE"#
        );
        (!output.exit.is_success() && refusal.is_match(&output.text)).then(|| {
            let reason = format!("the project or a package refuses {}", self.toolchain());
            Obstacle::new(
                reason,
                "put the Node.js that the project needs first on PATH",
            )
            .showing(output)
        })
    }

    fn toolchain(&self) -> String {
        let Client {
            command, version, ..
        } = &self.client;
        format!("node {}, {command} {version}", self.node.version())
    }

    /// For scripts and checks.
    fn environment(&self, site: &Site) -> Environment {
        let mut environment = self.access.clone();
        environment.extend(
            self.node
                .build_environment()
                .with("npm_config_offline", "true"),
        );
        environment
            .path
            .push(self.root(site).join("node_modules/.bin"));
        // Yarn refuses to start when a variable that its settings name, such as a token, is unset.
        for name in [".npmrc", self.settings_name] {
            let settings = npmrc::trusted_text(&self.side, name);
            for found in regex!(r"\$\{(\w+)\}").captures_iter(&settings) {
                if !["HOME", "PATH", "CI", "TMPDIR"].contains(&&found[1]) {
                    environment
                        .variables
                        .entry(found[1].to_owned())
                        .or_default();
                }
            }
        }
        environment
    }

    /// A program in the project's directory, without the network.
    pub(super) fn step(&self, site: &Site, program: &str) -> Step {
        Step::new(program, &self.root(site), self.environment(site))
    }

    /// For a client that cannot rebuild by name.
    pub(super) fn npm_rebuild(&self, site: &Site) -> Result<Step, Halt> {
        let npm = self.step(site, "node").args([self.node.npm()?]);
        Ok(npm.args(["rebuild", "--no-bin-links", "--"]))
    }

    /// Builds the dependencies that `is_trusted` picks, then the members, then the project.
    pub(super) fn build(
        &self,
        site: &Site,
        rebuild: &Step,
        is_trusted: impl Fn(&str) -> bool,
    ) -> Result<(), Halt> {
        if scripts_are_off(&self.side) {
            return Ok(());
        }
        let all = Installed::all(site, &self.side);
        let built = all
            .iter()
            .filter(|(directory, package)| package.is_built(directory));
        let names = built.filter_map(|(_, package)| package.name.as_str());
        let names: BTreeSet<_> = names
            .filter(|it| is_trusted(it))
            .map(str::to_owned)
            .collect();
        Lifecycle::of(site, &self.root(site)).rebuild(rebuild, &names)?;
        let members = scripts::members_in_order(self.side.files, self.side.project);
        let members = members.iter().map(|member| site.path(&member.parent()));
        members
            .chain([self.root(site)])
            .try_for_each(|directory| self.prepare(site, &directory))
    }

    /// Through the shell, since a client's `run` would add each script's `pre` and `post` again.
    fn prepare(&self, site: &Site, directory: &std::path::Path) -> Result<(), Halt> {
        let lifecycle = Lifecycle::of(site, directory);
        let Client {
            command, version, ..
        } = &self.client;
        // This downloads a program just to ask whether the right client is in use.
        let client_check = regex!(r"\b(npx|pnpx|bunx|dlx)( -\S+)* only-allow\S* \w+");
        for (name, body) in lifecycle.own.lifecycle_scripts() {
            if name == "prepublish" && *command != "yarn" {
                continue;
            }
            let mut environment = self
                .environment(site)
                .with("INIT_CWD", self.root(site))
                .with("npm_lifecycle_event", name)
                .with("npm_execpath", command)
                .with("npm_config_user_agent", format!("{command}/{version}"));
            environment.path.splice(
                ..0,
                [directory, &self.root(site)].map(|it| it.join("node_modules/.bin")),
            );
            let body = client_check.replace_all(body, "true");
            lifecycle.run_own(Step::new("sh", directory, environment).args(["-c", &body]))?;
        }
        Ok(())
    }

    pub(super) fn confirm(&self, site: &Site) -> Result<(), Halt> {
        installed::confirm_declared(site, &self.side)?;
        let all = Installed::all(site, &self.side);
        Ok(installed::confirm_changed(
            &self.side,
            all.iter().map(|it| &it.1),
        )?)
    }
}

/// A file of the user's, by its path below the home directory, or nothing.
pub(super) fn users_file(path: &str) -> Vec<u8> {
    let moved = path
        .strip_prefix(".config/")
        .zip(env::var_os("XDG_CONFIG_HOME"));
    let moved = moved.map(|(rest, directory)| PathBuf::from(directory).join(rest));
    let path = moved.or_else(|| Some(env::home_dir()?.join(path)));
    path.and_then(|path| fs::read(path).ok())
        .unwrap_or_default()
}

impl<D: Dialect> WorkspaceInstaller<'_, D> {
    fn provide(&mut self, site: &Site) -> Result<(), Halt> {
        let workspace = &mut self.workspace;
        let mut access = workspace
            .client
            .provide(site, &workspace.node, &workspace.side)?;
        if *site.conditions.sandbox == Sandbox::Landlock {
            access = D::under_landlock(access, site)?;
        }
        let variables = D::variables(workspace).into_iter();
        workspace.access = variables.fold(access, |access, (name, value)| access.with(name, value));
        Ok(())
    }
}

impl<D: Dialect> Installer for WorkspaceInstaller<'_, D> {
    fn toolchain(&self) -> String {
        self.workspace.toolchain()
    }

    fn relocker(&mut self, site: &Site) -> Result<Option<Resolver>, Halt> {
        self.provide(site)?;
        let major = self.workspace.client.major();
        Ok(D::relocker(&self.workspace, site)?.map(|it| Resolver { major, ..it }))
    }

    fn fetch(&mut self, site: &Site) -> Result<(), Halt> {
        self.provide(site)?;
        D::fetch(&self.workspace, site)
    }

    fn install(&mut self, site: &Site) -> Result<(), Halt> {
        D::install(&self.workspace, site)
    }

    fn environment(&self, site: &Site) -> Result<Environment, Halt> {
        Ok(self.workspace.environment(site))
    }
}
