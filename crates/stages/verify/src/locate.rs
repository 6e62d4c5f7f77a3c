//! The line of the project that a failure points at.

use bumpgate_core::{Files, Location, RepoPath};
use bumpgate_toolchains::results::Failure;

/// A compiler error's line, or the innermost of the project's frames.
///
/// A failed assertion is where a test noticed, not where the update broke something, and the
/// excerpt already shows it. So a test's line counts only where it raised some other error.
pub(crate) fn locate(
    files: &dyn Files,
    directory: &RepoPath,
    failure: &Failure,
) -> Option<Location> {
    let resolve = |(path, line): &(String, u32)| {
        let candidates = [directory.join(path), RepoPath::new(path)];
        let file = candidates
            .into_iter()
            .flatten()
            .find(|it| files.contains(it))?;
        Some(Location::new(file, *line))
    };
    let innermost = failure.frames.iter().find_map(resolve)?;
    let detail = failure.detail.to_lowercase();
    let asserts = ["assert", "expect", "did not raise"]
        .iter()
        .any(|word| detail.contains(word));
    // Rust keeps tests in its source files.
    let is_test = is_test_file(&innermost.file) || innermost.file.extension() == Some("rs");
    (failure.is_diagnostic || !(asserts && is_test)).then_some(innermost)
}

fn is_test_file(path: &RepoPath) -> bool {
    let mut words = path.as_str().split(['/', '.', '_', '-']);
    words.any(|word| ["test", "tests", "spec", "specs"].contains(&word) || word.ends_with("Test"))
}
