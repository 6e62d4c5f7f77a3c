//! The actions, hooks and images that an update brings, each with the pin that it replaces.

use std::fmt;

use bumpgate_core::{Ecosystem, Finding, Location, PackageName, PackageRef};
use bumpgate_lockfiles::{Lockfile, LockfileDiff, Package, Source};

use super::{owner_changed, short};

/// One move, however many lines make it.
#[derive(Clone, Debug)]
pub(super) struct Arrival {
    pub(super) old: Option<Package>,
    pub(super) new: Package,
    /// Each action that is used, as its directory in the repository. A hook has none.
    pub(super) directories: Vec<String>,
    pub(super) locations: Vec<Location>,
    /// The actions that pull it in, from the project's own down.
    pub(super) via: Vec<PackageName>,
}

impl Arrival {
    /// Makes a finding, whose message has no subject yet, one about this pin.
    pub(super) fn claim(&self, finding: &mut Finding) {
        finding.message = format!("{self} {}", finding.message);
        finding.locations.clone_from(&self.locations);
        finding.package = Some(PackageRef {
            id: self.new.id.clone(),
            version: Some(self.new.pin.as_str().to_owned()),
            via: self.via.clone(),
        });
    }

    fn is_same_move(&self, other: &Self) -> bool {
        identity(&self.new) == identity(&other.new)
            && self.old.as_ref().map(identity) == other.old.as_ref().map(identity)
            && self.directories.is_empty() == other.directories.is_empty()
    }
}

impl fmt::Display for Arrival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.new.claimed_version.as_deref();
        let version = version.unwrap_or(short(self.new.pin.as_str()));
        write!(f, "{} {version}", repository(&self.new))
    }
}

/// It goes by the files' pins and not by their changes, since a comment that is edited, or a
/// second copy of a pin, changes no version and must still be true.
pub(super) fn all(files: &[LockfileDiff]) -> Vec<Arrival> {
    let mut arrivals = Vec::new();
    for file in files {
        let is_hook = file
            .head
            .as_ref()
            .is_some_and(|it| it.format.name == "pre-commit");
        let is_pin = |it: &&Package| matches!(it.id.ecosystem, Ecosystem::Github | Ecosystem::Oci);
        for new in only_in(file.head.as_ref(), file.base.as_ref()).filter(is_pin) {
            let directory = new.id.name.as_str()[repository(new).len()..].trim_start_matches('/');
            arrivals.push(Arrival {
                old: predecessor(new, file, files).cloned(),
                new: new.clone(),
                directories: Vec::from_iter((!is_hook).then(|| directory.to_owned())),
                locations: vec![Location::new(file.path.clone(), new.line)],
                via: Vec::new(),
            });
        }
    }
    merged(arrivals)
}

pub(super) fn merged(arrivals: Vec<Arrival>) -> Vec<Arrival> {
    let mut merged: Vec<Arrival> = Vec::new();
    for arrival in arrivals {
        let Some(same) = merged.iter_mut().find(|it| it.is_same_move(&arrival)) else {
            merged.push(arrival);
            continue;
        };
        same.locations.extend(arrival.locations);
        same.locations.sort();
        same.locations.dedup();
        same.directories.extend(arrival.directories);
        same.directories.sort();
        same.directories.dedup();
    }
    merged
}

pub(super) fn packages(file: Option<&Lockfile>) -> &[Package] {
    file.map_or(&[], |it| &it.packages)
}

/// The pins of one side that the other does not have.
pub(super) fn only_in<'a>(
    side: Option<&'a Lockfile>,
    other: Option<&'a Lockfile>,
) -> impl Iterator<Item = &'a Package> {
    use Ecosystem::{Github, Nix, Oci};
    let pins = packages(side).iter();
    let pins = pins.filter(|it| matches!(it.id.ecosystem, Github | Oci | Nix));
    pins.filter(move |pin| {
        let is_same = |it: &Package| it.id == pin.id && identity(it) == identity(pin);
        !packages(other).iter().any(is_same)
    })
}

/// The name without the directory of an action inside its repository.
pub(super) fn repository(package: &Package) -> &str {
    let name = package.id.name.as_str();
    match (package.id.ecosystem, &package.source) {
        (Ecosystem::Github, Source::Registry { .. }) => {
            (name.match_indices('/').nth(1)).map_or(name, |(end, _)| &name[..end])
        }
        _ => name,
    }
}

fn identity(package: &Package) -> impl PartialEq {
    let Package {
        pin,
        claimed_version,
        source,
        hashes,
        ..
    } = package;
    (
        package.id.ecosystem,
        repository(package),
        pin,
        claimed_version,
        source,
        hashes,
    )
}

fn predecessor<'a>(
    new: &Package,
    file: &'a LockfileDiff,
    files: &'a [LockfileDiff],
) -> Option<&'a Package> {
    let is_related = |old: &&Package| {
        old.id.ecosystem == new.id.ecosystem
            && repository(old).eq_ignore_ascii_case(repository(new))
    };
    let is_paired = |old: &Package| {
        let ends = (Some(old.pin.as_str()), Some(new.pin.as_str()));
        let mut changes = file.changes.iter().filter(|it| it.package == new.id);
        changes.any(|it| (it.movement.from(), it.movement.to()) == ends)
    };
    let gone = || only_in(file.base.as_ref(), file.head.as_ref());
    let distance = |old: &&Package| {
        (
            !is_paired(old),
            old.pin != new.pin,
            old.line.abs_diff(new.line),
        )
    };
    let elsewhere = || {
        let bases = [file]
            .into_iter()
            .chain(files)
            .flat_map(|it| packages(it.base.as_ref()));
        // Another tag of an image is often another product.
        let related = bases
            .filter(is_related)
            .filter(|it| it.id.ecosystem == Ecosystem::Github);
        related.min_by_key(|old| old.pin != new.pin)
    };
    // Images from two registries can be compared. Commits of two repositories are fetched apart.
    let moved = || {
        gone()
            .find(|old| old.id.ecosystem == Ecosystem::Oci && owner_changed::is_namesake(old, new))
    };
    gone()
        .filter(is_related)
        .min_by_key(distance)
        .or_else(elsewhere)
        .or_else(moved)
}
