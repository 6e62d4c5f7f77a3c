//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use bumpgate_core::{
    AdvisorySummary, Coverage, Effect, Finding, Location, Report, Rule, Severity, Status,
};
use percent_encoding::{AsciiSet, utf8_percent_encode};
use serde_json::{Value, json};

use crate::links::{UNRESERVED, advisory_page};
use crate::outline::chain;
use crate::text::printable;

const PATH: &AsciiSet = &UNRESERVED.remove(b'/');

pub fn sarif(report: &Report) -> String {
    let assessment = &report.assessment;
    let mut rules = BTreeMap::new();
    let results: Vec<_> = (assessment.findings.iter())
        .map(|finding| {
            let advisory = own_advisory(finding);
            let id = advisory.map_or(finding.rule.id(), |it| &it.id);
            (rules.entry(id)).or_insert_with(|| match advisory {
                Some(advisory) => advisory_rule(finding.rule, advisory),
                None => json!({ "id": id, "shortDescription": { "text": finding.rule.summary() } }),
            });
            result(report, finding, id)
        })
        .collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "bumpgate",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_values().collect::<Value>(),
            }},
            // A run without results is clean only if it also succeeded.
            "invocations": [{
                "executionSuccessful": !assessment.coverage.iter().any(|it| it.status.is_gap()),
                "exitCode": report.exit_code(),
                "toolExecutionNotifications": assessment.coverage.iter().filter_map(notification).collect::<Value>(),
            }],
            "results": results,
        }],
    });
    format!("{log:#}\n")
}

/// Code scanning takes a severity from the rule, so each advisory that applies is a rule.
fn own_advisory(finding: &Finding) -> Option<&AdvisorySummary> {
    (finding.advisory.as_ref()).filter(|_| finding.rule != Rule::Cleared)
}

fn advisory_rule(rule: Rule, advisory: &AdvisorySummary) -> Value {
    let title = Some(advisory.title.as_str()).filter(|title| !title.is_empty());
    let mut entry = json!({
        "id": advisory.id,
        "shortDescription": text(title.unwrap_or(rule.summary())),
        "helpUri": advisory_page(&advisory.id),
        "properties": { "tags": ["security"], "aliases": advisory.aliases },
    });
    let lowest_score = |severity| match severity {
        Severity::Low => 0.1,
        Severity::Medium => 4.0,
        Severity::High => 7.0,
        Severity::Critical => 9.0,
    };
    let score = match rule {
        Rule::Malware => Some(10.0),
        Rule::Unmaintained => None,
        _ => advisory.score.or(advisory.severity.map(lowest_score)),
    };
    if let Some(score) = score {
        entry["properties"]["security-severity"] = format!("{score:.1}").into();
    }
    entry
}

fn result(report: &Report, finding: &Finding, rule_id: &str) -> Value {
    let via = finding.package.iter().filter(|it| !it.via.is_empty());
    let via = via.map(|it| format!("; via {}", chain(&it.via))).next();
    let (message, via) = (&finding.message, via.unwrap_or_default());
    let mut locations: Vec<_> = finding.locations.iter().map(location).collect();
    if locations.is_empty() {
        // Code scanning shows no result without a place.
        let change = report.changes.first();
        locations.extend(change.map(|it| location(&Location::new(it.file.clone(), it.line))));
    }
    json!({
        "ruleId": rule_id,
        "level": match finding.effect {
            Effect::Block => "error",
            Effect::Review | Effect::Wait => "warning",
            Effect::Note => "note",
        },
        "message": text(&format!("{message}{via}; next: {}", finding.next_step)),
        "locations": locations,
        "properties": { "rule": finding.rule.id(), "effect": finding.effect.as_str() },
    })
}

fn location(location: &Location) -> Value {
    let uri = utf8_percent_encode(location.file.as_str(), PATH).to_string();
    let mut place = json!({ "artifactLocation": { "uri": uri } });
    if let Some(line) = location.line.filter(|&line| line > 0) {
        place["region"] = json!({ "startLine": line });
    }
    json!({ "physicalLocation": place })
}

fn notification(coverage: &Coverage) -> Option<Value> {
    let (level, detail) = match &coverage.status {
        Status::Gap { reason, next_step } => ("error", format!("{reason}; next: {next_step}")),
        Status::Unavailable { reason } => ("warning", reason.clone()),
        Status::Ran { .. } | Status::NotApplicable { .. } => return None,
    };
    let message = format!("{} of {}: {detail}", coverage.check, coverage.subject);
    Some(json!({ "level": level, "message": text(&message) }))
}

/// Even SARIF's plain text makes a link of `[words](address)`.
fn text(text: &str) -> Value {
    let escaped = printable(text).replace('\\', r"\\");
    json!({ "text": escaped.replace('[', r"\[").replace(']', r"\]") })
}
