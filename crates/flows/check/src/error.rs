use std::io;

use bumpgate_host::git::GitError;

/// Why there is no report. Trouble with the update itself is a finding or a gap instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("{place}, on {target}: {reason}")]
    Policy {
        /// The file and line.
        place: String,
        target: String,
        reason: String,
        /// The text of that line.
        source_line: Option<String>,
    },
    #[error("there is nothing to check: `{head}` changes no file that `{target}` has not changed")]
    NothingToCheck { target: String, head: String },
    #[error("a bare repository has no working tree to write the policy in")]
    NoWorkingTree,
    /// By a flow that builds on `check`.
    #[error("{reason}")]
    Refused { reason: String, remedy: String },
    #[error(transparent)]
    Io(io::Error),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn refused(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Refused {
            reason: reason.into(),
            remedy: remedy.into(),
        }
    }

    pub fn remedy(&self) -> Option<String> {
        Some(match self {
            Self::Git(error) => error.remedy().to_owned(),
            Self::Policy { target, source_line, .. } => {
                let line = source_line.as_ref().map_or("it".to_owned(), |line| format!("`{}`", line.trim()));
                format!("correct {line} and commit that to {target}, which the policy is read from")
            }
            Self::NothingToCheck { .. } => {
                "check out the update's branch and commit any edits, or pass --base HEAD~1 for the last commit".to_owned()
            }
            Self::NoWorkingTree => "run it in a clone".to_owned(),
            Self::Refused { remedy, .. } => remedy.clone(),
            Self::Io(_) | Self::Interrupted => return None,
        })
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::Interrupted => Self::Interrupted,
            _ => Self::Io(error),
        }
    }
}
