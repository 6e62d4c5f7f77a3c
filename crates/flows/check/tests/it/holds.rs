//! What may lift a hold, and what may not.

use bumpgate_advisories::Store;
use bumpgate_check::{Approval, Checked, CiResult, Options, Stage, VerifyOptions, Witness};
use bumpgate_core::{Effect, Finding, Rule, Silent, Status, Verdict};
use bumpgate_fakes::osv::{Advisory, HIGH, write_export};
use bumpgate_host::git::CommitId;

use crate::{PINS, Project};

const FROZEN: &str = "[[effect]]\npackage = 'pypi:spam'\neffect = 'block'\n";
const LEFT_TO_CI: &str = "checks.test = { forge_check = 'e2e' }";

/// A forge on which someone approves, and every job ends the same way.
#[derive(Debug)]
struct Approving(CiResult);

impl Witness for Approving {
    fn job(&self, _: &CommitId, _: &str) -> Result<CiResult, String> {
        Ok(self.0)
    }

    fn approval(&self) -> Result<Approval, String> {
        let by = vec!["writer".to_owned()];
        Ok(Approval { by, only: None })
    }
}

fn on(forge: &Approving) -> Options<'_> {
    Options {
        forge: Some(forge),
        ..Options::default()
    }
}

fn advisories_only() -> Options<'static> {
    Options {
        only: &[Stage::Advisories],
        ..Options::default()
    }
}

fn finding(checked: &Checked, rule: Rule) -> &Finding {
    let mut findings = checked.report.assessment.findings.iter();
    findings.find(|it| it.rule == rule).unwrap()
}

#[test]
fn a_waiver_lifts_only_the_package_and_the_advisory_that_it_names() {
    let waiver = "[[waive]]\nrule = 'advisory/vulnerable'\nuntil = 2999-01-01\nreason = 'unused'";
    let advisories = [("A", "PyPI:spam"), ("B", "PyPI:spam"), ("C", "PyPI:eggs")]
        .map(|(id, package)| Advisory::new(id, package, ">=2").scored(HIGH));
    for (named, left) in [("package = 'pypi:spam'", "C"), ("advisory = 'A'", "BC")] {
        let project = Project::new(&format!("{waiver}\n{named}"));
        let export = project.root.path().join("export");
        write_export(&export, &advisories);
        Store::new(&project.home).import(&export, &Silent).unwrap();
        project.commit(PINS, "spam==2.0\neggs==2.0\n");

        let findings = project.check(advisories_only()).report.assessment.findings;
        let blocks = findings.into_iter().filter(|it| it.effect == Effect::Block);
        let mut ids: Vec<_> = blocks.map(|it| it.advisory.unwrap().id).collect();
        ids.sort();
        assert_eq!(ids.concat(), left);
    }
}

#[test]
fn no_effect_lowers_an_edit_of_the_gate() {
    let project = Project::new("[[effect]]\nrule = '*'\neffect = 'note'");
    project.commit(PINS, "spam==2.0\n");
    project.commit("conftest.py", "");
    let checked = project.check(advisories_only());
    assert_eq!(finding(&checked, Rule::GateEdited).effect, Effect::Review);
}

#[test]
fn a_forges_approval_clears_a_review_and_not_the_block_beside_it() {
    let project = Project::new(&format!(
        "{FROZEN}[[protected]]\npaths = ['{PINS}']\nrisk = 'high'"
    ));
    project.commit(PINS, "spam==2.0\n");
    let checked = project.check(Options {
        forge: Some(&Approving(CiResult::Passed)),
        ..advisories_only()
    });
    let effects = [Rule::ProtectedPath, Rule::HeldPackage].map(|it| finding(&checked, it).effect);
    assert_eq!(effects, [Effect::Note, Effect::Block]);
}

#[test]
fn a_forges_approval_clears_no_duplicate_key() {
    let project = Project::new("");
    project.commit("package.json", r#"{"overrides": {}, "overrides": {}}"#);
    let checked = project.check(Options {
        only: &[Stage::Diff],
        ..on(&Approving(CiResult::Passed))
    });
    assert_eq!(finding(&checked, Rule::DuplicateKey).effect, Effect::Review);
}

#[test]
fn a_job_that_the_teams_ci_skipped_is_a_gap() {
    let project = Project::new(LEFT_TO_CI);
    project.commit("notes", "");
    let verdicts = [CiResult::Passed, CiResult::Undecided]
        .map(|it| project.gate(on(&Approving(it))).report.assessment.verdict());
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Inconclusive]);
}

#[test]
fn a_gate_runs_the_targets_checks_whatever_the_change_declares() {
    let project = Project::new(LEFT_TO_CI);
    project.commit("bumpgate.toml", "checks.test = { not_applicable = 'no' }");
    let checked = project.gate(on(&Approving(CiResult::Pending)));
    assert_eq!(finding(&checked, Rule::CiPending).effect, Effect::Wait);
}

#[test]
fn trouble_with_the_machine_is_a_gap() {
    let project = Project::new("checks.test = 'true'");
    project.commit("notes", "");
    std::fs::write(project.home.path(), "a file, so no log can be kept").unwrap();
    let verify = VerifyOptions {
        no_sandbox: true,
        ..VerifyOptions::default()
    };
    let checked = project.gate(Options {
        verify,
        ..Options::default()
    });
    let coverage = checked.report.assessment.coverage;
    let is_named = |it: &Status| matches!(it, Status::Gap { next_step, .. } if next_step.contains("BUMPGATE_HOME"));
    assert!(
        coverage.iter().any(|it| is_named(&it.status)),
        "{coverage:?}"
    );
}

#[test]
fn a_line_that_may_hold_a_login_is_not_quoted() {
    let project = Project::new(FROZEN);
    for (line, is_quoted) in [
        ("spam==2.0", true),
        ("spam==2.0 # the password is tiger", false),
    ] {
        project.commit(PINS, line);
        let checked = project.check(advisories_only());
        let quote = &finding(&checked, Rule::HeldPackage).locations[0].source;
        assert_eq!(quote.is_some(), is_quoted, "{line}");
    }
}

#[test]
fn a_diff_that_reads_only_part_of_a_file_fails() {
    let project = Project::new("");
    let codes = ["spam==2.0", "spam==2.0\n-r absent.txt"].map(|text| {
        project.commit(PINS, text);
        bumpgate_check::diff(project.request()).unwrap().exit_code()
    });
    assert_eq!(codes, [0, 4]);
}
