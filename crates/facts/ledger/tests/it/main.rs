//! `v1.jsonl` was written by release 0.1.0, with keys that no longer exist. Never write it again:
//! it stands for the records in users' logs.

#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

mod standing;

use bumpgate_core::{
    Ecosystem, Effect, Finding, Location, PackageId, PackageRef, RepoPath, Rule, Verdict,
};
use bumpgate_ledger::{Body, Entry, Envelope, Hold, Risk, Stored, Trust, Visibility, Void};

const RECORDS: &str = include_str!("v1.jsonl");

fn admit(line: &[u8]) -> Result<Entry, Void> {
    let trust: Trust = serde_json::from_str(include_str!("keys.json")).unwrap();
    trust.admit(&Stored {
        name: String::new(),
        visibility: Visibility::Shared,
        envelope: Envelope::parse(line),
    })
}

#[test]
fn the_first_releases_records_still_open() {
    let entries = RECORDS.lines().map(|line| admit(line.as_bytes()).unwrap());
    let entries: Vec<_> = entries.collect();
    let bodies: Vec<_> = entries.iter().map(|entry| &entry.it).collect();
    let [
        Body::Proof(proof),
        Body::Objection(_),
        Body::Withdrawal(withdrawal),
        Body::Debt(debt),
        Body::Approval(approval),
        Body::Settlement(settlement),
    ] = bodies[..]
    else {
        panic!("{bodies:?}")
    };
    assert!(proof.is_whole());
    assert_eq!(proof.holds[0].verdict(), Verdict::Review);
    assert_eq!(withdrawal.objection, entries[1].id);
    assert_eq!(debt.base, proof.base);
    assert_eq!(approval.clears, [proof.holds[0].id.clone()]);
    assert_eq!(approval.risk, Some(Risk::High));
    assert_eq!(settlement.debt, entries[3].id);
}

#[test]
fn no_changed_byte_makes_a_record_say_something_else() {
    let line = RECORDS.lines().nth(4).unwrap().as_bytes();
    let original = admit(line).unwrap();
    for at in 0..line.len() {
        let mut changed = line.to_vec();
        changed[at] ^= 1;
        // Only the hint of a key is not signed.
        if let Ok(entry) = admit(&changed) {
            assert_eq!((&entry.id, &entry.by), (&original.id, &original.by));
        }
    }
}

#[test]
fn a_hold_is_the_same_when_lines_move_or_a_release_ages() {
    let id = |rule, message: &str, version: &str, lines: &[u32]| {
        let finding = Finding::new(rule, Effect::Review, message, "").about(PackageRef {
            id: PackageId::new(Ecosystem::Npm, "a"),
            version: Some(version.to_owned()),
            via: Vec::new(),
        });
        let place = |&line: &u32| Location::new(RepoPath::new("a.js").unwrap(), line);
        let finding = lines.iter().map(place).fold(finding, Finding::at);
        Hold::of_finding(&finding).unwrap().id
    };
    let used = id(Rule::Removed, "x is gone", "2", &[1]);
    assert_eq!(used, id(Rule::Removed, "x is gone", "2", &[9]));
    assert_ne!(used, id(Rule::Removed, "x is gone", "2", &[1, 9]));
    assert_ne!(used, id(Rule::Removed, "y is gone", "2", &[1]));
    let young = id(Rule::TooYoung, "1 day old", "2", &[]);
    assert_eq!(young, id(Rule::TooYoung, "2 days old", "2", &[]));
    assert_ne!(young, id(Rule::TooYoung, "1 day old", "3", &[]));
}
