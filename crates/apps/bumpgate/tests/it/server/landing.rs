//! From an open pull request to a merge, with no webhook at all.

#![expect(
    clippy::needless_pass_by_value,
    reason = "a fake checks its requests when it is dropped"
)]

use bumpgate_fakes::hosting::{Fake, Gitea, Hosting, Outcome, Person, PullState};

use super::project::{BROKEN, GOOD, LANDS, LONER, Organisation, name_of};
use super::{Server, until};
use crate::pulls::on_each_forge;

on_each_forge!(a_batch_lands_without_what_fails_in_it);

fn a_batch_lands_without_what_fails_in_it(forge: impl Hosting) {
    let organisation = Organisation::on(4, &forge, "");
    let (world, project) = (&organisation.world, organisation.project(&forge, LANDS));
    forge.protect(&["bumpgate"], true);
    let offers = [(0, GOOD), (1, LONER), (2, LONER), (3, GOOD)].map(|it| project.offer(it.0, it.1));
    let [good, first, second, contested] = offers.each_ref().map(|it| it.0);
    forge.request_changes(contested, Person::Writer);

    // With one job at a time, all four are judged before the first landing.
    let server = Server::start(world, "");
    server.finds(second, "waiting", "it gets block");
    server.finds(contested, "waiting", "a reviewer asks for changes");
    for number in [good, first] {
        server.finds(number, "done", "landed in");
        project.says(number, "nothing (landed in");
        assert_ne!(project.state(number), PullState::Open);
    }
    project.says(second, "not merged");
    project.shows(&offers[2].1, Outcome::Success, "pass");
    assert_eq!(project.manifest().matches("v1.0.0").count(), 2);
    assert!((1..=2).contains(&project.merged_only_what_was_proved()));
    assert!(
        server
            .get(&format!("/repositories/{}", name_of(&forge)))
            .body
            .contains("2 merged updates")
    );
}

#[test]
fn a_batch_waits_for_the_teams_own_ci_on_the_merged_tree() {
    let forge = Fake::github();
    let organisation = Organisation::on(2, &forge, "");
    let (world, project) = (&organisation.world, organisation.project(&forge, LANDS));
    forge.protect(&["bumpgate"], true);
    let offers = [0, 1].map(|it| project.offer(it, GOOD));
    for (_, head) in &offers {
        forge.set_check(head, "ci", Outcome::Success);
        forge.set_check(head, "renovate/stability-days", Outcome::Success);
    }
    let server = Server::start(world, "");
    server.finds(offers[0].0, "ready", "`ci` has not ended");
    assert_eq!(project.merged_only_what_was_proved(), 0);

    let batch = forge.pulls().pop().unwrap();
    forge.set_check(&batch.head, "ci", Outcome::Success);
    let status = serde_json::json!({
        "repository": {"full_name": "acme/app"}, "sha": batch.head, "context": "ci", "state": "success",
    });
    assert_eq!(server.hook("github", &status), 202);
    server.finds(offers[1].0, "done", "landed in");
    assert_eq!(forge.pulls().pop().unwrap().head, batch.head);
    assert_eq!(project.merged_only_what_was_proved(), 1);
}

#[test]
fn a_pull_request_that_is_closed_while_its_batch_is_checked_is_left_out() {
    let told = left_out_of_its_batch(|forge, _, number| forge.close(number));
    assert!(told.is_some_and(|it| it.0 == Outcome::Failure && it.1.contains("withdrawn")));
}

#[test]
fn a_run_that_is_cancelled_while_its_batch_is_checked_is_left_out() {
    let told = left_out_of_its_batch(|_, server, number| {
        let id = &server.reaches(number, "ready")["id"];
        assert_eq!(server.world.run(&format!("runs cancel {id}")).code, 0);
    });
    assert!(told.is_none_or(|it| it.0 != Outcome::Success));
}

/// Gives the last status of the batch that had both pull requests.
fn left_out_of_its_batch(withdraw: impl FnOnce(&Fake, &Server, u64)) -> Option<(Outcome, String)> {
    let forge = Fake::gitlab();
    let paths = tempfile::tempdir().unwrap();
    let (gate, path) = (paths.path().join("open"), paths.path().display());
    let organisation = Organisation::on(2, &forge, &format!("paths = ['{path}']"));
    let waits = format!(
        "[ $(grep -c {GOOD} go.mod) -lt 2 ] || until [ -e {path}/open ]; do sleep 0.2; done"
    );
    let policy = format!("wait = '{waits}'\n[sandbox]\nread = ['{path}']\n{LANDS}");
    let (world, project) = (&organisation.world, organisation.project(&forge, &policy));
    forge.protect(&["bumpgate"], true);
    let [kept, withdrawn] = [0, 1].map(|it| project.offer(it, GOOD).0);
    let server = Server::start(world, "");
    let batch = until(world, "a batch", || forge.pulls().into_iter().nth(2));

    withdraw(&forge, &server, withdrawn);
    std::fs::write(gate, "").unwrap();
    server.reaches(kept, "done");
    assert_eq!(project.manifest().matches(GOOD).count(), 1);
    project.statuses(&batch.head).pop()
}

#[test]
fn a_pull_request_whose_head_has_landed_is_closed() {
    let forge = Gitea::start();
    let organisation = Organisation::on(1, &forge, "");
    let project = organisation.project(&forge, LANDS);
    let (number, head) = project.offer(0, GOOD);
    forge.request_changes(number, Person::Writer);
    let server = Server::start(&organisation.world, "");
    server.finds(number, "waiting", "not merged");

    forge.pusher().reset("main", &head);
    forge.comment(number, Person::Writer, "/bumpgate");
    server.reaches(number, "done");
    until(server.world, "closed", || {
        (project.state(number) != PullState::Open).then_some(())
    });
    project.shows(&head, Outcome::Success, "main has all of it");
    project.says(number, "nothing (main has all of it)");
}

#[test]
fn a_second_pull_request_at_a_commit_cannot_undo_its_verdict() {
    let forge = Fake::github();
    let organisation = Organisation::on(1, &forge, "");
    let project = organisation.project(&forge, "");
    let (number, head) = project.offer(0, GOOD);
    let server = Server::start(&organisation.world, "");
    server.reaches(number, "waiting");
    forge.pusher().reset("copy", &head);
    let copy = forge.open_from_fork("copy", "The same", "");
    project.says(copy, "waits for a collaborator");
    forge.close(copy);
    server.reaches(copy, "done");
    let told: Vec<_> = project.statuses(&head).into_iter().map(|it| it.0).collect();
    assert_eq!(told, [Outcome::Pending, Outcome::Success]);
}

#[test]
fn a_merge_queues_commit_gets_its_verdict() {
    let forge = Fake::github();
    let organisation = Organisation::on(1, &forge, "");
    let project = organisation.project(&forge, LANDS);
    forge.protect(&["bumpgate"], false);
    forge.use_queue();
    let (number, _) = project.offer(0, GOOD);
    let server = Server::start(&organisation.world, "");
    server.finds(number, "ready", "merge queue");
    project.shows(&forge.build_entry(number), Outcome::Success, "pass");
    assert!(forge.finish_entry());
}

on_each_forge!(a_fork_waits_for_a_collaborator);

fn a_fork_waits_for_a_collaborator(forge: impl Hosting) {
    let organisation = Organisation::on(1, &forge, "");
    let (world, project) = (&organisation.world, organisation.project(&forge, ""));
    let (branch, head) = project.push(0, BROKEN);
    let update = forge.open_from_fork(&branch, "Tidy up", "");
    let typo = forge
        .pusher()
        .commit("typo", "Spell", &[("README.md", "Words\n")]);
    let ordinary = forge.open_from_fork("typo", "Spell", "");
    world.registry.take_requests();

    let server = Server::start(world, "");
    project.shows(&typo, Outcome::Success, "not applicable");
    assert_eq!(project.comments(ordinary), [""; 0]);
    project.says(update, &format!("/bumpgate {}", &head[..12]));
    forge.comment(update, Person::Outsider, "/bumpgate");
    forge.comment(update, Person::Reader, "/bumpgate");
    let reconciled = || server.metric("duty_last_success_timestamp_seconds{duty=\"reconcile\"}");
    for _ in 0..2 {
        let before = reconciled();
        until(world, "reconciled", || {
            (reconciled() > before).then_some(())
        });
    }
    assert_eq!(server.reaches(update, "waiting")["section"], "person");
    assert!(world.registry.take_requests().is_empty());

    forge.comment(update, Person::Writer, "/bumpgate\r\n");
    project.shows(&head, Outcome::Failure, "block");
    project.says(update, "block");
}
