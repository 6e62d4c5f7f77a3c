//! The advisories that an update brings, clears or leaves.

mod hit;
mod repeats;
mod update;

pub use hit::{Hit, Survey};
pub use repeats::drop_repeats;
pub use update::{assess, assess_with};

/// This stage's name in a report's coverage.
pub const CHECK: &str = "advisories";
