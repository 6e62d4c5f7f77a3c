//! `devbox.lock`: Nix packages, each from a commit of a flake.

use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};

use super::npm_source::split_name;
use crate::syntax::{Node, json};
use crate::{Declared, Format, Lockfile, Package, Pin, Problem, Resolution, Source, read_text};

pub(crate) static FORMAT: Format = Format {
    name: "devbox",
    claims: |path| path.file_name() == "devbox.lock",
    may_own: |lock, other| *other == lock.parent().child(MANIFEST),
    read,
};

const MANIFEST: &str = "devbox.json";

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = json::parse(path, text)?;
    let version = &root["lockfile_version"];
    if version.as_str() != Some("1") {
        return Err(Problem::unknown_version(
            path,
            version.line,
            version.as_str(),
            "1",
        ));
    }
    if !root["packages"].is_table() {
        return Err(Problem::damaged(
            path,
            root["packages"].line,
            "the file has no `packages`",
        ));
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    lockfile.packages.extend(
        root["packages"]
            .entries()
            .map(|(key, entry)| package(key, entry)),
    );
    let declared = declare(files, &root["packages"], &mut lockfile);
    lockfile.problems.extend(declared.err());
    Ok(lockfile)
}

/// `devbox.json` has its packages as a list of `name@version`, or as a map.
fn declare(files: &dyn Files, locked: &Node, lockfile: &mut Lockfile) -> Result<(), Problem> {
    let path = lockfile.path.parent().child(MANIFEST);
    let Some(text) = read_text(files, &path)? else {
        return Ok(());
    };
    lockfile.manifests.push(path.clone());
    let text = json::without_comments(&path, &text)?;
    let manifest = json::parse(&path, &text)?;
    let listed = manifest["packages"].items().iter().map(|node| {
        let request = node.as_str().unwrap_or_default();
        (split_name(request).unwrap_or((request, "")), node.line)
    });
    let mapped = manifest["packages"].entries().map(|(name, node)| {
        (
            (
                name,
                node.as_str()
                    .or(node["version"].as_str())
                    .unwrap_or_default(),
            ),
            node.line,
        )
    });
    for ((name, range), line) in listed.chain(mapped) {
        let request = format!("{name}@{range}");
        let resolution = match locked
            .entries()
            .position(|it| it.0 == request || it.0 == name)
        {
            Some(index) => Resolution::Trusted(index),
            // Older releases of Devbox lock only what has a version.
            None if range.is_empty() => Resolution::Elsewhere,
            None => Resolution::Missing,
        };
        lockfile.declared.push(Declared {
            id: PackageId::new(Ecosystem::Nix, name),
            range: range.to_owned(),
            location: Location::new(path.clone(), line),
            dev: false,
            resolution,
        });
    }
    Ok(())
}

/// `resolved` is `github:owner/repository/commit?options#attribute`.
fn package(request: &str, entry: &Node) -> Package {
    let resolved = entry["resolved"].as_str().unwrap_or(request);
    let flake = resolved.split(['?', '#']).next().unwrap_or_default();
    let at_commit = flake
        .rsplit_once('/')
        .filter(|it| flake.starts_with("github:") && it.0.contains('/'));
    let source = match (at_commit, flake.strip_prefix("path:")) {
        (Some((url, commit)), _) => Source::Git {
            url: url.to_owned(),
            commit: Some(commit.to_owned()),
        },
        (None, Some(path)) => Source::Path(path.to_owned()),
        (None, None) => Source::Url(resolved.to_owned()),
    };
    let version = entry["version"]
        .as_str()
        .map(|it| Pin::Version(it.to_owned()));
    let pin = version.unwrap_or_else(|| Pin::of(&source, None));
    let name = split_name(request).map_or(request, |it| it.0);
    let line = entry.get("version").unwrap_or(entry).line;
    let mut package = Package::requested(PackageId::new(Ecosystem::Nix, name), pin, source, line);
    // Devbox installs these store paths as they stand, and each starts with a hash.
    for (_, system) in entry["systems"].entries() {
        let outputs = system["outputs"]
            .items()
            .iter()
            .map(|output| &output["path"]);
        let paths = outputs
            .chain([&system["store_path"]])
            .filter_map(Node::as_str);
        package
            .hashes
            .extend(paths.map(|path| path.replacen("/nix/store/", "store:", 1)));
    }
    package.hashes.sort();
    package.hashes.dedup();
    package
}
