use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::RepoPath;

/// `*` stays within a directory and `**` crosses them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", title = "pattern")]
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
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // A path as Windows writes it would be read as escapes, and match nothing.
        let mut escaped = text.split('\\').skip(1);
        if escaped.any(|it| !it.starts_with(['[', ']', '{', '}', '?'])) {
            return Err(format!(
                "`{text}` has a backslash: write `/` between directories"
            ));
        }
        let glob = GlobBuilder::new(text.trim_start_matches("./").trim_matches('/'))
            .literal_separator(true)
            .build()
            .map_err(|error| error.to_string())?;
        Ok(Self(glob.compile_matcher()))
    }
}
