//! Bytes to entries, with no I/O: feeds through `feed-rs`, and pages by their selectors.

mod canonical;
mod mend;
mod page;
mod prose;

use std::panic::{AssertUnwindSafe, catch_unwind};

use bumpgate_notify::Link;
use feed_rs::model;
use feed_rs::parser::{Builder, ParseErrorKind, ParseFeedError};
use jiff::Timestamp;
use url::Url;

pub(crate) use self::canonical::{canonical, is_a_wall};
pub(crate) use self::page::read as read_page;
pub(crate) use self::prose::{Prose, tidy};

#[derive(Debug)]
pub(crate) struct Document {
    pub(crate) title: Prose,
    /// Addresses that stand for the whole feed, and so for none of its entries.
    pub(crate) homes: Vec<Url>,
    pub(crate) entries: Vec<Entry>,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) id: Option<String>,
    pub(crate) title: Prose,
    pub(crate) summary: Prose,
    /// The whole article, where the feed has it besides a summary.
    pub(crate) content: String,
    pub(crate) link: Option<Url>,
    pub(crate) date: Option<Timestamp>,
}

pub(crate) fn read(text: &str, address: &Url) -> Result<Document, String> {
    let text = mend::without_declaration(text);
    let feed = match parse(&mend::titles(text), address) {
        Ok(feed) => feed,
        Err(error) => parse(&mend::titles(&mend::syntax(text)), address).map_err(|_| error)?,
    };
    let homes = feed.links.iter().filter_map(|it| web(address, &it.href));
    let entries = feed.entries.into_iter().map(|it| entry(it, address));
    Ok(Document {
        title: feed.title.map(Prose::of).unwrap_or_default(),
        homes: homes.collect(),
        entries: entries.collect(),
    })
}

fn parse(text: &str, address: &Url) -> Result<model::Feed, String> {
    // Its own ids for entries that have none can be random.
    let parser = Builder::new().id_generator(|_, _, _| String::new());
    let parser = parser
        .base_uri(Some(address))
        .sanitize_content(false)
        .build();
    // It panics on some numbers, and one feed must not stop the others.
    match catch_unwind(AssertUnwindSafe(|| parser.parse(text.as_bytes()))) {
        // It passes over what it does not know, which must not look like a quiet feed.
        Ok(Ok(feed)) if feed.entries.is_empty() && mend::has_entries(text) => {
            Err("none of its entries can be read".to_owned())
        }
        Ok(Ok(feed)) => Ok(feed),
        Ok(Err(ParseFeedError::ParseError(ParseErrorKind::NoFeedRoot))) => {
            Err("it is not a feed; an HTML page needs `page` and `items`".to_owned())
        }
        Ok(Err(error)) => Err(error.to_string()),
        Err(_) => Err("the feed parser failed on it".to_owned()),
    }
}

fn entry(entry: model::Entry, address: &Url) -> Entry {
    let is_the_article = |link: &&model::Link| match link.rel.as_deref() {
        Some(relation) => relation == "alternate",
        // JSON Feed's attachments have a type, and no relation.
        None => link.target.is_none() && link.media_type.is_none(),
    };
    let mut links = entry.links.iter().filter(is_the_article);
    let link = links.find_map(|it| web(address, &it.href));
    let id = Some(entry.id.trim().to_owned()).filter(|it| !it.is_empty());
    // RSS lets a `guid` be the permalink.
    let permalink = id.as_ref().filter(|it| it.starts_with("http"));
    let content = entry.content.and_then(|it| it.body).unwrap_or_default();
    let described = entry.media.into_iter().find_map(|it| it.description);
    let summary = entry.summary.filter(|it| !it.content.trim().is_empty());
    let (summary, content) = match summary.or(described) {
        Some(summary) => (Prose::of(summary), content),
        None => (Prose::Unsure(content), String::new()),
    };
    let date = entry.published.or(entry.updated);
    Entry {
        link: link.or_else(|| web(address, permalink?)),
        id,
        title: entry.title.map(Prose::of).unwrap_or_default(),
        summary,
        content,
        date: date.and_then(|it| Timestamp::from_second(it.timestamp()).ok()),
    }
}

/// `None` for what a message cannot link to.
fn web(base: &Url, href: &str) -> Option<Url> {
    let url = base.join(href.trim()).ok()?;
    (!href.trim().is_empty() && Link::new(&url).is_some()).then_some(url)
}

#[cfg(test)]
mod tests;
