//! The npm registry API.

mod npmrc;

use std::collections::BTreeMap;

use bumpgate_host::http::Credential;
use bumpgate_lockfiles::Package;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use self::npmrc::{Npmrc, built_in};
use crate::proof::Signatures;
use crate::protocol::{Index, Named, Protocol};
use crate::settings::{below, same_place, without_credential};
use crate::{Artifact, Client, Digest, Error, Format, History, Project, Release, Role};

pub(crate) fn configure(
    client: &Client,
    project: &Project<'_>,
) -> Result<Box<dyn Protocol>, Error> {
    Ok(Box::new(Npmrc::read(&client.environment, project)?))
}

/// Publishers can put any shape in most fields, so they are read loosely.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Packument {
    versions: BTreeMap<String, Version>,
    time: Value,
    maintainers: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    dist: Value,
    deprecated: Value,
    #[serde(rename = "gitHead")]
    git_head: Value,
    #[serde(rename = "_npmUser")]
    user: Value,
    os: Value,
    cpu: Value,
    libc: Value,
    scripts: Value,
    gypfile: Value,
}

impl Protocol for Npmrc {
    fn indexes(&self, client: &Client, name: &str) -> Result<Vec<Url>, Error> {
        let registry = self.registry(name)?.or_else(|| built_in(client));
        let missing =
            || Error::settings("npm", "no registry is configured, and npm is not installed");
        Ok(vec![without_credential(registry.ok_or_else(missing)?)])
    }

    /// Most registries serve `…/NAME/-/NAME-VERSION.tgz`.
    fn named_by(&self, client: &Client, package: &Package, mut address: Url) -> Named {
        let path = percent_encoding::percent_decode_str(address.path())
            .decode_utf8_lossy()
            .into_owned();
        let Some((folder, file)) = path.rsplit_once("/-/") else {
            return Named::Archive;
        };
        let name = package.id.name.as_str();
        let last = |text: &str| text.rsplit('/').next().unwrap_or_default().to_owned();
        let is_this_release = last(file) == format!("{}-{}.tgz", last(name), package.pin.as_str());
        let Some(registry) = folder
            .strip_suffix(name)
            .filter(|it| is_this_release && it.ends_with('/'))
        else {
            return Named::OtherRelease;
        };
        if last(registry.trim_end_matches('/')).starts_with('@') {
            return Named::OtherRelease;
        }
        address.set_path(registry);
        address.set_query(None);
        address.set_fragment(None);
        let is_here = |known: Option<Url>| known.is_some_and(|it| same_place(&it, &address));
        if is_here(self.registry(name).ok().flatten()) || is_here(built_in(client)) {
            Named::Default
        } else {
            Named::Unconfigured(address)
        }
    }

    fn credential(&self, url: &Url) -> Option<Credential> {
        Npmrc::credential(self, url)
    }

    fn history(&self, index: &Index<'_>, name: &str, _wanted: &[&str]) -> Result<History, Error> {
        let packument: Packument = index.get(&name.replace('/', "%2f"))?.json()?;
        let release = |(number, version): (&String, &Version)| {
            let published = packument.time[number]
                .as_str()
                .and_then(|it| it.parse().ok());
            let account = version.user["name"].as_str();
            Some(Release {
                published,
                deprecated: version
                    .deprecated
                    .as_str()
                    .filter(|it| !it.is_empty())
                    .map(str::to_owned),
                publisher: account.map(|name| match version.user["email"].as_str() {
                    Some(email) => format!("{name} <{email}>"),
                    None => name.to_owned(),
                }),
                revision: version.git_head.as_str().map(str::to_owned),
                artifacts: vec![version.artifact(index.url, &format!("{name}@{number}"))?],
                ..Release::new(number)
            })
        };
        let name_of = |it: &Value| Some(it["name"].as_str()?.to_owned());
        Ok(History {
            owners: packument
                .maintainers
                .as_array()
                .map(|it| it.iter().filter_map(name_of).collect()),
            ..History::of(packument.versions.iter().filter_map(release).collect())
        })
    }
}

impl Version {
    fn artifact(&self, registry: &Url, release: &str) -> Option<Artifact> {
        let dist = &self.dist;
        let integrity = dist["integrity"].as_str();
        let hashes = integrity.or(dist["shasum"].as_str()).unwrap_or_default();
        // As npm does, this asks the registry in use and not the host that the field names.
        let attestations = dist["attestations"]["url"]
            .as_str()
            .and_then(|it| it.split_once("/-/"));
        let signed = integrity.map(|integrity| format!("{release}:{integrity}"));
        Some(Artifact {
            digests: hashes
                .split_whitespace()
                .filter_map(Digest::parse)
                .collect(),
            provenance: attestations.map(|it| below(registry, &format!("-/{}", it.1))),
            signatures: signed.and_then(|message| Signatures::new(message, &dist["signatures"])),
            ..Artifact::new(
                dist["tarball"].as_str()?.parse().ok()?,
                self.role(),
                Format::Tarball,
            )
        })
    }

    fn role(&self) -> Role {
        let os = std::env::consts::OS.replace("macos", "darwin");
        let cpu = std::env::consts::ARCH
            .replace("x86_64", "x64")
            .replace("aarch64", "arm64");
        let has_hook = ["preinstall", "install", "postinstall"]
            .iter()
            .any(|it| !self.scripts[it].is_null());
        let runs_here = admits(&self.os, &os)
            && admits(&self.cpu, &cpu)
            && (admits(&self.libc, "glibc") || has_musl());
        if has_hook || self.gypfile == true || runs_here {
            Role::Portable
        } else {
            Role::OtherPlatform
        }
    }
}

fn has_musl() -> bool {
    std::path::Path::new(&format!("/lib/ld-musl-{}.so.1", std::env::consts::ARCH)).exists()
}

/// A list of `os`, `cpu` or `libc`, where `!name` excludes one and admits the rest.
fn admits(list: &Value, ours: &str) -> bool {
    let names = list
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let (excluded, included): (Vec<_>, Vec<_>) = names.partition(|it| it.starts_with('!'));
    !excluded.iter().any(|it| it[1..] == *ours)
        && (included.is_empty() || included.contains(&ours) || included == ["any"])
}
