//! The packages of one document, and the edges between them.

use bumpgate_core::{Ecosystem, PackageId};
use foldhash::{HashMap, HashMapExt};

use super::Keys;
use crate::formats::npm_source::{self, split_name};
use crate::syntax::Node;
use crate::{Lockfile, Package, Pin, Problem, Source};

/// Which package each key stands for. Keys that differ only in their peers share one.
pub(super) struct Index<'a> {
    keys: Keys,
    packages: HashMap<&'a str, usize>,
}

impl<'a> Index<'a> {
    pub(super) fn read(document: &'a Node, lockfile: &mut Lockfile) -> Result<Self, Problem> {
        let keys = Keys::of(&lockfile.path, document)?;
        for section in ["importers", "packages", "snapshots"] {
            if let Some(node) = document
                .get(section)
                .filter(|node| !node.is_table() && !node.is_null())
            {
                return Err(Problem::damaged(
                    &lockfile.path,
                    node.line,
                    format!("`{section}` is not a map"),
                ));
            }
        }
        let first = lockfile.packages.len();
        let mut packages = add_packages(keys, &document["packages"], lockfile);
        let edges = &document[if keys == Keys::V9 {
            "snapshots"
        } else {
            "packages"
        }];
        if keys == Keys::V9 {
            packages = index_snapshots(edges, &packages, first, lockfile);
        }
        let index = Self { keys, packages };
        index.add_edges(edges, lockfile);
        Ok(index)
    }

    /// The package that a dependency refers to. `None` for a link, or for a key that is absent.
    pub(super) fn find(&self, name: &str, reference: &str, key: &mut String) -> Option<usize> {
        key.clear();
        key.extend(match self.keys {
            Keys::V5 => ["/", name, "/", reference],
            Keys::V6 => ["/", name, "@", reference],
            Keys::V9 => ["", name, "@", reference],
        });
        // An alias, and in older formats anything from outside the registry, is a whole key.
        let found = self
            .packages
            .get(key.as_str())
            .or_else(|| self.packages.get(reference));
        found.copied()
    }

    /// Like [`Self::find`], and an absent key is a problem.
    pub(super) fn follow(
        &self,
        name: &str,
        node: &Node,
        key: &mut String,
        lockfile: &mut Lockfile,
    ) -> Option<usize> {
        let reference = reference(node);
        let found = self.find(name, reference, key);
        if found.is_none() && !reference.starts_with("link:") {
            lockfile.dangling(node.line, &format!("{name} {reference}"));
        }
        found
    }

    fn add_edges(&self, entries: &Node, lockfile: &mut Lockfile) {
        let mut key = String::new();
        for (parent, entry) in entries.entries() {
            let Some(&parent) = self.packages.get(parent) else {
                continue;
            };
            let mut children = std::mem::take(&mut lockfile.packages[parent].dependencies);
            let edges = entry["dependencies"]
                .entries()
                .chain(entry["optionalDependencies"].entries());
            children.reserve(edges.size_hint().0);
            children.extend(
                edges.filter_map(|(name, node)| self.follow(name, node, &mut key, lockfile)),
            );
            children.sort_unstable();
            children.dedup();
            lockfile.packages[parent].dependencies = children;
        }
    }
}

/// From format 6 on, an importer's dependency is a map that also holds the specifier.
pub(super) fn reference<'n>(dependency: &'n Node) -> &'n str {
    let reference = dependency
        .as_str()
        .or_else(|| dependency["version"].as_str());
    reference.unwrap_or_default()
}

fn add_packages<'a>(
    keys: Keys,
    entries: &'a Node,
    lockfile: &mut Lockfile,
) -> HashMap<&'a str, usize> {
    let count = entries.entries().count();
    let mut by_key = HashMap::with_capacity(count);
    lockfile.packages.reserve(count);
    let first = lockfile.packages.len();
    for (key, entry) in entries.entries() {
        match package(keys, key, entry) {
            Ok(package) => {
                // Keys are sorted, so the variants of a package for different peers are neighbours.
                let previous = lockfile.packages[first..].last();
                if !previous.is_some_and(|previous| previous.is_same_release(&package)) {
                    lockfile.packages.push(package);
                }
                by_key.insert(key, lockfile.packages.len() - 1);
            }
            Err(reason) => lockfile.damaged(entry.line, format!("`{key}` {reason}")),
        }
    }
    by_key
}

fn index_snapshots<'a>(
    snapshots: &'a Node,
    packages: &HashMap<&str, usize>,
    first: usize,
    lockfile: &mut Lockfile,
) -> HashMap<&'a str, usize> {
    let mut by_key = HashMap::with_capacity(snapshots.entries().count());
    let mut has_snapshot = vec![false; lockfile.packages.len() - first];
    for (key, snapshot) in snapshots.entries() {
        match packages.get(without_peers(key)) {
            // pnpm lays a snapshot over its package, so one that is not only edges could swap it.
            Some(_)
                if !snapshot.is_table()
                    || ["resolution", "name", "version"]
                        .iter()
                        .any(|it| snapshot.get(it).is_some()) =>
            {
                lockfile.damaged(
                    snapshot.line,
                    format!("`{key}` is not a snapshot as pnpm writes it"),
                );
            }
            Some(&package) => {
                by_key.insert(key, package);
                has_snapshot[package - first] = true;
            }
            None => lockfile.dangling(snapshot.line, key),
        }
    }
    if let Some(at) = has_snapshot.iter().position(|has| !has) {
        let package = &lockfile.packages[first + at];
        let reason = format!(
            "`{}` has no entry under `snapshots`: the file may be cut short",
            package.id.name
        );
        lockfile.damaged(package.line, reason);
    }
    by_key
}

fn package(keys: Keys, key: &str, entry: &Node) -> Result<Package, &'static str> {
    let resolution = &entry["resolution"];
    if !resolution.is_table() {
        return Err("has no resolution");
    }
    let (key_name, key_version) = split_key(keys, key).unzip();
    if let Some((name, version)) =
        key_name.zip(key_version.and_then(|it| it.strip_prefix("runtime:")))
    {
        return Ok(runtime(name, version, entry));
    }
    let key_version = key_version.filter(|version| is_version(version));
    let version = entry["version"].as_str().or(key_version);
    let source = source(resolution, key_version.is_some());
    let name = match (entry["name"].as_str().or(key_name), &source, version) {
        (_, Source::Registry { .. }, None) | (None, Source::Registry { .. }, _) => {
            return Err("is not the key of a package in this format version");
        }
        (Some(name), ..) => name,
        (None, ..) => key,
    };
    let pin = Pin::of(&source, version);
    let mut package = Package::new(
        PackageId::new(Ecosystem::Npm, name),
        pin,
        source,
        entry.line,
    );
    package.hashes = npm_source::hashes(resolution["integrity"].as_str());
    Ok(package)
}

/// A runtime that pnpm downloads, such as `node@runtime:22.1.0`, has one archive for each platform.
fn runtime(name: &str, version: &str, entry: &Node) -> Package {
    let id = PackageId::new(Ecosystem::Toolchain, name);
    let mut package = Package::new(
        id,
        Pin::Version(version.to_owned()),
        Source::Registry { url: None },
        entry.line,
    );
    let archives = std::iter::once(entry).chain(entry["resolution"]["variants"].items());
    package.hashes = archives
        .filter_map(|it| Some(it["resolution"]["integrity"].as_str()?.to_owned()))
        .collect();
    package
}

fn source(resolution: &Node, keyed_by_version: bool) -> Source {
    let text = |key| resolution[key].as_str();
    if let Some(directory) = text("directory") {
        return Source::Path(directory.to_owned());
    }
    if let Some(repo) = text("repo") {
        let commit = text("commit").map(str::to_owned);
        return Source::Git {
            url: repo.to_owned(),
            commit,
        };
    }
    match text("tarball") {
        Some(url) => npm_source::of_url(url, keyed_by_version),
        None => Source::Registry {
            url: text("registry").map(str::to_owned),
        },
    }
}

/// The name, and the version or whatever stands in its place.
fn split_key(keys: Keys, key: &str) -> Option<(&str, &str)> {
    if keys == Keys::V9 {
        return split_name(key);
    }
    // A registry other than the default one has its host before the first slash.
    let (_, rest) = without_peers(key).split_once('/')?;
    if keys == Keys::V6 {
        return split_name(rest);
    }
    let (name, version) = rest.rsplit_once('/')?;
    let is_name = name.matches('/').count() == usize::from(name.starts_with('@'));
    Some((name, version.split('_').next()?)).filter(|_| is_name && !name.is_empty())
}

/// Drops the groups in brackets that end a key. A path inside the key may have brackets too.
fn without_peers(mut key: &str) -> &str {
    let mut depth = 0_usize;
    for (at, byte) in key.bytes().enumerate().rev() {
        match byte {
            b')' => depth += 1,
            _ if depth == 0 => break,
            b'(' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            key = &key[..at];
        }
    }
    key
}

fn is_version(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.contains('.')
        && !text.contains(['/', ':'])
}
