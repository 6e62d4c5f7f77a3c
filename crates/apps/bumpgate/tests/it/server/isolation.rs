//! A repository reaches only what the operator has granted it.

use bumpgate_fakes::hosting::{Fake, Hosting, Outcome, Person};

use super::project::{GOOD, Organisation, module};
use super::{Server, until};

#[test]
fn a_policy_gets_no_path_or_network_that_was_not_granted() {
    let (forge, mut organisation) = (Fake::github(), Organisation::new(1));
    organisation.use_forge(&forge);
    organisation.world.set("ANOTHER_TEAMS_KEY", "theirs");
    let world = &organisation.world;
    world.write_home(&[("ours/data", "")]);
    let entry = format!(
        "[[repository]]\nname = 'github:acme/app'\npaths = ['{}']\n",
        world.path("home/ours").display()
    );
    organisation.configure("reconcile_every = '1s'", &entry);
    let project = organisation.project(&forge, "[sandbox]\nread = ['~/.cache/bumpgate/server']\n");
    let (number, head) = project.offer(0, GOOD);
    let server = Server::start(world, "");
    project.says(number, "has not granted");
    project.shows(&head, Outcome::Failure, "no verdict: bumpgate.toml:4");

    let with_policy = |policy: &str| {
        forge
            .pusher()
            .commit("main", "Edit the policy", &[("bumpgate.toml", policy)]);
        forge.comment(number, Person::Writer, "/bumpgate");
    };
    with_policy("[checks]\ntest = { run = 'true', network = true }\n");
    project.says(number, "has not granted the network");
    server.reaches(number, "waiting");

    let private = world.path("home/private");
    world.write_home(&[(&format!("private/{}/@v/list", module(0)), GOOD)]);
    with_policy(&format!(
        "[checks]\ntest = 'true'\n[audit.registries]\ngolang = ['file://{}']\n",
        private.display()
    ));
    project.says(number, "inconclusive");
    project.says(number, "has not granted");
    server.reaches(number, "waiting");

    with_policy("[checks]\ntest = 'sleep 900'\n[sandbox]\nread = ['~/ours']\n");
    let variables = until(world, "running", || {
        let jobs = world.sh(&format!(
            "cat /proc/{}/task/*/children || true",
            server.process.0.id()
        ));
        let variables =
            std::fs::read(format!("/proc/{}/environ", jobs.split_whitespace().next()?)).ok()?;
        Some(String::from_utf8(variables).unwrap()).filter(|it| it.contains("BUMPGATE_GRANTS"))
    });
    assert!(variables.contains("GOPROXY="));
    for secret in [
        &*forge.token(),
        "theirs",
        super::TOKEN,
        super::WEBHOOK_SECRET,
    ] {
        assert!(!variables.contains(secret), "{variables}");
    }
    let own = world.path("home/.cache/bumpgate/server/repositories/github~acme~app/home/downloads");
    until(world, "downloading into its own cache", || {
        own.exists().then_some(())
    });
    assert!(!world.path("home/.cache/bumpgate/downloads").exists());
}

#[test]
fn no_job_runs_without_bubblewrap() {
    let organisation = Organisation::new(1);
    for command in ["serve", "worker --database postgres://127.0.0.1:1/none"] {
        let output = organisation
            .world
            .bumpgate(command)
            .env("PATH", "/nonexistent")
            .output();
        crate::world::Outcome::from(output.unwrap()).refuses(&["only in bubblewrap"]);
    }
}
