use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bumpgate_core::{Files, MemoryFiles};
use serde::Deserialize;

use super::{outcome, report};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Incident {
    ecosystem: String,
    visible_in_content: Option<bool>,
}

fn read(root: &Path, folder: &Path, files: &mut BTreeMap<String, Vec<u8>>) {
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let path = entry.unwrap().path();
        let name = path.strip_prefix(root).unwrap().to_str().unwrap();
        if path.is_dir() {
            read(root, &path, files);
        } else if let Some(name) = name.strip_suffix(".hex") {
            let digits = fs::read_to_string(&path)
                .unwrap()
                .replace(char::is_whitespace, "");
            files.insert(name.to_owned(), hex::decode(digits).unwrap());
        } else {
            files.insert(name.to_owned(), fs::read(&path).unwrap());
        }
    }
}

/// The tree `side`, laid over `old`.
fn release(incident: &Path, side: &str) -> MemoryFiles {
    let mut files = BTreeMap::new();
    for layer in ["old", side].map(|name| incident.join(name)) {
        read(&layer, &layer, &mut files);
    }
    MemoryFiles::new(
        files
            .iter()
            .map(|(path, bytes)| (path.as_str(), bytes.clone())),
    )
}

#[test]
fn attacks_are_held_and_their_twins_pass() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/incidents");
    let entries = fs::read_dir(root).unwrap().map(|it| it.unwrap().path());
    let mut folders: Vec<_> = entries.filter(|it| it.is_dir()).collect();
    folders.sort();
    assert!(!folders.is_empty());
    let mut wrong = Vec::new();
    for folder in folders {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let manifest = fs::read_to_string(folder.join("incident.toml")).unwrap();
        let incident: Incident = toml::from_str(&manifest).unwrap();
        let ecosystem = incident.ecosystem.parse().unwrap();
        let old = release(&folder, "old");
        let old = folder.join("old").exists().then_some(&old as &dyn Files);
        let is_visible = incident.visible_in_content != Some(false);
        for (side, is_held) in [("attack", is_visible), ("twin", false)] {
            let new = release(&folder, side);
            let outcome = outcome(&report(ecosystem, old, &new));
            println!("{name:32} {side:8} {outcome}");
            if (outcome != "pass") != is_held {
                wrong.push(format!("{name}/{side}: {outcome}"));
            }
            assert_eq!(report(ecosystem, Some(&new), &new).signals, [], "{name}");
        }
    }
    assert_eq!(wrong, [""; 0]);
}
