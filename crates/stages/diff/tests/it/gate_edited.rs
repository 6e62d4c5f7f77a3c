use bumpgate_core::Rule::GateEdited;

use crate::update::{Case, NONE};

fn is_held(path: &str, before: &str, after: &str) -> bool {
    !Case::default()
        .edit(path, before, after)
        .found(GateEdited)
        .is_empty()
}

const SCRIPTS: &str = r#"{"scripts": {
    "test": "npm run unit && run-s check:* && sh ci/all.sh", "unit": "node tools/run src/index.js",
    "check:types": "tsc", "docs": "node tools/docs.js", "build": "make -C native"}}"#;

#[test]
fn the_policy_and_tools_settings_are_part_of_the_gate() {
    let paths = "bumpgate.toml api/bumpgate.toml jest.config.ts .mocharc.yml tests/conftest.py tox.ini \
        .config/nextest.toml tsconfig.build.json eslint.config.mjs .npmrc .yarnrc .pnpmfile.cjs \
        .cargo/config.toml uv.toml pip.conf .mvn/maven.config osv-scanner.toml .yarn/releases/yarn.cjs";
    for path in paths.split(' ') {
        assert!(is_held(path, "a", "b"), "{path}");
    }
    assert!(
        !is_held("src/config.js", "a", "b") && !is_held("node_modules/a/tsconfig.json", "a", "b")
    );
}

#[test]
fn sections_are_held_and_versions_beside_them_are_not() {
    let table = [
        (
            "package.json",
            r#"{"jest": {"bail": HELD}, "devDependencies": {"jest": "FREE"}}"#,
        ),
        (
            "package.json",
            r#"{"pnpm": {"onlyBuiltDependencies": ["HELD"], "overrides": {"a": "FREE"}}}"#,
        ),
        (
            "package.json",
            r#"{"workspaces": {"packages": ["HELD"], "catalog": {"a": "FREE"}}}"#,
        ),
        (
            "pnpm-workspace.yaml",
            "packages: [pHELD]\ncatalog: {a: FREE}",
        ),
        (
            ".yarnrc.yml",
            "npmRegistryServer: https://HELD.example\ncatalog: {a: FREE}",
        ),
        (
            "pyproject.toml",
            "tool.pytest.ini_options.addopts = 'HELD'\nproject.dependencies = ['a==FREE']",
        ),
        (
            "pyproject.toml",
            "[tool.uv]\nindex = [{url = 'HELD'}]\ndev-dependencies = ['a==FREE']",
        ),
        (
            "Cargo.toml",
            "test = [{name = 'HELD'}]\ndependencies.a = 'FREE'",
        ),
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['HELD']\ndependencies.a = 'FREE'",
        ),
        (
            "setup.cfg",
            "[tool:pytest]\naddopts = HELD\n[metadata]\nversion = FREE",
        ),
        (
            "requirements.txt",
            "--extra-index-url https://HELD.example\na==FREE",
        ),
        (
            "biome.json",
            "{\n  \"$schema\": \"https://a.example/FREE.json\",\n  \"linter\": HELD\n}",
        ),
        (
            "pom.xml",
            "<project><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>FREE</version>\
             <configuration><skip>HELD</skip></configuration></plugin></plugins></build></project>",
        ),
    ];
    for (path, template) in table {
        let text = |held, free| template.replace("HELD", held).replace("FREE", free);
        assert!(
            is_held(path, &text("1", "1"), &text("2", "1")),
            "{template}"
        );
        assert!(
            !is_held(path, &text("1", "1"), &text("1", "2")),
            "{template}"
        );
    }
}

#[test]
fn a_script_is_held_if_a_check_or_an_install_reaches_it() {
    let edit = |from: &str, to: &str| {
        Case::default().edit("package.json", SCRIPTS, &SCRIPTS.replace(from, to))
    };
    let expected = [
        "review: the update edits `scripts.unit` in package.json, which an install or a check runs",
    ];
    assert_eq!(edit("node tools/run", "true").found(GateEdited), expected);
    for (from, to) in [
        ("tsc", "true"),
        ("\"docs\"", "\"postinstall\""),
        ("\"docs\"", "\"preunit\""),
    ] {
        assert_eq!(edit(from, to).found(GateEdited).len(), 1, "{to}");
    }
    assert_eq!(edit("docs.js", "site.js").found(GateEdited), NONE);
    assert_eq!(
        edit("docs.js", "site.js")
            .check("", "npm run docs")
            .found(GateEdited)
            .len(),
        1
    );
}

#[test]
fn a_workspace_root_reaches_its_members_scripts() {
    let script = |command: &str| format!(r#"{{"scripts": {{"unit": "{command}"}}}}"#);
    let member = || Case::default().edit("libs/a/package.json", &script("jest"), &script("true"));
    assert_eq!(member().found(GateEdited), NONE);
    assert_eq!(
        member()
            .keep("package.json", SCRIPTS)
            .found(GateEdited)
            .len(),
        1
    );
}

#[test]
fn files_that_commands_run_are_held() {
    let is_held = |path| {
        let case = Case::default()
            .keep("package.json", SCRIPTS)
            .keep("ci/all.sh", "python3 ci/inner.py");
        let case = case.check("api", "just ci && pip install -r requirements.txt");
        !case.edit(path, "a==1", "a==2").found(GateEdited).is_empty()
    };
    for path in [
        "tools/run.js",
        "ci/inner.py",
        "native/Makefile",
        "api/justfile",
    ] {
        assert!(is_held(path), "{path}");
    }
    for path in [
        "tools/docs.js",
        "src/index.js",
        "justfile",
        "api/requirements.txt",
    ] {
        assert!(!is_held(path), "{path}");
    }
}

#[test]
fn deleting_a_test_is_held_and_moving_one_is_not() {
    let case = || {
        Case::default()
            .delete("tests/a.rs", "one")
            .delete("b_test.go", "two")
            .delete("tests/data.json", "")
    };
    assert_eq!(
        case().found(GateEdited),
        ["review: the update deletes 2 test files: b_test.go, tests/a.rs"]
    );
    assert_eq!(
        case()
            .add("tests/it/a.rs", "one")
            .add("c_test.go", "two")
            .found(GateEdited),
        NONE
    );
}
