//! `composer.lock`.

use bumpgate_core::{Ecosystem, Files, PackageId, RepoPath};

use super::by_name::ByName;
use crate::manifests::ComposerJson;
use crate::syntax::{Node, json};
use crate::{Format, Lockfile, Package, Pin, Problem, Source};

pub(crate) static FORMAT: Format = Format {
    name: "composer",
    claims: |path| path.file_name() == "composer.lock",
    may_own: |lockfile, other| *other == lockfile.parent().child(ComposerJson::NAME),
    read,
};

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = json::parse(path, text)?;
    if !root["packages"].is_list() {
        return Err(Problem::damaged(
            path,
            1,
            "the file has no list of `packages`",
        ));
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let manifest_path = path.parent().child(ComposerJson::NAME);
    let manifest = Problem::set_aside(
        ComposerJson::read(files, &manifest_path),
        &mut lockfile.problems,
    );
    lockfile
        .manifests
        .extend(files.contains(&manifest_path).then_some(manifest_path));
    let ComposerJson {
        dependencies,
        mut provided,
        repositories,
    } = manifest.unwrap_or_default();

    let id = |name| PackageId::new(Ecosystem::Composer, name);
    let mut graph = ByName::new(lockfile);
    for (key, dev) in [("packages", false), ("packages-dev", true)] {
        for node in root[key].items() {
            let (Some(name), Some(version)) = (node["name"].as_str(), node["version"].as_str())
            else {
                return Err(Problem::damaged(
                    path,
                    node.line,
                    "a package has no name or no version",
                ));
            };
            let checksum = node["dist"]["shasum"].as_str().filter(|it| !it.is_empty());
            let package = Package {
                hashes: checksum.into_iter().map(str::to_owned).collect(),
                dev,
                ..Package::new(
                    id(name),
                    pin(node, version),
                    source(node, &repositories),
                    node["name"].line,
                )
            };
            graph.add(package, node["require"].entries().map(|it| id(it.0)));
            provided.extend(ComposerJson::provided_by(node));
        }
    }
    for declared in dependencies {
        let is_provided = provided.contains(&declared.id);
        graph.declare(declared, is_provided, is_provided);
    }
    Ok(graph.finish())
}

/// A branch, such as `dev-main` or `2.x-dev`, is whatever commit it was at.
fn pin(node: &Node, version: &str) -> Pin {
    if version.starts_with("dev-") || version.ends_with("-dev") {
        let commit = node["source"]["reference"]
            .as_str()
            .or(node["dist"]["reference"].as_str());
        return Pin::Revision(commit.unwrap_or(version).to_owned());
    }
    Pin::Version(version.trim_start_matches('v').to_owned())
}

/// Published packages point at git repositories too. Only one that the manifest names is a fork.
fn source(node: &Node, repositories: &[String]) -> Source {
    let text = |node: &Node| node.as_str().map(str::to_owned);
    let (archive, repository) = (text(&node["dist"]["url"]), text(&node["source"]["url"]));
    let is_named = |url: &str| {
        repositories
            .iter()
            .any(|it| it.trim_end_matches(".git") == url.trim_end_matches(".git"))
    };
    match (archive, repository) {
        (Some(path), _) if node["dist"]["type"].as_str() == Some("path") => Source::Path(path),
        (_, Some(url)) if is_named(&url) => Source::Git {
            url,
            commit: text(&node["source"]["reference"]),
        },
        (archive, repository) => Source::Registry {
            url: archive.or(repository),
        },
    }
}
