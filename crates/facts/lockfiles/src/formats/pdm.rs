//! `pdm.lock`, in formats 2 to 4.

use bumpgate_core::{Files, RepoPath};
use foldhash::HashMap;

use super::by_name::ByName;
use crate::manifests::{Pep508, PyProject, python_id};
use crate::syntax::toml;
use crate::{Format, Lockfile, Package, Pin, Problem, Source};

pub(crate) static FORMAT: Format = Format {
    name: "pdm",
    claims: |path| path.file_name() == "pdm.lock",
    may_own: |lockfile, other| *other == lockfile.parent().child(PyProject::NAME),
    read,
};

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = toml::parse(path, text)?;
    let version = &root["metadata"]["lock_version"];
    if !matches!(
        version.as_str().and_then(|it| it.split('.').next()),
        Some("2" | "3" | "4")
    ) {
        return Err(Problem::unknown_version(
            path,
            version.line,
            version.as_str(),
            "2 to 4",
        ));
    }
    let old_files: HashMap<_, _> = root["metadata"]["files"].entries().collect();
    let mut graph = ByName::new(Lockfile::new(&FORMAT, path));
    for node in root["package"].items() {
        let Some(name) = node["name"].as_str() else {
            return Err(Problem::damaged(path, node.line, "a package has no name"));
        };
        let version = node["version"].as_str();
        let source = Source::from_keys(node, "revision", "url");
        let old_key = format!("{name} {}", version.unwrap_or_default()).to_lowercase();
        let archives = old_files
            .get(&*old_key)
            .copied()
            .unwrap_or(&node["files"])
            .items();
        let package = Package {
            hashes: archives
                .iter()
                .filter_map(|it| it["hash"].as_str())
                .map(str::to_owned)
                .collect(),
            ..Package::new(
                python_id(name),
                Pin::of(&source, version),
                source,
                node["name"].line,
            )
        };
        graph.add(
            package,
            node["dependencies"]
                .strings()
                .filter_map(Pep508::parse)
                .map(|it| it.id),
        );
    }
    graph.declare_python(files, PyProject::NAME, false);
    let mut lockfile = graph.finish();
    lockfile.mark_from_declared();
    Ok(lockfile)
}
