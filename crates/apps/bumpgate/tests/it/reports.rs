//! What a person reads, and the commands that set bumpgate up.

use serde_json::json;

use crate::projects::node_tests;
use crate::world::World;

#[test]
fn the_terminal_gives_the_verdict_the_reason_and_the_next_step_first() {
    let outcome = World::npm_tested(&[("greets", "word === 'hello'")]).run("check");
    let lines: Vec<_> = outcome
        .stdout
        .lines()
        .filter(|line| !line.is_empty())
        .collect();
    assert_eq!(lines[0].trim(), "block  do not merge greeter 1.0.0 → 2.0.0");
    assert_eq!(
        lines[1],
        "block[verify/regression]: the update breaks 1 test: greets"
    );
    assert!(lines[2].starts_with("  next: "), "{}", outcome.stdout);
}

#[test]
fn colour_is_dropped_for_no_color() {
    let mut world = World::npm_tested(&[("loads", "word")]);
    world.set("CLICOLOR_FORCE", "1");
    assert!(world.run("diff").stdout.contains('\x1b'));
    world.set("NO_COLOR", "1");
    assert!(!world.run("diff").stdout.contains('\x1b'));
}

#[test]
fn a_tests_name_stays_text() {
    let name = r"<img src=x> @someone [a](https://host.example) ``` \x1b]0;title\x07 \u202e";
    let mut world = World::npm_tested(&[(name, "word === 'hello'")]);
    let markdown = world.run("check --format markdown").stdout;
    let prose = markdown.split("````").step_by(2).collect::<String>();
    for markup in [" <img", "@someone", "[a](", "https://"] {
        assert!(!prose.contains(markup), "{markup} in {markdown}");
    }
    world.set("CLICOLOR_FORCE", "1");
    let text = world.run("check").stdout;
    assert!(
        text.contains("<img src=x>") && !text.contains("\x1b]") && !text.contains('\u{202e}'),
        "{text}"
    );
}

#[test]
fn init_writes_a_policy_that_works_and_overwrites_nothing() {
    let scripts = json!({ "test": "node --test", "lint": "true", "deploy": "false" });
    let world = World::npm(
        &scripts,
        &[("app.test.js", &node_tests(&[("loads", "word")]))],
    );
    world.sh("git switch --quiet main");
    assert_eq!(world.run("init").code, 0);
    let policy = world.sh("cat bumpgate.toml");
    assert!(
        policy.contains("[checks]\nlint = \"npm run lint\"\ntest = \"npm run test\"\n"),
        "{policy}"
    );
    world.commit("Configure").sh("git switch --quiet bump");
    world.check().is("pass").covers("ran", "npm run lint");

    // Every example in it is valid too.
    let is_example = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let examples: Vec<_> = policy
        .lines()
        .map(|line| line.trim_start_matches("# "))
        .filter(is_example)
        .collect();
    assert_ne!(
        world
            .commit_to_main(&[("bumpgate.toml", &examples.join("\n"))])
            .check()
            .code,
        2
    );

    world.write(&[("bumpgate.toml", "# mine")]).run("init");
    assert_eq!(world.sh("cat bumpgate.toml"), "# mine");
}

#[test]
fn doctor_names_what_is_missing_and_how_to_get_it() {
    let mut world = World::npm_tested(&[("loads", "word")]);
    world.sh("mkdir ../bin && ln -s $(command -v git) ../bin");
    world.set("PATH", world.path("bin").to_str().unwrap());
    let outcome = world.run("doctor");
    assert_eq!(outcome.code, 4);
    for expected in [
        "Node.js is not installed",
        "apt install bubblewrap",
        "bumpgate db update",
    ] {
        assert!(
            outcome.stdout.contains(expected),
            "{expected} in {}",
            outcome.stdout
        );
    }
}
