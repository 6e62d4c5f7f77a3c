//! What a package manager left in `node_modules`, and whether that is what the lockfile says.

use std::fs;
use std::path::{Path, PathBuf};

use bumpgate_core::Ecosystem;
use bumpgate_lockfiles::{Package, Pin, Source, version};
use serde::Deserialize;
use serde_json::Value;

use super::scripts;
use crate::{Obstacle, Side, Site};

const INSTALL_SCRIPTS: &[&str] = &["preinstall", "install", "postinstall"];
/// What an install runs in the project itself, after those.
const PREPARE_SCRIPTS: &[&str] = &["prepublish", "preprepare", "prepare", "postprepare"];

/// The parts of an installed package.json that matter here, whatever type they have.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Installed {
    pub(super) name: Value,
    pub(super) version: Value,
    scripts: Value,
    bundle_dependencies: Value,
    bundled_dependencies: Value,
}

impl Installed {
    pub(super) fn read(site: &Site, directory: &Path) -> Option<Self> {
        let bytes = site.read(&directory.join("package.json"))?;
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).ok()
    }

    /// Every copy of every dependency, hoisted, nested, or in pnpm's or bun's virtual store.
    pub(super) fn all(site: &Site, side: &Side) -> Vec<(PathBuf, Self)> {
        let members = scripts::members(side.project).map(bumpgate_core::RepoPath::parent);
        let roots = members.chain([side.project.directory.clone()]);
        let mut pending: Vec<_> = roots
            .map(|it| site.path(&it).join("node_modules"))
            .collect();
        let mut all = Vec::new();
        while let Some(parent) = pending.pop() {
            for directory in subdirectories(&parent) {
                let name = directory.file_name().unwrap_or_default().to_string_lossy();
                if name.starts_with('@') {
                    pending.push(directory);
                } else if [".pnpm", ".bun"].contains(&&*name) {
                    pending.extend(subdirectories(&directory).map(|it| it.join("node_modules")));
                } else if let Some(package) = Self::read(site, &directory) {
                    if !package.bundles_others() {
                        pending.push(directory.join("node_modules"));
                    }
                    all.push((directory, package));
                }
            }
        }
        all
    }

    fn bundles_others(&self) -> bool {
        let lists = [&self.bundle_dependencies, &self.bundled_dependencies];
        lists
            .iter()
            .any(|list| **list == true || list.get(0).is_some())
    }

    pub(super) fn has(&self, script: &str) -> bool {
        self.scripts[script].is_string()
    }

    /// Whether installing it as a dependency runs anything.
    pub(super) fn is_built(&self, directory: &Path) -> bool {
        INSTALL_SCRIPTS.iter().any(|it| self.has(it)) || directory.join("binding.gyp").exists()
    }

    /// The name and body of each script that an install runs in the project itself, in order.
    pub(super) fn lifecycle_scripts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let names = INSTALL_SCRIPTS.iter().chain(PREPARE_SCRIPTS);
        names.filter_map(|name| Some((*name, self.scripts[name].as_str()?)))
    }
}

/// Without links, which lead to a copy that is listed elsewhere or out of the project.
fn subdirectories(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = (!parent.is_symlink()).then(|| fs::read_dir(parent).ok());
    let entries = entries.flatten().into_iter().flatten().flatten();
    entries
        .filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|it| it.path())
}

pub(super) fn is_same(installed: &str, locked: &str) -> bool {
    version::compare(Ecosystem::Npm, installed, locked).is_none_or(std::cmp::Ordering::is_eq)
}

fn release(package: &Package) -> Option<&str> {
    match (&package.pin, &package.source) {
        (Pin::Version(version), Source::Registry { .. }) => Some(version),
        _ => None,
    }
}

/// Each copy of a changed package has one of its locked versions.
pub(super) fn confirm_changed<'a>(
    side: &Side,
    installed: impl IntoIterator<Item = &'a Installed>,
) -> Result<(), Obstacle> {
    for copy in installed {
        let name = side.changed.iter().find(|it| copy.name == it.as_str());
        let (Some(name), Some(version)) = (name, copy.version.as_str()) else {
            continue;
        };
        let packages = side.project.lockfile.packages.iter();
        let mut locked = packages.filter(|it| it.id.name == *name).peekable();
        if let Some(first) = locked.peek().map(|it| it.pin.as_str())
            && !locked.any(|it| release(it).is_none_or(|locked| is_same(version, locked)))
        {
            return Err(Obstacle::not_as_locked(name.as_str(), first, Some(version)));
        }
    }
    Ok(())
}

/// Each manifest finds the locked version of what it asks for, where Node.js would look.
pub(super) fn confirm_declared(site: &Site, side: &Side) -> Result<(), Obstacle> {
    let lockfile = &side.project.lockfile;
    for declared in &lockfile.declared {
        let (file, name) = (&declared.location.file, declared.id.name.as_str());
        let package = declared
            .resolution
            .package()
            .map(|it| &lockfile.packages[it]);
        let Some(locked) = package
            .and_then(release)
            .filter(|_| file.file_name() == "package.json")
        else {
            continue;
        };
        let mut places = file
            .parent()
            .ancestors()
            .map(|it| site.path(&it).join("node_modules"));
        let installed = places.find_map(|it| Installed::read(site, &it.join(name)));
        let version = installed.as_ref().and_then(|it| it.version.as_str());
        let is_required = || {
            let manifest = scripts::manifest(side.files, file).unwrap_or_default();
            let lists = |kind: &str| manifest[kind][name].is_string();
            (lists("dependencies") || lists("devDependencies")) && !lists("optionalDependencies")
        };
        if !version.is_some_and(|it| is_same(it, locked))
            && (installed.is_none() || version.is_some())
            && is_required()
        {
            return Err(Obstacle::not_as_locked(name, locked, version));
        }
    }
    Ok(())
}
