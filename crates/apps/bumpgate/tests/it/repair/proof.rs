use std::fs;
use std::path::Path;

use super::{MEND, broken};

const UNTESTED: &str =
    "const greeter = require('greeter');\nexports.alarm = (text) => greeter.shout(text);\n";

#[test]
fn each_edit_is_proved_and_a_later_check_remembers_who_wrote_it() {
    let world = broken(&[("alarm.js", UNTESTED)]);
    // The first attempt misses a line that no test runs, and only the brief says so.
    let agent = format!(
        "brief=$(cat)\ncase $brief in\n*'Attempt 1'*) {};;\n\
         *'app.js:3: exports.title'*'as 1.0.0 declares it'*'FAIL title'*) {MEND}; echo '// Tidy.' >> app.js;;\nesac",
        MEND.replace("app.js", "alarm.js")
    );
    fs::write(world.path("agent.sh"), agent).unwrap();
    let outcome = world.repair_by("sh ../agent.sh", "");
    outcome
        .is("review")
        .ends("repaired")
        .attempts(&["not enough"]);
    let proofs = [
        "alarm.js:2 unproven",
        "app.js:3 proved",
        "app.js:6 needless",
    ];
    assert_eq!(outcome.proofs(), proofs);
    let schema = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/report.schema.json");
    crate::scan::assert_fits(&schema, &outcome.json, "schema");

    let log = world.sh("git log --format=%B main..bump && git status --porcelain");
    assert_eq!(
        log.matches("Repair what the update of greeter broke")
            .count(),
        1
    );
    assert!(
        log.contains("By a model (agent.sh)") && log.ends_with("Update\n\n"),
        "{log}"
    );
    assert!(!world.sh("cat app.js").contains("Tidy"));

    world.commit("Repair-By-Model: none, it was reviewed");
    world
        .check()
        .is("review")
        .finds("repair/by-model", "app.js")
        .finds("repair/unproven", "alarm.js");
    world
        .run("repair --format json")
        .is("review")
        .ends("not_needed");
}

#[test]
fn edits_that_no_check_reaches_share_trials_and_hide_no_proved_one() {
    let names = [
        "a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4", "b5", "b6", "b7",
    ];
    let names = names.map(|it| format!("{it}.js"));
    let world = broken(&names.each_ref().map(|it| (&**it, UNTESTED)));
    let outcome = world.repair_by(&MEND.replace("app.js", "a?.js app.js b?.js"), "");
    outcome.is("review").ends("repaired");
    let mut proofs = names.map(|it| format!("{it}:2 unproven")).to_vec();
    proofs.insert(4, "app.js:3 proved".to_owned());
    assert_eq!(outcome.proofs(), proofs);
    let trials = outcome.stderr.matches("proving edit").count();
    assert_eq!(trials, 9, "{}", outcome.stderr);
}

#[test]
fn a_patch_that_a_force_push_removed_is_applied_and_proved_again() {
    let world = broken(&[]);
    let before = world.repair_state();
    let mut preview = world.bumpgate("repair --dry-run --agent");
    let preview = preview.arg(MEND).output().unwrap().stdout;
    fs::write(world.path("preview"), preview).unwrap();
    world.sh("git apply --check ../preview");
    assert_eq!(world.repair_state(), before);
    world
        .run("repair --format json")
        .is("block")
        .ends("not_repaired");

    world.repair_by(MEND, "").ends("repaired");
    world.sh("git reset --quiet --hard HEAD~1");
    world.commit_to_main(&[("app.js", &format!("'use strict';\n{}", super::APP))]);
    world.sh("git rebase --quiet main");
    let outcome = world.run("repair --format json");
    outcome.is("review").finds("repair/by-model", "app.js");
    assert_eq!(outcome.json["repair"]["restored"], true);
    assert_eq!(outcome.proofs(), ["app.js:4 proved"]);
}

#[test]
fn a_branch_that_moves_during_the_repair_is_not_overwritten() {
    let mut world = broken(&[]);
    let mut push = world.command("git");
    push.args([
        "commit",
        "--quiet",
        "--allow-empty",
        "--message",
        "Meanwhile",
    ]);
    let server = bumpgate_fakes::model::start(move |_| {
        assert!(push.status().unwrap().success());
        super::models::answer()
    });
    world.set("BUMPGATE_MODEL_KEY", bumpgate_fakes::model::KEY);
    world
        .run(&format!(
            "repair --model small --endpoint {}",
            server.url("")
        ))
        .refuses(&["could not be moved", ".patch"]);
    assert_eq!(world.sh("git log -1 --format=%s"), "Meanwhile\n");
    world.run("repair --format json").ends("repaired");
}
