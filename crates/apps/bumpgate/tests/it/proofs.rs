//! `gate`, and what its proof is worth to others.

use std::fs;
use std::process::{Child, Stdio};

use bumpgate_fakes::osv::Advisory;
use serde_json::json;

use crate::team::Team;
use crate::world::World;

#[test]
fn a_gate_has_no_base_to_excuse_a_red_check() {
    let team = Team::solo();
    team.move_trunk("echo bad > state")
        .sh("git pull -q --rebase origin main; echo good > state");
    team.gate()
        .is("block")
        .finds("verify/failed", "grep -q good state");
    team.cannot_push("work", "fails");
    team.commit("Mend").gate().is("pass");
}

#[test]
fn a_check_that_passes_only_when_run_again_needs_review() {
    let team = Team::solo();
    team.move_trunk("echo 'shaky = \"test -e once || ! touch once\"' >> bumpgate.toml")
        .sh("git pull -q --rebase origin main");
    team.gate().is("review").finds("verify/flaky", "once");
    team.cannot_push("HEAD:main", "run again");
    team.does("approve");
    team.pushes("HEAD:main");
}

#[test]
fn a_gate_is_no_way_around_an_advisory() {
    let world = World::npm_tested(&[("loads", "word")]);
    let critical = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H";
    world.advise(&[Advisory::new("TEST-1", "npm:greeter", ">=2.0.0").scored(critical)]);
    let gated = world.run("gate --format json");
    gated
        .is("block")
        .covers("unavailable", "none of its code was run");
    world.run("guard --format json").is("block");
}

#[test]
fn a_gate_with_nothing_to_run_has_a_gap_that_an_approval_must_name() {
    let world = World::new();
    world
        .branch("touch file")
        .run("gate --format json")
        .is("inconclusive");
    world.run("approve").refuses(&["--gap verify"]);
    world
        .run("approve --gap verify --gap audit")
        .refuses(&["no gap in `audit`"]);
    assert_eq!(world.run("approve --gap verify").code, 0);
    world.run("guard --format json").is("pass");
}

#[test]
fn a_secret_is_reported_by_place_even_if_a_later_commit_removes_it() {
    let team = Team::solo();
    // Without its prefix, which is what would get it masked.
    team.move_trunk("echo 'prints = \"! cut -c13- config\"' >> bumpgate.toml")
        .sh("git pull -q --rebase origin main");
    let value = team.sh("git rev-parse HEAD | cut -c1-36").trim().to_owned();
    team.write(&[("config", &format!("\ntoken = ghp_{value}\n"))])
        .commit("Configure");
    let gated = team.gate();
    assert_eq!(
        gated.is("block").findings("policy/secret")[0]["locations"],
        json!([{ "file": "config", "line": 2 }])
    );
    for command in [
        "gate",
        "gate --format sarif",
        "gate --format markdown",
        "guard",
        "proof show --format json",
    ] {
        assert!(!team.run(command).stdout.contains(&value), "{command}");
    }
    team.sh("git rm -q config");
    team.commit("Remove")
        .gate()
        .is("block")
        .finds("policy/secret", "config:2");
}

#[test]
fn check_leaves_no_trace_and_what_it_found_can_still_be_approved() {
    let world = World::npm_tested(&[("loads", "word")]);
    world.commit_to_main(&[(
        "bumpgate.toml",
        "[[protected]]\npaths = ['package.json']\nrisk = 'high'",
    )]);
    world.sh("git rebase -q main");
    let state = || world.sh("git for-each-ref; git count-objects");
    let before = state();
    world.sh("chmod -R a-w .git");
    let checked = world.check();
    world.sh("chmod -R u+w .git");
    assert!(!(checked.is("review").stdout.clone() + &checked.stderr).contains("\"proof\""));
    assert_eq!(state(), before);

    assert_eq!(world.run("approve").code, 0);
    world
        .check()
        .is("pass")
        .covers("ran", "local unsigned proof");
    world.run("guard --format json").is("pass");
    let shown = world.run("proof show --format json");
    let proof = &shown.json["records"][0]["statement"]["predicate"];
    assert_eq!(proof["base"], world.sh("git rev-parse main").trim());
    assert_eq!(
        proof["policy"],
        world.sh("git show main:bumpgate.toml | sha256sum")[..64]
    );
    assert_eq!(proof["advisories"][0]["source"], "osv-api");
    assert!(
        proof["toolchains"][0].as_str().unwrap().contains("npm"),
        "{proof}"
    );
    assert!(
        proof["commands"].to_string().contains("1 test passed"),
        "{proof}"
    );
    // A gate finds the project's checks as `check` does.
    world
        .run("gate --format json")
        .is("pass")
        .covers("ran", "1 test passed");
}

#[test]
fn land_heeds_decisions_and_its_proofs_let_the_target_be_pushed() {
    let world = World::npm_tested(&[("loads", "word")]);
    let policy = "[[protected]]\npaths = ['package.json']\nrisk = 'high'";
    world.commit_to_main(&[("bumpgate.toml", policy)]);
    world.sh(
        "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main",
    );
    let land = || world.run("land bump --format json");
    land().is("review");
    world.check().is("review");
    for command in ["init --hook", "approve", "object wait"] {
        assert_eq!(world.run(command).code, 0, "{command}");
    }
    land().is("review").finds("proof/objection", "wait");
    world.run("object --withdraw");
    land()
        .is("pass")
        .finds("policy/protected-path", "approved by");

    // A second landing is proved against the first, which the remote has not seen.
    world.sh("rm bumpgate.toml; git switch -qc back main; git checkout bump~1 -- package.json package-lock.json");
    world.commit("Go back").check().is("review");
    assert_eq!(world.run("approve").code, 0);
    world.run("land back --format json").is("pass");
    let pushed = world.sh("git push origin main 2>&1");
    assert_eq!(pushed.matches("made by `land`").count(), 2, "{pushed}");
}

#[test]
fn damaged_foreign_and_unsigned_records_count_for_nothing_and_are_named() {
    let team = Team::new();
    team.gate().is("pass");
    let proof = team.record("proof").body;
    team.forget();
    team.file(proof.clone(), None);
    team.file(proof, Some("stranger"));
    team.sh("log=refs/bumpgate/records; export GIT_INDEX_FILE=$PWD/../index; git read-tree $log
             blob=$(echo '{\"payload\": [' | git hash-object -w --stdin)
             git update-index --add --cacheinfo 100644,$blob,$(dirname $(git ls-files | head -1))/$blob.json
             git update-ref $log $(git commit-tree -p $log -m Damage $(git write-tree))");
    let (guarded, verified) = (team.guard(), team.run("proof verify"));
    for fault in [
        "is unsigned",
        "a key that the policy does not list",
        "is damaged",
    ] {
        guarded.is("block").finds("proof/void-record", fault);
        assert!(
            verified.code == 1 && verified.stdout.contains(fault),
            "{}",
            verified.stdout
        );
    }
    team.gate().is("pass");
    team.pushes("work");
}

#[test]
fn a_mistake_in_the_keys_points_at_its_line() {
    let team = Team::new();
    let (ci, bob) = (team.entry("ci", "ci"), team.entry("bob", "bob"));
    for (policy, texts) in [
        (
            "[proof]\nprover = 1".to_owned(),
            ["bumpgate.toml:2", "unknown field"],
        ),
        (
            "[proof.provers]\n\nci = 'ssh-ed25519 AAAA'".to_owned(),
            ["bumpgate.toml:3", ".pub"],
        ),
        (
            format!("[proof.provers]\n{ci}[proof.approvers]\n{bob}"),
            ["bumpgate.toml:4", "email"],
        ),
        (
            format!(
                "[proof.provers]\n{ci}[proof.approvers]\n{}",
                team.entry("a@mail.example", "ci")
            ),
            ["bumpgate.toml:1", "either proves or approves"],
        ),
    ] {
        team.write(&[("bumpgate.toml", &policy)])
            .commit("Configure");
        team.run("gate --base HEAD").refuses(&texts);
    }
}

struct Agent(Child);

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn an_outside_implementation_verifies_what_a_real_agent_signs_with_each_kind_of_key() {
    let mut world = World::new();
    let socket = world.path("agent");
    world.set("SSH_AUTH_SOCK", socket.to_str().unwrap());
    let mut start = world.command("ssh-agent");
    let _agent = Agent(
        start
            .arg("-Da")
            .arg(&socket)
            .stdout(Stdio::null())
            .spawn()
            .unwrap(),
    );
    world.sh("for _ in $(seq 200); do [ -S $SSH_AUTH_SOCK ] || sleep 0.05; done");
    world.write_home(&[("verify.py", include_str!("verify_envelope.py"))]);
    for kind in ["ed25519", "ecdsa -b 256", "ecdsa -b 384", "rsa -b 2048"] {
        world.sh(&format!(
            "ssh-keygen -q -t {kind} -N '' -f ../key; ssh-add -q ../key; rm ../key"
        ));
        let key = fs::read_to_string(world.path("key.pub")).unwrap();
        let policy = format!("checks.test = 'true'\nproof.provers.ci = '{}'", key.trim());
        world
            .write(&[("bumpgate.toml", &policy)])
            .commit("Configure")
            .commit("Work");
        world
            .run("gate --format json")
            .is("pass")
            .covers("ran", "signed by ci");
        assert_eq!(world.run("proof verify --offline").code, 0);
        world.write_home(&[("envelope", &world.run("proof show --envelopes").stdout)]);
        let subject = world.sh("dsse-python ~/verify.py ../key.pub ~/envelope");
        assert_eq!(
            subject,
            world.sh("git rev-parse HEAD HEAD^{tree}"),
            "{kind}"
        );
    }
}

#[test]
fn a_listed_key_is_found_in_the_home_and_check_never_asks_for_a_passphrase() {
    let mut world = World::new();
    world.write_home(&[("askpass", "#!/bin/sh\ntouch ~/asked; echo open-sesame\n")]);
    world.set("SSH_ASKPASS", world.path("home/askpass").to_str().unwrap());
    world.set("SSH_ASKPASS_REQUIRE", "force");
    let key = world.sh("chmod +x ~/askpass; mkdir ~/.ssh
                        ssh-keygen -q -t ed25519 -N open-sesame -f ~/.ssh/work; cat ~/.ssh/work.pub");
    let policy = format!("checks.test = 'true'\nproof.provers.me = '{}'", key.trim());
    world
        .write(&[("bumpgate.toml", &policy)])
        .branch("touch file");
    world
        .check()
        .is("review")
        .covers("unavailable", "passphrase");
    assert!(!world.path("home/asked").exists());
    world
        .run("gate --format json")
        .is("pass")
        .covers("ran", "signed by me");
    world.run("gate --key nowhere").refuses(&["nowhere"]);
}

/// Made up afresh, so that no file holds one.
fn token(world: &World) -> String {
    format!(
        "ghp_{}",
        world.sh("echo $PWD | sha256sum | cut -c1-36").trim()
    )
}

#[test]
fn a_secret_that_another_finding_quotes_is_neither_printed_nor_stored() {
    let world = World::npm_tested(&[("loads", "word")]);
    let token = token(&world);
    world.sh(&format!(
        "npm pkg set 'dependencies.own=git+https://{token}@git.example/own.git'"
    ));
    world.commit("Depend");
    for command in ["diff", "check", "gate"] {
        let said = world.run(&format!("{command} --format json"));
        said.finds("lock/out-of-step", "***@git.example");
        assert!(!said.stdout.contains(&token[4..]), "{}", said.stdout);
    }
    let stored = world.run("proof show --format json").stdout;
    assert!(
        stored.contains("***@git.example") && !stored.contains(&token[4..]),
        "{stored}"
    );
}

#[test]
fn a_secret_that_only_a_merge_commit_adds_is_found() {
    let team = Team::solo();
    team.move_trunk("touch theirs").sh(&format!(
        "git fetch -q; git merge -q --no-commit origin/main; echo {} > config
         git add config; git commit -qm Merge; git rm -q config",
        token(&team)
    ));
    team.commit("Remove")
        .gate()
        .is("block")
        .finds("policy/secret", "config:1");
}

#[test]
fn a_first_push_is_searched_back_to_its_first_commit() {
    let world = World::new();
    world.write(&[
        ("bumpgate.toml", "checks.test = 'true'"),
        ("config", &token(&world)),
    ]);
    world.commit("Start").sh("git rm -q config");
    world.commit("Remove").commit("Work");
    world.run("gate --format json").is("pass");
    world.sh("git init -q --bare ../remote; git remote add origin ../remote");
    assert_eq!(world.run("init --hook").code, 0);
    assert!(
        world
            .sh("! git push origin main 2>&1")
            .contains("may hold a secret")
    );
    world
        .run("gate --format json")
        .is("block")
        .finds("policy/secret", "config:1");
    world.sh("! git push origin main");
}

#[test]
fn a_check_proves_other_files_only_if_it_ran_every_check() {
    let world = World::npm(
        &json!({ "test": "node --test app.test.js" }),
        &[("app.test.js", "require('greeter')")],
    );
    world
        .write(&[("notes", "more")])
        .commit("Note")
        .check()
        .is("pass");
    world.run("guard --format json").is("pass");

    world.sh("git switch -q main; mkdir b; cd b; touch lib.js
              echo 'require(\"./lib\")' > lib.test.js
              echo '{\"name\": \"b\", \"scripts\": {\"test\": \"node --test\"}}' > package.json
              npm install --package-lock-only --silent");
    world
        .commit("Another project")
        .sh("git switch -q bump; git rebase -q main; echo broken > b/lib.js");
    world.commit("Break it").check().is("pass");
    world
        .run("guard --format json")
        .is("block")
        .finds("proof/missing", "did not run every check");
}
