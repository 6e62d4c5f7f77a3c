//! Python package indexes.

mod indexes;
mod simple;

use std::path::PathBuf;

use bumpgate_core::PackageName;
use pep440_rs::Version;
use url::Url;

pub use indexes::Indexes;

use crate::error::found;
use crate::{Client, Error};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Distribution {
    pub file_name: String,
    pub url: Url,
    /// In hexadecimal.
    pub sha256: Option<String>,
}

impl Indexes {
    /// The source archive of a version, or of the newest final release that is not yanked.
    pub fn source_archive(
        &self,
        client: &Client,
        name: &PackageName,
        version: Option<&str>,
    ) -> Result<Option<Distribution>, Error> {
        let Some(project) = found(self.project(client, name))? else {
            return Ok(None);
        };
        let wanted = version.map(|it| it.parse::<Version>().ok());
        let sources = project.files.iter().filter(|file| !file.is_wheel());
        let candidates = sources.filter_map(|file| {
            let version: Version = file.version(name)?.parse().ok()?;
            let fits = match &wanted {
                Some(wanted) => wanted.as_ref() == Some(&version),
                None => !version.any_prerelease() && file.yanked().is_none(),
            };
            fits.then_some((version, file))
        });
        let newest = candidates.max_by(|a, b| a.0.cmp(&b.0));
        newest
            .map(|(_, file)| project.distribution(file))
            .transpose()
    }

    /// A file in the cache, which must not be changed. One whose hash is given is fetched only once.
    pub fn download(
        &self,
        client: &Client,
        url: &Url,
        sha256: Option<&str>,
    ) -> Result<PathBuf, Error> {
        client.archive(url, self.logins.credential(url), sha256)
    }

    /// From the first index that has the project, so that a public name cannot shadow a private one.
    fn project(&self, client: &Client, name: &PackageName) -> Result<simple::Project, Error> {
        if !self.no_index {
            let ask = |index: &Url| {
                found(simple::Project::fetch(
                    client,
                    index,
                    self.logins.credential(index),
                    name,
                ))
            };
            for index in &self.extra {
                if let Some(project) = ask(index)? {
                    return Ok(project);
                }
            }
            if let Some(project) = ask(&self.default_index(client)?)? {
                return Ok(project);
            }
        }
        Err(Error::NotFound(name.to_string()))
    }
}
