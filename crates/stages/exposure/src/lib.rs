//! The advisories that an update brings, clears or leaves.

mod hit;
mod update;

pub use hit::{Hit, Survey};
pub use update::{assess, assess_with};

/// This stage's name in a report's coverage.
pub const CHECK: &str = "advisories";
