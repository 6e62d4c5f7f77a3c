//! `Pipfile.lock`. It records no edges, only which category each package is in.

use bumpgate_core::{Files, RepoPath};

use super::by_name::ByName;
use crate::manifests::python_id;
use crate::syntax::json;
use crate::{Format, Lockfile, Package, Pin, Problem, Source};

pub(crate) static FORMAT: Format = Format {
    name: "pipenv",
    claims: |path| path.file_name() == "Pipfile.lock",
    may_own: |lockfile, other| *other == lockfile.parent().child("Pipfile"),
    read,
};

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = json::parse(path, text)?;
    let version = &root["_meta"]["pipfile-spec"];
    if version.as_str() != Some("6") {
        return Err(Problem::unknown_version(
            path,
            version.line,
            version.as_str(),
            "6",
        ));
    }
    let mut graph = ByName::new(Lockfile::new(&FORMAT, path));
    for (category, table) in root.entries().filter(|it| it.0 != "_meta") {
        for (name, node) in table.entries() {
            let source = Source::from_keys(node, "ref", "file");
            let version = node["version"]
                .as_str()
                .and_then(|it| it.strip_prefix("=="));
            let pin = Pin::of(&source, version.map(|it| it.trim_start_matches('=')));
            let package = Package {
                hashes: node["hashes"].strings().map(str::to_owned).collect(),
                dev: category == "develop",
                ..Package::new(python_id(name), pin, source, node.line)
            };
            graph.add(package, []);
        }
    }
    graph.declare_python(files, "Pipfile", true);
    Ok(graph.finish())
}
