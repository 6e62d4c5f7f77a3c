use bumpgate_fakes::osv::{Advisory, Fault, HIGH, Osv};
use bumpgate_lockfiles::{Package, Source};

use crate::{Machine, NONE, flaw, published};

const IDS: [&str; 5] = ["A-1", "A-2", "A-3", "A-4", "A-5"];

fn service() -> (Osv, Machine) {
    let osv = Osv::start(&IDS.map(|id| flaw(id, "left")));
    let machine = Machine::beside(&osv);
    (osv, machine)
}

#[test]
fn every_page_is_read_and_the_coverage_names_the_api() {
    let (osv, machine) = service();
    assert_eq!(machine.ids("npm:left 1.0.0"), IDS);
    assert_eq!(machine.ids("npm:left 2.0.0"), NONE);
    for method in ["query", "querybatch"] {
        osv.fail(method, Fault::EmptyFirstPage);
        assert_eq!(machine.ids("npm:left 1.0.0"), IDS);
    }
    let (_, status) = machine.ask(&published("npm:clean 1.0.0"));
    assert!(
        status
            .reason()
            .unwrap()
            .contains("OSV's API was asked about 1 package")
    );
}

#[test]
fn a_long_question_is_split_and_none_is_asked_twice() {
    let (osv, machine) = service();
    let mut packages: Vec<_> = (0..1500)
        .map(|n| published(&format!("npm:a{n} 1.0.0")))
        .collect();
    packages.push(published("npm:left 1.0.0"));
    let advisories = machine.advisories();
    for requests in [2 + 3, 0] {
        let answer = advisories.about(&packages);
        assert!(!answer.status("package").is_gap());
        assert_eq!(answer.exposure(&packages[1500]).unwrap().matches.len(), 5);
        assert_eq!(osv.server.take_requests().len(), requests);
    }
}

#[test]
fn a_short_broken_or_refused_reply_is_a_gap() {
    let (osv, machine) = service();
    for (method, fault, expected) in [
        ("querybatch", Fault::ShortList, "answered 0 of 1 queries"),
        ("querybatch", Fault::HalfBody, "cannot be read"),
        ("querybatch", Fault::Status(400), "answered 400"),
        ("query", Fault::ShortList, "listed A-2 and left it out"),
        ("query", Fault::HangUp, "broke off"),
        ("query", Fault::Status(429), "answered 429"),
    ] {
        osv.fail(method, fault);
        let reason = machine.gap("npm:left 1.0.0");
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn only_the_names_of_published_packages_are_sent() {
    let (osv, machine) = service();
    let url = "https://git.example/private.git".to_owned();
    let sources = [
        Source::Path("libs/private".into()),
        Source::Url(url.clone()),
        Source::Git { url, commit: None },
    ];
    let private = sources.map(|source| Package {
        source,
        ..published("npm:private 1.0.0")
    });
    let public = published("npm:public 4.5.6");
    let status = machine
        .advisories()
        .about(private.iter().chain([&public]))
        .status("package");
    assert!(
        status
            .reason()
            .unwrap()
            .contains("no advisory can be matched to private")
    );
    let [request] = <[_; 1]>::try_from(osv.server.take_requests()).unwrap();
    assert_eq!(
        request.body,
        r#"{"queries":[{"package":{"ecosystem":"npm","name":"public"}}]}"#
    );
}

#[test]
fn an_action_is_found_whatever_the_case_of_its_name() {
    let osv = Osv::start(&[Advisory::new("A-1", "GitHub Actions:Acme/Lint", ">=0 <17")]);
    assert_eq!(
        Machine::beside(&osv).ids("github:acme/lint v16.2.0"),
        ["A-1"]
    );
}

#[test]
fn with_neither_index_nor_network_there_is_a_gap() {
    let reason = Machine::new().gap("npm:left 1.0.0");
    assert!(reason.starts_with("there is no advisory index") && reason.contains("--offline"));
}

#[test]
fn the_api_and_the_index_both_rate_a_record_by_an_alias_under_another_name() {
    let advisories = [
        flaw("GO-1", "left").with("aliases", ["GHSA-1", "GHSA-unknown"]),
        flaw("GHSA-1", "left-part").scored(HIGH),
    ];
    let osv = Osv::start(&advisories);
    for machine in [Machine::beside(&osv), Machine::with_index(&advisories)] {
        let matches = machine.exposure(&published("npm:left 1.0.0")).matches;
        assert_eq!(matches[0].advisory.score, Some(7.5));
    }
}
