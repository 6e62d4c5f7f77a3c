//! Accounts for the dependency files of a tree that no reader took.

use std::collections::HashSet;

use bumpgate_core::{Assessment, Ecosystem, Files, PackageId, RepoPath, Status};
use bumpgate_exposure::CHECK;
use bumpgate_lockfiles::manifests::{Manifest, PyProject};
use bumpgate_lockfiles::{Format, Lockfile, Problem, is_dependency_file};

use crate::directory::Directory;

const OR_IGNORE: &str = "or list it in an `.ignore` file";

/// Files with no reader that often name no package, or none that OSV could know.
const SETTINGS: &[&str] = &[
    ".gitmodules",
    "MODULE.bazel",
    "deno.json",
    "deno.jsonc",
    "flake.nix",
    "global.json",
    "go.sum",
    "gradle-wrapper.properties",
    "settings.gradle",
    "settings.gradle.kts",
    "setup.cfg",
];

pub(crate) fn cover(directory: &Directory, lockfiles: &[Lockfile], found: &mut Assessment) {
    for error in directory.errors() {
        let next_step = format!("make it readable, {OR_IGNORE}");
        found.cover(CHECK, "the directory tree", Status::gap(error, next_step));
    }
    let owned: HashSet<_> = lockfiles.iter().flat_map(|it| &it.manifests).collect();
    let failed: Vec<_> = (found.coverage.iter().filter(|it| it.status.is_gap()))
        .filter_map(|it| RepoPath::new(&it.subject))
        .collect();
    // A damaged lockfile's gap already speaks for its manifests.
    let is_spoken_for = |path: &RepoPath| {
        let may_own = |it| Format::of(it).is_some_and(|format| (format.may_own)(it, path));
        owned.contains(path) || Format::of(path).is_some() || failed.iter().any(may_own)
    };
    for path in directory.paths() {
        let status = match Manifest::of(path) {
            Some(manifest) if !is_spoken_for(path) => {
                unlocked(directory, manifest, path, lockfiles)
            }
            None if is_dependency_file(path) && !is_spoken_for(path) => {
                Some(unsupported(path, lockfiles))
            }
            _ => None,
        };
        if let Some(status) = status {
            found.cover(CHECK, path, status);
        }
    }
}

fn unlocked(
    files: &dyn Files,
    manifest: &Manifest,
    path: &RepoPath,
    lockfiles: &[Lockfile],
) -> Option<Status> {
    let wanted = match Wanted::read(files, manifest, path) {
        Ok(wanted) => wanted,
        Err(problem) => return Some(problem.to_gap()),
    };
    // A frozen `requirements.txt` names no manifest, but covers one whose packages it has.
    let frozen: HashSet<_> = (lockfiles.iter())
        .filter(|it| it.path.below(&path.parent()).is_some())
        .flat_map(|it| it.packages.iter().map(|package| &package.id))
        .filter(|id| id.ecosystem == Ecosystem::Pypi)
        .collect();
    let is_covered = match wanted {
        Wanted::All(ids) => ids.iter().all(|id| frozen.contains(id)),
        Wanted::Some(ids) => ids.iter().any(|id| frozen.contains(id)),
        Wanted::Computed => !frozen.is_empty(),
    };
    (!is_covered).then(|| {
        let reason = "no lockfile says which versions its dependencies have";
        let next_step =
            format!("lock them, use `--no-ignore` if the lockfile is ignored, {OR_IGNORE}");
        Status::gap(reason, next_step)
    })
}

/// What a list of pins must hold to stand for a manifest.
enum Wanted {
    All(Vec<PackageId>),
    /// Each is optional, conditional or for development.
    Some(Vec<PackageId>),
    /// The build backend works them out.
    Computed,
}

impl Wanted {
    fn read(files: &dyn Files, manifest: &Manifest, path: &RepoPath) -> Result<Self, Problem> {
        if !matches!(path.file_name(), PyProject::NAME | "Pipfile") {
            let declared = (manifest.declared)(files, path)?.into_iter();
            return Ok(Self::All(declared.map(|it| it.id).collect()));
        }
        // No lockfile pins a build backend, so that is not asked for.
        let project = PyProject::read(files, path)?.unwrap_or_default();
        let (mut needed, mut others) = (Vec::new(), Vec::new());
        for it in project.dependencies {
            if it.conditional || it.optional || it.declared.dev {
                others.push(it.declared.id);
            } else {
                needed.push(it.declared.id);
            }
        }
        Ok(match (needed.is_empty(), others.is_empty()) {
            (true, _) if project.dynamic => Self::Computed,
            (true, false) => Self::Some(others),
            _ => Self::All(needed),
        })
    }
}

/// A gap, unless the file may hold no package or one that was read stands for it.
fn unsupported(path: &RepoPath, lockfiles: &[Lockfile]) -> Status {
    let name = path.file_name();
    let ecosystem = match name {
        "build.gradle" | "build.gradle.kts" => Some(Ecosystem::Maven),
        "setup.py" | "environment.yml" | "environment.yaml" => Some(Ecosystem::Pypi),
        _ if name == "Gemfile" || path.extension() == Some("gemspec") => Some(Ecosystem::Gem),
        _ => None,
    };
    let stands_for_it = |lockfile: &Lockfile| {
        let mut directory = lockfile.path.parent();
        if directory.file_name() == "gradle" {
            directory = directory.parent();
        }
        (path.below(&directory).is_some() || lockfile.path.below(&path.parent()).is_some())
            && (lockfile.packages.iter()).any(|it| Some(it.id.ecosystem) == ecosystem)
    };
    let reason = "bumpgate cannot read this kind of file";
    if SETTINGS.contains(&name) || lockfiles.iter().any(stands_for_it) {
        Status::unavailable(reason)
    } else {
        Status::gap(reason, format!("scan an SBOM made from it, {OR_IGNORE}"))
    }
}
