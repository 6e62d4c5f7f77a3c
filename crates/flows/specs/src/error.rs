use std::io;

use bumpgate_host::git::GitError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Proof(#[from] bumpgate_proof::Error),
    #[error(transparent)]
    Forge(#[from] bumpgate_forge::Error),
    #[error(transparent)]
    Tracker(#[from] bumpgate_tracker::Error),
}

impl Error {
    pub(crate) fn refused(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        bumpgate_check::Error::refused(reason, remedy).into()
    }

    pub fn remedy(&self) -> Option<String> {
        match self {
            Self::Proof(error) => error.remedy(),
            Self::Forge(error) => Some(error.remedy()),
            Self::Tracker(error) => Some(error.remedy().to_owned()),
        }
    }
}

impl From<bumpgate_check::Error> for Error {
    fn from(error: bumpgate_check::Error) -> Self {
        Self::Proof(error.into())
    }
}

impl From<bumpgate_ledger::Error> for Error {
    fn from(error: bumpgate_ledger::Error) -> Self {
        Self::Proof(error.into())
    }
}

impl From<bumpgate_land::Error> for Error {
    fn from(error: bumpgate_land::Error) -> Self {
        bumpgate_check::Error::from(error).into()
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        bumpgate_check::Error::from(error).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        bumpgate_check::Error::from(error).into()
    }
}
