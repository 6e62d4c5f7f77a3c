//! What the audit makes of the address in an entry of `package-lock.json`.

use serde_json::json;

use crate::world::{Outcome, World};

/// Audits an update of `greeter`, installed as `installed_as`, that real npm made and `edit` changed.
fn audit(installed_as: &str, edit: impl Fn(&World)) -> Outcome {
    let world = World::new();
    world.publish_npm(&json!({}), &[]);
    let install = |version| {
        format!("npm install --package-lock-only --save-exact {installed_as}greeter@{version}")
    };
    world.write(&[("package.json", "{}")]).sh(&install("1.0.0"));
    world.branch(&install("2.0.0"));
    edit(&world);
    world.commit("Edit").run("check --only audit --format json")
}

#[test]
fn an_alias_is_compared_with_the_package_that_it_stands_for() {
    let outcome = audit("old-name@npm:", |_| {});
    outcome.covers("ran", "1 release compared");
    assert!(!outcome.stdout.contains("\"lock/"), "{}", outcome.stdout);

    let swap = "sed -i s/greeter-2.0.0.tgz/greeter-1.0.0.tgz/ package-lock.json";
    audit("old-name@npm:", |world| drop(world.sh(swap)))
        .is("block")
        .finds("lock/wrong-package", "greeter-1.0.0.tgz");
}

#[test]
fn plain_http_is_not_the_registry_that_is_configured_with_https() {
    let outcome = audit("", |world| {
        let secure = world.registry.url("/npm/").replace("http:", "https:");
        world.write_home(&[(".npmrc", &format!("registry={secure}\n"))]);
        world.sh("git switch --quiet main && sed -i s/http:/https:/ package-lock.json");
        world
            .commit("Use TLS")
            .sh("git switch --quiet bump && git merge --quiet -s ours main");
    });
    outcome.is("block").finds("lock/foreign-url", "http://");
}
