//! Sends a [`Message`] to a chat service, a webhook or a file.
//!
//! A message is structure and plain text. Only a [`Span::Link`] becomes a link, and nothing
//! becomes a mention, so a caller need not know where its text came from.

mod file;
mod markup;
mod message;
mod parts;
mod service;
mod sink;

pub use file::Format;
pub use message::{Block, Line, Link, Message, Span};
pub use parts::MIN_PART_BYTES;
pub use service::Service;
pub use sink::{Error, Hook, Part, Sink};
