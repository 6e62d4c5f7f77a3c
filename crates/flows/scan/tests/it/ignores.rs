use crate::{Outcome, PINS, Project, flaw};

const SPAM: &str = "A requirements.txt:1";
const HAM: &str = "B requirements.txt:2";

fn project(path: &str, ignores: &str) -> Project {
    let advisories = [
        flaw("A", "spam").with("aliases", ["CVE-1"]),
        flaw("B", "x-ham"),
    ];
    Project::new(
        &advisories,
        &[(PINS, "spam==1.0\nx-ham==1.0"), (path, ignores)],
    )
}

fn scan(ignores: &str) -> Outcome {
    project("osv-scanner.toml", ignores).scan(".")
}

#[test]
fn an_advisory_is_ignored_by_any_of_its_ids_until_its_date() {
    let until = |date| {
        scan(&format!(
            "\u{feff}[[IgnoredVulns]]\r\nid = \"CVE-1\"\r\n{date}\r\nreason = \"unused\""
        ))
    };
    for date in [
        "",
        "ignoreUntil = 2999-01-01",
        "ignoreUntil = 2999-01-01T00:00:00+02:00",
    ] {
        until(date)
            .is(1, &[HAM])
            .says("1 advisory left out by osv-scanner.toml");
    }
    until("ignoreUntil = 2020-01-31")
        .is(1, &[SPAM, HAM])
        .says("ignored it until 2020-01-31");
}

#[test]
fn a_package_is_ignored_when_every_given_field_matches() {
    let with = |fields| scan(&format!("[[PackageOverrides]]\n{fields}"));
    with("name = 'X_Ham'\nversion = '1.0'\necosystem = 'PyPI'\nignore = true").is(1, &[SPAM]);
    with("name = 'sp.*'\nnameIsRegex = true\nvulnerability.ignore = true").is(1, &[HAM]);
    with("ignore = true")
        .is(0, &[])
        .says("2 packages left out by osv-scanner.toml");
    for fields in [
        "name = 'spam'\nlicense.ignore = true",
        "name = 'pa'\nnameIsRegex = true\nignore = true",
        "version = '1.1'\nignore = true",
        "ecosystem = 'npm'\nignore = true",
        "group = 'dev'\nignore = true",
        "effectiveUntil = 2020-01-01\nignore = true",
    ] {
        with(fields).is(1, &[SPAM, HAM]);
    }
}

#[test]
fn it_speaks_only_for_the_files_beside_it() {
    let project = project(
        "other/osv-scanner.toml",
        "[[PackageOverrides]]\nignore = true",
    );
    project.scan(".").is(1, &[SPAM, HAM]);
}

#[test]
fn a_mistake_is_named_with_its_line_and_ignores_nothing() {
    for (text, expected) in [
        (
            "[[PackageOverrides]]\nignore = true\nnmae = 'x'",
            "osv-scanner.toml:3: unknown field `nmae`",
        ),
        (
            "[[IgnoredVulns]]\nid = 'A'\nignoreUntil = 'soon'",
            "osv-scanner.toml:3: expected a date",
        ),
        (
            "[[PackageOverrides]]\nname = '('\nnameIsRegex = true",
            "not a regular expression",
        ),
    ] {
        scan(text).is(1, &[SPAM, HAM]).says(expected);
    }
}

#[test]
fn each_choice_of_a_pattern_must_match_the_whole_name() {
    let ignores = "[[PackageOverrides]]\nname = 'sp|am'\nnameIsRegex = true\nignore = true";
    let files = [(PINS, "spam==1.0"), ("osv-scanner.toml", ignores)];
    (Project::new(&[flaw("A", "spam")], &files).scan(".")).is(1, &["A requirements.txt:1"]);
}
