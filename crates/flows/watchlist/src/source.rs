use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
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
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", title = "URL", extend("pattern" = "^https?://."))]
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

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", title = "CSS selector", extend("minLength" = 1))]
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

/// Either `page` and `items`, whose other selectors apply within one item, or `opml`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend(
    "oneOf" = [{ "required": ["page", "items"] }, { "required": ["opml"] }],
    "dependencies" = {
        "page": ["items"], "items": ["page"], "title": ["page"], "link": ["page"],
        "date": ["page"], "summary": ["page"], "folder": ["opml"],
    },
))]
struct Table {
    /// An HTML page that stands in for a feed.
    page: Option<Address>,
    /// Finds each item on it.
    items: Option<Css>,
    /// An item's title. Without it: the first heading, else the first link, else all the text.
    title: Option<Css>,
    /// Its link. Without it: the link in the title, else the first link, else the item's `id`.
    link: Option<Css>,
    /// Its date: a `datetime`, or text such as `2027-03-01` or `March 1, 2027`. Without it: `time`.
    date: Option<Css>,
    /// Its summary. Without it: the first paragraph.
    summary: Option<Css>,
    /// An OPML file that lists feeds.
    opml: Option<PathBuf>,
    /// Takes only this folder of it.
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

impl JsonSchema for Source {
    fn schema_name() -> Cow<'static, str> {
        "Source".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let forms = [
            generator.subschema_for::<Address>(),
            generator.subschema_for::<Table>(),
        ];
        json_schema!({ "anyOf": forms })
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
