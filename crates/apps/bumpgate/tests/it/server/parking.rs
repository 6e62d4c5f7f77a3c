//! What waits for a known time goes on by itself, and what has changed is judged again.

use bumpgate_fakes::hosting::{Fake, Fault, Hosting, Outcome, Person};
use bumpgate_fakes::http::{self, Response};
use bumpgate_fakes::osv::{Advisory, HIGH};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::project::{BROKEN, ENDLESS, GOOD, Organisation, module};
use super::{Server, runs, until};

#[test]
fn a_young_release_waits_and_a_new_advisory_undoes_a_pass() {
    let forge = Fake::github();
    let organisation = Organisation::on(1, &forge, "");
    let (world, project) = (
        &organisation.world,
        organisation.project(&forge, "[audit]\nwait_days = 1\n"),
    );
    let publish = |hours| {
        let time = Timestamp::now() - SignedDuration::from_hours(hours);
        let info = json!({ "Version": GOOD, "Time": time }).to_string();
        world
            .registry
            .serve(&format!("/go/{}/@v/{GOOD}.info", module(0)), info);
        time + SignedDuration::from_hours(24)
    };
    let clears = publish(1);
    let (number, head) = project.offer(0, GOOD);
    let server = Server::start(world, "");
    let resumes = server.finds(number, "parked", "wait")["resumes"].clone();
    assert_eq!(
        serde_json::from_value::<Timestamp>(resumes)
            .unwrap()
            .as_second(),
        clears.as_second()
    );
    project.shows(&head, Outcome::Pending, "wait");

    forge.approve(number, Person::Writer);
    server.finds(number, "waiting", "merge it");
    project.shows(&head, Outcome::Success, "pass");

    let flaw = Advisory::new("GO-2", &format!("Go:{}", module(0)), ">=1.1.0 <1.2.0");
    world.advise(&[flaw.scored(HIGH)]);
    project.shows(&head, Outcome::Failure, "block");
    server.finds(number, "waiting", "block");
    assert_eq!(runs(world).len(), 3);
    assert!(
        runs(world)[1]["summary"]
            .as_str()
            .unwrap()
            .contains("GO-2 is new")
    );
}

#[test]
fn a_rate_limit_parks_a_job_and_rests_its_repository() {
    let forge = Fake::github();
    let organisation = Organisation::on(1, &forge, "");
    let (world, project) = (&organisation.world, organisation.project(&forge, ""));
    let (number, _) = project.offer(0, ENDLESS);
    let mut server = Server::start(world, "--jobs 0");
    project.shows(&forge.pulls()[0].head, Outcome::Pending, "queued");
    assert!(server.get("/").body.contains("no worker is alive"));
    server.process.terminate();

    let (requests, seconds) = (u32::MAX, 600);
    forge.set_fault(Some(Fault::RateLimit { requests, seconds }));
    let server = Server::start(world, "");
    let resumes = server.finds(number, "parked", "rate limit")["resumes"].clone();
    let left = serde_json::from_value::<Timestamp>(resumes)
        .unwrap()
        .duration_since(Timestamp::now());
    assert!((300..=610).contains(&left.as_secs()), "{left}");
    until(world, "resting", || {
        (server.metric("repositories{state=\"resting\"}") == 1).then_some(())
    });
}

#[test]
fn a_forges_outage_is_shown_kills_no_run_and_ends_by_itself() {
    let forge = Fake::github();
    let organisation = Organisation::on(2, &forge, "");
    let (world, project) = (&organisation.world, organisation.project(&forge, ""));
    let (number, head) = project.offer(0, GOOD);
    let mut server = Server::start(world, "--jobs 0");
    project.shows(&head, Outcome::Pending, "queued");
    server.process.terminate();

    forge.set_fault(Some(Fault::Outage));
    let (_, unseen) = project.offer(1, BROKEN);
    let server = Server::start(world, "");
    server.reaches(number, "parked");
    until(world, "the outage on the dashboard", || {
        server.get("/").body.contains("503").then_some(())
    });

    forge.set_fault(None);
    project.shows(&head, Outcome::Success, "pass");
    project.shows(&unseen, Outcome::Failure, "block");
    assert_eq!(runs(world).len(), 2);
    assert_eq!(server.metric("repositories{state=\"failing\"}"), 0);
}

#[test]
fn a_registrys_rate_limit_parks_a_run_and_it_resumes() {
    let forge = Fake::github();
    let organisation = Organisation::on(1, &forge, "");
    let (world, project) = (&organisation.world, organisation.project(&forge, ""));
    let (number, head) = project.offer(0, GOOD);
    world.registry.set_rate_limit(Some(0));
    let server = Server::start(world, "");
    until(world, "parked", || {
        let timeline = world.run("runs show 1 --format json").json["timeline"].to_string();
        timeline.contains("waits for a rate limit").then_some(())
    });

    world.registry.set_rate_limit(None);
    server.finds(number, "waiting", "merge it");
    project.shows(&head, Outcome::Success, "pass");
    assert_eq!(runs(world).len(), 1);
}

#[test]
fn a_repair_waits_for_the_models_quota_and_resumes() {
    let forge = Fake::github();
    let model = http::Server::start(|_| Response::status(429).header("retry-after", "3"));
    let more = format!(
        "repair = true\n[model]\nendpoint = '{}'\nname = 'small'\n",
        model.url("/v1")
    );
    let organisation = Organisation::on(1, &forge, &more);
    let (world, project) = (&organisation.world, organisation.project(&forge, ""));
    let (_, head) = project.offer(0, BROKEN);
    let _server = Server::start(world, "");
    project.shows(&head, Outcome::Failure, "block");
    until(world, "parked and resumed", || {
        let timeline = world.run("runs show 1 --format json").json["timeline"].to_string();
        timeline
            .split_once("waits for the model's quota")?
            .1
            .contains("started on")
            .then_some(())
    });
    assert_eq!(runs(world).len(), 1);
}
