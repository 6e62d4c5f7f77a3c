//! Each way to get an unproved commit past the guard, tried through a real `git push`.

use bumpgate_ledger::{Attendance, Body, Envelope, Settlement, Signer};
use jiff::{SignedDuration, Timestamp};

use crate::team::Team;

const MAIN: &str = "HEAD:main";
const AS_BOB: &str = "approve --key ../keys/bob";

#[test]
fn missing_proof() {
    let team = Team::new();
    team.cannot_push(MAIN, "it has no proof");
    team.gate().is("pass");
    assert!(team.pushes(MAIN).contains("signed by ci"));
    // The records went with it, so a clone that trusts only the policy can check them.
    let verified =
        team.elsewhere("bumpgate proof fetch; bumpgate --offline proof verify; bumpgate guard");
    assert!(verified.contains("signed by ci"), "{verified}");
}

#[test]
fn stale_proof() {
    let team = Team::new();
    team.gate().is("pass");
    team.change("note").cannot_push(MAIN, "stale");
}

#[test]
fn trunk_moved() {
    let team = Team::new();
    team.gate().is("pass");
    team.move_trunk("touch theirs");
    team.cannot_push("work", "another base");
    team.sh("git fetch -q");
    team.gate().is("pass");
    team.cannot_push("+HEAD:main", "which the push would drop");
    team.pushes("work");
}

#[test]
fn open_objection() {
    let team = Team::new();
    team.gate().is("pass");
    team.pushes("work");
    team.elsewhere(
        "bumpgate object untested --head origin/work --key ../keys/bot; bumpgate proof push",
    );
    team.cannot_push(MAIN, "bot objects");

    team.change("note").gate().is("review");
    team.cannot_push(MAIN, "untested");
    team.run("object --withdraw")
        .refuses(&["ci has no open objection"]);
    team.run(AS_BOB).refuses(&["--overrule"]);
    team.does("object --withdraw --key ../keys/bot");
    team.guard().is("pass");

    team.does("object again --key ../keys/cy");
    team.cannot_push(MAIN, "again");
    team.does("approve --overrule --key ../keys/bob");
    team.pushes(MAIN);
}

#[test]
fn missing_approval() {
    let team = Team::new();
    team.change("infra/a").change("vault/b").gate().is("review");
    team.cannot_push(MAIN, "it needs 2 approvals");
    team.does(AS_BOB);
    team.does(AS_BOB);
    team.cannot_push(MAIN, "it needs 1 more approval");
    team.does("approve --key ../keys/cy");
    team.pushes(MAIN);
}

#[test]
fn approval_of_an_earlier_commit() {
    let team = Team::new();
    team.change("infra/a").gate().is("review");
    team.does(AS_BOB);
    team.guard().is("pass");
    team.commit("The same tree").gate().is("review");
    team.cannot_push(MAIN, "a new commit voids it");
}

#[test]
fn self_approval() {
    let team = Team::new();
    team.change("infra/a").gate().is("review");
    team.run("approve --key ../keys/test")
        .refuses(&["is an author"]);
    team.run("approve --key ../keys/ci")
        .refuses(&["no key of the policy's approvers"]);

    // The guard does not rely on the command having refused.
    team.does(AS_BOB);
    let (proof, approval) = (team.record("proof"), team.record("approval"));
    team.forget();
    team.file(proof.body, Some("ci"));
    team.file(approval.body.clone(), Some("test"));
    team.cannot_push(MAIN, "who is an author");
    team.file(approval.body, Some("ci"));
    team.cannot_push(MAIN, "not among the policy's approvers");
}

#[test]
fn approval_of_a_duplicate_key() {
    let team = Team::solo();
    team.write(&[("package.json", r#"{"name": "a", "name": "b"}"#)]);
    team.commit("Merge badly")
        .gate()
        .finds("lock/duplicate-key", "name");
    team.run("approve")
        .refuses(&["never clears a duplicate key"]);
}

#[test]
fn expired_waiver() {
    let team = Team::new();
    team.move_trunk(
        "echo 'load = { waived_until = 2999-01-01, reason = \"no rig\" }' >> bumpgate.toml",
    );
    team.sh("git pull -q --rebase origin main");
    team.gate().is("pass").covers("unavailable", "no rig");
    let Body::Proof(mut proof) = team.record("proof").body else {
        panic!("it is a proof")
    };
    assert_eq!(proof.valid_until.unwrap().year(), 2999);

    // As a proof is on the day after its waiver.
    team.forget();
    proof.valid_until = "2001-01-01".parse().ok();
    team.file(Body::Proof(proof), Some("ci"));
    team.cannot_push(MAIN, "a waiver that ended on 2001-01-01");

    team.move_trunk("sed -i s/2999/2002/ bumpgate.toml");
    team.sh("git pull -q --rebase origin main");
    team.gate()
        .is("block")
        .finds("verify/failed", "ended on 2002");
    team.run(AS_BOB).refuses(&["never clears a block"]);
    team.cannot_push(MAIN, "2002-01-01");
}

#[test]
fn overdue_debt() {
    let team = Team::new();
    assert!(!emergency(&team, MAIN, "ci").0, "a prover is not a person");
    team.change("note");
    let (is_taken, said) = emergency(&team, MAIN, "test");
    assert!(is_taken && said.contains("ran up a debt"), "{said}");
    let Body::Debt(mut debt) = team.record("debt").body else {
        panic!("it is a debt")
    };
    team.elsewhere("bumpgate proof fetch; bumpgate proof show | grep 'the site is down'");

    team.change("note").gate().is("pass");
    assert!(team.pushes("work").contains("24 hours"));
    team.sh("git switch -q --detach HEAD~1");
    debt.at -= SignedDuration::from_hours(25);
    team.file(Body::Debt(debt), Some("test"));
    team.sh("git switch -q work");
    team.cannot_push(MAIN, "overdue");

    // A proof of its last commit alone does not cover all that it let in.
    team.does("gate --head HEAD~1 --base HEAD~2");
    team.does("approve --head HEAD~1 --base HEAD~2 --key ../keys/bob");
    team.does("gate --head HEAD~1");
    team.cannot_push(MAIN, "overdue");
    team.does("approve --head HEAD~1 --key ../keys/bob");
    assert!(!team.pushes(MAIN).contains("debt"));
}

#[test]
fn a_proof_with_one_byte_changed() {
    let team = Team::new();
    team.gate().is("pass");
    let (record, sealed) = (
        team.record("proof"),
        team.does("proof show --envelopes").stdout,
    );
    // In base64, a letter that is the low bits of one byte: that of `commit`, the subject's name.
    let at = sealed.find("\"payload\":\"").unwrap() + 11 + 91;
    let mut bytes = sealed.into_bytes();
    bytes[at] += 1;
    team.forget();
    team.file_as_it_is(&record, &Envelope::parse(&bytes).unwrap());
    team.cannot_push(MAIN, "is damaged, and the signature of ci does not fit it");
    assert_eq!(team.run("proof verify").code, 1);
}

#[test]
fn a_proof_of_this_commit_and_another_tree() {
    let team = Team::new();
    team.change("note").gate().is("pass");
    let mut record = team.record("proof");
    team.sh("git rev-parse HEAD~1^{tree}")
        .trim()
        .clone_into(&mut record.tree);
    let signer = Signer::at(&team.path("keys/ci"), Attendance::Unattended).unwrap();
    team.forget();
    team.file_as_it_is(&record, &Envelope::seal(&record, Some(&signer)).unwrap());
    team.cannot_push(MAIN, "is not proved");
}

#[test]
fn a_key_that_the_change_itself_added() {
    let team = Team::new();
    let entry = team.entry("stranger", "stranger");
    team.sh(&format!("sed -i \"1a {}\" bumpgate.toml", entry.trim()));
    team.commit("Trust me").sh("git branch -f main");
    team.run("gate --key ../keys/stranger --base main");
    team.run("gate --key ../keys/stranger");
    team.cannot_push("main", "a key that the policy does not list");
    // With a listed key it is an edit of the policy, which needs an approval.
    team.gate().is("review");
    team.cannot_push("main", "bumpgate.toml");
}

#[test]
fn a_branch_cut_from_before_a_key_was_revoked() {
    let team = Team::new();
    team.gate().is("pass");
    team.move_trunk("sed -i \"/^'ci'/d\" bumpgate.toml");
    team.cannot_push("work", "a key that the policy does not list");
    team.sh("git fetch -q");
    team.does("gate --base main");
    team.gate()
        .covers("unavailable", "the guard will not take it");
    team.cannot_push("work", "a key that the policy does not list");
    team.does("gate --key ../keys/bot");
    team.pushes("work");
}

fn emergency(team: &Team, arguments: &str, who: &str) -> (bool, String) {
    let key = format!("../keys/{who}");
    team.try_push(
        arguments,
        &[
            ("BUMPGATE_EMERGENCY", "the site is down"),
            ("BUMPGATE_APPROVER_KEY", &key),
        ],
    )
}

fn debts(team: &Team) -> usize {
    team.guard().findings("proof/debt").len()
}

#[test]
fn a_debt_settled_by_its_maker() {
    let team = Team::new();
    team.sh("git switch -qc side main; sed -i '/^.bob@/d; /^.cy@/d; s/grep -q good state/true/' bumpgate.toml
             printf '[proof]\\nsolo = true\\n' >> bumpgate.toml; git commit -qam Lax
             git switch -q work; echo bad > state");
    team.commit("Break");
    assert!(emergency(&team, MAIN, "test").0);
    team.run("gate --base side");
    let approved = team.does("approve --base side --key ../keys/test").stdout;
    assert!(!approved.contains("settled"), "{approved}");
    assert_eq!(team.run("proof verify").code, 4);
    assert_eq!(team.run("proof verify --base side").code, 4);

    // The guard does not rely on the command having refused.
    let debt = team.run("proof show --format json").json["records"][0]["id"].clone();
    let settlement = Body::Settlement(Settlement {
        at: Timestamp::now(),
        by: "bob@mail.example".to_owned(),
        debt: debt.as_str().unwrap().to_owned(),
    });
    team.file(settlement.clone(), Some("test"));
    assert_eq!(debts(&team), 1);
    team.file(settlement, Some("bob"));
    assert_eq!(debts(&team), 0);
}

#[test]
fn a_debt_whose_maker_is_the_only_one_who_may_approve() {
    let team = Team::new();
    assert!(emergency(&team, MAIN, "bob").0);
    let settle = format!(
        "proof settle {} --key ../keys/test",
        team.sh("git rev-parse HEAD")
    );
    team.gate().is("pass");
    team.run(&settle)
        .refuses(&["needs a proof and an approval"]);
    team.does(AS_BOB);
    assert_eq!(debts(&team), 1);
    team.does(&settle);
    assert_eq!(debts(&team), 0);
}

#[test]
fn a_debt_on_a_commit_that_the_target_never_gets() {
    let team = Team::new();
    team.move_trunk("touch theirs");
    let (is_taken, said) = emergency(&team, MAIN, "test");
    assert!(!is_taken && said.contains("would drop"), "{said}");
    assert_eq!(debts(&team), 0);

    assert!(emergency(&team, "work", "test").0);
    let settle = format!(
        "proof settle {} --key ../keys/",
        team.sh("git rev-parse --short HEAD")
    );
    team.move_trunk("git merge -q --squash origin/work");
    team.sh("git fetch -q; git switch -q --detach origin/main");
    team.run(&format!("{settle}bob"))
        .refuses(&["no passing proof"]);
    team.gate().is("pass");
    team.run(&format!("{settle}test"))
        .refuses(&["ran up the debt"]);
    team.does(&format!("{settle}bob"));
    assert_eq!(debts(&team), 0);
}

#[test]
fn an_orphan_branch() {
    let team = Team::new();
    team.sh("git switch -q --orphan pages");
    team.change("index")
        .cannot_push("pages", "shares no history");
    assert!(!emergency(&team, "+pages:main", "test").0);
    let (is_taken, said) = emergency(&team, "pages", "test");
    assert!(is_taken && said.contains("ran up a debt"), "{said}");
}
