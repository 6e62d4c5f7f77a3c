//! The database as the only file of a commit with no parent, so that the ref has no history to grow.
//!
//! Each push is leased on the commit that was read. A killed job cannot give back a lock, so the
//! turn to send is never held against a newcomer: it waits while the sender makes progress, and
//! then takes over. The sender learns that when it next records a part, and stops.

use std::hash::{BuildHasher, RandomState};
use std::thread::sleep;
use std::time::Duration;

use bumpgate_core::{Progress, RepoPath};
use bumpgate_host::clock;
use bumpgate_host::git::{CommitId, GitError, Repository};
use jiff::Timestamp;
use rusqlite::{Connection, MAIN_DB};

use super::tables::Turn;
use super::{FILE, Tables, prepare, transact};
use crate::{Error, Setting};

const MAX_BYTES: u64 = 512 << 20;
const ATTEMPTS: u32 = 20;
/// Longer than sending a part and recording it usually take.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_secs(1);

pub(super) struct Remote {
    repository: Repository,
    origin: String,
    name: String,
    /// What the database was read from.
    tip: Option<CommitId>,
    started: Timestamp,
    /// Set while it is this run's turn to send.
    token: Option<u64>,
}

impl Remote {
    pub(super) fn find(setting: Setting, name: &str) -> Result<Self, Error> {
        if !name.starts_with("refs/") || name.contains(['*', ':', '?', '[']) {
            return Err(Error::ForeignRef(name.to_owned()));
        }
        let repository = Repository::discover(setting.directory, setting.network)?;
        Ok(Self {
            origin: repository.usual_remote().ok_or(Error::NoRemote)?,
            repository,
            name: name.to_owned(),
            tip: None,
            started: setting.now,
            token: None,
        })
    }

    /// With whether the ref is missing. A remote that cannot be asked is an error instead.
    pub(super) fn fetch(&mut self) -> Result<(Connection, bool), Error> {
        let mut connection = Connection::open_in_memory()?;
        self.tip = self.fetch_tip()?;
        if let Some(tip) = &self.tip {
            let foreign = || Error::ForeignRef(self.name.clone());
            let blob = match &self.repository.differences(None, tip)?[..] {
                [only] if only.path.as_str() == FILE => only.after.clone().ok_or_else(foreign)?,
                _ => return Err(foreign()),
            };
            let bytes = self.repository.blobs().read(&blob, MAX_BYTES)?;
            let bytes = bytes.ok_or_else(foreign)?;
            connection.deserialize_read_exact(MAIN_DB, &bytes[..], bytes.len(), false)?;
        }
        let is_missing = prepare(&mut connection, Some(self.started))?;
        Ok((connection, is_missing))
    }

    fn fetch_tip(&self) -> Result<Option<CommitId>, GitError> {
        let advertised = || {
            let listing = self.repository.advertised(&self.origin, &[&self.name]);
            listing.map(|mut it| it.refs.remove(&self.name))
        };
        let mut tip = advertised()?;
        while let Some(commit) = tip.as_ref().filter(|it| Some(*it) != self.tip.as_ref()) {
            let Err(error) = self.repository.fetch_commit(&self.origin, commit) else {
                break;
            };
            // A remote may refuse a commit that the ref has just left.
            if std::mem::replace(&mut tip, advertised()?) == tip {
                return Err(error);
            }
        }
        Ok(tip)
    }

    pub(super) fn write<T>(
        &mut self,
        connection: &mut Connection,
        change: &mut dyn FnMut(Tables) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut attempt = 1;
        loop {
            let result = transact(connection, |tables| {
                if let Some(token) = self.token {
                    let turn = tables.history()?.turn;
                    if turn.is_none_or(|it| it.token != token) {
                        return Err(Error::Superseded);
                    }
                    set_turn(tables, Some(token))?;
                }
                change(tables)
            })?;
            match self.push(connection) {
                Err(Error::Git(GitError::Moved(_))) if attempt < ATTEMPTS => {
                    *connection = self.fetch()?.0;
                }
                pushed => return pushed.map(|()| result),
            }
            attempt += 1;
        }
    }

    fn push(&mut self, connection: &mut Connection) -> Result<(), Error> {
        connection.execute_batch("VACUUM")?;
        let blob = (self.repository).write_blob(&connection.serialize(MAIN_DB)?)?;
        let files = [(RepoPath::root().child(FILE), blob)];
        let message = "Keep the state of bumpgate watch";
        let commit = self.repository.commit_blobs(&[], &files, message)?;
        (self.repository).push_ref_leased(&self.origin, &self.name, self.tip.as_ref(), &commit)?;
        self.tip = Some(commit);
        Ok(())
    }

    pub(super) fn take_turn(
        &mut self,
        connection: &mut Connection,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        let token = RandomState::new().hash_one(std::process::id());
        // A clock that differs from the sender's changes only how long this waits.
        let is_live = |it: Turn| clock::now().duration_since(it.active).unsigned_abs() < PATIENCE;
        let mut claim = |tables: Tables| match tables.history()?.turn {
            Some(turn) if is_live(turn) => Err(Error::Superseded),
            _ => set_turn(tables, Some(token)),
        };
        loop {
            match self.write(connection, &mut claim) {
                Err(Error::Superseded) => progress.step("waiting for another digest"),
                claimed => return claimed.map(|()| self.token = Some(token)),
            }
            sleep(POLL);
            *connection = self.fetch()?.0;
        }
    }

    pub(super) fn end_turn(&mut self, connection: &mut Connection) -> Result<(), Error> {
        if self.token.is_none() {
            return Ok(());
        }
        match self.write(connection, &mut |tables| set_turn(tables, None)) {
            Err(Error::Superseded) => Ok(()),
            ended => ended,
        }
    }
}

fn set_turn(tables: Tables, token: Option<u64>) -> Result<(), Error> {
    let mut history = tables.history()?;
    let active = clock::now();
    history.turn = token.map(|token| Turn { token, active });
    tables.set_history(&history)
}
