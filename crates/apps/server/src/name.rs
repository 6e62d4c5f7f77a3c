use std::fmt;
use std::str::FromStr;

use bumpgate_forge::Kind;
use serde::{Deserialize, Serialize};

const MAX_BYTES: usize = 200;

/// Such as `github:acme/app`. It is in lower case, since no forge tells the cases apart, and is
/// safe in an address and as a file's name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RepositoryName {
    kind: Kind,
    path: String,
}

impl RepositoryName {
    pub(crate) fn new(kind: Kind, path: &str) -> Option<Self> {
        let is_letter = |it: char| it.is_ascii_alphanumeric() || "-_.+".contains(it);
        let is_part = |it: &str| it.chars().all(is_letter) && !it.trim_matches('.').is_empty();
        let depth = path.split('/').count();
        let fits = path.len() <= MAX_BYTES && (depth == 2 || (depth > 2 && kind == Kind::Gitlab));
        let path = path.to_ascii_lowercase();
        (fits && path.split('/').all(is_part)).then_some(Self { kind, path })
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn directory(&self) -> String {
        self.to_string().replace([':', '/'], "~")
    }
}

impl fmt::Display for RepositoryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind.as_str(), self.path)
    }
}

impl FromStr for RepositoryName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once(':');
        let name = parts.and_then(|(kind, path)| Self::new(Kind::named(kind)?, path));
        name.ok_or_else(|| {
            format!("`{text}` is not a repository such as github:acme/app, gitlab:acme/app or gitea:acme/app")
        })
    }
}

impl TryFrom<String> for RepositoryName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<RepositoryName> for String {
    fn from(name: RepositoryName) -> Self {
        name.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_forge_or_its_directory() {
        for path in [
            "acme", "acme/..", "../x", "a//b", "a/b/c", "a/b?x", "a@h/b", "a/b~c", "a/é",
        ] {
            assert_eq!(RepositoryName::new(Kind::Gitea, path), None, "{path}");
        }
        let name: RepositoryName = "gitlab:Acme/Team/App".parse().unwrap();
        assert_eq!(name.directory(), "gitlab~acme~team~app");
    }
}
