//! The files in which people declare dependencies. Several lockfile formats share each.

mod package_json;
mod workspace;

pub use package_json::{NpmDependency, NpmTable, PackageJson};
pub use workspace::workspace_members;
