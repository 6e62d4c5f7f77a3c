//! What a repository's policy may reach on this machine, and its references to secrets.

use std::path::{Path, PathBuf};
use std::{env, fmt, io};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Holds [`Grants`] as JSON. A server sets it for each job.
pub const GRANTS_VARIABLE: &str = "BUMPGATE_GRANTS";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grants {
    pub variables: Vec<String>,
    /// A directory stands for what is in it.
    pub paths: Vec<PathBuf>,
    /// Whether dependency code may be given the machine's network.
    pub network: bool,
}

/// Whose machine this is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// That of the people who wrote the policy.
    Everything,
    Only(Grants),
}

#[derive(Debug, thiserror::Error)]
pub enum Denied {
    #[error("the server's operator has not granted {0} to this repository")]
    NotGranted(String),
    #[error("the variable {0} is not set")]
    Unset(String),
    #[error("{0} is empty")]
    Empty(PathBuf),
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

impl Reach {
    /// Grants that cannot be read grant nothing.
    pub fn from_env() -> Self {
        env::var_os(GRANTS_VARIABLE).map_or(Self::Everything, |json| {
            Self::Only(serde_json::from_slice(json.as_encoded_bytes()).unwrap_or_default())
        })
    }

    fn admit(&self, what: String, is_granted: impl FnOnce(&Grants) -> bool) -> Result<(), Denied> {
        match self {
            Self::Only(grants) if !is_granted(grants) => Err(Denied::NotGranted(what)),
            _ => Ok(()),
        }
    }

    pub fn admit_variable(&self, name: &str) -> Result<(), Denied> {
        self.admit(format!("the variable {name}"), |grants| {
            grants.variables.iter().any(|it| it == name)
        })
    }

    /// By where the path really leads. One that leads nowhere is refused like any other, so that
    /// a policy cannot probe the machine.
    pub fn admit_path(&self, path: &Path) -> Result<(), Denied> {
        self.admit(path.display().to_string(), |grants| {
            let mut granted = grants.paths.iter().filter_map(|it| it.canonicalize().ok());
            let real = path.canonicalize();
            real.is_ok_and(|real| granted.any(|it| real.starts_with(it)))
        })
    }

    pub fn admit_network(&self) -> Result<(), Denied> {
        self.admit("the network".to_owned(), |grants| grants.network)
    }
}

/// `env:NAME` or `file:PATH`. A secret is never written in a policy.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", title = "reference", extend("pattern" = "^(env|file):."))]
pub enum Reference {
    Variable(String),
    File(PathBuf),
}

impl Reference {
    /// Without the white space around it, which an editor or `echo` adds.
    pub fn resolve(&self, reach: &Reach) -> Result<String, Denied> {
        let (text, if_blank) = match self {
            Self::Variable(name) => {
                reach.admit_variable(name)?;
                let value = env::var(name).unwrap_or_default();
                (value, Denied::Unset(name.clone()))
            }
            Self::File(path) => {
                reach.admit_path(path)?;
                (fs_err::read_to_string(path)?, Denied::Empty(path.clone()))
            }
        };
        match text.trim_start_matches('\u{feff}').trim() {
            "" => Err(if_blank),
            secret => Ok(secret.to_owned()),
        }
    }
}

impl TryFrom<String> for Reference {
    type Error = &'static str;

    /// The error leaves the text out, since that may be the secret itself.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.split_once(':') {
            Some(("env", name)) if !name.is_empty() => Ok(Self::Variable(name.to_owned())),
            Some(("file", path)) if !path.is_empty() => Ok(Self::File(path.into())),
            _ => Err("a secret is written as a reference: `env:NAME` or `file:PATH`"),
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "env:{name}"),
            Self::File(path) => write!(f, "file:{}", path.display()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(text: String, reach: &Reach) -> Result<String, Denied> {
        Reference::try_from(text).unwrap().resolve(reach)
    }

    #[test]
    fn a_reference_reaches_only_what_was_granted() {
        let root = tempfile::tempdir().unwrap();
        let (granted, other) = (root.path().join("granted"), root.path().join("other"));
        fs_err::create_dir(&granted).unwrap();
        fs_err::write(granted.join("hook"), "\u{feff}ours\r\n").unwrap();
        fs_err::write(&other, "theirs").unwrap();
        std::os::unix::fs::symlink(&other, granted.join("link")).unwrap();
        let reach = Reach::Only(Grants {
            variables: vec!["CARGO_PKG_NAME".to_owned()],
            paths: vec![granted.clone()],
            network: false,
        });
        let file = |name| resolve(format!("file:{}", granted.join(name).display()), &reach);

        assert_eq!(file("hook").unwrap(), "ours");
        for name in ["link", "../other", "../absent"] {
            assert!(matches!(file(name), Err(Denied::NotGranted(_))), "{name}");
        }
        assert!(resolve("env:CARGO_PKG_NAME".to_owned(), &reach).is_ok());
        assert!(resolve("env:PATH".to_owned(), &reach).is_err());
        assert!(resolve("env:PATH".to_owned(), &Reach::Everything).is_ok());
        assert!(reach.admit_network().is_err());
    }

    #[test]
    fn a_secret_itself_is_no_reference() {
        assert!(Reference::try_from("https://chat.example/hook".to_owned()).is_err());
    }
}
