use std::fs;

use bumpgate_core::Status;
use bumpgate_fakes::osv::Advisory;
use jiff::{SignedDuration, Timestamp};

use crate::{Machine, NONE, flaw, npm, published};

/// An index of several pages, and its bytes.
fn sample() -> (Machine, Vec<u8>) {
    let advisories = (0..12).map(|n| flaw(&format!("A-{n}"), &format!("p{n}")));
    let machine = Machine::with_index(&advisories.collect::<Vec<_>>());
    let bytes = fs::read(machine.store.path(npm())).unwrap();
    (machine, bytes)
}

#[test]
fn no_altered_byte_changes_an_answer_unnoticed() {
    let (machine, sound) = sample();
    let packages: Vec<_> = (0..14)
        .map(|n| published(&format!("npm:p{n} 1.0.0")))
        .collect();
    let look = || {
        let answer = machine.advisories().about(&packages);
        let exposures: Vec<_> = packages.iter().map(|it| answer.exposure(it)).collect();
        (exposures, answer.status("package").is_gap())
    };
    let (expected, _) = look();
    assert_eq!(expected.iter().flatten().count(), 12);
    for at in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[at] ^= 1 << (at % 8);
        fs::write(machine.store.path(npm()), bytes).unwrap();
        let (exposures, is_gap) = look();
        assert!(is_gap || exposures == expected, "byte {at}");
        assert!(machine.store.inspect(npm()).is_err(), "byte {at}");
    }
}

#[test]
fn a_cut_padded_or_zeroed_index_is_a_gap_even_for_a_clean_package() {
    let (machine, sound) = sample();
    let cuts = (0..sound.len()).step_by(7).map(|at| sound[..at].to_vec());
    let zeroed = [&sound[..48], &vec![0; sound.len() - 48]].concat();
    for bytes in cuts.chain([zeroed, [&sound[..], b"\n"].concat()]) {
        fs::write(machine.store.path(npm()), bytes).unwrap();
        assert!(
            machine
                .gap("npm:clean 1.0.0")
                .contains("npm.index is damaged")
        );
    }
}

#[test]
fn another_format_or_another_ecosystems_file_is_refused() {
    let (machine, mut bytes) = sample();
    fs::write(machine.store.path("pypi".parse().unwrap()), &bytes).unwrap();
    assert!(
        machine
            .gap("pypi:p1 1.0")
            .contains("other data than its name says")
    );
    bytes[8] = 200;
    fs::write(machine.store.path(npm()), bytes).unwrap();
    assert!(machine.gap("npm:p1 1.0.0").contains("is in format 200"));
}

#[test]
fn a_stale_index_is_a_gap_and_still_gives_its_findings() {
    let (mut machine, _) = sample();
    let days = |days: i64| Timestamp::now() + SignedDuration::from_hours(24 * days);
    machine.store = machine.store.at(days(6));
    assert_eq!(machine.ids("npm:p1 1.0.0"), ["A-1"]);
    machine.store = machine.store.at(days(9));
    let (exposure, status) = machine.ask(&published("npm:p1 1.0.0"));
    assert_eq!(exposure.matches.len(), 1);
    assert!(status.is_gap());
    assert!(
        status
            .reason()
            .unwrap()
            .ends_with("stale: it was last updated 9 days ago")
    );
    machine.store = machine.store.at(days(-9));
    assert!(machine.gap("npm:p1 1.0.0").contains("in the future"));
}

#[test]
fn a_missing_ecosystem_is_a_gap_and_an_uncovered_one_does_not_apply() {
    let (machine, _) = sample();
    assert_eq!(
        machine.gap("gem:rack 1.0"),
        "the advisory index has no gem records"
    );
    let (_, status) = machine.ask(&published("oci:base 2.1"));
    assert!(matches!(status, Status::NotApplicable { .. }), "{status:?}");
}

#[test]
fn a_reader_keeps_its_index_while_another_takes_its_place() {
    let (machine, _) = sample();
    let (first, second) = (published("npm:p1 1.0.0"), published("npm:p2 1.0.0"));
    let running = machine.advisories();
    assert!(running.about([&first]).exposure(&first).is_some());
    machine.import(&[Advisory::new("B-1", "npm:other", ">=0")]);
    let answer = running.about([&second]);
    assert!(answer.exposure(&second).is_some() && !answer.status("package").is_gap());
    assert_eq!(machine.ids("npm:p2 1.0.0"), NONE);
}

#[test]
fn readers_and_two_writers_never_meet_half_a_file() {
    let (machine, _) = sample();
    std::thread::scope(|scope| {
        let write = || (0..15).for_each(|_| machine.import(&[flaw("A-1", "p1")]));
        let writers = [scope.spawn(write), scope.spawn(write)];
        while writers.iter().any(|writer| !writer.is_finished()) {
            assert_eq!(machine.ids("npm:p1 1.0.0"), ["A-1"]);
        }
    });
}
