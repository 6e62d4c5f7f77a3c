use bumpgate_advisories::Store;
use bumpgate_core::Silent;
use bumpgate_fakes::osv::{Advisory, CRITICAL, LOW, write_export};
use bumpgate_watch::StateLocation;
use serde_json::json;

use crate::team::{Team, item};

pub(crate) fn lock(team: &Team, repository: &str, packages: &[&str]) {
    let pins: Vec<_> = packages.iter().map(|it| format!("{it}==1.0\n")).collect();
    team.write(&format!("{repository}/requirements.txt"), &pins.concat());
}

/// `exploited` is the one CVE in KEV.
pub(crate) fn index(team: &Team, advisories: &[Advisory], exploited: &str) {
    write_export(&team.path("export"), advisories);
    let kev = json!({ "count": 1, "vulnerabilities": [{ "cveID": exploited }] });
    team.write(
        "export/known_exploited_vulnerabilities.json",
        &kev.to_string(),
    );
    Store::new(&team.home)
        .import(&team.path("export"), &Silent)
        .unwrap();
}

pub(crate) fn advisories() -> [Advisory; 2] {
    let minor = Advisory::new("GHSA-2222-2222-2222", "PyPI:quillon", ">=0 <1.2").scored(LOW);
    let grave = Advisory::new("GHSA-3333-3333-3333", "PyPI:tarnish", ">=0").scored(CRITICAL);
    [minor.with("aliases", json!(["CVE-2026-1001"])), grave]
}

#[test]
fn advisories_come_first_with_their_repositories_and_the_fix() {
    let team = Team::new(&["/a"], "[watch]\nrepositories = ['../api']");
    lock(&team, "shop", &["quillon", "left-shift"]);
    lock(&team, "api", &["quillon", "tarnish"]);
    index(&team, &advisories(), "CVE-2020-0001");
    let news = [
        item("The weather", "/1"),
        item("What is new in left-shift", "/2"),
        item("All about CVE-2026-1001", "/3"),
    ];
    team.publish("/a", news);
    assert_eq!((team.added(), team.added()), (6, 0));
    let expected = "
Advisories in your dependencies
CRITICAL GHSA-3333-3333-3333 <https://osv.dev/vulnerability/GHSA-3333-3333-3333>: An invented flaw
api has tarnish 1.0: no fix is known: read the advisory, and replace tarnish if it applies

LOW GHSA-2222-2222-2222 <https://osv.dev/vulnerability/GHSA-2222-2222-2222>: An invented flaw
shop has quillon 1.0: upgrade quillon to 1.2 or later. Run `bumpgate fix pypi:quillon`
api has quillon 1.0: upgrade quillon to 1.2 or later. Run `bumpgate fix pypi:quillon`
Also in a <https://news.example/3>

News that names what you use
What is new in left-shift <https://news.example/2> (a)
Yours: left-shift

News
The weather <https://news.example/1> (a)
";
    let preview = team.preview();
    assert!(preview.ends_with(expected), "{preview}");
}

#[test]
fn an_advisory_is_told_again_when_it_enters_kev_and_later_news_of_it_is_marked() {
    let team = Team::new(&["/a"], "");
    lock(&team, "shop", &["quillon"]);
    index(&team, &advisories(), "CVE-2020-0001");
    team.collect();
    assert_eq!(team.digest().stories, 1);
    team.publish("/a", [item("All about CVE-2026-1001", "/1")]);
    team.collect();
    assert!(team.preview().contains("Yours: CVE-2026-1001"));
    team.digest();
    index(&team, &advisories(), "CVE-2026-1001");
    assert_eq!((team.added(), team.added()), (1, 0));
    assert!(
        team.preview()
            .contains("LOW, exploited (CISA KEV) GHSA-2222")
    );
}

#[test]
fn lockfiles_that_could_not_be_checked_are_never_taken_for_clean() {
    let mut team = Team::new(&[], "");
    lock(&team, "shop", &["quillon"]);
    let collected = team.collect();
    assert!(collected.is_failure() && collected.to_string().contains("no advisory index"));
    assert!(
        collected
            .to_string()
            .contains("failing the check of this repository: ")
    );
    team.pass(3);
    team.collect();
    assert!(
        team.preview()
            .contains("this repository's advisories has failed since")
    );
}

#[test]
fn an_advisory_that_returns_is_told_again_and_one_that_left_is_not_sent() {
    let team = Team::new(&[], "");
    index(&team, &advisories(), "CVE-2020-0001");
    let collect = |pins: &str| {
        team.write("shop/requirements.txt", pins);
        let intake = team.collect().categories.remove(0);
        (intake.added, intake.queued)
    };
    assert_eq!(collect("quillon==1.0"), (1, 1));
    team.digest();
    assert_eq!(collect("quillon==1.1"), (0, 0));
    assert_eq!(collect("quillon==1.2"), (0, 0));
    assert_eq!(collect("quillon==1.0"), (1, 1));
    assert_eq!(collect("quillon==1.1"), (1, 1));
    assert!(team.preview().contains("has quillon 1.1:"));
    assert_eq!(collect("quillon==1.2"), (0, 0));
    assert_eq!(collect("quillon==1.0"), (1, 1));
    team.write("shop/uv.lock", "[[");
    assert_eq!(collect("left-shift==1.0"), (0, 1), "it may be in the other");
    team.sh("rm shop/uv.lock shop/requirements.txt");
    assert_eq!(team.collect().categories[0].withdrawn, 1);
    assert_eq!(collect("quillon==1.0"), (1, 1));
}

#[test]
fn min_severity_hides_nothing_that_is_exploited_malicious_or_unscored() {
    let team = Team::new(&[], "[watch]\nmin_severity = 'high'");
    lock(&team, "shop", &["quillon", "left-shift", "tarnish"]);
    let [minor, _] = advisories();
    let all = [
        minor,
        Advisory::new("MAL-2026-1", "PyPI:tarnish", ">=0").scored(LOW),
        Advisory::new("GHSA-4444-4444-4444", "PyPI:left-shift", ">=0"),
    ];
    index(&team, &all, "CVE-2020-0001");
    assert_eq!(team.added(), 2);
    index(&team, &all, "CVE-2026-1001");
    team.collect();
    assert!(team.preview().contains("LOW, exploited"));
}

#[test]
fn every_affected_version_is_named() {
    let team = Team::new(&[], "");
    let advisory = Advisory::new("GHSA-4444-4444-4444", "PyPI:quillon", ">=0 <0.3 >=1.0 <1.2");
    index(&team, &[advisory], "CVE-2020-0001");
    for (folder, version) in [("a", "0.1"), ("b", "1.0"), ("c", "1.1"), ("d", "1.1")] {
        let path = format!("shop/{folder}/requirements.txt");
        team.write(&path, &format!("quillon=={version}"));
    }
    assert_eq!((team.added(), team.added()), (2, 0));
    let preview = team.preview();
    for line in [
        "0.1: upgrade quillon to 0.3",
        "1.0 and 1.1: upgrade quillon to 1.2",
    ] {
        assert!(preview.contains(line), "{preview}");
    }
}

#[test]
fn a_state_inside_the_checkout_is_no_lockfile_and_overflow_counts_advisories() {
    let mut team = Team::new(&[], "max_stories = 1");
    team.state = StateLocation::Directory(team.path("shop/state"));
    lock(&team, "shop", &["quillon", "tarnish"]);
    index(&team, &advisories(), "CVE-2020-0001");
    team.collect();
    team.digest();
    assert!(
        team.heard("/")
            .contains("1 more story, including 1 advisory")
    );
    assert_eq!(
        team.collect().to_string(),
        "news: 1 of 1 repository checked; 0 new; 1 queued\n"
    );
}
