//! Errands: compares the records with the forge, and tells the forge what it is owed.
//!
//! A repository has one errand at a time, so its notices arrive in order.

mod landing;
mod visit;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bumpgate_forge::webhook::Hint;
use bumpgate_forge::{Error as ForgeError, Forge, Settings};
use bumpgate_host::clock;
use bumpgate_report::printable;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tracing::warn;

pub(crate) use self::landing::{launch, ready_for};
use self::visit::Visit;
use crate::node::Node;
use crate::queue::{self, Lane};
use crate::{Error, RepositoryName, State};

const AT_ONCE: usize = 16;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Errand {
    pub(crate) repository: RepositoryName,
    /// `None` only settles what the records already know of.
    pub(crate) hint: Option<Hint>,
}

impl Errand {
    pub(crate) async fn send(
        node: &Node,
        repository: &RepositoryName,
        hint: Option<Hint>,
    ) -> Result<(), Error> {
        let repository = repository.clone();
        node.queue
            .push(Lane::Errands, &Self { repository, hint }, None)
            .await
    }
}

/// Kept between errands, since a GitHub App's token lasts an hour.
type Connection = Arc<tokio::sync::Mutex<Option<Arc<dyn Forge>>>>;

struct Steering {
    node: Arc<Node>,
    connections: Mutex<HashMap<RepositoryName, Connection>>,
}

pub(crate) async fn work(node: Arc<Node>) {
    let steering = Arc::new(Steering {
        node: Arc::clone(&node),
        connections: Mutex::default(),
    });
    let handle = move |errand| Arc::clone(&steering).run(errand);
    queue::consume(node, Lane::Errands, AT_ONCE, handle).await;
}

/// Puts a run on the queue, if it is due and owes nothing.
pub(crate) async fn offer(node: &Node, id: i64) -> Result<(), Error> {
    let offer = |run: &mut crate::Run| run.offer(node.config.dead_after.0, clock::now());
    match node.records.edit(id, offer).await? {
        Some(run) => node.queue.push(run.task.lane(), &id, None).await,
        None => Ok(()),
    }
}

impl Steering {
    async fn run(self: Arc<Self>, Errand { repository, hint }: Errand) -> Result<(), Error> {
        let (node, now) = (&*self.node, clock::now());
        if let Some(Hint::Check { commit, .. }) = &hint
            && !self.wake(&repository, commit, now).await?
        {
            return Ok(());
        }
        let connection = {
            let mut all = self
                .connections
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            Arc::clone(all.entry(repository.clone()).or_default())
        };
        let mut connection = connection.lock().await;
        match node.records.repository(&repository).await? {
            // It is reconciled when its rest ends, which finds whatever this was about.
            Some(known) if known.resting_until > clock::now() => return Ok(()),
            None if !node.config.guards(&repository) => return Ok(()),
            None => node.records.enrol(&repository, now).await?,
            Some(_) => {}
        }
        let visited = async {
            let forge = match connection.clone() {
                Some(forge) => forge,
                None => Arc::clone(connection.insert(connect(node, &repository)?)),
            };
            Visit::new(node, &repository, forge).run(hint).await
        };
        match visited.await {
            Err(Error::Forge(error)) => self.rest(&repository, &error).await,
            other => other,
        }
    }

    /// Makes due what may have been waiting for a check, and says whether there was any. A batch's
    /// commit is in no record, so whatever is ready counts.
    async fn wake(
        &self,
        name: &RepositoryName,
        commit: &str,
        now: Timestamp,
    ) -> Result<bool, Error> {
        let waits = |run: &crate::Run| {
            let is_its_own =
                run.state == State::Parked && run.awaits_checks && run.head() == Some(commit);
            (run.awaits_landing() || is_its_own) && run.due_at > Some(now)
        };
        let mut waiting = self.node.records.resting(name).await?;
        waiting.retain(waits);
        for run in &waiting {
            let wake = |run: &mut crate::Run| {
                if waits(run) {
                    run.due_at = Some(now);
                }
            };
            self.node.records.edit(run.id, wake).await?;
        }
        Ok(!waiting.is_empty())
    }

    async fn rest(
        &self,
        name: &RepositoryName,
        error: &bumpgate_pulls::Error,
    ) -> Result<(), Error> {
        let pause = self
            .node
            .config
            .reconcile_every
            .0
            .min(Duration::from_mins(1));
        let (until, trouble) = match error {
            // That needs no person.
            bumpgate_pulls::Error::Forge(ForgeError::RateLimited { until, .. }) => (*until, None),
            other => (None, Some(describe(other))),
        };
        let until = until.unwrap_or_else(|| clock::now() + pause);
        warn!(repository = %name, error = error.to_string(), %until, "resting");
        self.node
            .records
            .rest(name, until, trouble.as_deref())
            .await
    }
}

fn describe(error: &bumpgate_pulls::Error) -> String {
    let next_step = error.remedy().map(|it| format!("; next: {it}"));
    printable(&format!("{error}{}", next_step.unwrap_or_default()))
}

fn connect(node: &Node, name: &RepositoryName) -> Result<Arc<dyn Forge>, ForgeError> {
    let forge = bumpgate_forge::connect(Settings {
        remotes: &[node.remote(name)?],
        variable: &|it| node.forge_variables.get(it).cloned(),
        network: node.network,
    });
    forge.map(Arc::from)
}
