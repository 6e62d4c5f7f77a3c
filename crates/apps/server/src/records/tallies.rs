//! Sums by repository and day, so that a chart costs the same however many runs there were.

use jiff::Timestamp;
use sqlx::{query, query_as};

use super::Records;
use crate::{Error, RepositoryName, Run};

const DAY: i64 = 86_400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, sqlx::FromRow)]
pub(crate) struct Tally {
    /// The rows of the reports' coverage.
    pub(crate) ran: i64,
    pub(crate) unavailable: i64,
    pub(crate) merged: i64,
    pub(crate) seconds_to_merge: i64,
}

impl Records {
    pub(crate) async fn tally(
        &self,
        name: &RepositoryName,
        more: Tally,
        now: Timestamp,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO tallies VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (repository, day) \
                   DO UPDATE SET ran = tallies.ran + $3, unavailable = tallies.unavailable + $4, \
                   merged = tallies.merged + $5, seconds_to_merge = tallies.seconds_to_merge + $6";
        let statement = query(sql)
            .bind(name.to_string())
            .bind(now.as_second() / DAY);
        let statement = statement
            .bind(more.ran)
            .bind(more.unavailable)
            .bind(more.merged);
        statement
            .bind(more.seconds_to_merge)
            .execute(&self.0)
            .await?;
        Ok(())
    }

    /// Only an update counts, from when its pull request was first seen.
    pub(crate) async fn tally_merge(&self, run: &Run, now: Timestamp) -> Result<(), Error> {
        let Some(proposal) = run.task.proposal().filter(|_| run.verdict.is_some()) else {
            return Ok(());
        };
        let more = Tally {
            merged: 1,
            seconds_to_merge: now.duration_since(proposal.first_seen).as_secs(),
            ..Tally::default()
        };
        self.tally(&run.repository, more, now).await
    }

    /// One for each of the last `days` days in UTC, today last.
    pub(crate) async fn tallies(
        &self,
        name: &RepositoryName,
        days: u8,
        now: Timestamp,
    ) -> Result<Vec<Tally>, Error> {
        #[derive(sqlx::FromRow)]
        struct Dated {
            day: i64,
            #[sqlx(flatten)]
            tally: Tally,
        }
        let today = now.as_second() / DAY;
        let first = today + 1 - i64::from(days);
        let statement = query_as("SELECT * FROM tallies WHERE repository = $1 AND day >= $2");
        let rows: Vec<Dated> = statement
            .bind(name.to_string())
            .bind(first)
            .fetch_all(&self.0)
            .await?;
        let of = |day| rows.iter().find(|it| it.day == day).map(|it| it.tally);
        Ok((first..=today)
            .map(|day| of(day).unwrap_or_default())
            .collect())
    }
}
