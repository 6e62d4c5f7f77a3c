use bumpgate_core::Effect::{Note, Wait};
use bumpgate_core::{Ecosystem, PackageId, Rule, Verdict};
use serde_json::json;

use super::world::{DAY, HOUR, World, YEAR, side};

fn with_release_of_age(age: i64) -> World {
    let world = World::new();
    world.npm("widget@1.0.0", YEAR, json!({}), &[]);
    world.npm("widget@1.0.1", age, json!({}), &[]);
    world
}

#[test]
fn a_release_waits_three_days_and_the_report_says_until_when() {
    with_release_of_age(3 * DAY).audit_widget().is_clean();
    let mut world = with_release_of_age(3 * DAY - HOUR);
    world
        .audit_widget()
        .finds(Wait, Rule::TooYoung, "after 2026-06-01 13:00 UTC");
    world.policy.wait_days = Some(0);
    world.audit_widget().is_clean();
}

#[test]
fn a_transitive_waits_too_unless_an_urgent_fix_needs_it() {
    let mut world = World::new();
    world.npm("part@1.0.0", 2 * YEAR, json!({}), &[]);
    world.npm("part@1.0.1", YEAR, json!({}), &[]);
    world.npm("part@1.0.2", HOUR, json!({}), &[]);
    world.npm(
        "widget@1.0.0",
        YEAR,
        json!({ "dependencies": { "part": "1" } }),
        &[],
    );
    let (base, head) = (
        world.npm_lock(&["widget@1.0.0", "+part@1.0.1"]),
        world.npm_lock(&["widget@1.0.0", "+part@1.0.2"]),
    );
    world
        .audit(&base, &head)
        .finds(Wait, Rule::TooYoung, "part 1.0.2");
    for name in ["part", "widget"] {
        world.urgent = vec![PackageId::new(Ecosystem::Npm, name)];
        world
            .audit(&base, &head)
            .is(Verdict::Pass)
            .finds(Note, Rule::TooYoung, "does not wait");
    }
}

#[test]
fn a_bots_cooldown_replaces_the_default_and_the_policy_replaces_both() {
    let dependabot = |cooldown| {
        format!(
            "\u{feff}version: 2\r\nupdates:\r\n- package-ecosystem: npm\r\n  directory: /\r\n  cooldown: {cooldown}\r\n"
        )
    };
    let mut world = with_release_of_age(5 * DAY);
    for (file, text, verdict) in [
        (".github/dependabot.yml", dependabot("{ default-days: 7 }"), Verdict::Wait),
        (".github/dependabot.yml", dependabot("{ default-days: 7, semver-patch-days: 1 }"), Verdict::Pass),
        (".github/dependabot.yml", dependabot("{ default-days: 7, exclude: ['wid*'] }"), Verdict::Pass),
        (".github/dependabot.yml", dependabot("{ default-days: 7 }").replace("npm", "cargo"), Verdict::Pass),
        ("renovate.json", r#"{"minimumReleaseAge": "1 week"}"#.into(), Verdict::Wait),
        ("renovate.json5", "{ // ours\n stabilityDays: 9, packageRules: [{ matchPackageNames: ['widget'], minimumReleaseAge: null },] }".into(), Verdict::Pass),
        ("renovate.json", r#"{"packageRules": [{"matchUpdateTypes": ["patch"], "minimumReleaseAge": "14 days"}]}"#.into(), Verdict::Wait),
    ] {
        world.tip = side(&[(file, &text)]);
        assert_eq!(world.audit_widget().0.verdict(), verdict, "{text}");
    }
    world
        .audit_widget()
        .finds(Wait, Rule::TooYoung, "14 days in renovate.json");
    world.policy.wait_days = Some(4);
    world.audit_widget().is_clean();
}

#[test]
fn a_cooldown_that_cannot_be_read_is_said_and_leaves_the_default() {
    let mut world = with_release_of_age(DAY);
    world.tip = side(&[("renovate.json", r#"{"minimumReleaseAge": "soon"}"#)]);
    world
        .audit_widget()
        .is(Verdict::Wait)
        .covers("`soon` is not a length of time");
}

#[test]
fn an_age_that_is_not_served_does_not_hold() {
    let world = with_release_of_age(HOUR);
    world.amend("widget", |it| it["time"] = json!(null));
    world.audit_widget().is_clean().covers("not known: age");
}
