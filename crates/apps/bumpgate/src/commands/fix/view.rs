//! The outcome of `fix` or `upgrade`, for a terminal and as JSON.

use std::fmt::Write;

use anstyle::Style;
use bumpgate_core::{Effect, Report, Rule, Severity, Status, Verdict, counted};
use bumpgate_fix::{Aim, Exposed, Fix, Outcome};
use bumpgate_report::printable;
use serde_json::{Value, json};

const BOLD: Style = Style::new().bold();
/// Of what holds one branch. Its own check has the rest.
const MAX_HOLDS: usize = 3;

pub(super) fn text(outcome: &Outcome, aim: Aim, suggests_landing: bool) -> String {
    let mut page = format!("{BOLD}{}{BOLD:#}\n", printable(&headline(outcome, aim)));
    let mut section = |label: &str, title: &str, lines: Vec<String>| {
        let _ = writeln!(page, "\n{BOLD}{label:<8} {}{BOLD:#}", printable(title));
        for line in lines {
            let _ = writeln!(page, "  {}", printable(&line));
        }
    };
    for fix in &outcome.fixes {
        section(
            verdict(fix).map_or("plan", Verdict::as_str),
            &fix.branch,
            fix_lines(fix, &outcome.target),
        );
    }
    for unfixed in &outcome.unfixed {
        let Exposed {
            package,
            file,
            advisories,
        } = &unfixed.exposed;
        let via = package
            .via
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>();
        let lines = (!advisories.is_empty()).then(|| format!("has {}", ids(&unfixed.exposed)));
        let lines = lines
            .into_iter()
            .chain((!via.is_empty()).then(|| format!("through {}", via.join(" > "))));
        let lines = lines.chain(unfixed.reasons.iter().cloned());
        let lines = lines.chain([format!("next: {}", unfixed.next_step)]);
        section(
            "no fix",
            &format!("{} in {file}", release(&unfixed.exposed)),
            lines.collect(),
        );
    }
    for gap in &outcome.gaps {
        if let Status::Gap { reason, next_step } = &gap.status {
            section(
                "unknown",
                &gap.subject,
                vec![reason.clone(), format!("next: {next_step}")],
            );
        }
    }
    let passing = outcome
        .fixes
        .iter()
        .filter(|it| verdict(it) == Some(Verdict::Pass));
    let passing: Vec<_> = passing.map(|it| &*it.branch).collect();
    if suggests_landing && !passing.is_empty() {
        let _ = writeln!(
            page,
            "\n{BOLD}next:{BOLD:#} bumpgate land {}",
            passing.join(" ")
        );
    }
    page
}

fn verdict(fix: &Fix) -> Option<Verdict> {
    fix.judged.as_ref()?.report.verdict()
}

fn headline(outcome: &Outcome, aim: Aim) -> String {
    let Outcome {
        target,
        fixes,
        unfixed,
        ..
    } = outcome;
    let cleared: usize = fixes
        .iter()
        .flat_map(|it| &it.clears)
        .map(|it| it.advisories.len())
        .sum();
    let left: usize = unfixed.iter().map(|it| it.exposed.advisories.len()).sum();
    let branches = format!(
        "{} {}",
        fixes.len(),
        if fixes.len() == 1 {
            "branch"
        } else {
            "branches"
        }
    );
    match (aim, fixes.is_empty() && unfixed.is_empty()) {
        (Aim::Upgrade { package, version }, true) => {
            format!("{target} already has {package} {version}")
        }
        (Aim::Upgrade { package, version }, false) => {
            format!("{branches} from {target} for {package} {version}")
        }
        (Aim::Fix(_), true) if outcome.gaps.is_empty() => {
            format!("{target} has no advisory to fix")
        }
        (Aim::Fix(_), true) => format!("{target} has no advisory to fix in what could be scanned"),
        (Aim::Fix(_), false) => format!(
            "{branches} for {cleared} of the {} on {target}",
            counted(cleared + left, "advisory")
        ),
    }
}

fn release(exposed: &Exposed) -> String {
    let package = &exposed.package;
    format!(
        "{} {}",
        package.id.name,
        package.version.as_deref().unwrap_or_default()
    )
}

fn ids(exposed: &Exposed) -> String {
    let advisories = exposed.advisories.iter();
    let ids = advisories.map(|it| {
        format!(
            "{} ({})",
            it.id,
            it.severity.map_or("unscored", Severity::as_str)
        )
    });
    ids.collect::<Vec<_>>().join(", ")
}

fn fix_lines(fix: &Fix, target: &str) -> Vec<String> {
    let moves: Vec<_> = fix.moves.iter().map(ToString::to_string).collect();
    let mut lines = vec![format!("{}: {}", moves.join(", "), fix.kind.describe())];
    let clears = fix.clears.iter().filter(|it| !it.advisories.is_empty());
    lines.extend(clears.map(|it| format!("clears {} of {}", release(it), ids(it))));
    lines.extend(fix.passed_over.iter().map(|it| format!("why: {it}")));
    if let Some(judged) = &fix.judged {
        lines.extend(
            judged
                .is_repaired
                .then(|| "a second commit repairs the project's code".to_owned()),
        );
        lines.extend(
            judged
                .existed
                .then(|| "an earlier run made this branch".to_owned()),
        );
        let findings = judged.report.assessment.findings.iter();
        let floors =
            findings.filter(|it| (it.rule, it.effect) == (Rule::RuntimeFloor, Effect::Note));
        lines.extend(floors.map(|it| format!("note: {}", it.message)));
        let holds = holds(&judged.report);
        let next = format!("next: bumpgate check --base {target} --head {}", fix.branch);
        let next = (!holds.is_empty()).then_some(next);
        lines.extend(holds.into_iter().take(MAX_HOLDS).chain(next));
    }
    lines
}

fn holds(report: &Report) -> Vec<String> {
    let findings = report
        .assessment
        .findings
        .iter()
        .filter(|it| it.effect > Effect::Note);
    let findings =
        findings.map(|it| format!("{}: {}; {}", it.effect.as_str(), it.message, it.next_step));
    let gaps = report
        .assessment
        .coverage
        .iter()
        .filter(|it| it.status.is_gap());
    let gaps = gaps.map(|it| {
        format!(
            "not checked: {}: {}",
            it.subject,
            it.status.reason().unwrap_or_default()
        )
    });
    gaps.chain(findings).collect()
}

pub(super) fn json(outcome: &Outcome, dry_run: bool) -> Value {
    let fixes = outcome.fixes.iter().map(|fix| {
        let moves = fix.moves.iter().map(|it| {
            let (ecosystem, name) = (it.package.ecosystem.as_str(), it.package.name.as_str());
            json!({ "ecosystem": ecosystem, "name": name, "from": it.from, "to": it.to })
        });
        let judged = fix.judged.as_ref();
        let report = judged
            .and_then(|it| serde_json::from_str::<Value>(&bumpgate_report::json(&it.report)).ok());
        json!({
            "branch": fix.branch,
            "kind": fix.kind.as_str(),
            "verdict": verdict(fix).map(Verdict::as_str),
            "moves": moves.collect::<Value>(),
            "clears": fix.clears.iter().map(exposed).collect::<Value>(),
            "passed_over": fix.passed_over,
            "repaired": judged.is_some_and(|it| it.is_repaired),
            "existed": judged.is_some_and(|it| it.existed),
            "check": report,
        })
    });
    let unfixed = outcome.unfixed.iter().map(|it| {
        let mut entry = exposed(&it.exposed);
        entry["reasons"] = it.reasons.clone().into();
        entry["next_step"] = it.next_step.as_str().into();
        entry
    });
    let gaps = outcome.gaps.iter().map(|it| {
        json!({ "check": it.check, "subject": it.subject, "status": "unavailable", "reason": it.status.reason() })
    });
    json!({
        "schema": 1,
        "verdict": outcome.verdict().as_str(),
        "target": outcome.target,
        "base": outcome.base,
        "dry_run": dry_run,
        "fixes": fixes.collect::<Value>(),
        "unfixed": unfixed.collect::<Value>(),
        "coverage": gaps.collect::<Value>(),
    })
}

fn exposed(exposed: &Exposed) -> Value {
    let Exposed {
        package,
        file,
        advisories,
    } = exposed;
    let advisories = advisories.iter().map(|it| {
        json!({ "id": it.id, "aliases": it.aliases, "severity": it.severity.map(Severity::as_str) })
    });
    json!({
        "ecosystem": package.id.ecosystem.as_str(),
        "name": package.id.name.as_str(),
        "version": package.version,
        "file": file.as_str(),
        "advisories": advisories.collect::<Value>(),
    })
}
