use std::io;

use bumpgate_host::git::GitError;

/// Why nothing was recorded or decided. For the guard, each of them is a refusal.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Check(#[from] bumpgate_check::Error),
    #[error(transparent)]
    Ledger(#[from] bumpgate_ledger::Error),
}

impl Error {
    pub(crate) fn refused(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        bumpgate_check::Error::refused(reason, remedy).into()
    }

    pub fn remedy(&self) -> Option<String> {
        match self {
            Self::Check(error) => error.remedy(),
            Self::Ledger(error) => error.remedy().map(str::to_owned),
        }
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        Self::Ledger(error.into())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Ledger(error.into())
    }
}
