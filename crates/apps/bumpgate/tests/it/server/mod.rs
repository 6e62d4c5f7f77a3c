//! The server, its workers and its dashboard.

mod browser;
mod dashboard;
mod deaths;
mod deploy;
mod drill;
mod hooks;
mod isolation;
mod landing;
mod parking;
mod postgres;
mod project;
mod schedules;

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use ring::hmac;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::world::World;

const TOKEN: &str = "the-token-of-the-dashboard";
const WEBHOOK_SECRET: &str = "the-secret-of-the-webhooks";
/// Only how long a test may hang. Nothing is asserted of speed.
const PATIENCE: Duration = Duration::from_mins(4);

/// A process that is killed when the test ends.
struct Running(Child);

impl Running {
    /// Its log is added to the world's.
    fn start(world: &World, command: &mut Command) -> Self {
        let log = File::options()
            .create(true)
            .append(true)
            .open(world.path("log"));
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log.unwrap());
        Self(command.spawn().unwrap())
    }

    fn terminate(&mut self) -> ExitStatus {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
        self.0.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn free_address() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().to_string()
}

#[track_caller]
fn until<T>(world: &World, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        let log = || fs::read_to_string(world.path("log")).unwrap_or_default();
        assert!(start.elapsed() < PATIENCE, "never {what}:\n{}", log());
        sleep((start.elapsed() / 4).clamp(Duration::from_millis(200), Duration::from_secs(2)));
    }
}

#[derive(Debug)]
struct Reply {
    status: u16,
    headers: ureq::http::HeaderMap,
    body: String,
}

/// `None` if nothing listens there.
fn send(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Option<Reply> {
    let config = ureq::Agent::config_builder().http_status_as_error(false);
    let agent = config.proxy(None).max_redirects(0).build().new_agent();
    let mut request = ureq::http::Request::builder().method(method).uri(url);
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let (head, mut body) = agent.run(request.body(body).unwrap()).ok()?.into_parts();
    Some(Reply {
        status: head.status.as_u16(),
        headers: head.headers,
        body: body.read_to_string().ok()?,
    })
}

fn signature(secret: &str, body: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    format!("sha256={}", hex::encode(hmac::sign(&key, body.as_bytes())))
}

/// `bumpgate serve`, with the world's settings.
struct Server<'a> {
    world: &'a World,
    process: Running,
    url: String,
}

impl<'a> Server<'a> {
    fn start(world: &'a World, options: &str) -> Self {
        let address = free_address();
        let mut serve = world.bumpgate(&format!("serve --listen {address} {options}"));
        let server = Self {
            world,
            process: Running::start(world, &mut serve),
            url: format!("http://{address}"),
        };
        let health = format!("{}/healthz", server.url);
        until(world, "healthy", || {
            send("GET", &health, &[], "").filter(|it| it.status == 200)
        });
        server
    }

    fn get(&self, path: &str) -> Reply {
        let login = [("authorization", &*format!("Bearer {TOKEN}"))];
        send("GET", &format!("{}{path}", self.url), &login, "").unwrap()
    }

    fn metric(&self, series: &str) -> i64 {
        let (all, name) = (self.get("/metrics").body, format!("bumpgate_{series} "));
        let value = all.lines().find_map(|it| it.strip_prefix(&name));
        value
            .unwrap_or_else(|| panic!("no {series} in {all}"))
            .parse()
            .unwrap()
    }

    fn hook(&self, forge: &str, body: &Value) -> u16 {
        let body = body.to_string();
        let headers = [
            ("x-hub-signature-256", &*signature(WEBHOOK_SECRET, &body)),
            ("x-gitlab-token", WEBHOOK_SECRET),
        ];
        send(
            "POST",
            &format!("{}/hooks/{forge}", self.url),
            &headers,
            &body,
        )
        .unwrap()
        .status
    }

    /// Waits until the newest run of a pull request is in `state`.
    #[track_caller]
    fn reaches(&self, pull: u64, state: &str) -> Value {
        self.finds(pull, state, "")
    }

    #[track_caller]
    fn finds(&self, pull: u64, state: &str, text: &str) -> Value {
        until(
            self.world,
            &format!("#{pull} {state} with `{text}`"),
            || {
                let newest = runs(self.world).into_iter().rfind(|it| it["pull"] == pull);
                newest.filter(|it| it["state"] == state && it.to_string().contains(text))
            },
        )
    }
}

/// Oldest first. None while the database is down.
fn runs(world: &World) -> Vec<Value> {
    let listed = world.run("runs --limit 10000 --format json").json;
    let mut runs = listed["runs"].as_array().cloned().unwrap_or_default();
    runs.sort_by_key(|it| it["id"].as_i64());
    runs
}
