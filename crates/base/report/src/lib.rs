//! One report as terminal text, Markdown, JSON, SARIF or CycloneDX.
//!
//! Names, messages and logs are outside text. Each rendering keeps them from acting as markup.

mod backlog;
mod comment;
mod cyclonedx;
mod json;
mod links;
mod markdown;
mod outline;
mod replay;
mod sarif;
mod testimony;
mod text;

pub use comment::{comment, summary};
pub use cyclonedx::cyclonedx;
pub use json::{json, value as json_value};
pub use links::advisory_page;
pub use markdown::{inline as markdown_text, markdown};
pub use replay::{replay_json, replay_text};
pub use sarif::sarif;
pub use text::{printable, text};
