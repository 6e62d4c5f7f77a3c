use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, io};

use crate::Network;
use crate::caches::{self, Leases};

/// The directory that holds bumpgate's caches and state.
#[derive(Clone, Debug)]
pub struct Home {
    path: PathBuf,
    leases: Arc<Leases>,
}

impl Home {
    /// `BUMPGATE_HOME`, else `bumpgate` in the user's cache directory.
    pub fn from_env() -> io::Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let path = variable("BUMPGATE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(Path::new(&variable("XDG_CACHE_HOME")?).join("bumpgate")))
            .or_else(|| Some(env::home_dir()?.join(".cache/bumpgate")))
            .ok_or_else(|| io::Error::other("there is no home directory: set BUMPGATE_HOME"))?;
        Ok(Self::at(std::path::absolute(path)?))
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            leases: Arc::default(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A directory inside the home, created if need be.
    ///
    /// One in a download cache is safe from pruning while this value or a clone of it lives.
    pub fn directory(&self, name: &str) -> io::Result<PathBuf> {
        self.leases.take(&self.path, name);
        let path = self.path.join(name);
        fs_err::create_dir_all(&path)?;
        fs_err::canonicalize(path)
    }

    /// Removes the old download caches that no run has open, unless they cannot be fetched again.
    pub fn prune(&self, network: Network) {
        if network != Network::Offline {
            caches::prune(&self.path, SystemTime::now());
        }
    }
}
