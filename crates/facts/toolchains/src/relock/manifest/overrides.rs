//! Forces a version on the dependents whose ranges rule it out.

use std::collections::BTreeMap;

use bumpgate_core::{Edit, Files, RepoPath};
use bumpgate_lockfiles::{Lockfile, Package, Problem, read_text};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use regex::regex;
use toml_edit::{Array, DocumentMut, Item, Table};

use super::{Splices, pom, saved};
use crate::relock::Move;

/// Whether this file's tool has a way to overrule a dependent.
pub fn has_overrides(lockfile: &Lockfile) -> bool {
    let formats = [
        "package-lock",
        "pnpm",
        "yarn-classic",
        "yarn-berry",
        "uv",
        "maven",
    ];
    formats.contains(&lockfile.format.name)
}

/// Adds to the overrides that the project has, in the place where its tool looks. Where the
/// lockfile has other versions of the package, they are left alone.
pub fn add_override(
    files: &dyn Files,
    lockfile: &Lockfile,
    step: &Move,
) -> Result<Vec<Edit>, Problem> {
    let (name, packages) = (step.name(), &lockfile.packages);
    let has_others = packages
        .iter()
        .any(|it| it.id == step.package && !step.takes(it));
    let from = step.from.as_ref().filter(|_| has_others);
    let by_version = from.map_or(name.to_owned(), |from| format!("{name}@{from}"));
    let by_version = BTreeMap::from([(by_version, step.to.clone())]);
    let by_parent = |prefix: &str| {
        let needs_it = |it: &&Package| it.dependencies.iter().any(|&it| step.takes(&packages[it]));
        let selector = |it: &Package| (format!("{prefix}{}/{name}", it.id.name), step.to.clone());
        match from {
            Some(_) => packages.iter().filter(needs_it).map(selector).collect(),
            None => by_version.clone(),
        }
    };
    let directory = lockfile.path.parent();
    let manifest = directory.child("package.json");
    let edit = match lockfile.format.name {
        "package-lock" => in_json(files, &manifest, &["overrides"], &by_version)?,
        "yarn-classic" => in_json(files, &manifest, &["resolutions"], &by_parent("**/"))?,
        "yarn-berry" => in_json(files, &manifest, &["resolutions"], &by_parent(""))?,
        "pnpm" => {
            let text = read_text(files, &manifest)?.unwrap_or_default();
            let is_recent = regex!(r#""pnpm@(1[1-9]|[2-9]\d)\."#).is_match(&text);
            pnpm_overrides(files, lockfile, &by_version, is_recent)?
        }
        "uv" => in_pyproject(files, &directory.child("pyproject.toml"), step)?,
        "maven" => {
            let mut splices = Splices::new(files);
            pom::manage(&mut splices, &lockfile.path, step)?;
            return Ok(splices.edits());
        }
        _ => {
            let remedy = "update the package that holds it back";
            return Err(Problem::new(
                &lockfile.path,
                None,
                "its tool has no overrides",
                remedy,
            ));
        }
    };
    Ok(vec![edit])
}

/// pnpm reads those of pnpm-workspace.yaml if there are any, and from version 11 no others.
pub(in crate::relock) fn pnpm_overrides(
    files: &dyn Files,
    lockfile: &Lockfile,
    overrides: &BTreeMap<String, String>,
    only_in_workspace: bool,
) -> Result<Edit, Problem> {
    let directory = lockfile.path.parent();
    let path = directory.child("pnpm-workspace.yaml");
    let mut text = read_text(files, &path)?.unwrap_or_default();
    if !only_in_workspace && !regex!(r#"(?m)^(overrides|  "overrides"):"#).is_match(&text) {
        return in_json(
            files,
            &directory.child("package.json"),
            &["pnpm", "overrides"],
            overrides,
        );
    }
    if text.starts_with('{') {
        return in_json(files, &path, &["overrides"], overrides);
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(newline);
    }
    let table = regex!(r"(?m)^overrides:[ \t]*(?:\{\}|(#.*?))?\r?\n((?:([ \t]+).*\n|#.*\n)*)");
    let found = table.captures(&text);
    let part = |index| {
        found
            .as_ref()
            .and_then(|it| it.get(index))
            .map(|it| it.as_str())
    };
    let place = found
        .as_ref()
        .map_or(text.len()..text.len(), |it| it.get_match().range());
    let indent = part(3).unwrap_or("  ");
    let is_replaced = |line: &&str| {
        let key = line.split(": ").next().unwrap_or_default();
        overrides.contains_key(key.trim().trim_matches(['"', '\'']))
    };
    let kept = part(2)
        .unwrap_or_default()
        .split_inclusive('\n')
        .filter(|it| !is_replaced(it));
    let comment = part(1).map(|it| format!(" {it}")).unwrap_or_default();
    let mut table = format!("overrides:{comment}{newline}");
    table.extend(kept);
    table.extend(
        overrides
            .iter()
            .map(|(key, to)| format!("{indent}'{key}': {to}{newline}")),
    );
    text.replace_range(place, &table);
    Ok(saved(files, &path, &text))
}

fn in_json(
    files: &dyn Files,
    path: &RepoPath,
    keys: &[&str],
    overrides: &BTreeMap<String, String>,
) -> Result<Edit, Problem> {
    let text = read_text(files, path)?.unwrap_or_default();
    let root = CstRootNode::parse(&text, &ParseOptions::default())
        .map_err(|error| Problem::damaged(path, None, error.to_string()))?;
    if !overrides.is_empty() {
        let table = keys.iter().fold(root.object_value_or_set(), |table, key| {
            table.object_value_or_set(key)
        });
        for (selector, version) in overrides {
            // npm nests what a package's own dependencies get, beside `.` for the package itself.
            let nested = table.object_value(selector).map(|it| (it, "."));
            let (table, key) = nested.unwrap_or((table.clone(), selector));
            match table.get(key) {
                Some(entry) => entry.set_value(version.as_str().into()),
                None => _ = table.append(key, version.as_str().into()),
            }
        }
    }
    Ok(saved(files, path, &root.to_string()))
}

fn in_pyproject(files: &dyn Files, path: &RepoPath, step: &Move) -> Result<Edit, Problem> {
    let damaged = |reason: &str| Problem::damaged(path, None, reason);
    let text = read_text(files, path)?.unwrap_or_default();
    let document = text.parse::<DocumentMut>();
    let mut document = document.map_err(|error| damaged(error.message()))?;
    let implicit = || {
        let mut table = Table::new();
        table.set_implicit(true);
        Item::Table(table)
    };
    let list = ["tool", "uv"]
        .iter()
        .try_fold(document.as_item_mut(), |item, key| {
            Some(
                item.as_table_like_mut()?
                    .entry(key)
                    .or_insert_with(implicit),
            )
        });
    let list = list.and_then(Item::as_table_like_mut).and_then(|it| {
        it.entry("override-dependencies")
            .or_insert(toml_edit::value(Array::new()))
            .as_array_mut()
    });
    let list = list.ok_or_else(|| damaged("`tool.uv.override-dependencies` is not a list"))?;
    let requirement = format!("{}=={}", step.name(), step.to);
    let is_same = |it: &toml_edit::Value| {
        let parsed = it
            .as_str()
            .and_then(bumpgate_lockfiles::manifests::Pep508::parse);
        parsed.is_some_and(|it| it.id == step.package)
    };
    let (same, last) = (list.iter().position(is_same), list.iter().last());
    let indent = last.and_then(|it| it.decor().prefix()?.as_str()?.rsplit_once('\n'));
    match (same, indent.map(|it| format!("\n{}", it.1))) {
        (Some(at), _) => _ = list.replace(at, requirement),
        (None, Some(indent)) => {
            list.push_formatted(toml_edit::Value::from(requirement).decorated(indent, ""));
        }
        (None, None) => list.push(requirement),
    }
    let mut edited = document.to_string();
    if text.contains("\r\n") {
        edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Ok(saved(files, path, &edited))
}
