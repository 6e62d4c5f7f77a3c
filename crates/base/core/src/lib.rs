//! The vocabulary of bumpgate: packages, changes, findings, coverage and the verdict.
//!
//! Nothing here does I/O or knows a wire format.

mod advisory;
mod change;
mod component;
mod coverage;
mod edit;
mod files;
mod finding;
mod memo;
mod package;
mod path;
mod pattern;
mod progress;
mod report;
mod rule;
mod testimony;
mod verdict;
mod wording;

pub use advisory::{AdvisorySummary, Severity};
pub use change::{Change, Exercise, Movement};
pub use component::{Component, Origin};
pub use coverage::{Coverage, Status};
pub use edit::{Edit, Edited};
pub use files::{Files, MAX_FILE_BYTES, MemoryFiles, ReadError};
pub use finding::{Effect, Evidence, Excerpt, Finding, Location};
pub use memo::Memo;
pub use package::{Ecosystem, PackageId, PackageName, PackageRef};
pub use path::RepoPath;
pub use pattern::PathPattern;
pub use progress::{Progress, Silent};
pub use report::{Assessment, Replayed, Report, Revisions, Subject};
pub use rule::Rule;
pub use testimony::{Account, Mention, MentionKind, Search, Testimony};
pub use verdict::Verdict;
pub use wording::{abridged, clipped, counted};
