//! The files in which people declare dependencies. Several lockfile formats share each.

mod catalogs;
mod package_json;
mod workspace;

pub(crate) use catalogs::Catalogs;
pub(crate) use package_json::overridden_name;
pub use package_json::{NpmDependency, NpmTable, PackageJson};
pub use workspace::workspace_members;
