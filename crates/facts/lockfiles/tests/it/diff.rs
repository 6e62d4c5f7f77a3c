use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::{Diff, discover};

use crate::tree::{Tree, files, path};
use crate::{cargo, go, npm, uv};

pub(crate) fn between_files(base: &dyn Files, head: &dyn Files) -> Diff {
    let mut changed: Vec<_> = base.paths().iter().chain(head.paths()).cloned().collect();
    changed.sort();
    changed.dedup();
    changed.retain(|path| base.read(path) != head.read(path));
    Diff::between(base, head, &changed)
}

fn between(base: Tree, head: Tree) -> Diff {
    between_files(&files(base), &files(head))
}

fn changes(diff: &Diff) -> Vec<String> {
    let lines = diff.changes().into_iter().map(|it| {
        let (from, to) = (
            it.movement.from().unwrap_or("-"),
            it.movement.to().unwrap_or("-"),
        );
        format!("{} {} {from} {to}", it.movement.kind(), it.package.name)
    });
    lines.collect()
}

fn read(diff: &Diff) -> Vec<&str> {
    diff.lockfiles.iter().map(|it| it.path.as_str()).collect()
}

/// The changes between two npm lockfiles with these entries.
fn npm_changes(base: &str, head: &str) -> Vec<String> {
    let lock = |entries: &str| format!(r#"{{"lockfileVersion": 3, "packages": {{{entries}}}}}"#);
    changes(&between(
        &[("package-lock.json", &lock(base))],
        &[("package-lock.json", &lock(head))],
    ))
}

fn copies(versions: &[&str]) -> String {
    let entries = versions
        .iter()
        .enumerate()
        .map(|(at, it)| format!(r#""d{at}/node_modules/a": {{"version": "{it}"}}"#));
    entries.collect::<Vec<_>>().join(",")
}

#[test]
fn a_change_knows_its_place_in_the_graph() {
    let head = npm::LOCK
        .replace(
            r#""version": "1.0.0", "dev""#,
            r#""version": "1.1.0", "dev""#,
        )
        .replace("1.2.0", "1.1.0");
    let diff = between(
        &[("package-lock.json", npm::LOCK)],
        &[("package-lock.json", &head)],
    );
    assert_eq!(
        changes(&diff),
        ["downgraded web 1.2.0 1.1.0", "upgraded @x/spy 1.0.0 1.1.0"]
    );
    let spy = &diff.changes()[1];
    assert_eq!(
        (spy.direct, spy.dev, spy.via[0].as_str(), spy.line),
        (false, true, "probe", Some(9))
    );
}

#[test]
fn several_versions_pair_up_within_their_lines() {
    let of = |base: &[&str], head: &[&str]| npm_changes(&copies(base), &copies(head));
    assert_eq!(
        of(&["1.0.0", "2.0.0"], &["2.1.0", "1.1.0"]),
        ["upgraded a 2.0.0 2.1.0", "upgraded a 1.0.0 1.1.0"]
    );
    assert_eq!(
        of(&["1.0.0", "2.0.0"], &["2.1.0"]),
        ["upgraded a 2.0.0 2.1.0", "removed a 1.0.0 -"]
    );
    assert_eq!(of(&["1.0.0"], &["1.0.0", "1.1.0"]), ["added a - 1.1.0"]);
    assert_eq!(
        of(&["2.0.0", "3.0.0"], &["2.0.0", "1.0.0"]),
        ["added a - 1.0.0", "removed a 3.0.0 -"]
    );
    assert_eq!(
        of(&["1.0.0", "2.0.0"], &["2.0.0", "1.0.0", "1.0.0"]),
        [""; 0]
    );
}

#[test]
fn other_content_at_the_same_version_is_a_replacement() {
    let entry = |fields: &str| format!(r#""node_modules/a": {{"version": "1.0.0", {fields}}}"#);
    let is_replaced =
        |base, head| npm_changes(&entry(base), &entry(head)) == ["replaced a 1.0.0 1.0.0"];
    let hash = r#""integrity": "sha512-AA""#;
    assert!(is_replaced(hash, r#""integrity": "sha512-BB""#));
    assert!(is_replaced(hash, r#""integrity": "sha512-AA sha512-BB""#));
    assert!(is_replaced(hash, r#""dev": false"#));
    assert!(is_replaced(
        hash,
        r#""integrity": "sha1-CC", "resolved": "https://other.example/a.tgz""#
    ));
    assert!(is_replaced(
        r#""resolved": "https://a.example/a.tgz""#,
        r#""resolved": "https://b.example/a.tgz""#
    ));
    assert!(!is_replaced(r#""integrity": "sha1-CC""#, hash));
    assert!(!is_replaced(
        hash,
        r#""integrity": "sha512-AA", "resolved": "https://a.example/a.tgz""#
    ));
}

#[test]
fn a_new_python_archive_is_a_replacement_with_any_hash_or_none() {
    for hash in [r#", hash = "md5:11""#, ""] {
        let wheel = format!(r#"wheels = [{{ url = "https://other.example/spam.whl"{hash} }}, "#);
        let head = uv::LOCK.replace("wheels = [", &wheel);
        let diff = between(&[("uv.lock", uv::LOCK)], &[("uv.lock", &head)]);
        assert_eq!(changes(&diff), ["replaced spam 1.4.0 1.4.0"]);
    }
}

#[test]
fn a_move_of_only_a_workspace_edge_is_a_change() {
    let lock = r#"{"lockfileVersion": 3, "packages": {"m": {}, "node_modules/a": {"version": "1.0.0"},
        "PLACE/node_modules/a": {"version": "2.0.0"}}}"#;
    let (before, after) = (
        lock.replace("PLACE", "node_modules/b"),
        lock.replace("PLACE", "m"),
    );
    let root = ("package.json", r#"{"workspaces": ["m"]}"#);
    let base = [
        ("package-lock.json", &*before),
        root,
        ("m/package.json", r#"{"dependencies": {"a": "1"}}"#),
    ];
    let head = [
        ("package-lock.json", &*after),
        root,
        ("m/package.json", r#"{"dependencies": {"a": "2"}}"#),
    ];
    assert_eq!(changes(&between(&base, &head)), ["upgraded a 1.0.0 2.0.0"]);
}

#[test]
fn a_range_that_moves_alone_is_a_constraint_of_the_unchanged_lockfile() {
    let widened = cargo::ROOT.replace("1.2", "1.3");
    let tree = |root| {
        [
            ("Cargo.lock", cargo::LOCK),
            ("Cargo.toml", root),
            ("other/package-lock.json", "damaged"),
        ]
    };
    let diff = between(&tree(cargo::ROOT), &tree(&widened));
    assert_eq!(
        (changes(&diff), read(&diff)),
        (
            vec!["constraint wire 1.2 1.3".to_owned()],
            vec!["Cargo.lock"]
        )
    );
    assert_eq!(
        (diff.changes()[0].file.as_str(), &diff.problems[..]),
        ("Cargo.toml", &[][..])
    );
}

#[test]
fn a_change_to_go_sum_alone_shows() {
    let of = |sum: &str| {
        between(
            &[("go.mod", go::MOD), ("go.sum", go::SUM)],
            &[("go.mod", go::MOD), ("go.sum", sum)],
        )
    };
    assert_eq!(
        changes(&of(&go::SUM.replace("BB", "XX"))),
        ["replaced mod.example/deep v1.1.0 v1.1.0"]
    );
    let idle = of(&go::SUM.replace("EE", "XX"));
    assert_eq!((read(&idle), idle.changes()), (vec!["go.mod"], vec![]));
}

#[test]
fn every_changed_path_is_accounted_for() {
    let manifest = |range: &str| format!(r#"{{"dependencies": {{"a": "{range}"}}}}"#);
    let (old, new) = (manifest("^1"), manifest("^2"));
    let base = [
        ("web/package.json", &*old),
        ("docs/package.json", "{}"),
        ("uv.lock", "version = 1"),
    ];
    let head = [
        ("web/package.json", &*new),
        ("docs/package.json", r#"{"name": "docs"}"#),
        ("uv.lock", "version = 7"),
        ("pyproject.toml", ""),
        ("mix.lock", ""),
        ("vendor/x/go.mod", ""),
        ("README.md", ""),
    ];
    let diff = between(&base, &head);
    let names = |paths: &[RepoPath]| paths.iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(names(&diff.unlocked), ["web/package.json"]);
    assert_eq!(changes(&diff), ["constraint a ^1 ^2"]);
    assert_eq!(names(&diff.unsupported), ["mix.lock"]);
    assert_eq!(
        names(&diff.other_files),
        ["README.md", "docs/package.json", "vendor/x/go.mod"]
    );
    assert_eq!(
        (diff.problems.len(), diff.problems[0].location.file.as_str()),
        (1, "uv.lock")
    );
    assert_eq!(discover(&files(&head)), [path("uv.lock")]);
}

#[test]
fn a_submodule_is_a_dependency_that_is_not_read() {
    let tree = |commit| {
        [
            (".gitmodules", "[submodule \"a\"]\n\tpath = vendor/a\n"),
            ("vendor/a", commit),
        ]
    };
    assert_eq!(
        between(&tree("1"), &tree("2")).unsupported,
        [path("vendor/a")]
    );
}

#[test]
fn an_included_file_reports_its_change_once_and_reaches_its_includer() {
    let tree = |pin| {
        [
            ("api/requirements.txt", "-r ../requirements.txt"),
            ("requirements.txt", pin),
        ]
    };
    let diff = between(&tree("a==1"), &tree("a==2"));
    assert_eq!(read(&diff), ["api/requirements.txt", "requirements.txt"]);
    assert_eq!(
        (diff.changes().len(), diff.changes()[0].file.as_str()),
        (1, "requirements.txt")
    );
}

#[test]
fn frozen_requirements_cover_a_manifest_that_they_follow() {
    let base = [
        ("pyproject.toml", "project.dependencies = ['a>=1']"),
        ("requirements.txt", "a==1"),
    ];
    let head = |pin| {
        [
            ("pyproject.toml", "project.dependencies = ['a>=2']"),
            ("requirements.txt", pin),
        ]
    };
    assert_eq!(between(&base, &head("a==2.1")).unlocked, []);
    assert_eq!(
        between(&base, &head("a==1.5")).unlocked,
        [path("pyproject.toml")]
    );
}

#[test]
fn a_lockfile_that_is_damaged_on_the_base_says_so() {
    let diff = between(&[("uv.lock", "")], &[("uv.lock", "version = 1")]);
    assert!(
        diff.problems[0]
            .reason
            .ends_with("(in the merge base's copy)")
    );
}
