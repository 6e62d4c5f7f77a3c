//! `.pre-commit-config.yaml`: the repositories of its hooks, and the packages that they add.

use bumpgate_core::{Ecosystem, Files, PackageId, RepoPath};

use super::git_ref;
use super::npm_source::split_name;
use crate::syntax::{Node, yaml};
use crate::version::Version;
use crate::{Format, Lockfile, Package, Pin, Problem, Source};

pub(crate) static FORMAT: Format = Format {
    name: "pre-commit",
    claims: |path| {
        matches!(
            path.file_name(),
            ".pre-commit-config.yaml" | ".pre-commit-config.yml"
        )
    },
    may_own: |_, _| false,
    read,
};

fn read(_: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = yaml::parse(path, text)?;
    if !root["repos"].is_list() {
        return Err(Problem::damaged(
            path,
            root["repos"].line,
            "the file has no list of `repos`",
        ));
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let lines: Vec<_> = text.lines().collect();
    for entry in root["repos"].items() {
        let rev = &entry["rev"];
        match (entry["repo"].as_str(), rev.as_str()) {
            (Some("local" | "meta" | "builtin"), _) => {}
            (Some(url), Some(reference)) => {
                let (name, source) = git_ref::repository(url, reference);
                let source_line = lines.get(rev.line as usize - 1).unwrap_or(&"");
                lockfile.packages.push(git_ref::package(
                    name,
                    reference,
                    source,
                    rev.line,
                    source_line,
                ));
            }
            _ => lockfile.damaged(entry.line, "the entry has no `repo` or no `rev`"),
        }
        let additions = entry["hooks"]
            .items()
            .iter()
            .flat_map(|hook| hook["additional_dependencies"].items());
        lockfile.packages.extend(additions.filter_map(addition));
    }
    for package in &mut lockfile.packages {
        package.dev = true;
    }
    Ok(lockfile)
}

/// A hook's language is in its own repository, so only the spelling of an exact pin tells it.
fn addition(node: &Node) -> Option<Package> {
    let text = node.as_str()?.split(';').next()?;
    let (ecosystem, (name, version)) = match (text.split_once("=="), split_name(text)) {
        (Some((name, version)), _) => (Ecosystem::Pypi, (name.split('[').next()?, version)),
        (None, Some(parts)) if parts.1.starts_with('v') && parts.0.contains('.') => {
            (Ecosystem::Golang, parts)
        }
        (None, parts) => (Ecosystem::Npm, parts?),
    };
    Version::parse(ecosystem, version)?;
    let pin = Pin::Version(version.trim().to_owned());
    Some(Package::requested(
        PackageId::new(ecosystem, name.trim()),
        pin,
        Source::Registry { url: None },
        node.line,
    ))
}
