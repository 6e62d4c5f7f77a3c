//! The `[tracker]` section of the policy.

use std::collections::BTreeMap;

use bumpgate_host::grants::Reference;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

const PHASES: [&str; 7] = [
    "draft", "ready", "blocked", "merged", "shipped", "held", "closed",
];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Mirrors to the issues of the repository's forge.
    pub forge_issues: bool,
    /// Mirrors held updates as well as specs.
    pub held_updates: bool,
    /// Mirrors to a project of Jira Cloud.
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

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JiraSettings {
    /// The site's address, with no login in it.
    pub(crate) url: Address,
    /// The account that bumpgate acts as.
    pub(crate) email: String,
    /// That account's API token, as `env:NAME` or `file:PATH`.
    pub(crate) token: Reference,
    /// The project's key.
    pub(crate) project: Word,
    /// Names this repository, in a project that several share.
    pub(crate) label: Word,
    /// The type of the issues that it creates.
    #[serde(default = "task")]
    pub(crate) issue_type: String,
    /// The status in Jira's workflow for each of bumpgate's states.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>", extend("propertyNames" = { "enum": PHASES }))]
    statuses: BTreeMap<Phase, String>,
    /// Also drafts specs from pages of Confluence.
    #[serde(default)]
    pub confluence: bool,
}

fn task() -> String {
    "Task".to_owned()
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
        if PHASES.contains(&&*word) {
            return Ok(Self(word));
        }
        Err(format!("`{word}` is not one of {}", PHASES.join(", ")))
    }
}

/// It needs no escape in JQL or in an address.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("pattern" = "^[A-Za-z0-9][A-Za-z0-9._-]*$"))]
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
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", title = "URL", extend("pattern" = "^https?://."))]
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
