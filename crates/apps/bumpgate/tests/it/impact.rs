//! The lines that an update breaks, with a suite that never runs them.

use bumpgate_fakes::forge::Forge;
use bumpgate_fakes::osv::{Advisory, CRITICAL, LOW};
use bumpgate_fakes::registry::Tree;
use serde_json::json;

use crate::projects::{NPM_INSTALL, node_tests};
use crate::world::World;

/// `greeter` 2 drops `shout`, deprecates `mumble`, and needs a newer Node.
fn published() -> World {
    let world = World::new();
    let releases = [
        (
            "1.0.0",
            ">=16",
            "exports.shout = function (text) {};\nexports.mumble = () => 1;",
        ),
        (
            "2.0.0",
            ">=18",
            "/** @deprecated Use `word`. */\nexports.mumble = () => 1;",
        ),
    ];
    for (version, node, source) in releases {
        let manifest =
            json!({ "name": "greeter", "version": version, "engines": { "node": node } });
        world.registry.npm(
            &manifest,
            &[("index.js", &format!("exports.word = 1;\n{source}"))],
        );
    }
    world
}

fn start(world: &World, files: Tree) {
    let tests = node_tests(&[("has a word", "word")]);
    world.write(files).start_npm(
        &json!({ "test": "node --test" }),
        &[("app.test.js", &tests)],
    );
}

fn updated(files: Tree) -> World {
    let world = published();
    start(&world, files);
    world.bump_npm();
    world
}

#[test]
fn a_certain_break_blocks_a_green_suite_and_shows_the_declaration() {
    let world = updated(&[(
        "app.js",
        "const g = require('greeter');\ng.shout('x');\ng.mumble();\n",
    )]);
    world
        .check()
        .is("block")
        .covers("ran", "1 test passed")
        .finds("impact/removed", r#"[{"file":"app.js","line":2}]"#)
        .finds("impact/removed", "exports.shout = function (text)")
        .finds("impact/deprecated", "is deprecated: Use `word`");

    world.advise(&[Advisory::new("FLAW", "npm:greeter", ">=2.0.0").scored(CRITICAL)]);
    world
        .check()
        .covers("unavailable", "none of its code was run")
        .finds("impact/removed", "app.js");
}

#[test]
fn untouched_uses_pass_and_are_named() {
    let other_project = json!({ "dependencies": { "greeter": "^1.0.0" } }).to_string();
    updated(&[
        ("old/package.json", &other_project),
        ("old/app.js", "require('greeter').shout()"),
    ])
    .check()
    .is("pass")
    .covers(
        "ran",
        "you use 2 symbols (`greeter`, `greeter.word`) and no declaration changed",
    )
    .finds("impact/runtime", "now needs node >=18");
}

#[test]
fn a_file_that_cannot_be_analysed_needs_review_when_something_was_removed() {
    updated(&[
        ("broken.js", "require('greeter').("),
        ("app.js", "require('greeter').mumble()"),
    ])
    .check()
    .is("review")
    .finds("impact/unanalysed", "the update removes `greeter.shout`")
    .finds("impact/deprecated", "app.js");
}

#[test]
fn a_floor_above_the_projects_own_needs_review() {
    let world = published();
    start(&world, &[]);
    world.sh("npm pkg set 'engines.node=>=16'");
    world
        .bump_npm()
        .check()
        .is("review")
        .finds("impact/runtime", "the project supports >=16");

    world.sh("sed -i 's/>=16/>=18/' package.json");
    world
        .commit("Raise the floor")
        .run("check --only impact --format json")
        .finds("impact/runtime", "ends the project's support for >=16")
        .finds("impact/runtime", r#""effect":"note""#);
}

#[test]
fn another_dependency_that_uses_what_was_removed_is_named() {
    let world = published();
    let plugin =
        json!({ "name": "loud", "version": "1.0.0", "peerDependencies": { "greeter": ">=1" } });
    world.registry.npm(
        &plugin,
        &[("index.js", "const { shout } = require('greeter');")],
    );
    start(&world, &[]);
    world.sh(&format!("{NPM_INSTALL} loud@1.0.0"));
    let outcome = world.bump_npm().run("check --only impact --format json");
    outcome
        .is("block")
        .finds("impact/companion", "update loud as well")
        .finds("impact/companion", "package.json");
}

#[test]
fn a_direct_dependency_that_cannot_be_fetched_is_a_gap() {
    let world = updated(&[]);
    world
        .registry
        .serve("/npm/greeter/-/greeter-1.0.0.tgz", "not the archive");
    let outcome = world.run("check --only impact --format json");
    outcome
        .is("inconclusive")
        .covers("unavailable", "greeter 2.0.0");
}

#[test]
fn a_java_type_that_moves_to_another_jar_is_judged_there() {
    let world = World::new();
    world.sh("mkdir ../jars && cd ../jars && mkdir old new
        echo 'package a; public class Kept {}' > Kept.java
        echo 'package a; public class Moved { public int stays, goes; }' > Moved.java
        javac -d old *.java && sed -i 's/, goes//' Moved.java && javac -d new *.java
        jar cf core-1.jar -C old a
        jar cf core-2.jar -C new a/Kept.class
        jar cf parts-2.jar -C new a/Moved.class");
    for release in ["core-1", "core-2", "parts-2"] {
        let stem = format!("/maven/a/{}/{release}", release.replace('-', "/"));
        let jar = std::fs::read(world.path(&format!("jars/{release}.jar"))).unwrap();
        world.registry.serve(&format!("{stem}.jar"), jar);
        world.registry.serve(&format!("{stem}.pom"), "<project/>");
    }
    let settings = format!(
        "<settings><mirrors><mirror><id>test</id><mirrorOf>*</mirrorOf><url>{}</url></mirror></mirrors></settings>",
        world.registry.url("/maven")
    );
    world.write_home(&[(".m2/settings.xml", &settings)]);
    let app = "import a.Moved;\nclass App { int sum(Moved it) {\nreturn it.stays\n+ it.goes; } }";
    world.write(&[
        ("gradle.lockfile", "a:core:1=compileClasspath\nempty=\n"),
        ("src/main/java/App.java", app),
    ]);
    let outcome = world
        .branch("sed -i 's/a:core:1\\(.*\\)/a:core:2\\1\\na:parts:2\\1/' gradle.lockfile")
        .run("check --only impact --format json");
    let removed = outcome.is("block").findings("impact/removed");
    let places: Vec<_> = removed.iter().map(|it| &it["locations"]).collect();
    assert_eq!(
        places,
        [&json!([{ "file": "src/main/java/App.java", "line": 4 }])]
    );
}

#[test]
fn an_advisory_that_names_functions_says_whether_they_are_used() {
    let code = "pub fn word() -> &'static str {\n    greeter::WORD\n}\n";
    let world = World::cargo(&[], &[("src/lib.rs", code)]);
    let naming = |id, function: &str| {
        let functions = json!({ "affects": { "functions": [function] } });
        Advisory::new(id, "crates.io:greeter", ">=2.0.0")
            .scored(LOW)
            .with_entry("ecosystem_specific", functions)
    };
    world.advise(&[
        naming("USED", "greeter::inner::WORD"),
        naming("UNUSED", "greeter::other"),
    ]);
    world
        .run("check --only advisories,impact --format json")
        .is("review")
        .finds(
            "impact/advisory-use",
            "USED names 1 function, and the project uses 1",
        )
        .finds(
            "impact/advisory-use",
            "UNUSED names 1 function, and no line",
        );
}

#[test]
fn a_workflow_is_held_against_its_actions_inputs() {
    let forge = Forge::start();
    let repo = forge.create("acme/tool");
    let runs = "runs:\n  using: composite\n  steps: []\n";
    repo.release(
        "v1.0.0",
        &[("action.yml", &format!("inputs:\n  fast: {{}}\n{runs}"))],
    );
    repo.release("v2.0.0", &[("action.yml", runs)]);
    let mut world = World::new();
    world.set("GITHUB_SERVER_URL", forge.path().to_str().unwrap());
    let workflow = "jobs:\n  test:\n    steps:\n      - uses: acme/tool@v1.0.0\n        with:\n          fast: true\n";
    world.write(&[(".github/workflows/ci.yml", workflow)]);
    let outcome = world
        .branch("sed -i s/v1.0.0/v2.0.0/ .github/workflows/ci.yml")
        .run("check --only impact --format json");
    outcome
        .is("review")
        .finds("impact/signature", r#""line":6"#);
}
