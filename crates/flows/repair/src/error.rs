use std::io;
use std::path::PathBuf;

use bumpgate_core::RepoPath;
use bumpgate_host::git::GitError;

/// Why there is no report. The branch is as it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Check(#[from] bumpgate_check::Error),
    #[error("`{0}` is not a local branch, so a repair has nowhere to go")]
    NotABranch(String),
    #[error("the working tree has uncommitted changes, such as in {0}")]
    Uncommitted(RepoPath),
    #[error("the repair is proved, but `{branch}` could not be moved to it: {cause}")]
    NotMoved {
        branch: String,
        stored: PathBuf,
        cause: GitError,
    },
}

impl Error {
    pub fn remedy(&self) -> Option<String> {
        Some(match self {
            Self::Check(error) => return error.remedy(),
            Self::NotABranch(_) => "check out the update's branch, or pass --dry-run".to_owned(),
            Self::Uncommitted(_) => "commit or stash them, or pass --dry-run".to_owned(),
            Self::NotMoved { stored, .. } => format!(
                "run the repair again, which starts from the patch in {}",
                stored.display()
            ),
        })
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
