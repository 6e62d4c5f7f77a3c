//! When each recurring duty last ran, and which workers are alive.

use std::time::Duration;

use bumpgate_report::printable;
use jiff::Timestamp;
use sqlx::{query, query_as, query_scalar};

use super::{Records, moment};
use crate::Error;

#[derive(Clone, Debug)]
pub(crate) struct Duty {
    pub(crate) name: String,
    /// For a schedule that has never been due, when it was first seen.
    pub(crate) tried_at: Timestamp,
    pub(crate) succeeded_at: Option<Timestamp>,
    /// Of the last try.
    pub(crate) trouble: Option<String>,
}

impl Duty {
    pub(crate) const RECONCILE: &str = "reconcile";
    pub(crate) const JOB: &str = "job";
    pub(crate) const DB_UPDATE: &str = "db update";
    pub(crate) const ADVISORIES: &str = "new advisories";
    pub(crate) const RETENTION: &str = "retention";
}

impl Records {
    pub(crate) async fn duties(&self) -> Result<Vec<Duty>, Error> {
        let sql = "SELECT name, tried_at, succeeded_at, trouble FROM duties ORDER BY name";
        let rows: Vec<(String, i64, Option<i64>, Option<String>)> =
            query_as(sql).fetch_all(&self.0).await?;
        let duties = rows
            .into_iter()
            .map(|(name, tried_at, succeeded_at, trouble)| Duty {
                name,
                tried_at: moment(tried_at),
                succeeded_at: succeeded_at.map(moment),
                trouble,
            });
        Ok(duties.collect())
    }

    /// So that it shows as never run, instead of not at all.
    pub(crate) async fn expect_duty(&self, name: &str, now: Timestamp) -> Result<(), Error> {
        let sql =
            "INSERT INTO duties (name, tried_at) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING";
        query(sql)
            .bind(name)
            .bind(now.as_second())
            .execute(&self.0)
            .await?;
        Ok(())
    }

    pub(crate) async fn drop_duty(&self, name: &str) -> Result<(), Error> {
        query("DELETE FROM duties WHERE name = $1")
            .bind(name)
            .execute(&self.0)
            .await?;
        Ok(())
    }

    pub(crate) async fn did(
        &self,
        name: &str,
        trouble: Option<&str>,
        now: Timestamp,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO duties (name, tried_at, succeeded_at, trouble) VALUES ($1, $2, $3, $4) \
                   ON CONFLICT (name) DO UPDATE SET tried_at = excluded.tried_at, trouble = excluded.trouble, \
                   succeeded_at = COALESCE(excluded.succeeded_at, duties.succeeded_at)";
        let statement = query(sql).bind(name).bind(now.as_second());
        let statement = statement.bind(trouble.is_none().then_some(now.as_second()));
        statement
            .bind(trouble.map(printable))
            .execute(&self.0)
            .await?;
        Ok(())
    }

    pub(crate) async fn see_worker(&self, name: &str, now: Timestamp) -> Result<(), Error> {
        let sql = "INSERT INTO workers (name, seen_at) VALUES ($1, $2) \
                   ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at";
        query(sql)
            .bind(name)
            .bind(now.as_second())
            .execute(&self.0)
            .await?;
        Ok(())
    }

    pub(crate) async fn live_workers(
        &self,
        patience: Duration,
        now: Timestamp,
    ) -> Result<i64, Error> {
        let statement = query_scalar("SELECT COUNT(*) FROM workers WHERE seen_at >= $1");
        Ok(statement
            .bind((now - patience).as_second())
            .fetch_one(&self.0)
            .await?)
    }
}
