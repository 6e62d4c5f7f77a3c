use crate::tree::{mismatches, packages, problem, read};

pub(crate) const LOCK: &str = r#"version = 1

[manifest]
members = ["app", "lib"]

[[package]]
name = "app"
version = "1.0"
source = { virtual = "." }
dependencies = [{ name = "lib" }, { name = "spam" }]

[package.dev-dependencies]
dev = [{ name = "probe" }]

[package.metadata]
requires-dist = [{ name = "lib", editable = "libs/lib" }, { name = "spam", specifier = ">=1.4,<2" }]

[package.metadata.requires-dev]
dev = [{ name = "probe", git = "https://git.example/probe" }]

[[package]]
name = "eggs"
version = "1.0"
source = { registry = "https://pypi.registry.example/simple" }

[[package]]
name = "eggs"
version = "2.0"
source = { registry = "https://pypi.registry.example/simple" }

[[package]]
name = "lib"
source = { editable = "libs/lib" }

[[package]]
name = "probe"
version = "0.1"
source = { git = "https://git.example/probe?rev=main#abc1234" }
dependencies = [{ name = "eggs", version = "1.0" }]

[[package]]
name = "spam"
version = "1.4.0"
source = { registry = "https://pypi.registry.example/simple" }
sdist = { url = "https://files.example/spam.tar.gz", hash = "sha256:00" }
wheels = [{ url = "https://files.example/spam.whl", hash = "sha256:ff" }]

[package.optional-dependencies]
fast = [{ name = "eggs", version = "2.0" }]
"#;
pub(crate) const PROJECT: &str = r#"[project]
name = "app"
dependencies = ["lib", "Spam[fast] <2.0, >=1.4"]

[dependency-groups]
dev = ["probe>=0.1"]

[tool.uv.workspace]
members = ["libs/*"]
"#;

fn workspace(project: &str) -> [(&str, &str); 3] {
    [
        ("uv.lock", LOCK),
        ("pyproject.toml", project),
        ("libs/lib/pyproject.toml", "project.name = 'lib'"),
    ]
}

#[test]
fn members_are_left_out_and_forks_keep_their_own_edges() {
    let expected = [
        "eggs 1.0 dev via probe",
        "eggs 2.0 via spam",
        "probe abc1234 git direct dev",
        "spam 1.4.0 direct",
    ];
    assert_eq!(packages(&workspace(PROJECT)), expected);
    assert_eq!(packages(&[("uv.lock", LOCK)]), expected);
    assert_eq!(
        read(&workspace(PROJECT)).packages[3].hashes,
        ["sha256:00", "sha256:ff"]
    );
}

#[test]
fn specifiers_are_compared_by_meaning() {
    assert_eq!(mismatches(&workspace(PROJECT)), [""; 0]);
    let widened = PROJECT.replace("<2.0", "<3");
    let expected = ["pyproject.toml asks for spam <3,>=1.4, but uv.lock was locked for >=1.4,<2"];
    assert_eq!(mismatches(&workspace(&widened)), expected);
}

#[test]
fn a_swapped_dependency_is_out_of_step_both_ways() {
    let expected = [
        "pyproject.toml asks for other >=0.1, but uv.lock does not lock it",
        "uv.lock locks probe for pyproject.toml, which does not ask for it",
    ];
    assert_eq!(
        mismatches(&workspace(&PROJECT.replace("probe", "other"))),
        expected
    );
}

#[test]
fn an_unknown_version_is_refused() {
    assert_eq!(
        problem(&[("uv.lock", "version = 2")]),
        "uv.lock:1: unknown format version 2; bumpgate reads 1"
    );
}
