//! Yarn 2 and later. Workspace members are entries too, and a patched package has two.

use bumpgate_core::{Ecosystem, Files, PackageId, RepoPath};
use foldhash::{HashMap, HashMapExt};
use percent_encoding::percent_decode_str;

use super::entries::Entry;
use super::graph::{Graph, Target};
use super::{BERRY, SETTINGS};
use crate::formats::npm_source::{self, split_name};
use crate::manifests::{Catalogs, PackageJson};
use crate::{Lockfile, Package, Pin, Problem, Source};

/// A patch can apply to a patched package. Real files have two layers at most.
const MAX_PATCHES: usize = 8;

pub(super) fn read(
    files: &dyn Files,
    path: &RepoPath,
    metadata: &Entry,
    entries: &[Entry],
) -> Result<Lockfile, Problem> {
    if !metadata
        .version
        .and_then(|it| it.parse().ok())
        .is_some_and(|it| (4..=10).contains(&it))
    {
        return Err(Problem::unknown_version(
            path,
            metadata.line,
            metadata.version,
            "4 to 10",
        ));
    }
    let mut lockfile = Lockfile::new(&BERRY, path);
    let targets = add_packages(entries, metadata.hash, &mut lockfile);
    let members: Vec<_> = entries
        .iter()
        .filter_map(|entry| Some((workspace_directory(entry)?, entry)))
        .collect();
    // Yarn always writes the root workspace, and ends each entry with `linkType`.
    let last = entries.last().unwrap_or(metadata);
    if members.iter().all(|member| member.0 != ".") {
        lockfile.damaged(
            last.line,
            "the root workspace has no entry: the file may be cut short",
        );
    } else if !matches!(last.link_type, Some("hard" | "soft")) {
        lockfile.damaged(
            last.line,
            "the last entry is incomplete: the file may be cut short",
        );
    }
    let others = members
        .iter()
        .map(|member| member.0)
        .filter(|it| *it != ".");
    let manifests = read_manifests(files, std::iter::once(".").chain(others), &mut lockfile);
    let catalogs = Catalogs::read(files, SETTINGS, &mut lockfile);
    let graph = Graph::new(entries, &targets, &manifests, catalogs, &mut lockfile);
    graph.link(entries, &targets, &mut lockfile);
    let mut roots = graph.declare(&mut lockfile);
    for (directory, entry) in members {
        let name = entry.resolved.and_then(split_name).map_or("", |it| it.0);
        let needed = graph.children(name, entry, Vec::new(), &mut lockfile);
        // Only a manifest says what is for development, so without one all is for production.
        let directory = path.parent().join(directory);
        if !manifests
            .iter()
            .any(|it| Some(it.path.parent()) == directory)
        {
            roots.extend(needed.into_iter().map(|package| (package, false)));
        }
    }
    lockfile.mark_from_roots(&roots);
    Ok(lockfile)
}

/// Empty without the root's manifest, since its `resolutions` bear on every member.
fn read_manifests<'a>(
    files: &dyn Files,
    directories: impl Iterator<Item = &'a str>,
    lockfile: &mut Lockfile,
) -> Vec<PackageJson> {
    let root = lockfile.path.parent();
    let mut manifests = Vec::new();
    for directory in directories.filter_map(|directory| root.join(directory)) {
        if directory != root && manifests.is_empty() {
            break;
        }
        let manifest = PackageJson::read(files, &directory.child(PackageJson::NAME));
        manifests.extend(Problem::set_aside(manifest, &mut lockfile.problems));
    }
    manifests
}

fn workspace_directory<'a>(entry: &Entry<'a>) -> Option<&'a str> {
    split_name(entry.resolved?)?.1.strip_prefix("workspace:")
}

/// A patch is not a package of its own: it stands for the package that it patches.
fn add_packages(
    entries: &[Entry],
    cache_key: Option<&str>,
    lockfile: &mut Lockfile,
) -> Vec<Target> {
    let mut targets = vec![None; entries.len()];
    let mut by_locator = HashMap::with_capacity(entries.len());
    let mut patches = Vec::new();
    lockfile.packages.reserve(entries.len());
    for (entry, target) in entries.iter().zip(&mut targets) {
        let Some(locator) = entry.resolved else {
            lockfile.damaged(
                entry.line,
                format!("`{}` has no resolution", entry.first_descriptor()),
            );
            continue;
        };
        if let Some(patched) = patched(locator) {
            patches.push((entry, target, patched));
        } else if workspace_directory(entry).is_none() {
            *target = lockfile.add(entry.line, package(locator, entry, cache_key));
            by_locator.insert(locator, *target);
        }
    }
    for (entry, target, locator) in patches {
        let original = by_locator.get(locator.as_str()).copied();
        *target = original
            .unwrap_or_else(|| lockfile.add(entry.line, package(&locator, entry, cache_key)));
    }
    targets
}

/// The locator inside `name@patch:<escaped locator>#<patch file>`.
fn patched(locator: &str) -> Option<String> {
    let inner = |locator: &str| {
        let (escaped, _) = split_name(locator)?
            .1
            .strip_prefix("patch:")?
            .split_once('#')?;
        Some(percent_decode_str(escaped).decode_utf8_lossy().into_owned())
    };
    std::iter::successors(inner(locator), |it| inner(it))
        .take(MAX_PATCHES)
        .last()
}

fn package(locator: &str, entry: &Entry, cache_key: Option<&str>) -> Result<Package, String> {
    let (name, reference) =
        split_name(locator).ok_or_else(|| format!("`{locator}` is not a name and a reference"))?;
    let (reference, bindings) = reference.split_once("::").unwrap_or((reference, ""));
    let (version, source) = match reference.strip_prefix("npm:") {
        // Yarn fetches the version in the resolution, whatever the `version` field says.
        Some(version) => {
            let url = bindings
                .split('&')
                .find_map(|it| it.strip_prefix("__archiveUrl="));
            let url = url.map(|url| percent_decode_str(url).decode_utf8_lossy());
            (
                Some(version),
                url.map_or(Source::Registry { url: None }, |url| {
                    npm_source::of_url(&url, true)
                }),
            )
        }
        None => (
            entry.version.filter(|it| *it != "0.0.0-use.local"),
            npm_source::of_url(reference, false),
        ),
    };
    let pin = Pin::of(&source, version);
    let mut package = Package::new(
        PackageId::new(Ecosystem::Npm, name),
        pin,
        source,
        entry.line,
    );
    // A checksum is of Yarn's own archive, so it only means something beside its cache key.
    package
        .hashes
        .extend(entry.hash.map(|checksum| match cache_key {
            Some(key) if !checksum.contains('/') => [key, "/", checksum].concat(),
            _ => checksum.to_owned(),
        }));
    Ok(package)
}
