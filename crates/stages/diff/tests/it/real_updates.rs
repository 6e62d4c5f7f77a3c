//! Real update commits. `scripts/compare-changes.py` checks their changes against other readers.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use bumpgate_core::{Effect, Rule};
use serde_json::Value;

use crate::update::Case;

fn files_below(root: &Path, directory: &Path, found: &mut Vec<(String, Vec<u8>)>) {
    for entry in fs::read_dir(directory).expect("a directory") {
        let path = entry.expect("an entry").path();
        if path.is_dir() {
            files_below(root, &path, found);
        } else {
            let relative = path.strip_prefix(root).expect("a path below the root");
            found.push((
                relative.display().to_string(),
                fs::read(&path).expect("a file"),
            ));
        }
    }
}

/// Each case's name and labels, and its update under a message that states what the labels do.
fn cases() -> Vec<(String, Value, Case)> {
    let data = std::env::var_os("BUMPGATE_TEST_DATA").expect("BUMPGATE_TEST_DATA is set");
    let directories = fs::read_dir(Path::new(&data).join("updates")).expect("a directory");
    let cases = directories.filter_map(|entry| {
        let directory = entry.ok()?.path();
        let labels: Value =
            serde_json::from_slice(&fs::read(directory.join("case.json")).ok()?).ok()?;
        let mut message = format!("{}\n", labels["subject"].as_str()?);
        for claim in labels["declared"].as_array()? {
            if let [Some(name), Some(from), Some(to)] =
                ["name", "from", "to"].map(|key| claim[key].as_str())
            {
                write!(message, "\nUpdates `{name}` from {from} to {to}").ok()?;
            }
        }
        let mut case = Case::default().message(&message);
        for (side, files) in [("base", &mut case.base), ("head", &mut case.head)] {
            files_below(&directory.join(side), &directory.join(side), files);
        }
        Some((directory.file_name()?.display().to_string(), labels, case))
    });
    let cases: Vec<_> = cases.collect();
    assert_eq!(cases.len(), 38);
    cases
}

#[test]
#[ignore = "needs BUMPGATE_TEST_DATA"]
fn real_updates_are_read_whole_and_only_false_messages_are_flagged() {
    let mut faults = Vec::new();
    for (name, labels, case) in cases() {
        let (diff, assessment) = case.assess();
        let mut fault = |what: String| faults.push(format!("{name}: {what}"));
        let changes = diff.changes();
        if changes.is_empty() {
            fault("no change".into());
        }
        let (claims, others): (Vec<_>, Vec<_>) = assessment
            .findings
            .iter()
            .partition(|it| it.rule == Rule::ContradictedClaim);
        if claims.is_empty() == (labels["declared_vs_files"] == "differs") {
            fault(format!(
                "the message {}, but found {claims:?}",
                labels["declared_vs_files"]
            ));
        }
        for claim in labels["declared"].as_array().into_iter().flatten() {
            // An action that is pinned to a commit has no version to compare.
            let arrives =
                |to: &str| to.len() == 40 || to.contains(claim["to"].as_str().unwrap_or_default());
            if labels["declared_vs_files"] == "matches"
                && !changes
                    .iter()
                    .filter_map(|it| it.movement.to())
                    .any(arrives)
            {
                fault(format!("no change is {claim}"));
            }
        }
        for finding in others.iter().filter(|it| it.effect > Effect::Note) {
            fault(finding.message.clone());
        }
        for gap in assessment.coverage.iter().filter(|it| it.status.is_gap()) {
            fault(format!("{:?}", gap.status));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// No scanner lists these packages, so the bot's own account is the independent one.
#[test]
#[ignore = "needs BUMPGATE_TEST_DATA"]
fn pins_move_exactly_as_their_bots_say() {
    let pins = [
        "actions-grouped-pins",
        "docker-digests",
        "gradle-catalog",
        "nix-flake",
    ];
    for (name, labels, case) in cases().into_iter().filter(|it| pins.contains(&&*it.0)) {
        let (changes, claims) = (
            case.assess().0.changes(),
            labels["declared"].as_array().unwrap(),
        );
        assert_eq!(changes.len(), claims.len(), "{name}");
        for claim in claims {
            let [package, from, to] =
                ["name", "from", "to"].map(|key| claim[key].as_str().unwrap_or_default());
            let change = changes
                .iter()
                .find(|it| it.package.name.as_str().ends_with(package))
                .unwrap();
            let pinned = change.movement.from().zip(change.movement.to());
            let (old, new) = change
                .claimed_versions
                .as_ref()
                .map(|it| (&*it.0, &*it.1))
                .or(pinned)
                .unwrap();
            assert!(old.contains(from) && new.contains(to), "{name}: {change:?}");
        }
    }
}
