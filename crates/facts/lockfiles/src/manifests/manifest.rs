use bumpgate_core::{Files, RepoPath};

use super::{CargoToml, ComposerJson, PackageJson, PyProject};
use crate::{Declared, Problem, requirements};

/// A kind of manifest that can be read on its own, with no lockfile.
pub struct Manifest {
    claims: fn(&RepoPath) -> bool,
    /// Nothing, when there is no such file.
    pub declared: fn(&dyn Files, &RepoPath) -> Result<Vec<Declared>, Problem>,
}

static MANIFESTS: &[Manifest] = &[
    Manifest {
        claims: |path| path.file_name() == PackageJson::NAME,
        declared: |files, path| {
            Ok(PackageJson::read(files, path)?
                .map(PackageJson::into_declared)
                .unwrap_or_default())
        },
    },
    Manifest {
        claims: |path| matches!(path.file_name(), PyProject::NAME | "Pipfile"),
        declared: |files, path| {
            Ok(PyProject::read(files, path)?
                .map(PyProject::into_declared)
                .unwrap_or_default())
        },
    },
    Manifest {
        claims: |path| path.file_name() == CargoToml::NAME,
        declared: |files, path| {
            Ok(CargoToml::read(files, path)?
                .map(CargoToml::into_declared)
                .unwrap_or_default())
        },
    },
    Manifest {
        claims: |path| path.file_name() == ComposerJson::NAME,
        declared: |files, path| {
            Ok(ComposerJson::read(files, path)?
                .unwrap_or_default()
                .dependencies)
        },
    },
    Manifest {
        claims: |path| requirements::is_named_like_one(path, "in"),
        declared: requirements::declared,
    },
];

impl Manifest {
    pub fn of(path: &RepoPath) -> Option<&'static Self> {
        MANIFESTS.iter().find(|manifest| (manifest.claims)(path))
    }
}
