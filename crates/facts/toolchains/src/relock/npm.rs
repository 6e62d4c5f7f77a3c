//! package-lock.json. npm moves a package when a range rules out the locked version, so the
//! ranges that lead to it are narrowed for one run: in the manifests, and in the lockfile's own
//! copies of its dependents' manifests.

use std::collections::BTreeMap;

use bumpgate_core::{Ecosystem, Edit};
use bumpgate_lockfiles::Problem;
use bumpgate_lockfiles::range::{admits, npm_alias};
use regex::regex;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::addresses::Addresses;
use super::{Job, Move, Resolver, manifest};
use crate::Halt;
use crate::manager::text;

const TABLES: [&str; 3] = ["dependencies", "optionalDependencies", "peerDependencies"];
/// A package that one round brings in can only be moved by the next.
const MAX_ROUNDS: usize = 4;

/// The true range, by the dependent's name and version, the table and the key.
type Narrowed = BTreeMap<(String, String, &'static str, String), Value>;

struct Npm<'a> {
    job: &'a Job<'a>,
    resolver: Resolver,
    format: u64,
}

pub(super) fn lock(job: &Job) -> Result<Vec<Edit>, Halt> {
    let before: Value = serde_json::from_str(&job.before).unwrap_or_default();
    let oldest = if job.before.is_empty() { 3 } else { 1 };
    let npm = Npm {
        job,
        resolver: job.resolver()?,
        format: before["lockfileVersion"].as_u64().unwrap_or(oldest),
    };
    if !job.moves.is_empty() {
        npm.apply_moves(&before)?;
    }
    let mut after = npm.run(npm.format)?;
    let packages = job.packages_in(&after.to_string())?;
    correct(&mut after, &Addresses::of(job).corrections(&packages));
    let keys = before["dependencies"]
        .as_object()
        .map(serde_json::Map::keys);
    if npm.format == 1 && keys.is_some_and(Iterator::is_sorted) {
        sort_by_bytes(&mut after);
    }
    // A project with no name goes by that of its directory.
    let own = text(job.files(), &job.beside("package.json")).unwrap_or_default();
    if serde_json::from_str::<Value>(&own).is_ok_and(|it| it["name"].is_null()) {
        for pointer in ["", "/packages/"] {
            if let Some(entry) = after.pointer_mut(pointer).and_then(Value::as_object_mut) {
                match before.pointer(pointer).and_then(|it| it.get("name")) {
                    Some(name) => entry.insert("name".to_owned(), name.clone()),
                    None => entry.shift_remove("name"),
                };
            }
        }
    }
    Ok(job.result(&printed(&after, &job.before)))
}

impl Npm<'_> {
    fn run(&self, format: u64) -> Result<Value, Halt> {
        let format = format!("--lockfile-version={format}");
        let as_of = self.job.as_of.map(|it| format!("--before={it}"));
        let mut arguments = vec!["install", "--package-lock-only", "--package-lock", &format];
        arguments.extend(["--save", "--engine-strict=false"]);
        // Whether there are addresses is the lockfile's habit, and not this machine's.
        arguments.push("--omit-lockfile-registry-resolved=false");
        arguments.extend(as_of.as_deref());
        let conflicts = regex!("code (ERESOLVE|ETARGET|ENOVERSIONS|EOVERRIDE|EJSONPARSE)");
        match self.job.run(&self.resolver, &arguments, conflicts) {
            // The npm that wrote format 1 paid no heed to peers.
            Err(Halt::Failed(output)) if self.format == 1 && output.text.contains("ERESOLVE") => {
                arguments.push("--legacy-peer-deps");
                self.job.run(&self.resolver, &arguments, conflicts)?;
            }
            other => other?,
        }
        let path = &self.job.lockfile().path;
        let damaged = |error: serde_json::Error| Problem::damaged(path, None, error.to_string());
        Ok(serde_json::from_str(&self.job.written()?).map_err(damaged)?)
    }

    fn apply_moves(&self, before: &Value) -> Result<(), Halt> {
        let job = self.job;
        let pinned = manifest::pin(job.files(), job.lockfile(), job.moves)?;
        job.stage(&pinned)?;
        // Format 1 does not hold the ranges.
        let mut lock = match before.get("packages") {
            Some(_) => before.clone(),
            None => self.run(3)?,
        };
        let mut narrowed = Narrowed::new();
        for round in 0..MAX_ROUNDS {
            let known = narrowed.len();
            for step in job.moves {
                narrow(&mut lock["packages"], step, &mut narrowed);
            }
            if narrowed.len() == known && (round > 0 || pinned.is_empty()) {
                break;
            }
            job.stage_lockfile(&lock.to_string())?;
            lock = self.run(3)?;
        }
        for (place, entry) in lock["packages"].as_object_mut().into_iter().flatten() {
            let dependent = identity(place, entry);
            for ((name, version, table, key), range) in &narrowed {
                if (name, version) == (&dependent.0, &dependent.1) {
                    entry[table][key] = range.clone();
                }
            }
        }
        job.stage_lockfile(&lock.to_string())?;
        job.unstage(&pinned)
    }
}

fn identity(place: &str, entry: &Value) -> (String, String) {
    let folder = place.rsplit("node_modules/").next().unwrap_or_default();
    let name = entry["name"].as_str().unwrap_or(folder);
    let version = entry["version"].as_str().unwrap_or_default();
    (name.to_owned(), version.to_owned())
}

/// The place of what `key` means to the package at `place`, found as Node finds it.
fn look_up(packages: &Value, place: &str, key: &str) -> Option<String> {
    let folders = std::iter::successors(Some(place), |it| Some(it.rsplit_once('/')?.0));
    let places = folders.map(|it| format!("{it}/node_modules/{key}"));
    let mut places = places.chain([format!("node_modules/{key}")]);
    places.find(|it| packages.get(it).is_some())
}

fn narrow(packages: &mut Value, step: &Move, narrowed: &mut Narrowed) {
    let mut edges = Vec::new();
    let entries = packages.as_object().into_iter().flatten();
    for (place, entry) in entries.filter(|it| it.0.contains("node_modules/")) {
        for table in TABLES {
            for (key, range) in entry[table].as_object().into_iter().flatten() {
                let range = range.as_str().unwrap_or_default();
                let is_free = npm_alias(range).map_or(&**key, |it| it.0) == step.name()
                    && admits(Ecosystem::Npm, range, &step.to) == Some(true);
                let target = is_free.then(|| look_up(packages, place, key)).flatten();
                let target = target.filter(|it| {
                    let version = packages[it]["version"].as_str();
                    packages[it]["inBundle"] != true && version.is_some_and(|it| step.starts_at(it))
                });
                edges.extend(target.map(|it| (place.clone(), table, key.clone(), it)));
            }
        }
    }
    // A peer follows whoever installs the package, and narrowing it too makes npm see a conflict.
    let is_peer = |table: &str| table == TABLES[2];
    edges.retain(|(_, table, _, target)| !is_peer(table) || packages[target]["peer"] == true);
    for (place, table, key, _) in edges {
        let (name, version) = identity(&place, &packages[&place]);
        let range = &mut packages[&place][table][&key];
        let exact = manifest::exact(step, range.as_str().unwrap_or_default());
        let wide = std::mem::replace(range, exact.into());
        narrowed.entry((name, version, table, key)).or_insert(wide);
    }
}

fn correct(value: &mut Value, corrections: &BTreeMap<String, Option<String>>) {
    let Some(object) = value.as_object_mut() else {
        return;
    };
    let resolved = object.get("resolved").and_then(Value::as_str);
    match resolved.and_then(|it| corrections.get(it)) {
        Some(Some(address)) => object["resolved"] = address.as_str().into(),
        Some(None) => _ = object.shift_remove("resolved"),
        None => {}
    }
    for inner in object.values_mut() {
        correct(inner, corrections);
    }
}

/// As npm 6 did. Later releases put `JSONStream` among the lower-case names.
fn sort_by_bytes(entry: &mut Value) {
    for table in ["dependencies", "requires"] {
        if let Some(Value::Object(table)) = entry.get_mut(table) {
            table.sort_keys();
            table.values_mut().for_each(sort_by_bytes);
        }
    }
}

/// With the indentation of `like`.
fn printed(value: &Value, like: &str) -> String {
    let indent = regex!(r"\n([ \t]+)").captures(like);
    let indent = indent.as_ref().map_or("  ", |it| &it[1]);
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(indent.as_bytes());
    value
        .serialize(&mut Serializer::with_formatter(&mut bytes, formatter))
        .expect("a value can be written to memory");
    format!("{}\n", String::from_utf8_lossy(&bytes))
}
