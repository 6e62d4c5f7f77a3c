//! The lockfiles of Poetry, Pipenv and PDM, and pylock.toml, installed as hashed requirements.
//!
//! Those tools load plugins and build source archives as they install, so none of them is run.

mod flat;
mod poetry;

use bumpgate_core::{Files, PackageName};
use bumpgate_lockfiles::requirements::Entry;
use bumpgate_lockfiles::syntax::Node;
use bumpgate_lockfiles::{Package, Pin, Source};
use bumpgate_registries::pypi::{Distribution, Indexes};
use regex::regex;
use sha2::{Digest, Sha256};
use url::Url;

use super::interpreter::{Interpreter, Request};
use super::layout::{self, pyproject};
use super::parts::TestedParts;
use super::requirements::RequirementsInstaller;
use super::venv::name_of;
use super::wheels::Wheels;
use crate::manager::text;
use crate::{Check, Environment, Halt, Installer, Manager, Obstacle, Project, Side, Site};

#[derive(Debug)]
pub(crate) struct Locked;

/// An entry of the lockfile that is to be installed wherever its marker holds.
struct Selected {
    name: PackageName,
    version: Option<String>,
    marker: Option<String>,
    subdirectory: Option<String>,
}

impl Selected {
    /// `source` is the table that may name a subdirectory.
    fn new(name: &str, entry: &Node, source: &Node, marker: Option<String>) -> Self {
        Self {
            name: name_of(name),
            version: entry["version"]
                .as_str()
                .map(|it| it.trim_start_matches('=').to_owned()),
            marker,
            subdirectory: source["subdirectory"].as_str().map(str::to_owned),
        }
    }

    fn is(&self, package: &Package) -> bool {
        package.id.name == self.name
            && !matches!((&package.pin, &self.version), (Pin::Version(own), Some(wanted)) if own != wanted)
    }

    fn entry(&self, specifier: &str, version: Option<&str>, hashes: Vec<String>) -> Entry {
        let marker = self.marker.as_ref().map(|it| format!(" ; {it}"));
        Entry::Requirement {
            name: self.name.clone(),
            version: version.map(str::to_owned),
            text: format!("{}{specifier}{}", self.name, marker.unwrap_or_default()),
            hashes,
            constraint_only: false,
        }
    }
}

/// The groups that a project's tests may take for granted.
fn is_usual(group: &str, tested: &TestedParts) -> bool {
    ["main", "default", "dev", "develop"].contains(&group) || tested.has_group(group)
}

impl Manager for Locked {
    fn formats(&self) -> &'static [&'static str] {
        &["poetry", "pipenv", "pdm", "pylock"]
    }

    fn checks(&self, files: &dyn Files, project: &Project) -> Vec<Check> {
        layout::checks(files, project)
    }

    fn installer<'a>(&self, side: Side<'a>) -> Result<Box<dyn Installer + 'a>, Halt> {
        let lockfile = &side.project.lockfile;
        let python = Interpreter::locate(&Request::of(&side))?;
        let text = text(side.files, &lockfile.path).unwrap_or_default();
        let selected = match lockfile.format.name {
            "poetry" => poetry::select(&side, &text, &python.version.to_string())?,
            "pipenv" => flat::pipenv(&side, &text)?,
            "pdm" => flat::pdm(&side, &text)?,
            _ => flat::pylock(&side, &text)?,
        };
        let mut indexes = Indexes::configured(side.tip, &side.project.directory, &[])?;
        // The hashes decide which index's file is the locked one.
        indexes.extra.append(&mut indexes.explicit);
        let mut installer = LockedInstaller {
            names: selected.iter().map(|it| it.name.to_string()).collect(),
            inner: RequirementsInstaller::closed(side, Wheels::new(python, indexes)),
            unbuilt: Vec::new(),
        };
        for selected in selected {
            if let Some(package) = lockfile.packages.iter().find(|it| selected.is(it)) {
                match LockedInstaller::entry_of(&selected, package)? {
                    Some(entry) => installer.inner.entries.push(entry),
                    None => installer.unbuilt.push((selected, package)),
                }
            }
        }
        if is_package(&side) {
            installer.inner.entries.push(local("."));
        }
        Ok(Box::new(installer))
    }
}

fn local(path: &str) -> Entry {
    Entry::Local {
        path: path.to_owned(),
        extras: Vec::new(),
        editable: true,
    }
}

/// An application often names Poetry's backend and has no package for it to build.
fn is_package(side: &Side) -> bool {
    let directory = &side.project.directory;
    let manifest = toml::Value::from(pyproject(side.files, directory));
    let at = |keys: &[&str]| keys.iter().try_fold(&manifest, |table, key| table.get(key));
    let is_off = |keys: &[&str]| at(keys).and_then(toml::Value::as_bool) == Some(false);
    if is_off(&["tool", "poetry", "package-mode"]) || is_off(&["tool", "pdm", "distribution"]) {
        return false;
    }
    let backend = at(&["build-system", "build-backend"]).and_then(toml::Value::as_str);
    match backend {
        Some(backend) if backend.starts_with("poetry") => {
            let name = at(&["project", "name"]).or(at(&["tool", "poetry", "name"]));
            let module = name
                .and_then(toml::Value::as_str)
                .map(|it| name_of(it).as_str().replace('-', "_"));
            let paths = side
                .files
                .paths()
                .iter()
                .filter_map(|it| it.below(directory));
            let mut tops =
                paths.filter_map(|it| it.trim_start_matches("src/").split(['/', '.']).next());
            at(&["tool", "poetry", "packages"]).is_some()
                || tops.any(|it| Some(it) == module.as_deref())
        }
        Some(_) => true,
        // Pipenv installs the project only where the Pipfile lists it.
        None => {
            side.project.lockfile.format.name != "pipenv"
                && side.files.contains(&directory.child("setup.py"))
        }
    }
}

struct LockedInstaller<'a> {
    inner: RequirementsInstaller<'a>,
    names: Vec<String>,
    /// Git repositories and source archives, which an installer would build as it fetched them.
    unbuilt: Vec<(Selected, &'a Package)>,
}

impl LockedInstaller<'_> {
    /// `None` for what must be built first.
    fn entry_of(selected: &Selected, package: &Package) -> Result<Option<Entry>, Obstacle> {
        let is_wheel = |place: &str| {
            std::path::Path::new(place)
                .extension()
                .is_some_and(|it| it == "whl")
        };
        let hashes = package.hashes.iter().filter(|it| it.starts_with("sha"));
        let hashes = hashes.cloned().collect();
        let entry = match (&package.source, &package.pin) {
            (Source::Registry { .. }, Pin::Version(version)) => {
                selected.entry(&format!("=={version}"), Some(version), hashes)
            }
            (Source::Url(url), _) if is_wheel(url) => {
                selected.entry(&format!(" @ {url}"), None, hashes)
            }
            (Source::Path(path), _) if !is_wheel(path) => local(path),
            (Source::Git { .. } | Source::Url(_), _) => return Ok(None),
            _ => {
                let reason = format!(
                    "{} is locked to no release, repository or directory",
                    selected.name
                );
                return Err(Obstacle::new(
                    reason,
                    "lock it from a registry or a git repository",
                ));
            }
        };
        // The lockfile is the update's to write, and a line must not smuggle in an option.
        if let Entry::Requirement { text, hashes, .. } = &entry
            && hashes
                .iter()
                .chain([text])
                .any(|it| regex!(r"[\x00-\x1f\\$]|\s-").is_match(it))
        {
            let reason = format!(
                "the lockfile's entry for {} is not a requirement",
                selected.name
            );
            return Err(Obstacle::new(reason, "regenerate the lockfile"));
        }
        Ok(Some(entry))
    }
}

impl Installer for LockedInstaller<'_> {
    fn toolchain(&self) -> String {
        self.inner.toolchain()
    }

    fn selection(&self) -> Vec<String> {
        self.names.clone()
    }

    fn fetch(&mut self, site: &Site) -> Result<(), Halt> {
        for (selected, package) in std::mem::take(&mut self.unbuilt) {
            let (name, wheels) = (selected.name.as_str(), &self.inner.wheels);
            let wheel = match &package.source {
                Source::Git { url, commit } => {
                    let query = selected
                        .subdirectory
                        .as_ref()
                        .map(|it| format!("?subdirectory={it}"));
                    let (url, commit) = (
                        url.trim_start_matches("git+"),
                        commit.as_deref().unwrap_or_default(),
                    );
                    wheels.build_from_git(
                        site,
                        name,
                        &format!("{url}{}#{commit}", query.unwrap_or_default()),
                    )?
                }
                Source::Url(url) => {
                    let unusable = |_| {
                        Obstacle::new(
                            format!("the address of {name} is not a URL"),
                            "regenerate the lockfile",
                        )
                    };
                    let url = Url::parse(url).map_err(unusable)?;
                    let sha256 = package
                        .hashes
                        .iter()
                        .find_map(|it| it.strip_prefix("sha256:"));
                    let archive = Distribution {
                        file_name: url.path().to_owned(),
                        url,
                        sha256: sha256.map(str::to_owned),
                    };
                    wheels.build_archive(site, name, &archive)?
                }
                Source::Registry { .. } | Source::Path(_) => unreachable!("these need no build"),
            };
            let hash = format!(
                "sha256:{}",
                hex::encode(Sha256::digest(fs_err::read(&wheel.path)?))
            );
            let built = Package {
                hashes: vec![hash],
                source: Source::Url(format!("file://{}", wheel.path.display())),
                ..package.clone()
            };
            let entry = Self::entry_of(&selected, &built)?;
            self.inner.entries.extend(entry);
        }
        self.inner.fetch(site)
    }

    fn install(&mut self, site: &Site) -> Result<(), Halt> {
        self.inner.install(site)
    }

    fn environment(&self, site: &Site) -> Result<Environment, Halt> {
        self.inner.environment(site)
    }
}
