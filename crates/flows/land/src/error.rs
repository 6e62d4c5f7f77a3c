use std::io;

use bumpgate_host::git::GitError;

/// Why there is no result. Trouble with one branch is a finding on that branch instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Check(#[from] bumpgate_check::Error),
    #[error("there is no local branch `{0}` to land on")]
    NoTarget(String),
}

impl Error {
    pub fn remedy(&self) -> Option<String> {
        match self {
            Self::Check(error) => error.remedy(),
            Self::NoTarget(name) => Some(format!(
                "name a local branch with --into, or make it with `git branch {name} origin/{name}`"
            )),
        }
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        // Ctrl-C reaches git too, which then fails.
        Self::Check(match bumpgate_host::interrupt::check() {
            Ok(()) => error.into(),
            Err(_) => bumpgate_check::Error::Interrupted,
        })
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Check(error.into())
    }
}

/// For the flows that build on this one.
impl From<Error> for bumpgate_check::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Check(error) => error,
            Error::NoTarget(_) => {
                Self::refused(error.to_string(), error.remedy().unwrap_or_default())
            }
        }
    }
}
