//! Accounts for the dependency files of a tree that no reader took.

use std::collections::HashSet;

use bumpgate_core::{Assessment, Ecosystem, Files, PackageId, RepoPath, Status};
use bumpgate_exposure::CHECK;
use bumpgate_lockfiles::manifests::Manifest;
use bumpgate_lockfiles::{Format, Lockfile, is_dependency_file};

use crate::directory::Directory;

const OR_IGNORE: &str = "or list it in an `.ignore` file";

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
            None if is_dependency_file(path) && !is_spoken_for(path) => Some(unsupported(path)),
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
    let declared = match (manifest.declared)(files, path) {
        Ok(declared) => declared,
        Err(problem) => return Some(problem.to_gap()),
    };
    // A frozen `requirements.txt` names no manifest, but covers one whose packages it has.
    let is_frozen = |lockfile: &Lockfile| {
        let has = |id: &PackageId| lockfile.packages.iter().any(|package| package.id == *id);
        lockfile.path.below(&path.parent()).is_some()
            && (declared.iter()).any(|it| it.id.ecosystem == Ecosystem::Pypi && has(&it.id))
    };
    (!declared.is_empty() && !lockfiles.iter().any(is_frozen)).then(|| {
        let reason = "no lockfile says which versions its dependencies have";
        Status::gap(reason, format!("lock them, {OR_IGNORE}"))
    })
}

/// A lockfile surely holds dependencies. A build script or a tool's settings may hold none.
fn unsupported(path: &RepoPath) -> Status {
    let name = path.file_name();
    let reason = "bumpgate cannot read this kind of file";
    if name.contains(".lock") || name.contains("-lock") || name.ends_with(".resolved") {
        Status::gap(reason, format!("scan an SBOM made from it, {OR_IGNORE}"))
    } else {
        Status::unavailable(reason)
    }
}
