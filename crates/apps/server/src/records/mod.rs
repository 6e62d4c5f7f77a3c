//! What the server remembers. Each statement serves both SQLite and PostgreSQL.

mod duties;
mod feeds;
mod repositories;
mod runs;
mod tallies;

use std::path::Path;
use std::time::Duration;

pub(crate) use duties::Duty;
use jiff::Timestamp;
pub(crate) use repositories::Guarded;
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyPool, AssertSqlSafe, Executor, SqlSafeStr, query};
pub(crate) use tallies::Tally;
use url::Url;

use crate::Error;

pub(crate) const FILE: &str = "records.sqlite";
/// A database that is down makes a request fail well within a forge's wait for a webhook.
pub(crate) const PATIENCE: Duration = Duration::from_secs(4);

/// Only ever added to: a release must open what each earlier one has written.
const MIGRATIONS: [(&str, &str); 1] = [("records", include_str!("../../migrations/1_records.sql"))];

#[derive(Clone)]
pub(crate) struct Records(AnyPool);

impl Records {
    pub(crate) async fn open(postgres: Option<&str>, directory: &Path) -> Result<Self, Error> {
        sqlx::any::install_default_drivers();
        let options = AnyPoolOptions::new()
            .max_connections(6)
            .acquire_timeout(PATIENCE);
        let (pool, serial) = if let Some(url) = postgres {
            (
                options.connect(url).await?,
                "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
            )
        } else {
            let file = Url::from_file_path(directory.join(FILE)).expect("the home is absolute");
            let options = options
                .test_before_acquire(false)
                .after_connect(|connection, _| {
                    let settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";
                    Box::pin(async move { connection.execute(settings).await.map(drop) })
                });
            let url = format!("sqlite://{}?mode=rwc", file.path());
            (
                options.connect(&url).await?,
                "INTEGER PRIMARY KEY AUTOINCREMENT",
            )
        };
        let migrations = (1..).zip(MIGRATIONS).map(|(version, (name, sql))| {
            let sql = AssertSqlSafe(sql.replace("{serial}", serial)).into_sql_str();
            Migration::new(version, name.into(), MigrationType::Simple, sql, false)
        });
        Migrator::with_migrations(migrations.collect())
            .run(&pool)
            .await?;
        Ok(Self(pool))
    }

    pub(crate) async fn ping(&self) -> Result<(), Error> {
        query("SELECT 1").execute(&self.0).await?;
        Ok(())
    }

    /// What anyone is still waiting for stays, however old it is.
    pub(crate) async fn forget_before(&self, cutoff: Timestamp) -> Result<(), Error> {
        // In portions, since SQLite has one writer at a time.
        let runs = "DELETE FROM runs WHERE id IN (SELECT id FROM runs \
                    WHERE section = 'done' AND is_current = 0 AND since < $1 ORDER BY id LIMIT 500)";
        for statement in [
            runs,
            "DELETE FROM tallies WHERE day < $1 / 86400",
            "DELETE FROM workers WHERE seen_at < $1",
        ] {
            let delete = || query(statement).bind(cutoff.as_second()).execute(&self.0);
            while delete().await?.rows_affected() > 0 {}
        }
        Ok(())
    }
}

fn moment(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or_default()
}
