//! The simple repository API, in its JSON and HTML forms.

use std::collections::BTreeMap;

use bumpgate_core::{Ecosystem, PackageName};
use bumpgate_lockfiles::version::Version;
use regex::{Captures, regex};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::wheels;
use crate::protocol::Index;
use crate::settings::below;
use crate::{Artifact, Digest, Error, Format, History, Release, Role};

const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, \
                      application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";
const SOURCE_ENDINGS: [&str; 5] = [".tar.gz", ".tgz", ".zip", ".tar.bz2", ".tar.xz"];

#[derive(Deserialize)]
struct Page {
    files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct File {
    filename: String,
    url: String,
    #[serde(default)]
    hashes: BTreeMap<String, String>,
    #[serde(default)]
    yanked: Value,
    upload_time: Option<String>,
    provenance: Option<String>,
}

pub(super) fn history(index: &Index<'_>, name: &str) -> Result<History, Error> {
    let page = index.at(&below(index.url, &format!("{name}/")), ACCEPT)?;
    let files = if page.body.trim_ascii_start().starts_with(b"{") {
        page.json::<Page>()?.files
    } else {
        links(&page.text())
    };
    let name = PackageName::new(Ecosystem::Pypi, name);
    let mut spellings: BTreeMap<&str, Vec<&File>> = BTreeMap::new();
    for file in &files {
        if let Some(version) = file.version(&name) {
            spellings.entry(version).or_default().push(file);
        }
    }
    // A wheel and a source archive may spell one version differently, as `1.0` and `1.0.0`.
    let mut versions: Vec<(Option<Version>, &str, Vec<&File>)> = Vec::new();
    for (spelling, files) in spellings {
        let version = Version::parse(Ecosystem::Pypi, spelling);
        match versions
            .iter_mut()
            .find(|it| version.is_some() && it.0 == version)
        {
            Some(same) => same.2.extend(files),
            None => versions.push((version, spelling, files)),
        }
    }
    let release = |(_, version, files): (_, &str, Vec<&File>)| {
        let artifacts: Vec<_> = files
            .iter()
            .filter_map(|it| it.artifact(&page.url))
            .collect();
        let reasons: Option<Vec<_>> = files.iter().map(|it| it.yanked()).collect();
        Release {
            published: artifacts.iter().filter_map(|it| it.published).min(),
            withdrawn: reasons.map(|it| it[0].to_owned()),
            artifacts,
            ..Release::new(version)
        }
    };
    Ok(History::of(versions.into_iter().map(release).collect()))
}

impl File {
    fn artifact(&self, page: &Url) -> Option<Artifact> {
        let mut url = page.join(&self.url).ok()?;
        url.set_fragment(None);
        let is_source = SOURCE_ENDINGS.iter().any(|it| self.filename.ends_with(it));
        let role = if is_source {
            Role::Source
        } else {
            wheels::role(&self.filename)
        };
        let digest = |(kind, value)| Digest::parse(&format!("{kind}:{value}"));
        Some(Artifact {
            file_name: self.filename.clone(),
            digests: self.hashes.iter().filter_map(digest).collect(),
            published: self.upload_time.as_ref().and_then(|it| it.parse().ok()),
            provenance: self.provenance.as_ref().and_then(|it| page.join(it).ok()),
            ..Artifact::new(url, role, Format::of(&self.filename))
        })
    }

    /// `None` for a file that names another project.
    fn version(&self, project: &PackageName) -> Option<&str> {
        let name = &self.filename;
        if name.contains(['/', '\\']) {
            return None;
        }
        let source = SOURCE_ENDINGS.iter().find_map(|it| name.strip_suffix(it));
        let stem = source.unwrap_or(name);
        let mut dashes = stem.match_indices('-').map(|(at, _)| at);
        let rest = &stem
            [dashes.find(|&at| PackageName::new(Ecosystem::Pypi, &stem[..at]) == *project)? + 1..];
        // Wheels, eggs and old Windows installers go on with their platform.
        let without_platform = || rest.split('-').next()?.split(".win").next();
        if source.is_some() {
            Some(rest)
        } else {
            without_platform()
        }
    }

    /// The reason, which may be empty.
    fn yanked(&self) -> Option<&str> {
        match &self.yanked {
            Value::Bool(true) => Some(""),
            other => other.as_str(),
        }
    }
}

fn links(html: &str) -> Vec<File> {
    let anchor = regex!(r#"(?i)<a\s((?:"[^"]*"|'[^']*'|[^>])*)>([^<]*)"#);
    let attribute = regex!(r#"([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?"#);
    let pair = |found: Captures| {
        let value = found.iter().skip(2).flatten().next();
        (
            found[1].to_ascii_lowercase(),
            unescaped(value.map_or("", |it| it.as_str())),
        )
    };
    let file = |anchor: Captures| {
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
            upload_time: attributes.remove("data-upload-time"),
            provenance: attributes.remove("data-provenance"),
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
