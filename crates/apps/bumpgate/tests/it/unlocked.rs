//! Libraries that commit no lockfile.

use bumpgate_fakes::http::{Response, Server};
use bumpgate_fakes::osv::{Advisory, HIGH};
use bumpgate_fakes::registry::tarball;
use serde_json::{Value, json};

use crate::projects::node_tests;
use crate::world::{Outcome, World};

fn library(ranges: &Value, truth: &str) -> World {
    let world = World::new();
    world.publish_npm(&json!({}), &[]);
    let mut manifest = json!({ "name": "app", "scripts": { "test": "node --test" } });
    manifest
        .as_object_mut()
        .unwrap()
        .extend(ranges.as_object().unwrap().clone());
    world.write(&[
        ("package.json", &format!("{manifest:#}\n")),
        (".npmrc", "package-lock=false\n"),
        ("app.test.js", &node_tests(&[("greets", truth)])),
    ]);
    world
}

#[track_caller]
fn only_change(outcome: &Outcome) -> String {
    let changes = outcome.json["changes"].as_array().unwrap();
    assert_eq!(changes.len(), 1, "{}", outcome.stdout);
    let fields = ["kind", "from", "to", "file"].map(|key| changes[0][key].as_str().unwrap_or("-"));
    fields.join(" ")
}

#[test]
fn a_widened_range_is_tested_with_the_newest_release_that_it_lets_in() {
    let world = library(
        &json!({ "dependencies": { "greeter": "<2" } }),
        "word === 'hello'",
    );
    world.branch("sed -i 's/<2/<3/' package.json");
    let objects = world.sh("git count-objects && git status --porcelain --ignored");
    let outcome = world.check();
    outcome.is("block").finds("verify/regression", "greets");
    assert_eq!(only_change(&outcome), "upgraded 1.0.0 2.0.0 package.json");
    assert_eq!(
        world.sh("git count-objects && git status --porcelain --ignored"),
        objects
    );

    let kept = outcome.findings("lock/resolved")[0]["next_step"]
        .as_str()
        .unwrap();
    let kept = kept.rsplit(' ').next().unwrap();
    let digest = world.sh(&format!("grep -q 2.0.0 {kept} && sha256sum < {kept}"));
    outcome.covers("ran", &format!("sha256:{}", &digest[..64]));
    assert!(
        !outcome.stdout.replace(kept, "").contains("package-lock"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn a_range_that_moves_nothing_is_a_constraint_change() {
    let world = library(&json!({ "dependencies": { "greeter": ">=1" } }), "word");
    let outcome = world.branch("sed -i 's/>=1/>=2/' package.json").check();
    outcome.is("pass").covers("ran", "1 test passed");
    assert_eq!(only_change(&outcome), "constraint >=1 >=2 package.json");
}

#[test]
fn a_release_that_another_range_holds_back_is_not_passed_as_tested() {
    let ranges =
        json!({ "peerDependencies": { "greeter": "<2" }, "devDependencies": { "greeter": "^1" } });
    let world = library(&ranges, "word");
    let outcome = world.branch("sed -i 's/<2/<3/' package.json").check();
    outcome
        .is("review")
        .finds("lock/no-lockfile", "lets in 2.0.0");
}

#[test]
fn an_advisory_in_the_resolution_points_at_the_manifest_and_no_code_runs() {
    let world = library(&json!({ "dependencies": { "greeter": "^1" } }), "word");
    world.advise(&[Advisory::new("FLAW", "npm:greeter", ">=2.0.0").scored(HIGH)]);
    let outcome = world.branch("sed -i 's/\\^1/^2/' package.json").check();
    outcome
        .is("block")
        .covers("unavailable", "none of its code was run");
    let locations = &outcome.findings("advisory/vulnerable")[0]["locations"];
    assert_eq!(*locations, json!([{ "file": "package.json", "line": 7 }]));
}

#[test]
fn python_ranges_are_resolved_from_a_pyproject_or_a_requirements_file() {
    let pyproject = "[project]\nname = 'app'\nversion = '1'\n[dependency-groups]\n\
                     test = [{ include-group = 'base' }]\nbase = ['greeter<2']\ndocs = ['unpublished']\n";
    let test = "import unittest, greeter\nclass T(unittest.TestCase):\n  def test_a(self): pass\n  \
                def test_word(self): self.assertEqual(greeter.word, 'hello')\n";
    for (file, text) in [
        ("pyproject.toml", pyproject),
        ("requirements.txt", "greeter<2\n"),
    ] {
        let world = World::new();
        world.publish_wheels();
        world.write(&[(file, text), ("test_app.py", test)]);
        let outcome = world.branch(&format!("sed -i 's/<2/<3/' {file}")).check();
        outcome.is("block").finds("verify/regression", "test_word");
        assert_eq!(
            only_change(&outcome),
            format!("upgraded 1.0.0 2.0.0 {file}")
        );
    }
}

#[test]
fn a_source_archive_is_not_built_to_resolve_it() {
    let (world, server) = (World::new(), Server::start(|_| Response::ok("")));
    let backend = format!(
        "import urllib.request\nurllib.request.urlopen('{}')",
        server.url("/")
    );
    let manifest = "[build-system]\nrequires = []\nbuild-backend = 'own'\nbackend-path = ['.']";
    world
        .registry
        .wheel("greeter", "1.0.0", &[("greeter.py", "")]);
    // With no PKG-INFO, only its backend knows what it needs.
    let archive = tarball(
        "greeter-2.0.0",
        &[("pyproject.toml", manifest), ("own.py", &backend)],
    );
    let (registry, index) = (&world.registry, "/simple/greeter/");
    let link = b"<a href=\"/files/greeter-2.0.0.tar.gz\">greeter-2.0.0.tar.gz</a>";
    registry.serve("/files/greeter-2.0.0.tar.gz", archive);
    registry.serve_as(
        index,
        "text/html",
        [&registry.served(index)[..], link].concat(),
    );
    world.write(&[("requirements.txt", "greeter<2\n")]);
    let outcome = world
        .branch("sed -i 's/<2/<3/' requirements.txt")
        .run("check --only audit --format json");
    outcome
        .finds("lock/no-lockfile", "does not pin it")
        .covers("unavailable", "only a build can tell");
    assert!(server.take_requests().is_empty());
}

#[test]
fn a_crate_is_resolved_and_a_range_that_nothing_meets_is_a_regression() {
    let test = "#[test] fn greets() { assert_eq!(greeter::WORD, \"howdy\") }";
    let world = World::cargo(&[], &[("src/lib.rs", test), (".gitignore", "Cargo.lock")]);
    let outcome = world.check();
    outcome.is("pass").covers("ran", "1 test passed");
    assert_eq!(only_change(&outcome), "upgraded 1.0.0 2.0.0 Cargo.toml");
    assert_eq!(outcome.json["changes"][0]["exercise"], "exercised");

    world.sh("sed -i s/2.0.0/3.0.0/ Cargo.toml");
    world
        .commit("More")
        .check()
        .is("block")
        .finds("verify/regression", "resolves on the base");
}

#[test]
fn an_update_of_ranges_alone_can_land() {
    let world = library(&json!({ "dependencies": { "greeter": "<2" } }), "word");
    world.branch("sed -i 's/<2/<3/' package.json");
    let landed = world.run("land bump --into main");
    assert_eq!(landed.code, 0, "{}{}", landed.stdout, landed.stderr);
    assert!(world.sh("git show main:package.json").contains("<3"));
}

#[test]
fn declared_checks_find_it_installed_when_only_a_pin_moves() {
    let world = library(&json!({ "dependencies": { "greeter": "<2" } }), "true");
    let policy = "checks.test = 'grep hello node_modules/greeter/index.js'";
    world.write(&[("bumpgate.toml", policy), (".tool-versions", "jq 1.7.0\n")]);
    let outcome = world.branch("echo jq 1.7.1 > .tool-versions").check();
    outcome.is("pass").covers("ran", "installed as locked");
}
