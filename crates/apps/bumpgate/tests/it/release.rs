//! What the repository ships beside the program, and what works on a system with no sandbox.

use std::path::{Path, PathBuf};

use bumpgate_fakes::osv::Advisory;

use crate::world::World;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")
}

#[test]
fn the_projects_own_workflows_and_policy_hold() {
    let world = World::new();
    let root = root().display().to_string();
    world.sh(&format!("cp -R '{root}/.github' '{root}/bumpgate.toml' ."));
    world.sh("actionlint >&2 && zizmor --offline --strict-collection .github >&2");
    world.branch("mkdir scripts; touch scripts/test");
    (world.run("check --only diff --format json")).finds("policy/protected-path", "scripts/test");
}

#[test]
fn the_pre_commit_hook_stops_only_a_commit_to_a_dependency_file() {
    let world = World::new();
    world.advise(&[Advisory::new("PYSEC-1", "PyPI:greeter", ">=0 <2")]);
    let program = Path::new(env!("CARGO_BIN_EXE_bumpgate"));
    let commit = |file: &str, text: &str| {
        world.write(&[(file, text)]).sh(&format!(
            "git add --all; PATH='{}':$PATH git commit -qm Work 2>&1 || git reset -q --hard",
            program.parent().unwrap().display()
        ))
    };
    world.sh(&format!(
        "git init -q ../hooks; cd ../hooks; cp '{}/.pre-commit-hooks.yaml' .
         git add --all; git commit -qm Hooks; git tag v1",
        root().display()
    ));
    let hooks = world.path("hooks").display().to_string();
    let config = format!("repos: [{{repo: '{hooks}', rev: v1, hooks: [id: bumpgate-scan]}}]");
    world.write_home(&[("hooks.yaml", &config)]);
    (world.commit("Start")).sh("pre-commit install --config ~/hooks.yaml");

    assert!(commit("api/requirements.txt", "greeter==1.0\n").contains("PYSEC-1"));
    assert!(commit("README.md", "Words\n").contains("Skipped"));
    assert!(commit("api/requirements.txt", "greeter==2.0\n").contains("Passed"));
    assert_eq!(world.sh("git rev-list --count HEAD"), "3\n");
}

#[test]
fn with_no_sandbox_only_verify_is_missing() {
    let mut world = World::npm_tested(&[("loads", "word")]);
    world.set("BUMPGATE_SANDBOX", "one that this system lacks");
    let checked = world.check();
    checked
        .is("inconclusive")
        .covers("unavailable", "--no-sandbox");
    for stage in ["advisories", "audit", "impact"] {
        checked.covers("ran", &format!("\"check\":\"{stage}\""));
    }
    world.run("check --no-sandbox --format json").is("pass");
}
