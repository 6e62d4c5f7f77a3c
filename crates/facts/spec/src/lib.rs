//! The format of a spec: `specs/NAME.md`, with YAML front matter. No I/O.

mod draft;
mod name;
mod parse;

use std::collections::BTreeMap;

use bumpgate_core::{Files, Location, PathPattern, RepoPath};
use bumpgate_lockfiles::read_text;
pub use draft::{draft, template};
pub use name::Name;
use serde::Deserialize;

/// The key of the line by which a commit names its spec.
pub const TRAILER: &str = "Spec";

#[derive(Clone, Debug)]
pub struct Spec {
    pub name: Name,
    /// The SHA-256 of `text`.
    pub revision: String,
    /// The whole file, with no byte-order mark and no carriage return.
    pub text: String,
    /// One line.
    pub title: String,
    pub status: Status,
    pub risk: Option<Risk>,
    /// `None` leaves every path open.
    pub footprint: Option<Vec<PathPattern>>,
    pub rollback: Option<String>,
    /// Why each new dependency is needed, by its name.
    pub reasons: BTreeMap<String, String>,
    /// One at least, if it is ready.
    pub criteria: Vec<Criterion>,
}

/// What a person types. Whether a spec has shipped follows from the proofs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Draft,
    Ready,
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    Low,
    Standard,
    High,
    Critical,
}

#[derive(Clone, Debug)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    pub shown_by: ShownBy,
    /// It must also fail without the change.
    pub is_reproduction: bool,
    pub line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ShownBy {
    /// The name of one of the project's checks.
    Check(String),
    /// A shell command.
    Test(String),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {reason}")]
pub struct Malformed {
    pub place: Location,
    pub reason: String,
}

impl Spec {
    /// `None` when there is no such file.
    pub fn read(files: &dyn Files, name: &Name) -> Option<Result<Self, Malformed>> {
        let text = read_text(files, &name.path()).map_err(|problem| Malformed {
            place: problem.location,
            reason: problem.reason,
        });
        Some(text.transpose()?.and_then(|it| Self::parse(name, &it)))
    }

    /// Every Markdown file in the directory of specs, but its README and those with no front matter.
    pub fn read_all(files: &dyn Files) -> Vec<Result<Self, Malformed>> {
        let is_prose = |path: &RepoPath| matches!(read_text(files, path), Ok(Some(it)) if !has_front_matter(&it));
        let paths = files
            .paths()
            .iter()
            .filter(|it| name::stem_of(it).is_some() && !is_prose(it));
        let read = |path: &RepoPath| match name::stem_of(path)?.parse() {
            Ok(name) => Self::read(files, &name),
            Err(reason) => Some(Err(Malformed {
                place: Location::new(path.clone(), None),
                reason,
            })),
        };
        paths.filter_map(read).collect()
    }

    /// Whether the footprint has this very path, and not only a pattern that covers it. That is
    /// how its author lets a change edit a test or a check's script.
    pub fn names(&self, path: &RepoPath) -> bool {
        let mut patterns = self.footprint.iter().flatten();
        patterns.any(|it| it.as_str() == path.as_str())
    }

    pub fn covers(&self, path: &RepoPath) -> bool {
        let covers = |patterns: &Vec<PathPattern>| patterns.iter().any(|it| it.covers(path));
        self.footprint.as_ref().is_none_or(covers)
    }
}

/// Whether a file is meant as a spec. Projects keep other Markdown in a directory of that name.
pub fn is_spec(files: &dyn Files, path: &RepoPath) -> bool {
    let Some(name) = Name::of_path(path) else {
        return false;
    };
    let text = read_text(files, path).ok().flatten().unwrap_or_default();
    let has_criteria = || text.lines().any(|it| it.starts_with("criteria:"));
    // YAML has other ways to write that key.
    let is_ready = || Spec::parse(&name, &text).is_ok_and(|it| it.status == Status::Ready);
    has_front_matter(&text) && (has_criteria() || is_ready())
}

fn has_front_matter(text: &str) -> bool {
    text.trim_start().starts_with("---")
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Ready => "ready",
            Self::Blocked => "blocked",
        }
    }
}

impl ShownBy {
    pub fn as_str(&self) -> &str {
        let (Self::Check(text) | Self::Test(text)) = self;
        text
    }
}
