use bumpgate_ledger::Body;

use super::{project, spec};
use crate::team::Team;

const MEND: &str = "echo mended > app; mkdir -p tests; echo 'grep -q mended app' > tests/mend.sh";
const REPRODUCTION: &str = "test: sh tests/mend.sh, reproduction: true";

#[test]
fn a_spec_ships_by_its_proof_and_until_it_is_revised() {
    let text = spec("footprint: [app, tests]", REPRODUCTION);
    let world = project("", &[("specs/mend.md", &text)]);
    let gated = world.gate_for("mend", MEND);
    gated
        .is("pass")
        .covers("ran", "passes, and on the base it fails");
    assert!(world.run("proof show").stdout.contains("mend/it met"));
    assert_eq!(world.spec_states(), ["mend ready"]);

    world.sh("git switch -q main; git merge -q --squash work");
    world.commit("Squashed\n\n    Spec: mend");
    assert_eq!(world.spec_states(), ["mend shipped"]);
    world
        .gate_for("mend", "echo more >> app")
        .finds("spec/spent", "already used");
    world.sh("git switch -q main; echo Also this. >> specs/mend.md");
    assert_eq!(world.commit("Revise").spec_states(), ["mend ready"]);
    let status = world.run("spec status mend").stdout;
    assert!(
        status.contains("unproved it") && status.contains("before the spec was revised"),
        "{status}"
    );
}

#[test]
fn a_change_is_judged_by_the_targets_spec_and_tests() {
    let (mend, draft) = (
        spec("", "test: sh run/old"),
        spec("", "check: test").replace("ready", "draft"),
    );
    let world = project(
        "",
        &[
            ("specs/mend.md", &mend),
            ("specs/draft.md", &draft),
            ("specs/typo.md", &mend.replace("title", "titel")),
            ("run/old", "grep -q mended app"),
            ("tests/a.sh", "one\ntwo\n"),
        ],
    );
    let gated = world.gate_for("mend", "sed -i 's,sh run/old,exit 0,' specs/mend.md");
    gated
        .is("block")
        .finds("spec/unmet", "sh run/old")
        .finds("spec/edited", "specs/mend.md");
    let gated = world.gate_for("mend", "sed -i '1i exit 0' run/old");
    gated.is("review").finds("spec/edited", "run/old");
    let gated = world.gate_for("mend", "echo mended > app; echo one > tests/a.sh");
    gated.is("review").finds("spec/edited", "tests/a.sh");
    let promotes = "sed -i s/draft/ready/ specs/draft.md; cp specs/draft.md specs/own.md";
    let gated = world.gate_for("draft\nSpec: own\nSpec: typo", promotes);
    for text in ["marked draft", "cannot bring its own", "specs/typo.md:2"] {
        gated.is("block").finds("spec/unusable", text);
    }
}

#[test]
fn an_old_test_may_gain_lines_unless_the_change_passes_by_them() {
    let world = project(
        "",
        &[
            ("specs/mend.md", &spec("", "test: cat tests/* | sh -e")),
            ("tests/a.sh", "grep -q mended app\n"),
        ],
    );
    world
        .gate_for(
            "mend",
            "echo mended > app; echo 'test -s app' >> tests/a.sh",
        )
        .is("pass");
    let gated = world.gate_for("mend", "sed -i '1i exit 0' tests/a.sh");
    gated.is("review").finds("spec/edited", "passes only with");

    world.sh("git switch -q main; git merge -q work");
    assert_eq!(world.spec_states(), ["mend merged"]);
    assert!(world.run("spec status").stdout.contains("unproved it"));
    world.sh("git reset -q --hard HEAD~; git switch -q work");
    assert_eq!(world.run("approve").code, 0);
    world.sh("git switch -q main; touch other");
    assert_eq!(world.commit("Move on").run("land work").code, 0);
    assert_eq!(world.spec_states(), ["mend shipped"]);
}

#[test]
fn a_module_that_a_criterion_runs_is_its_test() {
    let tests = "test: true python3 -m checks.a -v; true python -m checks.b; true python -m unittest checks.c.Case";
    let files = ["checks/a.py", "checks/b/__main__.py", "checks/c.py"];
    let world = project("", &[("specs/mend.md", &spec("", tests))]);
    world
        .write(&files.map(|it| (it, "fail()\n")))
        .commit("Check");
    let gated = world.gate_for("mend", &format!("sed -i s/fail/exit/ {}", files.join(" ")));
    gated.finds("spec/edited", "3 files");
}

#[test]
fn a_reproduction_must_fail_for_more_than_a_missing_helper() {
    let world = project("", &[("specs/mend.md", &spec("", REPRODUCTION))]);
    let hollow =
        "mkdir tests; echo true > helper.sh; echo 'sh helper.sh || exit 1' > tests/mend.sh";
    for more in ["", "echo other > app"] {
        let gated = world.gate_for("mend", &format!("{hollow}; {more}"));
        gated
            .is("review")
            .finds("spec/not-reproducing", "lack of a file");
    }
    world
        .gate_for("mend", &format!("{MEND}; touch news"))
        .is("pass");
}

#[test]
fn a_spec_that_is_named_loosely_is_not_dropped() {
    let world = project("", &[("specs/mend.md", &spec("", "test: make repro"))]);
    world.sh("git switch -qc work; touch other");
    let gate = |line: &str| {
        world.sh(&format!(
            "git reset -q --soft main; git add .; git commit -qm Work -m '{line}'"
        ));
        world.run("gate --format json")
    };
    assert!(gate("spec: mend").stdout.contains("mend/it"));
    gate("Spec: other, mend (part 1)")
        .is("block")
        .finds("spec/unusable", "other words");
    gate("Spec: see the wiki").is("pass");
}

#[test]
fn a_spec_is_merged_by_a_change_for_it_and_not_by_its_own_commit() {
    let ready = spec("", "test: grep -q mended app");
    let world = project("", &[("specs/late.md", &ready.replace("ready", "draft"))]);
    world.sh("git switch -qc early; touch early");
    world.commit("Early\n\nspec: late").sh("git switch -q main");
    world.write(&[
        ("specs/late.md", &ready),
        ("specs/mend.md", &ready),
        ("specs/api.md", "# Our API\n"),
    ]);
    world.commit("Specify\n\nSpec: mend");
    assert_eq!(world.spec_states(), ["late ready", "mend ready"]);
    assert_eq!(world.run("spec list").code, 0);

    world.gate_for("mend", "echo mended > app").is("pass");
    world.sh("git switch -q main; git merge -q --no-edit early");
    assert_eq!(world.spec_states(), ["late merged", "mend ready"]);
    world.sh("git merge -q --squash work");
    world.commit("Squashed").sh("echo more > app");
    world.commit("Later\n\nSpec: api");
    assert_eq!(world.spec_states(), ["late merged", "mend merged"]);
    assert!(world.run("spec list").stdout.contains("specs/api.md:1"));
}

#[test]
fn a_criterion_that_did_not_run_or_reproduces_nothing_is_not_met() {
    let runner =
        |counts| format!("test: \"printf 'running 2 tests\\\\ntest result: ok. {counts}\\\\n'\"");
    let criteria = [
        ("check: load".to_owned(), "`load` did not run"),
        ("check: tset".to_owned(), "`tset` did not run"),
        ("test: ./absent".to_owned(), "cannot be run"),
        (runner("0 passed; 0 failed"), "runs no test"),
        (runner("1 passed; 0 failed; 1 ignored"), "skips a test"),
    ];
    let entries = criteria
        .iter()
        .enumerate()
        .map(|(id, it)| format!("- {{id: c{id}, text: A, {}}}\n", it.0));
    let text = spec("", REPRODUCTION).replace(
        "criteria:\n",
        &["criteria:\n".to_owned(), entries.collect()].concat(),
    );
    let world = project("", &[("specs/mend.md", &text)]);
    // Its test is new, so the base itself would fail for the lack of it.
    let gated = world.gate_for(
        "mend",
        "echo other > app; mkdir tests; echo true > tests/mend.sh",
    );
    gated
        .is("block")
        .finds("spec/not-reproducing", "passes too");
    for (_, reason) in criteria {
        gated.covers("unavailable", reason);
    }
    world.gate_for("mend", MEND).is("inconclusive");
    assert_eq!(world.run("approve --gap spec").code, 0);
    assert_eq!(world.run("land work").code, 0);
    assert_eq!(world.spec_states(), ["mend merged"]);
}

#[test]
fn a_footprint_and_a_risk_need_their_approvals() {
    let world = project(
        "",
        &[(
            "specs/mend.md",
            &spec("footprint: [app]\nrisk: high", "check: test"),
        )],
    );
    let gated = world.gate_for("mend", "touch other");
    gated
        .is("review")
        .finds("spec/footprint", "other")
        .finds("policy/protected-path", "high risk");
    assert_eq!(world.run("land work").code, 3);
    assert_eq!(world.run("approve").code, 0);
    world.run("guard --format json").is("pass");
    assert_eq!(world.run("land work").code, 0);
    assert_eq!(world.spec_states(), ["mend shipped"]);
}

#[test]
fn a_policy_can_require_a_spec_and_hold_a_change_to_its_shape() {
    let policy =
        "[specs]\nrequire = true\n[budget]\nlines = 1\n[areas]\na.paths = ['a']\nb.paths = ['b']";
    let world = project(
        policy,
        &[("a/x.py", ""), ("b/y.py", ""), (".nvmrc", "20\n")],
    );
    let gated = world.gate_for("(none)", "printf 'import b.y\\nrun()' > a/x.py");
    gated
        .is("block")
        .finds("spec/missing", "a/x.py")
        .finds("policy/area-import", "b/y.py")
        .finds("policy/over-budget", "2 lines");
    let drafts = "mkdir specs; echo '---\ntitle: A\nstatus: draft\ncriteria:\n- {id: a, text: A, check: test}\n---' > specs/a.md";
    assert!(
        world
            .gate_for("(none)", drafts)
            .findings("spec/edited")
            .is_empty()
    );
    let promoted = world.gate_for("(none)", &drafts.replace("draft", "ready"));
    assert!(
        promoted
            .finds("spec/edited", "specs/a.md")
            .findings("spec/missing")
            .is_empty()
    );

    let update = world.gate_for("(none)", "echo 22 > .nvmrc");
    assert!(
        update
            .covers("ran", "the standing spec")
            .findings("spec/missing")
            .is_empty()
    );
    world
        .gate_for("(none)", "echo 22 > .nvmrc; echo other > app")
        .finds("spec/beyond-update", "app");
}

#[test]
fn a_project_with_no_specs_meets_none_of_this() {
    let world = project("", &[("specs/RFC-1.md", "---\ntitle: Our protocol\n---\n")]);
    world
        .gate_for(
            "RFC-1",
            "echo more >> specs/RFC-1.md; mv specs docs; cp -r docs specs",
        )
        .is("pass");
    for command in [
        "gate",
        "check",
        "guard",
        "proof show --format json",
        "land work",
        "doctor",
    ] {
        let outcome = world.run(command);
        let said = (outcome.stdout + &outcome.stderr).replace("specs/RFC-1.md", "");
        assert!(!said.to_lowercase().contains("spec"), "{command}: {said}");
    }
}

#[test]
fn a_new_spec_is_a_draft_and_a_malformed_one_is_named_with_its_line() {
    let world = project("", &[]);
    assert_eq!(world.run("spec new retry").code, 0);
    world.run("spec new retry").refuses(&["exists"]);
    world.run("spec new ../retry").refuses(&["letters"]);
    assert_eq!(world.spec_states(), ["retry draft"]);
    world.sh("sed -i 's/: draft/: shipped/' specs/retry.md");
    world
        .run("spec status retry")
        .refuses(&["specs/retry.md:3: "]);
    assert_eq!(world.run("spec list").code, 2);
}

#[test]
fn the_guard_takes_no_proof_that_leaves_the_spec_out() {
    let team = Team::new();
    let text = spec("", "check: test");
    team.move_trunk(&format!("mkdir specs; echo '{text}' > specs/mend.md"));
    team.sh("git pull -q --rebase origin main");
    team.commit("Mend\n\nSpec: mend").gate().is("pass");
    // As a release from before specs would have written it.
    let Body::Proof(mut proof) = team.record("proof").body else {
        panic!("it is no proof");
    };
    proof.specs.clear();
    team.forget();
    team.file(Body::Proof(proof), Some("ci"));
    team.guard()
        .is("block")
        .finds("proof/missing", "does not judge the spec");
}
