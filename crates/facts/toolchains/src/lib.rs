//! How each package manager fetches, installs and tests a project.
//!
//! Work on a project has two phases. *Fetch* has the network and the user's registry
//! credentials, and runs no code of the project or its dependencies. *Install* and the checks
//! run such code, and have neither. [`Site`] keeps the two apart.

mod browsers;
mod cargo;
mod check;
mod dev_tools;
mod environment;
mod go;
mod halt;
mod manager;
mod maven;
mod node;
mod pins;
mod python;
pub mod relock;
pub mod results;
mod site;
mod tasks;
mod unlocked;
mod usage;

pub use browsers::Browsers;
pub use check::Check;
pub use dev_tools::{DevTool, ToolKind, ToolRun, among_installed, generating_targets};
pub use environment::{Environment, Tool, tools};
pub use halt::{Halt, Obstacle};
pub use manager::{Installer, Manager, Project, Side};
pub use maven::Transitives;
pub use node::{packaging_scripts, without_lints};
pub use pins::release_line_length;
pub use pins::{Fit, Needs, SupportedRange, ToolchainPin};
pub use site::{Conditions, Output, Site, Step};
pub use tasks::{task_settings, test_target};
pub use unlocked::{Unlocked, held_back};
pub use usage::{Watch, Watched};
