//! package-lock.json, through npm.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bumpgate_core::{Ecosystem, Files, PackageId};
use bumpgate_host::Network;
use bumpgate_lockfiles::npm::installed_layout;
use serde::Deserialize;
use serde_json::Value;

use super::{Node, TOOL, scripts};
use crate::manager::text;
use crate::{
    Check, Environment, Halt, Installer, Manager, Obstacle, Output, Project, Setting, Side, Site,
    Step, pattern,
};

const INSTALL_SCRIPTS: &[&str] = &["preinstall", "install", "postinstall"];
/// What `npm ci` runs in the project itself, after those.
const PREPARE_SCRIPTS: &[&str] = &["prepublish", "preprepare", "prepare", "postprepare"];

/// To build a git dependency, npm starts another npm inside it even with scripts off, and that
/// one obeys the dependency's own `.npmrc`. This ends any Node.js that npm starts.
const NO_NESTED_NODE: &str =
    "if (process.env.BUMPGATE_FETCHING) process.exit(0); process.env.BUMPGATE_FETCHING = '1';";

#[derive(Debug)]
pub(crate) struct Npm;

impl Manager for Npm {
    fn formats(&self) -> &'static [&'static str] {
        TOOL.formats
    }

    fn checks(&self, files: &dyn Files, project: &Project) -> Vec<Check> {
        let in_members = |script: &str| format!("npm run {script} --workspaces --if-present");
        scripts::checks(files, project, "npm", in_members)
    }

    fn expand(&self, files: &dyn Files, check: &Check) -> Option<String> {
        scripts::expand(files, check)
    }

    fn settings(&self, side: &Side) -> Result<Vec<Setting>, Halt> {
        let mut settings = side.settings_named(&[".npmrc"])?;
        settings.extend(scripts::from_target(side));
        Ok(settings)
    }

    fn installer<'a>(&self, side: Side<'a>) -> Result<Box<dyn Installer + 'a>, Halt> {
        let node = Node::locate()?;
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

/// The parts of an installed package.json that matter here, whatever type they have.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Installed {
    name: Value,
    version: Value,
    scripts: Value,
}

impl Installed {
    fn read(site: &Site, directory: &Path) -> Option<Self> {
        let bytes = site.read(&directory.join("package.json"))?;
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).ok()
    }

    fn has(&self, script: &str) -> bool {
        self.scripts[script].is_string()
    }
}

impl NpmInstaller<'_> {
    fn npm(&self, site: &Site, environment: Environment) -> Step {
        let directory = site.path(&self.side.project.directory);
        Step::new(&self.node.program, &directory, environment).args([&self.npm])
    }

    /// The user's own npm settings, with the variables and files that they refer to.
    fn fetch_environment(&self) -> Environment {
        let setting = |name: &str| {
            let variable = format!("npm_config_{name}");
            env::var_os(&variable)
                .or_else(|| env::var_os(variable.to_uppercase()))
                .map(PathBuf::from)
        };
        let user = setting("userconfig").or_else(|| Some(env::home_dir()?.join(".npmrc")));
        let global =
            setting("globalconfig").unwrap_or_else(|| self.node.prefix().join("etc/npmrc"));
        let directories = self.side.project.directory.ancestors();
        let mut texts: Vec<_> = directories
            .filter_map(|dir| text(self.side.tip, &dir.child(".npmrc")))
            .collect();
        texts.extend(
            user.iter()
                .chain([&global])
                .filter_map(|path| fs::read_to_string(path).ok()),
        );
        let texts = texts.join("\n");

        let mut environment = self.node.environment().inheriting(|name| {
            let is_setting = name.to_lowercase().starts_with("npm_config_");
            is_setting
                || texts.contains(&format!("${{{name}}}"))
                || texts.contains(&format!("${{{name}?}}"))
        });
        for found in
            pattern!(r#"(?m)(?:ca|cert|key)file\s*=\s*"?([^"\r\n]+)"#).captures_iter(&texts)
        {
            environment = environment.reading_if_path(found[1].trim());
        }
        match user {
            Some(user) => environment
                .with("npm_config_userconfig", &user)
                .reading(user),
            None => environment,
        }
        .reading(global)
    }

    /// The names of the dependencies and workspace members that have something to run.
    fn packages_with_scripts(&self, site: &Site) -> Result<BTreeSet<String>, Halt> {
        let root = site.path(&self.side.project.directory);
        let mut names = BTreeSet::new();
        for placement in installed_layout(self.side.files, &self.side.project.lockfile.path)? {
            let directory = root.join(&placement.path);
            let installed = Installed::read(site, &directory).unwrap_or_default();
            if INSTALL_SCRIPTS.iter().any(|it| installed.has(it))
                || directory.join("binding.gyp").exists()
            {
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
            if [INSTALL_SCRIPTS, PREPARE_SCRIPTS]
                .concat()
                .iter()
                .any(|it| installed.has(it))
            {
                names.extend(installed.name.as_str().map(str::to_owned));
            }
        }
        Ok(names)
    }

    fn run_scripts(&self, site: &Site) -> Result<(), Halt> {
        let id = |name: &str| PackageId::new(Ecosystem::Npm, name);
        let root = site.path(&self.side.project.directory);
        let own = Installed::read(site, &root).unwrap_or_default();
        let own_id = id(own.name.as_str().unwrap_or("."));
        let run = |step: Step, granted: bool| {
            let output = site.run(step.granted_network(granted))?;
            let wanted = (!granted && !output.exit.is_success()).then(|| {
                let culprit = failed_package(&output).map_or_else(|| own_id.clone(), id);
                Obstacle::wanted_download(&culprit, &output)
            });
            wanted
                .flatten()
                .map_or_else(|| output.success(), |it| Err(it.into()))
        };

        let mut environment = self.node.environment();
        if self.node.prefix().join("include/node/node.h").exists() {
            // node-gyp would otherwise download these headers.
            environment = environment.with("npm_config_nodedir", self.node.prefix());
        }
        let npm = self.npm(site, environment);
        let names = self.packages_with_scripts(site)?;
        for granted in [true, false] {
            let mut group = names
                .iter()
                .filter(|name| site.may_download(&id(name)) == granted)
                .peekable();
            if group.peek().is_some() {
                run(npm.clone().args(["rebuild", "--"]).args(group), granted)?;
            }
        }
        let granted = site.may_download(&own_id);
        if root.join("binding.gyp").exists() && !own.has("install") {
            run(
                npm.clone().args(["exec", "--call", "node-gyp rebuild"]),
                granted,
            )?;
        }
        // With scripts off, `npm run` runs just the one script, and not its `pre` and `post`.
        let scripts_off = self.side.project.directory.child(".npmrc");
        let scripts_off = text(self.side.tip, &scripts_off).unwrap_or_default();
        if !pattern!(r"(?m)^\s*ignore-scripts\s*=\s*true").is_match(&scripts_off) {
            for script in INSTALL_SCRIPTS
                .iter()
                .chain(PREPARE_SCRIPTS)
                .filter(|it| own.has(it))
            {
                run(
                    npm.clone().args(["run", "--ignore-scripts", script]),
                    granted,
                )?;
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
            let same = |version: &str| {
                let order = bumpgate_lockfiles::version::compare(Ecosystem::Npm, version, locked);
                order.is_none_or(std::cmp::Ordering::is_eq)
            };
            let as_locked = match (&installed, version) {
                (None, _) => placement.optional,
                (Some(_), version) => version.is_none_or(same),
            };
            if !as_locked {
                return Err(Obstacle::not_as_locked(name, locked, version).into());
            }
        }
        Ok(())
    }
}

fn failed_package(output: &Output) -> Option<&str> {
    let path = pattern!(r"(?m)^npm (?:error|ERR!) path .*node_modules/(\S+)");
    Some(path.captures(&output.text)?.get(1)?.as_str())
}

impl Installer for NpmInstaller<'_> {
    fn toolchain(&self) -> String {
        self.node.toolchain()
    }

    fn fetch(&mut self, site: &Site) -> Result<(), Halt> {
        let cache = site.cache("npm")?;
        let private = site.secret_directory()?;
        let guard = private.join("guard.cjs");
        fs_err::write(&guard, NO_NESTED_NODE)?;
        let environment = self
            .fetch_environment()
            .with("NODE_OPTIONS", format!("--require \"{}\"", guard.display()));
        let offline = (site.conditions.network == Network::Offline).then_some("--offline");
        let step = self
            .npm(site, environment)
            .args([
                "ci",
                "--ignore-scripts",
                "--include=dev",
                "--no-audit",
                "--git=git",
            ])
            // Before version 11, npm runs a linked package's `prepare` even with scripts off.
            .args(["--script-shell=true", "--cache"])
            .args([&cache, Path::new("--logs-dir"), &private]);
        let faults = pattern!(
            r"code (EUSAGE|ERESOLVE|EINTEGRITY|EJSONPARSE|EBADPLATFORM|EOVERRIDE|EDUPLICATEWORKSPACE)"
        );
        let output = site.fetch(step.args(offline), &cache)?;
        if output.text.contains("code EBADENGINE") {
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
