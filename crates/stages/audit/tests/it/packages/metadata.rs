use bumpgate_core::Effect::{Note, Review};
use bumpgate_core::{Rule, Verdict};
use bumpgate_fakes::forge::Forge;
use serde_json::{Value, json};

use super::world::{DAY, World, YEAR, cargo_lock, requirements};

fn by(name: &str) -> Value {
    json!({ "_npmUser": { "name": name, "email": format!("{name}@mail.example") } })
}

#[test]
fn a_withdrawn_release_needs_review() {
    let world = World::new();
    world.python("gadget-1.0.tar.gz", YEAR, json!({}), &[]);
    world.python(
        "gadget-1.1.tar.gz",
        9 * DAY,
        json!({ "yanked": "broke imports" }),
        &[],
    );
    let outcome = world.audit(
        &requirements("gadget==1.0", &[]),
        &requirements("gadget==1.1", &[]),
    );
    outcome.finds(Review, Rule::Withdrawn, "broke imports");

    let [old, new] = [("gizmo@1.0.0", false), ("gizmo@1.1.0", true)]
        .map(|it| cargo_lock(&[&world.krate(it.0, YEAR, it.1, "", &[])]));
    world
        .audit(&old, &new)
        .finds(Review, Rule::Withdrawn, "gizmo 1.1.0");
    world.audit(&new, &old).is_clean();

    let [old, new] =
        ["v1.0.0", "v1.1.0"].map(|it| world.module(&format!("code.example/lib@{it}"), "", &[]));
    let fixed = world.module(
        "code.example/lib@v1.2.0",
        "retract (\n\t[v1.0.5, v1.1.0] // loses data\n)\n",
        &[],
    );
    world
        .audit(&old, &new)
        .finds(Review, Rule::Withdrawn, "loses data");
    world.audit(&old, &fixed).is_clean();
}

#[test]
fn a_new_licence_needs_review() {
    let world = World::new();
    world.npm(
        "widget@1.0.0",
        YEAR,
        json!({ "license": { "type": "MIT" } }),
        &[],
    );
    world.npm(
        "widget@1.0.1",
        9 * DAY,
        json!({ "license": "SSPL-1.0" }),
        &[],
    );
    world
        .audit_widget()
        .finds(Review, Rule::LicenceChanged, "from MIT to SSPL-1.0");
}

#[test]
fn one_sign_is_a_note_and_two_need_review() {
    let audit = |old_age, first: &str| {
        let world = World::new();
        world.npm("widget@0.9.0", old_age + DAY, by(first), &[]);
        world.npm("widget@1.0.0", old_age, by("ada"), &[]);
        world.npm("widget@1.0.1", 9 * DAY, by("bo"), &[]);
        world.audit_widget()
    };
    audit(YEAR, "bo").is_clean();
    audit(YEAR, "ada").is(Verdict::Pass).finds(
        Note,
        Rule::PublisherChanged,
        "bo <bo@mail.example>",
    );
    audit(4 * YEAR, "bo").is(Verdict::Pass).finds(
        Note,
        Rule::UnusualHistory,
        "first release in 3 years",
    );
    audit(4 * YEAR, "ada")
        .finds(Review, Rule::PublisherChanged, "two such signs")
        .finds(Review, Rule::UnusualHistory, "");
}

#[test]
fn a_missing_tag_counts_only_where_earlier_releases_have_one() {
    let audit = |tags: &[&str]| {
        let (world, forge) = (World::new(), Forge::start());
        let repository = forge.create("acme/mono");
        for tag in tags {
            repository.release(tag, &[]);
        }
        for (release, age) in [
            ("widget@0.9.0", 2 * YEAR),
            ("widget@1.0.0", YEAR),
            ("widget@1.0.1", 9 * DAY),
        ] {
            world.npm(release, age, json!({ "repository": { "url": format!("git+{}", forge.server.url("/acme/mono")) } }), &[]);
        }
        world.audit_widget()
    };
    audit(&["v0.9.0", "v1.0.0", "v11.0.1"]).finds(Note, Rule::NoTag, "/acme/mono");
    audit(&["widget@0.9.0", "widget@1.0.0", "sibling@1.0.1"]).finds(Note, Rule::NoTag, "");
    audit(&["v0.9.0", "v1.0.0", "1.0.1"]).is_clean();
    audit(&["v0.9.0", "v1.0.0", "widget-v1.0.1"]).is_clean();
    audit(&["v1.0.0"]).is_clean();
}

#[test]
fn a_dependency_from_outside_the_registry_needs_review() {
    let world = World::new();
    world.npm("widget@1.0.0", YEAR, json!({}), &[]);
    world.npm(
        "widget@1.0.1",
        9 * DAY,
        json!({ "optionalDependencies": { "setup": "git+https://forge.example/a/b#0a1b" } }),
        &[],
    );
    world
        .audit_widget()
        .finds(Review, Rule::NewDependency, "forge.example/a/b");
}

#[test]
fn a_large_update_makes_a_short_report() {
    let world = World::new();
    let names: Vec<_> = (0..60).map(|it| format!("@acme/part{it}")).collect();
    let [base, head] = [("1.0.0", 4 * YEAR), ("1.0.1", 9 * DAY)].map(|(version, age)| {
        let releases: Vec<_> = names.iter().map(|it| format!("{it}@{version}")).collect();
        for release in &releases {
            world.npm(release, age, json!({}), &[]);
        }
        world.npm_lock(&releases.iter().map(String::as_str).collect::<Vec<_>>())
    });
    let outcome = world.audit(&base, &head);
    outcome
        .is(Verdict::Pass)
        .covers("60 releases compared")
        .finds(Note, Rule::UnusualHistory, "and 55 more");
    assert_eq!((outcome.0.findings.len(), outcome.0.coverage.len()), (1, 2));
}
