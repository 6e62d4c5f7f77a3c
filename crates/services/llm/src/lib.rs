//! Reaches a model's endpoint, with its key and within a spending cap.
//!
//! Only the [`Proxy`] holds the key and opens a connection. An agent in the sandbox and the
//! built-in [`ask`] are both its clients, on a Unix socket.

mod budget;
mod chat;
mod endpoint;
mod fence;
mod proxy;
mod reply;
mod request;

pub use chat::{Prompt, ask};
pub use endpoint::{Endpoint, EndpointError, Protocol};
pub use fence::fenced;
pub use proxy::Proxy;
pub use reply::{json_in, object_schema};

/// What a client is given in place of the key.
pub const NO_KEY: &str = "held-by-bumpgate";
