use std::fmt;

use bumpgate_report::printable;
use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// The same for every attempt to send it, and for no other message.
    pub id: String,
    /// It heads each part.
    pub title: String,
    pub blocks: Vec<Block>,
}

/// Lines that stay in one part if they fit.
pub type Block = Vec<Line>;
pub type Line = Vec<Span>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    Text(String),
    Strong(String),
    /// Something to copy, such as a command.
    Code(String),
    Link(String, Link),
}

impl Span {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub(crate) fn words_mut(&mut self) -> &mut String {
        let (Self::Text(words) | Self::Strong(words) | Self::Code(words) | Self::Link(words, _)) =
            self;
        words
    }
}

/// An HTTP or HTTPS address that no sink's markup can end early.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Link(String);

impl Link {
    /// With this, a link and a few words fit the smallest service's message.
    const MAX_BYTES: usize = 1500;

    /// `None` for another scheme, and for a login, which can pose as another host.
    pub fn new(url: &Url) -> Option<Self> {
        let is_web = matches!(url.scheme(), "http" | "https");
        let has_login = !url.username().is_empty() || url.password().is_some();
        let text = (url.as_str().replace('|', "%7C"))
            .replace('\\', "%5C")
            .replace('`', "%60");
        (is_web && !has_login && text.len() <= Self::MAX_BYTES).then_some(Self(text))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Link {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok();
        url.as_ref().and_then(Self::new).ok_or("not a web address")
    }
}

/// For a terminal.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", printable(&self.title))?;
        for block in &self.blocks {
            writeln!(f)?;
            for line in block {
                for span in line {
                    match span {
                        Span::Text(text) | Span::Strong(text) => f.write_str(&printable(text)),
                        Span::Code(text) => write!(f, "`{}`", printable(text)),
                        Span::Link(text, link) => write!(f, "{} <{}>", printable(text), link.0),
                    }?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
