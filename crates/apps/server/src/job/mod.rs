//! The process that does one run. It reads an [`Order`] on stdin, and prints an [`Outcome`].
//! Before a merge it prints [`MAY_I_MERGE`], and waits for a line in reply.

mod chores;
mod outcome;
mod quarters;
mod tasks;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{process, thread};

use bumpgate_check::Checked;
use bumpgate_core::{Progress, Testimony};
use bumpgate_host::{Home, Network};
use bumpgate_land::Place;
use bumpgate_pulls::Desk;
pub(crate) use outcome::{Ending, Outcome, Proof};
pub(crate) use quarters::{QUARTERS, sweep};
use rustix::process::{Signal, getpid, kill_process};
use serde::{Deserialize, Serialize};

use self::quarters::Quarters;
use self::tasks::Job;
use crate::config::Model;
use crate::run::Task;

/// The program's hidden command that calls [`perform`].
pub const SUBCOMMAND: &str = "job";
/// For ending its sandboxes and removing its copies.
pub(crate) const TIME_TO_STOP: Duration = Duration::from_secs(5);
pub(crate) const MAY_I_MERGE: &[u8] = b"may I merge?\n";

/// It has no `Debug`, since it holds secrets.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) task: Task,
    /// For a landing: each pull request, and the head that has passed.
    pub(crate) members: Vec<(u64, String)>,
    pub(crate) remote: String,
    pub(crate) quarters: PathBuf,
    /// The machine's index of advisories, which a job only reads.
    pub(crate) index: PathBuf,
    pub(crate) is_relaunch: bool,
    pub(crate) link: Option<String>,
    pub(crate) forge_variables: BTreeMap<String, String>,
    /// That of a chore's schedule.
    pub(crate) time_zone: Option<String>,
    pub(crate) repairs: bool,
    pub(crate) model: Option<Model<String>>,
}

struct Log;

impl Progress for Log {
    fn step(&self, doing: &str) {
        let _ = writeln!(io::stderr(), "{}", bumpgate_report::printable(doing));
    }
}

/// `explain` gathers upstream's words, which only the command line may do.
pub fn perform(
    network: Network,
    explain: fn(&Checked, &Home, Network, &dyn Progress) -> Vec<Testimony>,
) -> io::Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let order: Order = serde_json::from_str(&line)?;
    let (grant, granted) = mpsc::channel();
    thread::spawn(move || listen_to_worker(grant));
    let may_merge = || io::stdout().write_all(MAY_I_MERGE).is_ok() && granted.recv().is_ok();
    let work = || {
        let quarters = Quarters::enter(&order)?;
        let place = Place {
            directory: &quarters.clone,
            home: &quarters.home,
            network,
            progress: &Log,
        };
        let explain = |checked: &Checked| explain(checked, place.home, network, place.progress);
        let variable = |name: &str| order.forge_variables.get(name).cloned();
        let desk = Desk::open_with(place, &explain, &variable, order.link.clone())?;
        let (order, desk) = (&order, &desk.asking(&may_merge));
        Job { order, place, desk }.run()
    };
    let outcome = work().unwrap_or_else(|error| Outcome::of_error(&error));
    Log.step(&outcome.summary);
    writeln!(io::stdout(), "{}", serde_json::to_string(&outcome)?)
}

/// Each line is leave to merge. The input ends when the worker closes it, and when the worker dies.
fn listen_to_worker(grant: Sender<()>) {
    for _ in io::stdin().lines().map_while(Result::ok) {
        let _ = grant.send(());
    }
    drop(grant);
    let _ = kill_process(getpid(), Signal::TERM);
    thread::sleep(TIME_TO_STOP);
    process::exit(1);
}
