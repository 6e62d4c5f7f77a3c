//! The `[tracker]` section of the policy.

use std::collections::BTreeMap;

use bumpgate_host::grants::Reference;
use serde::Deserialize;
use url::Url;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub forge_issues: bool,
    pub held_updates: bool,
    pub jira: Option<JiraSettings>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            forge_issues: false,
            held_updates: true,
            jira: None,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JiraSettings {
    pub(crate) url: Address,
    pub(crate) email: String,
    pub(crate) token: Reference,
    pub(crate) project: Word,
    pub(crate) label: Word,
    pub(crate) issue_type: Option<String>,
    #[serde(default)]
    statuses: BTreeMap<Phase, String>,
    #[serde(default)]
    pub confluence: bool,
}

impl JiraSettings {
    /// The name in Jira's workflow for one of bumpgate's words, if the policy gives one.
    pub fn status_for(&self, word: &str) -> Option<&str> {
        let found = self.statuses.iter().find(|it| it.0.0 == word);
        found.map(|it| it.1.as_str())
    }

    /// It names the repository in a project that several share.
    pub fn label(&self) -> &str {
        &self.label.0
    }

    pub fn project(&self) -> &str {
        &self.project.0
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Phase(String);

impl TryFrom<String> for Phase {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        const WORDS: [&str; 7] = [
            "draft", "ready", "blocked", "merged", "shipped", "held", "closed",
        ];
        if WORDS.contains(&&*word) {
            return Ok(Self(word));
        }
        Err(format!("`{word}` is not one of {}", WORDS.join(", ")))
    }
}

/// It needs no escape in JQL or in an address.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Word(pub(crate) String);

impl TryFrom<String> for Word {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_letter = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
        if text.starts_with(char::is_alphanumeric) && text.chars().all(is_letter) {
            return Ok(Self(text));
        }
        Err("it takes only letters, digits, `-`, `_` and `.`".to_owned())
    }
}

/// With a slash at its end.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Address(pub(crate) Url);

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))).ok();
        let url = url.filter(|it| {
            matches!(it.scheme(), "https" | "http")
                && it.as_str() == it.origin().ascii_serialization() + it.path()
        });
        url.map(Self)
            .ok_or("it is not an address such as https://team.example, with no login in it")
    }
}
