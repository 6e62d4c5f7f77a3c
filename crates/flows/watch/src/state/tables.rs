//! Every query, and the records that are not another module's.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_notify::Message;
use foldhash::HashMap;
use jiff::Timestamp;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, Params, ToSql, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::digest::Traits;
use crate::health::SourceRecord;
use crate::item::Item;

/// How long a key outlives its item in the feed, and how long news may wait.
pub(crate) const KEEP_DAYS: u16 = 90;
/// How far a key's day may lag, so that most collections write none of the old ones.
const LAG_DAYS: i64 = 30;
const COVERED_DAYS: i64 = 14;

pub(crate) type Key = i64;

pub(crate) fn hash(words: &[&str]) -> i64 {
    xxhash_rust::xxh3::xxh3_64(words.join("\0").as_bytes()).cast_signed()
}

fn day(moment: Timestamp) -> i64 {
    moment.as_second() / (24 * 60 * 60)
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct History {
    /// When a ref was found missing. The first collection after that clears it.
    pub(crate) forgotten: Option<Timestamp>,
    pub(crate) collected: Option<Timestamp>,
    pub(crate) pruned: Option<Timestamp>,
    pub(super) turn: Option<Turn>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Turn {
    pub(super) token: u64,
    pub(super) active: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CategoryRecord {
    /// Its last digest with a story, or else when it was first watched.
    pub(crate) silent_since: Timestamp,
    pub(crate) silence_warned: Option<Timestamp>,
    /// These three are for its next digest to announce.
    pub(crate) forgotten: Option<Timestamp>,
    pub(crate) expired: usize,
    /// Warnings of what a sink will never get.
    #[serde(default)]
    pub(crate) losses: BTreeSet<String>,
}

/// One that some sink still lacks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub(crate) made: Timestamp,
    pub(crate) message: Message,
    /// By sink and part, when its content was first refused.
    #[serde(default)]
    pub(crate) refused: BTreeMap<String, Timestamp>,
}

struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0);
        let text = text.map_err(|it| rusqlite::Error::ToSqlConversionFailure(it.into()))?;
        Ok(text.into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let record = serde_json::from_str(value.as_str()?);
        record.map(Self).map_err(FromSqlError::other)
    }
}

/// The database, within one transaction.
#[derive(Clone, Copy)]
pub(crate) struct Tables<'a>(pub(super) &'a Connection);

impl Tables<'_> {
    fn run(self, sql: &str, values: impl Params) -> Result<usize, Error> {
        Ok(self.0.prepare_cached(sql)?.execute(values)?)
    }

    /// For a query that selects an id and a record.
    fn records<T: DeserializeOwned, All: FromIterator<(i64, T)>>(
        self,
        sql: &str,
        values: impl Params,
    ) -> Result<All, Error> {
        let mut query = self.0.prepare_cached(sql)?;
        let rows = query.query_map(values, |row| Ok((row.get(0)?, row.get::<_, Json<T>>(1)?.0)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub(crate) fn history(self) -> Result<History, Error> {
        let mut query = self.0.prepare_cached("SELECT record FROM history")?;
        Ok(query.query_row([], |row| row.get::<_, Json<_>>(0))?.0)
    }

    pub(crate) fn set_history(self, history: &History) -> Result<(), Error> {
        let sql = "REPLACE INTO history (rowid, record) VALUES (1, ?)";
        self.run(sql, [Json(history)]).map(drop)
    }

    pub(crate) fn category(self, name: &str, now: Timestamp) -> Result<CategoryRecord, Error> {
        let sql = "SELECT 0, record FROM categories WHERE name = ?";
        Ok(match self.records::<_, Vec<_>>(sql, [name])?.pop() {
            Some((_, record)) => record,
            None => CategoryRecord {
                silent_since: now,
                silence_warned: None,
                forgotten: self.history()?.forgotten,
                expired: 0,
                losses: BTreeSet::new(),
            },
        })
    }

    pub(crate) fn set_category(self, name: &str, record: &CategoryRecord) -> Result<(), Error> {
        let sql = "REPLACE INTO categories VALUES (?, ?)";
        self.run(sql, params![name, Json(record)]).map(drop)
    }

    pub(crate) fn sources(self) -> Result<HashMap<i64, SourceRecord>, Error> {
        self.records("SELECT id, record FROM sources", [])
    }

    pub(crate) fn set_source(self, id: i64, record: &SourceRecord) -> Result<(), Error> {
        let sql = "REPLACE INTO sources VALUES (?, ?)";
        self.run(sql, params![id, Json(record)]).map(drop)
    }

    pub(crate) fn has_seen(self, keys: &[Key]) -> Result<bool, Error> {
        let mut query = self.0.prepare_cached(
            "SELECT 1 FROM seen WHERE key = ?1 UNION ALL SELECT 1 FROM newly_seen WHERE key = ?1",
        )?;
        for key in keys {
            if query.exists([key])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn see(self, keys: &[Key], source: i64, now: Timestamp) -> Result<(), Error> {
        let mut insert = self.0.prepare_cached(
            "INSERT INTO newly_seen SELECT ?1, ?2, ?3
             WHERE NOT EXISTS (SELECT 1 FROM seen WHERE key = ?1 AND day >= ?3 - ?4)
             ON CONFLICT DO UPDATE SET source = ?2, day = ?3 WHERE day < ?3 - ?4",
        )?;
        for key in keys {
            insert.execute([*key, source, day(now), LAG_DAYS])?;
        }
        Ok(())
    }

    pub(crate) fn forget(self, keys: &[Key]) -> Result<(), Error> {
        for table in ["seen", "newly_seen"] {
            let sql = format!("DELETE FROM {table} WHERE key IN (SELECT value FROM json_each(?))");
            self.run(&sql, [Json(keys)])?;
        }
        Ok(())
    }

    /// Forgets what had left its feed long before that was last read, and sources long unlisted.
    /// A feed that is dead or unchanged therefore keeps its keys.
    pub(crate) fn prune(self, now: Timestamp) -> Result<(), Error> {
        let keep = i64::from(KEEP_DAYS);
        (self.0)
            .execute_batch("REPLACE INTO seen SELECT * FROM newly_seen; DELETE FROM newly_seen")?;
        self.run(
            "DELETE FROM sources WHERE unixepoch(record ->> 'listed') / 86400 < ?",
            [day(now) - keep],
        )?;
        self.run(
            "WITH reads AS MATERIALIZED (SELECT id, unixepoch(record ->> 'read') / 86400 AS day FROM sources)
             DELETE FROM seen WHERE source NOT IN (SELECT id FROM sources) OR key IN
                (SELECT key FROM seen CROSS JOIN reads ON reads.id = source WHERE seen.day < reads.day - ?)",
            [keep + LAG_DAYS],
        )?;
        let sql = "DELETE FROM covered WHERE day < ?";
        self.run(sql, [day(now) - COVERED_DAYS]).map(drop)
    }

    pub(crate) fn enqueue(self, category: &str, item: &Item, now: Timestamp) -> Result<(), Error> {
        let day = item.exposure().is_none().then(|| day(now));
        let sql = "INSERT INTO queue (category, day, record) VALUES (?, ?, ?)";
        self.run(sql, params![category, day, Json(item)]).map(drop)
    }

    /// Gives the number of items that it dropped.
    pub(crate) fn expire(self, category: &str, now: Timestamp) -> Result<usize, Error> {
        let sql = "DELETE FROM queue WHERE category = ? AND digest IS NULL AND day < ?";
        self.run(sql, params![category, day(now) - i64::from(KEEP_DAYS)])
    }

    pub(crate) fn queue_length(self, category: &str) -> Result<usize, Error> {
        let sql = "SELECT count(*) FROM queue WHERE category = ?";
        let count: u32 = self.0.query_row(sql, [category], |row| row.get(0))?;
        Ok(count as usize)
    }

    /// The items that no digest has taken.
    pub(crate) fn waiting(self, category: &str) -> Result<Vec<(i64, Item)>, Error> {
        let sql = "SELECT id, record FROM queue WHERE category = ? AND digest IS NULL ORDER BY id";
        self.records(sql, [category])
    }

    pub(crate) fn waiting_advisories(self, category: &str) -> Result<Vec<(i64, Item)>, Error> {
        let sql =
            "SELECT id, record FROM queue WHERE category = ? AND digest IS NULL AND day IS NULL";
        self.records(sql, [category])
    }

    pub(crate) fn discard(self, items: &[i64]) -> Result<(), Error> {
        let sql = "DELETE FROM queue WHERE id IN (SELECT value FROM json_each(?))";
        self.run(sql, [Json(items)]).map(drop)
    }

    pub(crate) fn covered(self, category: &str, now: Timestamp) -> Result<Vec<Traits>, Error> {
        let sql = "SELECT 0, record FROM covered WHERE category = ? AND day >= ?";
        let rows: Vec<_> = self.records(sql, params![category, day(now) - COVERED_DAYS])?;
        Ok(rows.into_iter().map(|it| it.1).collect())
    }

    pub(crate) fn cover(self, category: &str, told: &Traits, now: Timestamp) -> Result<(), Error> {
        let sql = "INSERT INTO covered VALUES (?, ?, ?)";
        (self.run(sql, params![category, day(now), Json(told)])).map(drop)
    }

    /// Oldest first.
    pub(crate) fn digests(self, category: &str) -> Result<Vec<(i64, Digest)>, Error> {
        let sql = "SELECT id, record FROM digests WHERE category = ? ORDER BY id";
        self.records(sql, [category])
    }

    pub(crate) fn add_digest(
        self,
        category: &str,
        digest: &Digest,
        items: &[i64],
    ) -> Result<i64, Error> {
        // A push can succeed and still be reported as beaten, and its change is then made again.
        let mut stored = self.digests(category)?.into_iter();
        if let Some((id, _)) = stored.find(|it| it.1.message.id == digest.message.id) {
            return Ok(id);
        }
        let sql = "INSERT INTO digests (category, record) VALUES (?, ?)";
        self.run(sql, params![category, Json(digest)])?;
        let id = self.0.last_insert_rowid();
        let sql = "UPDATE queue SET digest = ? WHERE id IN (SELECT value FROM json_each(?))";
        self.run(sql, params![id, Json(items)]).map(|_| id)
    }

    pub(crate) fn set_digest(self, id: i64, digest: &Digest) -> Result<(), Error> {
        let sql = "UPDATE digests SET record = ? WHERE id = ?";
        self.run(sql, params![Json(digest), id]).map(drop)
    }

    /// Leaves a digest's advisories for another one to take.
    pub(crate) fn release_advisories(self, digest: i64) -> Result<(), Error> {
        let sql = "UPDATE queue SET digest = NULL WHERE digest = ? AND day IS NULL";
        self.run(sql, [digest]).map(drop)
    }

    /// The keys of the parts that have arrived, or were skipped.
    pub(crate) fn receipts(self, digest: i64, sink: &str) -> Result<BTreeSet<String>, Error> {
        let sql = "SELECT part FROM receipts WHERE digest = ? AND sink = ?";
        let mut query = self.0.prepare_cached(sql)?;
        let parts = query.query_map(params![digest, sink], |row| row.get(0))?;
        Ok(parts.collect::<Result<_, _>>()?)
    }

    pub(crate) fn add_receipt(self, digest: i64, sink: &str, part: &str) -> Result<(), Error> {
        let sql = "REPLACE INTO receipts VALUES (?, ?, ?)";
        self.run(sql, params![digest, sink, part]).map(drop)
    }

    /// Removes a digest, and its items from the queue.
    pub(crate) fn consume(self, digest: i64) -> Result<(), Error> {
        self.run("DELETE FROM queue WHERE digest = ?", [digest])?;
        self.run("DELETE FROM receipts WHERE digest = ?", [digest])?;
        (self.run("DELETE FROM digests WHERE id = ?", [digest])).map(drop)
    }
}
