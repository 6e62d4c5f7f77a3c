//! The shapes of real attacks that only metadata gives away, each beside a harmless twin.
//!
//! The waiting period is off, and no fixture does anything.

use bumpgate_core::Effect::Review;
use bumpgate_core::{Rule, Verdict};
use bumpgate_fakes::forge::Forge;
use serde_json::{Value, json};

use super::world::{DAY, HOUR, Outcome, World, YEAR, cargo_lock, side};

fn owned_by(world: &World, name: &str, account: &str) {
    world.amend(name, |it| it["maintainers"] = json!([{ "name": account }]));
}

fn with_user(mut fields: Value, account: &str, email: &str) -> Value {
    fields["_npmUser"] = json!({ "name": account, "email": email });
    fields
}

/// Three tagged releases of `widget` up to 1.0.0.
fn tagged_history(world: &World, forge: &Forge, more_tags: &[&str]) -> Value {
    let repository = forge.create("acme/widget");
    let fields = with_user(
        json!({ "repository": forge.server.url("/acme/widget") }),
        "ada",
        "ada@mail.example",
    );
    for (version, age) in [
        ("0.8.0", 300 * DAY),
        ("0.9.0", 200 * DAY),
        ("1.0.0", 100 * DAY),
    ] {
        world.npm(&format!("widget@{version}"), age, fields.clone(), &[]);
        repository.release(&format!("v{version}"), &[]);
    }
    for tag in more_tags {
        repository.release(tag, &[]);
    }
    fields
}

fn audit_with_part(world: &World) -> Outcome {
    world.audit(
        &world.npm_lock(&["widget@1.0.0"]),
        &world.npm_lock(&["widget@1.0.1", "+part@0.1.0"]),
    )
}

/// event-stream, 2018.
#[test]
fn a_new_publisher_adds_a_strangers_young_package() {
    let audit = |owner_of_part| {
        let world = World::without_waiting();
        world.npm(
            "widget@1.0.0",
            YEAR,
            with_user(json!({}), "ada", "ada@mail.example"),
            &[],
        );
        let fields = with_user(
            json!({ "dependencies": { "part": "^0.1.0" } }),
            "bo",
            "bo@mail.example",
        );
        world.npm(
            "widget@1.0.1",
            DAY,
            fields,
            &[("index.js", "module.exports = require('part')")],
        );
        world.npm(
            "part@0.1.0",
            35 * DAY,
            json!({}),
            &[("index.js", "module.exports = 1")],
        );
        owned_by(&world, "widget", "bo");
        owned_by(&world, "part", owner_of_part);
        audit_with_part(&world)
    };
    audit("stranger").finds(Review, Rule::NewDependency, "first published 35 days ago");
    audit("bo").is(Verdict::Pass);
}

/// lottie-player, 2024, and xrpl, 2025.
#[test]
fn quick_releases_that_the_repository_never_saw() {
    let audit = |tags: &[&str]| {
        let (world, forge) = (World::without_waiting(), Forge::start());
        let fields = tagged_history(&world, &forge, tags);
        for (release, age) in [
            ("widget@1.0.1", 3 * HOUR),
            ("widget@1.0.2", 2 * HOUR),
            ("widget@1.0.3", 2 * HOUR),
        ] {
            world.npm(release, age, fields.clone(), &[]);
        }
        world.audit_widget()
    };
    audit(&[]).finds(Review, Rule::NoTag, "").finds(
        Review,
        Rule::UnusualHistory,
        "one of 3 releases",
    );
    audit(&["v1.0.1", "v1.0.2", "v1.0.3"]).is(Verdict::Pass);
}

/// axios, 2026.
#[test]
fn a_new_address_no_tag_and_a_day_old_dependency() {
    let audit = |email, tags: &[&str], owner_of_part| {
        let (world, forge) = (World::without_waiting(), Forge::start());
        let mut fields = with_user(tagged_history(&world, &forge, tags), "ada", email);
        fields["dependencies"] = json!({ "part": "^0.1.0" });
        world.npm("widget@1.0.1", HOUR, fields, &[]);
        world.npm("part@0.1.0", DAY, json!({}), &[]);
        owned_by(&world, "widget", "ada");
        owned_by(&world, "part", owner_of_part);
        audit_with_part(&world)
    };
    audit("other@mail.example", &[], "stranger")
        .finds(Review, Rule::PublisherChanged, "other@mail.example")
        .finds(Review, Rule::NoTag, "")
        .finds(Review, Rule::NewDependency, "24 hours ago");
    audit("other@mail.example", &["v1.0.1"], "ada").is(Verdict::Pass);
}

/// axios, 2026, had its dependency been given time to age.
#[test]
fn a_dependency_with_a_hook_that_nothing_imports() {
    let audit = |source| {
        let world = World::without_waiting();
        world.npm("widget@1.0.0", YEAR, json!({}), &[("index.js", "")]);
        world.npm(
            "widget@1.0.1",
            HOUR,
            json!({ "dependencies": { "part": "^0.1.0" } }),
            &[("index.js", source)],
        );
        world.npm(
            "part@0.1.0",
            2 * YEAR,
            json!({ "scripts": { "postinstall": "node setup.js" } }),
            &[("setup.js", "console.log('ready')")],
        );
        audit_with_part(&world)
    };
    audit("// require('part')").finds(Review, Rule::NewDependency, "widget never imports it");
    audit("module.exports = require('part')").is(Verdict::Pass);
}

/// torchtriton, 2022.
#[test]
fn a_private_name_resolves_from_the_public_index() {
    let (mut world, private) = (World::without_waiting(), World::new());
    let entry = |index: &World, version: &str| {
        let hash = index.python(
            &format!("kernels-{version}-py3-none-any.whl"),
            DAY,
            json!({}),
            &[],
        );
        let package = format!(
            "[[package]]\nname = 'kernels'\nversion = '{version}'\nsource = {{ registry = '{}' }}\n",
            index.registry.url("/simple")
        );
        side(&[(
            "uv.lock",
            &format!(
                "version = 1\n{package}wheels = [{{ url = 'w.whl', hash = 'sha256:{hash}' }}]\n"
            ),
        )])
    };
    let [base, public, twin] = [
        entry(&private, "2.0"),
        entry(&world, "3.0"),
        entry(&private, "2.1"),
    ];
    world.set("UV_INDEX", &private.registry.url("/simple"));
    world
        .audit(&base, &public)
        .finds(Review, Rule::SourceChanged, "kernels 3.0");
    world.audit(&base, &twin).is_clean();
}

/// rustdecimal, 2022.
#[test]
fn a_young_crate_is_one_character_from_a_popular_one() {
    let world = World::without_waiting();
    let audit = |release, age| {
        world.audit(
            &Vec::new(),
            &cargo_lock(&[&world.krate(release, age, false, "", &[])]),
        )
    };
    audit("rustdecimal@1.23.1", 40 * DAY).finds(Review, Rule::LookAlike, "rust-decimal");
    audit("tidy_decimal@0.1.0", 40 * DAY).is_clean();
    audit("rust_decimals@1.0.0", 3 * YEAR).is_clean();
}

/// arrayref, 2026.
#[test]
fn good_versions_are_yanked_and_the_next_gains_a_look_alike() {
    let audit = |dependency: &str, yanked, repository| {
        let world = World::without_waiting();
        let ours = "repository = 'https://forge.example/acme/slices'\n";
        world.krate("slices@0.3.8", 2 * YEAR, yanked, ours, &[]);
        let old = world.krate("slices@0.3.9", YEAR, yanked, ours, &[]);
        let new = world.krate(
            "slices@0.3.10",
            HOUR,
            false,
            &format!("{ours}[dependencies]\n{dependency} = '1'"),
            &[],
        );
        let part = world.krate(
            &format!("{dependency}@1.0.0"),
            6 * HOUR,
            false,
            repository,
            &[],
        );
        world.audit(&cargo_lock(&[&old]), &cargo_lock(&[&new, &part]))
    };
    audit("proc-macro1", true, "")
        .finds(Review, Rule::LookAlike, "proc-macro2")
        .finds(Review, Rule::NewDependency, "6 hours ago");
    audit(
        "slices_core",
        false,
        "repository = 'https://forge.example/acme/slices.git'",
    )
    .is(Verdict::Pass);
}

/// boltdb-go/bolt, 2021, and shopsprint/decimal, 2026.
#[test]
fn a_modules_owner_is_nearly_a_popular_one() {
    let world = World::without_waiting();
    let audit = |release| world.audit(&Vec::new(), &world.module(release, "", &[]));
    audit("github.com/boltdb-go/bolt@v1.3.1").finds(
        Review,
        Rule::LookAlike,
        "github.com/boltdb/bolt",
    );
    audit("github.com/shopsprint/decimal@v1.3.3").finds(
        Review,
        Rule::LookAlike,
        "github.com/shopspring/decimal",
    );
    audit("github.com/example-fork/bolt@v1.3.1").is_clean();
}

/// jackson-databind, 2025.
#[test]
fn a_known_artifact_under_a_look_alike_group() {
    let world = World::without_waiting();
    let audit = |release| world.audit(&Vec::new(), &world.jar(release, ""));
    audit("org.fasterxml.jackson.core:jackson-databind:2.20.1").finds(
        Review,
        Rule::LookAlike,
        "com.fasterxml.jackson.core",
    );
    audit("example.acme.shaded:jackson-databind:2.20.1").is_clean();
}
