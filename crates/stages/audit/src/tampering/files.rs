//! uv and pylock files give each wheel an address of its own, beside the package's index.

use std::collections::{BTreeSet, HashSet};

use bumpgate_core::{
    Ecosystem, Effect, Files, Finding, Location, PackageId, PackageRef, RepoPath, Rule,
};
use bumpgate_lockfiles::syntax::{Node, toml};
use bumpgate_lockfiles::{LockfileDiff, Package, Source, read_text};
use bumpgate_registries::Registries;
use url::Url;

use super::REGENERATE;
use super::sources::shown;
use crate::Audit;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct File {
    package: PackageId,
    version: String,
    url: Url,
    has_hash: bool,
}

pub(crate) fn has_addresses(diff: &LockfileDiff) -> bool {
    diff.head
        .as_ref()
        .is_some_and(|it| matches!(it.format.name, "uv" | "pylock"))
}

pub(crate) fn findings(
    audit: &Audit<'_>,
    diff: &LockfileDiff,
    registries: &Registries<'_>,
) -> Vec<Finding> {
    let Some(head) = diff.head.as_ref().filter(|_| has_addresses(diff)) else {
        return Vec::new();
    };
    let [before, after] = [audit.base, audit.head].map(|it| files(it, &diff.path));
    let hosts: HashSet<_> = before.iter().map(|it| it.url.origin()).collect();
    // Anyone can publish to a host that the base uses, so there it is the hash that vouches.
    let doubtful: Vec<_> = after
        .difference(&before)
        .filter(|it| !(it.has_hash && hosts.contains(&it.url.origin())))
        .collect();
    let judge = |files: &[&File]| {
        let is_it = |it: &&Package| {
            it.id == files[0].package
                && it.pin.as_str() == files[0].version
                && matches!(it.source, Source::Registry { .. })
        };
        let package = head.packages.iter().find(is_it)?;
        let listing = registries.list(package, None).ok().flatten();
        let listed = || {
            listing
                .iter()
                .flat_map(|it| &it.release.artifacts)
                .map(|it| &it.url)
        };
        let is_listed = |file: &File| {
            listed().any(|it| {
                it.origin() == file.url.origin() && (file.has_hash || it.path() == file.url.path())
            })
        };
        let stray = files.iter().find(|it| !is_listed(it))?;
        // A first lockfile names its hosts for the first time, and a mirror lists others.
        let effect = if diff.base.is_none() && stray.has_hash {
            Effect::Review
        } else {
            Effect::Block
        };
        let message = format!(
            "{} {} would be installed from {}, which its index does not list",
            package.id.name,
            stray.version,
            shown(stray.url.as_str())
        );
        let subject = PackageRef {
            id: package.id.clone(),
            version: Some(stray.version.clone()),
            via: Vec::new(),
        };
        Some(
            Finding::new(Rule::ForeignUrl, effect, message, REGENERATE)
                .about(subject)
                .at(Location::new(diff.path.clone(), package.line)),
        )
    };
    doubtful
        .chunk_by(|a, b| (&a.package, &a.version) == (&b.package, &b.version))
        .filter_map(judge)
        .collect()
}

fn files(tree: &dyn Files, path: &RepoPath) -> BTreeSet<File> {
    let text = read_text(tree, path).ok().flatten().unwrap_or_default();
    let root = toml::parse(path, &text).unwrap_or_default();
    let mut files = BTreeSet::new();
    for package in root["package"]
        .items()
        .iter()
        .chain(root["packages"].items())
    {
        let file = |node: &Node| {
            Some(File {
                package: PackageId::new(Ecosystem::Pypi, package["name"].as_str()?),
                version: package["version"].as_str()?.to_owned(),
                url: node["url"].as_str()?.parse().ok()?,
                has_hash: hashes(node).any(|it| bumpgate_registries::Digest::parse(&it).is_some()),
            })
        };
        files.extend(
            package["wheels"]
                .items()
                .iter()
                .chain([&package["sdist"]])
                .filter_map(file),
        );
    }
    files
}

fn hashes(file: &Node) -> impl Iterator<Item = String> {
    let named = file["hashes"]
        .entries()
        .filter_map(|(kind, value)| Some(format!("{kind}:{}", value.as_str()?)));
    named.chain(file["hash"].as_str().map(str::to_owned))
}
