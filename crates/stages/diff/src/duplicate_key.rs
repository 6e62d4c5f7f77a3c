//! JSON allows a key twice and tools take the last, so a reviewer may read the wrong one.
//! In TOML and YAML a repeated key is a syntax error.

use std::collections::BTreeMap;

use bumpgate_core::{Effect, Files, Finding, Location, RepoPath, Rule};
use bumpgate_lockfiles::syntax::{Node, json};
use bumpgate_lockfiles::{is_vendored, read_text};

use crate::Update;

const MANIFESTS: [&str; 2] = ["package.json", "composer.json"];

struct Duplicate {
    /// The keys from the root down, joined by dots.
    key: String,
    first_line: u32,
    line: u32,
}

pub(crate) fn check(update: &Update) -> Vec<Finding> {
    let is_manifest =
        |path: &&RepoPath| MANIFESTS.contains(&path.file_name()) && !is_vendored(path);
    let mut findings = Vec::new();
    for path in update.changed.iter().filter(is_manifest) {
        let mut before = duplicates(update.base, path);
        for Duplicate {
            key,
            first_line,
            line,
        } in duplicates(update.head, path)
        {
            let known = before.iter().position(|it| it.key == key);
            let (effect, suffix) = match known.map(|at| before.swap_remove(at)) {
                Some(_) => (Effect::Note, ", as on the base"),
                None => (Effect::Review, ""),
            };
            let message =
                format!("{path} has `{key}` twice, on lines {first_line} and {line}{suffix}");
            let next_step = "delete one of the two; only the later one counts";
            let finding = Finding::new(Rule::DuplicateKey, effect, message, next_step);
            findings.push(finding.at(Location::new(path.clone(), line)));
        }
    }
    findings
}

/// A file that does not parse has none: the diff reports it as a gap.
fn duplicates(files: &dyn Files, path: &RepoPath) -> Vec<Duplicate> {
    let text = read_text(files, path).ok().flatten().unwrap_or_default();
    let mut found = Vec::new();
    collect(
        &json::parse(path, &text).unwrap_or_default(),
        "",
        &mut found,
    );
    found
}

fn collect(table: &Node, prefix: &str, found: &mut Vec<Duplicate>) {
    let mut lines = BTreeMap::new();
    // `"//"` is the customary comment, and is often repeated.
    for (key, node) in table.entries().filter(|it| !it.0.starts_with("//")) {
        if let Some(first_line) = lines.insert(key, node.line) {
            let (key, line) = (format!("{prefix}{key}"), node.line);
            found.push(Duplicate {
                key,
                first_line,
                line,
            });
        }
        if node.is_table() {
            collect(node, &format!("{prefix}{key}."), found);
        }
    }
}
