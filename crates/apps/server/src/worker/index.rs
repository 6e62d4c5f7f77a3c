//! Keeps this machine's index of advisories fresh, and has what a new one touches judged again.

use std::process::Stdio;
use std::time::Duration;

use bumpgate_advisories::Advisories;
use bumpgate_host::clock;
use jiff::Timestamp;
use tokio::task::block_in_place;
use tracing::{info, warn};

use super::child;
use crate::config::Zone;
use crate::node::Node;
use crate::records::Duty;
use crate::run::Task;
use crate::steering::Errand;
use crate::{Error, Run, Section, State, job};

const PAGE: u32 = 200;

fn next_update(node: &Node) -> Option<Timestamp> {
    node.config.db_update.after(clock::now(), &Zone::default())
}

pub(super) async fn keep_fresh(node: &Node) {
    // Without updates of its own, the operator's `db import` or OSV's API may bring news.
    let pause = || {
        next_update(node).map_or(node.config.reconcile_every.0, |it| {
            it.duration_since(clock::now()).unsigned_abs() + Duration::from_millis(50)
        })
    };
    while node.rests(pause()).await {
        refresh(node).await;
        block_in_place(|| job::sweep(&node.directory.join(job::QUARTERS)));
    }
}

pub(super) async fn refresh(node: &Node) {
    let round = async {
        if next_update(node).is_some() {
            info!("updating the index of advisories");
            let trouble = update(node).await.unwrap_or_else(|it| Some(it.to_string()));
            let trouble = trouble.map(|it| format!("on {}: {it}", node.name));
            node.records
                .did(Duty::DB_UPDATE, trouble.as_deref(), clock::now())
                .await?;
        }
        judge_again(node).await?;
        node.records.did(Duty::ADVISORIES, None, clock::now()).await
    };
    tokio::select! {
        ended = round => if let Err(error) = ended {
            warn!(error = error.to_string(), "cannot look for new advisories");
        },
        () = node.stopping() => {}
    }
}

/// Gives what went wrong. It is a process of its own, so that its memory goes back to the system.
async fn update(node: &Node) -> Result<Option<String>, Error> {
    let lock = fs_err::File::create(node.directory.join("db-update.lock"))?;
    // Another worker of this machine may be at it. After that there is little left to fetch.
    while lock.try_lock().is_err() {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    let mut command = child::bumpgate(node, &[])?;
    command
        .args(["db", "update"])
        .env("BUMPGATE_HOME", node.home.path());
    let output = command.stdin(Stdio::null()).output().await?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let failure = printed.lines().find(|it| it.contains("failed"));
    let failure = failure.map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "));
    Ok((!output.status.success()).then(|| failure.unwrap_or_else(|| output.status.to_string())))
}

async fn judge_again(node: &Node) -> Result<(), Error> {
    let advisories = Advisories::open(&node.home, node.network);
    for section in [Section::Parked, Section::Person] {
        let mut before = i64::MAX;
        while let page @ [.., last] = &node.records.listed(section, None, before, PAGE).await?[..] {
            before = last.id;
            for run in page.iter().filter(|it| has_standing_verdict(it)) {
                let outcome = node.records.outcome(run.id).await?;
                let Some(id) =
                    outcome.and_then(|it| block_in_place(|| it.new_advisory(&advisories)))
                else {
                    continue;
                };
                let cause = format!("{id} is new, and touches it");
                let again =
                    |it: &mut Run| has_standing_verdict(it).then(|| it.again(&cause, clock::now()));
                node.records.amend(run.id, again).await?;
                Errand::send(node, &run.repository, None).await?;
            }
        }
    }
    Ok(())
}

fn has_standing_verdict(run: &Run) -> bool {
    let stands = matches!(run.state, State::Waiting | State::Parked | State::Ready);
    stands && run.is_current && run.verdict.is_some() && matches!(run.task, Task::Check(_))
}
