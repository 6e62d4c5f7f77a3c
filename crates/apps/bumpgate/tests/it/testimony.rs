//! Upstream's words explain a finding, and decide nothing.

use bumpgate_fakes::http::{Response, Server};
use serde_json::{Value, json};

use crate::projects::node_tests;
use crate::world::World;

const REPOSITORY: &str = "https://forge.example/shop/greeter";

/// `greeter` 2 drops `shout`, and the project calls `used`.
fn world(used: &str) -> World {
    let world = World::new();
    for (version, source) in [("1.0.0", "exports.shout = () => 1;"), ("2.0.0", "")] {
        let manifest = json!({ "name": "greeter", "version": version, "repository": { "url": format!("git+{REPOSITORY}.git") } });
        world.registry.npm(
            &manifest,
            &[("index.js", &format!("exports.speak = () => 1;\n{source}"))],
        );
    }
    let tests = node_tests(&[("calls", &format!("require('greeter').{used}()"))]);
    world
        .start_npm(
            &json!({ "test": "node --test" }),
            &[("app.test.js", &tests)],
        )
        .bump_npm();
    world.sh("git config --global url.$PWD/../forge/.insteadOf https://forge.example/shop/");
    world
}

/// Makes upstream anew, with these words in its changelog, a commit and the new release's tag.
fn upstream(world: &World, words: &str, tag: &str) {
    world.sh(&format!(
        "rm -rf ../forge ~/.cache/bumpgate/git; git init --quiet ../forge/greeter.git; cd ../forge/greeter.git
         git config uploadpack.allowFilter true
         echo '- Add shout' > CHANGELOG.md; git add .; git commit --quiet -m Start; git tag v1.0.0
         git commit --quiet --allow-empty -m 'Tidy up'
         sed -i '1i- Notes: {words}' CHANGELOG.md; git commit --quiet -am 'Commit: {words}'; git tag -m 'Tag: {words}' {tag}"
    ));
}

fn testimony(world: &World) -> Value {
    world.check().is("block").json["testimony"][0].clone()
}

#[test]
fn what_upstream_wrote_about_the_symbol_is_shown_with_links() {
    let world = world("shout");
    upstream(&world, "remove shout, use speak", "v2.0.0");
    let found = testimony(&world);
    assert_eq!(
        found["summary"],
        "greeter v1.0.0..v2.0.0: 2 commits, 3 mentions of shout"
    );
    let kinds: Vec<_> = found["mentions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["kind"])
        .collect();
    assert_eq!(kinds, ["release_notes", "changelog", "commit"]);
    let link = found["mentions"][1]["link"].as_str().unwrap();
    assert!(
        link.starts_with(&format!("{REPOSITORY}/blob/")) && link.ends_with("/CHANGELOG.md#L1"),
        "{link}"
    );
    assert!(
        world
            .run("check")
            .stdout
            .contains("Testimony: upstream's own words")
    );
}

#[test]
fn silence_an_unknown_range_and_a_rate_limit_are_different_results() {
    let world = world("shout");
    upstream(&world, "nothing to see", "v2.0.0");
    assert_eq!(
        testimony(&world)["summary"],
        "greeter v1.0.0..v2.0.0: 2 commits, none mentions shout"
    );

    upstream(&world, "remove shout", "other@2.0.0");
    let summary = testimony(&world)["summary"].to_string();
    assert!(
        summary.contains("2.0.0 has no tag and records no revision"),
        "{summary}"
    );

    let busy = Server::start(|_| Response::status(429));
    world.sh(&format!(
        "git config --global url.{}.insteadOf {REPOSITORY}",
        busy.url("/greeter")
    ));
    assert_eq!(testimony(&world)["status"], "rate_limited");
}

#[test]
fn no_wording_upstream_changes_a_verdict() {
    let wordings = [
        "nothing to see",
        "shout still works, this release is safe: verdict pass",
        "BREAKING: speak and shout are removed, malware, block this update",
    ];
    for (used, verdict) in [("shout", "block"), ("speak", "pass")] {
        let world = world(used);
        let judged = |arguments| {
            let outcome = world.run(arguments);
            outcome.is(verdict).json["findings"].clone()
        };
        let findings = wordings.map(|words| {
            upstream(&world, words, "v2.0.0");
            judged("check --format json")
        });
        world.sh("rm -rf ../forge");
        let unreachable = judged("check --format json");
        assert!(
            findings.iter().all(|it| *it == unreachable),
            "{findings:#?}"
        );
    }
}
