//! Dependency files as graphs, version order, and the difference between two trees.
//!
//! Everything here reads through [`bumpgate_core::Files`] and does no I/O of its own.

mod diff;
mod format;
mod lockfile;
mod problem;
mod text;
pub mod version;

pub use diff::{Diff, LockfileDiff};
pub use format::{FORMATS, Format};
pub use lockfile::{Lockfile, Package, Pin, Source};
pub use problem::Problem;
pub use text::read_text;
