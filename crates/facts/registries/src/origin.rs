//! Which registry a lockfile's entry means, and whether the project has ever trusted it.

use bumpgate_lockfiles::{Lockfile, Package, Source};
use url::Url;

use crate::client::printable;
use crate::protocol::Named;
use crate::settings::{same_place, without_credential};
use crate::{Digest, Error, Listing, Registries};

/// An entry whose address is not where its name and version are published. Each is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stray {
    OffRegistry(String),
    OtherRelease(String),
}

impl Registries<'_> {
    /// Asks the registry only about an address that is not plainly its own.
    pub fn stray(&self, package: &Package) -> Result<Option<Stray>, Error> {
        let Some(address) = address(package) else {
            return Ok(None);
        };
        let (named, shown) = (self.named(package), printable(&address));
        // A package manager would send the registry's token to that address too, in the clear.
        let is_its_secure_twin =
            |index: &Url| index.scheme() == "https" && index.host() == address.host();
        if address.scheme() == "http" && self.indexes_of(package)?.iter().any(is_its_secure_twin) {
            return Ok(Some(Stray::OffRegistry(shown)));
        }
        let stray = match &named {
            Named::Default | Named::Configured(_) => return Ok(None),
            Named::Unconfigured(index) if self.trusts(index) => return Ok(None),
            Named::Unconfigured(_) | Named::Archive => Stray::OffRegistry(shown),
            Named::OtherRelease => Stray::OtherRelease(shown),
        };
        let is_listed = |it: &Listing| {
            it.release
                .artifacts
                .iter()
                .any(|it| same_place(&it.url, &address))
        };
        match self.list(package, None) {
            Ok(listing) => Ok((!listing.iter().any(is_listed)).then_some(stray)),
            Err(Error::NotFound(_) | Error::HashDiffers { .. }) => Ok(Some(stray)),
            // Only the registry can say whether it keeps the archive there.
            Err(error) if matches!(named, Named::Archive) => Err(error),
            Err(_) => Ok(Some(stray)),
        }
    }

    /// Whether two entries come from one registry, repository or site.
    pub fn same_source(&self, left: &Package, right: &Package) -> bool {
        let repository = |url: &str| {
            let path = url
                .trim_end_matches('/')
                .trim_end_matches(".git")
                .to_lowercase();
            let parts: Vec<_> = path.split(['/', ':', '@']).map(str::to_owned).collect();
            let skipped = parts.iter().take_while(|it| !it.contains('.')).count();
            if skipped < parts.len() {
                parts[skipped..].to_vec()
            } else {
                parts
            }
        };
        // An archive's address holds its version, and on a shared host its owner comes first.
        let site = |url: &str| {
            url.split('/')
                .take(4)
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let host = |url: &str| url.split('/').nth(2).map(str::to_owned);
        match (&left.source, &right.source) {
            (Source::Registry { .. }, Source::Registry { .. }) => {
                match (self.particular_index(left), self.particular_index(right)) {
                    (Some(left), Some(right)) => same_place(&left, &right),
                    (left, right) => left == right,
                }
            }
            (Source::Git { url: left, .. }, Source::Git { url: right, .. }) => {
                repository(left) == repository(right)
            }
            (Source::Url(left), Source::Url(right)) if left.split('/').count() == 4 => {
                host(left) == host(right)
            }
            (Source::Url(left), Source::Url(right)) => site(left) == site(right),
            (Source::Path(_), Source::Path(_)) => true,
            _ => false,
        }
    }

    /// The indexes to ask for a package, in order. An address that is not trusted is never among them.
    pub(crate) fn indexes_of(&self, package: &Package) -> Result<Vec<Url>, Error> {
        let defaults = || match &self.chosen[..] {
            [] => self.protocol.indexes(self.client, package.id.name.as_str()),
            chosen => Ok(chosen.to_vec()),
        };
        match self.named(package) {
            Named::Configured(index) if self.chosen.is_empty() => Ok(vec![index]),
            Named::Unconfigured(index) if self.trusts(&index) => {
                // A hash makes any copy as good as another, and the configured one can be reached.
                let has_hash = !Digest::parse_all(&package.hashes).is_empty();
                let mirrors = if has_hash || !self.chosen.is_empty() {
                    defaults().unwrap_or_default()
                } else {
                    Vec::new()
                };
                let mut indexes = [mirrors, vec![index]].concat();
                indexes.dedup_by(|a, b| same_place(a, b));
                Ok(indexes)
            }
            _ => defaults(),
        }
    }

    /// The indexes that a lockfile names and the settings do not.
    pub(crate) fn named_in(&self, lockfile: &Lockfile) -> Vec<Url> {
        let packages = lockfile
            .packages
            .iter()
            .filter(|it| it.id.ecosystem == self.ecosystem);
        let unconfigured = |package| match self.named(package) {
            Named::Unconfigured(index) => Some(index),
            _ => None,
        };
        let mut indexes: Vec<_> = packages.filter_map(unconfigured).collect();
        indexes.sort();
        indexes.dedup();
        indexes
    }

    fn trusts(&self, index: &Url) -> bool {
        self.in_base
            .iter()
            .chain(&self.chosen)
            .any(|it| same_place(it, index))
    }

    fn particular_index(&self, package: &Package) -> Option<Url> {
        match self.named(package) {
            Named::Configured(index) | Named::Unconfigured(index) => Some(index),
            Named::Default | Named::Archive | Named::OtherRelease => None,
        }
    }

    fn named(&self, package: &Package) -> Named {
        address(package).map_or(Named::Default, |it| {
            self.protocol.named_by(self.client, package, it)
        })
    }
}

/// What is not a URL, such as the name of an index, is left to the settings.
fn address(package: &Package) -> Option<Url> {
    let Source::Registry { url: Some(text) } = &package.source else {
        return None;
    };
    Url::parse(text.trim_start_matches("sparse+"))
        .ok()
        .map(without_credential)
}
