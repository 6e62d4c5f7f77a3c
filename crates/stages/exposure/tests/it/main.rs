//! Old and new pairs of real dependency files, against invented advisories.

#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

use bumpgate_advisories::{Advisories, Services, Store};
use bumpgate_core::{Assessment, Files, MemoryFiles, Silent, Verdict};
use bumpgate_exposure::assess_with;
use bumpgate_fakes::osv::{Advisory, CRITICAL, HIGH, MEDIUM, Osv, write_export};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::Diff;
use serde_json::json;

type Tree<'a> = &'a [(&'a str, &'a str)];

const PINS: &str = "requirements.txt";

fn diff(base: Tree, head: Tree) -> Diff {
    let [base, head] = [base, head].map(|tree| MemoryFiles::new(tree.iter().copied()));
    let mut changed = [base.paths(), head.paths()].concat();
    changed.retain(|path| base.read(path) != head.read(path));
    changed.sort();
    changed.dedup();
    Diff::between(&base, &head, &changed)
}

/// With no advisories there is no index.
fn assess_by(advisories: &[Advisory], services: Services, base: Tree, head: Tree) -> Assessment {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(&Home::at(folder.path().join("home")));
    if !advisories.is_empty() {
        write_export(folder.path(), advisories);
        store.import(folder.path(), &Silent).unwrap();
    }
    assess_with(&diff(base, head), &Advisories::new(store, services))
}

fn assess(advisories: &[Advisory], base: Tree, head: Tree) -> Assessment {
    assess_by(advisories, Services::from_env(Network::Offline), base, head)
}

/// Each finding as `effect rule id`.
fn outline(assessment: &Assessment) -> Vec<String> {
    let lines = assessment.findings.iter().map(|finding| {
        let id = finding.advisory.as_ref().map_or("-", |it| &it.id);
        let rule = finding.rule.id().trim_start_matches("advisory/");
        format!("{} {rule} {id}", finding.effect.as_str())
    });
    lines.collect()
}

fn edit(advisories: &[Advisory], file: &str, base: &str, head: &str) -> Vec<String> {
    outline(&assess(advisories, &[(file, base)], &[(file, head)]))
}

fn spam(id: &str, events: &str) -> Advisory {
    Advisory::new(id, "PyPI:spam", events)
}

fn upgrade(advisories: &[Advisory]) -> Vec<String> {
    edit(advisories, PINS, "spam==1.0", "spam==2.0")
}

#[test]
fn what_is_introduced_blocks_only_when_it_is_high_or_critical() {
    let notice = json!({ "informational": "unmaintained" });
    let advisories = [
        spam("A", ">=2").scored(HIGH),
        spam("B", ">=2").scored(CRITICAL),
        spam("C", ">=2").scored(MEDIUM),
        spam("D", ">=2"),
        spam("E", ">=2").with_entry("database_specific", notice),
        spam("F", ">=3").scored(CRITICAL),
    ];
    let expected = [
        "block vulnerable B",
        "block vulnerable A",
        "review vulnerable C",
        "review vulnerable D",
        "note unmaintained E",
    ];
    assert_eq!(upgrade(&advisories), expected);
}

#[test]
fn the_backlog_holds_nothing_even_under_another_of_its_ids() {
    let advisories = [
        spam("A", ">=0 <2").scored(CRITICAL),
        spam("B", ">=0 <2").scored(CRITICAL).with("aliases", ["C"]),
        spam("C", ">=2").scored(CRITICAL),
    ];
    assert_eq!(upgrade(&advisories), ["note cleared A", "note remaining C"]);
}

#[test]
fn an_advisory_that_reaches_another_package_is_new_there() {
    let advisories = [spam("A", ">=0").and("PyPI:ham", ">=0").scored(HIGH)];
    let found = edit(&advisories, PINS, "spam==1.0", "spam==1.0\nham==1.0");
    assert_eq!(found, ["block vulnerable A", "note remaining A"]);
}

#[test]
fn a_trade_needs_review_only_for_something_worse() {
    let trade = |cleared| {
        upgrade(&[
            spam("A", ">=0 <2").scored(cleared),
            spam("B", ">=2").scored(HIGH),
        ])
    };
    assert_eq!(trade(CRITICAL), ["review vulnerable B", "note cleared A"]);
    assert_eq!(trade(HIGH), ["block vulnerable B", "note cleared A"]);
}

#[test]
fn malware_blocks_where_the_base_had_it_and_not_once_it_is_removed() {
    let advisories = [spam("MAL-1", ">=0")];
    let both = edit(&advisories, PINS, "spam==1.0\nham==1", "spam==1.0\nham==2");
    assert_eq!(both, ["block malware MAL-1"]);
    assert_eq!(edit(&advisories, PINS, "", "spam"), ["block malware MAL-1"]);
    assert_eq!(
        edit(&advisories, PINS, "spam==1.0", ""),
        ["note cleared MAL-1"]
    );
}

#[test]
fn one_copy_in_production_outweighs_those_for_development() {
    let lock = |production: &str| {
        let entries = json!({
            "": { "dependencies": { "app": "1" }, "devDependencies": { "tool": "1" } },
            "node_modules/tool": { "version": "1.0.0", "dev": true, "dependencies": { "left": "2" } },
            "node_modules/tool/node_modules/left": { "version": "2.0.0", "dev": true },
            "node_modules/app": { "version": "1.0.0", "dependencies": { "left": "*" } },
            "node_modules/app/node_modules/left": { "version": production },
        });
        format!("{:#}", json!({ "lockfileVersion": 3, "packages": entries }))
    };
    let advisories = [Advisory::new("A", "npm:left", ">=2.0.0").scored(CRITICAL)];
    for (production, expected, parent) in [("1.0.0", "review", "tool"), ("2.0.0", "block", "app")] {
        let text = lock(production);
        let assessment = assess(&advisories, &[], &[("package-lock.json", &text)]);
        assert_eq!(outline(&assessment), [format!("{expected} vulnerable A")]);
        let finding = &assessment.findings[0];
        assert_eq!(finding.package.as_ref().unwrap().via[0].as_str(), parent);
        let line = text
            .lines()
            .nth(finding.locations[0].line.unwrap() as usize - 1);
        assert!(
            line.unwrap()
                .contains(&format!("{parent}/node_modules/left"))
        );
    }
}

#[test]
fn a_version_that_is_not_known_is_neither_clean_nor_a_cure() {
    let advisories = [spam("A", ">=0 <2").scored(HIGH)];
    assert_eq!(
        edit(&advisories, PINS, "spam==1.0", "spam>=2"),
        ["review undecided -"]
    );
    let unchanged = edit(&advisories, PINS, "spam>=2\nham==1", "spam>=2\nham==2");
    assert_eq!(unchanged, ["note undecided -"]);

    let fork = "spam @ git+https://git.example/spam.git@0123abc";
    let assessment = assess(&advisories, &[(PINS, "spam==1.0")], &[(PINS, fork)]);
    assert_eq!(assessment.findings, []);
    assert!(
        assessment.coverage[0]
            .status
            .reason()
            .unwrap()
            .contains("no advisory can be matched to spam")
    );
}

#[test]
fn uncertain_matches_say_so_and_do_not_block() {
    let advisories = [
        Advisory::new("A", "Go:mod.example/m", ">=0 <4.1.0").scored(CRITICAL),
        Advisory::new("B", "Go:stdlib", ">=1.22.0-0 <1.22.5").scored(CRITICAL),
    ];
    let head = "module x\ngo 1.22.0\nrequire mod.example/m v0.0.0-20250301120000-0123456789ab\n";
    let assessment = assess(
        &advisories,
        &[("go.mod", "module x\ngo 1.21\n")],
        &[("go.mod", head)],
    );
    assert_eq!(
        outline(&assessment),
        ["review vulnerable A", "note vulnerable B"]
    );
    assert!(
        assessment
            .findings
            .iter()
            .all(|it| it.message.contains("uncertain"))
    );
}

#[test]
fn a_downgrade_from_doubt_into_certainty_brings_the_advisory_in() {
    let note = json!({ "last_known_affected_version_range": "< 2.0" });
    let advisories = [spam("A", ">=0")
        .scored(HIGH)
        .with_entry("database_specific", note)];
    assert_eq!(
        edit(&advisories, PINS, "spam==2.0", "spam==1.0"),
        ["block vulnerable A"]
    );
    assert_eq!(upgrade(&advisories), ["note remaining A"]);
}

#[test]
fn a_moved_file_brings_nothing_and_an_included_one_is_not_repeated() {
    let advisories = [spam("A", ">=0").scored(HIGH)];
    let moved = assess(
        &advisories,
        &[(PINS, "spam==1.0")],
        &[("api/requirements.txt", "spam==1.0")],
    );
    assert_eq!(outline(&moved), ["note remaining A"]);
    let outer = ("requirements-web.txt", "-r requirements.txt");
    let included = assess(
        &advisories,
        &[outer, (PINS, "")],
        &[outer, (PINS, "spam==1.0")],
    );
    assert_eq!(outline(&included), ["block vulnerable A"]);
}

#[test]
fn without_an_index_only_the_changed_packages_are_asked_about() {
    let osv = Osv::start(&[spam("A", ">=2").scored(HIGH)]);
    let services = Services {
        osv_api: osv.server.url(""),
        ..Services::from_env(Network::Registries)
    };
    let (base, head) = ("spam==1.0\nsteady==1.0", "spam==2.0\nsteady==1.0");
    let assessment = assess_by(&[], services, &[(PINS, base)], &[(PINS, head)]);
    assert_eq!(outline(&assessment), ["block vulnerable A"]);
    assert!(
        assessment.coverage[0]
            .status
            .reason()
            .unwrap()
            .ends_with("API was asked about 1 changed package")
    );
    assert!(
        osv.server
            .take_requests()
            .iter()
            .all(|it| !it.body.contains("steady"))
    );
}

#[test]
fn neither_index_nor_api_or_a_missing_ecosystem_is_inconclusive() {
    let only_npm = [Advisory::new("A", "npm:left", ">=0")];
    for advisories in [&[][..], &only_npm] {
        let python = assess(advisories, &[(PINS, "spam==1.0")], &[(PINS, "spam==2.0")]);
        assert_eq!(python.verdict(), Verdict::Inconclusive);
        assert_eq!(
            (python.coverage[0].check, &*python.coverage[0].subject),
            ("advisories", PINS)
        );
        let image = assess(
            advisories,
            &[("Dockerfile", "FROM a:1")],
            &[("Dockerfile", "FROM a:2")],
        );
        assert_eq!(image.verdict(), Verdict::Pass);
    }
}

#[test]
fn a_file_that_is_read_only_in_part_is_a_gap() {
    let verdicts = ["spam==2.0", "spam==2.0\n-r absent.txt"]
        .map(|head| assess(&[spam("A", ">=9")], &[(PINS, "spam==1.0")], &[(PINS, head)]).verdict());
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Inconclusive]);
}
