//! Node.js projects.

mod bun;
mod bundled;
mod client;
mod guard;
mod installed;
mod lifecycle;
mod npm;
mod npmrc;
mod pnpm;
mod runtime;
mod scripts;
mod workspace;
mod yaml_settings;
mod yarn_berry;
mod yarn_classic;

pub(crate) use bun::Bun;
pub use bundled::without_lints;
pub(crate) use guard::Guard;
pub(crate) use npm::Npm;
pub(crate) use npmrc::has_own_registry;
pub(crate) use pnpm::Pnpm;
use runtime::Node;
pub use scripts::packaging_scripts;
pub(crate) use yarn_berry::YarnBerry;
pub(crate) use yarn_classic::YarnClassic;

use crate::{Tool, pins};

pub(crate) const TOOL: Tool = Tool {
    name: "Node.js",
    formats: &["package-lock", "pnpm", "yarn-classic", "yarn-berry", "bun"],
    programs: &["node", "npm", "npx"],
    runtime: &pins::NODE,
    locate: || Node::locate().map(|node| (node.toolchain(), node.environment())),
};

/// The command of a project's package manager. `None` for another ecosystem's.
pub(crate) fn client_of(project: &crate::Project) -> Option<&'static str> {
    match project.lockfile.format.name {
        "package-lock" => Some("npm"),
        "pnpm" => Some("pnpm"),
        "yarn-classic" | "yarn-berry" => Some("yarn"),
        "bun" => Some("bun"),
        _ => None,
    }
}

/// The project's own directory, then its workspace members'.
pub(crate) fn package_directories(
    project: &crate::Project,
) -> impl Iterator<Item = bumpgate_core::RepoPath> {
    let members = scripts::members(project).map(bumpgate_core::RepoPath::parent);
    std::iter::once(project.directory.clone()).chain(members)
}
