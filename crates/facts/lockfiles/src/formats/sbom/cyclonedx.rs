//! CycloneDX 1.x. Its JSON and XML differ in little but how they write a list.

use bumpgate_core::RepoPath;

use super::{Bill, CYCLONEDX, Component, Edge, hash};
use crate::syntax::Node;
use crate::{Lockfile, Problem};

pub(super) fn read(path: &RepoPath, root: &Node) -> Result<Lockfile, Problem> {
    let in_namespace = || root["xmlns"].as_str()?.rsplit('/').next();
    let version = root["specVersion"].as_str().or_else(in_namespace);
    if !version.is_some_and(|it| it.starts_with("1.")) {
        return Err(Problem::unknown_version(
            path,
            root["specVersion"].line,
            version,
            "1.x",
        ));
    }
    let mut bill = Bill::default();
    let subject = &root["metadata"]["component"];
    bill.subjects.extend(subject["bom-ref"].as_str());
    add_components(subject, &mut bill);
    add_components(root, &mut bill);
    for entry in list(&root["dependencies"]) {
        let nested = entry
            .entries()
            .filter(|it| it.0 == "dependency")
            .filter_map(|it| it.1["ref"].as_str());
        let from = entry["ref"].as_str().unwrap_or_default();
        bill.edges
            .extend(entry["dependsOn"].strings().chain(nested).map(|to| Edge {
                from,
                to,
                dev: false,
            }));
    }
    let mut lockfile = bill.into_lockfile(&CYCLONEDX, path);
    let mut aggregates = list(&root["compositions"]).map(|it| &it["aggregate"]);
    if let Some(aggregate) =
        aggregates.find(|it| it.as_str().is_some_and(|it| it.starts_with("incomplete")))
    {
        let reason = "the SBOM says that it is incomplete";
        let remedy = "scan the project itself, or an SBOM of all of it";
        (lockfile.problems).push(Problem::new(path, aggregate.line, reason, remedy));
    }
    Ok(lockfile)
}

fn add_components<'a>(parent: &'a Node, bill: &mut Bill<'a>) {
    for node in list(&parent["components"]) {
        let is_development = |property: &Node| {
            property["name"].as_str() == Some("cdx:npm:package:development")
                && value(property, "value") == Some("true")
        };
        bill.components.push(Component {
            reference: node["bom-ref"].as_str(),
            purl: node["purl"].as_str(),
            version: node["version"].as_str(),
            hashes: list(&node["hashes"])
                .filter_map(|it| Some(hash(it["alg"].as_str()?, value(it, "content")?)))
                .collect(),
            line: node.line,
            dev: node["scope"].as_str() == Some("excluded")
                || list(&node["properties"]).any(is_development),
            is_package: matches!(node["type"].as_str(), Some("library" | "framework")),
        });
        add_components(node, bill);
    }
}

fn list<'n, 'a>(node: &'n Node<'a>) -> impl Iterator<Item = &'n Node<'a>> {
    node.items().iter().chain(node.entries().map(|it| it.1))
}

/// A field of a JSON object, which XML has as the element's text.
fn value<'n>(node: &'n Node, key: &str) -> Option<&'n str> {
    node[key].as_str().or(node["#text"].as_str())
}
