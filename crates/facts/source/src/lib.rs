//! Source code and class files, parsed into what they can do. Nothing read here is ever run.
//!
//! - `languages` holds a folder for each language: a front end that lowers its syntax tree, the
//!   way its imports name files, and a table of the library calls that matter.
//! - `model` is the small language that every front end lowers to.
//! - `flow` interprets that model abstractly. It folds constants, follows values from where they
//!   are read to where they are sent or run, and notes when each piece of code runs.

mod flow;
mod languages;
mod library;
mod model;
mod stack;
pub mod syntax;

pub use flow::{Act, Analysis, Fact, Site, Timing};
pub use languages::{Language, ParseError};
pub use library::Library;
