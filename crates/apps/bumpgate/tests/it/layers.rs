//! The workspace keeps the shape that ARCHITECTURE.md describes.

use std::fs;
use std::path::{Path, PathBuf};

use bumpgate_core::Rule;

const LAYERS: [&str; 6] = ["base", "facts", "stages", "services", "flows", "apps"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")
}

/// Each crate's layer, name, and the workspace crates that it uses.
fn crates() -> Vec<(usize, String, Vec<String>)> {
    let mut crates = Vec::new();
    for layer in fs::read_dir(root().join("crates")).unwrap().flatten() {
        let rank = LAYERS
            .iter()
            .position(|name| layer.file_name() == **name)
            .unwrap();
        for folder in fs::read_dir(layer.path()).unwrap().flatten() {
            let manifest: toml::Table = fs::read_to_string(folder.path().join("Cargo.toml"))
                .unwrap()
                .parse()
                .unwrap();
            let used = manifest["dependencies"].as_table().unwrap().keys();
            let used = used
                .filter_map(|name| name.strip_prefix("bumpgate-"))
                .map(str::to_owned);
            crates.push((
                rank,
                folder.file_name().into_string().unwrap(),
                used.collect(),
            ));
        }
    }
    crates
}

#[test]
fn a_layer_uses_only_those_above_it_and_no_stage_uses_another() {
    let crates = crates();
    for (layer, name, used) in &crates {
        for (other_layer, other, _) in crates.iter().filter(|(_, other, _)| used.contains(other)) {
            let is_allowed =
                other_layer < layer || (other_layer == layer && LAYERS[*layer] != "stages");
            assert!(
                is_allowed && other != "fakes",
                "{name} must not use {other}"
            );
        }
    }
}

#[test]
fn only_the_command_line_can_reach_testimony() {
    for (_, name, used) in crates() {
        assert!(
            name == "bumpgate" || !used.iter().any(|it| it == "testimony"),
            "{name} must not use testimony"
        );
    }
}

#[test]
fn what_does_no_io_cannot_reach_the_host() {
    for (_, name, used) in crates() {
        let is_pure = [
            "core",
            "report",
            "lockfiles",
            "source",
            "kube",
            "spec",
            "shape",
            "diff",
            "acceptance",
        ]
        .contains(&&*name);
        assert!(
            !(is_pure && used.iter().any(|it| it == "host")),
            "{name} must not use host"
        );
    }
}

#[test]
fn every_crate_and_every_rule_is_documented() {
    let architecture = fs::read_to_string(root().join("ARCHITECTURE.md")).unwrap();
    for (_, name, _) in crates() {
        assert!(
            architecture.contains(&format!("| `{name}` |")),
            "ARCHITECTURE.md lacks {name}"
        );
    }
    let pages = fs::read_dir(root().join("docs")).unwrap().flatten();
    let docs: String = pages
        .filter_map(|page| fs::read_to_string(page.path()).ok())
        .collect();
    for rule in Rule::ALL {
        assert!(docs.contains(&format!("`{rule}`")), "the docs lack {rule}");
    }
}
