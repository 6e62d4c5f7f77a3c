use super::{listing, moves, problem, read, update};

pub(super) const LOCK: &str = "# This is a Gradle generated file for dependency locking.
org:log:2.1=compileClasspath,testRuntimeClasspath
org:unit:5.0=integrationTestCompileClasspath,testRuntimeClasspath
empty=
";

pub(super) const CATALOG: &str = r#"[versions]
log = "2.1"
jdk = "21"
[libraries]
log = { module = "org:log", version.ref = "log" }
json = "org:json:7.+"
web = { group = "org", name = "web" }
rich = { module = "org:rich", version = { strictly = "[1,2)", prefer = "1.5" } }
short = "org:short:[1,2)!!1.6"
[plugins]
lint = { id = "org.lint", version = "3.0" }
"#;

#[test]
fn a_module_is_for_development_when_only_tests_resolve_it() {
    assert_eq!(
        listing(&read(&[("gradle.lockfile", LOCK)])),
        ["org:log 2.1", "org:unit 5.0 dev"]
    );
    assert_eq!(
        listing(&read(&[(
            "gradle/dependency-locks/testCompile.lockfile",
            "org:unit:5.0\n"
        )])),
        ["org:unit 5.0 dev"]
    );
}

#[test]
fn a_damaged_lockfile_is_named_with_its_line() {
    assert!(
        problem(&[("gradle.lockfile", &LOCK.replace("empty=\n", ""))])
            .starts_with("gradle.lockfile:3: the closing `empty=`")
    );
    assert_eq!(
        problem(&[("gradle.lockfile", &LOCK.replace(":2.1", ""))]),
        "gradle.lockfile:2: `org:log` is not GROUP:ARTIFACT:VERSION"
    );
}

#[test]
fn every_notation_of_a_catalog() {
    let lockfile = read(&[("gradle/libs.versions.toml", CATALOG)]);
    let expected = [
        "org:log 2.1 direct",
        "org:json in 7.+ direct",
        "org:web ? direct",
        "org:rich 1.5 direct",
        "org:short 1.6 direct",
        "org.lint:org.lint.gradle.plugin 3.0 direct dev",
    ];
    assert_eq!(listing(&lockfile), expected);
    assert_eq!(lockfile.packages[0].line, 2);
}

#[test]
fn a_version_that_only_build_scripts_use_shows_when_it_changes() {
    assert_eq!(
        moves(&update(&[("libs.versions.toml", CATALOG)], "21", "25")),
        ["maven:versions.jdk constraint 21 25"]
    );
}

#[test]
fn a_reference_to_no_version() {
    let text = CATALOG.replace("log = \"2.1\"", "");
    assert_eq!(
        problem(&[("libs.versions.toml", &text)]),
        "libs.versions.toml:5: `log` refers to the version `log`, which the catalog lacks"
    );
}
