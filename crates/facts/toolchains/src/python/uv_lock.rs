//! uv.lock, through `uv sync`.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Files, PackageName};
use bumpgate_registries::pypi::{Distribution, Indexes};
use regex::regex;
use serde::Deserialize;

use super::build::{Origin, Wheel};
use super::interpreter::{Interpreter, Request};
use super::layout::{self, FOR_TESTS};
use super::parts::TestedParts;
use super::venv::Venv;
use super::wheels::Wheels;
use crate::manager::text;
use crate::{Check, Environment, Halt, Installer, Manager, Obstacle, Project, Side, Site, Step};

#[derive(Debug)]
pub(crate) struct Uv;

impl Manager for Uv {
    fn formats(&self) -> &'static [&'static str] {
        &["uv"]
    }

    fn checks(&self, files: &dyn Files, project: &Project) -> Vec<Check> {
        layout::checks(files, project)
    }

    fn installer<'a>(&self, side: Side<'a>) -> Result<Box<dyn Installer + 'a>, Halt> {
        let indexes = Indexes::configured(side.tip, &side.project.directory, &[])?;
        let wheels = Wheels::new(Interpreter::locate(&Request::of(&side))?, indexes);
        wheels.uv()?;
        let lock = text(side.files, &side.project.lockfile.path).unwrap_or_default();
        let lock = toml::from_str(&lock).map_err(|error| {
            Obstacle::new(
                format!("uv.lock cannot be installed: {}", error.message()),
                "regenerate it with `uv lock`",
            )
        })?;
        Ok(Box::new(UvInstaller {
            tested: TestedParts::of(side.tip),
            side,
            lock,
            wheels,
            venv: Venv::default(),
            local: Vec::new(),
            built: Vec::new(),
        }))
    }
}

type Groups = BTreeMap<String, Vec<Edge>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lock {
    package: Vec<Locked>,
    manifest: Manifest,
    conflicts: Vec<Vec<BTreeMap<String, String>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Manifest {
    members: Vec<String>,
    /// Those of a workspace whose root is no package.
    dependency_groups: Groups,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Locked {
    name: String,
    version: String,
    source: BTreeMap<String, String>,
    sdist: Option<Sdist>,
    dependencies: Vec<Edge>,
    optional_dependencies: Groups,
    dev_dependencies: Groups,
}

#[derive(Clone, Deserialize)]
struct Sdist {
    url: Option<String>,
    hash: Option<String>,
}

#[derive(Clone, Deserialize)]
struct Edge {
    name: String,
    #[serde(default)]
    extra: Vec<String>,
}

/// An `extra` or a `group`, and its name.
type Choice<'a> = (&'static str, &'a str);

impl Lock {
    fn members(&self) -> impl Iterator<Item = &Locked> {
        let is_root = |package: &Locked| package.source.values().any(|path| path == ".");
        self.package
            .iter()
            .filter(move |it| is_root(it) || self.manifest.members.contains(&it.name))
    }

    /// Adds the packages that these edges lead to, on any platform.
    fn reach<'a>(&'a self, edges: &'a [Edge], reached: &mut BTreeSet<(&'a str, &'a str)>) {
        let mut pending: Vec<_> = edges.iter().collect();
        while let Some(edge) = pending.pop() {
            for extra in edge.extra.iter().map(String::as_str).chain([""]) {
                if reached.insert((&edge.name, extra)) {
                    for package in self.package.iter().filter(|it| it.name == edge.name) {
                        pending.extend(
                            package
                                .optional_dependencies
                                .get(extra)
                                .unwrap_or(&package.dependencies),
                        );
                    }
                }
            }
        }
    }

    /// What the tests need, and whatever else installs a changed package; and all that reaches.
    fn choose(
        &self,
        changed: &[PackageName],
        tested: &TestedParts,
    ) -> (Vec<Choice<'_>>, BTreeSet<&str>) {
        let mut reached = BTreeSet::new();
        let mut options = Vec::new();
        options.extend(
            self.manifest
                .dependency_groups
                .iter()
                .map(|(name, edges)| (("group", &**name), edges)),
        );
        for member in self.members() {
            reached.insert((&*member.name, ""));
            self.reach(&member.dependencies, &mut reached);
            options.extend(
                member
                    .dev_dependencies
                    .iter()
                    .map(|(name, edges)| (("group", &**name), edges)),
            );
            options.extend(
                member
                    .optional_dependencies
                    .iter()
                    .map(|(name, edges)| (("extra", &**name), edges)),
            );
        }
        let is_usual = |(kind, name): Choice| {
            let is_tested = tested.has_group(name) || (kind == "extra" && tested.has_extra(name));
            // One that CI picks must not shut out a rival that brings a changed package.
            let mut rivals = self.conflicts.iter().flatten();
            let has_rival = rivals.any(|it| it.get(kind).is_some_and(|it| it == name));
            name == "dev" || FOR_TESTS.contains(&name) || (is_tested && !has_rival)
        };
        options.sort_by_key(|(choice, _)| !is_usual(*choice));
        let mut chosen: Vec<Choice> = Vec::new();
        for (choice, edges) in options {
            let mut wider = reached.clone();
            self.reach(edges, &mut wider);
            let gains = |name: &str| wider.contains(&(name, "")) && !reached.contains(&(name, ""));
            let is_wanted =
                is_usual(choice) || gains("pytest") || changed.iter().any(|it| gains(it.as_str()));
            if is_wanted && !chosen.iter().any(|&other| self.conflict(choice, other)) {
                chosen.push(choice);
                reached = wider;
            }
        }
        (chosen, reached.into_iter().map(|(name, _)| name).collect())
    }

    fn conflict(&self, left: Choice, right: Choice) -> bool {
        let holds = |set: &[BTreeMap<String, String>], (kind, name): Choice| {
            set.iter()
                .any(|item| item.get(kind).is_some_and(|it| it == name))
        };
        left != right
            && self
                .conflicts
                .iter()
                .any(|set| holds(set, left) && holds(set, right))
    }
}

struct UvInstaller<'a> {
    side: Side<'a>,
    lock: Lock,
    tested: TestedParts,
    wheels: Wheels,
    venv: Venv,
    /// The packages of the checkout that must be built.
    local: Vec<Locked>,
    built: Vec<Wheel>,
}

impl UvInstaller<'_> {
    fn build_dependency(&self, site: &Site, package: &Locked) -> Result<Wheel, Halt> {
        if let Some(url) = package.source.get("git") {
            return self.wheels.build_from_git(site, &package.name, url);
        }
        let sdist = package.sdist.as_ref();
        let url = sdist
            .and_then(|it| it.url.as_ref())
            .or(package.source.get("url"));
        let Some(url) = url.and_then(|url| url::Url::parse(url).ok()) else {
            let reason = format!(
                "{} has no wheel, and no source archive to download",
                package.name
            );
            return Err(
                Obstacle::new(reason, "lock it from a registry or a git repository").into(),
            );
        };
        let hash = sdist.and_then(|it| it.hash.as_deref()?.strip_prefix("sha256:"));
        let archive = Distribution {
            file_name: url.path().to_owned(),
            url,
            sha256: hash.map(str::to_owned),
        };
        self.wheels.build_archive(site, &package.name, &archive)
    }
}

impl Installer for UvInstaller<'_> {
    fn toolchain(&self) -> String {
        self.wheels.toolchain()
    }

    fn selection(&self) -> Vec<String> {
        let choices = self.lock.choose(self.side.changed, &self.tested).0;
        choices
            .iter()
            .map(|(kind, name)| format!("--{kind}={name}"))
            .collect()
    }

    fn fetch(&mut self, site: &Site) -> Result<(), Halt> {
        let (project, lock) = (self.side.project, &self.lock);
        let reached = lock.choose(self.side.changed, &self.tested).1;
        let is_local = |it: &&Locked| {
            it.source.contains_key("editable") || it.source.contains_key("directory")
        };
        let local = lock.package.iter().filter(is_local);
        self.local = local
            .clone()
            .filter(|it| reached.contains(&*it.name))
            .cloned()
            .collect();
        self.venv = Venv::create(site, &self.wheels)?;

        let environment = Environment::default().with("UV_PROJECT_ENVIRONMENT", &self.venv.root);
        let skip = |package: &Locked| format!("--no-install-package={}", package.name);
        // `--no-build` alone still builds the packages of the checkout.
        let mut sync = Step::new(
            self.wheels.uv()?,
            &site.path(&project.directory),
            environment,
        )
        .args([
            "sync",
            "--frozen",
            "--no-build",
            "--all-packages",
            "--no-install-workspace",
            "--python",
        ])
        .args([self.venv.python()])
        .args(self.selection())
        .args(
            self.wheels
                .indexes
                .insecure_hosts
                .iter()
                .map(|host| format!("--trusted-host={host}")),
        )
        .args(local.map(skip));
        loop {
            let output = self.wheels.fetch(site, sync.clone())?;
            // Only uv knows which wheels fit this machine. It installs nothing when one is lacking.
            let lacking = regex!(
                r"(?:Distribution|attempted to build) `([\w.-]+)(?:==(\S+))?[^`]*`(?: can't be installed because it is marked|\s*$)"
            );
            let lacking = lacking.captures(&output.text).and_then(|found| {
                let is_it = |it: &&Locked| {
                    it.name == found[1] && found.get(2).is_none_or(|v| v.as_str() == it.version)
                };
                lock.package
                    .iter()
                    .find(is_it)
                    .filter(|it| !sync.words.contains(&skip(it)))
            });
            let Some(package) = lacking else {
                Wheels::fetched(site, output)?;
                return self.venv.finish(site, &self.side);
            };
            self.built.push(self.build_dependency(site, package)?);
            sync = sync.args([skip(package)]);
        }
    }

    fn install(&mut self, site: &Site) -> Result<(), Halt> {
        for package in &self.local {
            let (kind, path) = package
                .source
                .first_key_value()
                .expect("a local source has a path");
            let Some(directory) = self.side.project.directory.join(path) else {
                let reason = format!("{} lies outside the repository, at {path}", package.name);
                return Err(
                    Obstacle::new(reason, "lock it from a registry or a git repository").into(),
                );
            };
            let origin = Origin::Local {
                editable: kind == "editable",
            };
            self.built.push(self.wheels.build(
                site,
                &package.name,
                &site.path(&directory),
                &origin,
            )?);
        }
        self.venv.install_built(site, &self.wheels, &self.built)?;
        self.venv
            .add_unlocked(site, &self.wheels, &self.side, Vec::new())?;
        Ok(self.venv.confirm(&self.side)?)
    }

    fn environment(&self, _site: &Site) -> Result<Environment, Halt> {
        Ok(self.venv.environment(&self.wheels))
    }
}

#[cfg(test)]
mod tests {
    use bumpgate_core::Ecosystem;

    use super::*;

    #[test]
    fn an_extra_is_installed_only_for_the_tests_or_for_a_changed_package() {
        let lock: Lock = toml::from_str(
            r#"
            conflicts = [[{ package = "app", extra = "cpu" }, { package = "app", extra = "gpu" }]]
            [[package]]
            name = "app"
            source = { editable = "." }
            dev-dependencies = { docs = [{ name = "site" }], tests = [{ name = "runner" }] }
            optional-dependencies = { cpu = [{ name = "math" }], gpu = [{ name = "driver" }] }
            [[package]]
            name = "math"
            dependencies = [{ name = "arrays" }]
            "#,
        )
        .unwrap();
        let changed = ["arrays", "driver"].map(|name| PackageName::new(Ecosystem::Pypi, name));
        assert_eq!(
            lock.choose(&changed, &TestedParts::default()).0,
            [("group", "tests"), ("extra", "cpu")]
        );
    }
}
