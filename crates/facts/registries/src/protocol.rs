//! What differs from one kind of registry to the next.

use std::collections::BTreeSet;

use bumpgate_core::Ecosystem;
use bumpgate_host::http::Credential;
use bumpgate_lockfiles::Package;
use url::Url;

use crate::client::Document;
use crate::error::found;
use crate::settings::below;
use crate::{
    Artifact, Client, Error, History, Project, cargo, composer, gem, go, maven, npm, pypi,
};

type Configure = fn(&Client, &Project<'_>) -> Result<Box<dyn Protocol>, Error>;

/// How to read the settings of each ecosystem that has registries.
pub(crate) fn of(ecosystem: Ecosystem) -> Option<Configure> {
    Some(match ecosystem {
        Ecosystem::Npm => npm::configure,
        Ecosystem::Pypi => pypi::configure,
        Ecosystem::Cargo => cargo::configure,
        Ecosystem::Golang => go::configure,
        Ecosystem::Maven => maven::configure,
        Ecosystem::Gem => gem::configure,
        Ecosystem::Composer => composer::configure,
        _ => return None,
    })
}

pub(crate) trait Protocol: Send + Sync {
    /// Where the package manager would look for a name, in order.
    fn indexes(&self, client: &Client, name: &str) -> Result<Vec<Url>, Error>;

    /// What the address in a lockfile's entry stands for.
    fn named_by(&self, client: &Client, package: &Package, address: Url) -> Named;

    fn credential(&self, url: &Url) -> Option<Credential>;

    /// Where details cost a request each, only the `wanted` versions have them.
    fn history(&self, index: &Index<'_>, name: &str, wanted: &[&str]) -> Result<History, Error>;

    /// Those of a release's files that stand for it.
    fn select<'a>(&self, _client: &Client, artifacts: Vec<&'a Artifact>) -> Vec<&'a Artifact> {
        artifacts
    }

    /// The accounts that may publish, where that takes a request of its own.
    fn owners(&self, _index: &Index<'_>, _name: &str) -> Option<BTreeSet<String>> {
        None
    }
}

pub(crate) enum Named {
    /// Wherever the settings send this name.
    Default,
    /// One particular index of the settings.
    Configured(Url),
    /// An index that the settings do not know.
    Unconfigured(Url),
    /// An archive that does not say which index it belongs to.
    Archive,
    /// An archive that says it is another release.
    OtherRelease,
}

/// One registry, with the means to ask it.
pub(crate) struct Index<'a> {
    pub(crate) client: &'a Client,
    pub(crate) protocol: &'a dyn Protocol,
    pub(crate) url: &'a Url,
}

impl Index<'_> {
    pub(crate) fn credential(&self, url: &Url) -> Option<Credential> {
        let of_index =
            || (url.origin() == self.url.origin()).then(|| self.protocol.credential(self.url))?;
        self.protocol.credential(url).or_else(of_index)
    }

    /// Refuses a local file that a remote registry names.
    pub(crate) fn check(&self, url: &Url) -> Result<(), Error> {
        if matches!(url.scheme(), "http" | "https") || url.scheme() == self.url.scheme() {
            return Ok(());
        }
        Err(Error::malformed(
            self.url,
            "it names an address that is not HTTP",
        ))
    }

    pub(crate) fn at(&self, url: &Url, accept: &str) -> Result<Document, Error> {
        self.check(url)?;
        self.client.document(url, self.credential(url), accept)
    }

    pub(crate) fn get(&self, path: &str) -> Result<Document, Error> {
        self.at(&below(self.url, path), "application/json, */*;q=0.5")
    }

    pub(crate) fn get_if_present(&self, path: &str) -> Result<Option<Document>, Error> {
        found(self.get(path))
    }

    /// A document that is fetched once for all packages.
    pub(crate) fn shared(&self, path: &str) -> Result<std::sync::Arc<Document>, Error> {
        let url = below(self.url, path);
        self.client.shared_document(&url, self.credential(&url))
    }
}
