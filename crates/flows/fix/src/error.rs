use bumpgate_host::git::GitError;
use bumpgate_host::sandbox::Sandbox;

/// Why there is no outcome. Trouble with one package is part of the outcome instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Check(#[from] bumpgate_check::Error),
    #[error("no dependency file of {target} has `{package}`")]
    UnknownPackage { package: String, target: String },
    #[error("`{name}` is a package of both {first} and {second}")]
    Ambiguous {
        name: String,
        first: String,
        second: String,
    },
    #[error("`{0}` is not a version")]
    NotAVersion(String),
    #[error("there is no sandbox to run the package manager in: {0}")]
    NoSandbox(String),
}

impl Error {
    pub fn remedy(&self) -> Option<String> {
        Some(match self {
            Self::Check(error) => return error.remedy(),
            Self::UnknownPackage { .. } => {
                "check the spelling, commit the lockfile, or name another branch with --base"
                    .to_owned()
            }
            Self::Ambiguous { name, first, .. } => format!("say which, as in `{first}:{name}`"),
            Self::NotAVersion(_) => {
                "name one exact release, such as 4.1.0, and no range or tag".to_owned()
            }
            Self::NoSandbox(_) => format!(
                "{}; or pass --no-sandbox on a machine with nothing to lose",
                Sandbox::REMEDY
            ),
        })
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        Self::Check(error.into())
    }
}

/// Why one remedy came to nothing.
#[derive(Debug)]
pub(crate) enum Setback {
    /// Another remedy may do better.
    Rejected(String),
    /// The project breaks with it, as it would with a later release of the same line.
    Broken(String),
    /// The machine or a registry, which is no reason to try a bolder remedy.
    Obstructed(String),
    Fatal(Error),
}

impl<T: Into<Error>> From<T> for Setback {
    fn from(error: T) -> Self {
        Self::Fatal(error.into())
    }
}
