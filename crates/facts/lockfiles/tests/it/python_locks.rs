use crate::tree::{mismatches, packages, problem, read};

pub(crate) const POETRY: &str = r#"[[package]]
name = "Eggs"
version = "2.0"
files = [{ file = "eggs.whl", hash = "sha256:00" }]

[[package]]
name = "probe"
version = "0.1"
source = { type = "git", url = "https://git.example/probe", reference = "main", resolved_reference = "abc1234" }

[[package]]
name = "spam"
version = "1.4.0"
dependencies = { eggs = ">=2", winonly = { version = "*", markers = "os_name == 'nt'" } }

[metadata]
lock-version = "2.1"
"#;
pub(crate) const PDM: &str = r#"[metadata]
lock_version = "4.5.0"

[[package]]
name = "eggs"
version = "2.0"

[[package]]
name = "spam"
version = "1.4.0"
files = [{ file = "spam.whl", hash = "sha256:00" }]

[[package]]
name = "spam"
version = "1.4.0"
extras = ["fast"]
dependencies = ["eggs>=2; os_name == 'posix'", "spam==1.4.0"]
files = [{ file = "spam.whl", hash = "sha256:00" }]
"#;
pub(crate) const PYLOCK: &str = r#"lock-version = "1.0"
default-groups = ["default"]

[[packages]]
name = "app"
directory = { path = ".", editable = true }

[[packages]]
name = "probe"
marker = "'dev' in dependency_groups"
vcs = { type = "git", url = "https://git.example/probe", commit-id = "abc1234" }

[[packages]]
name = "spam"
version = "1.4.0"
marker = "'default' in dependency_groups or 'dev' in dependency_groups"
wheels = [{ url = "https://files.example/spam.whl", hashes = { sha256 = "00" } }]
"#;
pub(crate) const PIPENV: &str = r#"{
  "_meta": {"pipfile-spec": 6},
  "default": {"eggs": {"version": "==2.0"}, "spam": {"hashes": ["sha256:00"], "version": "==1.4.0"}},
  "develop": {"eggs": {"version": "==2.0"}, "probe": {"git": "https://git.example/probe", "ref": "abc1234"}}
}"#;
const PROJECT: &str = "[project]\nname = 'app'\ndependencies = ['spam[fast]>=1']\n[dependency-groups]\ndocs = ['unlocked']";

#[test]
fn poetry_reads_its_own_constraints_and_groups() {
    let project = |range: &str| {
        format!(
            "[tool.poetry.dependencies]\npython = '^3.9'\nspam = '{range}'\n[tool.poetry.group.test.dependencies]\nprobe = {{ git = 'x' }}"
        )
    };
    let (met, unmet) = (project("^1.2"), project("~1.2"));
    let tree = [("poetry.lock", POETRY), ("pyproject.toml", &met)];
    assert_eq!(
        packages(&tree),
        [
            "eggs 2.0 via spam",
            "probe abc1234 git direct dev",
            "spam 1.4.0 direct"
        ]
    );
    assert_eq!(mismatches(&tree), [""; 0]);
    let expected = ["pyproject.toml asks for spam ~1.2, but poetry.lock locks 1.4.0"];
    assert_eq!(
        mismatches(&[("poetry.lock", POETRY), ("pyproject.toml", &unmet)]),
        expected
    );
}

#[test]
fn poetry_format_1_keeps_hashes_apart_and_has_categories() {
    let lock = "[[package]]\nname = 'a.b'\nversion = '1'\ncategory = 'dev'\n\
        [metadata]\nlock-version = '1.1'\n[metadata.files]\n'a.b' = [{ file = 'f', hash = 'sha256:00' }]";
    let package = &read(&[("poetry.lock", lock)]).packages[0];
    assert_eq!(
        (package.dev, &package.hashes[..]),
        (true, &["sha256:00".to_owned()][..])
    );
}

#[test]
fn pdm_lists_a_package_again_for_its_extras() {
    let tree = [("pdm.lock", PDM), ("pyproject.toml", PROJECT)];
    assert_eq!(packages(&tree), ["eggs 2.0 via spam", "spam 1.4.0 direct"]);
    assert_eq!(read(&tree).packages[1].hashes, ["sha256:00"]);
    assert_eq!(mismatches(&tree), [""; 0]);
}

#[test]
fn pylock_marks_development_by_its_markers() {
    let tree = [("pylock.toml", PYLOCK), ("pyproject.toml", PROJECT)];
    assert_eq!(
        packages(&tree),
        ["probe abc1234 git dev", "spam 1.4.0 direct"]
    );
    assert_eq!(
        read(&[("pylock.ci.toml", PYLOCK)]).packages[1].hashes,
        ["sha256:00"]
    );
}

#[test]
fn pipenv_counts_a_package_in_both_categories_as_production() {
    let tree = [
        ("Pipfile.lock", PIPENV),
        (
            "Pipfile",
            "[packages]\n'spam[fast]' = '~=1.5'\n[dev-packages]\neggs = '*'",
        ),
    ];
    assert_eq!(
        packages(&tree),
        [
            "eggs 2.0 direct",
            "spam 1.4.0 direct",
            "probe abc1234 git dev"
        ]
    );
    assert_eq!(
        mismatches(&tree),
        ["Pipfile asks for spam ~=1.5, but Pipfile.lock locks 1.4.0"]
    );
}

#[test]
fn an_unknown_version_is_refused() {
    let future = [
        ("poetry.lock", POETRY.replace("2.1", "9.0")),
        ("pdm.lock", PDM.replace("4.5.0", "9.0")),
        ("pylock.toml", PYLOCK.replace("1.0", "9.0")),
        ("Pipfile.lock", PIPENV.replace(": 6", ": 9")),
    ];
    for (name, text) in future {
        assert!(
            problem(&[(name, &text)]).contains("unknown format version 9"),
            "{name}"
        );
    }
}
