use std::path::PathBuf;
use std::{fmt, io};

use bumpgate_host::http;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is damaged: {reason}", path.display())]
    Damaged { path: PathBuf, reason: &'static str },
    #[error("{} is in format {found}, and this bumpgate reads format {expected}", path.display())]
    OtherFormat {
        path: PathBuf,
        found: u64,
        expected: u64,
    },
    /// A file or a reply that is not what its place promises.
    #[error("{origin}: {reason}")]
    Invalid { origin: String, reason: String },
    #[error("{0} holds no advisories in OSV's layout")]
    NothingToImport(String),
    #[error("{variable} is not {expected}")]
    Setting {
        variable: &'static str,
        expected: &'static str,
    },
    #[error(transparent)]
    Http(#[from] http::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn invalid(origin: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self::Invalid {
            origin: origin.to_string(),
            reason: reason.to_string(),
        }
    }

    pub fn next_step(&self) -> &'static str {
        match self {
            Self::Damaged { .. } | Self::OtherFormat { .. } => {
                "rebuild it with `bumpgate db update` or `bumpgate db import DIR`"
            }
            Self::Invalid { .. } => "correct it, or download it again",
            Self::NothingToImport(_) => {
                "name the directory that holds `npm/all.zip`, `npm/<ID>.json` or the like"
            }
            Self::Setting { .. } => "correct the variable, or unset it",
            Self::Http(_) => "check the connection, or use `bumpgate db import DIR`",
            Self::Io(_) => "check the path and its permissions",
        }
    }
}
