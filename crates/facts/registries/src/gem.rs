//! Gem servers. Their metadata is read, and their archives are not.

use bumpgate_host::http::Credential;
use bumpgate_lockfiles::Package;
use bumpgate_lockfiles::syntax::yaml;
use serde::Deserialize;
use url::Url;

use crate::protocol::{Index, Named, Protocol};
use crate::settings::{SettingsFile, below, same_place};
use crate::{Artifact, Client, Digest, Error, History, Project, Release, Role};

struct Bundler {
    /// The `source` lines of the Gemfile.
    sources: Vec<Url>,
    /// Bundler's settings, by the rest of their `BUNDLE_` names.
    settings: Vec<(String, String)>,
}

pub(crate) fn configure(
    client: &Client,
    project: &Project<'_>,
) -> Result<Box<dyn Protocol>, Error> {
    let variables = client.environment.starting_with("BUNDLE_");
    let mut settings: Vec<_> = variables
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    if let Some(file) = SettingsFile::on_disk(client.environment.in_home(".bundle/config"))? {
        let root = file.parse(yaml::parse)?;
        settings.extend(root.entries().filter_map(|(name, value)| {
            Some((
                name.strip_prefix("BUNDLE_")?.to_owned(),
                value.as_str()?.to_owned(),
            ))
        }));
    }
    let gemfile = SettingsFile::in_tree(project.tip, &project.lockfile.parent().child("Gemfile"))?;
    let lines = gemfile
        .iter()
        .flat_map(|it| it.text.lines())
        .filter(|it| it.trim_start().starts_with("source"));
    let sources = lines
        .filter_map(|it| it.split(['"', '\'']).nth(1)?.parse().ok())
        .collect();
    Ok(Box::new(Bundler { sources, settings }))
}

/// One platform's build of one version, from `/api/v1/versions`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Build {
    number: String,
    platform: Option<String>,
    created_at: Option<String>,
    licenses: Option<Vec<String>>,
    sha: Option<String>,
}

impl Protocol for Bundler {
    fn indexes(&self, client: &Client, _name: &str) -> Result<Vec<Url>, Error> {
        let listed = || {
            client
                .once("gem", || client.ask("gem", &["sources"]))?
                .lines()
                .find_map(|it| it.parse().ok())
        };
        let source = self.sources.first().cloned().or_else(listed);
        Ok(vec![source.ok_or_else(|| {
            Error::settings("gem", "no Gemfile names a source, and gem is not installed")
        })?])
    }

    fn named_by(&self, _client: &Client, _package: &Package, address: Url) -> Named {
        if self.sources.iter().any(|it| same_place(it, &address)) {
            Named::Configured(address)
        } else {
            Named::Unconfigured(address)
        }
    }

    fn credential(&self, url: &Url) -> Option<Credential> {
        let name = url
            .host_str()?
            .replace('.', "__")
            .replace('-', "___")
            .to_uppercase();
        let login = &self.settings.iter().find(|it| it.0 == name)?.1;
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        Some(Credential::Basic {
            user: user.to_owned(),
            password: password.to_owned(),
        })
    }

    fn history(&self, index: &Index<'_>, name: &str, _wanted: &[&str]) -> Result<History, Error> {
        let builds: Vec<Build> =
            match index.get_if_present(&format!("api/v1/versions/{name}.json"))? {
                Some(document) => document.json()?,
                None => index
                    .get(&format!("info/{name}"))?
                    .text()
                    .lines()
                    .filter_map(compact_line)
                    .collect(),
            };
        let mut releases: Vec<Release> = Vec::new();
        for build in builds {
            let platform = build
                .platform
                .filter(|it| it != "ruby")
                .map(|it| format!("-{it}"));
            let url = below(
                index.url,
                &format!(
                    "gems/{name}-{}{}.gem",
                    build.number,
                    platform.unwrap_or_default()
                ),
            );
            let published = build.created_at.and_then(|it| it.parse().ok());
            let digests = build
                .sha
                .and_then(|it| Digest::parse(&it))
                .into_iter()
                .collect();
            let artifact = Artifact {
                digests,
                ..Artifact::new(url, Role::Portable, None)
            };
            match releases.iter_mut().find(|it| it.version == build.number) {
                Some(release) => {
                    release.published = release.published.max(published);
                    release.artifacts.push(artifact);
                }
                None => releases.push(Release {
                    published,
                    licence: build
                        .licenses
                        .map(|it| it.join(" OR "))
                        .filter(|it| !it.is_empty()),
                    artifacts: vec![artifact],
                    ..Release::new(build.number)
                }),
            }
        }
        Ok(History::of(releases))
    }
}

/// `1.2.0-java rack:>= 1|checksum:…,created_at:…`, in the index that Bundler itself reads.
fn compact_line(line: &str) -> Option<Build> {
    let (release, rest) = line.split_once(' ')?;
    let (number, platform) = release.split_once('-').unwrap_or((release, "ruby"));
    let fields = rest.split_once('|')?.1;
    let field = |name| {
        fields
            .split(',')
            .find_map(|it| it.strip_prefix(name))
            .map(str::to_owned)
    };
    Some(Build {
        number: number.to_owned(),
        platform: Some(platform.to_owned()),
        created_at: field("created_at:"),
        licenses: None,
        sha: field("checksum:"),
    })
}
