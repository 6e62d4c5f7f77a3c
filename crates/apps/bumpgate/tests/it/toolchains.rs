//! Each side's own toolchain, and task runners.

use std::env;

use serde_json::json;

use crate::projects::{NPM_INSTALL, node_tests};
use crate::world::World;

const OTHER: &str = "verify/other-toolchain";

/// Stands in for mise, whose Node.js is the machine's own under another version number.
const MISE: &str = r#"#!/bin/sh
[ "$1 $PWD $#" = "install / 2" ] || exit 2
version="${2#node@}"
bin="$HOME/.local/share/mise/installs/node/$version/bin"
mkdir -p "$bin"
cat > "$bin/node" <<END
#!/bin/sh
case "\$2" in process.version*) printf 'v$version\n%s\n' "\$0"; exit;; esac
FLAVOUR=$version exec $(node -p process.execPath) "\$@"
END
chmod +x "$bin/node"
"#;

/// A project pinned to a Node.js that no machine has, with a test that this must be true.
fn pinned(truth: &str) -> World {
    let mut world = World::new();
    world.write_home(&[("bin/mise", MISE)]);
    world.sh("chmod +x ~/bin/mise");
    let bin = world.path("home/bin");
    world.set(
        "PATH",
        &format!("{}:{}", bin.display(), env::var("PATH").unwrap()),
    );
    world.publish_npm(&json!({}), &[]);
    let tests = node_tests(&[("loads", "word"), ("runtime", truth)]);
    world.start_npm(
        &json!({ "test": "node app.test.js" }),
        &[(".nvmrc", "98.0.0\n"), ("app.test.js", &tests)],
    );
    world
}

#[test]
fn a_missing_pin_is_a_note_until_the_network_lets_a_version_manager_install_it() {
    let mut world = pinned("true");
    world.bump_npm();
    let outcome = world.check();
    outcome
        .is("pass")
        .finds(OTHER, "BUMPGATE_NETWORK=registries forbids installing it");
    world.sh("test ! -e ~/.local/share/mise");
    assert!(
        world
            .run("doctor")
            .stdout
            .contains("asks for Node.js 98.0.0")
    );

    world.set("BUMPGATE_NETWORK", "open");
    let outcome = world.run("check --only verify --format json");
    outcome.covers("ran", "node v98.0.0");
    assert!(outcome.findings(OTHER).is_empty());
}

#[test]
fn a_pin_that_moves_is_tested_only_with_each_sides_own_version() {
    let world = pinned("process.env.FLAVOUR !== '99.0.0'");
    world.branch("echo 99.0.0 > .nvmrc");
    let untested = world.check();
    untested
        .is("review")
        .finds(OTHER, "the move to Node.js 99.0.0 was not tested");
    assert!(!untested.stdout.contains("tests passed"));

    // On the head's version the base would fail too, and so excuse the failure.
    world.sh("cd / && mise install node@99.0.0");
    world
        .check()
        .is("inconclusive")
        .covers("unavailable", "which the base pins");

    world.sh("cd / && mise install node@98.0.0");
    world
        .check()
        .is("block")
        .finds("verify/regression", "runtime");

    world.sh("echo 98.1.0 > .nvmrc && cd / && mise install node@98.1.0");
    world
        .commit("Less")
        .check()
        .is("pass")
        .covers("ran", "node v98.1.0");
}

#[test]
fn a_pin_that_moves_is_tested_on_a_project_with_no_lockfile() {
    let world = pinned("process.env.FLAVOUR !== '99.0.0'");
    world
        .sh("rm package-lock.json && cd / && mise install node@98.0.0 && mise install node@99.0.0");
    world
        .branch("echo 99.0.0 > .nvmrc")
        .check()
        .is("block")
        .finds("verify/regression", "runtime");
}

#[test]
fn an_engines_mismatch_is_a_note() {
    let world = World::npm_tested(&[("loads", "word")]);
    world.sh(
        "git switch --quiet main && git branch --quiet -D bump && npm pkg set 'engines.node=>=99'",
    );
    world.branch(&format!("{NPM_INSTALL} greeter@2.0.0"));
    world.commit_to_main(&[(".npmrc", "engine-strict=true\n")]);
    world
        .check()
        .is("pass")
        .finds(OTHER, "the project asks for >=99");
}

#[test]
fn a_make_target_is_the_targets_and_editing_it_is_seen() {
    let world = World::npm(
        &json!({}),
        &[
            ("Makefile", "include checks.mk\ntest: unit\n"),
            ("checks.mk", "unit:\n\tnode --test test/app.js\n"),
            (
                "test/app.js",
                &node_tests(&[("greets", "word === 'hello'")]),
            ),
        ],
    );
    world
        .check()
        .is("block")
        .finds("verify/regression", "make test");

    world.write(&[("checks.mk", "unit:\n"), ("GNUmakefile", "test:\n")]);
    let outcome = world.commit("Hide it").check();
    outcome
        .is("block")
        .finds("policy/gate-edited", "checks.mk")
        .finds("policy/gate-edited", "GNUmakefile");
}

#[test]
fn checks_read_the_users_browsers_and_not_the_profiles_beside_them() {
    let mut world = World::new();
    world.write_home(&[
        ("browsers/chromium-1/chrome", ""),
        ("browsers/profile/cookies", ""),
    ]);
    let browsers = world.path("home/browsers").display().to_string();
    world.set("PLAYWRIGHT_BROWSERS_PATH", &browsers);
    world.publish_npm(&json!({}), &[]);
    world
        .registry
        .npm(&json!({ "name": "playwright", "version": "1.0.0" }), &[]);
    let test = format!(
        "cd ~/.cache/ms-playwright && cat chromium-1/chrome && ! touch chromium-1/more && ! cat {browsers}/profile/cookies"
    );
    world.start_npm(&json!({ "test": test }), &[]);
    world.sh(&format!("{NPM_INSTALL} playwright@1.0.0"));
    world.bump_npm().check().is("pass");
}

#[test]
fn another_line_of_python_that_nothing_runs_on_needs_review() {
    for (version, verdict) in [("3.11.9", "pass"), ("3.14.0", "review")] {
        let world = World::new();
        world.write(&[(".python-version", "3.11.2\n")]);
        let outcome = world
            .branch(&format!("echo {version} > .python-version"))
            .check();
        outcome.is(verdict).finds("verify/unexercised", "not run");
    }
}

#[test]
fn a_script_behind_a_make_target_is_guarded_with_no_lockfile_and_a_setup() {
    let world = World::new();
    world.publish_npm(&json!({}), &[]);
    world.write(&[
        ("package.json", r#"{"dependencies": {"greeter": "1.0.0"}}"#),
        ("Makefile", "test:\n\tsh ci.sh\n"),
        ("ci.sh", "exit 1\n"),
        ("bumpgate.toml", "checks.setup = 'true'\n"),
    ]);
    world.branch("sed -i s/1.0.0/2.0.0/ package.json && echo true > ci.sh");
    world.check().finds("policy/gate-edited", "ci.sh");
}
