use std::io;

use bumpgate_host::git::GitError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Check(#[from] bumpgate_check::Error),
    #[error(transparent)]
    Forge(#[from] bumpgate_forge::Error),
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
            Self::Forge(error) => Some(error.remedy()),
            Self::Ledger(error) => error.remedy().map(str::to_owned),
        }
    }

    /// The next pull request would meet it too.
    pub(crate) fn stops_all_work(&self) -> bool {
        matches!(
            self,
            Self::Check(bumpgate_check::Error::Interrupted)
                | Self::Forge(bumpgate_forge::Error::RateLimited { .. })
        )
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        Self::Check(error.into())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Check(error.into())
    }
}

impl From<bumpgate_land::Error> for Error {
    fn from(error: bumpgate_land::Error) -> Self {
        bumpgate_check::Error::from(error).into()
    }
}

impl From<bumpgate_repair::Error> for Error {
    fn from(error: bumpgate_repair::Error) -> Self {
        match error {
            bumpgate_repair::Error::Check(error) => error.into(),
            other => Self::refused(other.to_string(), other.remedy().unwrap_or_default()),
        }
    }
}
