//! `poetry.lock`, in formats 1 and 2.

use bumpgate_core::{Files, RepoPath};
use foldhash::HashMap;

use super::by_name::ByName;
use crate::manifests::{PyProject, python_id};
use crate::syntax::{Node, toml};
use crate::{Format, Lockfile, Package, Pin, Problem, Source};

pub(crate) static FORMAT: Format = Format {
    name: "poetry",
    claims: |path| path.file_name() == "poetry.lock",
    may_own: |lockfile, other| *other == lockfile.parent().child(PyProject::NAME),
    read,
};

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = toml::parse(path, text)?;
    let metadata = &root["metadata"];
    let version = &metadata["lock-version"];
    match version.as_str().map(|it| it.split('.').next()) {
        Some(Some("1" | "2")) => {}
        // Poetry 1.0 wrote no version.
        None if metadata.get("content-hash").is_some() => {}
        _ => {
            return Err(Problem::unknown_version(
                path,
                version.line,
                version.as_str(),
                "1 and 2",
            ));
        }
    }
    let old_files: HashMap<_, _> = metadata["files"]
        .entries()
        .map(|(name, it)| (python_id(name), it))
        .collect();
    let mut graph = ByName::new(Lockfile::new(&FORMAT, path));
    for node in root["package"].items() {
        let (Some(name), Some(version)) = (node["name"].as_str(), node["version"].as_str()) else {
            return Err(Problem::damaged(
                path,
                node.line,
                "a package has no name or no version",
            ));
        };
        let (id, source) = (python_id(name), source(&node["source"]));
        let archives = old_files
            .get(&id)
            .copied()
            .unwrap_or(&node["files"])
            .items();
        let has_groups = node["groups"].is_list();
        let package = Package {
            hashes: archives
                .iter()
                .filter_map(|it| it["hash"].as_str())
                .map(str::to_owned)
                .collect(),
            dev: node["category"].as_str() == Some("dev")
                || (has_groups && node["groups"].strings().all(|it| it != "main")),
            ..Package::new(
                id,
                Pin::of(&source, Some(version)),
                source,
                node["name"].line,
            )
        };
        graph.add(
            package,
            node["dependencies"].entries().map(|it| python_id(it.0)),
        );
    }
    graph.declare_python(files, PyProject::NAME, true);
    let mut lockfile = graph.finish();
    lockfile.mark_from_declared();
    Ok(lockfile)
}

fn source(table: &Node) -> Source {
    let url = table["url"].as_str().map(str::to_owned);
    let commit = table["resolved_reference"]
        .as_str()
        .or(table["reference"].as_str());
    match (table["type"].as_str(), url) {
        (Some("git"), Some(url)) => Source::Git {
            url,
            commit: commit.map(str::to_owned),
        },
        (Some("directory" | "file"), Some(path)) => Source::Path(path),
        (Some("url"), Some(url)) => Source::Url(url),
        (_, url) => Source::Registry { url },
    }
}
