//! `watch` through the binary: its exit codes, and a kill at each step.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use bumpgate_fakes::chat::rss;
use bumpgate_fakes::http::{Response, Server};
use bumpgate_fakes::model;

use crate::world::World;

const STORIES: usize = 4;

/// Kills a run from inside its step with a given number, while it waits for the answer.
struct Trap {
    world: World,
    fuse: Arc<Fuse>,
    posts: Arc<Mutex<Vec<String>>>,
    _servers: [Server; 2],
}

/// The count is a file's length, so that a git hook can add to it too.
struct Fuse {
    directory: std::path::PathBuf,
    fatal_step: AtomicUsize,
}

const STEP: &str = r#"printf . >> "$0/steps"
[ "$(wc -c < "$0/steps")" -ne "$(cat "$0/fatal")" ] || { kill -9 "$(cat "$0/pid")"; exit 1; }"#;

impl Fuse {
    /// Says whether the run is still alive.
    fn step(&self) -> bool {
        let mut shell = std::process::Command::new("sh");
        self.fatal_step.load(Ordering::Relaxed) == 0
            || (shell
                .args(["-c", STEP])
                .arg(&self.directory)
                .status()
                .unwrap())
            .success()
    }
}

impl Trap {
    fn new() -> Self {
        let mut world = World::new();
        let fuse = Arc::new(Fuse {
            directory: world.path("home"),
            fatal_step: AtomicUsize::new(0),
        });
        let posts = Arc::<Mutex<Vec<String>>>::default();
        let (lit, heard) = (fuse.clone(), posts.clone());
        let web = Server::start(move |request| {
            let is_alive = lit.step();
            if request.method == "POST" && is_alive {
                heard.lock().unwrap().push(request.body.clone());
                lit.step();
            }
            let item = |it| {
                // Only the first has a link that the network setting lets it follow.
                let host = if it == 0 { "" } else { "https://news.example" };
                let text = "Words. ".repeat(33);
                format!(
                    "<title>Story {it}</title><link>{host}/{it}</link><description>{text}</description>"
                )
            };
            let is_armed = lit.directory.join("fatal").exists();
            Response::ok(rss("News", (0..STORIES).filter(|_| is_armed).map(item)))
        });
        let lit = fuse.clone();
        let model = model::start(move |_| lit.step().to_string());
        world.set("HOOK", &web.url("/hook"));
        world.set("KEY", model::KEY);
        let policy = format!(
            "[watch]\nmodels = [{{ name = 'm', endpoint = '{}', key = 'env:KEY' }}]\n\
             [watch.categories.news]\nfeeds = ['{}']\n\
             sinks = [{{ kind = 'webhook', url = 'env:HOOK', max_bytes = 1300 }}]",
            model.url("/v1"),
            web.url("/feed")
        );
        world.write(&[("bumpgate.toml", &policy)]);
        Self {
            world,
            fuse,
            posts,
            _servers: [web, model],
        }
    }

    /// Says whether it ran to its end.
    fn run(&self, arguments: &str) -> bool {
        let mut shell = self.world.command("sh");
        shell.args(["-c", r#"echo $$ > "$HOME/pid"; exec "$0" watch $1"#]);
        shell.args([env!("CARGO_BIN_EXE_bumpgate"), arguments]);
        // What a killed run leaves behind goes with the world.
        shell.env("TMPDIR", self.world.path("home"));
        let output = shell.stdin(Stdio::null()).output().unwrap();
        assert!(matches!(output.status.code(), None | Some(0)), "{output:?}");
        output.status.success()
    }

    /// Kills a collection or the digest after it at this step, then runs both again.
    fn kills_at(&self, step: usize, state: &str) -> bool {
        let (collect, digest) = (
            format!("collect --allow-private-feeds {state}"),
            format!("digest {state}"),
        );
        assert!(self.run(&collect));
        self.world
            .write_home(&[("fatal", &step.to_string()), ("steps", "")]);
        self.fuse.fatal_step.store(step, Ordering::Relaxed);
        let was_killed = !(self.run(&collect) && self.run(&digest));
        assert!(!was_killed || self.run(&collect) && self.run(&digest));

        let mut posts = self.posts.lock().unwrap().clone();
        let sent = posts.len();
        posts.dedup();
        assert!(
            posts.len() > 1 && sent - posts.len() <= usize::from(was_killed),
            "step {step}: {posts:?}"
        );
        for story in 0..STORIES {
            let count = posts.concat().matches(&format!("[Story {story}]")).count();
            assert_eq!(count, 1, "step {step}: {posts:?}");
        }
        was_killed
    }
}

/// The steps are the feed, a link, the model, and each part before and after it arrives.
#[test]
fn a_kill_at_any_step_loses_nothing_and_repeats_at_most_one_part() {
    let steps = (1..).take_while(|it| Trap::new().kills_at(*it, "--state-dir ../state"));
    assert!(steps.count() >= 7);
}

/// Each push is a step as well. They run side by side, since a digest waits for a killed one.
#[test]
fn the_same_holds_with_the_state_on_a_ref() {
    let kills_at = |step| {
        let trap = Trap::new();
        trap.world
            .sh("git init -q --bare ../remote && git remote add origin ../remote");
        let home = trap.world.path("home");
        let hook = format!(
            "#!/bin/sh\n[ ! -e {0}/fatal ] || sh -c '{STEP}' {0}\n",
            home.display()
        );
        trap.world.write_home(&[("hook", &hook)]);
        trap.world
            .sh("install -D ../home/hook ../remote/hooks/pre-receive");
        trap.kills_at(step, "--state-ref")
    };
    let killed: Vec<_> = thread::scope(|scope| {
        let runs: Vec<_> = (1..=15)
            .map(|step| scope.spawn(move || kills_at(step)))
            .collect();
        runs.into_iter().map(|it| it.join().unwrap()).collect()
    });
    assert_eq!(
        killed.iter().position(|it| !it),
        Some(14),
        "the last step was reached"
    );
}

#[test]
fn a_kill_inside_the_transaction_leaves_no_item_seen_and_unqueued() {
    const ITEMS: usize = 2000;
    let world = World::new();
    let feed = rss(
        "News",
        (0..ITEMS).map(|it| format!("<title>Story {it}</title>")),
    );
    let web = Server::start(move |_| Response::ok(feed.clone()));
    world.write(&[("bumpgate.toml", "watch.categories.news = {}")]);
    let collect = "watch collect --allow-private-feeds --state-dir ../state --format json";
    assert_eq!(world.run(collect).code, 4, "nothing could be read");
    let policy = format!("watch.categories.news.feeds = ['{}']", web.url("/"));
    world.write(&[("bumpgate.toml", &policy)]);

    let mut child = world
        .bumpgate(collect)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !world.path("state/watch.sqlite-journal").exists() && child.try_wait().unwrap().is_none()
    {
        thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(world.run(collect).json["categories"][0]["queued"], ITEMS);
}

#[test]
fn a_mistake_in_the_section_is_named_by_line_by_watch_and_by_check() {
    let world = World::new();
    let mut policy = fs::File::create(world.repository().join("bumpgate.toml")).unwrap();
    world
        .run("watch digest --state-dir state")
        .refuses(&["no category to watch"]);
    writeln!(
        policy,
        "[watch.categories.news]\nfeeds = ['https://news.example/feed']"
    )
    .unwrap();
    world
        .run("watch digest other --state-dir state")
        .refuses(&["no category `other`"]);
    world
        .run("watch digest --state-ref")
        .refuses(&["no remote"]);
    world.run("watch collect").refuses(&["--state-dir"]);
    world.branch("touch a").check().is("review");
    world.commit_to_main(&[("bumpgate.toml", "[watch.categories.news]\n\nfeed = []")]);
    world.check().refuses(&["bumpgate.toml:3", "`feed`"]);
    world.sh("git switch --quiet main");
    world
        .run("watch collect --state-dir state")
        .refuses(&["bumpgate.toml:3", "`feed`"]);
}

#[test]
fn stderr_is_empty_on_a_good_run_and_has_the_reason_of_a_bad_one() {
    let world = World::new();
    let web = Server::start(|_| Response::ok(rss("News", ["<title>Story</title>".to_owned()])));
    let policy = format!("watch.categories.news.feeds = ['{}']", web.url("/"));
    world.write(&[("bumpgate.toml", &policy)]);
    let good = world.run("watch collect --allow-private-feeds --state-dir ../state");
    assert_eq!((good.code, good.stderr.as_str()), (0, ""));
    for (command, reason) in [("collect", "address is private"), ("digest", "no `sinks`")] {
        let bad = world.run(&format!("watch {command} --state-dir ../state"));
        assert!(
            bad.code == 4 && bad.stderr.contains(reason),
            "{}",
            bad.stderr
        );
    }
}

#[test]
fn an_import_leaves_the_advisories_to_its_first_category() {
    let world = World::new();
    let folder =
        |it| format!("<outline text='{it}'><outline xmlUrl='https://{it}.example'/></outline>");
    let folders = ["a", "b", "c"].map(folder).concat();
    world.write(&[("feeds.opml", &format!("<opml>{folders}</opml>"))]);
    let policy = world.run("watch import feeds.opml").stdout;
    let is_without = |it| policy.contains(&format!("\"{it}\"]\nadvisories = false\nfeeds"));
    assert_eq!(["a", "b", "c"].map(is_without), [false, true, true]);
}
