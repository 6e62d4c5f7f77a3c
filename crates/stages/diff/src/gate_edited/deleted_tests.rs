use bumpgate_core::{Files, Finding, RepoPath, counted};
use bumpgate_lockfiles::is_vendored;

use crate::{Update, abridged};

const DIRECTORIES: [&str; 4] = ["test", "tests", "__tests__", "spec"];
const LANGUAGES: &str = "js jsx cjs mjs ts tsx cts mts py rs go rb php java kt sh";

/// A test that moves, unedited, to where it is still a test is not deleted.
pub(super) fn check(update: &Update) -> Option<Finding> {
    let tests = || update.changed.iter().filter(|path| is_test(path));
    let content = |files: &dyn Files, path| files.read(path).ok().flatten();
    let mut deleted: Vec<_> = tests()
        .filter(|it| !update.head.contains(it))
        .cloned()
        .collect();
    let added = tests().filter(|it| !deleted.is_empty() && !update.base.contains(it));
    let added: Vec<_> = added
        .filter_map(|path| content(update.head, path))
        .collect();
    deleted.retain(|path| {
        !update
            .base
            .read(path)
            .ok()
            .flatten()
            .is_some_and(|it| added.contains(&it))
    });
    let count = counted(deleted.len(), "test file");
    (!deleted.is_empty()).then(|| {
        super::review(format!(
            "the update deletes {count}: {}",
            abridged(&deleted)
        ))
    })
}

/// Whether a file is test code, judged by its path.
pub fn is_test(path: &RepoPath) -> bool {
    let Some((stem, extension)) = path.file_name().rsplit_once('.') else {
        return false;
    };
    let endings = [".test", ".spec", "_test", "-test", "_spec", "Test", "Tests"];
    let is_named_so = matches!(stem, "test" | "tests")
        || stem.starts_with("test_")
        || endings.iter().any(|it| stem.ends_with(it));
    LANGUAGES.split(' ').any(|it| it == extension)
        && !is_vendored(path)
        && (is_named_so || path.as_str().split('/').any(|it| DIRECTORIES.contains(&it)))
}

/// Test code, or a file that lies with it, such as a fixture or a snapshot.
pub fn is_among_tests(path: &RepoPath) -> bool {
    let holds_tests = |name| {
        DIRECTORIES.contains(&name) || ["testdata", "__snapshots__", "__fixtures__"].contains(&name)
    };
    is_test(path) || !is_vendored(path) && path.parent().as_str().split('/').any(holds_tests)
}
