use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use crate::RepoPath;

/// `*` stays within a directory and `**` crosses them.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct PathPattern(GlobMatcher);

impl PathPattern {
    /// A pattern that matches a directory covers what is in it.
    pub fn covers(&self, path: &RepoPath) -> bool {
        path.ancestors().any(|it| self.0.is_match(it.as_str()))
    }

    pub fn as_str(&self) -> &str {
        self.0.glob().glob()
    }
}

impl TryFrom<String> for PathPattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, globset::Error> {
        let glob = GlobBuilder::new(text.trim_start_matches("./").trim_matches('/'))
            .literal_separator(true)
            .build()?;
        Ok(Self(glob.compile_matcher()))
    }
}
