use std::os::unix::fs::symlink;

use bumpgate_fakes::osv::Advisory;

use crate::{PINS, Project, flaw};

const EXPOSED: &str = "spam==1.0\n";

fn project(files: &[(&str, &str)]) -> Project {
    let action = Advisory::new("B", "GitHub Actions:acme/lint", ">=0 <17");
    Project::new(&[flaw("A", "spam"), action], files)
}

#[test]
fn ignored_installed_and_vendored_files_are_skipped_unless_asked_for() {
    let mut project = project(&[
        (".gitignore", "\u{feff}build/\r\n"),
        ("api/.ignore", "old\n"),
        (".hidden/requirements.txt", EXPOSED),
        ("api/old/requirements.txt", EXPOSED),
        ("build/requirements.txt", EXPOSED),
        ("node_modules/x/requirements.txt", EXPOSED),
        ("vendor/requirements.txt", EXPOSED),
    ]);
    project.scan(".").is(1, &["A .hidden/requirements.txt:1"]);
    project.scan("build").is(1, &["A build/requirements.txt:1"]);
    project
        .scan("vendor")
        .is(1, &["A vendor/requirements.txt:1"]);
    project.options.no_ignore = true;
    let all = [".hidden", "api/old", "build"].map(|it| format!("A {it}/requirements.txt:1"));
    project.scan(".").is(1, &all.each_ref().map(String::as_str));
}

#[test]
fn paths_start_from_the_repository_and_includes_may_climb() {
    let project = project(&[
        (".git/HEAD", ""),
        ("shared.pip", EXPOSED),
        ("api/requirements.txt", "\n-r ../shared.pip\n"),
    ]);
    project
        .scan_from("api", ".")
        .is(1, &["A api/requirements.txt:2"]);
    project
        .scan_from("api", PINS)
        .is(1, &["A api/requirements.txt:2"]);
}

#[test]
fn a_workflow_is_known_from_inside_its_folder() {
    let workflow = "jobs:\n  a:\n    steps:\n      - uses: acme/lint@v3\n";
    let project = project(&[(".github/workflows/ci.yml", workflow)]);
    (project.scan_from(".github/workflows", "ci.yml")).is(1, &["B .github/workflows/ci.yml:4"]);
}

#[test]
fn an_included_files_advisory_is_reported_once() {
    let project = project(&[
        (PINS, EXPOSED),
        ("requirements-dev.txt", "-r requirements.txt"),
    ]);
    project.scan(".").is(1, &["A requirements.txt:1"]);
}

#[test]
fn a_bill_of_materials_is_read_under_any_name() {
    let bill = r#"{"bomFormat": "CycloneDX", "specVersion": "1.6",
        "components": [{"type": "library", "name": "spam", "purl": "pkg:pypi/spam@1.0"}]}"#;
    project(&[("release.json", bill)])
        .scan("release.json")
        .is(1, &["A release.json:2"]);
}

#[test]
fn a_damaged_file_is_a_gap_that_hides_no_other_finding() {
    let project = project(&[("package-lock.json", "{\n\"lockfileVersion\": 3,\n\"pack")]);
    project.scan(".").is(4, &[]).says("package-lock.json:3");
    project.write(PINS, EXPOSED);
    project
        .scan(".")
        .is(1, &["A requirements.txt:1"])
        .says("package-lock.json:3");
}

#[test]
fn nothing_to_scan_is_not_clean() {
    let project = project(&[("README.md", "words")]);
    project
        .scan(".")
        .is(4, &[])
        .says("no dependency file was found");
    project
        .scan("README.md")
        .is(4, &[])
        .says("not named like a lockfile");
    project.write("Dockerfile", "FROM base:2.1\n");
    project
        .scan(".")
        .is(4, &[])
        .says("OSV has no advisories for oci");
    project.write(PINS, "spam==2.0\n");
    project.scan(".").is(0, &[]);
}

#[test]
fn dependencies_that_no_reader_took_are_gaps() {
    let beside_a_clean_file = |file| project(&[(PINS, "spam==2.0"), file]).scan(".");
    let manifest = r#"{"dependencies": {"left": "^1"}}"#;
    beside_a_clean_file(("web/package.json", manifest))
        .is(4, &[])
        .says("no lockfile says");
    beside_a_clean_file(("pubspec.lock", ""))
        .is(4, &[])
        .says("cannot read this kind");
    beside_a_clean_file(("setup.cfg", ""))
        .is(0, &[])
        .says("cannot read this kind");
    beside_a_clean_file(("web/package.json", "{}")).is(0, &[]);
    beside_a_clean_file(("pyproject.toml", "[project]\ndependencies = [\"spam\"]")).is(0, &[]);
}

#[test]
fn a_link_to_a_file_is_read_and_one_to_nothing_or_a_device_is_a_gap() {
    let scan = |target: &str| {
        let project = project(&[("pins", EXPOSED)]);
        symlink(".", project.path("loop")).unwrap();
        symlink(target, project.path(PINS)).unwrap();
        project.scan(".")
    };
    scan("pins").is(1, &["A requirements.txt:1"]);
    scan("absent").is(4, &[]).says("a link to no file");
    scan("/dev/null").is(4, &[]).says("not a regular file");
}

#[test]
fn a_file_beyond_the_limit_is_refused_unread() {
    let project = project(&[]);
    let file = std::fs::File::create(project.path("yarn.lock")).unwrap();
    file.set_len(bumpgate_core::MAX_FILE_BYTES + 1).unwrap();
    project.scan(".").is(4, &[]).says("larger than the limit");
}

#[test]
fn a_lockfile_that_lacks_what_its_manifest_asks_for_is_a_gap() {
    let scan = |wanted: &str| {
        let lock = r#"{"lockfileVersion": 3, "packages": {"": {"dependencies": {"left": "^2"}},
            "node_modules/left": {"version": "2.0.0"}}}"#;
        let manifest = format!(r#"{{"dependencies": {{{wanted}}}}}"#);
        let files = [("package-lock.json", lock), ("package.json", &manifest)];
        Project::new(&[Advisory::new("A", "npm:left", ">=0 <2.0.0")], &files).scan(".")
    };
    scan(r#""left": "^2""#).is(0, &[]);
    scan("").is(0, &[]);
    scan(r#""left": "1.0.0""#).is(4, &[]).says("locks 2.0.0");
    scan(r#""right": "1""#).is(4, &[]).says("does not lock it");
}

#[test]
fn pins_stand_for_a_pyproject_only_if_they_hold_all_that_it_needs() {
    let scan = |text| {
        project(&[
            ("docs/requirements.txt", "eggs==1"),
            ("pyproject.toml", text),
        ])
        .scan(".")
    };
    scan("project.dependencies = ['eggs', 'spam==1.0']")
        .is(4, &[])
        .says("no lockfile says");
    scan("dependency-groups.dev = ['spam==1.0']").is(4, &[]);
    scan("project.dependencies = ['eggs', 'ham; os_name == \"nt\"']").is(0, &[]);
    scan("build-system.requires = ['backend']").is(0, &[]);
    let computed = "project.dynamic = ['dependencies']";
    scan(computed).is(0, &[]);
    project(&[(PINS, "eggs==1"), ("lib/pyproject.toml", computed)])
        .scan(".")
        .is(4, &[]);
}

#[test]
fn a_clean_workflow_does_not_vouch_for_a_build_that_was_not_read() {
    let workflow = (
        ".github/workflows/ci.yml",
        "jobs: {a: {steps: [{uses: acme/lint@v17}]}}",
    );
    for name in ["app/build.gradle", "Gemfile", "setup.py", "App.csproj"] {
        project(&[workflow, (name, "")])
            .scan(".")
            .is(4, &[])
            .says("cannot read this kind");
    }
    project(&[(PINS, "spam==2.0"), ("setup.py", "")])
        .scan(".")
        .is(0, &[]);
    let catalog = ("gradle/libs.versions.toml", "libraries.a = 'g:a:2'");
    let advisory = Advisory::new("A", "Maven:g:a", ">=0 <2");
    (Project::new(&[advisory], &[catalog, ("app/build.gradle", "")]).scan("."))
        .is(0, &[])
        .says("only the declared dependencies");
}

#[test]
fn a_file_that_lists_nothing_for_a_bad_reason_is_a_gap() {
    let bill = |rest| format!(r#"{{"bomFormat": "CycloneDX", "specVersion": "1.6"{rest}}}"#);
    let partial = r#", "components": [{"purl": "pkg:pypi/spam@2.0"}],
        "compositions": [{"aggregate": "incomplete"}]"#;
    for (name, text, reason) in [
        ("bom.json", &*bill(""), "lists no component"),
        (
            "bom.json",
            &bill(partial),
            "bom.json:2: the SBOM says that it is incomplete",
        ),
        ("action.yml", "", "has no `runs`"),
        ("action.yml", "name: a\ninputs:\n  b: {}\n", "has no `runs`"),
        (
            "action.yml",
            "runs:\n  steps:\n    uses: acme/lint@v3",
            "is not a list",
        ),
        (PINS, "# pins\0\0\0\0", "holds a NUL"),
    ] {
        project(&[(name, text)]).scan(".").is(4, &[]).says(reason);
    }
    let playbook = ("tasks/action.yml", "- name: greet\n");
    project(&[(PINS, "spam==2.0"), playbook])
        .scan(".")
        .is(0, &[]);
}

#[test]
fn a_toolchain_pin_neither_spoils_nor_makes_a_clean_scan() {
    let project = project(&[(".nvmrc", "22")]);
    project.scan(".").is(4, &[]);
    project.write(
        "package-lock.json",
        r#"{"lockfileVersion": 3, "packages": {"": {}}}"#,
    );
    project.scan(".").is(0, &[]);
}

#[test]
fn requirements_with_a_range_are_not_all_that_gets_installed() {
    (project(&[(PINS, "eggs>=1")]).scan(".").is(0, &[])).says("only the declared dependencies");
}
