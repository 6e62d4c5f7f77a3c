//! Times each command through the command line, MCP and the server, on one made-up project and on
//! another that is ten times as large in every way. Prints a table in Markdown.
//!
//! It needs the tools that `scripts/install-test-tools` installs on `PATH`.

#![expect(
    clippy::print_stdout,
    clippy::unwrap_used,
    reason = "a benchmark is read by a person"
)]

mod project;
mod stopwatch;
#[path = "../../tests/it/world.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod world;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use bumpgate_fakes::hosting::{Hosting, PullState};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::project::Project;
use crate::stopwatch::{Cost, Stopwatch};

/// Each command with the exit code that shows that it did its work. Each leaves what the next needs.
const COMMANDS: &[(&str, i32)] = &[
    ("db update --only npm", 0),
    ("db import ../advisories", 0),
    ("db status", 0),
    ("rules", 0),
    ("doctor", 0),
    ("-C ../bare init", 0),
    ("diff --head update", 0),
    ("scan", 1),
    ("audit npm:large 1.0.0 1.1.0", 0),
    ("check --head update --only diff,advisories,audit,impact", 4),
    ("check --head update", 0),
    ("check --head update --format json", 0),
    ("repair --head major --dry-run", 3),
    ("fix --dry-run", 0),
    ("fix p0", 0),
    ("upgrade p1@1.1.0", 0),
    ("replay -n 2", 0),
    ("gate --head update", 0),
    ("object --head update doubts", 0),
    ("approve --head update --overrule", 0),
    ("guard --head update", 0),
    ("proof show --head update", 0),
    ("proof verify --head update", 0),
    ("proof push", 0),
    ("proof fetch", 0),
    ("-C ../bare spec new more", 0),
    ("spec list", 0),
    ("spec status s0", 0),
    ("spec sync", 0),
    ("watch import ../home/feeds.opml", 0),
    (
        "watch collect --state-dir ../watch --allow-private-feeds",
        0,
    ),
    ("watch digest --state-dir ../watch", 0),
    ("check --pr 1 --publish", 0),
    ("publish --pr 1", 0),
];

/// These need the server's records, or move the target.
const LAST_COMMANDS: [&str; 4] = [
    "runs",
    "runs show 1",
    "land update",
    "spec run s0 --agent date>built",
];

fn main() {
    // The first round pays for starting the fake forge, and for cold files.
    let [_, small, large] = [1, 1, 10].map(|scale| {
        let (project, mut watch) = (Project::new(scale), Stopwatch::default());
        for (arguments, code) in COMMANDS {
            watch.run(&project.world, arguments, *code);
        }
        through_mcp(&project, &mut watch);
        through_the_server(&project, &mut watch);
        for arguments in LAST_COMMANDS {
            watch.run(&project.world, arguments, 0);
        }
        watch.laps
    });
    println!("| command | wall | its own CPU | ten times as large: wall | its own CPU |");
    println!("|---|---|---|---|---|");
    for ((name, small), (_, large)) in small.iter().zip(&large) {
        println!("| {name} | {small} | {large} |");
    }
    start_up();
}

/// A call's CPU time is that of the command that it runs, so only the wait is timed.
fn through_mcp(project: &Project, watch: &mut Stopwatch) {
    let mut command = project.world.bumpgate("mcp");
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut requests = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut ask = |name: &str, method: &str, params: Value| {
        let start = Instant::now();
        let request = json!({"jsonrpc": "2.0", "id": name, "method": method, "params": params});
        writeln!(requests, "{request}").unwrap();
        let reply: Value = serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap();
        assert!(
            reply["result"].is_object() && reply["result"]["isError"] != true,
            "{reply}"
        );
        watch.note(format!("MCP: `{name}`"), Cost::wall(start));
    };
    let client = json!({"name": "benchmark", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    ask("initialize", "initialize", hello);
    for (name, arguments) in [
        ("scan", json!({"path": "."})),
        (
            "audit",
            json!({"package": "npm:large", "old": "1.0.0", "new": "1.1.0"}),
        ),
        ("check", json!({"head": "update"})),
        ("brief", json!({"head": "major"})),
    ] {
        let call = json!({"name": name, "arguments": arguments});
        ask(name, "tools/call", call);
    }
    drop(requests);
    server.wait().unwrap();
}

/// From a start with no clone and no cache.
fn through_the_server(project: &Project, watch: &mut Stopwatch) {
    let (forge, start) = (&project.forge, Instant::now());
    let head = forge.pulls().remove(0).head;
    let told_before = forge.statuses(&head).len();
    let mut serve = project.world.bumpgate("serve --listen 127.0.0.1:0");
    let mut server = serve.stderr(Stdio::null()).spawn().unwrap();
    let mut wait_for = |name: &str, has_come: &dyn Fn() -> bool| {
        while !has_come() {
            assert!(start.elapsed() < Duration::from_mins(20), "never {name}");
            sleep(Duration::from_millis(20));
        }
        watch.note(format!("`serve`, until {name}"), Cost::wall(start));
    };
    wait_for("its verdict", &|| {
        let told = forge.statuses(&head).split_off(told_before);
        told.iter().any(|it| it.description.starts_with("pass"))
    });
    wait_for("the merge", &|| forge.pulls()[0].state == PullState::Merged);
    kill_process(Pid::from_child(&server), Signal::TERM).unwrap();
    server.wait().unwrap();
}

/// The two take turns, so that other work on the machine slows both alike.
fn start_up() {
    const RUNS: usize = 501;
    let world = world::World::new();
    // To search a changed `PATH`, the standard library forks, which costs more than either takes.
    let git = bumpgate_host::program::find("git").unwrap();
    let mut programs = [env!("CARGO_BIN_EXE_bumpgate"), git.to_str().unwrap()].map(|program| {
        let mut command = world.command(program);
        command.arg("--version").stdout(Stdio::null());
        (command, Vec::new())
    });
    for _ in 0..RUNS {
        for (command, times) in &mut programs {
            let start = Instant::now();
            assert!(command.status().unwrap().success());
            times.push(start.elapsed());
        }
    }
    let [own, git] = programs.map(|(_, mut times)| *times.select_nth_unstable(RUNS / 2).1);
    let ratio = own.div_duration_f64(git);
    println!("\n`--version`: {own:.2?}, and git's {git:.2?}: {ratio:.2} times as long");
}
