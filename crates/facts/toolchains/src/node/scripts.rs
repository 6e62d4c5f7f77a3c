//! The scripts of package.json, which every Node.js package manager runs alike.

use bumpgate_core::{Edit, Files, RepoPath};
use regex::regex;
use serde_json::Value;

use crate::manager::text;
use crate::{Check, Project, Side};

/// In the order that they run.
const CHECKS: [&str; 4] = ["build", "typecheck", "lint", "test"];

pub(super) fn manifest(files: &dyn Files, path: &RepoPath) -> Option<Value> {
    serde_json::from_str(&text(files, path)?).ok()
}

/// The package.json of each workspace member.
pub(super) fn members(project: &Project) -> impl Iterator<Item = &RepoPath> {
    let manifests = project.lockfile.manifests.iter();
    manifests
        .filter(|path| path.file_name() == "package.json" && path.parent() != project.directory)
}

fn has_script(files: &dyn Files, path: &RepoPath, name: &str) -> bool {
    let manifest = manifest(files, path).unwrap_or_default();
    // `npm init` writes a test script that only fails.
    manifest["scripts"][name]
        .as_str()
        .is_some_and(|body| !body.contains("no test specified"))
}

/// Where the root lacks a script, each member's is a check of its own, so that one which is red on
/// the base can neither stop nor hide another.
pub(super) fn checks(files: &dyn Files, project: &Project, runner: &str) -> Vec<Check> {
    let root = project.directory.child("package.json");
    let members = members_in_order(files, project);
    let mut checks = Vec::new();
    for name in CHECKS {
        let check = |manifest: &RepoPath| {
            has_script(files, manifest, name)
                .then(|| Check::new(name, format!("{runner} run {name}"), &manifest.parent()))
        };
        match check(&root) {
            Some(check) => checks.push(check),
            None => checks.extend(members.iter().copied().filter_map(check)),
        }
    }
    checks
}

/// The scripts by which a project makes what it ships, in the order to try them.
pub fn packaging_scripts(files: &dyn Files, project: &Project) -> Vec<Check> {
    let Some(client) = super::client_of(project) else {
        return Vec::new();
    };
    let manifest = project.directory.child("package.json");
    let names = ["build", "package", "bundle", "dist", "build:dist"].into_iter();
    names
        .filter(|name| has_script(files, &manifest, name))
        .map(|name| Check::new(name, format!("{client} run {name}"), &project.directory))
        .collect()
}

/// The members, each after those that it depends on, as far as cycles allow.
pub(super) fn members_in_order<'a>(files: &dyn Files, project: &'a Project) -> Vec<&'a RepoPath> {
    let read = |path| Some((path, manifest(files, path)?));
    let mut pending: Vec<_> = members(project).filter_map(read).collect();
    let needs = |member: &Value, other: &Value| {
        let name = other["name"].as_str().unwrap_or_default();
        let kinds = ["dependencies", "devDependencies"];
        kinds.iter().any(|kind| member[kind][name].is_string())
    };
    let mut ordered = Vec::new();
    while !pending.is_empty() {
        let is_ready = |it: &(_, Value)| !pending.iter().any(|other| needs(&it.1, &other.1));
        let next = pending.iter().position(is_ready).unwrap_or(0);
        ordered.push(pending.remove(next).0);
    }
    ordered
}

/// The command with each call of a script replaced by that script and its `pre` and `post`.
pub(super) fn expand(files: &dyn Files, check: &Check) -> Option<String> {
    const MAX_DEPTH: usize = 4;
    const MAX_LENGTH: usize = 1 << 16;
    let manifest = manifest(files, &check.directory.child("package.json"))?;
    let call = regex!(r"\b(?:npm|pnpm|yarn|bun) (?:run(?:-script)? )?([\w:.-]+)( --w| -w)?");
    let mut command = check.command.clone();
    for _ in 0..MAX_DEPTH {
        let expanded = call.replace_all(&command, |found: &regex::Captures| {
            let body = |stage: &str| manifest["scripts"][format!("{stage}{}", &found[1])].as_str();
            if body("").is_none() || found.get(2).is_some() {
                return found[0].to_owned();
            }
            let stages: Vec<_> = ["pre", "", "post"].into_iter().filter_map(body).collect();
            stages.join(" && ")
        });
        if expanded.len() > MAX_LENGTH {
            break;
        }
        command = expanded.into_owned();
    }
    Some(command)
}

/// Each manifest with the target's scripts, where its own differ: an update cannot edit its gate.
pub(super) fn from_target(side: &Side) -> impl Iterator<Item = Edit> {
    let root = side.project.directory.child("package.json");
    let manifests = std::iter::once(root).chain(members(side.project).cloned());
    manifests.filter_map(|path| {
        let trusted = manifest(side.tip, &path)?.get_mut("scripts")?.take();
        let mut own = manifest(side.files, &path)?;
        let replaced = own
            .as_object_mut()?
            .insert("scripts".to_owned(), trusted.clone());
        let content = Some(format!("{own:#}\n").into_bytes());
        (replaced != Some(trusted)).then_some(Edit { path, content })
    })
}
