use std::fmt;
use std::path::PathBuf;

use bumpgate_host::grants::Reference;
use bumpgate_notify::{Format, MIN_PART_BYTES, Service};
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};

#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "Table")]
pub enum Sink {
    Hook {
        service: Service,
        url: Reference,
        max_bytes: Option<usize>,
    },
    File {
        format: Format,
        path: PathBuf,
    },
}

/// Its name in reports and receipts. It holds no secret.
impl fmt::Display for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hook { service, url, .. } => write!(f, "{service:?} at {url}"),
            Self::File { path, .. } => write!(f, "the file {}", path.display()),
        }
    }
}

/// `markdown` and `html` take a `path` alone, and the other kinds a `url`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend(
    "if" = { "properties": { "kind": { "enum": ["markdown", "html"] } } },
    "then" = { "required": ["path"], "propertyNames": { "enum": ["kind", "path"] } },
    "else" = { "required": ["url"], "not": { "required": ["path"] } },
))]
struct Table {
    /// The chat service, or the format of the file.
    kind: Kind,
    /// The webhook's address, as `env:NAME` or `file:PATH`, since it is a credential.
    url: Option<Reference>,
    /// Lowers the size of one part of a digest.
    #[schemars(range(min = MIN_PART_BYTES))]
    max_bytes: Option<usize>,
    /// The file to write.
    path: Option<PathBuf>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Slack,
    Mattermost,
    Teams,
    Discord,
    Webhook,
    Markdown,
    Html,
}

impl Table {
    fn sink(self) -> Result<Sink, String> {
        match self.kind {
            Kind::Slack => self.hook(Service::Slack),
            Kind::Mattermost => self.hook(Service::Mattermost),
            Kind::Teams => self.hook(Service::Teams),
            Kind::Discord => self.hook(Service::Discord),
            Kind::Webhook => self.hook(Service::Webhook),
            Kind::Markdown => self.file(Format::Markdown),
            Kind::Html => self.file(Format::Html),
        }
    }

    fn hook(self, service: Service) -> Result<Sink, String> {
        match (self.url, self.path, self.max_bytes) {
            (.., Some(..MIN_PART_BYTES)) => {
                Err(format!("`max_bytes` is at least {MIN_PART_BYTES}"))
            }
            (Some(url), None, max_bytes) => Ok(Sink::Hook {
                service,
                url,
                max_bytes,
            }),
            _ => Err("this kind of sink takes a `url`, and no `path`".to_owned()),
        }
    }

    fn file(self, format: Format) -> Result<Sink, String> {
        match (self.path, self.url, self.max_bytes) {
            (Some(path), None, None) => Ok(Sink::File { format, path }),
            _ => Err("this kind of sink takes a `path`, and nothing else".to_owned()),
        }
    }
}

/// By hand, because only an error from inside a visitor points at its own element of a list.
impl<'de> Deserialize<'de> for Sink {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Sink;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table with a `kind`")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Sink, A::Error> {
                let table = Table::deserialize(MapAccessDeserializer::new(map))?;
                table.sink().map_err(de::Error::custom)
            }
        }

        input.deserialize_map(Visitor)
    }
}
