//! Each gets a message with its place and its remedy, and never a pass.

use serde_json::json;

use crate::world::World;

fn world() -> World {
    World::npm_tested(&[("loads", "word")])
}

#[test]
fn no_repository() {
    World::new()
        .run("-C ../home check")
        .refuses(&["not in a git repository", "-C DIR"]);
}

#[test]
fn an_unknown_ref() {
    let world = world();
    world
        .run("check --base mian")
        .refuses(&["`mian` names no commit", "git branch"]);
    world
        .run("check --head=--all")
        .refuses(&["`--all` names no commit"]);
}

#[test]
fn the_default_branch_itself() {
    world()
        .run("check --head main")
        .refuses(&["nothing to check", "--base HEAD~1"]);
}

#[test]
fn a_damaged_lockfile() {
    for (edit, expected) in [
        ("4i<<<<<<< HEAD", "conflict"),
        ("s/Version\": 3/Version\": 99/", "99"),
    ] {
        let world = world();
        world.sh(&format!("sed -i '{edit}' package-lock.json"));
        let outcome = world.commit("Damage").check();
        outcome
            .is("inconclusive")
            .covers("unavailable", "package-lock.json:4")
            .covers("unavailable", expected);
    }
}

#[test]
fn a_mistyped_policy() {
    let world = World::npm(&json!({}), &[]);
    for (policy, expected) in [
        ("\n[chekcs]", &["bumpgate.toml:2", "chekcs", "`checks`"][..]),
        (
            "[checks]\n\ntest = { run = 'a', timout = '1m' }",
            &["bumpgate.toml:3", "`timeout`"],
        ),
        (
            "[checks]\ntest = { run = 'a', timeout = 'soon' }",
            &["bumpgate.toml:2", "soon"],
        ),
        (
            "[checks]\ntest = { run = 'a', dir = '../up' }",
            &["bumpgate.toml:2", "inside the repository"],
        ),
        ("[checks]\ntest = ' '", &["bumpgate.toml:2", "blank"]),
        (
            "[checks]\ntest = { waived_until = 2030-01-01 }",
            &["bumpgate.toml:2", "`reason`"],
        ),
        (
            "[[waive]]\nrule = 'advisory/vulnerble'",
            &["bumpgate.toml:2", "advisory/vulnerable"],
        ),
        ("[[waive]]\nreason = ''", &["bumpgate.toml:2", "blank"]),
        (
            "[[waive]]\nuntil = 'March'",
            &["bumpgate.toml:2", "not a date"],
        ),
    ] {
        world
            .commit_to_main(&[("bumpgate.toml", policy)])
            .check()
            .refuses(expected);
    }
}

#[test]
fn a_shallow_clone_is_deepened_or_explained() {
    let world = world();
    world.commit_to_main(&[("later", "")]);
    let clone = |name| {
        world.sh(&format!(
            "git clone --quiet --depth 1 --no-single-branch file://$PWD ../{name}"
        ))
    };
    clone("reachable");
    let refs = || world.sh("git -C ../reachable for-each-ref");
    let before = refs();
    world.run("-C ../reachable check --format json").is("pass");
    assert_eq!(refs(), before);

    clone("stranded");
    world.sh("git -C ../stranded remote set-url origin https://forge.example/app.git");
    world.sh("git -C ../stranded remote set-head origin main");
    world
        .run("-C ../stranded check")
        .refuses(&["shallow", "git fetch --unshallow"]);
}

#[test]
fn a_default_branch_with_another_name_is_preferred_to_a_stale_main() {
    let world = World::new();
    world.commit("Begin").sh("git switch --quiet --create next");
    world.write(&[("later", "")]).branch("echo 1 > file");
    world.sh("git switch --quiet next
         git clone --quiet --bare . ../bare.git && git clone --quiet . ../clone
         git -C ../clone remote set-url origin https://forge.example/app.git");
    world.run("-C ../bare.git init").refuses(&["bare"]);
    let diff = world.run("-C ../bare.git diff --head bump --format json");
    assert_eq!(diff.json["base"], world.sh("git rev-parse next").trim());
    world
        .run("-C ../clone check")
        .refuses(&["nothing to check", "origin/next"]);
}
