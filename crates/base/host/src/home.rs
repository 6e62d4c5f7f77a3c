use std::path::{Path, PathBuf};
use std::{env, io};

/// The directory that holds bumpgate's caches and state.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// `BUMPGATE_HOME`, else `bumpgate` in the user's cache directory.
    pub fn from_env() -> io::Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let path = variable("BUMPGATE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(Path::new(&variable("XDG_CACHE_HOME")?).join("bumpgate")))
            .or_else(|| Some(env::home_dir()?.join(".cache/bumpgate")))
            .ok_or_else(|| io::Error::other("there is no home directory: set BUMPGATE_HOME"))?;
        Ok(Self(std::path::absolute(path)?))
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A directory inside the home, created if need be.
    pub fn directory(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.0.join(name);
        fs_err::create_dir_all(&path)?;
        fs_err::canonicalize(path)
    }
}
