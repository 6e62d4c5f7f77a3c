//! `flake.lock`: a graph of inputs, each at a commit or a content hash.

use bumpgate_core::{Ecosystem, Files, PackageId, RepoPath};
use foldhash::HashMap;

use crate::syntax::{Node, json};
use crate::{Format, Lockfile, Package, Pin, Problem, Source};

pub(crate) static FORMAT: Format = Format {
    name: "flake",
    claims: |path| path.file_name() == "flake.lock",
    may_own: |_, _| false,
    read,
};

/// How many `follows` one input may lead through. It also ends a cycle.
const MAX_FOLLOWS: usize = 64;

fn read(_: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let file = json::parse(path, text)?;
    let version = &file["version"];
    if !matches!(version.as_str(), Some("5" | "6" | "7")) {
        return Err(Problem::unknown_version(
            path,
            version.line,
            version.as_str(),
            "5 to 7",
        ));
    }
    let graph = Graph {
        root: file["root"].as_str().unwrap_or_default(),
        nodes: file["nodes"].entries().collect(),
    };
    let Some(root) = graph.nodes.get(graph.root) else {
        return Err(Problem::damaged(
            path,
            file["root"].line,
            "the file has no root node",
        ));
    };
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let mut indices = HashMap::default();
    for (key, node) in file["nodes"].entries().filter(|it| it.0 != graph.root) {
        // Nix numbers the keys of inputs that share a name, and renumbers them freely.
        let numbered = key.rsplit_once('_').filter(|(name, number)| {
            number.parse::<u32>().is_ok() && graph.nodes.contains_key(name)
        });
        let name = numbered
            .filter(|_| root["inputs"].get(key).is_none())
            .map_or(key, |it| it.0);
        indices.insert(key, lockfile.add(node.line, package(name, node)));
    }
    let mut roots = Vec::new();
    for (key, node) in file["nodes"].entries() {
        for (name, input) in node["inputs"].entries() {
            let target = graph
                .resolve(input, &mut { MAX_FOLLOWS })
                .filter(|it| graph.nodes.contains_key(it));
            let index = |key| indices.get(key).copied().flatten();
            match (target.map(index), index(key)) {
                (None, _) => lockfile.dangling(input.line, name),
                (Some(child), Some(parent)) => lockfile.packages[parent].dependencies.extend(child),
                (Some(child), None) => roots.extend(child.map(|it| (it, false))),
            }
        }
    }
    lockfile.mark_from_roots(&roots);
    Ok(lockfile)
}

struct Graph<'a> {
    root: &'a str,
    nodes: HashMap<&'a str, &'a Node<'a>>,
}

impl<'a> Graph<'a> {
    /// An input is a node's key, or a path of inputs from the root that it `follows`.
    fn resolve(&self, input: &'a Node, budget: &mut usize) -> Option<&'a str> {
        if !input.is_list() {
            return input.as_str();
        }
        *budget = budget.checked_sub(1)?;
        input.strings().try_fold(self.root, |key, name| {
            self.resolve(&self.nodes.get(key)?["inputs"][name], budget)
        })
    }
}

fn package(name: &str, node: &Node) -> Result<Package, String> {
    let locked = &node["locked"];
    let text = |key| locked[key].as_str().map(str::to_owned);
    let part = |key| text(key).unwrap_or_default();
    let git = |url| Source::Git {
        url,
        commit: text("rev"),
    };
    let source = match locked["type"].as_str() {
        None => return Err(format!("the input `{name}` is not locked")),
        Some("path") => Source::Path(part("path")),
        Some("git" | "hg") => git(part("url")),
        Some(forge @ ("github" | "gitlab" | "sourcehut")) => {
            let host = text("host")
                .map(|host| format!("?host={host}"))
                .unwrap_or_default();
            git(format!("{forge}:{}/{}{host}", part("owner"), part("repo")))
        }
        Some(_) => Source::Url(part("url")),
    };
    let pinned = locked.get("rev").or(locked.get("narHash")).unwrap_or(node);
    let pin = pinned
        .as_str()
        .map_or(Pin::Unknown, |it| Pin::Revision(it.to_owned()));
    let mut package = Package::new(
        PackageId::new(Ecosystem::Nix, name),
        pin,
        source,
        pinned.line,
    );
    package.hashes.extend(text("narHash"));
    Ok(package)
}
