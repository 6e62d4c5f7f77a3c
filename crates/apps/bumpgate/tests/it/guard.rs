//! What the guard takes and refuses beyond the drills, and the ways to install it.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use bumpgate_ledger::Body;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::team::{LOG, Team};
use crate::world::{Outcome, World};

const MAIN: &str = "HEAD:main";

#[test]
fn with_no_keys_local_proofs_serve_this_clone_alone() {
    let team = Team::solo();
    team.change("infra/a").gate().is("review");
    team.does("approve");
    assert!(team.pushes("work").contains("a local unsigned proof"));
    assert_eq!(
        team.sh("git -C ../remote for-each-ref 'refs/bumpgate*/**'"),
        ""
    );
    team.elsewhere("! bumpgate guard --head origin/work");
}

#[test]
fn a_proof_made_another_way_is_refused() {
    let team = Team::solo();
    team.change("note");
    team.does("gate --base HEAD~1");
    team.cannot_push(MAIN, "another base");
    team.does("gate --no-sandbox");
    team.cannot_push(MAIN, "--no-sandbox");
    team.run("check --only diff");
    team.cannot_push(MAIN, "--only");
    team.check().is("review");
    team.does("approve");
    team.cannot_push(MAIN, "ran no check");
}

#[test]
fn it_fails_closed() {
    let team = Team::solo();
    team.gate().is("pass");
    team.sh("mv ../remote ../away");
    team.run("guard").refuses(&["cannot reach"]);
    team.run("guard --offline --format json")
        .is("pass")
        .covers("unavailable", "last fetched");
    team.sh("mv ../away ../remote");
    team.cannot_push(":main", "would delete");
    team.move_trunk("echo 'lint = \"\"' >> bumpgate.toml");
    team.cannot_push("work", "the command is blank");
    // Nothing else could bring in a policy that can be read.
    assert!(
        team.try_push("work", &[("BUMPGATE_EMERGENCY", "mend the policy")])
            .0
    );
}

#[test]
fn what_the_target_already_has_needs_no_proof() {
    let team = Team::solo();
    team.sh("git tag -a -m Old old main; git tag new");
    team.pushes("old");
    team.cannot_push("new", "no proof");
}

#[test]
fn the_policy_and_workflows_are_protected_and_no_waiver_lowers_that() {
    let workflow = "on: push\njobs:\n  a:\n    steps:\n      - uses: o/r@v1\n      - run: make\n";
    let waiver = "[[waive]]\nrule = 'policy/protected-path'\nuntil = 2999-01-01\nreason = 'no'";
    let team = Team::solo();
    team.move_trunk(&format!(
        "mkdir -p .github/workflows; echo '{workflow}' > .github/workflows/ci.yml
         echo \"{waiver}\" >> bumpgate.toml"
    ));
    for (edit, is_protected) in [
        ("sed -i 's/@v1/@v2 # two/' .github/workflows/ci.yml", false),
        ("sed -i 's/r@v1/other@v1/' .github/workflows/ci.yml", true),
        (
            "sed -i 's/@v1/@v2/; s/make/true/' .github/workflows/ci.yml",
            true,
        ),
        (
            r"sed -i 's/@v1/@v2 # two\r      - run: id/' .github/workflows/ci.yml",
            true,
        ),
        (
            r"sed -i 's/@v1/@v2 # two\xe2\x80\xa8      - run: id/' .github/workflows/ci.yml",
            true,
        ),
        ("git rm -q .github/workflows/ci.yml", true),
        ("echo >> bumpgate.toml", true),
    ] {
        team.sh(&format!(
            "git fetch -q; git reset -q --hard origin/main; {edit}"
        ));
        team.commit("Edit");
        let guarded = team.guard();
        let floors = guarded.findings("policy/protected-path");
        assert_eq!(
            floors.iter().any(|it| it["effect"] == "review"),
            is_protected,
            "{edit}"
        );
    }
    team.gate().is("review");
}

#[test]
fn an_approval_carries_to_a_merge_that_has_nothing_new() {
    let team = Team::new();
    team.change("infra/a").gate().is("review");
    team.does("approve --key ../keys/bob");
    team.move_trunk("touch theirs");
    team.sh("git fetch -q; git switch -q --detach origin/main; git merge -q --no-edit work; git tag merged");
    team.gate()
        .is("pass")
        .finds("policy/protected-path", "approved by bob");
    team.guard().is("pass");

    for slipped_in in ["infra/a", "unrelated"] {
        team.sh(&format!(
            "git reset -q --hard merged; echo mine >> {slipped_in}; git add -A; git commit -q --amend --no-edit"
        ));
        team.gate().is("review");
    }
    // Another branch in the same merge does not ride on the approval.
    team.sh("git switch -qc rider origin/main");
    team.change("infra/b")
        .sh("git switch -q --detach merged; git merge -q --no-edit rider");
    team.gate().is("review");
    team.cannot_push(MAIN, "needs 1 approval");
    team.pushes("merged^{commit}:refs/heads/main");
}

#[test]
fn an_approval_ends_and_must_have_seen_the_whole_change() {
    let team = Team::new();
    team.change("infra/a").change("infra/b");
    team.run("gate --base HEAD~1");
    team.does("approve --base HEAD~1 --key ../keys/bob");
    team.gate()
        .is("review")
        .finds("proof/void-record", "only a part of the change");

    team.does("approve --key ../keys/bob");
    let (proof, Body::Approval(mut approval)) =
        (team.record("proof"), team.record("approval").body)
    else {
        panic!("it is an approval")
    };
    team.forget();
    team.file(proof.body, Some("ci"));
    approval.at -= SignedDuration::from_hours(8 * 24);
    team.file(Body::Approval(approval), Some("bob"));
    team.cannot_push(MAIN, "expired");
}

#[test]
fn a_false_author_does_not_let_the_only_prover_approve() {
    let team = Team::new();
    team.move_trunk("sed -i \"s/^'ci'/'bob@mail.example'/\" bumpgate.toml");
    team.sh("git pull -q --rebase origin main");
    team.change("infra/a").gate().is("review");
    team.run("approve --key ../keys/bob")
        .refuses(&["made its only proof"]);
    team.run("gate --key ../keys/bot");
    team.does("approve --key ../keys/bob");
    team.pushes(MAIN);
}

#[test]
fn records_from_two_clones_merge_and_a_rewound_log_is_refused() {
    let team = Team::new();
    team.gate().is("pass");
    team.pushes("work");
    let early = team.sh(&format!("git rev-parse {LOG}"));
    team.elsewhere(
        "bumpgate object theirs --head origin/work --key ../keys/bot; bumpgate proof push",
    );
    team.does("object ours");
    team.does("proof push");
    team.elsewhere("bumpgate proof fetch; bumpgate proof show --head origin/work | grep ours");
    let rewind = format!("update-ref {LOG} {}", early.trim());

    team.cannot_push(&format!("+{}:{LOG}", early.trim()), "would rewind");
    team.sh(&format!("git -C ../remote {rewind}"));
    team.run("proof fetch")
        .refuses(&["on the remote was rewound", "2 records"]);
    team.cannot_push(MAIN, "rewound");
    team.sh(&format!("git {rewind}"));
    team.run("guard --offline")
        .refuses(&["in this clone was rewound"]);

    team.does("proof restore");
    team.elsewhere("bumpgate proof fetch");
    assert_eq!(team.guard().findings("proof/objection").len(), 2);
}

#[test]
fn writers_at_one_moment_lose_nothing() {
    let team = Team::solo();
    let start = |n| {
        team.bumpgate(&format!("object reason-{n}"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut writer in [1, 2, 3, 4, 5, 6].map(start) {
        assert!(writer.wait().unwrap().success());
    }
    assert_eq!(team.guard().findings("proof/objection").len(), 6);
}

#[test]
fn the_hook_that_was_there_still_runs_with_its_input() {
    let team = Team::solo();
    for (hook, branch) in [
        (
            "#!/bin/sh\necho $(basename $0) $1 $(cat) > ../heard\n",
            "one",
        ),
        (
            "#!/usr/bin/env python3\nimport sys\nprint('pre-push', sys.argv[1], sys.stdin.read(), file=open('../heard', 'w'))\n",
            "two",
        ),
    ] {
        team.write(&[(".git/hooks/pre-push", hook)]);
        team.does("init --hook");
        assert!(team.does("init --hook").stdout.contains("already"));
        team.change("note")
            .cannot_push(&format!("HEAD:refs/heads/{branch}"), "not proved");
        team.gate().is("pass");
        team.pushes(&format!("HEAD:refs/heads/{branch}"));
        let heard = fs::read_to_string(team.path("heard")).unwrap();
        assert!(
            heard.starts_with("pre-push origin HEAD ") && heard.contains(branch),
            "{heard}"
        );
    }
    team.sh("git config --global core.hooksPath ~/hooks");
    team.run("init --hook").refuses(&["all your repositories"]);
}

#[test]
fn an_agents_hook_joins_its_settings_and_stops_an_unproved_push() {
    let team = Team::solo();
    team.write(&[(".claude/settings.json", "\u{feff}{\"model\": \"any\"}\r\n")]);
    team.does("init --agent-hook");
    team.does("init --agent-hook");
    let settings: Value = serde_json::from_str(&team.sh("cat .claude/settings.json")).unwrap();
    assert_eq!(settings["model"], "any");
    assert_eq!(settings["hooks"]["PreToolUse"].as_array().unwrap().len(), 1);

    let hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let hook = hook.replace("bumpgate", env!("CARGO_BIN_EXE_bumpgate"));
    let ask = |command: &str| {
        let event = json!({ "cwd": team.repository(), "tool_name": "Bash", "tool_input": { "command": command } });
        let mut shell = team.command("sh");
        shell
            .args(["-c", &hook])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut shell = shell.spawn().unwrap();
        write!(shell.stdin.take().unwrap(), "{event}").unwrap();
        Outcome::from(shell.wait_with_output().unwrap())
    };
    assert_eq!(ask("git status").code, 0);
    ask("git push origin work").refuses(&["no proof"]);
    ask("bumpgate approve").refuses(&["only a person"]);
    ask("bumpgate object --withdraw").refuses(&["only a person"]);
    for skipping in [
        "git -C \"/my dir\" push --no-verify",
        "git push >log 2>&1 --no-verify",
        "bash -lc 'git -C \"a;b\" push --no-verify' # it's quick",
    ] {
        ask(skipping).refuses(&["skip the guard"]);
    }
    for harmless in [
        "grep -rn \"git push\" docs",
        "git commit -m 'Mend; git push now works'",
        "cat > notes <<'END'\ngit push isn't run\nEND",
    ] {
        assert_eq!(ask(harmless).code, 0, "{harmless}");
    }
    team.sh("rm -r .claude");
    team.change("infra/a").gate().is("review");
    assert_eq!(ask("git push origin work").code, 0);
    ask("git push origin work:main").refuses(&["needs 1 approval"]);
}

#[test]
fn the_ci_checks_own_script_judges_a_pull_request_from_a_fresh_clone() {
    let team = Team::new();
    team.does("init --ci");
    let workflow = team.sh("cat .github/workflows/bumpgate-guard.yml; rm -r .github");
    let script = workflow.rsplit("run: |\n").next().unwrap();
    team.sh("git push -q --no-verify origin work");
    let job = format!(
        "COMMIT={}(set -e; {script}) && echo green || echo red",
        team.sh("git rev-parse HEAD")
    );
    assert!(team.elsewhere(&job).ends_with("red\n"));
    team.gate().is("pass");
    team.does("proof push");
    assert!(team.elsewhere(&job).ends_with("green\n"));

    // No check has run on its merge with a target that has moved.
    team.move_trunk("echo bad > state").sh("git fetch -q");
    team.gate().is("pass");
    team.does("proof push");
    let said = team.elsewhere(&job);
    assert!(
        said.contains("lacks commits") && said.ends_with("red\n"),
        "{said}"
    );
}

#[test]
fn a_first_push_to_an_empty_remote_takes_a_proof() {
    let world = World::new();
    world
        .write(&[("bumpgate.toml", "checks.test = 'test -e bumpgate.toml'")])
        .commit("Start");
    world.sh("git init -q --bare ../remote; git remote add origin ../remote");
    assert_eq!(world.run("init --hook").code, 0);
    world.sh("! git push origin main");
    world.run("gate --format json").is("pass");
    world.sh("git push -q origin main");
}

#[test]
fn a_branch_is_pushed_for_review_before_it_is_approved() {
    let team = Team::new();
    team.change("infra/a").gate().is("review");
    assert!(team.pushes("work").contains("holds a push to the target"));
    team.cannot_push(MAIN, "needs 1 approval");
    team.guard().is("review");
}

#[test]
fn the_ci_check_is_not_installed_where_no_approval_could_reach_it() {
    let team = Team::new();
    team.move_trunk("sed -i '/@mail.example/d' bumpgate.toml");
    team.sh("git pull -q --rebase origin main");
    team.run("init --ci")
        .refuses(&["no approvers", "solo = true"]);
    team.guard().covers("unavailable", "[proof.approvers]");
}

#[test]
fn with_several_remotes_the_target_is_the_one_that_the_branch_follows() {
    let team = Team::solo();
    team.sh("git remote rename origin up; git remote add fork ../fork; git branch -f main");
    team.does("gate --base main");
    team.run("guard").refuses(&["several remotes"]);
    team.sh("git branch -q --set-upstream-to up/main");
    team.guard()
        .is("block")
        .finds("proof/missing", "another base");
    team.gate().is("pass");
    team.guard().is("pass");
    team.sh("git update-ref -d refs/remotes/up/main");
    team.run("guard --offline").refuses(&["never fetched"]);
}
