//! The repositories that are guarded, and when each was last compared with its forge.

use jiff::Timestamp;
use sqlx::{query, query_as};

use super::{Records, moment};
use crate::{Error, RepositoryName};

#[derive(Clone, Debug)]
pub(crate) struct Guarded {
    pub(crate) name: RepositoryName,
    /// Its forge's rate limit ends then.
    pub(crate) resting_until: Timestamp,
    pub(crate) enrolled_at: Timestamp,
    pub(crate) reconciled_at: Option<Timestamp>,
    pub(crate) trouble: Option<String>,
}

impl Guarded {
    pub(crate) fn state(&self, now: Timestamp) -> &'static str {
        match (&self.trouble, self.reconciled_at) {
            (Some(_), _) => "failing",
            _ if self.resting_until > now => "resting",
            (None, None) => "new",
            (None, Some(_)) => "ok",
        }
    }
}

type Columns = (String, i64, i64, Option<i64>, Option<String>);

macro_rules! repositories_where {
    ($rest:literal) => {
        query_as::<_, Columns>(concat!(
            "SELECT name, resting_until, enrolled_at, reconciled_at, trouble FROM repositories WHERE ",
            $rest
        ))
    };
}

fn guarded(rows: Vec<Columns>) -> Vec<Guarded> {
    let each = |(name, resting_until, enrolled_at, reconciled_at, trouble): Columns| {
        Some(Guarded {
            name: name.parse().ok()?,
            resting_until: moment(resting_until),
            enrolled_at: moment(enrolled_at),
            reconciled_at: reconciled_at.map(moment),
            trouble,
        })
    };
    rows.into_iter().filter_map(each).collect()
}

impl Records {
    /// A new one is due at once.
    pub(crate) async fn enrol(&self, name: &RepositoryName, now: Timestamp) -> Result<(), Error> {
        let sql = "INSERT INTO repositories (name, due_at, enrolled_at) VALUES ($1, $2, $2) \
                   ON CONFLICT (name) DO NOTHING";
        query(sql)
            .bind(name.to_string())
            .bind(now.as_second())
            .execute(&self.0)
            .await?;
        Ok(())
    }

    pub(crate) async fn dismiss(&self, name: &RepositoryName) -> Result<(), Error> {
        for sql in [
            "DELETE FROM feeds WHERE repository = $1",
            "DELETE FROM repositories WHERE name = $1",
        ] {
            query(sql).bind(name.to_string()).execute(&self.0).await?;
        }
        Ok(())
    }

    pub(crate) async fn repository(&self, name: &RepositoryName) -> Result<Option<Guarded>, Error> {
        let statement = repositories_where!("name = $1").bind(name.to_string());
        Ok(guarded(statement.fetch_all(&self.0).await?).pop())
    }

    /// By name.
    pub(crate) async fn repositories(
        &self,
        after: &str,
        limit: u32,
    ) -> Result<Vec<Guarded>, Error> {
        let statement = repositories_where!("name > $1 ORDER BY name LIMIT $2");
        Ok(guarded(
            statement
                .bind(after)
                .bind(i64::from(limit))
                .fetch_all(&self.0)
                .await?,
        ))
    }

    pub(crate) async fn all_repositories(&self) -> Result<Vec<Guarded>, Error> {
        self.repositories("", u32::MAX).await
    }

    pub(crate) async fn troubled(&self) -> Result<Vec<Guarded>, Error> {
        let statement = repositories_where!("trouble IS NOT NULL ORDER BY name LIMIT 20");
        Ok(guarded(statement.fetch_all(&self.0).await?))
    }

    pub(crate) async fn due_repositories(&self, now: Timestamp) -> Result<Vec<Guarded>, Error> {
        let statement = repositories_where!("due_at <= $1 ORDER BY due_at LIMIT 100");
        Ok(guarded(
            statement.bind(now.as_second()).fetch_all(&self.0).await?,
        ))
    }

    pub(crate) async fn reconcile_at(
        &self,
        name: &RepositoryName,
        due: Timestamp,
    ) -> Result<(), Error> {
        let statement = query("UPDATE repositories SET due_at = $2 WHERE name = $1");
        statement
            .bind(name.to_string())
            .bind(due.as_second())
            .execute(&self.0)
            .await?;
        Ok(())
    }

    pub(crate) async fn reconciled(
        &self,
        name: &RepositoryName,
        now: Timestamp,
    ) -> Result<(), Error> {
        let sql = "UPDATE repositories SET reconciled_at = $2, trouble = NULL WHERE name = $1";
        query(sql)
            .bind(name.to_string())
            .bind(now.as_second())
            .execute(&self.0)
            .await?;
        Ok(())
    }

    /// Its forge is not asked again before `until`, and then about everything.
    pub(crate) async fn rest(
        &self,
        name: &RepositoryName,
        until: Timestamp,
        trouble: Option<&str>,
    ) -> Result<(), Error> {
        let sql =
            "UPDATE repositories SET resting_until = $2, due_at = $2, trouble = $3 WHERE name = $1";
        let statement = query(sql).bind(name.to_string()).bind(until.as_second());
        statement.bind(trouble).execute(&self.0).await?;
        Ok(())
    }

    /// It stays until the repository has next been reconciled without any.
    pub(crate) async fn note_trouble(
        &self,
        name: &RepositoryName,
        trouble: &str,
    ) -> Result<(), Error> {
        let statement = query("UPDATE repositories SET trouble = $2 WHERE name = $1");
        statement
            .bind(name.to_string())
            .bind(trouble)
            .execute(&self.0)
            .await?;
        Ok(())
    }
}
