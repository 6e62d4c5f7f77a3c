//! How each feed answered at the last collection.

use bumpgate_watch::FeedHealth;
use sqlx::{query, query_as};

use super::Records;
use crate::{Error, RepositoryName};

impl Records {
    pub(crate) async fn keep_feeds(
        &self,
        name: &RepositoryName,
        feeds: &[FeedHealth],
    ) -> Result<(), Error> {
        let sql = "INSERT INTO feeds (repository, data) VALUES ($1, $2) \
                   ON CONFLICT (repository) DO UPDATE SET data = excluded.data";
        query(sql)
            .bind(name.to_string())
            .bind(serde_json::to_string(feeds)?)
            .execute(&self.0)
            .await?;
        Ok(())
    }

    /// By the repository that watches them.
    pub(crate) async fn feeds(&self) -> Result<Vec<(String, Vec<FeedHealth>)>, Error> {
        let statement = query_as("SELECT repository, data FROM feeds ORDER BY repository");
        let rows: Vec<(String, String)> = statement.fetch_all(&self.0).await?;
        rows.into_iter()
            .map(|(name, data)| Ok((name, serde_json::from_str(&data)?)))
            .collect()
    }
}
