#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

mod api;
mod exploits;
mod import;
mod index;
mod matching;
mod ranges;
mod real_records;
mod update;

use bumpgate_advisories::{Advisories, Dataset, Exposure, Services, Store};
use bumpgate_core::{PackageId, Silent, Status};
use bumpgate_fakes::osv::{Advisory, Osv, write_export};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::{Package, Pin, Source};
use tempfile::TempDir;

/// A home of its own, and services that are out of reach until a test starts some.
struct Machine {
    directory: TempDir,
    store: Store,
    services: Services,
}

impl Machine {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        Self {
            store: Store::new(&Home::at(directory.path().join("home"))),
            services: Services::from_env(Network::Offline),
            directory,
        }
    }

    fn with_index(advisories: &[Advisory]) -> Self {
        let machine = Self::new();
        machine.import(advisories);
        machine
    }

    fn beside(osv: &Osv) -> Self {
        let mut machine = Self::new();
        machine.services.network = Network::Registries;
        machine.services.osv_api = osv.server.url("");
        machine.services.osv_export = osv.server.url("/export/");
        machine
    }

    fn import(&self, advisories: &[Advisory]) {
        let export = TempDir::new().unwrap();
        write_export(export.path(), advisories);
        self.store.import(export.path(), &Silent).unwrap();
    }

    fn advisories(&self) -> Advisories {
        Advisories::new(self.store.clone(), self.services.clone())
    }

    fn ask(&self, package: &Package) -> (Exposure, Status) {
        let answer = self.advisories().about([package]);
        let exposure = answer.exposure(package).unwrap_or_default();
        (exposure, answer.status("package"))
    }

    #[track_caller]
    fn exposure(&self, package: &Package) -> Exposure {
        let (exposure, status) = self.ask(package);
        assert!(!status.is_gap(), "{status:?}");
        exposure
    }

    /// The ids of what affects a package such as `npm:tar 1.0.0`.
    #[track_caller]
    fn ids(&self, release: &str) -> Vec<String> {
        let matches = self.exposure(&published(release)).matches;
        matches.into_iter().map(|it| it.advisory.id).collect()
    }

    /// Why there is no answer for a package.
    #[track_caller]
    fn gap(&self, release: &str) -> String {
        match self.ask(&published(release)).1 {
            Status::Gap { reason, .. } => reason,
            status => panic!("expected a gap, found {status:?}"),
        }
    }
}

fn published(release: &str) -> Package {
    let (id, version) = release.split_once(' ').unwrap();
    pinned(id, Pin::Version(version.to_owned()))
}

fn pinned(id: &str, pin: Pin) -> Package {
    let id = PackageId::try_from(id.to_owned()).unwrap();
    Package::new(id, pin, Source::Registry { url: None }, 1)
}

fn npm() -> Dataset {
    "npm".parse().unwrap()
}

/// It affects every version of an npm package below 2.0.0.
fn flaw(id: &str, name: &str) -> Advisory {
    Advisory::new(id, &format!("npm:{name}"), ">=0 <2.0.0")
}

const NONE: [&str; 0] = [];
