//! Python package indexes.

mod gatherer;
mod indexes;
mod simple;
mod wheels;

use std::collections::BTreeSet;
use std::path::PathBuf;

use bumpgate_core::{Ecosystem, PackageName};
use bumpgate_host::http::{Credential, Request};
use bumpgate_lockfiles::{Format, Package, requirements};
use serde_json::Value;
use url::Url;

pub use indexes::Indexes;

use crate::error::found;
use crate::protocol::{Index, Named, Protocol};
use crate::settings::{below, same_place};
use crate::{Algorithm, Artifact, Client, Digest, Error, History, Project, Role};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Distribution {
    pub file_name: String,
    pub url: Url,
    /// In hexadecimal.
    pub sha256: Option<String>,
}

pub(crate) fn configure(
    client: &Client,
    project: &Project<'_>,
) -> Result<Box<dyn Protocol>, Error> {
    let is_requirements = Format::of(project.lockfile).is_some_and(|it| it.name == "requirements");
    // The update may be what adds or repairs the file, so one that cannot be read sets nothing.
    let entries =
        is_requirements.then(|| requirements::entries(project.tip, project.lockfile).ok());
    let option = |entry| match entry {
        requirements::Entry::Option { flag, value } => Some((flag, value)),
        _ => None,
    };
    let options: Vec<_> = entries
        .flatten()
        .into_iter()
        .flatten()
        .filter_map(option)
        .collect();
    let directory = project.lockfile.parent();
    Ok(Box::new(Indexes::configured_in(
        &client.environment,
        project.tip,
        &directory,
        &options,
    )?))
}

impl Indexes {
    /// The source archive of a version, or of the newest final release that is not yanked.
    ///
    /// It comes from the first index that has the project, so a public name cannot shadow a private one.
    pub fn source_archive(
        &self,
        client: &Client,
        name: &PackageName,
        version: Option<&str>,
    ) -> Result<Option<Distribution>, Error> {
        if self.no_index {
            return Ok(None);
        }
        for url in &self.indexes(client, name.as_str())? {
            let index = Index {
                client,
                protocol: self,
                url,
            };
            let Some(mut history) = found(simple::history(&index, name.as_str()))? else {
                continue;
            };
            let is_source = |it: &&Artifact| it.role == Role::Source;
            history
                .releases
                .retain(|it| it.artifacts.iter().any(|it| is_source(&it)));
            let release = match version {
                Some(version) => history.release(Ecosystem::Pypi, version),
                None => history.newest_in(Ecosystem::Pypi, ""),
            };
            let Some(artifact) = release.and_then(|it| it.artifacts.iter().find(is_source)) else {
                break;
            };
            index.check(&artifact.url)?;
            let sha256 = artifact
                .digests
                .iter()
                .find(|it| it.algorithm == Algorithm::Sha256);
            return Ok(Some(Distribution {
                file_name: artifact.file_name.clone(),
                url: artifact.url.clone(),
                sha256: sha256.map(Digest::hex),
            }));
        }
        Ok(None)
    }

    /// A file in the cache, which must not be changed. One whose hash is given is fetched only once.
    pub fn download(
        &self,
        client: &Client,
        url: &Url,
        sha256: Option<&str>,
    ) -> Result<PathBuf, Error> {
        let expected = sha256.and_then(|it| Digest::parse(&format!("sha256:{it}")));
        let request =
            Request::registry(client.network, url.clone()).credential(self.credential(url));
        client.archive(url, &request, [expected.as_slice(), &[]])
    }
}

impl Protocol for Indexes {
    fn indexes(&self, client: &Client, _name: &str) -> Result<Vec<Url>, Error> {
        Ok([self.extra.clone(), vec![self.default_index(client)?]].concat())
    }

    fn named_by(&self, client: &Client, _package: &Package, address: Url) -> Named {
        let is_here = |index: &Url| same_place(index, &address);
        if self.extra.iter().chain(&self.explicit).any(is_here) {
            Named::Configured(address)
        } else if self.default.iter().any(is_here) || indexes::built_in(client).iter().any(is_here)
        {
            Named::Default
        } else {
            Named::Unconfigured(address)
        }
    }

    fn credential(&self, url: &Url) -> Option<Credential> {
        self.logins.credential(url)
    }

    fn history(&self, index: &Index<'_>, name: &str, _wanted: &[&str]) -> Result<History, Error> {
        simple::history(index, name)
    }

    fn select<'a>(&self, client: &Client, artifacts: Vec<&'a Artifact>) -> Vec<&'a Artifact> {
        wheels::select(client, artifacts)
    }

    /// From Warehouse's own API, which lies beside the simple one.
    fn owners(&self, index: &Index<'_>, name: &str) -> Option<BTreeSet<String>> {
        let project = index.at(
            &below(index.url, &format!("../pypi/{name}/json")),
            "application/json",
        );
        let project: Value = project.ok()?.json().ok()?;
        let ownership = &project["ownership"];
        let users = ownership["roles"]
            .as_array()?
            .iter()
            .filter_map(|it| it["user"].as_str());
        let organisation = ownership["organization"]
            .as_str()
            .map(|it| format!("organisation {it}"));
        Some(users.map(str::to_owned).chain(organisation).collect())
    }
}
