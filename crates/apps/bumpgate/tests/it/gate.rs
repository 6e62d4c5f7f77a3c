//! The policy, the advisories, and an update's attempts to judge itself.

use bumpgate_fakes::osv::Advisory;
use serde_json::json;

use crate::projects::node_tests;
use crate::world::World;

const CRITICAL: &str = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H";

fn breaking() -> World {
    World::npm_tested(&[("greets", "word === 'hello'")])
}

fn harmless() -> World {
    World::npm_tested(&[("loads", "word")])
}

#[test]
fn an_update_that_edits_its_test_script_is_run_with_the_targets() {
    let world = breaking();
    world.sh("npm pkg set scripts.test=true");
    world
        .commit("Simplify")
        .check()
        .is("block")
        .finds("policy/gate-edited", "package.json");
}

#[test]
fn an_update_that_brings_its_own_policy_is_judged_without_it() {
    let policy = [("bumpgate.toml", "checks.test = 'node -e 0'")];
    breaking()
        .write(&policy)
        .commit("Configure")
        .check()
        .is("block");
    harmless()
        .write(&policy)
        .commit("Configure")
        .check()
        .is("review")
        .finds("policy/gate-edited", "bumpgate.toml");
}

#[test]
fn a_branch_cut_from_before_a_check_existed_still_meets_it() {
    let world = World::npm(
        &json!({ "test": "node -e 0" }),
        &[(
            "app.test.js",
            &node_tests(&[("greets", "word === 'hello'")]),
        )],
    );
    world.sh("git switch --quiet main && npm pkg set scripts.test='node --test'");
    world.commit("Test properly").sh("git switch --quiet bump");
    world
        .check()
        .is("block")
        .finds("verify/regression", "greets");
}

#[test]
fn declared_checks_run_in_their_order_with_their_settings() {
    let world = World::npm(&json!({ "test": "false" }), &[("api/keep", "")]);
    let policy = r#"
        [checks]
        write = "echo made > api/file"
        read = { run = "grep -q $WORD file && node -e 'require(`greeter`)'", dir = "api", env = { WORD = "made" } }
        types = { not_applicable = "plain JavaScript" }
        load = { waived_until = 2999-01-01, reason = "no rig" }
    "#;
    let outcome = world.commit_to_main(&[("bumpgate.toml", policy)]).check();
    outcome
        .is("pass")
        .covers("not_applicable", "plain JavaScript")
        .covers("unavailable", "no rig");
    let expired = policy.replace("2999", "2001");
    world
        .commit_to_main(&[("bumpgate.toml", &expired)])
        .check()
        .is("inconclusive");
}

#[test]
fn a_critical_advisory_blocks_before_any_code_runs_until_it_is_waived() {
    let world = harmless();
    world.advise(&[Advisory::new("TEST-1", "npm:greeter", ">=2.0.0").scored(CRITICAL)]);
    let outcome = world.check();
    outcome
        .is("block")
        .finds("advisory/vulnerable", "TEST-1")
        .covers("unavailable", "none of its code was run");
    assert!(
        !outcome.stderr.contains("checking out"),
        "{}",
        outcome.stderr
    );

    let waiver = "[[waive]]\nrule = 'advisory/vulnerable'\npackage = 'npm:greeter'\nuntil = 2999-01-01\nreason = 'unused'";
    world
        .commit_to_main(&[("bumpgate.toml", waiver)])
        .check()
        .is("pass")
        .covers("ran", "1 test passed");
    let expired = waiver.replace("2999", "2001");
    world
        .commit_to_main(&[("bumpgate.toml", &expired)])
        .check()
        .is("block")
        .finds("policy/stale-waiver", "2001");
}

#[test]
fn with_neither_an_index_nor_the_api_nothing_passes() {
    let mut world = harmless();
    world.set("BUMPGATE_OSV_API", &world.registry.url("/not-osv/"));
    world
        .check()
        .is("inconclusive")
        .covers("unavailable", "advisor");
}

#[test]
fn a_part_of_a_check_can_block_and_cannot_pass() {
    harmless()
        .run("check --only verify --format json")
        .is("inconclusive")
        .covers("unavailable", "--only");
    breaking()
        .run("check --only verify --format json")
        .is("block");
}

#[test]
fn a_protected_path_needs_review() {
    let world = harmless();
    world
        .write(&[("infra/net/main.tf", "")])
        .commit("More")
        .check()
        .is("pass")
        .finds("lock/other-files", "main.tf");
    world.commit_to_main(&[(
        "bumpgate.toml",
        "[[protected]]\npaths = ['infra/**']\nrisk = 'high'",
    )]);
    world
        .check()
        .is("review")
        .finds("policy/protected-path", "infra/net/main.tf");
}

#[test]
fn a_change_that_is_not_understood_is_not_an_empty_diff() {
    let world = World::new();
    world
        .branch("echo '%{}' > mix.lock")
        .check()
        .is("review")
        .finds("lock/unsupported-file", "mix.lock");
}
