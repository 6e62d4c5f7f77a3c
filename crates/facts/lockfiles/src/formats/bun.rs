//! `bun.lock`: JSON with trailing commas, in which `a/b` is the `b` that `a` sees.

use bumpgate_core::{Ecosystem, Files, PackageId, RepoPath};
use foldhash::HashMap;

use super::npm_source;
use crate::manifests::{NpmTable, PackageJson};
use crate::syntax::{Node, json};
use crate::{Format, Lockfile, Package, Pin, Problem, Resolution, Source};

pub(crate) static FORMAT: Format = Format {
    name: "bun",
    claims: |path| path.file_name() == "bun.lock",
    may_own: |lockfile, other| Format::named_below(lockfile, other, &[PackageJson::NAME]),
    read,
};

/// For a parent's key and a name, where that name leads.
struct Tree<'a>(HashMap<(&'a str, &'a str), Resolution>);

impl Tree<'_> {
    fn find(&self, mut key: &str, name: &str) -> Resolution {
        loop {
            match self.0.get(&(key, name)) {
                Some(&found) => return found,
                None if key.is_empty() => return Resolution::Missing,
                None => key = split_key(key).0,
            }
        }
    }
}

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let text = json::without_comments(path, text)?;
    let root = json::parse(path, &text)?;
    let version = &root["lockfileVersion"];
    if !matches!(version.as_str(), Some("0" | "1" | "2" | "3")) {
        return Err(Problem::unknown_version(
            path,
            version.line,
            version.as_str(),
            "0 to 3",
        ));
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let mut tree = Tree(HashMap::default());
    let mut installed = Vec::new();
    for (key, node) in root["packages"].entries() {
        let label = node.strings().next().unwrap_or_default();
        let index = match npm_source::split_name(label) {
            Some((_, rest)) if rest.starts_with("workspace:") || rest.starts_with("root:") => None,
            Some((name, rest)) => lockfile.add(node.line, Ok(package(name, rest, node))),
            None => lockfile.add(node.line, Err(format!("`{key}` has no name and version"))),
        };
        tree.0.insert(
            split_key(key),
            index.map_or(Resolution::Elsewhere, Resolution::Locked),
        );
        installed.extend(index.map(|_| (key, node)));
    }
    for (package, (key, node)) in lockfile.packages.iter_mut().zip(installed) {
        let needs = node.items().iter().flat_map(needs).filter(|it| !it.1);
        package.dependencies = needs
            .filter_map(|it| tree.find(key, it.0).package())
            .collect();
    }

    let directory = path.parent();
    let manifests = PackageJson::read_workspace(files, &directory, &mut lockfile.problems);
    let key_of = |relative: &str, name| if relative.is_empty() { "" } else { name };
    let mut roots = Vec::new();
    for (relative, node) in root["workspaces"].entries() {
        let key = key_of(relative, node["name"].as_str().unwrap_or_default());
        let manifest = manifests
            .iter()
            .find(|it| it.path.parent().below(&directory) == Some(relative));
        for (name, dev) in needs(node) {
            match manifest {
                None => roots.extend(tree.find(key, name).package().map(|it| (it, dev))),
                Some(manifest) if manifest.dependencies.iter().all(|it| it.name != name) => {
                    lockfile.note_leftover(
                        PackageId::new(Ecosystem::Npm, name),
                        &manifest.path,
                        node.line,
                    );
                }
                Some(_) => {}
            }
        }
    }
    for manifest in &manifests {
        let member = manifest.path.parent();
        let key = key_of(
            member.below(&directory).unwrap_or_default(),
            manifest.name.as_deref().unwrap_or_default(),
        );
        manifest.declare_in(&mut lockfile, &manifests[0], |name| tree.find(key, name));
    }
    lockfile.mark_from_declared_and(roots);
    Ok(lockfile)
}

/// Each name in the four tables, with whether it is for development.
fn needs<'a>(node: &'a Node) -> impl Iterator<Item = (&'a str, bool)> {
    NpmTable::ALL.into_iter().flat_map(|table| {
        node[table.key()]
            .entries()
            .map(move |it| (it.0, table == NpmTable::Development))
    })
}

/// The parent's key, and the last name with its scope.
fn split_key(key: &str) -> (&str, &str) {
    let parent = key.rsplit_once('/').map_or("", |it| it.0);
    let (above, last) = parent.rsplit_once('/').unwrap_or(("", parent));
    let parent = if last.starts_with('@') { above } else { parent };
    (parent, key[parent.len()..].trim_start_matches('/'))
}

/// An entry is `["name@version", url, tables, integrity]`, or `["name@address", tables, …]`.
fn package(name: &str, rest: &str, node: &Node) -> Package {
    let (source, version) = if rest.starts_with(|c: char| c.is_ascii_digit()) && !rest.contains('/')
    {
        let url = node
            .items()
            .get(1)
            .and_then(Node::as_str)
            .filter(|it| !it.is_empty());
        (
            Source::Registry {
                url: url.map(str::to_owned),
            },
            Some(rest),
        )
    } else if rest.contains(':') {
        (npm_source::of_url(rest, false), None)
    } else {
        (Source::Path(rest.to_owned()), None)
    };
    let integrity = node
        .strings()
        .skip(1)
        .find(|it| it.starts_with("sha512-") || it.starts_with("sha1-"));
    let id = PackageId::new(Ecosystem::Npm, name);
    Package {
        hashes: npm_source::hashes(integrity),
        ..Package::new(id, Pin::of(&source, version), source, node.line)
    }
}
