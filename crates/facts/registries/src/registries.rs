use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bumpgate_core::{Ecosystem, Files, RepoPath};
use bumpgate_host::git::remote::Address;
use bumpgate_lockfiles::{Lockfile, Package, Pin, Source};
use url::Url;

use crate::download::Locked;
use crate::protocol::{self, Index, Protocol};
use crate::{Client, Error, Fetched, History, Release, Update};

/// Where a project's settings are found. None of it comes from the update under review.
#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub tip: &'a dyn Files,
    /// The dependency file, which need not exist.
    pub lockfile: &'a RepoPath,
    /// That file at the merge base. The registries that it names are trusted.
    pub base: Option<&'a Lockfile>,
    /// By ecosystem, in place of those that the package manager's settings give.
    pub registries: &'a BTreeMap<Ecosystem, Vec<Url>>,
}

/// The registries of one ecosystem, as one project sees them.
pub struct Registries<'a> {
    pub(crate) client: &'a Client,
    pub(crate) ecosystem: Ecosystem,
    pub(crate) protocol: Box<dyn Protocol>,
    pub(crate) chosen: Vec<Url>,
    pub(crate) in_base: Vec<Url>,
}

/// A release in the registry that has it.
#[derive(Clone, Debug)]
pub struct Listing {
    pub ecosystem: Ecosystem,
    pub index: Url,
    pub release: Release,
    pub history: Arc<History>,
}

/// Both sides of an [`Update`].
pub struct Pair {
    pub new: Fetched,
    pub old: Option<Result<Fetched, Error>>,
}

impl<'a> Registries<'a> {
    /// Whether packages of this ecosystem come from a registry that is understood here.
    pub fn exist_for(ecosystem: Ecosystem) -> bool {
        protocol::of(ecosystem).is_some()
    }

    pub fn configured(
        client: &'a Client,
        ecosystem: Ecosystem,
        project: &Project<'_>,
    ) -> Result<Self, Error> {
        let unknown = || Error::Unfetchable(format!("{ecosystem} has no package registry"));
        let configure = protocol::of(ecosystem).ok_or_else(unknown)?;
        let mut registries = Self {
            client,
            ecosystem,
            protocol: configure(client, project)?,
            chosen: project
                .registries
                .get(&ecosystem)
                .cloned()
                .unwrap_or_default(),
            in_base: Vec::new(),
        };
        registries.in_base = project
            .base
            .map(|it| registries.named_in(it))
            .unwrap_or_default();
        Ok(registries)
    }

    /// Downloads and verifies both releases. A path has nothing to download, and is refused.
    pub fn fetch(&self, update: &Update<'_>) -> Result<Pair, Error> {
        let old_version = update.old.map(|it| it.pin.as_str());
        let listing = self.list(update.new, old_version)?;
        let old_listing = update.old.map(|old| {
            let beside = listing
                .as_ref()
                .filter(|_| self.same_source(old, update.new));
            let beside = beside.and_then(|it| self.beside(it, old).ok());
            beside.map_or_else(|| self.list(old, None), |it| Ok(Some(it)))
        });
        // What has always been for another platform stays unread. What claims so only now does not.
        let is_foreign = |it: &Option<Listing>| {
            it.as_ref()
                .is_some_and(|it| it.release.is_for_other_platform())
        };
        let was_foreign = old_listing
            .as_ref()
            .is_some_and(|it| it.as_ref().is_ok_and(is_foreign));
        let read = !(was_foreign && is_foreign(&listing));
        let new = self.download(update.new, listing, read)?;
        let old = update
            .old
            .zip(old_listing)
            .map(|(old, listing)| self.download(old, listing?, read));
        Ok(Pair { new, old })
    }

    /// `None` for a package that does not come from a registry.
    pub fn list(
        &self,
        package: &Package,
        predecessor: Option<&str>,
    ) -> Result<Option<Listing>, Error> {
        if !matches!(package.source, Source::Registry { .. }) {
            return Ok(None);
        }
        let name = package.id.name.as_str();
        // A name or a version becomes part of an address.
        let climbs =
            |text: &str| text.split(['/', ':', '\\']).any(|it| it == "..") || text.contains('%');
        let version = match &package.pin {
            Pin::Version(version) if !climbs(version) && !climbs(name) => Some(version.as_str()),
            Pin::Range(_) if !climbs(name) => None,
            other => {
                return Err(Error::Unfetchable(format!(
                    "`{}` is not a published version",
                    other.as_str()
                )));
            }
        };
        let wanted: Vec<_> = version
            .into_iter()
            .chain(predecessor.filter(|it| !climbs(it)))
            .collect();
        let mut failure = Error::NotFound(format!("{name} {}", package.pin.as_str()));
        for url in self.indexes_of(package)? {
            let listing = self
                .protocol
                .history(&self.index(&url), name, &wanted)
                .and_then(|history| {
                    let (release, history) = (Release::default(), Arc::new(history));
                    self.beside(
                        &Listing {
                            ecosystem: self.ecosystem,
                            index: url.clone(),
                            release,
                            history,
                        },
                        package,
                    )
                });
            match listing {
                Err(Error::NotFound(_)) => {}
                Err(error @ Error::HashDiffers { .. }) => failure = error,
                other => return other.map(Some),
            }
        }
        Err(failure)
    }

    /// Whether every release that the registry has is for another platform. A mirror that keeps
    /// only what it is asked for lacks many of those.
    pub fn is_only_for_other_platforms(&self, package: &Package) -> bool {
        let history = |url: &Url| {
            self.protocol
                .history(&self.index(url), package.id.name.as_str(), &[])
                .ok()
        };
        let indexes = self
            .indexes_of(package)
            .ok()
            .filter(|_| self.ecosystem == Ecosystem::Npm);
        let releases = indexes
            .iter()
            .flatten()
            .find_map(history)
            .unwrap_or_default()
            .releases;
        !releases.is_empty() && releases.iter().all(Release::is_for_other_platform)
    }

    /// The accounts that may publish a package, where the registry tells.
    pub fn owners(&self, package: &Package, listing: &Listing) -> Option<BTreeSet<String>> {
        let asked = || {
            self.protocol
                .owners(&self.index(&listing.index), package.id.name.as_str())
        };
        listing
            .history
            .owners
            .clone()
            .or_else(asked)
            .filter(|it| !it.is_empty())
    }

    /// `None` when the repository cannot be reached, or may not be.
    pub fn tags(&self, repository: &Address) -> Option<Arc<[String]>> {
        crate::git::tags(self.client, repository)
    }

    /// Metadata then comes from the cache, and may be out of date.
    pub fn is_offline(&self) -> bool {
        self.client.is_offline()
    }

    /// Another release from the same history.
    fn beside(&self, listing: &Listing, package: &Package) -> Result<Listing, Error> {
        let release = match &package.pin {
            Pin::Range(range) => listing.history.newest_in(self.ecosystem, range),
            pin => listing.history.release(self.ecosystem, pin.as_str()),
        };
        let release = release.ok_or_else(|| Error::NotFound(package.pin.as_str().to_owned()))?;
        Locked::of(package, release)?;
        Ok(Listing {
            release: release.clone(),
            ..listing.clone()
        })
    }

    pub(crate) fn index<'s>(&'s self, url: &'s Url) -> Index<'s> {
        Index {
            client: self.client,
            protocol: &*self.protocol,
            url,
        }
    }
}
