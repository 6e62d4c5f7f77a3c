//! The simple repository API, in its JSON and HTML forms.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bumpgate_core::{Ecosystem, PackageName};
use bumpgate_host::http::Credential;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::Distribution;
use crate::settings::below;
use crate::{Client, Error};

const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, \
                      application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";
const SOURCE_ENDINGS: [&str; 4] = [".tar.gz", ".tgz", ".zip", ".tar.bz2"];

pub(super) struct Project {
    page: Url,
    pub(super) files: Vec<File>,
}

#[derive(Deserialize)]
struct Page {
    files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct File {
    pub(super) filename: String,
    url: String,
    #[serde(default)]
    hashes: BTreeMap<String, String>,
    #[serde(default)]
    yanked: Value,
}

impl Project {
    pub(super) fn fetch(
        client: &Client,
        index: &Url,
        credential: Option<Credential>,
        name: &PackageName,
    ) -> Result<Self, Error> {
        let reply = client.document(&below(index, &format!("{name}/")), credential, ACCEPT)?;
        let files = if reply.content_type.is_some_and(|it| it.contains("json")) {
            let page = serde_json::from_slice::<Page>(&reply.body);
            page.map_err(|error| Error::malformed(&reply.url, error))?
                .files
        } else {
            links(&String::from_utf8_lossy(&reply.body))
        };
        Ok(Self {
            page: reply.url,
            files,
        })
    }

    pub(super) fn distribution(&self, file: &File) -> Result<Distribution, Error> {
        let url = self.page.join(&file.url);
        let mut url = url.map_err(|error| Error::malformed(&self.page, error))?;
        url.set_fragment(None);
        Ok(Distribution {
            file_name: file.filename.clone(),
            url,
            sha256: file.hashes.get("sha256").cloned(),
        })
    }
}

impl File {
    pub(super) fn is_wheel(&self) -> bool {
        self.filename.strip_suffix(".whl").is_some()
    }

    /// `None` for an egg, an installer, or a file that names another project.
    pub(super) fn version(&self, project: &PackageName) -> Option<&str> {
        let name = &self.filename;
        if name.contains(['/', '\\']) {
            return None;
        }
        let names_project = |text| PackageName::new(Ecosystem::Pypi, text) == *project;
        if self.is_wheel() {
            let mut parts = name.split('-');
            return names_project(parts.next()?).then(|| parts.next())?;
        }
        let stem = SOURCE_ENDINGS.iter().find_map(|it| name.strip_suffix(it))?;
        let mut dashes = stem.match_indices('-').map(|(at, _)| at);
        dashes
            .find(|&at| names_project(&stem[..at]))
            .map(|at| &stem[at + 1..])
    }

    /// The reason, which may be empty.
    pub(super) fn yanked(&self) -> Option<&str> {
        match &self.yanked {
            Value::Bool(true) => Some(""),
            other => other.as_str(),
        }
    }
}

fn links(html: &str) -> Vec<File> {
    const VALUE: &str = r#"(?:"([^"]*)"|'([^']*)'|([^\s>]+))"#;
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"(?i)<a\s((?:"[^"]*"|'[^']*'|[^>])*)>([^<]*)"#,
            &format!(r"([\w-]+)(?:\s*=\s*{VALUE})?"),
        ]
        .map(|text| Regex::new(text).expect("a valid pattern"))
    });
    let [anchor, attribute] = &*PATTERNS;
    let file = |anchor: regex::Captures| {
        let pair = |found: regex::Captures| {
            let value = found.iter().skip(2).flatten().next();
            (
                found[1].to_ascii_lowercase(),
                unescaped(value.map_or("", |it| it.as_str())),
            )
        };
        let mut attributes: BTreeMap<_, _> =
            attribute.captures_iter(&anchor[1]).map(pair).collect();
        let url = attributes.remove("href")?;
        let hash = url.split_once('#').and_then(|it| it.1.split_once('='));
        Some(File {
            filename: unescaped(anchor[2].trim()),
            hashes: hash
                .iter()
                .map(|&(kind, hex)| (kind.into(), hex.into()))
                .collect(),
            yanked: attributes.remove("data-yanked").into(),
            url,
        })
    };
    anchor.captures_iter(html).filter_map(file).collect()
}

fn unescaped(text: &str) -> String {
    let entities = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&#43;", "+"),
        ("&amp;", "&"),
    ];
    entities
        .iter()
        .fold(text.to_owned(), |text, (entity, plain)| {
            text.replace(entity, plain)
        })
}
