use std::fmt;
use std::str::FromStr;

use bumpgate_core::RepoPath;

const DIRECTORY: &str = "specs/";
const MAX_CHARS: usize = 64;

/// It is safe in a path, a branch's name, a shell command and YAML.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(String);

impl Name {
    pub fn of_path(path: &RepoPath) -> Option<Self> {
        stem_of(path)?.parse().ok()
    }

    /// As a commit's trailer gives it, which may be by its path.
    pub fn of_trailer(value: &str) -> Option<Self> {
        value
            .parse()
            .ok()
            .or_else(|| Self::of_path(&RepoPath::new(value)?))
    }

    pub fn path(&self) -> RepoPath {
        RepoPath::new(&format!("{DIRECTORY}{self}.md")).expect("a name is one part of a path")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub(crate) fn stem_of(path: &RepoPath) -> Option<&str> {
    let stem = path.as_str().strip_prefix(DIRECTORY)?.strip_suffix(".md")?;
    (!stem.contains('/') && !stem.eq_ignore_ascii_case("readme")).then_some(stem)
}

impl FromStr for Name {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_valid = name.len() <= MAX_CHARS
            && name.starts_with(|it: char| it.is_ascii_alphanumeric())
            && name
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
            && !name.eq_ignore_ascii_case("readme");
        is_valid.then(|| Self(name.to_owned())).ok_or_else(|| {
            format!(
                "a spec's name is up to {MAX_CHARS} letters, digits, `-` and `_`, and not README"
            )
        })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
