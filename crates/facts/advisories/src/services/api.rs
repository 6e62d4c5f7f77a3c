//! Asks OSV's API for the records that name a package.
//!
//! No query carries a version. The server answers "nothing" for a version that it cannot parse,
//! so ranges are evaluated here, exactly as for the index.

use std::collections::BTreeSet;

use bumpgate_core::Ecosystem;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Services, concurrently};
use crate::osv::Document;
use crate::record::{Kind, Record};
use crate::store::download_all;
use crate::{Covered, Error};

const ORIGIN: &str = "OSV's API";
const MAX_BATCH: usize = 1000;
/// The server cuts its own replies at 32 MiB.
const MAX_REPLY_BYTES: u64 = 64 << 20;
const MAX_PAGES: usize = 100;

#[derive(Deserialize)]
struct Batch {
    results: Vec<Page<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    id: String,
}

/// A page may hold a token and no record. Only a missing token ends the answer.
#[derive(Deserialize)]
struct Page<T> {
    #[serde(default = "Vec::new")]
    vulns: Vec<T>,
    #[serde(default)]
    next_page_token: String,
}

impl Services {
    /// The records of each name, in the order of the names.
    pub(crate) fn ask(&self, covered: Covered, names: &[&str]) -> Result<Vec<Vec<Record>>, Error> {
        if covered.ecosystem() == Ecosystem::Github {
            return self.ask_export(covered, names);
        }
        let mut answers = Vec::with_capacity(names.len());
        for names in names.chunks(MAX_BATCH) {
            // One batch tells which packages have any record. Few do.
            let queries: Vec<_> = names.iter().map(|name| query(covered, name)).collect();
            let batch: Batch = self.post("querybatch", &json!({ "queries": queries }))?;
            if batch.results.len() != names.len() {
                let (asked, answered) = (names.len(), batch.results.len());
                let reason = format!("it answered {answered} of {asked} queries");
                return Err(Error::invalid(ORIGIN, reason));
            }
            let pending: Vec<_> = names.iter().zip(batch.results).collect();
            answers.extend(concurrently(&pending, |(name, listed)| {
                if listed.vulns.is_empty() && listed.next_page_token.is_empty() {
                    return Ok(Vec::new());
                }
                self.records(covered, name, &listed.vulns)
            })?);
        }
        Ok(answers)
    }

    fn records(
        &self,
        covered: Covered,
        name: &str,
        listed: &[Listed],
    ) -> Result<Vec<Record>, Error> {
        let mut query = query(covered, name);
        let mut missing: BTreeSet<_> = listed.iter().map(|it| it.id.as_str()).collect();
        let mut records = Vec::new();
        for _ in 0..MAX_PAGES {
            let page: Page<Document> = self.post("query", &query)?;
            for document in page.vulns {
                missing.remove(document.id.as_str());
                records.extend(document.records(covered).remove(name));
            }
            if page.next_page_token.is_empty() {
                return match missing.first() {
                    Some(id) => Err(Error::invalid(
                        ORIGIN,
                        format!("it listed {id} and left it out"),
                    )),
                    None => self.with_alias_ratings(covered, records),
                };
            }
            query["page_token"] = page.next_page_token.into();
        }
        Err(Error::invalid(ORIGIN, "its pages do not end"))
    }

    /// Fetches what the index has at hand: GitHub's rating of an unrated record.
    fn with_alias_ratings(
        &self,
        covered: Covered,
        mut records: Vec<Record>,
    ) -> Result<Vec<Record>, Error> {
        let at_hand: BTreeSet<_> = records.iter().map(|it| it.id.clone()).collect();
        for record in records
            .iter_mut()
            .filter(|it| it.rating.is_none() && it.kind == Kind::Vulnerability)
        {
            let aliases = record.aliases.iter();
            for id in aliases.filter(|id| id.starts_with("GHSA-") && !at_hand.contains(*id)) {
                let reply = match self.api(&["v1", "vulns", id])?.bytes(MAX_REPLY_BYTES) {
                    Err(error) if error.is_not_found() => continue,
                    reply => reply?,
                };
                let parts = Document::parse(ORIGIN, &reply.body)?.records(covered);
                let rating = parts.values().filter_map(|it| it.rating).max();
                record.alias_rating = record.alias_rating.max(rating);
            }
        }
        Ok(records)
    }

    /// GitHub ignores the case of an action's name and the API may not, so a query could miss.
    /// The whole archive of actions is smaller than most replies.
    fn ask_export(&self, covered: Covered, names: &[&str]) -> Result<Vec<Vec<Record>>, Error> {
        let contents = download_all(covered, self, &tempfile::tempfile()?)?;
        let packages = contents.by_package();
        let records = |name| packages.get(name).cloned().unwrap_or_default();
        Ok(names.iter().map(records).collect())
    }

    fn post<T: DeserializeOwned>(&self, method: &str, body: &Value) -> Result<T, Error> {
        let reply = self
            .api(&["v1", method])?
            .query_json(body)
            .bytes(MAX_REPLY_BYTES)?;
        serde_json::from_slice(&reply.body)
            .map_err(|error| Error::invalid(ORIGIN, format!("its reply cannot be read: {error}")))
    }
}

fn query(covered: Covered, name: &str) -> Value {
    json!({ "package": { "ecosystem": covered.osv_name(), "name": name } })
}
