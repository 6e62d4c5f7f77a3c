//! Where a project's modules are by Cargo's conventions, so that no other file has to be parsed.
//!
//! A module is named by the folder that would hold its own modules.

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::manifests::CargoToml;

use super::attributes::is_listed;

/// The files that may hold the items of this module.
pub(super) fn files_of(folder: &RepoPath) -> impl Iterator<Item = RepoPath> + use<> {
    let inside = ["mod.rs", "lib.rs", "main.rs"].map(|it| folder.child(it));
    let beside = RepoPath::new(&format!("{}.rs", folder.as_str()));
    beside.into_iter().chain(inside)
}

fn is_root(file: &RepoPath) -> bool {
    is_listed("lib.rs main.rs build.rs", file.file_name())
        || is_listed("bin tests examples benches", file.parent().file_name())
}

pub(super) fn own_folder(file: &RepoPath) -> RepoPath {
    let stem = RepoPath::new(file.as_str().trim_end_matches(".rs"));
    let stem = stem.filter(|_| !is_root(file) && file.file_name() != "mod.rs");
    stem.unwrap_or_else(|| file.parent())
}

/// What `crate` means in `file`.
pub(super) fn root_folder(project: &dyn Files, file: &RepoPath) -> RepoPath {
    let has_root = |it: &RepoPath| {
        ["lib.rs", "main.rs"]
            .iter()
            .any(|root| project.contains(&it.child(root)))
    };
    let nearest = file.parent().ancestors().find(has_root);
    nearest
        .filter(|_| !is_root(file))
        .unwrap_or_else(|| file.parent())
}

/// False for a file that no module could declare without `#[path]`, which is most likely a fixture.
pub(super) fn may_be_compiled(project: &dyn Files, file: &RepoPath) -> bool {
    let folder = file.parent();
    is_root(file)
        || folder.file_name() == "src"
        || files_of(&folder)
            .chain([folder.child(CargoToml::NAME)])
            .any(|it| project.contains(&it))
}
