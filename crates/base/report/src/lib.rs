//! One report as terminal text, Markdown or JSON.
//!
//! Names, messages and logs are outside text. Each rendering keeps them from acting as markup.

mod json;
mod markdown;
mod outline;
mod text;

pub use json::json;
pub use markdown::markdown;
pub use text::{printable, text};
