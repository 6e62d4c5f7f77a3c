//! `Cargo.lock`, in formats 1 to 4.

use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};
use foldhash::HashMap;

use crate::manifests::CargoToml;
use crate::syntax::{Node, toml};
use crate::{Declared, Format, Lockfile, Mismatch, Package, Pin, Problem, Resolution, Source};

pub(crate) static FORMAT: Format = Format {
    name: "cargo",
    claims: |path| path.file_name() == "Cargo.lock",
    // A path dependency may lie anywhere in the repository.
    may_own: |_, other| other.file_name() == CargoToml::NAME,
    read,
};

struct Entry<'a> {
    name: &'a str,
    version: &'a str,
    source: Option<&'a str>,
    node: &'a Node<'a>,
    /// Its index among the packages. The project's own crates have none.
    index: Option<usize>,
}

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = toml::parse(path, text)?;
    match root["version"].as_str() {
        None | Some("1" | "2" | "3" | "4") => {}
        found => {
            return Err(Problem::unknown_version(
                path,
                root["version"].line,
                found,
                "1 to 4",
            ));
        }
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let manifests = CargoToml::read_workspace(files, &path.parent(), &mut lockfile.problems);
    let is_own = |name: &str| {
        manifests
            .iter()
            .any(|it| it.0.name.as_deref() == Some(name))
    };
    let old_checksums: HashMap<_, _> = root["metadata"].entries().collect();

    let mut entries = Vec::with_capacity(root["package"].items().len());
    for node in root["package"].items().iter().chain(root.get("root")) {
        let (Some(name), Some(version)) = (node["name"].as_str(), node["version"].as_str()) else {
            return Err(Problem::damaged(
                path,
                node.line,
                "a package has no name or no version",
            ));
        };
        let source = node["source"].as_str();
        let index = (source.is_some() || !is_own(name)).then_some(lockfile.packages.len());
        let entry = Entry {
            name,
            version,
            source,
            node,
            index,
        };
        lockfile
            .packages
            .extend(index.map(|_| package(&entry, &old_checksums)));
        entries.push(entry);
    }
    if entries.is_empty() && root["version"].is_null() {
        return Err(Problem::damaged(path, 1, "the file lists no package"));
    }

    let mut by_name: HashMap<&str, Vec<&Entry>> = HashMap::default();
    for entry in &entries {
        by_name.entry(entry.name).or_default().push(entry);
    }
    let mut own_edges = HashMap::default();
    for entry in &entries {
        let mut edges = Vec::new();
        for edge in entry.node["dependencies"].items() {
            let written = edge.as_str().unwrap_or_default();
            match find(&by_name, written) {
                Some(target) => edges.extend(target.index),
                None => lockfile.dangling(edge.line, written),
            }
        }
        match entry.index {
            Some(index) => lockfile.packages[index].dependencies = edges,
            None => drop(own_edges.insert(entry.name, (entry, edges))),
        }
    }

    for (manifest, is_member) in &manifests {
        lockfile.manifests.push(manifest.path.clone());
        if let Some(name) = &manifest.name {
            declare(
                &mut lockfile,
                manifest,
                *is_member,
                own_edges.get(name.as_str()),
            );
        }
    }
    lockfile.mark_from_declared();
    if manifests.is_empty() {
        let local = lockfile
            .packages
            .iter()
            .filter(|it| matches!(it.source, Source::Path(_)));
        let roots = local
            .flat_map(|it| &it.dependencies)
            .map(|&index| (index, false));
        lockfile.mark_from_roots(&roots.collect::<Vec<_>>());
    }
    Ok(lockfile)
}

fn package(entry: &Entry, old_checksums: &HashMap<&str, &Node>) -> Package {
    let Entry {
        name,
        version,
        node,
        ..
    } = entry;
    let source = match entry.source {
        None => Source::Path(String::new()),
        Some(source) if source.starts_with("git+") => Source::git(source),
        Some(source) => Source::Registry {
            url: Some(source.trim_start_matches("registry+").to_owned()),
        },
    };
    let checksum = node["checksum"].as_str().or_else(|| {
        let key = format!("checksum {name} {version} ({})", entry.source?);
        old_checksums
            .get(&*key)?
            .as_str()
            .filter(|it| *it != "<none>")
    });
    let pin = Pin::of(&source, Some(version));
    Package {
        hashes: checksum.into_iter().map(str::to_owned).collect(),
        ..Package::new(
            PackageId::new(Ecosystem::Cargo, name),
            pin,
            source,
            node["name"].line,
        )
    }
}

/// An edge is `name`, `name version` or `name version (source)`, the source without its commit.
fn find<'a>(by_name: &HashMap<&str, Vec<&'a Entry<'a>>>, edge: &str) -> Option<&'a Entry<'a>> {
    fn without_commit(source: &str) -> &str {
        source.split_once('#').map_or(source, |it| it.0)
    }
    let mut words = edge.splitn(3, ' ');
    let namesakes = by_name.get(words.next()?)?.iter().copied();
    let version = words.next();
    let source = words
        .next()
        .map(|it| without_commit(it.trim_matches(['(', ')'])));
    let mut candidates = namesakes.filter(|it| version.is_none_or(|version| it.version == version));
    let exact = candidates
        .clone()
        .find(|it| it.source.map(without_commit) == source);
    exact.or_else(|| candidates.next().filter(|_| source.is_none()))
}

fn declare(
    lockfile: &mut Lockfile,
    manifest: &CargoToml,
    is_member: bool,
    locked: Option<&(&Entry, Vec<usize>)>,
) {
    let path = &lockfile.path;
    let reason = match (locked, &manifest.version) {
        (None, _) if is_member => Some(format!("{path} does not lock {}", manifest.path)),
        (Some((entry, _)), Some(version)) if entry.version != version => Some(format!(
            "{} is at version {version}, but {path} locks {}",
            manifest.path, entry.version
        )),
        _ => None,
    };
    lockfile.mismatches.extend(reason.map(|reason| Mismatch {
        package: None,
        location: Location::new(manifest.path.clone(), None),
        reason,
    }));
    let Some((entry, edges)) = locked else {
        return;
    };
    for dependency in manifest.dependencies.iter().filter(|it| it.local.is_none()) {
        let Declared { id, range, .. } = &dependency.declared;
        let namesakes = edges
            .iter()
            .copied()
            .filter(|&it| lockfile.packages[it].id == *id);
        // A patch can put one of the project's own crates in the place of a published one.
        let mut written = entry.node["dependencies"].strings();
        let is_patched = written.any(|it| it.split(' ').next() == Some(id.name.as_str()));
        let resolution = match lockfile.best_match(namesakes, range) {
            Some(index) => Resolution::Locked(index),
            // Cargo locks the development dependencies and unused features of members alone.
            None if is_patched || !is_member => Resolution::Elsewhere,
            None => Resolution::Missing,
        };
        lockfile.declared.push(Declared {
            resolution,
            ..dependency.declared.clone()
        });
    }
    for &edge in edges {
        let id = lockfile.packages[edge].id.clone();
        if manifest.dependencies.iter().all(|it| it.declared.id != id) {
            lockfile.note_leftover(id, &manifest.path, entry.node.line);
        }
    }
}
