//! The files in which people declare dependencies. Several lockfile formats share each.

mod cargo_toml;
mod catalogs;
mod composer_json;
mod manifest;
mod package_json;
mod pep508;
mod pyproject;
mod workspace;

pub use cargo_toml::{CargoDependency, CargoToml};
pub(crate) use catalogs::Catalogs;
pub(crate) use composer_json::ComposerJson;
pub use manifest::Manifest;
pub(crate) use package_json::overridden_name;
pub use package_json::{NpmDependency, NpmTable, PackageJson};
pub use pep508::Pep508;
pub(crate) use pyproject::python_id;
pub use pyproject::{PyDependency, PyProject};
pub use workspace::workspace_members;
