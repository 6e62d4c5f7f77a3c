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
use serde::{Deserialize, Deserializer, de};

pub use crate::decode::decode;
pub use crate::sink::Sink;
pub use crate::source::{Address, Css, Page, Source};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Watchlist {
    /// Checkouts whose lockfiles are watched, besides the one that holds the policy.
    pub repositories: Vec<PathBuf>,
    #[serde(deserialize_with = "severity")]
    pub min_severity: Option<Severity>,
    /// The first that answers writes the digest.
    pub models: Vec<Model>,
    pub categories: BTreeMap<String, Category>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub name: String,
    pub endpoint: Address,
    #[serde(default)]
    pub protocol: Protocol,
    pub key: Option<Reference>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    OpenAi,
    Anthropic,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Category {
    pub title: Option<String>,
    pub feeds: Vec<Source>,
    pub sinks: Vec<Sink>,
    /// Whether the repositories' advisories are queued here.
    pub advisories: bool,
    /// Whether each new item's link is requested, to learn where it redirects.
    pub follow_links: bool,
    pub brief: Option<String>,
    pub language: Option<String>,
    pub max_stories: NonZeroU8,
    /// A new feed's items are queued back to this long before its newest.
    pub backlog_days: u16,
    /// For these three, 0 means no warning.
    pub silence_days: u16,
    pub dead_days: u16,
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
