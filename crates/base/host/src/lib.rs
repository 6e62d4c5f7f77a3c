//! The edge of bumpgate: git, HTTP, processes, the sandbox and the clock.

pub mod clock;
mod home;
pub mod http;
mod network;

pub use home::Home;
pub use network::{Network, is_loopback};
