//! Whose fault a red check is.

use serde_json::json;

use crate::projects::{NPM_INSTALL, node_tests};
use crate::world::World;

const GREETS: (&str, &str) = ("greets", "word === 'hello'");
const LOADS: (&str, &str) = ("loads", "word.length === 5");
const BROKEN: (&str, &str) = ("was broken", "false");
/// Red the first time that it runs in a checkout.
const SECOND_TIME: &str = "fs.existsSync('ran') || fs.writeFileSync('ran', '')";
const PYTHON_TEST: &str =
    "import unittest, greeter\nclass App(unittest.TestCase):\n    def test_loads(self): pass\n";

#[test]
fn a_green_head_passes_without_running_the_base() {
    let outcome = World::npm_tested(&[LOADS]).check();
    outcome.is("pass").covers("ran", "1 test passed");
    assert!(!outcome.stderr.contains("(base)"), "{}", outcome.stderr);
}

#[test]
fn a_failure_that_the_base_lacks_blocks_and_is_named() {
    let world = World::npm_tested(&[LOADS, GREETS]);
    let outcome = world.check();
    outcome
        .is("block")
        .finds("verify/regression", "1 test: greets");
    let finding = outcome.findings("verify/regression")[0];
    assert!(
        finding["excerpt"]
            .as_str()
            .unwrap()
            .contains("app.test.js:4"),
        "{finding}"
    );
    let log = std::fs::read_to_string(finding["log"].as_str().unwrap()).unwrap();
    assert!(log.contains("loads") && log.contains("greets"), "{log}");
}

#[test]
fn a_regression_points_at_the_projects_innermost_frame() {
    let source =
        "const { word } = require('greeter');\nexports.shout = () => word.match(/hello/)[0];";
    let tests = node_tests(&[("shouts", "require('./app').shout()")]);
    let world = World::npm(
        &json!({ "test": "node --test" }),
        &[("app.js", source), ("app.test.js", &tests)],
    );
    world.check().is("block").finds(
        "verify/regression",
        r#""locations":[{"file":"app.js","line":2}]"#,
    );
    let text = world.run("check").stdout;
    assert!(
        text.contains("--> app.js:2\n    2 | exports.shout"),
        "{text}"
    );
}

#[test]
fn a_wrong_result_points_at_the_only_line_that_calls_the_package() {
    let world = World::new();
    for (version, word) in crate::projects::RELEASES {
        let source = format!("exports.greet = () => '{word}';");
        world.registry.npm(
            &json!({ "name": "greeter", "version": version }),
            &[("index.js", &source)],
        );
    }
    let source = "const { greet } = require('greeter');\nexports.title = () => greet() + '!';";
    let tests = node_tests(&[("titles", "require('./app').title() === 'hello!'")]);
    world
        .start_npm(
            &json!({ "test": "node --test" }),
            &[("app.js", source), ("app.test.js", &tests)],
        )
        .bump_npm();
    world.check().is("block").finds(
        "verify/regression",
        r#""locations":[{"file":"app.js","line":2}]"#,
    );
}

#[test]
fn a_red_base_is_not_blamed_on_the_update() {
    World::npm_tested(&[LOADS, BROKEN])
        .check()
        .is("pass")
        .finds("verify/already-failing", "was broken");
}

#[test]
fn a_red_base_does_not_hide_a_regression() {
    let outcome = World::npm_tested(&[LOADS, BROKEN, GREETS]).check();
    outcome
        .is("block")
        .finds("verify/regression", "1 test: greets");
}

#[test]
fn a_base_where_nothing_passes_is_inconclusive() {
    World::npm_tested(&[BROKEN])
        .check()
        .is("inconclusive")
        .covers("unavailable", "nothing passes");
}

#[test]
fn a_step_that_a_red_base_never_reaches_is_not_passed() {
    let scripts = json!({ "test": "node --test && node more.js" });
    let world = World::npm(&scripts, &[("app.test.js", &node_tests(&[LOADS, BROKEN]))]);
    world
        .check()
        .is("inconclusive")
        .covers("unavailable", "cannot be compared");
}

#[test]
fn a_lint_that_needs_the_network_hides_no_test_of_its_script() {
    let scripts = json!({
        "test": "npm run lint:links && sh unit.sh",
        "lint:links": "echo getaddrinfo EAI_AGAIN links.example; exit 1",
    });
    let unit = "echo TAP version 13; echo 1..2; echo ok 1 - loads
        grep -q hello node_modules/greeter/index.js || printf 'not '; echo ok 2 - greets";
    World::npm(&scripts, &[("unit.sh", unit)])
        .check()
        .is("block")
        .finds("verify/regression", "greets")
        .covers("unavailable", "it needs the network, on the base too");
}

#[test]
fn a_lint_that_needs_the_network_is_not_spared_a_new_complaint() {
    let lint = "grep -q hello node_modules/greeter/index.js || echo 'a.ts(3,7): error TS2322: no'
        echo getaddrinfo EAI_AGAIN links.example; exit 1";
    let unit = "echo TAP version 13; echo 1..1; echo ok 1 - loads";
    let scripts = json!({ "lint": "sh lint.sh", "test": "sh unit.sh" });
    World::npm(&scripts, &[("lint.sh", lint), ("unit.sh", unit)])
        .check()
        .is("inconclusive");
}

#[test]
fn a_flake_needs_review_unless_the_base_flakes_too() {
    let head_only = format!("word === 'hello' || {SECOND_TIME}");
    World::npm_tested(&[("wobbles", &head_only)])
        .check()
        .is("review")
        .finds("verify/flaky", "wobbles");
    World::npm_tested(&[("wobbles", SECOND_TIME)])
        .check()
        .is("pass")
        .finds("verify/flaky", "wobbles");
}

#[test]
fn a_timeout_is_a_regression_only_where_the_base_finishes() {
    let world = World::npm(&json!({}), &[]);
    let policy =
        |command: &str| format!("[checks]\ntest = {{ run = \"{command}\", timeout = \"2s\" }}");
    world.commit_to_main(&[(
        "bumpgate.toml",
        &policy("grep -q hello node_modules/greeter/index.js || sleep 60"),
    )]);
    world
        .check()
        .is("block")
        .finds("verify/regression", "times out");
    world.commit_to_main(&[("bumpgate.toml", &policy("sleep 60"))]);
    world
        .check()
        .is("inconclusive")
        .covers("unavailable", "timed out on both sides");
}

#[test]
fn a_missing_toolchain_or_program_is_inconclusive() {
    let mut world = World::npm(&json!({ "test": "no-such-runner" }), &[]);
    world
        .check()
        .is("inconclusive")
        .covers("unavailable", "is missing");
    world.sh("mkdir ../bin && ln -s $(command -v git) ../bin");
    world.set("PATH", world.path("bin").to_str().unwrap());
    world
        .check()
        .is("inconclusive")
        .covers("unavailable", "Node.js is not installed");
}

#[test]
fn an_outage_is_inconclusive_and_is_not_remembered() {
    let world = World::npm_tested(&[LOADS]);
    world.registry.set_down(true);
    world
        .run("check --only verify --format json")
        .is("inconclusive")
        .covers("unavailable", "could not be fetched");
    world.registry.set_down(false);
    world.check().is("pass");
}

#[test]
fn a_runtime_change_that_no_test_ran_on_needs_review() {
    for scripts in [
        json!({}),
        json!({ "test": "echo fine" }),
        json!({ "test": "node --test" }),
    ] {
        World::npm(&scripts, &[])
            .check()
            .is("review")
            .finds("verify/no-tests", "runtime");
    }
}

#[test]
fn a_development_change_that_no_test_ran_on_is_a_note() {
    let world = World::new();
    world.publish_npm(&json!({}), &[]);
    world
        .start_npm(&json!({}), &[])
        .sh(&format!("{NPM_INSTALL} --save-dev greeter@1.0.0"));
    world
        .bump_npm()
        .check()
        .is("pass")
        .finds("verify/no-tests", "development");
}

#[test]
fn fewer_tests_than_a_recorded_run_of_the_base_need_review() {
    let world = World::new();
    world.publish_npm(&json!({}), &[]);
    let tests = node_tests(&[LOADS]) + "if (word === 'hello') test('extra', () => {});";
    world.commit("Begin").sh("git tag begin");
    world
        .start_npm(
            &json!({ "test": "node --test" }),
            &[("app.test.js", &tests)],
        )
        .bump_npm();
    world
        .run("check --base begin --head main --format json")
        .covers("ran", "2 tests passed");
    world
        .check()
        .is("review")
        .finds("verify/fewer-tests", "the base ran 2");
}

#[test]
fn a_result_is_reused_for_the_same_tree_and_command_only() {
    let world = World::npm_tested(&[LOADS]);
    let is_reused = |arguments| {
        world
            .run(arguments)
            .is("pass")
            .stdout
            .contains("recorded earlier")
    };
    assert!(!is_reused("check --format json"));
    world.commit("The same tree");
    assert!(is_reused("check --format json"));
    assert!(!is_reused("check --format json --no-cache"));
    assert!(!is_reused("check --format json --no-sandbox"));
    world.commit_to_main(&[("bumpgate.toml", "checks.test = 'node --test app.test.js'")]);
    assert!(!is_reused("check --format json"));
}

#[test]
fn only_the_projects_that_the_change_reaches_are_checked() {
    let world = World::new();
    world.publish_npm(&json!({}), &[]);
    world.start_npm(
        &json!({ "test": "node --test" }),
        &[("app.test.js", &node_tests(&[LOADS]))],
    );
    world.sh("mkdir api web && cp *.js* api && mv *.js* web && echo 'throw 1' > web/app.test.js");
    world.branch(&format!("cd api && {NPM_INSTALL} greeter@2.0.0"));
    let outcome = world.check();
    outcome.is("pass").covers("ran", "npm run test in api");
    assert!(!outcome.stdout.contains("web"), "{}", outcome.stdout);
}

#[test]
fn an_exit_code_that_hides_failing_tests_does_not_pass_them() {
    let tests = node_tests(&[LOADS, BROKEN, GREETS]);
    World::npm(
        &json!({ "test": "node --test | cat" }),
        &[("app.test.js", &tests)],
    )
    .check()
    .is("block")
    .finds("verify/regression", "1 test: greets");
}

#[test]
fn a_runner_that_the_update_ends_in_silence_needs_review() {
    let world = World::new();
    for (version, code) in [("1.0.0", ""), ("2.0.0", "import os; os._exit(0)")] {
        world
            .registry
            .wheel("greeter", version, &[("greeter.py", code)]);
    }
    world
        .uv("", &[("test_app.py", PYTHON_TEST)])
        .check()
        .is("review")
        .finds("verify/fewer-tests", "the base ran 1");
}

#[test]
fn each_workspace_member_is_compared_on_its_own() {
    let world = World::new();
    world.publish_npm(&json!({}), &[]);
    world.start_npm(
        &json!({}),
        &[
            (
                "red/package.json",
                r#"{"name":"red","scripts":{"test":"node --test"}}"#,
            ),
            ("red/a.test.js", &node_tests(&[LOADS, BROKEN])),
            (
                "new/package.json",
                r#"{"name":"new","scripts":{"test":"echo no test specified && exit 1"}}"#,
            ),
            (
                "plain/package.json",
                r#"{"name":"plain","scripts":{"test":"node check.js"}}"#,
            ),
            (
                "plain/check.js",
                "process.exit(require('greeter').word === 'hello' ? 0 : 1)",
            ),
        ],
    );
    world.sh(&format!(
        r#"npm pkg set --json workspaces='["red","new","plain"]' && {NPM_INSTALL}"#
    ));
    let outcome = world.bump_npm().check();
    outcome
        .is("block")
        .finds("verify/regression", "in plain")
        .finds("verify/already-failing", "was broken");
    assert!(!outcome.stdout.contains("in new"), "{}", outcome.stdout);
}

#[test]
fn a_declared_test_answers_only_for_the_projects_that_it_can_reach() {
    let world = World::new();
    world.publish_npm(&json!({}), &[]);
    world.start_npm(&json!({}), &[("app.test.js", &node_tests(&[LOADS]))]);
    world.sh("mkdir api web && cp *.js* api && mv *.js* web");
    world.branch(&format!("cd api && {NPM_INSTALL} greeter@2.0.0"));
    world
        .commit_to_main(&[(
            "bumpgate.toml",
            "checks.test = { run = 'node --test', dir = 'web' }",
        )])
        .check()
        .is("review")
        .finds("verify/no-tests", "api/package-lock.json");
    world
        .commit_to_main(&[(
            "bumpgate.toml",
            "checks.test = { run = 'true', dir = 'wbe' }",
        )])
        .check()
        .is("inconclusive")
        .covers("unavailable", "no such directory");
    let both = "checks.test = '(cd api && node --test) && (cd web && node --test)'";
    world
        .commit_to_main(&[("bumpgate.toml", both)])
        .check()
        .is("pass")
        .covers("ran", "2 tests passed");
}

#[test]
fn a_waiver_does_not_pass_an_update_that_never_installed() {
    let world = World::npm(
        &json!({ "postinstall": "grep -q hello node_modules/greeter/index.js" }),
        &[],
    );
    let waiver = "[[waive]]\nrule = 'verify/regression'\nuntil = 2999-01-01\nreason = 'known'";
    world
        .commit_to_main(&[("bumpgate.toml", waiver)])
        .check()
        .is("inconclusive")
        .covers("unavailable", "no check ran");
}
