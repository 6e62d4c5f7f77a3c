//! Real PostgreSQL, real Gitea and three workers, all but Gitea killed at random, and a fifth of
//! the webhooks lost.
//!
//! `BUMPGATE_DRILL_PULLS` makes it larger. `BUMPGATE_DRILL_MINUTES` makes it a soak: the pull
//! requests are spread over that time, nothing is killed, and each process's memory is printed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};
use std::{env, fs};

use bumpgate_fakes::hosting::{Gitea, Hosting, Outcome, Person, PullState};
use bumpgate_fakes::http::{self, Response};
use serde_json::{Value, json};

use super::postgres::Postgres;
use super::project::{BROKEN, GOOD, LANDS, LONER, Organisation, Project, module, name_of};
use super::{PATIENCE, Running, WEBHOOK_SECRET, free_address, runs, send, until};
use crate::world::World;

const MOST_IN_A_REPOSITORY: usize = 20;
const PARTS: [&str; 5] = ["database", "server", "worker", "worker", "worker"];

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        usize::try_from(self.0 >> 33).unwrap() % limit
    }
}

fn setting(name: &str) -> Option<usize> {
    env::var(format!("BUMPGATE_DRILL_{name}"))
        .ok()
        .map(|it| it.parse().unwrap())
}

#[test]
fn nothing_is_lost_and_nothing_unproved_is_merged() {
    let (pulls, minutes) = (setting("PULLS").unwrap_or(10), setting("MINUTES"));
    let modules = pulls.min(MOST_IN_A_REPOSITORY);
    let forges: Vec<_> = (0..pulls.div_ceil(modules))
        .map(|_| Gitea::start())
        .collect();
    let mut organisation = Organisation::new(modules);
    organisation.use_forge(&forges[0]);
    let named: Vec<_> = forges
        .iter()
        .map(|it| format!("[[repository]]\nname = '{}'\n", name_of(it)))
        .collect();
    let every = if minutes.is_some() {
        120
    } else {
        5 * forges.len()
    };
    organisation.configure(&format!("reconcile_every = '{every}s'"), &named.concat());
    let (database, address) = (Postgres::create(&mut organisation.world), free_address());
    let (world, relay) = (&organisation.world, lossy_relay(&address));
    let projects: Vec<_> = forges
        .iter()
        .map(|it| organisation.project(it, LANDS))
        .collect();
    for forge in &forges {
        forge.protect(&["bumpgate"], true);
        let config =
            json!({"url": relay.url("/"), "content_type": "json", "secret": WEBHOOK_SECRET});
        let events = ["pull_request", "issue_comment", "status"];
        forge.api(
            "POST",
            "/hooks",
            &json!({"type": "gitea", "active": true, "events": events, "config": config}),
        );
    }

    let (is_calm, is_over) = (AtomicBool::new(minutes.is_some()), AtomicBool::new(false));
    let start = |part: &str| match part {
        "database" => database.start(world),
        "server" => Running::start(
            world,
            &mut world.bumpgate(&format!("serve --jobs 0 --listen {address}")),
        ),
        _ => Running::start(world, &mut world.bumpgate(part)),
    };
    thread::scope(|scope| {
        let keeper = scope.spawn(|| keep_running(&start, &is_calm, &is_over, minutes.is_some()));
        let _ends = Ends(&is_over);
        until(world, "up", || {
            send("GET", &format!("http://{address}/healthz"), &[], "")
        });
        let pause =
            Duration::from_mins(minutes.unwrap_or(0) as u64) / u32::try_from(pulls).unwrap();
        offer(&projects, pulls, pause);
        // The kills go on while there is progress, so that they hit the landings too.
        await_idleness(world, Duration::from_secs(20));
        is_calm.store(true, Ordering::Relaxed);
        let (landed, all) = (settle(world, &projects), runs(world));

        // What has died twice waits for a person. Once one asks, each good update must land.
        let has_died = |it: &Value| it["summary"].to_string().contains("both died");
        let is_stuck =
            |it: &Value| has_died(it) && it["section"] == "person" && !it["pull"].is_null();
        for run in all.iter().filter(|it| is_stuck(it)) {
            let forge = forges.iter().find(|it| run["repository"] == name_of(*it));
            (forge.unwrap()).comment(run["pull"].as_u64().unwrap(), Person::Writer, "/bumpgate");
        }
        until(world, "asked again", || {
            (!runs(world).iter().any(is_stuck)).then_some(())
        });
        let in_the_end = settle(world, &projects);
        let good = (0..pulls).filter(|it| version(it / projects.len()) == GOOD);
        assert_eq!(in_the_end, good.count() + projects.len());

        is_over.store(true, Ordering::Relaxed);
        let (kills, hooks) = (keeper.join().unwrap(), relay.take_requests().len());
        let dead: Vec<_> = all.iter().filter(|it| it["state"] == "dead").collect();
        println!(
            "{pulls} pull requests: {landed} landed, and {in_the_end} once a person had asked; {} runs, \
             {} dead, {} of those a second death; {hooks} webhooks; kills of {PARTS:?}: {kills:?}",
            all.len(),
            dead.len(),
            dead.iter().filter(|it| has_died(it)).count(),
        );
        assert!(hooks > 0);
    });
}

/// Ends when nothing is under way, or when no run has changed for `patience`.
fn await_idleness(world: &World, patience: Duration) {
    let (mut last, mut changed) = (Vec::new(), Instant::now());
    while changed.elapsed() < patience {
        sleep(Duration::from_secs(2));
        let all = runs(world);
        let is_over = |it: &Value| it["section"] == "done" || it["section"] == "person";
        match &all[..] {
            [] => {}
            all if all.iter().all(is_over) => return,
            all if all != last => (last, changed) = (all.to_vec(), Instant::now()),
            _ => {}
        }
    }
}

/// Sees that every pull request ends as it must, and gives how many have landed.
fn settle(world: &World, projects: &[Project<Gitea>]) -> usize {
    await_idleness(world, PATIENCE);
    let landed = projects.iter().map(|project| {
        until(world, "settled", || {
            is_settled(world, project).then_some(())
        });
        assert_sound(project)
    });
    landed.sum()
}

/// Stops the keeper however the test ends.
struct Ends<'a>(&'a AtomicBool);

impl Drop for Ends<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn lossy_relay(address: &str) -> http::Server {
    let (url, mut dice) = (format!("http://{address}/hooks/gitea"), Dice(5));
    http::Server::start(move |hook| {
        if dice.below(5) > 0 {
            let signed = [("x-hub-signature-256", &*hook.headers["x-hub-signature-256"])];
            let reply = send("POST", &url, &signed, &hook.body);
            assert!(
                reply
                    .as_ref()
                    .is_none_or(|it| !(400..500).contains(&it.status)),
                "{reply:?}"
            );
        }
        Response::ok("")
    })
}

/// Starts each part again when it has ended, as a service manager does. Gives how often each was killed.
#[expect(clippy::print_stdout, reason = "a soak is read by a person")]
fn keep_running(
    start: &dyn Fn(&str) -> Running,
    is_calm: &AtomicBool,
    is_over: &AtomicBool,
    is_soak: bool,
) -> [usize; 5] {
    let (mut parts, mut kills, mut dice) = (PARTS.map(start), [0; 5], Dice(12));
    // A short drill must reach every part, and a long one must let a large batch get through.
    let seconds_between_kills = setting("PULLS").map_or(5, |_| 12);
    let mut round = Vec::new();
    for second in (1..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
        sleep(Duration::from_secs(1));
        for (part, name) in parts.iter_mut().zip(PARTS) {
            if part.0.try_wait().unwrap().is_some() {
                *part = start(name);
            }
        }
        if !is_calm.load(Ordering::Relaxed) && dice.below(seconds_between_kills) == 0 {
            // Each has its turn before any has another, so that a short drill reaches them all.
            if round.is_empty() {
                round.extend(0..PARTS.len());
            }
            let victim = round.swap_remove(dice.below(round.len()));
            parts[victim].0.kill().unwrap();
            kills[victim] += 1;
        }
        if is_soak && second % 300 == 0 {
            let memory: Vec<_> = parts[1..].iter().map(memory).collect();
            println!("minute {}: {memory:?}", second / 60);
        }
    }
    kills
}

/// Its id too, which shows that it has not been started again.
fn memory(part: &Running) -> String {
    let status = fs::read_to_string(format!("/proc/{}/status", part.0.id())).unwrap_or_default();
    let own = status.lines().find_map(|it| it.strip_prefix("RssAnon:"));
    format!("{}: {}", part.0.id(), own.unwrap_or_default().trim())
}

/// One in ten is broken. Two in ten pass alone, and of those a repository can take one.
fn version(index: usize) -> &'static str {
    match index % 10 {
        3 => BROKEN,
        5 | 6 => LONER,
        _ => GOOD,
    }
}

/// Some get a broken head first.
fn offer(projects: &[Project<Gitea>], pulls: usize, pause: Duration) {
    let (mut dice, start) = (Dice(7), Instant::now());
    for count in 0..pulls {
        let (project, index) = (&projects[count % projects.len()], count / projects.len());
        let version = version(index);
        let is_replaced = version != BROKEN && dice.below(6) == 0;
        let (branch, _) = project.push(index, if is_replaced { BROKEN } else { version });
        project
            .forge
            .open(&branch, &format!("Update {}", module(index)), "");
        if is_replaced {
            sleep(Duration::from_millis(dice.below(2000) as u64));
            project.push(index, version);
        }
        sleep((pause * u32::try_from(count + 1).unwrap()).saturating_sub(start.elapsed()));
    }
}

/// Nothing is left to do, and the records have each open pull request at its last head.
fn is_settled(world: &World, project: &Project<Gitea>) -> bool {
    let mut all = runs(world);
    all.retain(|it| it["repository"] == name_of(project.forge));
    all.retain(|it| it["section"] != "done");
    all.iter().all(|it| it["section"] == "person")
        && project
            .forge
            .pulls()
            .iter()
            .filter(|it| it.state == PullState::Open)
            .all(|pull| {
                let is_final = || {
                    project
                        .statuses(&pull.head)
                        .last()
                        .is_some_and(|it| it.0 != Outcome::Pending)
                };
                all.iter().any(|it| it["head"] == pull.head)
                    && is_final()
                    && !project.comments(pull.number).is_empty()
            })
}

/// Gives how many of the updates have landed.
fn assert_sound(project: &Project<Gitea>) -> usize {
    project.merged_only_what_was_proved();
    let manifest = project.manifest();
    for pull in project.forge.pulls() {
        let (comments, statuses) = (project.comments(pull.number), project.statuses(&pull.head));
        assert_eq!(comments.len(), 1, "{pull:?} has {comments:?}");
        assert!(
            statuses.last().is_some_and(|it| it.0 != Outcome::Pending),
            "{pull:?} has {statuses:?}"
        );
        if pull.author == Person::Author && pull.state != PullState::Open {
            let moved = pull.title.trim_start_matches("Update ");
            assert!(
                !manifest.contains(&format!("{moved} v1.0.0")),
                "{pull:?} was closed, and has not landed"
            );
        }
    }
    manifest.matches(GOOD).count() + manifest.matches(LONER).count()
}
