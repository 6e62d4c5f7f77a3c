use bumpgate_core::Ecosystem::{Cargo, Composer, Npm, Pypi};
use bumpgate_lockfiles::range::{admits, same_line};

#[test]
fn each_ecosystem_reads_its_own_ranges() {
    let table = [
        (Npm, "1.2.3", "1.2.4", Some(false)),
        (Cargo, "1.2.3", "1.2.4", Some(true)),
        (Npm, "^1 || 3.x", "3.1.0", Some(true)),
        (Npm, "*", "1.0.0-rc.1", Some(true)),
        (Npm, "npm:@a/b@^2", "1.0.0", Some(false)),
        (Npm, "latest", "1.0.0", None),
        (Npm, "user/repo#1.2", "1.0.0", None),
        (Pypi, "~=1.4", "1.9", Some(true)),
        (Pypi, ">=1.0", "2.0rc1", Some(true)),
        (Pypi, "^0.3", "0.4.0", Some(false)),
        (Pypi, "~1.2", "1.3", Some(false)),
        (Pypi, "1.2.*", "1.2.9", Some(true)),
        (Pypi, "2.0", "2.0+cpu", Some(true)),
        (Composer, "~1.2", "1.3.0", Some(true)),
        (Composer, ">= 1.0 <1.1 | ^2", "1.1.0", Some(false)),
        (Composer, "1.0 - 2.0", "1.5.0", None),
        (Composer, "dev-main as 1.0.0", "1.5.0", None),
    ];
    for (ecosystem, range, version, expected) in table {
        assert_eq!(
            admits(ecosystem, range, version),
            expected,
            "{ecosystem} {range} {version}"
        );
    }
}

#[test]
fn a_line_ends_at_the_first_number_that_is_not_zero() {
    assert!(same_line("v1.2.0", "1.9.9-rc.1") && same_line("0.13.3", "0.13.4"));
    assert!(
        !same_line("0.13.3", "0.14.0") && !same_line("1.0", "2.0") && !same_line("main", "main")
    );
}
