//! Node.js projects.

mod npm;
mod runtime;
mod scripts;

pub(crate) use npm::Npm;
use runtime::Node;

use crate::Tool;

pub(crate) const TOOL: Tool = Tool {
    name: "Node.js",
    formats: &["package-lock"],
    programs: &["node", "npm", "npx"],
    locate: || Node::locate().map(|node| (node.toolchain(), node.environment())),
};
