use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A normalised, `/`-separated path that cannot leave the repository. The root is empty.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(with = "String", title = "path", extend("pattern" = "^([^/]|$)"))]
pub struct RepoPath(String);

impl RepoPath {
    pub const fn root() -> Self {
        Self(String::new())
    }

    /// `None` when the path is absolute or climbs out of the repository.
    pub fn new(path: &str) -> Option<Self> {
        Self::root().join(path)
    }

    /// `None` when `relative` is absolute or climbs out of the repository.
    pub fn join(&self, relative: &str) -> Option<Self> {
        if relative.starts_with('/') {
            return None;
        }
        let mut path = String::with_capacity(self.0.len() + 1 + relative.len());
        path.push_str(&self.0);
        for part in relative.split('/') {
            match part {
                "" | "." => {}
                ".." if path.is_empty() => return None,
                ".." => path.truncate(path.rfind('/').unwrap_or(0)),
                name => {
                    if !path.is_empty() {
                        path.push('/');
                    }
                    path.push_str(name);
                }
            }
        }
        Some(Self(path))
    }

    /// The path of a well-known file in this directory.
    pub fn child(&self, name: &'static str) -> Self {
        self.join(name).expect("a well-known name is relative")
    }

    /// The directory that holds this path. The root is its own parent.
    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.rfind('/').unwrap_or(0)].to_owned())
    }

    /// This path, then each directory above it, ending with the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), |path| {
            (!path.is_root()).then(|| path.parent())
        })
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub fn extension(&self) -> Option<&str> {
        Some(self.file_name().rsplit_once('.')?.1)
    }

    /// The rest of this path below `directory`, if it lies there.
    pub fn below(&self, directory: &Self) -> Option<&str> {
        match self.0.strip_prefix(&directory.0)? {
            rest if rest.is_empty() || directory.is_root() => Some(rest),
            rest => rest.strip_prefix('/'),
        }
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for RepoPath {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        Self::new(&path).ok_or_else(|| format!("`{path}` is not a path inside the repository"))
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.is_root() { "." } else { &self.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_normalised_and_cannot_escape() {
        assert_eq!(RepoPath::new("./a//b/../c/").unwrap().as_str(), "a/c");
        assert_eq!(RepoPath::new("a/../.."), None);
        assert_eq!(RepoPath::new("/etc/passwd"), None);
    }

    #[test]
    fn below_respects_directory_boundaries() {
        let path = RepoPath::new("api-v2/go.mod").unwrap();
        assert_eq!(path.below(&RepoPath::new("api").unwrap()), None);
        assert_eq!(path.below(&path.parent()), Some("go.mod"));
        assert_eq!(path.below(&RepoPath::root()), Some("api-v2/go.mod"));
    }
}
