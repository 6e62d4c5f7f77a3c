//! Which remedy `fix` and `upgrade` choose, with npm. `relock.rs` has the other package managers.

use bumpgate_fakes::osv::{Advisory, HIGH, MEDIUM};
use bumpgate_fakes::registry::Registry;
use serde_json::{Value, json};

use crate::world::{Outcome, World};

pub(crate) const FIX: &str = "fix --jobs 2 --format json";
const LOCK: &str = "npm install --package-lock-only --ignore-scripts";

pub(crate) fn flaw(id: &str, package: &str, events: &str) -> Advisory {
    Advisory::new(id, package, events).scored(MEDIUM)
}

impl World {
    /// Each release exports its version, and its dependencies in use.
    pub(crate) fn release(&self, name: &str, versions: &str, dependencies: &Value) {
        for version in versions.split(' ') {
            let manifest =
                json!({ "name": name, "version": version, "dependencies": dependencies });
            let names = dependencies.as_object().unwrap().keys();
            let mut code: String = names.flat_map(|it| ["require('", it, "');\n"]).collect();
            code.extend(["exports.version = '", version, "';\n"]);
            self.registry.npm(&manifest, &[("index.js", &code)]);
        }
    }

    /// A project with one test, which holds while `truth` does.
    pub(crate) fn depend(&self, dependencies: &Value, truth: &str) -> &Self {
        let scripts = json!({ "test": "node --test app.test.js" });
        let manifest = json!({ "name": "app", "version": "1.0.0", "scripts": scripts, "dependencies": dependencies });
        let test =
            format!("require('node:test')('works', () => require('node:assert')({truth}));\n");
        self.write(&[
            ("package.json", &format!("{manifest:#}\n")),
            ("app.test.js", &test),
            (".gitignore", "node_modules\n.yarn\n.pnp.*\n"),
        ])
    }

    fn lock(&self) -> &Self {
        self.sh(LOCK);
        self.commit("Start")
    }

    /// The lines that a branch removes and adds.
    pub(crate) fn changes_of(&self, branch: &str, file: &str) -> String {
        self.sh(&format!(
            "git diff --unified=0 main bumpgate/{branch} -- {file} | sed -n '/^[-+][^-+]/p'"
        ))
    }
}

impl Outcome {
    /// Each fix as its branch, kind and verdict.
    #[track_caller]
    pub(crate) fn makes(&self, expected: &[&str]) -> &Self {
        let fixes = self.json["fixes"].as_array().into_iter().flatten();
        let word = |it: &Value| it.as_str().unwrap_or("planned").replace("bumpgate/", "");
        let fixes = fixes.map(|it| {
            ["branch", "kind", "verdict"]
                .map(|key| word(&it[key]))
                .join(" ")
        });
        assert_eq!(
            fixes.collect::<Vec<_>>(),
            expected,
            "{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn leaves(&self, text: &str) -> &Self {
        assert!(
            self.json["unfixed"].to_string().contains(text),
            "no `{text}` in {}",
            self.stdout
        );
        self
    }
}

#[test]
fn each_package_gets_the_smallest_change_and_a_second_run_changes_nothing() {
    let (world, none) = (World::new(), json!({}));
    for name in ["loose", "pinned", "major", "stuck", "hopeless"] {
        world.release(name, "1.0.0", &none);
    }
    world.release("parent", "1.0.0", &json!({ "pinned": "1.0.0" }));
    world.release(
        "abandoned",
        "1.0.0",
        &json!({ "loose": "^1.0.0", "stuck": "~1.0.0" }),
    );
    let wanted = json!({ "abandoned": "^1.0.0", "hopeless": "^1.0.0", "major": "~1.0.0", "parent": "^1.0.0" });
    world.depend(&wanted, "require('major')").lock();
    world.release("loose", "1.0.1 1.0.2 1.0.3 1.0.4", &none);
    world.release("pinned", "1.0.1", &none);
    world.release("parent", "1.0.1", &json!({ "pinned": "1.0.0" }));
    world.release("parent", "1.1.0 1.2.0", &json!({ "pinned": "1.0.1" }));
    world.release("major", "2.0.0 2.1.0", &none);
    world.release("stuck", "1.1.0", &none);
    world.advise(&[
        flaw("GHSA-loose", "npm:loose", ">=0 <1.0.1"),
        Advisory::new("MAL-1", "npm:loose", ">=1.0.1 <1.0.2"),
        flaw("GHSA-later", "npm:loose", ">=1.0.2 <1.0.3"),
        flaw("GHSA-pinned", "npm:pinned", ">=0 <1.0.1"),
        flaw("GHSA-major", "npm:major", ">=0 <2.0.0"),
        flaw("GHSA-stuck", "npm:stuck", ">=0 <1.1.0"),
        flaw("GHSA-hopeless", "npm:hopeless", ">=0"),
    ]);
    world.write(&[("package.json", "being edited")]);
    let state = || {
        world.sh("git for-each-ref; git status --porcelain; git worktree list; cat package.json")
    };
    let before = state();

    let plan = world.run("fix --dry-run");
    assert!(
        plan.stdout
            .starts_with("4 branches for 4 of the 5 advisories on main"),
        "{}",
        plan.stdout
    );
    assert!(
        plan.stdout
            .contains("stuck from 1.0.0 to 1.1.0: an override"),
        "{}",
        plan.stdout
    );
    world
        .run("fix loose --dry-run --format json")
        .makes(&["loose-1.0.3 in-range planned"]);
    assert_eq!(state(), before);

    let made = [
        "loose-1.0.3 in-range pass",
        "major-2.0.0 major pass",
        "override-stuck-1.1.0 override pass",
        "parent-1.1.0 parent pass",
    ];
    world
        .run(FIX)
        .is("block")
        .makes(&made)
        .leaves("no release fixes GHSA-hopeless");
    assert_eq!(world.changes_of("loose-1.0.3", "package.json"), "");
    assert_eq!(
        world.changes_of("major-2.0.0", "package.json"),
        "-    \"major\": \"~1.0.0\",\n+    \"major\": \"~2.0.0\",\n"
    );
    let moved = world
        .run("diff --head bumpgate/parent-1.1.0 --format json")
        .json["changes"]
        .take();
    let moved: Vec<_> = moved
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["to"])
        .collect();
    assert_eq!(moved, ["1.1.0", "1.0.1"]);
    let after = state();
    assert!(after.ends_with(before.split_once('\n').unwrap().1));

    let again = world.run(FIX);
    assert_eq!(again.makes(&made).json["fixes"][0]["existed"], true);
    assert_eq!(state(), after);
}

#[test]
fn unpushed_commits_count_and_an_outdated_branch_is_made_afresh() {
    let world = World::new();
    world.release("greeter", "1.0.0 1.0.1", &json!({}));
    world.advise(&[flaw("GHSA-1", "npm:greeter", ">=0 <1.0.1")]);
    world
        .commit("Empty")
        .sh("git clone --quiet --bare . ../origin
        git remote add origin ../origin && git fetch --quiet origin");
    world.depend(&json!({ "greeter": "1.0.0" }), "true").lock();
    world.run(FIX).makes(&["greeter-1.0.1 new-range pass"]);

    world.depend(&json!({ "greeter": "~1.0.0" }), "true").lock();
    let tip = world.sh("git rev-parse main");
    let afresh = format!("greeter-1.0.1-{} in-range pass", &tip[..7]);
    world.run(FIX).makes(&[&afresh]);
}

#[test]
fn a_base_with_malware_is_not_run_as_a_control() {
    let world = World::npm_tested(&[("greets", "word == 'hello'")]);
    world.advise(&[Advisory::new("MAL-1", "npm:greeter", ">=0 <2.0.0")]);
    let outcome = world.check();
    outcome
        .is("inconclusive")
        .covers("unavailable", "known malware");
    assert!(!outcome.stderr.contains("(base)"), "{}", outcome.stderr);
}

#[test]
fn a_major_that_breaks_gives_way_to_what_the_line_can_clear() {
    let world = World::new();
    world.release("greeter", "1.0.0", &json!({}));
    world
        .depend(
            &json!({ "greeter": "^1.0.0" }),
            "require('greeter').version < '2'",
        )
        .lock();
    world.release("greeter", "1.0.1 2.0.0", &json!({}));
    world.advise(&[
        flaw("GHSA-small", "npm:greeter", ">=0 <1.0.1"),
        flaw("GHSA-large", "npm:greeter", ">=0 <2.0.0"),
    ]);
    let outcome = world.run(FIX);
    outcome
        .makes(&["greeter-1.0.1 in-range pass"])
        .leaves("GHSA-large")
        .leaves("check says block");
    assert_eq!(
        world.sh("git branch --list 'bumpgate/*'").trim(),
        "bumpgate/greeter-1.0.1"
    );
}

#[test]
fn fixes_that_move_one_parent_share_a_branch_and_drag_in_nothing_young() {
    let (world, none) = (World::new(), json!({}));
    world.release("left", "1.0.0 1.0.1", &none);
    world.release("right", "1.0.0 1.0.1", &none);
    world.release(
        "parent",
        "1.0.0",
        &json!({ "left": "1.0.0", "right": "1.0.0" }),
    );
    world
        .depend(&json!({ "parent": "^1.0.0" }), "require('parent')")
        .lock();
    world.release(
        "parent",
        "1.1.0",
        &json!({ "left": "1.0.1", "right": "1.0.0" }),
    );
    world.release(
        "parent",
        "1.2.0",
        &json!({ "left": "1.0.1", "right": "1.0.1", "extra": "^1.0.0" }),
    );
    world.release("extra", "1.0.0 1.1.0", &none);
    let mut document: Value = serde_json::from_slice(&world.registry.served("/npm/extra")).unwrap();
    document["time"]["1.1.0"] = world.sh("date -u +%FT%TZ").trim().into();
    world.registry.serve("/npm/extra", document.to_string());
    world.advise(&[
        flaw("GHSA-left", "npm:left", ">=0 <1.0.1"),
        flaw("GHSA-right", "npm:right", ">=0 <1.0.1"),
    ]);

    world
        .run(FIX)
        .is("pass")
        .makes(&["parent-1.2.0 parent pass"]);
    assert!(
        world
            .changes_of("parent-1.2.0", "package-lock.json")
            .contains("extra-1.0.0.tgz")
    );
}

#[test]
fn landing_is_suggested_only_where_there_is_a_sandbox() {
    let world = World::new();
    world.release("greeter", "1.0.0 1.1.0", &json!({}));
    world
        .depend(&json!({ "greeter": "1.0.0" }), "require('greeter')")
        .lock();
    for (option, is_suggested) in [(" --no-sandbox", false), ("", true)] {
        let Outcome { code, stdout, .. } = world.run(&format!("upgrade greeter@1.1.0{option}"));
        let suggests = stdout.contains("bumpgate land");
        assert_eq!((code, suggests), (0, is_suggested), "{stdout}");
    }
}

#[test]
fn an_upgrade_keeps_the_lockfiles_format_line_endings_and_registry() {
    let (world, projects) = (World::new(), Registry::start());
    world.release("greeter", "1.0.0 1.1.0 1.2.0", &json!({}));
    for path in
        ["", "/-/greeter-1.0.0.tgz", "/-/greeter-1.1.0.tgz"].map(|it| format!("/npm/greeter{it}"))
    {
        projects.serve(&path, world.registry.served(&path));
    }
    let (mirror, own) = (world.registry.url("/"), projects.url("/"));
    world
        .depend(&json!({ "greeter": "1.0.0" }), "require('greeter')")
        .sh(&format!(
            "{LOCK} --lockfile-version=1 && sed -i 's,{mirror},{own},; s/$/\\r/' package-lock.json"
        ));
    world
        .commit("Start")
        .sh("echo omit-lockfile-registry-resolved=true >> ~/.npmrc");

    world
        .run("upgrade greeter@1.1.0 --format json")
        .is("pass")
        .makes(&["greeter-1.1.0 new-range pass"]);
    let changes = world.changes_of("greeter-1.1.0", "package-lock.json");
    assert_eq!(changes.matches("\r\n").count(), 6, "{changes}");
    assert!(
        changes.contains(&format!("{own}npm/greeter/-/greeter-1.1.0.tgz")),
        "{changes}"
    );

    world
        .run("upgrade greeter@9.0.0 --format json")
        .is("block")
        .leaves("No matching version");
    world
        .run("upgrade greeter@1.0.0 --format json")
        .is("pass")
        .makes(&[]);
    world.run("upgrade greeter").refuses(&["names no version"]);
    world
        .run("upgrade greeter@latest")
        .refuses(&["is not a version"]);
    world
        .run("fix greter")
        .refuses(&["no dependency file of main has `greter`"]);
}

#[test]
fn a_security_block_names_the_nearest_release_that_passes() {
    let world = World::new();
    world.release("greeter", "1.0.0 1.1.0 1.1.1 1.1.3 1.1.4", &json!({}));
    let hooked = json!({ "name": "greeter", "version": "1.1.2", "scripts": { "postinstall": "node index.js" } });
    world.registry.npm(&hooked, &[("index.js", "")]);
    world
        .depend(&json!({ "greeter": "1.0.0" }), "true")
        .sh(LOCK);
    world.branch(&format!("{LOCK} --save-exact greeter@1.1.1"));
    world.advise(&[Advisory::new("GHSA-new", "npm:greeter", ">=1.1.0 <1.1.2").scored(HIGH)]);
    world
        .check()
        .is("block")
        .finds("advisory/vulnerable", "bumpgate upgrade greeter@1.1.3");
}

#[test]
fn a_major_is_repaired_and_lands_beside_an_override() {
    let world = World::new();
    let publish = |version: &str, export: &str| {
        let code =
            format!("function greeter(name) {{ return 'hello ' + name; }}\n{export} = greeter;\n");
        world.registry.npm(
            &json!({ "name": "greeter", "version": version }),
            &[("index.js", &code)],
        );
    };
    publish("1.0.0", "module.exports");
    world.release("stuck", "1.0.0 1.1.0", &json!({}));
    world.release("abandoned", "1.0.0", &json!({ "stuck": "1.0.0" }));
    let app = "const greeter = require('greeter');\nexports.word = greeter('you');\n";
    let wanted = json!({ "abandoned": "^1.0.0", "greeter": "^1.0.0" });
    world
        .depend(&wanted, "require('./app').word === 'hello you'")
        .write(&[("app.js", app)])
        .lock();
    publish("2.0.0", "exports.greeter");
    world.advise(&[
        flaw("GHSA-1", "npm:greeter", ">=0 <2.0.0"),
        flaw("GHSA-2", "npm:stuck", ">=0 <1.1.0"),
    ]);

    let outcome = world.run(FIX);
    outcome.makes(&[
        "greeter-2.0.0 major pass",
        "override-stuck-1.1.0 override pass",
    ]);
    assert_eq!(outcome.json["fixes"][0]["repaired"], true);
    world
        .run("land bumpgate/greeter-2.0.0 bumpgate/override-stuck-1.1.0 --format json")
        .is("pass");
    world.run("scan --format json").is("pass");
    world.run(FIX).is("pass").makes(&[]);
}
