//! Runs, with their outcomes and logs.

use jiff::Timestamp;
use sqlx::any::AnyArguments;
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, Row, query, query_as, query_scalar};
use tracing::info;

use super::{Records, moment};
use crate::job::Outcome;
use crate::{Error, RepositoryName, Run, Section, State};

type Statement<'a> = Query<'a, Any, AnyArguments>;

macro_rules! runs_where {
    ($rest:literal) => {
        query(concat!("SELECT id, revision, data FROM runs WHERE ", $rest))
    };
}

/// The run after a change, and the one that took its place.
pub(crate) struct Amended {
    pub(crate) run: Run,
    pub(crate) successor: Option<i64>,
}

impl Records {
    async fn runs(&self, statement: Statement<'_>) -> Result<Vec<Run>, Error> {
        let rows = statement.fetch_all(&self.0).await?.into_iter();
        rows.map(|row| {
            Ok(Run {
                id: row.try_get(0)?,
                revision: row.try_get(1)?,
                ..serde_json::from_str(&row.try_get::<String, _>(2)?)?
            })
        })
        .collect()
    }

    pub(crate) async fn run(&self, id: i64) -> Result<Run, Error> {
        let found = self.runs(runs_where!("id = $1").bind(id)).await?.pop();
        found.ok_or(Error::NoRun(id))
    }

    pub(crate) async fn current(
        &self,
        name: &RepositoryName,
        slot: &str,
    ) -> Result<Option<Run>, Error> {
        let statement = runs_where!("repository = $1 AND slot = $2 AND is_current = 1");
        Ok(self
            .runs(statement.bind(name.to_string()).bind(slot))
            .await?
            .pop())
    }

    pub(crate) async fn all_current(&self, name: &RepositoryName) -> Result<Vec<Run>, Error> {
        let statement = runs_where!("repository = $1 AND is_current = 1");
        self.runs(statement.bind(name.to_string())).await
    }

    /// Oldest first.
    pub(crate) async fn owing(&self, name: &RepositoryName) -> Result<Vec<Run>, Error> {
        let statement = runs_where!("repository = $1 AND is_owing = 1 ORDER BY id");
        self.runs(statement.bind(name.to_string())).await
    }

    /// Those that are parked or ready, oldest first.
    pub(crate) async fn resting(&self, name: &RepositoryName) -> Result<Vec<Run>, Error> {
        let statement = runs_where!("repository = $1 AND section = 'parked' ORDER BY id");
        self.runs(statement.bind(name.to_string())).await
    }

    /// Newest first.
    pub(crate) async fn listed(
        &self,
        section: Section,
        repository: Option<&RepositoryName>,
        before: i64,
        limit: u32,
    ) -> Result<Vec<Run>, Error> {
        let statement = match repository {
            None => runs_where!("section = $1 AND id < $2 ORDER BY id DESC LIMIT $3"),
            Some(_) => runs_where!(
                "section = $1 AND id < $2 AND repository = $4 ORDER BY id DESC LIMIT $3"
            ),
        };
        let statement = statement
            .bind(section.as_str())
            .bind(before)
            .bind(i64::from(limit));
        let names = repository.iter().map(ToString::to_string);
        self.runs(names.fold(statement, Query::bind)).await
    }

    /// Those that should be on the queue by now.
    pub(crate) async fn due(&self, now: Timestamp) -> Result<Vec<i64>, Error> {
        let sql = "SELECT id FROM runs WHERE due_at <= $1 AND is_owing = 0 AND state <> 'ready' \
                   ORDER BY due_at LIMIT 500";
        Ok(query_scalar(sql)
            .bind(now.as_second())
            .fetch_all(&self.0)
            .await?)
    }

    /// The repositories with a notice to send or something to land.
    pub(crate) async fn unsettled(&self, now: Timestamp) -> Result<Vec<RepositoryName>, Error> {
        let sql = "SELECT repository FROM runs WHERE is_owing = 1 \
                   UNION SELECT repository FROM runs WHERE due_at <= $1 AND state = 'ready'";
        let names: Vec<String> = query_scalar(sql)
            .bind(now.as_second())
            .fetch_all(&self.0)
            .await?;
        Ok(names.iter().filter_map(|it| it.parse().ok()).collect())
    }

    /// For each state that is not over: how many runs, and since when the oldest has been in it.
    pub(crate) async fn census(&self) -> Result<Vec<(State, i64, Timestamp)>, Error> {
        let sql = "SELECT state, COUNT(*), MIN(since) FROM runs \
                   WHERE section IN ('person', 'running', 'parked') GROUP BY state";
        let rows: Vec<(String, i64, i64)> = query_as(sql).fetch_all(&self.0).await?;
        let known = rows.into_iter().filter_map(|(name, count, since)| {
            let state = State::ALL.into_iter().find(|it| it.as_str() == name)?;
            Some((state, count, moment(since)))
        });
        Ok(known.collect())
    }

    /// `None` where its slot already has a current run.
    pub(crate) async fn add(&self, run: &Run) -> Result<Option<i64>, Error> {
        match insert(&mut *self.0.acquire().await?, run).await {
            Err(Error::Database(sqlx::Error::Database(it))) if it.is_unique_violation() => Ok(None),
            added => added.map(Some),
        }
    }

    /// Saves what `change` makes of a run, and the successor that it gives, as one. If anyone else
    /// has changed the run meanwhile, `change` is called again. `None` if it changed nothing.
    pub(crate) async fn amend(
        &self,
        id: i64,
        mut change: impl FnMut(&mut Run) -> Option<Run>,
    ) -> Result<Option<Amended>, Error> {
        let sql = "UPDATE runs SET repository = $1, slot = $2, is_current = $3, is_owing = $4, \
                   section = $5, state = $6, due_at = $7, since = $8, data = $9, \
                   revision = revision + 1 WHERE id = $10 AND revision = $11";
        loop {
            let before = self.run(id).await?;
            let mut run = before.clone();
            let next = change(&mut run);
            if run == before {
                return Ok(None);
            }
            let mut transaction = self.0.begin().await?;
            let update = with_columns(query(sql), &run)?.bind(id).bind(run.revision);
            if update.execute(&mut *transaction).await?.rows_affected() == 0 {
                continue;
            }
            let mut successor = None;
            if let Some(next) = &next {
                successor = Some(insert(&mut transaction, next).await?);
            }
            transaction.commit().await?;
            if run.state != before.state {
                log(id, &run);
            }
            return Ok(Some(Amended { run, successor }));
        }
    }

    /// As [`Self::amend`], for a change that gives no successor.
    pub(crate) async fn edit(
        &self,
        id: i64,
        mut change: impl FnMut(&mut Run),
    ) -> Result<Option<Run>, Error> {
        let change = |run: &mut Run| {
            change(run);
            None
        };
        Ok(self.amend(id, change).await?.map(|it| it.run))
    }

    /// Shows that a job is alive, and says whether it should go on.
    pub(crate) async fn beat(&self, id: i64) -> Result<bool, Error> {
        let sql = "UPDATE runs SET beats = beats + 1 WHERE id = $1 AND state = 'running'";
        Ok(query(sql).bind(id).execute(&self.0).await?.rows_affected() > 0)
    }

    /// Each running run, with its count of beats.
    pub(crate) async fn beats(&self) -> Result<Vec<(i64, i64)>, Error> {
        let sql = "SELECT id, beats FROM runs WHERE section = 'running' AND state = 'running'";
        Ok(query_as(sql).fetch_all(&self.0).await?)
    }

    pub(crate) async fn keep_outcome(&self, id: i64, outcome: &Outcome) -> Result<(), Error> {
        let sql = "INSERT INTO outcomes (run, data) VALUES ($1, $2) \
                   ON CONFLICT (run) DO UPDATE SET data = excluded.data";
        query(sql)
            .bind(id)
            .bind(serde_json::to_string(outcome)?)
            .execute(&self.0)
            .await?;
        Ok(())
    }

    pub(crate) async fn outcome(&self, id: i64) -> Result<Option<Outcome>, Error> {
        let statement = query_scalar("SELECT data FROM outcomes WHERE run = $1").bind(id);
        let data: Option<String> = statement.fetch_optional(&self.0).await?;
        Ok(data.map(|it| serde_json::from_str(&it)).transpose()?)
    }

    pub(crate) async fn append_log(&self, id: i64, text: &str) -> Result<(), Error> {
        let statement = query("INSERT INTO logs (run, text) VALUES ($1, $2)");
        statement.bind(id).bind(text).execute(&self.0).await?;
        Ok(())
    }

    pub(crate) async fn log(&self, id: i64) -> Result<String, Error> {
        let statement = query_scalar("SELECT text FROM logs WHERE run = $1 ORDER BY id");
        let parts: Vec<String> = statement.bind(id).fetch_all(&self.0).await?;
        Ok(parts.concat())
    }
}

async fn insert(connection: &mut AnyConnection, run: &Run) -> Result<i64, Error> {
    let sql = "INSERT INTO runs (repository, slot, is_current, is_owing, section, state, due_at, \
               since, data, revision) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0) RETURNING id";
    // SQLite commits such a statement only once its last row has been read.
    let rows = with_columns(query(sql), run)?.fetch_all(connection).await?;
    let id = rows.first().ok_or(sqlx::Error::RowNotFound)?.try_get(0)?;
    log(id, run);
    Ok(id)
}

fn with_columns<'a>(statement: Statement<'a>, run: &Run) -> Result<Statement<'a>, Error> {
    Ok(statement
        .bind(run.repository.to_string())
        .bind(run.task.slot())
        .bind(i64::from(run.is_current))
        .bind(i64::from(run.notice.is_some()))
        .bind(run.section().as_str())
        .bind(run.state.as_str())
        .bind(run.due_at.map(Timestamp::as_second))
        .bind(run.since.as_second())
        .bind(serde_json::to_string(run)?))
}

fn log(id: i64, run: &Run) {
    let (repository, task) = (run.repository.to_string(), run.task.slot());
    info!(
        run = id,
        repository,
        task,
        summary = run.summary,
        "{}",
        run.state.as_str()
    );
}
