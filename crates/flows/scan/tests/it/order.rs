//! Which advisories are listed, and which first.

use bumpgate_core::{Severity, Silent};
use bumpgate_fakes::osv::{CRITICAL, HIGH, LOW, MEDIUM};
use serde_json::json;

use crate::{PINS, Project, flaw};

#[track_caller]
fn lists(project: &Project, expected: &str) {
    let findings = project.scan(".").0.assessment.findings;
    let ids: Vec<_> = findings
        .into_iter()
        .map(|it| it.advisory.unwrap().id)
        .collect();
    assert_eq!(ids.join(" "), expected);
}

#[test]
fn malware_then_the_exploited_then_the_likely_then_the_gravest() {
    let advisories = [
        flaw("A", "spam").scored(LOW).with("aliases", ["CVE-1"]),
        flaw("B", "spam").scored(MEDIUM).with("aliases", ["CVE-2"]),
        flaw("C", "spam").scored(HIGH).with("aliases", ["CVE-3"]),
        flaw("D", "spam").scored(CRITICAL),
        flaw("MAL-1", "spam"),
    ];
    let project = Project::new(&advisories, &[(PINS, "spam==1.0")]);
    lists(&project, "MAL-1 D C B A");
    project.scan(".").says("no KEV or EPSS data");

    let catalogue = r#"{"count": 1, "vulnerabilities": [{"cveID": "CVE-1"}]}"#;
    project.write("data/known_exploited_vulnerabilities.json", catalogue);
    project.write(
        "data/epss_scores-current.csv",
        "CVE-1,0.01,0\nCVE-2,0.9,0\nCVE-3,5e-05,0\n",
    );
    project
        .store
        .import(&project.path("data"), &Silent)
        .unwrap();
    lists(&project, "MAL-1 A B C D");
}

#[test]
fn no_filter_hides_malware_and_no_floor_hides_the_unscored() {
    let advisories = [
        flaw("A", "spam").scored(HIGH),
        flaw("B", "spam").scored(MEDIUM),
        flaw("C", "spam"),
        flaw("D", "tool").scored(CRITICAL),
        flaw("MAL-1", "tool").scored(LOW),
    ];
    let lock = json!({
        "_meta": { "pipfile-spec": 6 },
        "default": { "spam": { "version": "==1.0" } },
        "develop": { "tool": { "version": "==1.0" } },
    });
    let mut project = Project::new(&advisories, &[("Pipfile.lock", &lock.to_string())]);
    project.options.min_severity = Some(Severity::High);
    lists(&project, "MAL-1 D A C");
    project.options.production_only = true;
    lists(&project, "MAL-1 A C");
    project
        .scan(".")
        .says("2 advisories left out by the filters");
}

#[test]
fn a_notice_of_abandonment_is_listed_and_fails_nothing() {
    let notice = flaw("A", "spam").with_entry(
        "database_specific",
        json!({ "informational": "unmaintained" }),
    );
    let project = Project::new(&[notice], &[(PINS, "spam==1.0")]);
    project
        .scan(".")
        .is(0, &["A requirements.txt:1"])
        .says("is unmaintained");
}
