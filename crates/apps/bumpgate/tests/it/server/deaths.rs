//! A run that ends with no verdict is never silent.

use bumpgate_fakes::hosting::{Fake, Hosting, Outcome, Person};
use serde_json::Value;

use super::project::{ENDLESS, GOOD, Organisation};
use super::{Server, runs, until};
use crate::world::World;

/// Waits until the pull request's job is in its check.
fn checking(server: &Server, pull: u64) -> Value {
    let run = server.reaches(pull, "running");
    until(server.world, "in its check", || {
        (sleepers(server.world) > 0).then_some(())
    });
    run
}

/// The processes of this world's endless checks.
fn sleepers(world: &World) -> usize {
    let (scratch, all) = (
        world.path("tmp"),
        std::fs::read_dir("/proc").unwrap().flatten(),
    );
    let sleeps = |it: &std::fs::DirEntry| {
        let is_ours = it
            .path()
            .join("cwd")
            .read_link()
            .is_ok_and(|it| it.starts_with(&scratch));
        is_ours && std::fs::read(it.path().join("cmdline")).is_ok_and(|it| it.starts_with(b"sleep"))
    };
    all.filter(sleeps).count()
}

fn organisation(forge: &Fake) -> Organisation {
    let mut organisation = Organisation::on(1, forge, "");
    let scratch = organisation.world.path("tmp");
    std::fs::create_dir(&scratch).unwrap();
    organisation.world.set("TMPDIR", scratch.to_str().unwrap());
    organisation
}

fn gone(world: &World) {
    until(world, "without a job", || {
        (sleepers(world) == 0).then_some(())
    });
}

#[test]
fn a_dead_run_is_relaunched_once_and_then_named() {
    let forge = Fake::github();
    let organisation = organisation(&forge);
    let (world, project) = (&organisation.world, organisation.project(&forge, ""));
    let (number, head) = project.offer(0, ENDLESS);

    let server = Server::start(world, "");
    let first = checking(&server, number)["id"].clone();
    drop(server);
    gone(world);

    let server = Server::start(world, "");
    until(world, "relaunched", || {
        (runs(world).len() == 2).then_some(())
    });
    let second = checking(&server, number)["id"].clone();
    world.sh(&format!(
        "kill -9 $(cat /proc/{}/task/*/children)",
        server.process.0.id()
    ));
    let named = format!("runs {first} and {second} both died");
    assert_eq!(server.finds(number, "dead", &named)["section"], "person");
    project.says(number, &named);
    let told: Vec<_> = project.statuses(&head).into_iter().map(|it| it.0).collect();
    assert_eq!(
        told,
        [
            Outcome::Pending,
            Outcome::Failure,
            Outcome::Pending,
            Outcome::Failure
        ]
    );
    assert!(project.statuses(&head)[1].1.contains("fell silent"));
    gone(world);

    forge.comment(number, Person::Writer, "/bumpgate");
    server.reaches(number, "running");
}

#[test]
fn a_job_is_cancelled_retried_handed_back_and_superseded() {
    let forge = Fake::github();
    let organisation = organisation(&forge);
    let (world, project) = (&organisation.world, organisation.project(&forge, ""));
    let (number, head) = project.offer(0, ENDLESS);
    let mut server = Server::start(world, "");

    let id = checking(&server, number)["id"].clone();
    world
        .run(&format!("runs retry {id}"))
        .refuses(&["under way"]);
    assert_eq!(world.run(&format!("runs cancel {id}")).code, 0);
    project.shows(&head, Outcome::Failure, "was cancelled");
    gone(world);
    let listed = world.run("runs").stdout;
    let needs_a_person = listed.split("Running").next().unwrap();
    assert!(
        needs_a_person.contains("cancelled by an operator"),
        "{listed}"
    );

    let id = world.run(&format!("runs retry {id} --format json")).json["id"].clone();
    checking(&server, number);
    assert!(server.process.terminate().success());
    assert_eq!(std::fs::read_dir(world.path("tmp")).unwrap().count(), 0);
    let shown = world.run(&format!("runs show {id}")).stdout;
    assert!(
        shown.contains("handed it back") && shown.contains("fetching pull request"),
        "{shown}"
    );

    let server = Server::start(world, "");
    assert_eq!(checking(&server, number)["id"], id);
    let (_, new_head) = project.push(0, GOOD);
    project.shows(&new_head, Outcome::Success, "pass");
    project.shows(
        &head,
        Outcome::Failure,
        &format!("superseded by {new_head:.8}"),
    );
    gone(world);
    assert!(runs(world).iter().all(|it| it["state"] != "dead"));
}
