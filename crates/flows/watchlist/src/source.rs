use std::fmt;
use std::path::PathBuf;

use scraper::Selector;
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};
use url::Url;

/// One entry of `feeds`.
#[derive(Clone, Debug)]
pub enum Source {
    Feed(Address),
    Page(Box<Page>),
    Opml {
        path: PathBuf,
        folder: Option<String>,
    },
}

/// An HTML page that stands in for a feed. All selectors but `items` apply within one item.
#[derive(Clone, Debug)]
pub struct Page {
    pub address: Address,
    pub items: Css,
    pub title: Option<Css>,
    pub link: Option<Css>,
    pub date: Option<Css>,
    pub summary: Option<Css>,
}

/// HTTP or HTTPS, with no login.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(Url);

impl Address {
    pub fn url(&self) -> &Url {
        &self.0
    }
}

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok();
        match url.filter(|it| matches!(it.scheme(), "http" | "https")) {
            None => Err("expected an address that starts with http:// or https://"),
            Some(url) if !url.username().is_empty() || url.password().is_some() => {
                Err("an address may not hold a login")
            }
            Some(url) => Ok(Self(url)),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Css {
    pub text: String,
    pub selector: Selector,
}

impl TryFrom<String> for Css {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let selector = Selector::parse(&text).ok();
        let selector = selector.ok_or_else(|| format!("`{text}` is not a CSS selector"))?;
        Ok(Self { text, selector })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    page: Option<Address>,
    items: Option<Css>,
    title: Option<Css>,
    link: Option<Css>,
    date: Option<Css>,
    summary: Option<Css>,
    opml: Option<PathBuf>,
    folder: Option<String>,
}

impl Table {
    fn source(self) -> Result<Source, &'static str> {
        let details = [&self.title, &self.link, &self.date, &self.summary];
        let has_details = details.iter().any(|it| it.is_some());
        match (self.page, self.items, self.opml, self.folder) {
            (Some(address), Some(items), None, None) => Ok(Source::Page(Box::new(Page {
                address,
                items,
                title: self.title,
                link: self.link,
                date: self.date,
                summary: self.summary,
            }))),
            (None, None, Some(path), folder) if !has_details => Ok(Source::Opml { path, folder }),
            _ => Err("expected `page` and `items` with other selectors, or `opml` with a `folder`"),
        }
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Source;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a feed's address, or a table with `page` or `opml`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Source, E> {
                let address = Address::try_from(text.to_owned());
                address.map(Source::Feed).map_err(E::custom)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Source, A::Error> {
                let table = Table::deserialize(MapAccessDeserializer::new(map))?;
                table.source().map_err(de::Error::custom)
            }
        }

        input.deserialize_any(Visitor)
    }
}
