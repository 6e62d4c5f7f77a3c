//! Compares the files of two releases and reports what the new one newly does.
//!
//! Nothing in a release is ever run.

mod difference;
mod hooks;
mod imports;
mod news;
mod quote;
mod reach;
mod rules;

use std::cmp::Reverse;

use bumpgate_core::{Ecosystem, Effect, Evidence, Files, Finding, RepoPath, Rule};
use bumpgate_source::Library;

use self::difference::Difference;
pub use self::imports::imported;
use self::news::News;

/// Two unpacked releases of one package.
///
/// Paths start below the archive's top folder: `package.json`, `setup.py`, `Cargo.toml`, `go.mod`,
/// `action.yml`. A wheel and a jar have no top folder.
#[derive(Clone, Copy)]
pub struct Releases<'a> {
    pub ecosystem: Ecosystem,
    /// `None` for a package with no predecessor.
    pub old: Option<&'a dyn Files>,
    pub new: &'a dyn Files,
    /// The package has been published for long. It only matters when there is no predecessor.
    pub long_established: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ContentReport {
    /// Worst first.
    pub signals: Vec<Signal>,
    /// New or changed source files that could not be parsed.
    pub unparsed: Vec<Unparsed>,
    /// The new release runs code by being installed or built, or at every start of the runtime.
    pub has_hook: bool,
}

/// One thing that the new release newly does.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub rule: Rule,
    pub effect: Effect,
    /// Has no subject, since the finding names the package: "adds a `postinstall` hook".
    pub message: String,
    pub next_step: String,
    pub evidence: Vec<Evidence>,
    /// Whether it is telling enough to turn a metadata note, such as a new publisher, into a
    /// review. A rebuilt binary, or a file that does not parse, is not.
    pub corroborates: bool,
}

impl From<Signal> for Finding {
    fn from(signal: Signal) -> Self {
        Self {
            evidence: signal.evidence,
            ..Self::new(signal.rule, signal.effect, signal.message, signal.next_step)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unparsed {
    pub file: RepoPath,
    pub reason: String,
}

/// What `releases.new` does that `releases.old` did not.
pub fn compare(releases: &Releases<'_>) -> ContentReport {
    let library = Library::default();
    let hooks = hooks::of(releases.ecosystem, releases.new);
    let difference = Difference::between(releases, &library);
    let news = News::find(releases, &difference, &hooks, &library);
    let mut signals = rules::apply(&rules::Case {
        releases,
        difference: &difference,
        hooks: &hooks,
        news: &news,
    });
    signals.sort_by_key(|signal| Reverse(signal.effect));
    ContentReport {
        signals,
        unparsed: difference.unparsed,
        has_hook: !hooks.is_empty(),
    }
}
