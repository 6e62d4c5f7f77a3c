//! The checkout whose policy says what to watch, and what that policy may reach.

use std::io;
use std::path::{Path, PathBuf};

use bumpgate_host::grants::{Denied, Reach, Reference};
use bumpgate_host::http::Addresses;
use bumpgate_watchlist::Watchlist;
use serde::Deserialize;

use crate::{Error, Setting};

const POLICY_FILE: &str = "bumpgate.toml";

pub(crate) struct Project<'a> {
    pub(crate) root: PathBuf,
    pub(crate) watchlist: Watchlist,
    reach: &'a Reach,
}

impl<'a> Project<'a> {
    /// From the working tree, since no update is judged here.
    pub(crate) fn open(setting: Setting<'a>) -> Result<Self, Error> {
        let start = fs_err::canonicalize(setting.directory)?;
        let top = start.ancestors().find(|it| it.join(".git").exists());
        let root = top.unwrap_or(&start).to_owned();
        let path = root.join(POLICY_FILE);
        if path.is_symlink() {
            (setting.reach.admit_path(&path)).map_err(io::Error::other)?;
        }
        let watchlist = match fs_err::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Watchlist::default(),
            bytes => parse(&encoding_rs::UTF_8.decode(&bytes?).0)?,
        };
        if watchlist.categories.is_empty() {
            return Err(Error::NothingWatched(path));
        }
        Ok(Self {
            root,
            watchlist,
            reach: setting.reach,
        })
    }

    pub(crate) fn readable(&self, path: &Path) -> Result<PathBuf, Denied> {
        let path = self.root.join(path);
        self.reach.admit_path(&path).map(|()| path)
    }

    /// A file that is not there yet is judged by its directory.
    pub(crate) fn writable(&self, path: &Path) -> Result<PathBuf, Denied> {
        let path = self.root.join(path);
        let directory = path.parent().unwrap_or(&path);
        self.reach.admit_path(directory)?;
        if path.symlink_metadata().is_ok() {
            self.reach.admit_path(&path)?;
        }
        Ok(path)
    }

    pub(crate) fn secret(&self, reference: &Reference) -> Result<String, Denied> {
        match reference {
            Reference::File(path) => Reference::File(self.root.join(path)).resolve(self.reach),
            Reference::Variable(_) => reference.resolve(self.reach),
        }
    }

    /// Where its sinks and models may be.
    pub(crate) fn addresses(&self) -> Addresses {
        match self.reach.admit_network() {
            Ok(()) => Addresses::Any,
            Err(_) => Addresses::Public,
        }
    }
}

/// The other sections are for `check` to judge.
fn parse(text: &str) -> Result<Watchlist, Error> {
    #[derive(Deserialize)]
    struct Policy {
        #[serde(default)]
        watch: Watchlist,
    }
    let policy = toml::from_str::<Policy>(text).map_err(|error| {
        let line = error.span().map(|it| text[..it.start].split('\n').count());
        Error::Policy {
            place: line.map_or(POLICY_FILE.to_owned(), |it| format!("{POLICY_FILE}:{it}")),
            reason: error.message().trim().to_owned(),
        }
    });
    Ok(policy?.watch)
}
