use bumpgate_advisories::{Doubt, Kind, Match};
use bumpgate_core::Severity;
use bumpgate_fakes::osv::{Advisory, CRITICAL, HIGH, LOW, MEDIUM};
use bumpgate_lockfiles::Pin;
use serde_json::json;

use crate::{Machine, NONE, flaw, pinned, published};

#[track_caller]
fn only_match(advisories: &[Advisory], release: &str) -> Match {
    let exposure = Machine::with_index(advisories).exposure(&published(release));
    let [found] = <[_; 1]>::try_from(exposure.matches).unwrap();
    found
}

#[test]
fn a_version_is_affected_when_any_entry_lists_or_holds_it() {
    let advisory = Advisory::new("A-1", "PyPI:Spam_Ham", ">=1.0 <1.5")
        .with_entry("versions", ["0.3", "1.2", "banana"])
        .and("PyPI:spam-ham", ">=2.0 <=2.2");
    let machine = Machine::with_index(&[advisory]);
    for version in ["0.3.0", "1.2", "1.4.9", "banana", "2.2", "2.2+cpu"] {
        assert_eq!(machine.ids(&format!("pypi:spam.ham {version}")), ["A-1"]);
    }
    for version in ["0.4", "1.5", "2.0rc1", "2.2.post1"] {
        assert_eq!(machine.ids(&format!("pypi:spam.ham {version}")), NONE);
    }
}

#[test]
fn a_semver_range_keeps_its_own_order_in_another_ecosystem() {
    let events = json!([{ "introduced": "0" }, { "fixed": "3.2.1" }]);
    let advisory = Advisory::new("A-1", "Maven:g:a", "")
        .with_entry("ranges", json!([{ "type": "SEMVER", "events": events }]));
    assert_eq!(
        Machine::with_index(&[advisory]).ids("maven:g:a 3.2.1-acme"),
        ["A-1"]
    );
}

#[test]
fn withdrawn_records_and_commit_ranges_match_nothing() {
    let commits = json!([{ "type": "GIT", "events": [{ "introduced": "0" }] }]);
    let machine = Machine::with_index(&[
        flaw("A-1", "left").with("withdrawn", "2024-06-01T00:00:00Z"),
        flaw("A-2", "left").with_entry("ranges", commits),
        flaw("A-3", "left").with("aliases", json!(null)),
    ]);
    assert_eq!(machine.ids("npm:left 1.0.0"), ["A-3"]);
}

#[test]
fn aliases_merge_through_a_record_that_does_not_match_and_related_ones_do_not() {
    let machine = Machine::with_index(&[
        flaw("X-1", "left").with("aliases", ["CVE-1"]),
        flaw("GHSA-1", "left").with("aliases", ["CVE-2"]),
        Advisory::new("X-2", "npm:left", ">=5.0.0").with("aliases", ["CVE-1", "CVE-2"]),
        flaw("X-3", "left").with("related", ["CVE-1"]),
    ]);
    assert_eq!(machine.ids("npm:left 1.0.0"), ["GHSA-1", "X-3"]);
    assert_eq!(machine.ids("npm:left 5.0.0"), ["X-2"]);
    let merged = &machine.exposure(&published("npm:left 1.0.0")).matches[0];
    assert_eq!(merged.advisory.aliases, ["CVE-1", "CVE-2", "X-1", "X-2"]);
}

#[test]
fn the_best_founded_score_rates_the_group() {
    let alias = |id| flaw(id, "left").with("aliases", ["CVE-1"]);
    let labelled = |id, word| alias(id).with("database_specific", json!({ "severity": word }));
    let rating = |advisories: &[Advisory]| {
        let advisory = only_match(advisories, "npm:left 1.0.0").advisory;
        (advisory.severity, advisory.score)
    };
    let (medium, high) = (Some(Severity::Medium), Some(Severity::High));
    let version_2 = "AV:N/AC:L/Au:N/C:C/I:C/A:C";
    let version_4 = "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:L/VI:N/VA:N/SC:N/SI:N/SA:N";
    assert_eq!(rating(&[alias("A").scored("nonsense")]), (None, None));
    assert_eq!(rating(&[alias("A").scored(version_2)]), (high, Some(10.0)));
    assert_eq!(
        rating(&[alias("A"), labelled("B", "MODERATE")]),
        (medium, None)
    );
    assert_eq!(
        rating(&[alias("A").scored(MEDIUM), labelled("B", "LOW")]),
        (medium, Some(5.3))
    );
    assert_eq!(
        rating(&[alias("A").scored(HIGH), alias("B").scored(LOW)]),
        (high, Some(7.5))
    );
    let both = [alias("A").scored(CRITICAL), alias("B").scored(version_4)];
    assert_eq!(rating(&both), (medium, Some(6.9)));
}

#[test]
fn the_fix_is_the_lowest_version_that_no_alias_affects() {
    let fix = |advisories: &[Advisory], release| only_match(advisories, release).advisory.fixed;
    let branches = Advisory::new(
        "A",
        "npm:left",
        ">=2.0.0 <2.10.0 >=0 <1.9.0 >=3.0.0 <=3.1.0",
    );
    let branches = [branches];
    assert_eq!(fix(&branches, "npm:left 1.0.0").unwrap(), "1.9.0");
    assert_eq!(fix(&branches, "npm:left 2.0.0").unwrap(), "2.10.0");
    assert_eq!(fix(&branches, "npm:left 3.0.0"), None);
    let later = Advisory::new("B", "npm:left", ">=0 <2.0.4").with("aliases", ["A"]);
    assert_eq!(
        fix(&[flaw("A", "left"), later], "npm:left 1.0.0").unwrap(),
        "2.0.4"
    );
    let module = [Advisory::new("A", "Go:mod.example/m", ">=0 <1.2.0")];
    assert_eq!(
        fix(&module, "golang:mod.example/m v1.0.0").unwrap(),
        "v1.2.0"
    );
}

#[test]
fn malware_is_known_by_its_id_its_category_or_its_weakness() {
    let kind = |advisory| only_match(&[advisory], "npm:left 1.0.0").kind;
    let category = json!({ "categories": ["code-execution", "malicious"] });
    let weakness = json!({ "cwe_ids": ["CWE-506"] });
    assert_eq!(kind(flaw("MAL-1", "left")), Kind::Malware);
    assert_eq!(
        kind(flaw("A", "left").with_entry("database_specific", category)),
        Kind::Malware
    );
    assert_eq!(
        kind(flaw("A", "left").with("database_specific", weakness)),
        Kind::Malware
    );
    assert_eq!(kind(flaw("MALLARD-1", "left")), Kind::Vulnerability);
}

#[test]
fn a_republished_notice_of_abandonment_is_a_flaw_only_with_a_cve() {
    let notice = flaw("RUSTSEC-1", "left").with_entry(
        "database_specific",
        json!({ "informational": "unmaintained" }),
    );
    let kind = |aliases: &[&str]| {
        let copy = flaw("GHSA-1", "left")
            .scored(CRITICAL)
            .with("aliases", aliases);
        only_match(&[notice.clone(), copy], "npm:left 1.0.0").kind
    };
    assert_eq!(kind(&["RUSTSEC-1"]), Kind::Unmaintained);
    assert_eq!(kind(&["RUSTSEC-1", "CVE-1"]), Kind::Vulnerability);
}

#[test]
fn a_pseudo_version_is_certain_only_against_another_or_an_open_range() {
    let doubt = |events| {
        let release = "golang:mod.example/m v0.0.0-20200301120000-0123456789ab";
        only_match(&[Advisory::new("A", "Go:mod.example/m", events)], release).doubt
    };
    assert_eq!(doubt(">=0 <4.1.0"), Some(Doubt::PseudoVersion));
    assert_eq!(
        doubt(">=0 <0.0.0-20210101000000-aaaaaaaaaaaa >=1.0.0 <1.1.0"),
        None
    );
    assert_eq!(doubt(">=0"), None);
}

#[test]
fn what_a_record_cannot_settle_is_uncertain() {
    let note = json!({ "last_known_affected_version_range": "< 2.0.0" });
    let open = [Advisory::new("A", "npm:left", ">=0").with_entry("database_specific", note)];
    assert_eq!(only_match(&open, "npm:left 1.9.0").doubt, None);
    assert_eq!(
        only_match(&open, "npm:left 2.0.0").doubt,
        Some(Doubt::BeyondLastKnown)
    );
    let garbled = [Advisory::new("A", "npm:left", ">=0 <soon")];
    assert_eq!(
        only_match(&garbled, "npm:left 9.0.0").doubt,
        Some(Doubt::UnreadableRange)
    );
}

#[test]
fn an_unknown_version_meets_only_what_affects_every_version() {
    let everywhere = Advisory::new("MAL-1", "npm:left", ">=0");
    let machine = Machine::with_index(&[everywhere, flaw("A-1", "left")]);
    let pins = [
        Pin::Unknown,
        Pin::Range("^3".into()),
        Pin::Version("nightly".into()),
    ];
    for pin in pins {
        let exposure = machine.exposure(&pinned("npm:left", pin));
        let ids = |list: Vec<Match>| {
            list.into_iter()
                .map(|it| it.advisory.id)
                .collect::<Vec<_>>()
        };
        assert_eq!(ids(exposure.matches), ["MAL-1"]);
        assert_eq!(ids(exposure.undecided), ["A-1"]);
    }
}

#[test]
fn an_actions_moving_tag_stands_for_the_newest_release_of_its_series() {
    let advisory = Advisory::new("A-1", "GitHub Actions:Acme/Lint", ">=3.0.0 <4.1.3");
    let machine = Machine::with_index(&[advisory]);
    for tag in ["v3", "v4.0", "v4.1.2"] {
        assert_eq!(machine.ids(&format!("github:acme/lint/fix {tag}")), ["A-1"]);
    }
    for tag in ["v2", "v4", "v4.1", "v4.1.3"] {
        assert_eq!(machine.ids(&format!("github:acme/lint {tag}")), NONE);
    }
}
