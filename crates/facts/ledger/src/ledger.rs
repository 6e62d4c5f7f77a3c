//! A clone's records: the log that it shares, the log that stays with it, and what it has seen.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io, thread};

use bumpgate_host::git::{CommitId, GitError, Repository};
use bumpgate_host::{Home, user_file};

use crate::{Envelope, Error, Record, log, sha256, short};

/// The only ref that is ever pushed or fetched.
pub const SHARED_REF: &str = "refs/bumpgate/records";
const PRIVATE_REFS: &str = "refs/bumpgate-local";
const MAX_RECORD_BYTES: u64 = 4 << 20;
/// How often a write gives way to another writer before it fails.
const ATTEMPTS: u32 = 12;
const UNFILED: &str = "proofs";
const UNFILED_KEPT_FOR: Duration = Duration::from_hours(30 * 24);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Shared,
    Local,
}

impl Visibility {
    const ALL: [Self; 2] = [Self::Shared, Self::Local];

    fn log(self) -> String {
        match self {
            Self::Shared => SHARED_REF.to_owned(),
            Self::Local => format!("{PRIVATE_REFS}/records"),
        }
    }

    /// The ref that remembers how far the log has been.
    fn mark(self) -> String {
        match self {
            Self::Shared => format!("{PRIVATE_REFS}/seen/shared"),
            Self::Local => format!("{PRIVATE_REFS}/seen/local"),
        }
    }
}

/// A file of a log, which nothing has vouched for yet.
#[derive(Clone, Debug)]
pub struct Stored {
    pub name: String,
    pub visibility: Visibility,
    /// `None` when it is damaged.
    pub envelope: Option<Envelope>,
}

pub struct Ledger<'a> {
    repository: &'a Repository,
    home: &'a Home,
    refs: BTreeMap<String, CommitId>,
}

impl<'a> Ledger<'a> {
    /// Refuses a log that has lost a record.
    pub fn open(repository: &'a Repository, home: &'a Home) -> Result<Self, Error> {
        let mut ledger = Self::unchecked(repository, home);
        // Refs are not read at one instant, so another writer can look like a loss once.
        ledger.refresh().or_else(|_| ledger.refresh())?;
        Ok(ledger)
    }

    /// Puts back every record that this clone has seen, here and on `remote`.
    pub fn restore(
        repository: &'a Repository,
        home: &'a Home,
        remote: Option<&str>,
    ) -> Result<(), Error> {
        let mut ledger = Self::unchecked(repository, home);
        ledger.read_refs()?;
        for visibility in Visibility::ALL {
            if let Some(mark) = ledger.refs.get(&visibility.mark()).cloned() {
                ledger.absorb(visibility, &mark)?;
            }
        }
        let Some(remote) = remote else {
            return Ok(());
        };
        let theirs = ledger.ask(remote)?;
        if let Some(theirs) = &theirs {
            repository.fetch_commit(remote, theirs)?;
            ledger.absorb(Visibility::Shared, theirs)?;
        }
        ledger.send(remote, theirs.as_ref())
    }

    pub fn repository(&self) -> &'a Repository {
        self.repository
    }

    /// Where the shared log is.
    pub fn shared(&self) -> Option<&CommitId> {
        self.refs.get(SHARED_REF)
    }

    /// Whether this clone has ever recorded or fetched anything.
    pub fn is_in_use(&self) -> bool {
        !self.refs.is_empty()
    }

    /// What is filed under these trees, and the unfiled proofs of `commit`.
    pub fn about(&self, trees: &[String], commit: &CommitId) -> Result<Vec<Stored>, Error> {
        let directories: Vec<_> = trees.iter().map(|it| log::directory_of(it)).collect();
        let mut stored = self.read(&directories)?;
        stored.extend(self.unfiled(commit));
        Ok(stored)
    }

    /// What is filed under any tree. Its cost follows the size of the log.
    pub fn about_all(&self) -> Result<Vec<Stored>, Error> {
        self.read(&[log::TREES.to_owned()])
    }

    /// The proofs that [`keep_unfiled`] has kept.
    pub fn unfiled(&self, commit: &CommitId) -> impl Iterator<Item = Stored> + use<> {
        let files = fs::read_dir(unfiled_directory(self.home, commit));
        // A hidden one is the draft of a run that was killed.
        let is_kept = |it: &fs::DirEntry| !it.file_name().as_encoded_bytes().starts_with(b".");
        let files = files.into_iter().flatten().flatten().filter(is_kept);
        files.map(|file| Stored {
            name: file.file_name().to_string_lossy().into_owned(),
            visibility: Visibility::Local,
            envelope: Envelope::parse(&fs::read(file.path()).unwrap_or_default()),
        })
    }

    /// Every debt and settlement.
    pub fn debts(&self) -> Result<Vec<Stored>, Error> {
        self.read(&[log::DEBTS.to_owned()])
    }

    /// `envelope` holds `record`.
    pub fn append(
        &mut self,
        visibility: Visibility,
        record: &Record,
        envelope: &Envelope,
    ) -> Result<(), Error> {
        let repository = self.repository;
        let blob = repository.write_blob(envelope.to_json().as_bytes())?;
        let file = [(log::path_of(record, &blob), blob)];
        let message = format!(
            "{} of {}",
            record.body.noun(),
            short(record.commit.as_str())
        );
        self.advance(visibility, |ours| {
            repository.commit_blobs(ours.as_slice(), &file, &message)
        })
    }

    /// Adds the remote's records to the shared log.
    pub fn fetch(&mut self, remote: &str) -> Result<(), Error> {
        let theirs = self.ask(remote)?;
        self.receive(remote, theirs.as_ref())
    }

    /// As [`Self::fetch`], for a caller that has asked where the remote's log is.
    pub fn receive(&mut self, remote: &str, theirs: Option<&CommitId>) -> Result<(), Error> {
        let mark = self.mark_of(remote)?;
        let seen = self.refs.get(&mark).cloned();
        if let Some(theirs) = theirs.filter(|it| Some(*it) != seen.as_ref()) {
            self.repository.fetch_commit(remote, theirs)?;
        }
        self.refuse_loss(seen.as_ref(), theirs, "on the remote")?;
        if let Some(theirs) = theirs.filter(|it| Some(*it) != seen.as_ref()) {
            self.absorb(Visibility::Shared, theirs)?;
            self.remember(mark, theirs.clone());
        }
        Ok(())
    }

    /// Takes in the remote's records first, and again if another clone pushes meanwhile.
    pub fn push(&mut self, remote: &str) -> Result<(), Error> {
        let mut theirs = self.ask(remote)?;
        for _ in 1..ATTEMPTS {
            self.receive(remote, theirs.as_ref())?;
            let Err(error) = self.send(remote, theirs.as_ref()) else {
                return Ok(());
            };
            let before = std::mem::replace(&mut theirs, self.ask(remote)?);
            if theirs == before {
                return Err(error);
            }
        }
        Err(io::Error::other("the remote's log keeps moving").into())
    }

    /// Refuses `next` as the successor of the log at `last`, unless it has all of its records.
    pub fn refuse_loss(
        &self,
        last: Option<&CommitId>,
        next: Option<&CommitId>,
        place: &str,
    ) -> Result<(), Error> {
        let lost = last.map(|last| log::lost(self.repository, last, next));
        match lost.transpose()?.map_or(0, |it| it.len()) {
            0 => Ok(()),
            lost => Err(Error::Rewound {
                place: place.to_owned(),
                lost,
            }),
        }
    }

    fn unchecked(repository: &'a Repository, home: &'a Home) -> Self {
        Self {
            repository,
            home,
            refs: BTreeMap::new(),
        }
    }

    fn read_refs(&mut self) -> Result<(), GitError> {
        self.refs = self.repository.refs(&[SHARED_REF, PRIVATE_REFS])?;
        Ok(())
    }

    fn refresh(&mut self) -> Result<(), Error> {
        self.read_refs()?;
        Visibility::ALL.into_iter().try_for_each(|visibility| {
            let [mark, log] = [visibility.mark(), visibility.log()].map(|it| self.refs.get(&it));
            self.refuse_loss(mark, log, "in this clone")
        })
    }

    fn read(&self, directories: &[String]) -> Result<Vec<Stored>, Error> {
        let (mut stored, mut blobs) = (Vec::new(), self.repository.blobs());
        for visibility in Visibility::ALL {
            let Some(tip) = self.refs.get(&visibility.log()) else {
                continue;
            };
            for (path, blob) in self.repository.list(tip, directories)? {
                let name = path.file_name().trim_end_matches(".json");
                let content = blobs.read(&blob, MAX_RECORD_BYTES)?;
                let content = content.filter(|_| name == blob.as_str());
                stored.push(Stored {
                    name: name.to_owned(),
                    visibility,
                    envelope: content.and_then(|it| Envelope::parse(&it)),
                });
            }
        }
        Ok(stored)
    }

    fn ask(&self, remote: &str) -> Result<Option<CommitId>, GitError> {
        let mut advertised = self.repository.advertised(remote, &[SHARED_REF])?;
        Ok(advertised.refs.remove(SHARED_REF))
    }

    fn send(&mut self, remote: &str, theirs: Option<&CommitId>) -> Result<(), Error> {
        let ours = self.shared().cloned();
        if let Some(ours) = ours.filter(|it| Some(it) != theirs) {
            self.repository.push_ref(remote, &ours, SHARED_REF)?;
            self.remember(self.mark_of(remote)?, ours);
        }
        Ok(())
    }

    /// By address, so that a remote's name and its URL share one memory.
    fn mark_of(&self, remote: &str) -> Result<String, GitError> {
        let address = sha256(self.repository.address_of(remote)?.as_bytes());
        Ok(format!("{PRIVATE_REFS}/seen/remotes/{}", &address[..16]))
    }

    fn absorb(&mut self, visibility: Visibility, theirs: &CommitId) -> Result<(), Error> {
        let repository = self.repository;
        self.advance(visibility, |ours| log::union(repository, ours, theirs))
    }

    fn advance(
        &mut self,
        visibility: Visibility,
        next: impl Fn(Option<&CommitId>) -> Result<CommitId, GitError>,
    ) -> Result<(), Error> {
        let (name, mut attempt) = (visibility.log(), 0);
        loop {
            attempt += 1;
            let from = self.refs.get(&name);
            let to = next(from)?;
            match self.repository.swap_ref(&name, from, &to) {
                Ok(()) => {
                    self.refs.insert(name, to.clone());
                    self.remember(visibility.mark(), to);
                    return Ok(());
                }
                Err(error) if attempt == ATTEMPTS => return Err(error.into()),
                Err(_) => thread::sleep(Duration::from_millis(5) * attempt),
            }
            self.read_refs()?;
        }
    }

    /// If another process has moved the mark meanwhile, its memory is as good.
    fn remember(&mut self, mark: String, at: CommitId) {
        let from = self.refs.get(&mark);
        if self.repository.swap_ref(&mark, from, &at).is_ok() {
            self.refs.insert(mark, at);
        }
    }
}

fn unfiled_directory(home: &Home, commit: &CommitId) -> PathBuf {
    home.path().join(UNFILED).join(commit.as_str())
}

/// Keeps an unsigned proof outside the repository, for a user who has not asked for proofs. They
/// see no new ref, and can still approve what they have just checked.
pub fn keep_unfiled(home: &Home, record: &Record) -> Result<(), Error> {
    for old in fs::read_dir(home.directory(UNFILED)?)?.flatten() {
        let age = old.metadata().and_then(|it| it.modified()).ok();
        if age.and_then(|it| it.elapsed().ok()) > Some(UNFILED_KEPT_FOR) {
            let _ = fs::remove_dir_all(old.path());
        }
    }
    let envelope = Envelope::seal(record, None)?;
    let path = unfiled_directory(home, &record.commit).join(envelope.id());
    user_file::create(&path, envelope.to_json())?;
    Ok(())
}
