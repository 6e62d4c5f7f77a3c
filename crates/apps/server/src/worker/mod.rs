//! Takes runs from the queue, has each done by a job, and records how it ended.

mod child;
mod index;

use std::sync::Arc;
use std::time::Duration;

use bumpgate_forge::webhook::Hint;
use bumpgate_host::clock;
use bumpgate_host::sandbox::Sandbox;
use bumpgate_pulls::Passage;
use tokio::task::JoinSet;
use tracing::warn;

use self::child::Supervised;
use crate::job::{Ending, Outcome};
use crate::node::Node;
use crate::queue::{self, Lane};
use crate::records::Duty;
use crate::run::Task;
use crate::steering::{self, Errand};
use crate::{Error, Run, State};

/// A larger batch is more likely to fail, and takes longer to halve.
const MAX_BATCH: usize = 32;

/// The built-in sandbox lets code see which files exist, and change their modes and times.
pub(crate) fn require_bubblewrap() -> Result<(), Error> {
    Sandbox::bubblewrap().map(drop).map_err(Error::NoBubblewrap)
}

pub(crate) fn parts(node: &Arc<Node>, jobs: usize) -> JoinSet<()> {
    let mut parts = JoinSet::new();
    if jobs > 0 {
        let node = Arc::clone(node);
        parts.spawn(show_presence(Arc::clone(&node)));
        parts.spawn(async move {
            // With an index that is half there or stale, every verdict would be `inconclusive`.
            index::refresh(&node).await;
            tokio::join!(
                take_runs(Arc::clone(&node), Lane::Shared, jobs),
                index::keep_fresh(&node)
            );
        });
    }
    parts
}

pub(crate) async fn take_runs(node: Arc<Node>, lane: Lane, jobs: usize) {
    let shared = Arc::clone(&node);
    queue::consume(node, lane, jobs, move |id| take(Arc::clone(&shared), id)).await;
}

async fn show_presence(node: Arc<Node>) {
    loop {
        // The queue reports a database that is down.
        let _ = node.records.see_worker(&node.name, clock::now()).await;
        if !node.rests(node.config.dead_after.0 / 3).await {
            return;
        }
    }
}

async fn take(node: Arc<Node>, id: i64) -> Result<(), Error> {
    let (node, records) = (&*node, &node.records);
    if node.is_stopping() {
        return Ok(());
    }
    let start = |run: &mut Run| run.start(&node.name, clock::now());
    let run = match records.edit(id, start).await {
        Ok(Some(run)) => run,
        Ok(None) | Err(Error::NoRun(_)) => return Ok(()),
        Err(error) => return Err(error),
    };
    let mut members = Vec::new();
    if let Task::Land(base) = &run.task {
        members = insist(node, || steering::ready_for(node, &run.repository, base)).await?;
    }
    let (batch, overflow) = members.split_at(members.len().min(MAX_BATCH));
    let mut outcome = match child::supervise(node, &run, batch).await {
        Ok(Supervised::Ended(outcome)) => *outcome,
        Ok(Supervised::Dismissed) => return Ok(()),
        Ok(Supervised::HandedBack) => {
            let hand_back = |run: &mut Run| {
                if run.state == State::Running {
                    run.requeue(
                        &format!("{} stopped, and handed it back", node.name),
                        clock::now(),
                    );
                }
            };
            return records.edit(id, hand_back).await.map(drop);
        }
        Err(error) => Outcome::new(Ending::Died, format!("cannot run its job: {error}")),
    };
    // Left due, they would start one landing after another on the same full batch.
    if outcome
        .passages
        .values()
        .any(|it| matches!(it, Passage::Later(_)))
    {
        let later = Passage::Later("earlier ones go first".to_owned());
        (outcome.passages).extend(
            overflow
                .iter()
                .filter_map(Run::pull)
                .map(|it| (it, later.clone())),
        );
    }
    insist(node, || record(node, &run, &members, &outcome)).await?;
    let hint = run.pull().map(Hint::Pull);
    Errand::send(node, &run.repository, hint).await
}

/// Finished work is worth waiting for a database that is down.
async fn insist<T, F: Future<Output = Result<T, Error>>>(
    node: &Node,
    attempt: impl Fn() -> F,
) -> Result<T, Error> {
    loop {
        match attempt().await {
            Err(Error::Database(error))
                if is_passing(&error) && node.rests(Duration::from_secs(1)).await =>
            {
                warn!(error = error.to_string(), "waiting for the database");
            }
            result => return result,
        }
    }
}

/// As opposed to a statement that the database will always refuse.
fn is_passing(error: &sqlx::Error) -> bool {
    let is_constraint =
        |it: &dyn sqlx::error::DatabaseError| it.kind() != sqlx::error::ErrorKind::Other;
    !error.as_database_error().is_some_and(is_constraint)
}

/// Safe to repeat.
async fn record(node: &Node, run: &Run, members: &[Run], outcome: &Outcome) -> Result<(), Error> {
    let (records, now) = (&node.records, clock::now());
    // A run that is parked again for a rate limit keeps the report that it has.
    if outcome.has_details() {
        records.keep_outcome(run.id, outcome).await?;
    }
    if let Some(feeds) = &outcome.feeds {
        records.keep_feeds(&run.repository, feeds).await?;
    }
    // The members first, or another landing could start on what this one has dealt with.
    for member in members {
        let Some(passage) = member.pull().and_then(|it| outcome.passages.get(&it)) else {
            continue;
        };
        match (
            records
                .edit(member.id, |it| it.pass_through(passage, now))
                .await?,
            passage,
        ) {
            (Some(landed), Passage::Landed(_)) => records.tally_merge(&landed, now).await?,
            (Some(_), Passage::Outdated) => {
                Errand::send(node, &run.repository, member.pull().map(Hint::Pull)).await?;
            }
            _ => {}
        }
    }
    let end = |it: &mut Run| (it.state == State::Running).then(|| it.end(outcome, now))?;
    if records.amend(run.id, end).await?.is_some() && outcome.verdict.is_some() {
        records
            .tally(&run.repository, outcome.coverage(), now)
            .await?;
    }
    if outcome.ending != Ending::Died {
        records.did(Duty::JOB, None, now).await?;
    }
    Ok(())
}
