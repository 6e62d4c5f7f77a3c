use bumpgate_advisories::Store;
use bumpgate_core::Silent;
use bumpgate_fakes::osv::{Advisory, CRITICAL, LOW, write_export};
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
    team.pass(3);
    team.collect();
    assert!(
        team.preview()
            .contains("this repository's advisories has failed since")
    );
}
