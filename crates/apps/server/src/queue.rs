//! All that knows apalis. A message arrives at least once, or else the timekeeper sends another.

use std::path::Path;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use apalis::prelude::{BackendExt, BoxDynError, TaskBuilder, TaskSink, TaskSinkError};
use apalis::prelude::{PollSnapshot, PollStrategy, WorkerBuilder, WorkerBuilderExt, WorkerError};
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use bumpgate_host::clock;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::postgres::PgPoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{PgPool, SqlitePool, query};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::{Interval, MissedTickBehavior, interval};
use tracing::warn;

use crate::Error;
use crate::node::Node;
use crate::records::PATIENCE;

const POLL: Duration = Duration::from_millis(250);
const MISSED_BEATS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Short exchanges with a forge, which no long job may hold up.
    Errands,
    /// Jobs for any worker.
    Shared,
    /// Jobs whose state is on the server's own disk.
    Local,
}

impl Lane {
    fn name(self) -> &'static str {
        match self {
            Self::Errands => "errands",
            Self::Shared => "jobs",
            Self::Local => "local-jobs",
        }
    }

    /// A job that one worker has fetched ahead would wait while others are idle.
    fn batch(self) -> usize {
        if self == Self::Errands { 32 } else { 1 }
    }
}

enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

pub(crate) struct Queue {
    pool: Pool,
    heartbeat: Duration,
}

/// The two storages have the same methods, and no trait that joins them.
macro_rules! with_storage {
    ($queue:expr, $lane:expr, |$storage:ident, $backend:ident| $body:expr) => {
        match &$queue.pool {
            Pool::Sqlite(pool) => with_storage!(@ apalis_sqlite, SqliteStorage, pool, $queue, $lane, $storage, $backend, $body),
            Pool::Postgres(pool) => with_storage!(@ apalis_postgres, PostgresStorage, pool, $queue, $lane, $storage, $backend, $body),
        }
    };
    (@ $library:ident, $kind:ident, $pool:ident, $queue:expr, $lane:expr, $storage:ident, $backend:ident, $body:expr) => {{
        #[allow(unused_imports, reason = "not each use names an error")]
        use $library as $backend;
        let config = $library::Config::default()
            .queue($lane.name())
            .batch_size($lane.batch())
            .heartbeat_interval($queue.heartbeat)
            .missed_heartbeats(MISSED_BEATS as usize);
        let $storage = $kind::<Value>::new($pool).with_config(config);
        $body
    }};
}

impl Queue {
    pub(crate) async fn open(
        postgres: Option<&str>,
        directory: &Path,
        dead_after: Duration,
    ) -> Result<Self, Error> {
        let pool = if let Some(url) = postgres {
            let options = PgPoolOptions::new()
                .max_connections(6)
                .acquire_timeout(PATIENCE);
            let pool = options.connect(url).await?;
            PostgresStorage::migrations().run(&pool).await?;
            Pool::Postgres(pool)
        } else {
            // Not `setup`, which would stop writing to disk at all before it says "stored".
            let file = SqliteConnectOptions::new()
                .filename(directory.join("queue.sqlite"))
                .create_if_missing(true)
                .journal_mode(SqliteJournalMode::Wal)
                .synchronous(SqliteSynchronous::Normal);
            let options = SqlitePoolOptions::new()
                .max_connections(1)
                .acquire_timeout(PATIENCE);
            let pool = options
                .test_before_acquire(false)
                .connect_with(file)
                .await?;
            SqliteStorage::migrations().run(&pool).await?;
            // With this index, finishing a message reads all that its worker has ever finished.
            query("DROP INDEX IF EXISTS LIdx").execute(&pool).await?;
            Pool::Sqlite(pool)
        };
        let heartbeat = (dead_after / MISSED_BEATS).max(Duration::from_secs(1));
        Ok(Self { pool, heartbeat })
    }

    /// It is stored when this returns. A message is dropped if one with its `key` is remembered.
    pub(crate) async fn push(
        &self,
        lane: Lane,
        message: &impl Serialize,
        key: Option<&str>,
    ) -> Result<(), Error> {
        let task = TaskBuilder::new(serde_json::to_value(message)?).max_attempts(5);
        let task = key
            .into_iter()
            .fold(task, TaskBuilder::idempotency_key)
            .build();
        with_storage!(self, lane, |storage, backend| {
            match { storage }.push_task(task).await {
                Err(TaskSinkError::PushError(backend::Error::Database(sqlx::Error::Database(
                    it,
                )))) if it.is_unique_violation() => Ok(()),
                pushed => pushed.map_err(|it| Error::Queue(it.to_string())),
            }
        })
    }

    /// Forgets messages that are over, and with them their keys.
    pub(crate) async fn forget_before(&self, cutoff: Timestamp) -> Result<(), Error> {
        // apalis's own vacuum takes no age on PostgreSQL, and rewrites the whole file on SQLite.
        let cutoff = cutoff.as_second();
        match &self.pool {
            Pool::Sqlite(pool) => {
                for sql in [
                    "DELETE FROM Jobs WHERE run_at < $1 AND status IN ('Done', 'Killed', 'Failed')",
                    "DELETE FROM Workers WHERE last_seen < $1 AND id NOT IN (SELECT lock_by FROM Jobs WHERE lock_by IS NOT NULL)",
                ] {
                    query(sql).bind(cutoff).execute(pool).await?;
                }
            }
            Pool::Postgres(pool) => {
                for sql in [
                    "DELETE FROM apalis.jobs WHERE run_at < to_timestamp($1) AND status IN ('Done', 'Killed', 'Failed')",
                    "DELETE FROM apalis.workers WHERE last_seen < to_timestamp($1) AND id NOT IN (SELECT lock_by FROM apalis.jobs WHERE lock_by IS NOT NULL)",
                ] {
                    query(sql).bind(cutoff).execute(pool).await?;
                }
            }
        }
        Ok(())
    }
}

/// Wakes an idle worker to look for messages. apalis's own interval leaves its next timer unarmed,
/// so a tick that comes as a fetch ends puts the worker to sleep until its heartbeat.
struct Ticker(Interval);

impl Ticker {
    fn new() -> Self {
        let mut ticks = interval(POLL);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self(ticks)
    }
}

impl PollStrategy for Ticker {
    fn poll_drive(&mut self, context: &mut Context<'_>, _: &PollSnapshot) -> Poll<Option<()>> {
        while self.0.poll_tick(context).is_ready() {}
        Poll::Pending
    }
}

/// Handles up to `at_once` messages at a time, until the node stops and the last has ended.
pub(crate) async fn consume<M, F>(
    node: Arc<Node>,
    lane: Lane,
    at_once: usize,
    handle: impl Fn(M) -> F + Clone + Send + Sync + 'static,
) where
    M: DeserializeOwned + Send + 'static,
    F: Future<Output = Result<(), Error>> + Send + 'static,
{
    // apalis fetches whenever it is woken, so two workers in one task would wake each other
    // without end. Each gets a thread.
    let work = move || Handle::current().block_on(keep_a_worker(&node, lane, at_once, handle));
    spawn_blocking(work).await.expect("apalis does not panic");
}

async fn keep_a_worker<M, F>(
    node: &Arc<Node>,
    lane: Lane,
    at_once: usize,
    handle: impl Fn(M) -> F + Clone + Send + Sync + 'static,
) where
    M: DeserializeOwned + Send + 'static,
    F: Future<Output = Result<(), Error>> + Send + 'static,
{
    let slots = Arc::new(Semaphore::new(at_once));
    while !node.is_stopping() {
        let (handle, held) = (handle.clone(), Arc::clone(&slots));
        // An apalis worker ends at the database's first error, and drops what it is running. So
        // each message gets a task that outlives it, and a slot that the next worker respects.
        let handler = move |message: Value| {
            let (handle, held) = (handle.clone(), Arc::clone(&held));
            async move {
                let work = handle(serde_json::from_value(message)?);
                let slot = held.acquire_owned().await?;
                let task = tokio::spawn(async move { (work.await, slot).0 });
                task.await?
                    .inspect_err(|it| warn!(error = it.to_string(), "a message failed"))?;
                Ok::<_, BoxDynError>(())
            }
        };
        let name = format!(
            "{}-{}-{}",
            node.name,
            lane.name(),
            clock::now().as_microsecond()
        );
        let watched = Arc::clone(node);
        let stopping = async move {
            watched.stopping().await;
            Ok::<_, WorkerError>(())
        };
        let ended = with_storage!(node.queue, lane, |storage, backend| {
            let worker =
                WorkerBuilder::new(name).backend(storage.poll_with_strategy(Ticker::new()));
            worker
                .concurrency(at_once)
                .build(handler)
                .run_until(stopping)
                .await
        });
        if let Err(error) = ended {
            warn!(
                lane = lane.name(),
                error = error.to_string(),
                "lost the queue"
            );
            node.rests(Duration::from_secs(1)).await;
            // With every slot taken, it would fetch a job only to keep it from idle workers.
            drop(slots.acquire().await);
        }
    }
    drop(
        slots
            .acquire_many(at_once.try_into().unwrap_or(u32::MAX))
            .await,
    );
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use tokio::time::timeout;

    use super::*;

    #[tokio::test]
    async fn a_worker_that_only_ticks_wake_is_woken_again_after_each() {
        let (mut ticker, mut wakings) = (Ticker::new(), 0);
        let worker = poll_fn(|context| {
            let _ = ticker.poll_drive(context, &PollSnapshot::default());
            wakings += 1;
            if wakings < 5 {
                Poll::Pending
            } else {
                Poll::Ready(())
            }
        });
        assert!(timeout(Duration::from_mins(1), worker).await.is_ok());
    }
}
