//! One database, in a directory or on a git ref. It changes only by whole transactions.

mod remote;
mod tables;

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use self::remote::Remote;
pub(crate) use self::tables::{Digest, History, KEEP_DAYS, Key, Tables, hash};
use crate::{Error, Setting, StateLocation};

const FILE: &str = "watch.sqlite";
/// Not `.lock`, which a scan of a checkout that holds the state would take for a lockfile.
const TURN_FILE: &str = "digest.turn";
/// A state's format is how many of these it has had. That also stands for its records, and for how a
/// stored message splits into parts.
const MIGRATIONS: [&str; 2] = [include_str!("schema.sql"), include_str!("newly_seen.sql")];
const BUSY_TIMEOUT: Duration = Duration::from_mins(2);
const CACHE_KIB: i32 = 64 << 10;
const MAPPED_BYTES: i32 = 1 << 30;

pub(crate) struct State {
    connection: Connection,
    keeper: Keeper,
    /// There was none before this run.
    pub(crate) was_missing: bool,
}

enum Keeper {
    Directory {
        /// Locked until the process ends, however it ends.
        _turn: Option<fs_err::File>,
    },
    Ref(Box<Remote>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Collect,
    /// Waits until no other digest is sending.
    Send,
    Look,
}

impl State {
    pub(crate) fn open(setting: Setting, purpose: Purpose) -> Result<Self, Error> {
        match setting.state {
            StateLocation::Directory(path) => Self::in_directory(path, purpose),
            StateLocation::Ref(name) => {
                let mut remote = Remote::find(setting, name)?;
                let (connection, was_missing) = remote.fetch()?;
                let mut state = Self {
                    connection,
                    keeper: Keeper::Ref(Box::new(remote)),
                    was_missing,
                };
                if let (Purpose::Send, Keeper::Ref(remote)) = (purpose, &mut state.keeper) {
                    remote.take_turn(&mut state.connection, setting.progress)?;
                }
                Ok(state)
            }
        }
    }

    fn in_directory(path: &Path, purpose: Purpose) -> Result<Self, Error> {
        let (file, mut turn) = (path.join(FILE), None);
        if purpose != Purpose::Look {
            fs_err::create_dir_all(path)?;
        }
        if purpose == Purpose::Send {
            turn.insert(fs_err::File::create(path.join(TURN_FILE))?)
                .file()
                .lock()?;
        }
        let mut connection = if purpose == Purpose::Look && !file.try_exists()? {
            Connection::open_in_memory()?
        } else {
            Connection::open_with_flags(file, OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI)?
        };
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
        connection.pragma_update(None, "mmap_size", MAPPED_BYTES)?;
        let was_missing = prepare(&mut connection, None)?;
        Ok(Self {
            connection,
            keeper: Keeper::Directory { _turn: turn },
            was_missing,
        })
    }

    pub(crate) fn read<T>(
        &mut self,
        look: impl FnOnce(Tables) -> Result<T, Error>,
    ) -> Result<T, Error> {
        look(Tables(&*self.connection.transaction()?))
    }

    /// On a ref, `change` is made again on the newer state if another run pushed first.
    pub(crate) fn write<T>(
        &mut self,
        mut change: impl FnMut(Tables) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match &mut self.keeper {
            Keeper::Directory { .. } => transact(&mut self.connection, change),
            Keeper::Ref(remote) => remote.write(&mut self.connection, &mut change),
        }
    }

    /// Lets the next digest start without waiting.
    pub(crate) fn close(mut self) -> Result<(), Error> {
        match &mut self.keeper {
            Keeper::Directory { .. } => Ok(()),
            Keeper::Ref(remote) => remote.end_turn(&mut self.connection),
        }
    }
}

fn transact<T>(
    connection: &mut Connection,
    change: impl FnOnce(Tables) -> Result<T, Error>,
) -> Result<T, Error> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let result = change(Tables(&transaction))?;
    transaction.commit()?;
    Ok(result)
}

/// Brings the tables to today's format. Says whether there were none.
fn prepare(connection: &mut Connection, forgotten: Option<Timestamp>) -> Result<bool, Error> {
    transact(connection, |tables| {
        let Tables(database) = tables;
        let format: u32 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let lacking = MIGRATIONS.get(format as usize..);
        for (next, sql) in (format + 1..).zip(lacking.ok_or(Error::Format(format))?) {
            database.execute_batch(sql)?;
            database.pragma_update(None, "user_version", next)?;
        }
        if format == 0 {
            tables.set_history(&History {
                forgotten,
                ..History::default()
            })?;
        }
        Ok(format == 0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::days;
    use crate::health::SourceRecord;

    fn known(tables: Tables) -> Vec<Key> {
        (1..=4)
            .filter(|it| tables.has_seen(&[*it]).unwrap())
            .collect()
    }

    #[test]
    fn a_key_is_known_until_it_has_long_left_its_feed_or_is_withdrawn() {
        let mut connection = Connection::open_in_memory().unwrap();
        prepare(&mut connection, None).unwrap();
        let tables = Tables(&connection);
        let read = |keys: &[Key], day| {
            let now = Timestamp::UNIX_EPOCH + days(day);
            let record = SourceRecord {
                listed: now,
                read: Some(now),
                ..SourceRecord::default()
            };
            tables.set_source(7, &record).unwrap();
            tables.see(keys, 7, now).unwrap();
            now
        };
        tables.prune(read(&[1, 2, 3], 0)).unwrap();
        let now = read(&[2, 3, 4], 100);
        assert_eq!(known(tables), [1, 2, 3, 4]);
        tables.forget(&[3]).unwrap();
        tables.prune(now).unwrap();
        assert_eq!(known(tables), [1, 2, 4]);
        tables.prune(read(&[], 150)).unwrap();
        assert_eq!(known(tables), [2, 4]);
    }

    #[test]
    fn a_state_of_the_first_format_keeps_what_it_has_seen() {
        let mut connection = Connection::open_in_memory().unwrap();
        connection.execute_batch(MIGRATIONS[0]).unwrap();
        let filled = "INSERT INTO seen VALUES (2, 7, 0); PRAGMA user_version = 1";
        connection.execute_batch(filled).unwrap();
        assert!(!prepare(&mut connection, None).unwrap());
        assert_eq!(known(Tables(&connection)), [2]);
    }
}
