//! From a lockfile's entry to verified files in the cache.

use std::path::PathBuf;

use bumpgate_core::RepoPath;
use bumpgate_host::git::Snapshot;
use bumpgate_host::http::Request;
use bumpgate_lockfiles::{Package, Source};
use url::Url;

use crate::{
    Archive, Artifact, Digest, Error, Format, Listing, Registries, Release, Role, git, manifest,
};

/// One release, on disk.
#[derive(Default)]
pub struct Fetched {
    /// `None` for a package from a repository or an address.
    pub listing: Option<Listing>,
    /// In the order of their roles.
    pub downloads: Vec<Download>,
    /// How many other files the release has, which are mostly for other platforms.
    pub not_read: usize,
    /// Hashes that the lockfile accepts, and that belong to no file of the release.
    pub unlisted_hashes: Vec<Digest>,
}

pub struct Download {
    /// `None` for a commit.
    pub artifact: Option<Artifact>,
    content: Content,
}

enum Content {
    File(PathBuf, Format),
    /// The tree, and the package's directory in it.
    Commit(Box<Snapshot>, RepoPath),
}

impl Download {
    pub fn role(&self) -> Role {
        self.artifact.as_ref().map_or(Role::Source, |it| it.role)
    }

    pub fn unpack(&self) -> Result<Archive, Error> {
        match &self.content {
            Content::File(path, format) => Ok(Archive::unpack(path, *format)?),
            Content::Commit(tree, directory) => Ok(Archive::of_directory(&**tree, directory)?),
        }
    }
}

impl Fetched {
    /// The file of this release that is most like one of another release.
    pub fn counterpart(&self, other: &Download) -> Option<&Download> {
        let describes = |it: &Download| it.role() == Role::Description;
        let alike = self
            .downloads
            .iter()
            .filter(|it| describes(it) == describes(other));
        alike.min_by_key(|it| it.role() != other.role())
    }
}

/// What a lockfile's hashes leave of a release.
pub(crate) struct Locked<'a> {
    hashes: Vec<Digest>,
    artifacts: Vec<&'a Artifact>,
    unlisted: Vec<Digest>,
}

impl<'a> Locked<'a> {
    pub(crate) fn of(package: &Package, release: &'a Release) -> Result<Self, Error> {
        let hashes = Digest::parse_all(&package.hashes);
        let is_excluded = |digest: &&Digest| {
            hashes.iter().any(|it| it.algorithm == digest.algorithm) && !hashes.contains(digest)
        };
        let exclusion = |artifact: &'a Artifact| artifact.digests.iter().find(is_excluded);
        let artifacts: Vec<_> = release
            .artifacts
            .iter()
            .filter(|it| exclusion(it).is_none())
            .collect();
        if artifacts.is_empty()
            && let Some(actual) = release.artifacts.first().and_then(exclusion)
            && let Some(expected) = hashes.iter().find(|it| it.algorithm == actual.algorithm)
        {
            let archive = format!("the registry's {}", release.artifacts[0].file_name);
            return Err(Error::hash_differs(archive, expected, actual));
        }
        let differs_from = |hash: &Digest, file: &Artifact| {
            file.digests
                .iter()
                .any(|it| it.algorithm == hash.algorithm && it != hash)
        };
        let is_unlisted = |hash: &&Digest| {
            release
                .artifacts
                .iter()
                .all(|file| differs_from(hash, file))
        };
        let unlisted = hashes.iter().filter(is_unlisted).cloned().collect();
        Ok(Self {
            hashes,
            artifacts,
            unlisted,
        })
    }
}

impl Registries<'_> {
    /// With `read` off, the hashes are checked against the registry's and nothing is downloaded.
    pub(crate) fn download(
        &self,
        package: &Package,
        listing: Option<Listing>,
        read: bool,
    ) -> Result<Fetched, Error> {
        let Some(listing) = listing else {
            let downloads = vec![self.download_unregistered(package)?];
            return Ok(Fetched {
                downloads,
                ..Fetched::default()
            });
        };
        let index = self.index(&listing.index);
        let locked = Locked::of(package, &listing.release)?;
        let (mut downloads, mut refused) = (Vec::new(), None);
        for artifact in self.protocol.select(self.client, locked.artifacts) {
            let Some(format) = artifact.format.filter(|_| read) else {
                continue;
            };
            index.check(&artifact.url)?;
            let request = Request::registry(self.client.network, artifact.url.clone())
                .credential(index.credential(&artifact.url));
            let path = match self.client.archive(
                &artifact.url,
                &request,
                [&artifact.digests, &locked.hashes],
            ) {
                // Where the index lists no hashes, this is how a file turns out not to be locked.
                Err(error @ Error::HashDiffers { .. }) if artifact.digests.is_empty() => {
                    refused = Some(error);
                    continue;
                }
                other => other?,
            };
            downloads.push(Download {
                artifact: Some(artifact.clone()),
                content: Content::File(path, format),
            });
        }
        if let Some(error) = refused.filter(|_| downloads.is_empty()) {
            return Err(error);
        }
        downloads.sort_by_key(Download::role);
        Ok(Fetched {
            not_read: listing.release.artifacts.len() - downloads.len(),
            unlisted_hashes: locked.unlisted,
            downloads,
            listing: Some(listing),
        })
    }

    /// The update chose this address, so it gets no credential and is not treated as a registry.
    fn download_unregistered(&self, package: &Package) -> Result<Download, Error> {
        match &package.source {
            Source::Git { url, commit } => {
                let tree = git::files(self.client, url, commit.as_deref())?;
                let directory = manifest::directory_of(&package.id, &tree);
                let content = Content::Commit(Box::new(tree), directory);
                Ok(Download {
                    artifact: None,
                    content,
                })
            }
            Source::Url(text) => {
                let url = Url::parse(text)
                    .ok()
                    .filter(|it| matches!(it.scheme(), "http" | "https"));
                let url =
                    url.ok_or_else(|| Error::Unfetchable("its address is not HTTP".into()))?;
                let format = Format::of(url.path()).unwrap_or(Format::Tarball);
                let request = Request::service(self.client.network, url.clone());
                let path = self.client.archive(
                    &url,
                    &request,
                    [&Digest::parse_all(&package.hashes), &[]],
                )?;
                Ok(Download {
                    artifact: Some(Artifact::new(url, Role::Portable, format)),
                    content: Content::File(path, format),
                })
            }
            Source::Path(_) | Source::Registry { .. } => {
                Err(Error::Unfetchable("it is a local path".into()))
            }
        }
    }
}
