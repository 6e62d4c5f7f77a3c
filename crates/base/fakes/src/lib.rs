//! Stand-ins for outside services, on loopback. Only tests depend on this crate.

#![expect(clippy::unwrap_used, reason = "a fake that fails should fail its test")]

pub mod atlassian;
pub mod chat;
pub mod forge;
#[cfg(feature = "fuzz")]
pub mod fuzz;
pub mod helm;
#[cfg(feature = "hosting")]
pub mod hosting;
pub mod http;
pub mod model;
pub mod oci;
pub mod osv;
pub mod registry;
