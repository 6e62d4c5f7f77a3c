use bumpgate_advisories::{Error, Updated};
use bumpgate_core::Silent;
use bumpgate_fakes::osv::{Advisory, Fault, Osv};
use bumpgate_host::Network;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::{Machine, NONE, flaw, npm};

fn update(machine: &Machine) -> Result<Updated, Error> {
    Ok(machine.store.update(npm(), &machine.services, &Silent)?.1)
}

fn fetched(osv: &Osv) -> Vec<String> {
    let requests = osv.server.take_requests().into_iter();
    let mut names: Vec<_> = requests
        .map(|it| it.path.replace("/export/npm/", ""))
        .collect();
    names.sort();
    names
}

fn updated(advisories: &[Advisory]) -> (Osv, Machine) {
    let osv = Osv::start(advisories);
    let machine = Machine::beside(&osv);
    assert_eq!(update(&machine).unwrap(), Updated::Whole);
    assert_eq!(fetched(&osv), ["all.zip"]);
    (osv, machine)
}

#[test]
fn a_later_update_fetches_only_what_differs() {
    let (osv, machine) = updated(&["A-1", "A-2", "A-3", "A-4"].map(|id| flaw(id, "left")));
    let later = "2025-01-01T00:00:00Z";
    osv.publish(&[
        flaw("A-1", "left"),
        flaw("A-2", "right").with("modified", later),
        flaw("A-3", "left")
            .with("modified", later)
            .with("withdrawn", later),
        // Without its packages a record leaves the ecosystem's list.
        flaw("A-4", "left").with("affected", json!([])),
        flaw("A-5", "left").with("modified", "2001-01-01T00:00:00Z"),
    ]);
    assert_eq!(update(&machine).unwrap(), Updated::Changes(4));
    let expected = [
        "A-2.json",
        "A-3.json",
        "A-4.json",
        "A-5.json",
        "modified_id.csv",
    ];
    assert_eq!(fetched(&osv), expected);
    assert_eq!(machine.ids("npm:left 1.0.0"), ["A-1", "A-5"]);
    assert_eq!(machine.ids("npm:right 1.0.0"), ["A-2"]);
}

#[test]
fn an_unchanged_list_is_not_sent_again_and_makes_the_index_fresh() {
    let (osv, mut machine) = updated(&[flaw("A-1", "left")]);
    update(&machine).unwrap();
    machine.store = machine
        .store
        .at(Timestamp::now() + SignedDuration::from_hours(1000));
    assert!(machine.gap("npm:left 1.0.0").contains("stale"));
    osv.server.take_requests();
    assert_eq!(update(&machine).unwrap(), Updated::Changes(0));
    let [request] = <[_; 1]>::try_from(osv.server.take_requests()).unwrap();
    assert!(request.headers.contains_key("if-none-match"));
    assert_eq!(machine.ids("npm:left 1.0.0"), ["A-1"]);
}

#[test]
fn a_list_cut_short_removes_no_record() {
    let records = [flaw("A-1", "left"), flaw("A-2", "left")];
    let (osv, machine) = updated(&records);
    osv.fail("modified_id.csv", Fault::HalfBody);
    update(&machine).unwrap();
    assert_eq!(machine.ids("npm:left 1.0.0"), ["A-1", "A-2"]);
}

#[test]
fn a_failed_update_leaves_the_index_as_it_was() {
    let (osv, machine) = updated(&[flaw("A-1", "left")]);
    let before = std::fs::read(machine.store.path(npm())).unwrap();
    osv.publish(&[flaw("A-2", "left"), flaw("A-3", "left")]);
    for (path, fault) in [
        ("modified_id.csv", Fault::Status(503)),
        ("A-3.json", Fault::Status(404)),
        ("A-3.json", Fault::HalfBody),
        ("A-1.json", Fault::Status(403)),
    ] {
        osv.fail(path, fault);
        assert!(update(&machine).is_err(), "{path}: {fault:?}");
        assert_eq!(std::fs::read(machine.store.path(npm())).unwrap(), before);
    }
}

#[test]
fn half_an_archive_or_an_empty_one_makes_no_index() {
    let osv = Osv::start(&[]);
    let machine = Machine::beside(&osv);
    assert!(
        update(&machine)
            .unwrap_err()
            .to_string()
            .contains("holds no record")
    );
    osv.publish(&[flaw("A-1", "left")]);
    for fault in [Fault::HangUp, Fault::HalfBody] {
        osv.fail("all.zip", fault);
        assert!(update(&machine).is_err());
    }
    assert!(machine.store.inspect(npm()).unwrap().is_none());
}

#[test]
fn a_damaged_index_or_a_long_backlog_takes_the_archive() {
    let (osv, machine) = updated(&[flaw("A-1", "left")]);
    std::fs::write(machine.store.path(npm()), "rubbish").unwrap();
    assert_eq!(update(&machine).unwrap(), Updated::Whole);
    let many = (0..2001).map(|n| flaw(&format!("B-{n}"), &format!("p{n}")));
    osv.publish(&many.collect::<Vec<_>>());
    assert_eq!(update(&machine).unwrap(), Updated::Whole);
    assert_eq!(machine.ids("npm:p2000 1.0.0"), ["B-2000"]);
    assert_eq!(machine.ids("npm:left 1.0.0"), NONE);
}

#[test]
fn offline_it_connects_to_nothing() {
    let osv = Osv::start(&[flaw("A-1", "left")]);
    let mut machine = Machine::beside(&osv);
    machine.services.network = Network::Offline;
    assert!(
        update(&machine)
            .unwrap_err()
            .to_string()
            .contains("--offline")
    );
    assert_eq!(fetched(&osv), NONE);
}
