//! Webhooks, good and bad, and who may see what.

use std::os::unix::fs::PermissionsExt;

use bumpgate_fakes::hosting::{Fake, Outcome};
use serde_json::json;

use super::project::{GOOD, Organisation};
use super::{Server, TOKEN, WEBHOOK_SECRET, runs, send, signature, until};
use crate::world::World;

#[test]
fn only_a_signed_and_fresh_webhook_starts_anything() {
    let (forge, mut organisation) = (Fake::github(), Organisation::new(1));
    organisation.use_forge(&forge);
    let (world, project) = (&organisation.world, organisation.project(&forge, ""));
    let (number, head) = project.offer(0, GOOD);
    let server = Server::start(world, "--jobs 0");
    let never = "duty_last_success_timestamp_seconds{duty=\"reconcile\"}";

    let about =
        |name: &str| json!({"repository": {"full_name": name}, "pull_request": {"number": number}});
    let opened = about("acme/app");
    let post = |secret, body: &str| {
        let signed = [("x-hub-signature-256", &*signature(secret, body))];
        send(
            "POST",
            &format!("{}/hooks/github", server.url),
            &signed,
            body,
        )
        .map(|it| it.status)
    };
    assert_eq!(post("another secret", &opened.to_string()), Some(401));
    for malformed in [
        "{",
        "payload=%7B%7D",
        &"[".repeat(100_000),
        &about("../../x").to_string(),
    ] {
        assert_eq!(post(WEBHOOK_SECRET, malformed), Some(400));
    }
    // It may hang up before the whole has been sent.
    let padded = opened.to_string() + &" ".repeat(5 << 20);
    assert!(matches!(post(WEBHOOK_SECRET, &padded), Some(413) | None));
    assert_eq!(
        server.hook("github", &json!({"ref": "refs/heads/main"})),
        200
    );
    assert_eq!(server.hook("bitbucket", &opened), 404);
    let counts = ["unsigned", "malformed", "oversized", "stored"];
    let counts = counts.map(|it| server.metric(&format!("webhooks_total{{result=\"{it}\"}}")));
    assert_eq!(counts, [1, 4, 1, 0]);
    assert_eq!(
        (
            runs(world).len(),
            forge.take_requests().len(),
            server.metric(never)
        ),
        (0, 0, 0)
    );

    // It is killed as soon as it has answered.
    assert_eq!(server.hook("github", &opened), 202);
    drop(server);
    let server = Server::start(world, "");
    project.shows(&head, Outcome::Success, "pass");
    server.reaches(number, "waiting");
    until(world, "reconciled", || {
        (server.metric(never) > 0).then_some(())
    });

    assert_eq!(server.hook("github", &opened), 202);
    let mut again = opened.clone();
    again["action"] = "edited".into();
    assert_eq!(server.hook("github", &again), 202);
    assert_eq!(server.hook("gitea", &opened), 202);
    until(world, "told of a forge that is not set up", || {
        server
            .get("/")
            .body
            .contains("GITEA_SERVER_URL is not set")
            .then_some(())
    });
    assert_eq!((runs(world).len(), project.statuses(&head).len()), (1, 2));
}

#[test]
fn it_needs_no_set_up_and_makes_its_own_token() {
    let mut world = World::new();
    world.set("BUMPGATE_HOME", world.path("état ici?").to_str().unwrap());
    world
        .run("runs")
        .refuses(&["no server has kept its records"]);
    world.run("worker").refuses(&["PostgreSQL"]);
    world
        .run("serve --database mysql://x")
        .refuses(&["postgres://"]);
    let mut server = Server::start(&world, "--offline --format json");
    let file = world.path("état ici?/server/token");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    let token = std::fs::read_to_string(file).unwrap();

    for path in [
        "/",
        "/metrics",
        "/runs/1",
        "/runs/1/log",
        "/repositories",
        "/nothing",
    ] {
        assert_eq!(server.get(path).status, 401, "{path}");
    }
    let login = [("authorization", &*format!("Bearer {}", token.trim()))];
    let overview = send("GET", &server.url, &login, "").unwrap();
    assert!(overview.body.contains("No repository is guarded yet"));
    assert!(server.process.terminate().success());
    let log = std::fs::read_to_string(world.path("log")).unwrap();
    assert!(
        log.lines()
            .all(|it| serde_json::from_str::<serde_json::Value>(it).is_ok()),
        "{log}"
    );
    assert!(!log.contains(token.trim()));
}

#[test]
fn another_site_can_change_nothing() {
    let organisation = Organisation::new(1);
    let server = Server::start(&organisation.world, "--jobs 0");
    let post = |path: &str, headers: &[(&str, &str)], body: &str| {
        let form = [("content-type", "application/x-www-form-urlencoded")];
        send(
            "POST",
            &format!("{}{path}", server.url),
            &[&form, headers].concat(),
            body,
        )
        .unwrap()
    };
    assert_eq!(post("/login", &[], "token=guess").status, 401);
    let elsewhere = ("origin", "https://evil.example");
    assert_eq!(
        post("/login", &[elsewhere], &format!("token={TOKEN}")).status,
        403
    );
    let login = post("/login", &[], &format!("token={TOKEN}&next=//evil.example"));
    assert_eq!(login.headers["location"], "/");
    let cookie = login.headers["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    assert!(!cookie.contains(TOKEN));

    let retry = |more: &[(&str, &str)]| {
        post("/runs/1/retry", &[&[("cookie", cookie)], more].concat(), "").status
    };
    for foreign in [
        &[][..],
        &[elsewhere],
        &[("sec-fetch-site", "same-site"), ("origin", &server.url)],
    ] {
        assert_eq!(retry(foreign), 403);
    }
    assert_eq!(retry(&[("origin", &server.url)]), 404);
    let later = cookie.replacen('=', "=1", 1);
    assert_eq!(
        send("GET", &server.url, &[("cookie", &later)], "")
            .unwrap()
            .status,
        401
    );
}

#[test]
fn an_ended_session_and_an_unlisted_repository_get_nothing() {
    let organisation = Organisation::new(1);
    let only_ours = "db_update = 'never'\n[[repository]]\nname = 'github:acme/*'\n";
    organisation.world.write_home(&[("server.toml", only_ours)]);
    let server = Server::start(&organisation.world, "--jobs 0");

    let statuses = ["99999999999", "1"].map(|ends| {
        let session = format!(
            "bumpgate_session={ends}.{}",
            &signature(TOKEN, ends)["sha256=".len()..]
        );
        send("GET", &server.url, &[("cookie", &session)], "")
            .unwrap()
            .status
    });
    assert_eq!(statuses, [200, 401]);

    let statuses = ["acme/app", "other/app"].map(|name| {
        let opened = json!({"repository": {"full_name": name}, "pull_request": {"number": 1}});
        server.hook("github", &opened)
    });
    assert_eq!(statuses, [202, 200]);
}
