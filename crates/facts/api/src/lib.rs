//! The API of a release, what changed in it, and the lines of a project that use it. No I/O.
//!
//! - A [`Language`] is a thin front end. It lowers each file of a release to [`Symbol`]s, and each
//!   file of a project to [`Use`]s. Both name things by [`Path`], and neither follows one.
//! - `resolve` follows a path through re-exports, inheritance and calls.
//! - `scan` chooses the project files that are worth parsing.
//! - `judge` follows each use in the old and the new [`Surface`] side by side. Where they part, the
//!   line is broken. `arguments` does the same for the arguments of a call.
//! - `imports` says which of a project's own files a file imports.
//! - `difference` compares two surfaces with no project in mind.

mod arguments;
mod change;
mod difference;
mod imports;
mod judge;
mod languages;
mod path;
mod resolve;
mod scan;
mod surface;
mod trail;
mod uses;

pub use change::{Change, Declaration};
pub use difference::difference;
pub use imports::{OwnImport, OwnImports};
pub use judge::{Hit, Impact, Unanalysed};
pub use languages::javascript::syntax::parse as parse_script;
pub use languages::{Language, Reader, Update, language_of};
pub use path::{Argument, Call, Path, Step};
pub use resolve::{Found, Lookup};
pub use surface::{
    Floor, Format, Kind, Parameter, Passing, Place, Signature, Surface, Symbol, Visibility,
};
pub use uses::{Certainty, FileUses, Relays, Role, Use};
