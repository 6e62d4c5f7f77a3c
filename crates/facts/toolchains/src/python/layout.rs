//! Where a Python project keeps its root and its tests, and which runner they need.

use bumpgate_core::{Files, RepoPath};
use regex::regex;
use toml::Table;

use crate::manager::text;
use crate::{Check, Project};

const ROOT_FILES: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
];
/// The names that projects give the extra, group or file that their tests need.
pub(super) const FOR_TESTS: [&str; 3] = ["test", "tests", "testing"];

pub(super) fn pyproject(files: &dyn Files, directory: &RepoPath) -> Table {
    let text = text(files, &directory.child("pyproject.toml"));
    text.and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// A requirements file often sits below the root, in `requirements/`, `docs/` or `tests/`.
pub(super) fn root(files: &dyn Files, file: &RepoPath) -> RepoPath {
    let is_root = |directory: &RepoPath| {
        ROOT_FILES
            .iter()
            .any(|name| files.contains(&directory.child(name)))
            || (!FOR_TESTS.contains(&directory.file_name())
                && test_files(files, directory).next().is_some())
    };
    let directory = file.parent();
    let is_auxiliary =
        regex!(r"^(requirements.*|reqs|deps|docs?|tests?|testing|install|\.?ci|\.github)$");
    let mut candidates = directory.ancestors();
    let root = candidates.find(|it| is_root(it) || !is_auxiliary.is_match(it.file_name()));
    root.unwrap_or(directory)
}

fn test_files<'a>(
    files: &'a dyn Files,
    directory: &'a RepoPath,
) -> impl Iterator<Item = &'a RepoPath> {
    files.paths().iter().filter(|path| {
        let name = path.file_name();
        path.extension() == Some("py")
            && (name.starts_with("test") || name.ends_with("_test.py"))
            && path.below(directory).is_some()
    })
}

pub(super) fn checks(files: &dyn Files, project: &Project) -> Vec<Check> {
    let directory = &project.directory;
    let tests: Vec<_> = test_files(files, directory).collect();
    let mentions_pytest =
        |name| text(files, &directory.child(name)).is_some_and(|it| it.contains("pytest"));
    let is_configured = ROOT_FILES.into_iter().any(mentions_pytest)
        || project
            .lockfile
            .packages
            .iter()
            .any(|package| package.id.name.as_str() == "pytest");
    // unittest would skip such tests without a word.
    let needs_pytest = |path: &&RepoPath| {
        let only_pytest_runs =
            regex!(r"(?m)^(async )?def test|^class Test\w*(\(\))?:|^(import|from) pytest");
        !path.file_name().starts_with("test")
            || only_pytest_runs.is_match(&text(files, path).unwrap_or_default())
    };
    // unittest's discovery does not enter a directory that is not a package.
    let is_package = |folder: &RepoPath| files.contains(&folder.child("__init__.py"));
    let loose = ["tests", "test"].into_iter().find(|name| {
        let folder = directory.child(name);
        tests.iter().any(|test| test.parent() == folder) && !is_package(&folder)
    });
    let start = loose.unwrap_or(".");
    let top = directory.child(start);
    let is_discovered = |test: &&RepoPath| {
        let mut folders = test.parent().ancestors().take_while(|it| *it != top);
        test.below(&top).is_some() && folders.all(|it| is_package(&it))
    };
    // pytest would in turn skip Django's `tests.py`.
    let only_pytest_finds_all = !tests.iter().all(is_discovered)
        && tests.iter().all(|it| it.file_name().starts_with("test_"));
    let command = if tests.is_empty() && !is_configured {
        return Vec::new();
    } else if is_configured || only_pytest_finds_all || tests.iter().any(needs_pytest) {
        // The two sides can be compared only if every test runs and every failure is named.
        "python -m pytest -rfE --maxfail=0 --continue-on-collection-errors".to_owned()
    } else {
        format!("python -m unittest discover -s {start}")
    };
    vec![Check::new("test", command, directory)]
}

#[cfg(test)]
mod tests {
    use bumpgate_core::MemoryFiles;
    use bumpgate_lockfiles::Lockfile;

    use super::*;

    #[test]
    fn unittest_is_chosen_only_where_it_finds_every_test() {
        for (paths, runner) in [
            ("tests/test_a.py", "discover -s tests"),
            ("app/__init__.py app/test_a.py test_b.py", "discover -s ."),
            ("tests/test_a.py tests/unit/test_b.py", "pytest"),
            ("tests/test_a.py test_b.py", "pytest"),
        ] {
            let files = paths.split(' ').map(|path| (path, ""));
            let files = MemoryFiles::new(files.chain([("requirements.txt", "a==1")]));
            let lockfile = Lockfile::read(&files, &RepoPath::root().child("requirements.txt"));
            let project = Project::of(&files, &lockfile.unwrap().unwrap()).unwrap();
            let command = &checks(&files, &project)[0].command;
            assert!(command.contains(runner), "{paths}: {command}");
        }
    }
}
