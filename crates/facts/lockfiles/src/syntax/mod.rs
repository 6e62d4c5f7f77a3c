//! File syntaxes, read with line numbers and without copying their strings.

pub mod json;
mod lines;
mod node;
pub mod toml;
pub mod xml;
pub mod yaml;

pub use lines::Lines;
pub use node::{Node, Value};
