//! CI in two halves: a job with no token, and `publish`, which runs no dependency code.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bumpgate_fakes::hosting::{Fake, Hosting, NewRun, Outcome as State, Person, Phase, Trigger};
use bumpgate_fakes::osv::HIGH;
use serde_json::{Value, json};

use super::fixing::TOPIC;
use super::{Hosted, LANDS, bump};
use crate::fix::flaw;
use crate::world::Outcome;

impl Hosted<Fake> {
    /// Runs the first half with no token and a home of its own, and gives what it leaves.
    fn job(&self, arguments: &str) -> Value {
        let file = self.path("handover.json");
        let mut command = self.bumpgate(&format!("{arguments} --handover {}", file.display()));
        command
            .env_remove("GITHUB_TOKEN")
            .env_remove("GITLAB_TOKEN");
        let outcome = Outcome::from(
            command
                .env("BUMPGATE_HOME", self.path("job"))
                .output()
                .unwrap(),
        );
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
    }

    fn ran(&self, trigger: Trigger, commit: &str, handover: &Value) {
        let handover = Some(handover.to_string().into_bytes());
        self.forge.add_run(NewRun {
            handover,
            ..NewRun::new(trigger, commit)
        });
    }

    /// The first entry of what it prints.
    #[track_caller]
    fn publish(&self, arguments: &str) -> Value {
        let outcome = self.json(&format!("publish {arguments}"));
        assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);
        assert!(
            !self.path("home/.cache/bumpgate/runs").exists(),
            "it ran the checks"
        );
        outcome.json["published"][0].clone()
    }
}

fn repairs_and_merges(forge: Fake) {
    let hosted = Hosted::new(forge, LANDS);
    hosted.forge.protect(&["bumpgate"], true);
    let (number, head) = hosted.offer_greeter("2.0.0");
    hosted.ran(
        Trigger::Pull,
        &head,
        &hosted.job(&format!("repair --base main --head {head}")),
    );
    let published = hosted.publish(&format!("--commit {head}"));
    assert_eq!(published["report"]["verdict"], "block", "{published}");
    assert!(published.to_string().contains("verify/regression"));
    assert_eq!(hosted.tip("greeter-2.0.0"), head);

    // The repair's commit gets no run, and has to wait for the check that its parent had.
    hosted.forge.set_check(&head, "unit", State::Failure);
    hosted.publish(&format!("--commit {head} --repairs"));
    let repair = hosted.tip("greeter-2.0.0");
    hosted
        .shows(&head, State::Failure, "block")
        .shows(&repair, State::Success, "pass");
    assert!(
        hosted
            .comment(number)
            .contains("<code>unit</code> has not ended")
    );
    hosted.forge.set_check(&repair, "unit", State::Success);
    assert_eq!(
        hosted.publish("--repairs")["outcome"],
        "merged",
        "{}",
        hosted.comment(number)
    );
    hosted.has_merged(&repair);
}

#[test]
fn a_break_is_repaired_and_merged_on_github() {
    repairs_and_merges(Fake::github());
}

#[test]
fn a_break_is_repaired_and_merged_on_gitlab() {
    repairs_and_merges(Fake::gitlab());
}

#[test]
fn only_a_finished_run_of_our_workflow_on_this_tree_counts() {
    let mut hosted = Hosted::new(Fake::github(), "");
    let summary = hosted.path("summary.md");
    hosted
        .world
        .set("GITHUB_STEP_SUMMARY", summary.to_str().unwrap());
    let (good, head) = hosted.offer_greeter("1.1.0");
    let green = hosted.job(&format!("check --base main --head {head}"));
    let is_red = |why: &str| {
        let published = hosted.publish(&format!("--pr {good}"));
        assert!(published["report"].to_string().contains(why), "{published}");
        hosted.shows(&head, State::Failure, "inconclusive");
    };
    let run = |phase| NewRun {
        phase,
        handover: Some(green.to_string().into_bytes()),
        ..NewRun::new(Trigger::Pull, &head)
    };
    is_red("no run of bumpgate's job");
    let source = Some(".github/workflows/other.yml".to_owned());
    hosted.forge.add_run(NewRun {
        source,
        ..run(Phase::Succeeded)
    });
    is_red("no run of bumpgate's job");
    hosted.forge.add_run(run(Phase::Running));
    assert_eq!(hosted.publish("")["outcome"], "left");
    hosted.shows(&head, State::Pending, "running");
    hosted.forge.add_run(run(Phase::Failed));
    is_red("failed or was cancelled");
    hosted.ran(Trigger::Pull, &head, &json!("nonsense"));
    is_red("cannot be read");
    for (field, why) in [
        ("tree", "no results for this tree"),
        ("tip", "another base"),
    ] {
        let mut other = green.clone();
        other["results"][0][field] = head.clone().into();
        hosted.ran(Trigger::Pull, &head, &other);
        is_red(why);
    }

    hosted.ran(Trigger::Pull, &head, &green);
    hosted.move_main(&[("note", "")]);
    hosted.publish("");
    hosted.shows(&head, State::Success, "pass");
    assert!(
        fs::read_to_string(summary)
            .unwrap()
            .contains("pass: nothing holds greeter")
    );

    // Green results lift nothing that another stage finds.
    hosted.advise(&[flaw("GHSA-late", "npm:greeter", ">=1.1.0").scored(HIGH)]);
    hosted.publish("");
    hosted.shows(&head, State::Failure, "block");
    hosted.advise(&[]);
    hosted.move_main(&[("bumpgate.toml", "[checks]\ntest = 'false'\n")]);
    is_red("the policy has changed");
}

#[test]
fn a_handed_patch_meets_the_gate_again() {
    let hosted = Hosted::new(Fake::github(), "");
    let (number, head) = hosted.offer_greeter("2.0.0");
    let honest = hosted.job(&format!("repair --base main --head {head}"));
    for (path, why) in [
        ("bumpgate.toml", "refused"),
        ("app.js", "no results for this tree"),
    ] {
        let mut handover = honest.clone();
        handover["repair"]["files"] = json!([[path, BASE64_STANDARD.encode("report_only = true")]]);
        hosted.ran(Trigger::Pull, &head, &handover);
        hosted.publish("--repairs");
        assert!(
            hosted.comment(number).contains(why),
            "{}",
            hosted.comment(number)
        );
        assert_eq!(hosted.tip("greeter-2.0.0"), head);
    }

    let revert = "Revert \"Repair what the update of greeter broke\"";
    let head = hosted
        .forge
        .pusher()
        .commit("greeter-2.0.0", revert, &[("note", "")]);
    hosted.sh(&format!("git fetch -q origin {head}"));
    hosted.ran(
        Trigger::Pull,
        &head,
        &hosted.job(&format!("repair --base main --head {head}")),
    );
    hosted.publish("--repairs");
    assert!(hosted.comment(number).contains("reverted"));
    assert_eq!(hosted.tip("greeter-2.0.0"), head);

    let script = format!(
        "{}; mkdir -p .github/workflows; echo 'on: push' > .github/workflows/bumpgate.yml",
        bump("2.0.0")
    );
    let (number, head) = hosted.offer("own-workflow", &script);
    hosted.ran(
        Trigger::Pull,
        &head,
        &hosted.job(&format!("repair --base main --head {head}")),
    );
    hosted.publish(&format!("--pr {number} --repairs"));
    assert!(hosted.comment(number).contains("which ran its own checks"));
    assert_eq!(hosted.tip("own-workflow"), head);
}

fn answers_the_queue(forge: Fake) {
    let hosted = Hosted::new(forge, LANDS);
    hosted.forge.protect(&["bumpgate"], false);
    hosted.forge.use_queue();
    let check_entry = |branch: &str, app: &str| {
        let (number, head) = hosted.offer(branch, &bump("1.2.0"));
        hosted.ran(
            Trigger::Pull,
            &head,
            &hosted.job(&format!("check --base main --head {head}")),
        );
        assert_eq!(
            hosted.publish(&format!("--pr {number}"))["report"]["verdict"],
            "review"
        );
        hosted.forge.approve(number, Person::Writer);
        hosted.move_main(&[("app.js", app)]);
        assert_eq!(
            hosted.publish(&format!("--pr {number}"))["outcome"],
            "queued",
            "{}",
            hosted.comment(number)
        );
        let commit = hosted.forge.build_entry(number);
        hosted.sh(&format!("git fetch -q origin {commit}"));
        hosted.ran(
            Trigger::Queue,
            &commit,
            &hosted.job(&format!("check --base {commit}^ --head {commit}")),
        );
        hosted.publish(&format!("--commit {commit}"));
        hosted.forge.finish_entry()
    };
    let clash = "if (require('greeter/package.json').version !== '1.0.0') throw 1;\n";
    assert!(!check_entry("first", &format!("{}{clash}", super::APP)));
    assert!(check_entry(
        "second",
        &format!("{}// Harmless.\n", super::APP)
    ));
}

#[test]
fn a_merge_queue_gets_a_verdict_on_its_own_commit() {
    answers_the_queue(Fake::github());
}

#[test]
fn a_merge_train_gets_a_verdict_on_its_own_commit() {
    answers_the_queue(Fake::gitlab());
}

#[test]
fn the_fixes_of_a_scheduled_run_become_pull_requests() {
    let hosted = Hosted::new(Fake::github(), "");
    hosted.advise(&[flaw("GHSA-old", "npm:greeter", ">=0 <2.0.0")]);
    let (tip, handover) = (hosted.tip("main"), hosted.job("fix --base main"));
    hosted.ran(Trigger::Pull, &tip, &handover);
    assert_eq!(hosted.publish("--fixes"), Value::Null);
    let mut astray = handover.clone();
    astray["fixes"][0]["topic"] = "main".into();
    hosted.ran(Trigger::Schedule, &tip, &astray);
    assert_eq!(hosted.publish("--fixes")["outcome"], "not_sent");

    hosted.ran(Trigger::Schedule, &tip, &handover);
    assert_eq!(hosted.publish(""), Value::Null);
    let published = hosted.publish("--fixes");
    assert_eq!(published["outcome"], "opened", "{published}");
    let head = hosted.tip(TOPIC);
    assert!(
        hosted
            .sh(&format!("git show {head}:app.js"))
            .contains("yell")
    );
    hosted.publish("--fixes");
    hosted.shows(&head, State::Success, "pass");
    assert_eq!(
        (hosted.forge.pulls().len(), hosted.statuses(&head).len()),
        (1, 1)
    );
}

#[test]
fn a_specs_results_are_handed_over_and_do_not_make_source_automatic() {
    let hosted = Hosted::new(Fake::github(), LANDS);
    hosted.forge.protect(&["bumpgate"], true);
    let spec =
        "---\ntitle: A\nstatus: ready\ncriteria:\n- {id: a, text: A, test: test -e new}\n---";
    hosted.write(&[("specs/new.md", spec)]).commit("Specify");
    let main = hosted.push("main");
    let script = format!(
        "{}\ntouch new; git add -A; git commit -qm Add -m 'Spec: new'",
        bump("1.1.0")
    );
    let (number, head) = hosted.offer("work", &script);
    let handover = hosted.job(&format!("check --base main --head {head}"));
    hosted.ran(Trigger::Pull, &head, &handover);
    hosted.publish(&format!("--commit {head}"));
    hosted.shows(&head, State::Success, "pass");
    assert!(hosted.comment(number).contains("new/a"));
    assert_eq!(hosted.tip("main"), main);

    // With no dependency in it, there is still nothing to run here.
    let (_, head) = hosted.offer(
        "plain",
        "git commit -q --allow-empty -m Add -m 'Spec: new'; touch new",
    );
    hosted.ran(Trigger::Pull, &head, &handover);
    hosted.publish(&format!("--commit {head}"));
    hosted.shows(&head, State::Failure, "inconclusive");
}
