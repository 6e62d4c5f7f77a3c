//! Every package of a scan, once.

use std::collections::BTreeMap;

use bumpgate_advisories::is_published;
use bumpgate_core::{Component, Origin, PackageId};
use bumpgate_lockfiles::{Lockfile, Package, Pin};

pub(crate) fn of(lockfiles: &[Lockfile]) -> Vec<Component> {
    let packages = lockfiles.iter().flat_map(|lockfile| &lockfile.packages);
    let mut places: BTreeMap<_, _> = packages.map(|package| (key(package), 0)).collect();
    let mut components = Vec::with_capacity(places.len());
    for (&(id, version, origin), place) in &mut places {
        *place = components.len();
        components.push(Component {
            id: id.clone(),
            version: version.map(str::to_owned),
            origin,
            direct: false,
            dev: true,
            dependencies: Vec::new(),
        });
    }
    for lockfile in lockfiles {
        let place = |index: &usize| places[&key(&lockfile.packages[*index])];
        for package in &lockfile.packages {
            let component = &mut components[places[&key(package)]];
            component.direct |= package.direct;
            component.dev &= package.dev;
            (component.dependencies).extend(package.dependencies.iter().map(place));
        }
    }
    for component in &mut components {
        component.dependencies.sort_unstable();
        component.dependencies.dedup();
    }
    components
}

fn key(package: &Package) -> (&PackageId, Option<&str>, Origin) {
    let origin = match package.pin {
        _ if !is_published(package) => Origin::Elsewhere,
        Pin::Version(_) | Pin::Revision(_) => Origin::Release,
        Pin::Range(_) | Pin::Unknown => Origin::Unpinned,
    };
    let version = (package.pin != Pin::Unknown).then(|| package.pin.as_str());
    (&package.id, version, origin)
}
