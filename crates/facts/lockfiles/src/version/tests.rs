use std::cmp::Ordering;

use bumpgate_core::Ecosystem::{self, Cargo, Composer, Gem, Github, Golang, Maven, Npm, Oci, Pypi};

use super::{Version, compare, is_go_pseudo_version};

/// Checks every pair of a chain such as `1 = 1.0 < 2`, both ways round.
#[track_caller]
fn ascends(ecosystem: Ecosystem, chain: &str) {
    let steps = chain.split('<').enumerate();
    let ranked: Vec<_> = steps
        .flat_map(|(rank, step)| step.split('=').map(move |text| (rank, text.trim())))
        .collect();
    for (left_rank, left) in &ranked {
        for (right_rank, right) in &ranked {
            let expected = Some(left_rank.cmp(right_rank));
            assert_eq!(compare(ecosystem, left, right), expected, "{left}, {right}");
        }
    }
}

#[test]
fn semver() {
    ascends(
        Npm,
        "0.9.0 < 1.0.0-0 < 1.0.0-alpha < 1.0.0-alpha.1 < 1.0.0-alpha.beta < 1.0.0-beta = 1.0.0beta
         < 1.0.0-beta.2 < 1.0.0-beta.11 < 1.0.0-rc.1 < 1.0.0 = v1.0.0 = 1.0 = 1.0.0+b-7 < 1.10.0",
    );
    ascends(Cargo, "1.2.0 < 5.0.0-beta.2 < 5.0.0");
}

#[test]
fn go_modules_and_go_itself() {
    ascends(
        Golang,
        "v0.0.0-20190101000000-ffffffffffff < v0.0.0-20250301120000-0123456789ab < v0.0.0
         < 1.21.0-0 < go1.21rc2 = 1.21.0-rc.2 < 1.21.0-rc.10 < go1.21.0 = 1.21
         < v1.21.1-0.20250301120000-0123456789ab < v1.21.1 < v2.0.0+incompatible = 2.0.0",
    );
    assert!(is_go_pseudo_version("v0.0.0-20250301120000-0123456789ab"));
    assert!(is_go_pseudo_version(
        "v2.1.1-rc.1.0.20250301120000-0123456789ab+incompatible"
    ));
    assert!(!is_go_pseudo_version("v1.2.3-rc.1"));
}

#[test]
fn python() {
    ascends(
        Pypi,
        "3.0.dev1 < 3.0a1 < 3.0.0rc2 < 3 = 3.0.0 < 3.0+local < 3.0.post1 < 3.0.1 < 1!0.1",
    );
}

#[test]
fn maven() {
    ascends(
        Maven,
        "1-alpha-1 = 1-a1 = 1.0.ALPHA1 < 1-beta < 1-m2 < 1-rc1 = 1.0.0.CR1 < 1-SNAPSHOT
         < 1 = 1.0.0 = 1.Final = 1-ga = 1.0.RELEASE < 1-sp < 1-foo = 1.foo < 1-foo2 < 1-foo10
         < 1-1 < 1.1 < 3.2.1 < 3.2.1-acme-4 < 3.2.1.1",
    );
    ascends(Maven, "1-sp-1 < 1-ga-1");
    ascends(Maven, "1 < 1_0");
}

#[test]
fn rubygems() {
    ascends(
        Gem,
        "0.9 < 1.0.a = 1.a < 1.0.a9 < 1.0.a10 < 1.0.b1 < 1.0-1 = 1.0.pre.1 < 1.0.rc1 < 1 = 1.0.0
         < 1.0.0.1 < 1.10",
    );
}

#[test]
fn composer() {
    ascends(
        Composer,
        "1.0-dev < 1.0-alpha1 = 1.0a1 < 1.0-beta2-dev < 1.0-beta2 < 1.0-beta10 < 1.0-RC1
         < 1.0 = v1.0.0 = 1.0.0.0 < 1.0-p1 = 1.0-patch1 < 1.0.0.1",
    );
}

#[test]
fn tags() {
    ascends(Github, "v3.9.1 < v4.0.0-beta.1 < v4 = 4.0.0 < v4.1 < v17");
    ascends(
        Oci,
        "3.9-slim < 3.13.0rc1-slim < 3.13-alpine3.9 < 3.13-alpine3.20 < 20240101",
    );
    ascends(
        Ecosystem::Toolchain,
        "nightly-2024-12-31 < nightly-2025-01-02",
    );
    assert_eq!(compare(Oci, "1.2-alpine", "1.2-slim"), None);
    assert_eq!(compare(Oci, "jammy-20240101", "noble-20240101"), None);
    assert_eq!(compare(Oci, "1.2-slim", "1.3"), Some(Ordering::Less));
}

#[test]
fn what_names_no_release_has_no_order() {
    let commits = ["1a2b3c4", "1234567890123456789012345678901234567890"];
    let everywhere = ["", "latest", "main", "*", "^1.2.3", ">=1,<2", "${version}"];
    for ecosystem in Ecosystem::ALL {
        for text in everywhere {
            assert!(Version::parse(ecosystem, text).is_none(), "{text}");
        }
    }
    for (ecosystem, texts) in [
        (Npm, &["1.x", "1.2.3.4", "1.0.0-", "1.0.0 || 2.0.0"][..]),
        (Maven, &["[1.0,2.0)", "1.+", "LATEST"]),
        (Composer, &["dev-main", "2.x-dev"]),
        (Oci, &["sha-1a2b3c4", "20.x"]),
        (Github, &commits),
        (Golang, &commits),
    ] {
        for text in texts {
            assert!(Version::parse(ecosystem, text).is_none(), "{text}");
        }
    }
}
