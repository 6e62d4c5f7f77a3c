//! The edge of bumpgate: git, HTTP, processes, the sandbox and the clock.

mod beneath;
mod caches;
pub mod clock;
mod disk;
pub mod git;
pub mod grants;
mod home;
pub mod http;
pub mod interrupt;
mod network;
pub mod parallel;
pub mod program;
pub mod sandbox;
mod scratch;
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
pub mod static_build;
pub mod user_file;
mod whole;

pub use beneath::open_beneath;
pub use home::Home;
pub use network::{Network, is_loopback};
pub use scratch::{Scratch, remove_all};
pub use whole::write_whole;
