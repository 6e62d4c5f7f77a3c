//! When each file of a release runs.

use bumpgate_core::{Ecosystem, Files, RepoPath};
use bumpgate_source::{Analysis, Language, Site, Timing};

use super::hooks::{self, Code, Hook};

/// The language of a file that holds code which can run.
pub(super) fn language(path: &RepoPath, bytes: &[u8]) -> Option<Language> {
    let is_declaration = [".d.ts", ".d.mts", ".d.cts"]
        .iter()
        .any(|it| path.as_str().ends_with(it));
    Language::of(path, bytes).filter(|_| !is_declaration)
}

/// Tests, examples, documents and the project's own tooling.
pub(super) fn is_aside(path: &RepoPath) -> bool {
    const FOLDERS: [&str; 16] = [
        "test",
        "tests",
        "__tests__",
        "testdata",
        "spec",
        "fixtures",
        "__fixtures__",
        "example",
        "examples",
        "demo",
        "doc",
        "docs",
        "bench",
        "benches",
        "benchmarks",
        ".github",
    ];
    let name = path.file_name();
    let is_test = name.ends_with("_test.go") || name.contains(".test.") || name.contains(".spec.");
    // A Java package may be called anything.
    let is_class = path.extension() == Some("class");
    !is_class
        && (is_test
            || path
                .parent()
                .as_str()
                .split('/')
                .any(|it| FOLDERS.contains(&it)))
}

/// Whether importing the package, or the file, runs the file's top level.
fn is_importable(ecosystem: Ecosystem, path: &RepoPath, language: Language) -> bool {
    let top = path.as_str().split('/').next().unwrap_or_default();
    let is_tooling = ["scripts", "tools", "bin", "ci"].contains(&top)
        || path.as_str().contains(".data/scripts/");
    match (ecosystem, language) {
        (Ecosystem::Pypi, Language::Python) => !is_tooling && path.file_name() != "__main__.py",
        (Ecosystem::Cargo, Language::Rust)
        | (Ecosystem::Golang, Language::Go)
        | (Ecosystem::Maven, Language::JavaClass) => true,
        _ => false,
    }
}

pub(super) struct Reach<'a> {
    pub(super) ecosystem: Ecosystem,
    pub(super) files: &'a dyn Files,
    pub(super) analysis: Analysis<'a>,
}

impl Reach<'_> {
    pub(super) fn run_hooks(&mut self, hooks: &[Hook]) {
        for hook in hooks {
            let site = Site {
                file: hook.file.clone(),
                position: hook.position,
            };
            match &hook.code {
                Code::Script(language, code) => {
                    (self.analysis).run_snippet(code, *language, &site, Timing::Install);
                }
                Code::File(language, file) => {
                    self.analysis.call_all(file, *language, Timing::Install);
                }
                Code::Elsewhere(_) | Code::Unreadable(_) => {}
            }
        }
    }

    /// Follows what importing the package loads, where a manifest says what that is.
    pub(super) fn run_entry_points(&mut self) {
        if self.ecosystem == Ecosystem::Npm {
            for (entry, language) in hooks::npm::entry_points(self.files) {
                self.analysis.load(&entry, language, Timing::Import);
            }
        }
    }

    /// Follows `sources`, and whatever they reach, at import and when called.
    pub(super) fn run_sources(&mut self, sources: &[(RepoPath, Language)]) {
        // A compiled library installs no script, so one that no hook reaches is its own CI's.
        let is_compiled = matches!(self.ecosystem, Ecosystem::Golang | Ecosystem::Cargo);
        let (aside, proper): (Vec<_>, Vec<_>) = sources.iter().partition(|(path, language)| {
            is_aside(path) || (is_compiled && *language == Language::Shell)
        });
        for (path, language) in &proper {
            if is_importable(self.ecosystem, path, *language) {
                self.analysis.load(path, *language, Timing::Import);
            }
        }
        for (path, language) in proper {
            self.analysis.call_all(path, *language, Timing::Called);
        }
        for (path, language) in aside {
            if self.analysis.has_reached(path, *language) {
                self.analysis.call_all(path, *language, Timing::Called);
            }
        }
    }
}
