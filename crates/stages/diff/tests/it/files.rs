//! The rules that judge a file as a whole.

use bumpgate_core::{Rule, Verdict};

use crate::update::{Case, NONE, lock, relock};

#[test]
fn a_plain_bump_passes_with_one_coverage_row() {
    let manifest = |range: &str| {
        format!(r#"{{"scripts": {{"test": "node t.js"}}, "dependencies": {{"a": "{range}"}}}}"#)
    };
    let case =
        relock(&["a 1.0.0"], &["a 2.0.0"]).edit("package.json", &manifest("^1"), &manifest("^2"));
    let (_, assessment) = case.message("Bump a from 1.0.0 to 2.0.0").assess();
    assert_eq!(
        (
            assessment.verdict(),
            assessment.findings,
            assessment.coverage.len()
        ),
        (Verdict::Pass, vec![], 1)
    );
}

#[test]
fn a_file_that_is_damaged_or_partly_read_is_a_gap() {
    let verdict = |case: Case| case.assess().1.verdict();
    assert_eq!(
        verdict(Case::default().edit("package-lock.json", &lock(&[]), "{")),
        Verdict::Inconclusive
    );
    assert_eq!(
        verdict(Case::default().edit("requirements.txt", "a==1", "a==2\n-r gone.txt")),
        Verdict::Inconclusive
    );
    assert_eq!(
        verdict(relock(&[], &[]).edit("package.json", "{}", "{")),
        Verdict::Inconclusive
    );
}

#[test]
fn a_duplicate_key_needs_review_when_it_is_new() {
    let before = "{\"name\": \"a\", \"name\": \"b\", \"//\": 1, \"//\": 2}";
    let after =
        "{\"name\": \"a\", \"name\": \"b\", \"dependencies\": {\n\"x\": \"1\",\n\"x\": \"2\"}}";
    let expected = [
        "note: package.json has `name` twice, on lines 1 and 1, as on the base",
        "review: package.json has `dependencies.x` twice, on lines 2 and 3",
    ];
    assert_eq!(
        Case::default()
            .edit("package.json", before, after)
            .found(Rule::DuplicateKey),
        expected
    );
}

#[test]
fn a_file_with_no_reader_needs_review() {
    let expected = ["review: mix.lock changed, and bumpgate cannot read the dependencies in it"];
    assert_eq!(
        Case::default()
            .edit("mix.lock", "a", "b")
            .found(Rule::UnsupportedFile),
        expected
    );
}

#[test]
fn what_nothing_pins_needs_review() {
    let found = |case: Case| case.found(Rule::NoLockfile);
    let manifest = r#"{"dependencies": {"a": "1"}}"#;
    assert_eq!(
        found(Case::default().edit("package.json", "{}", manifest)).len(),
        1
    );
    let loose = Case::default().edit("requirements.txt", "a>=1", "a>=2");
    assert_eq!(
        found(loose),
        ["review: a changed, and requirements.txt does not pin it"]
    );
    assert_eq!(
        found(Case::default().edit("requirements.txt", "a==1\nb", "a==2\nb")),
        NONE
    );

    let deleted = || {
        Case::default()
            .keep("package.json", manifest)
            .delete("package-lock.json", &lock(&["a 1.0.0"]))
    };
    assert_eq!(
        found(deleted()),
        ["review: the update deletes package-lock.json, which locks package.json"]
    );
    assert_eq!(
        found(deleted().add("npm-shrinkwrap.json", &lock(&["a 1.0.0"]))),
        NONE
    );
}

#[test]
fn other_files_are_a_note_beside_an_update_and_need_review_alone() {
    let beside = relock(&["a 1.0.0"], &["a 1.1.0"]).add("README.md", "");
    assert_eq!(
        beside.found(Rule::OtherFiles),
        ["note: besides dependencies, the update changes README.md"]
    );
    assert_eq!(beside.assess().1.verdict(), Verdict::Pass);
    let alone = ["a", "b", "c", "d", "e"]
        .into_iter()
        .fold(Case::default(), |case, it| case.add(it, ""));
    assert_eq!(
        alone.found(Rule::NoDependencyChange),
        ["review: no dependency changed, only a, b, c and 2 more"]
    );
}

#[test]
fn the_commands_of_a_dockerfile_are_not_dependencies() {
    let edit = |after| Case::default().edit("Dockerfile", "FROM base:1.0\nRUN make", after);
    assert_eq!(edit("FROM base:1.1\nRUN make").assess().1.findings, []);
    assert_eq!(
        edit("FROM base:1.1\nRUN true")
            .found(Rule::OtherFiles)
            .len(),
        1
    );
    assert_eq!(
        edit("FROM base:1.0\nRUN true")
            .found(Rule::NoDependencyChange)
            .len(),
        1
    );
}
