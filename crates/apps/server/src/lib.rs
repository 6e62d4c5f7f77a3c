//! Guards the pull requests of many repositories. It decides no verdict: each run calls a flow.
//!
//! ```text
//! webhook, clock ─▶ errand ─▶ steering ─▶ records ─▶ queue ─▶ worker ─▶ job ─▶ forge
//! ```
//!
//! The `records` are the truth about each [`Run`], and the forge is the truth about each pull
//! request. `steering` compares the two, so a message that is lost or repeated only changes when
//! that happens. What a run owes the forge is stored with it, and is sent before anything follows.
//! A `job` is a process of its own, which sees only what its repository was granted.

mod config;
mod error;
mod job;
mod name;
mod node;
mod operator;
mod queue;
mod records;
mod run;
mod steering;
mod timekeeper;
mod web;
mod worker;

use std::net::SocketAddr;
use std::sync::Arc;

pub use error::Error;
pub use job::{SUBCOMMAND as JOB_SUBCOMMAND, perform};
pub use name::RepositoryName;
pub use node::Options;
pub use operator::{Detail, Operator};
pub use run::{Run, Section, State};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tracing::{Level, info};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
pub use web::relative;

use crate::node::Node;
use crate::queue::Lane;

/// Runs until SIGTERM or Ctrl-C. It runs up to `jobs` jobs itself.
pub fn serve(options: Options, listen: SocketAddr, jobs: usize) -> Result<(), Error> {
    if jobs > 0 {
        worker::require_bubblewrap()?;
    }
    runtime()?.block_on(async {
        let listener = TcpListener::bind(listen).await;
        let listener = listener.map_err(|source| Error::Listen { listen, source })?;
        let node = Node::open(options).await?;
        let site = web::Site::new(&node)?;
        stop_on_signal(&node)?;
        timekeeper::enrol(&node).await?;
        info!(address = %format_args!("http://{}", listener.local_addr()?), "listening");
        let mut parts = worker::parts(&node, jobs);
        parts.spawn(steering::work(Arc::clone(&node)));
        parts.spawn(timekeeper::keep(Arc::clone(&node)));
        parts.spawn(worker::take_runs(Arc::clone(&node), Lane::Local, 1));
        let (served, _) = tokio::join!(site.serve(listener), parts.join_all());
        info!("stopped");
        Ok(served?)
    })
}

/// Runs up to `jobs` jobs at once, until SIGTERM or Ctrl-C.
pub fn work(options: Options, jobs: usize) -> Result<(), Error> {
    if options.database.is_none() {
        return Err(Error::NoSharedDatabase);
    }
    worker::require_bubblewrap()?;
    runtime()?.block_on(async {
        let node = Node::open(options).await?;
        stop_on_signal(&node)?;
        info!(worker = node.name, jobs, "working");
        worker::parts(&node, jobs).join_all().await;
        info!("stopped");
        Ok(())
    })
}

/// One line for each event, on stderr.
pub fn log_as(is_json: bool) {
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let lines = lines.with_target(false);
    let lines = if is_json {
        lines.json().flatten_event(true).boxed()
    } else {
        lines.boxed()
    };
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    tracing_subscriber::registry().with(lines).with(own).init();
}

fn runtime() -> std::io::Result<Runtime> {
    #[cfg(target_env = "gnu")]
    share_one_heap();
    Builder::new_multi_thread().enable_all().build()
}

/// glibc gives each thread a heap of its own, and each grows to the most that it has ever held.
/// Tasks move between threads, so the process would grow for hours with no more in use.
#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "the allocator has no safe interface")]
fn share_one_heap() {
    // SAFETY: it sets a number, and no other thread has started.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}

fn stop_on_signal(node: &Arc<Node>) -> std::io::Result<()> {
    let mut term = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let node = Arc::clone(node);
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = term.recv() => {}
                _ = interrupt.recv() => {}
            }
            node.stop();
        }
    });
    Ok(())
}
