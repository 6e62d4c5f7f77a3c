//! Release metadata and archives, from the registries that the user has configured.

mod client;
mod environment;
mod error;
mod netrc;
pub mod pypi;
mod settings;

pub use client::Client;
pub use environment::Environment;
pub use error::Error;
