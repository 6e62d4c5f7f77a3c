use std::path::Path;

use bumpgate_advisories::Kind;
use bumpgate_core::{Severity, Silent};

use crate::{Machine, published};

#[test]
#[ignore = "needs BUMPGATE_TEST_DATA"]
fn well_known_advisories_are_found_in_the_real_export() {
    let data = std::env::var("BUMPGATE_TEST_DATA").unwrap();
    let machine = Machine::new();
    let imported = machine
        .store
        .import(&Path::new(&data).join("advisories"), &Silent);
    assert_eq!(imported.unwrap().len(), 5);
    let find = |release: &str, id: &str| {
        let mut matches = machine.exposure(&published(release)).matches.into_iter();
        matches.find(|it| it.advisory.ids().any(|known| known == id))
    };

    let log4shell = find(
        "maven:org.apache.logging.log4j:log4j-core 2.14.1",
        "CVE-2021-44228",
    );
    let log4shell = log4shell.unwrap().advisory;
    assert_eq!(log4shell.severity, Some(Severity::Critical));
    assert_eq!(log4shell.fixed.unwrap(), "2.15.0");
    assert!(
        find(
            "maven:org.apache.logging.log4j:log4j-core 2.12.2",
            "CVE-2021-44228"
        )
        .is_none()
    );
    let merged = find("pypi:PyYAML 5.3.1", "CVE-2020-14343")
        .unwrap()
        .advisory;
    assert!(merged.id.starts_with("GHSA-") && merged.ids().any(|id| id.starts_with("PYSEC-")));
    let rapid_reset = find("golang:golang.org/x/net v0.16.0", "CVE-2023-39325").unwrap();
    assert_eq!(rapid_reset.advisory.severity, Some(Severity::High));
    let kind = |release, id| find(release, id).unwrap().kind;
    assert_eq!(
        kind("npm:event-stream 3.3.6", "GHSA-mh6f-8j2x-4483"),
        Kind::Malware
    );
    assert_eq!(
        kind("cargo:rustdecimal 1.23.1", "RUSTSEC-2022-0042"),
        Kind::Malware
    );
    assert_eq!(
        kind("cargo:wee_alloc 0.4.5", "RUSTSEC-2022-0054"),
        Kind::Unmaintained
    );
}
