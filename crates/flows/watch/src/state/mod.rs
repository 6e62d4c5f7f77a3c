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
/// Of the tables and their records, and of how a stored message splits into parts.
const FORMAT: i32 = 1;
const BUSY_TIMEOUT: Duration = Duration::from_mins(2);
const CACHE_KIB: i32 = 64 << 10;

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

/// Checks the format, or makes the tables. Says whether it made them.
fn prepare(connection: &mut Connection, forgotten: Option<Timestamp>) -> Result<bool, Error> {
    transact(connection, |tables| {
        let Tables(database) = tables;
        match database.pragma_query_value(None, "user_version", |row| row.get(0))? {
            FORMAT => Ok(false),
            0 => {
                database.execute_batch(include_str!("schema.sql"))?;
                database.pragma_update(None, "user_version", FORMAT)?;
                let history = History {
                    forgotten,
                    ..History::default()
                };
                tables.set_history(&history).map(|()| true)
            }
            other => Err(Error::Format(other)),
        }
    })
}
