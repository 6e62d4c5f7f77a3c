use std::fmt::Display;
use std::io;

use bumpgate_core::ReadError;
use bumpgate_host::http::{self, Failure};

use crate::Digest;

/// Why a registry gave no answer. No message holds a credential.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{origin}: {reason}")]
    Settings { origin: String, reason: String },
    /// The registry answered, and does not have it.
    #[error("{0} is not in the registry")]
    NotFound(String),
    /// The registry wants credentials, or other ones.
    #[error("{0}")]
    Denied(String),
    /// The network setting forbids the request, and nothing is cached.
    #[error("{0}")]
    Offline(String),
    #[error("{0}")]
    Outage(String),
    #[error("{address} sent a reply that cannot be used: {reason}")]
    Malformed { address: String, reason: String },
    #[error("{archive} has the hash {actual}, not {expected}")]
    HashDiffers {
        archive: String,
        expected: String,
        actual: String,
    },
    /// Nothing says which content would be installed, or it is kept where bumpgate cannot read.
    #[error("{0}")]
    Unfetchable(String),
    #[error("{0}")]
    Cache(String),
}

impl Error {
    pub(crate) fn settings(origin: impl Display, reason: impl Display) -> Self {
        Self::Settings {
            origin: origin.to_string(),
            reason: reason.to_string(),
        }
    }

    pub(crate) fn malformed(url: &url::Url, reason: impl Display) -> Self {
        Self::Malformed {
            address: crate::client::printable(url),
            reason: reason.to_string(),
        }
    }

    pub(crate) fn hash_differs(archive: String, expected: &Digest, actual: &Digest) -> Self {
        Self::HashDiffers {
            archive,
            expected: expected.to_string(),
            actual: actual.to_string(),
        }
    }

    pub fn next_step(&self) -> &'static str {
        match self {
            Self::Settings { .. } => "correct the package manager's settings",
            Self::NotFound(_) => {
                "check the name, the version and the configured registry, and why the release \
                 would have been removed"
            }
            Self::Denied(_) => "give the package manager, or git, credentials for this host",
            Self::Offline(_) => "run once with the network allowed, to fill the cache",
            Self::Outage(_) => "run again when the registry answers",
            Self::Malformed { .. } => "check that the configured address is a package registry",
            Self::HashDiffers { .. } => "do not install it: find out which side was altered",
            Self::Unfetchable(_) => {
                "pin it to a published version or a commit, or review it yourself"
            }
            Self::Cache(_) => "check that BUMPGATE_HOME can be written",
        }
    }
}

impl From<http::Error> for Error {
    fn from(error: http::Error) -> Self {
        match error.failure {
            Failure::Status {
                code: 404 | 410 | 451,
                ..
            } => Self::NotFound(error.address),
            Failure::Status {
                code: 401 | 403, ..
            } => Self::Denied(error.to_string()),
            Failure::Forbidden(_) => Self::Offline(error.to_string()),
            Failure::TooLarge(_) => Self::Malformed {
                reason: error.failure.to_string(),
                address: error.address,
            },
            _ => Self::Outage(error.to_string()),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Cache(error.to_string())
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::settings(error.path, error.reason)
    }
}

/// Tells "the registry does not have it" from a failure to ask.
pub(crate) fn found<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::NotFound(_)) => Ok(None),
        other => other.map(Some),
    }
}
