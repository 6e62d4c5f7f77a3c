//! What a registry says of a package. `None` always means "not served", never "there is none".

use std::cmp::Ordering;
use std::collections::BTreeSet;

use bumpgate_core::Ecosystem;
use bumpgate_lockfiles::{range, version};
use jiff::Timestamp;
use url::Url;

use crate::{Digest, Format};

#[derive(Clone, Debug, Default)]
pub struct History {
    /// In no particular order.
    pub releases: Vec<Release>,
    /// The dates are those of commits, which an author can set at will.
    pub dates_are_claims: bool,
    /// The accounts that may publish, where the package's own document lists them.
    pub(crate) owners: Option<BTreeSet<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct Release {
    pub version: String,
    pub published: Option<Timestamp>,
    /// Yanked, retracted or quarantined, with a reason that may be empty.
    pub withdrawn: Option<String>,
    pub deprecated: Option<String>,
    pub publisher: Option<String>,
    /// These two only from a registry whose archives are not read. See [`crate::Manifest`].
    pub licence: Option<String>,
    pub repository: Option<String>,
    /// The commit that the publisher says it was made from.
    pub revision: Option<String>,
    pub artifacts: Vec<Artifact>,
}

/// One file of a release.
#[derive(Clone, Debug)]
pub struct Artifact {
    pub file_name: String,
    pub url: Url,
    pub role: Role,
    /// `None` for a kind of file that bumpgate does not unpack.
    pub format: Option<Format>,
    pub digests: Vec<Digest>,
    /// A file can be added to a release long after the others.
    pub published: Option<Timestamp>,
    pub provenance: Option<Url>,
    pub(crate) signatures: Option<crate::proof::Signatures>,
}

/// Archives of two releases are compared role by role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Installed as it is, on any platform.
    Portable,
    ThisPlatform,
    /// Holds a build for another platform, and runs nothing when it is installed.
    OtherPlatform,
    /// Built before it is installed.
    Source,
    /// Describes the release, as a POM does.
    Description,
}

impl Artifact {
    pub(crate) fn new(url: Url, role: Role, format: impl Into<Option<Format>>) -> Self {
        Self {
            file_name: url.path().rsplit('/').next().unwrap_or_default().to_owned(),
            url,
            role,
            format: format.into(),
            digests: Vec::new(),
            published: None,
            provenance: None,
            signatures: None,
        }
    }
}

impl Release {
    pub(crate) fn new(version: impl Into<String>) -> Self {
        Self {
            version: version.into(),
            ..Self::default()
        }
    }

    /// An npm package that is nothing but one platform's build.
    pub(crate) fn is_for_other_platform(&self) -> bool {
        matches!(&self.artifacts[..], [only] if only.role == Role::OtherPlatform && only.format == Some(Format::Tarball))
    }

    pub fn is_prerelease(&self) -> bool {
        let version = self.version.split('+').next().unwrap_or_default();
        let version = version
            .trim_start_matches('v')
            .split(".post")
            .next()
            .unwrap_or_default();
        version.contains(|it: char| it != '.' && !it.is_ascii_digit())
    }
}

impl History {
    pub(crate) fn of(releases: Vec<Release>) -> Self {
        Self {
            releases,
            ..Self::default()
        }
    }

    pub fn release(&self, ecosystem: Ecosystem, version: &str) -> Option<&Release> {
        let mut releases = self.releases.iter();
        // Only Python's installers take `1.0` for `1.0.0`.
        let is_equal = |it: &&Release| {
            ecosystem == Ecosystem::Pypi
                && version::compare(ecosystem, &it.version, version) == Some(Ordering::Equal)
        };
        releases
            .clone()
            .find(|it| it.version == version)
            .or_else(|| releases.find(is_equal))
    }

    /// What an installer would pick for a range today.
    pub fn newest_in(&self, ecosystem: Ecosystem, range: &str) -> Option<&Release> {
        let fits = |it: &&Release| {
            it.withdrawn.is_none() && range::admits(ecosystem, range, &it.version) == Some(true)
        };
        self.releases.iter().filter(fits).max_by(|a, b| {
            let order = version::compare(ecosystem, &a.version, &b.version);
            b.is_prerelease()
                .cmp(&a.is_prerelease())
                .then(order.unwrap_or(Ordering::Equal))
        })
    }

    pub fn first_published(&self) -> Option<Timestamp> {
        self.releases.iter().filter_map(|it| it.published).min()
    }
}
