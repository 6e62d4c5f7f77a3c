use std::fmt;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::{AdvisorySummary, PackageRef, RepoPath, Rule};

/// What a finding does to the verdict, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Effect {
    Note,
    Wait,
    Review,
    Block,
}

impl Effect {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Wait => "wait",
            Self::Review => "review",
            Self::Block => "block",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: Rule,
    pub effect: Effect,
    /// One line that starts in lower case and has no full stop, like a compiler's.
    pub message: String,
    /// What the reader should do about it, in the same style.
    pub next_step: String,
    pub package: Option<PackageRef>,
    pub advisory: Option<AdvisorySummary>,
    pub locations: Vec<Location>,
    /// Places inside the package that the finding is about.
    pub evidence: Vec<Evidence>,
    pub excerpt: Option<Excerpt>,
    /// When a `wait` ends by itself, where that is known.
    pub until: Option<SystemTime>,
}

impl Finding {
    pub fn new(
        rule: Rule,
        effect: Effect,
        message: impl Into<String>,
        next_step: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            effect,
            message: message.into(),
            next_step: next_step.into(),
            package: None,
            advisory: None,
            locations: Vec::new(),
            evidence: Vec::new(),
            excerpt: None,
            until: None,
        }
    }

    pub fn about(mut self, package: PackageRef) -> Self {
        self.package = Some(package);
        self
    }

    pub fn at(mut self, location: Location) -> Self {
        self.locations.push(location);
        self
    }
}

/// A place in the user's repository, at the head.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: RepoPath,
    /// Counted from 1.
    pub line: Option<u32>,
    /// The text of that line, for a snippet. The flow that builds the report fills it in.
    #[serde(skip)]
    pub source: Option<String>,
}

impl Location {
    pub fn new(file: RepoPath, line: impl Into<Option<u32>>) -> Self {
        Self {
            file,
            line: line.into(),
            source: None,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => self.file.fmt(f),
        }
    }
}

/// A place inside a package's archive. All of it is outside text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Evidence {
    /// The path below the archive's top folder.
    pub file: RepoPath,
    /// Counted from 1. A binary file has none.
    pub line: Option<u32>,
    /// The code at that place, cut to fit one line of a report.
    pub quote: Option<String>,
    /// What happens there, such as "reads the whole environment".
    pub label: String,
}

/// The lines of a log that explain a failure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    /// Where the whole log is kept.
    pub log: PathBuf,
}
