//! Lockfiles that give each entry its whole marker, so that only groups are left to choose.

use bumpgate_lockfiles::Problem;
use bumpgate_lockfiles::syntax::{Node, json, toml};
use regex::regex;

use super::{Selected, is_usual};
use crate::Side;
use crate::python::parts::TestedParts;
use crate::python::venv::name_of;

type Entries<'a> = Vec<(Vec<&'a str>, Selected)>;

/// The usual groups, and one more for each changed package, and pytest, that those lack.
fn choose(side: &Side, entries: Entries) -> Vec<Selected> {
    let mut chosen: Vec<&str> = Vec::new();
    let tested = TestedParts::of(side.tip);
    let is_in = |groups: &[&str], chosen: &[&str]| {
        let is_wanted = |it: &&str| is_usual(it, &tested) || chosen.contains(it);
        groups.is_empty() || groups.iter().any(is_wanted)
    };
    for (groups, entry) in &entries {
        let is_needed = side.changed.contains(&entry.name) || entry.name.as_str() == "pytest";
        let is_covered =
            |it: &(Vec<&str>, Selected)| it.1.name == entry.name && is_in(&it.0, &chosen);
        if is_needed && !entries.iter().any(is_covered) {
            chosen.extend(groups.first());
        }
    }
    let mut selected: Vec<Selected> = Vec::new();
    for (_, entry) in entries.into_iter().filter(|it| is_in(&it.0, &chosen)) {
        if !selected
            .iter()
            .any(|it| it.name == entry.name && it.marker == entry.marker)
        {
            selected.push(entry);
        }
    }
    selected
}

fn marker(node: &Node) -> Option<String> {
    node.as_str().map(str::to_owned)
}

/// Pipenv locks each category apart. As with Pipenv, `default` has the last word on a package.
pub(super) fn pipenv(side: &Side, text: &str) -> Result<Vec<Selected>, Problem> {
    let root = json::parse(&side.project.lockfile.path, text)?;
    let mut entries = Entries::new();
    for (category, table) in root.entries().filter(|it| it.0 != "_meta") {
        for (name, node) in table.entries() {
            let is_default = || {
                root["default"]
                    .entries()
                    .any(|it| name_of(it.0) == name_of(name))
            };
            // Pipenv does not resolve a package whose marker rules it out.
            let is_unresolved = node["markers"].as_str().is_some()
                && node["version"].as_str().is_none_or(|it| it == "*")
                && ["git", "file", "path"]
                    .iter()
                    .all(|key| node[*key].is_null());
            if !is_unresolved && (category == "default" || !is_default()) {
                entries.push((
                    vec![category],
                    Selected::new(name, node, node, marker(&node["markers"])),
                ));
            }
        }
    }
    Ok(choose(side, entries))
}

pub(super) fn pdm(side: &Side, text: &str) -> Result<Vec<Selected>, Problem> {
    let root = toml::parse(&side.project.lockfile.path, text)?;
    let entries = root["package"].items().iter().filter_map(|node| {
        let selected = Selected::new(node["name"].as_str()?, node, node, marker(&node["marker"]));
        Some((node["groups"].strings().collect(), selected))
    });
    Ok(choose(side, entries.collect()))
}

/// Here the groups and extras are part of the marker, in terms that no installer's list takes.
pub(super) fn pylock(side: &Side, text: &str) -> Result<Vec<Selected>, Problem> {
    let root = toml::parse(&side.project.lockfile.path, text)?;
    let membership = regex!(r#"['"]([\w.-]+)['"] in (?:extras|dependency_groups)"#);
    let entries = root["packages"].items().iter().filter_map(|node| {
        let written = node["marker"].as_str();
        let groups = membership.captures_iter(written.unwrap_or_default());
        let marker = written.map(|it| membership.replace_all(it, "os_name != ''").into_owned());
        let selected = Selected::new(node["name"].as_str()?, node, &node["vcs"], marker);
        Some((
            groups.filter_map(|it| Some(it.get(1)?.as_str())).collect(),
            selected,
        ))
    });
    Ok(choose(side, entries.collect()))
}
