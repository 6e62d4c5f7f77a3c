use std::io;
use std::path::PathBuf;

use bumpgate_host::git::GitError;

/// Why a run has no summary. Trouble with one feed, model or sink is in the summary instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{place}: {reason}")]
    Policy {
        /// The file and line.
        place: String,
        reason: String,
    },
    #[error("{0} has no category to watch")]
    NothingWatched(PathBuf),
    #[error("the policy has no category `{0}`")]
    UnknownCategory(String),
    #[error("the state cannot be used: {0}")]
    State(#[from] rusqlite::Error),
    #[error("the state has format {0}, which this bumpgate does not know")]
    Format(u32),
    #[error("`{0}` is not a ref that holds only the state of `watch`")]
    ForeignRef(String),
    #[error("the repository has no remote to keep the state on")]
    NoRemote,
    #[error("another digest has taken over, and sends what is left")]
    Superseded,
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub fn remedy(&self) -> Option<&'static str> {
        Some(match self {
            Self::Policy { .. } => "correct it; docs/policy-keys.md lists the keys",
            Self::NothingWatched(_) => {
                "add a table such as [watch.categories.security], with `feeds` and `sinks`"
            }
            Self::UnknownCategory(_) => "name one of the tables under [watch.categories]",
            Self::State(_) => "if it is damaged, restore it, or remove it to start afresh",
            Self::Format(_) => "upgrade bumpgate",
            Self::ForeignRef(_) => "name a whole ref that nothing else uses, or leave the name out",
            Self::NoRemote => "add one, or use --state-dir",
            Self::Git(GitError::Unreachable { .. }) => {
                "see that this clone may fetch from its remote, and push to the state's ref"
            }
            Self::Git(error) => error.remedy(),
            Self::Superseded | Self::Io(_) => return None,
        })
    }
}
