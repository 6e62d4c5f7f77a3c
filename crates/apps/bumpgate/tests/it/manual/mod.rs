//! The references under `docs/` are generated here, and the examples of every page are tried.

pub(crate) mod commands;
mod examples;
mod policy;
mod rules;

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::world::World;

const REWRITE: &str = "BUMPGATE_REWRITE_DOCS";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")
}

fn how_to_regenerate() -> String {
    format!("{REWRITE}=1 scripts/test references_are_current")
}

/// The first line of a generated page.
fn notice(source: &str) -> String {
    let command = how_to_regenerate();
    format!("<!-- Generated from {source}. Edit that, then run: {command} -->\n")
}

fn row(cells: &[&str]) -> String {
    let cells: Vec<_> = cells.iter().map(|it| it.replace('|', r"\|")).collect();
    format!("| {} |\n", cells.join(" | "))
}

fn table(titles: &[&str], rows: &str) -> String {
    let rule = "|---".repeat(titles.len());
    format!("\n{}{rule}|\n{rows}", row(titles))
}

/// A link to a heading of the same page, by the anchor that forges give it.
fn link(text: &str, heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|it| it.is_alphanumeric() || "-_".contains(it));
    format!("[{text}](#{anchor})")
}

#[test]
fn the_references_are_current() {
    let world = World::new();
    let schema = world.run("schema policy");
    let mut stale = Vec::new();
    for (name, text) in [
        ("docs/commands.md", commands::page()),
        ("docs/rules.md", rules::page()),
        ("docs/policy-keys.md", policy::page(&schema.json)),
        ("docs/policy.schema.json", schema.stdout),
    ] {
        let path = root().join(name);
        if env::var_os(REWRITE).is_some() {
            fs::write(path, text).unwrap();
        } else if fs::read_to_string(path).ok() != Some(text) {
            stale.push(name);
        }
    }
    assert!(
        stale.is_empty(),
        "{stale:?} differ from their sources. Move any edit of them to the source, then run: {}",
        how_to_regenerate()
    );
    let published = fs::read_to_string(root().join("docs/report.schema.json"));
    assert_eq!(world.run("schema report").stdout, published.unwrap());
}
