//! The releases that a package could move to, and what is known against each without opening it.

use std::sync::Arc;

use bumpgate_advisories::{Advisories, Kind};
use bumpgate_audit::{AuditPolicy, Cooldown};
use bumpgate_core::{AdvisorySummary, Ecosystem, Files, Memo, PackageId, RepoPath};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::version::Version;
use bumpgate_lockfiles::{Lockfile, Package, Pin, Source};
use bumpgate_registries::{
    Client, Dependency, Listing, Project, Registries, Release, Requirements, Update,
};
use jiff::Timestamp;

use crate::Error;
use crate::policy::Policy;

pub struct Catalogue<'a> {
    pub advisories: Advisories,
    client: Client,
    tip: &'a dyn Files,
    policy: AuditPolicy,
    cooldown: Cooldown,
    now: Timestamp,
}

/// The catalogue as the registries of one lockfile have it. Its errors are worded for a person.
pub struct Shelf<'a> {
    catalogue: &'a Catalogue<'a>,
    registries: Registries<'a>,
    lockfile: RepoPath,
    offers: Memo<(PackageId, Pin), Offers>,
    indexed: Memo<PackageId, Option<Arc<Requirements>>>,
    opened: Memo<(PackageId, String), Option<Vec<Dependency>>>,
}

type Offers = Result<Arc<[Offer]>, String>;

/// A release that is neither malicious, withdrawn nor a preview.
#[derive(Clone, Debug)]
pub struct Offer {
    pub version: String,
    pub advisories: Vec<AdvisorySummary>,
    /// It is still in its waiting period.
    pub is_young: bool,
    pub is_deprecated: bool,
}

impl Offer {
    pub fn has(&self, advisory: &AdvisorySummary) -> bool {
        self.advisories.iter().any(|it| are_one(it, advisory))
    }

    /// Whether it has no advisory besides these.
    pub fn is_within(&self, known: &[AdvisorySummary]) -> bool {
        let is_known = |own| known.iter().any(|it| are_one(it, own));
        self.advisories.iter().all(is_known)
    }
}

/// Which record speaks for a flaw may differ from version to version.
pub fn are_one(left: &AdvisorySummary, right: &AdvisorySummary) -> bool {
    left.ids().any(|id| right.ids().any(|it| it == id))
}

impl<'a> Catalogue<'a> {
    /// `target` names the branch that `tip` is the tip of.
    pub fn open(
        tip: &'a dyn Files,
        target: &str,
        home: &Home,
        network: Network,
        now: Timestamp,
    ) -> Result<Self, Error> {
        let policy = Policy::read(tip, target)?.audit;
        Ok(Self::new(tip, policy, home, network, now))
    }

    pub(crate) fn new(
        tip: &'a dyn Files,
        policy: AuditPolicy,
        home: &Home,
        network: Network,
        now: Timestamp,
    ) -> Self {
        Self {
            advisories: Advisories::open(home, network),
            client: Client::new(home, network),
            cooldown: Cooldown::read(tip, &policy),
            tip,
            policy,
            now,
        }
    }

    /// The registries that `trusted` names may be asked.
    pub fn shelf(
        &'a self,
        ecosystem: Ecosystem,
        lockfile: &RepoPath,
        trusted: Option<&Lockfile>,
    ) -> Result<Shelf<'a>, String> {
        let project = Project {
            tip: self.tip,
            lockfile,
            base: trusted,
            registries: &self.policy.registries,
        };
        let registries = Registries::configured(&self.client, ecosystem, &project);
        Ok(Shelf {
            catalogue: self,
            registries: registries.map_err(|it| it.to_string())?,
            lockfile: lockfile.clone(),
            offers: Memo::default(),
            indexed: Memo::default(),
            opened: Memo::default(),
        })
    }
}

/// The same package at another version, whose archive is not yet known.
pub(crate) fn at_version(package: &Package, version: &str) -> Package {
    let pin = Pin::Version(version.to_owned());
    // An npm address is that of one archive, and any other is that of an index.
    let source = match package.id.ecosystem {
        Ecosystem::Npm => Source::Registry { url: None },
        _ => package.source.clone(),
    };
    Package::new(package.id.clone(), pin, source, package.line)
}

impl Shelf<'_> {
    /// Those that `scan` would report.
    pub fn advisories(&self, package: &Package) -> Vec<AdvisorySummary> {
        let exposure = self.catalogue.advisories.about([package]).exposure(package);
        let matches = exposure.into_iter().flat_map(|it| it.matches);
        matches
            .filter(|it| it.kind != Kind::Unmaintained)
            .map(|it| it.advisory)
            .collect()
    }

    /// Lowest first.
    pub fn offers(&self, package: &Package) -> Offers {
        let key = (package.id.clone(), package.pin.clone());
        self.offers.get(key, || self.gather(package).map(Arc::from))
    }

    /// Whether the requirements of all its releases cost one request.
    pub fn is_indexed(&self, package: &Package) -> bool {
        self.all_requirements(package).is_some()
    }

    /// What a release of this package depends on. `None` when that cannot be learnt.
    pub fn requirements(&self, package: &Package, version: &str) -> Option<Vec<Dependency>> {
        if let Some(all) = self.all_requirements(package) {
            return all.get(version).cloned();
        }
        let read = || self.registries.requirements(package, version).ok()?;
        self.opened
            .get((package.id.clone(), version.to_owned()), read)
    }

    fn all_requirements(&self, package: &Package) -> Option<Arc<Requirements>> {
        self.indexed.get(package.id.clone(), || {
            let (name, listing) = (package.id.name.as_str(), self.listing(package).ok()?);
            self.registries
                .all_requirements(name, &listing)
                .ok()?
                .map(Arc::new)
        })
    }

    fn listing(&self, package: &Package) -> Result<Listing, String> {
        // The locked release may have been taken down, as malware is.
        let listing = self.registries.list(package, None).or_else(|_| {
            let pin = Pin::Range(String::new());
            self.registries.list(
                &Package {
                    pin,
                    ..at_version(package, "")
                },
                None,
            )
        });
        let listing = listing.map_err(|it| format!("its releases could not be listed: {it}"))?;
        listing.ok_or_else(|| "it does not come from a registry".to_owned())
    }

    fn gather(&self, package: &Package) -> Result<Vec<Offer>, String> {
        let (catalogue, ecosystem) = (self.catalogue, package.id.ecosystem);
        let mut releases = self.listing(package)?.history.releases.clone();
        releases.retain(|it| it.withdrawn.is_none() && is_final(it, package));
        // A Go proxy lists only tags, and a fix may be a commit.
        let fixes = self
            .advisories(package)
            .into_iter()
            .filter_map(|it| it.fixed);
        let commits = fixes.filter(|it| bumpgate_lockfiles::version::is_go_pseudo_version(it));
        releases.extend(commits.map(|it| Release {
            version: format!("v{}", it.trim_start_matches('v')),
            ..Release::default()
        }));
        let packages: Vec<_> = releases
            .iter()
            .map(|it| at_version(package, &it.version))
            .collect();
        let answer = catalogue.advisories.about(&packages);
        let mut sorted: Vec<(Version, Offer)> = Vec::new();
        for (release, new) in releases.iter().zip(&packages) {
            let mut matches = answer.exposure(new).unwrap_or_default().matches;
            matches.retain(|it| it.kind != Kind::Unmaintained);
            let version = Version::parse(ecosystem, &release.version);
            let Some(version) =
                version.filter(|_| matches.iter().all(|it| it.kind != Kind::Malware))
            else {
                continue;
            };
            let update = Update {
                old: Some(package),
                new,
            };
            let wait = catalogue.cooldown.length(&self.lockfile, &update);
            let offer = Offer {
                version: release.version.clone(),
                advisories: matches.into_iter().map(|it| it.advisory).collect(),
                is_young: release
                    .published
                    .is_some_and(|it| catalogue.now.duration_since(it) < wait),
                is_deprecated: release.deprecated.is_some(),
            };
            // Maven's order is not transitive, which a sort would not put up with.
            sorted.insert(
                sorted.partition_point(|it| it.0 < version),
                (version, offer),
            );
        }
        Ok(sorted.into_iter().map(|it| it.1).collect())
    }
}

/// A Maven release may have a word in its version, as `31.1-jre` and `4.1.9.Final` do.
fn is_final(release: &Release, locked: &Package) -> bool {
    let word = |version: &str| {
        version
            .replace(|it: char| !it.is_alphabetic(), "")
            .to_lowercase()
    };
    let own = word(&release.version);
    !release.is_prerelease()
        || release.version == locked.pin.as_str()
        || locked.id.ecosystem == Ecosystem::Maven
            && (own == word(locked.pin.as_str()) || ["final", "release", "ga"].contains(&&*own))
}
