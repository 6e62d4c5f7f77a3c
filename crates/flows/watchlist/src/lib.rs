//! The `[watch]` section of the policy, and the OPML files that it may name.

mod decode;
pub mod opml;
mod sink;
mod source;

use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::path::PathBuf;

use bumpgate_core::Severity;
use bumpgate_host::grants::Reference;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

pub use crate::decode::decode;
pub use crate::sink::Sink;
pub use crate::source::{Address, Css, Page, Source};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Watchlist {
    /// Checkouts whose lockfiles are watched, besides the one that holds the policy.
    pub repositories: Vec<PathBuf>,
    /// Leaves out advisories that are scored lower. Malware, exploited flaws and unscored
    /// advisories always count.
    #[serde(deserialize_with = "severity")]
    #[schemars(with = "String", extend("enum" = Severity::ALL.map(Severity::as_str)))]
    pub min_severity: Option<Severity>,
    /// The first that answers writes the digest. With none, it is a plain list.
    pub models: Vec<Model>,
    /// Each has its own feeds, queue and digest.
    pub categories: BTreeMap<String, Category>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The model, as the endpoint names it.
    pub name: String,
    /// What comes before the model's routes, such as `https://llm.example/v1`.
    pub endpoint: Address,
    /// What the endpoint speaks.
    #[serde(default)]
    pub protocol: Protocol,
    /// Its key, as `env:NAME` or `file:PATH`.
    pub key: Option<Reference>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    OpenAi,
    Anthropic,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Category {
    /// The digest's heading, in place of the category's name.
    pub title: Option<String>,
    /// The addresses of RSS, Atom, RDF and JSON feeds, and tables for pages and OPML files.
    pub feeds: Vec<Source>,
    /// Where the digest goes.
    pub sinks: Vec<Sink>,
    /// Whether the repositories' advisories are queued here.
    pub advisories: bool,
    /// Whether each new item's link is requested, to learn where it redirects.
    pub follow_links: bool,
    /// Tells the model who reads the digest, and what matters to them.
    pub brief: Option<String>,
    /// The language that the model writes in, in place of English.
    pub language: Option<String>,
    /// The most stories in one digest.
    pub max_stories: NonZeroU8,
    /// A new feed's items are queued back to this many days before its newest.
    pub backlog_days: u16,
    /// Warns when no story was delivered for this many days; 0 for never.
    pub silence_days: u16,
    /// Warns when a feed, or a repository's check, has failed for this many days; 0 for never.
    pub dead_days: u16,
    /// Warns when a feed answers and has had nothing new for this many days; 0 for never.
    pub frozen_days: u16,
}

impl Default for Category {
    fn default() -> Self {
        Self {
            title: None,
            feeds: Vec::new(),
            sinks: Vec::new(),
            advisories: true,
            follow_links: true,
            brief: None,
            language: None,
            max_stories: const { NonZeroU8::new(20).expect("it is not zero") },
            backlog_days: 14,
            silence_days: 7,
            dead_days: 3,
            frozen_days: 60,
        }
    }
}

fn severity<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Severity>, D::Error> {
    let word = String::deserialize(input)?;
    word.parse().map(Some).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line and the message of the error, for a category with this on its third line.
    fn mistake(line: &str) -> (usize, String) {
        let text = format!("[categories.news]\ntitle = 'News'\n{line}\n");
        let error = toml::from_str::<Watchlist>(&text).unwrap_err();
        let before = &text[..error.span().unwrap().start];
        (before.matches('\n').count() + 1, error.message().to_owned())
    }

    #[test]
    fn each_mistake_is_named_on_its_line() {
        for (text, line, words) in [
            ("feed = []", 3, "unknown field `feed`"),
            ("max_stories = 0", 3, "nonzero"),
            ("feeds = [\n'https://a.example',\n'file:///a']", 5, "http"),
            ("feeds = ['https://me:pw@a.example']", 3, "login"),
            ("feeds = [\n{ page = 'https://a.example' }]", 4, "`items`"),
            (
                "feeds = [{ page = 'https://a.example', items = 'a[' }]",
                3,
                "CSS",
            ),
            ("feeds = [{ opml = 'a.opml', items = 'a' }]", 3, "`opml`"),
            ("feeds = [{ url = 'https://a.example' }]", 3, "`url`"),
            ("sinks = [{ kind = 'irc' }]", 3, "`slack`"),
            (
                "sinks = [{ kind = 'slack', url = 'https://a.example' }]",
                3,
                "env:NAME",
            ),
            (
                "sinks = [{ kind = 'html', path = 'a' },\n{ kind = 'html' }]",
                4,
                "`path`",
            ),
            (
                "sinks = [{ kind = 'teams', url = 'env:A', max_bytes = 5 }]",
                3,
                "1000",
            ),
        ] {
            let (found, message) = mistake(text);
            assert!(
                found == line && message.contains(words),
                "{text}: {found}: {message}"
            );
        }
    }
}
