//! What to search upstream for. Findings choose it, so upstream cannot choose what is shown.

use std::collections::HashSet;

use bumpgate_core::{Ecosystem, Effect, Finding, PackageId, Rule};
use regex::{Regex, regex};

const MAX_TERMS: usize = 8;
/// Too common in a changelog to tell anything.
const COMMON: &[&str] = &[
    "and",
    "default",
    "error",
    "exports",
    "false",
    "for",
    "function",
    "import",
    "index",
    "json",
    "module",
    "new",
    "none",
    "null",
    "object",
    "package",
    "require",
    "self",
    "str",
    "string",
    "test",
    "the",
    "true",
    "type",
    "undefined",
];

/// Whether upstream may have something to say about this finding.
pub(crate) fn asks_why(finding: &Finding) -> bool {
    finding.effect > Effect::Note
        && (finding.rule.id().starts_with("impact/")
            || finding.rule == Rule::Regression
            || is_of_a_render(finding))
}

/// With no render, there are no kinds and names to ask about.
fn is_of_a_render(finding: &Finding) -> bool {
    finding.rule.id().starts_with("render/")
        && !matches!(finding.rule, Rule::RenderFails | Rule::RenderRefused)
}

/// The kinds, names, versions and values in backticks. Each finding gives its first before any
/// gives its second.
fn of_renders(package: &PackageId, findings: &[&Finding]) -> Vec<String> {
    let mut ranked = Vec::new();
    for finding in findings {
        let quoted = finding.message.split('`').skip(1).step_by(2);
        let names = quoted
            .flat_map(|it| it.split('/'))
            .map(|it| it.trim_start_matches("spec."));
        ranked.extend(
            names
                .filter(|it| it.len() > 2 && is_telling(package, it))
                .enumerate(),
        );
    }
    ranked.sort_by_key(|it| it.0);
    let mut seen = HashSet::new();
    let names = ranked.into_iter().filter(|it| seen.insert(it.1));
    names.take(MAX_TERMS).map(|it| it.1.to_owned()).collect()
}

fn is_telling(package: &PackageId, name: &str) -> bool {
    name.len() > 1
        && name.contains(char::is_alphabetic)
        && !COMMON.contains(&&*name.to_lowercase())
        && !package.name.as_str().eq_ignore_ascii_case(name)
}

/// The names that the findings quote. What a failing check printed serves only if they quote none.
pub(crate) fn of(package: &PackageId, findings: &[&Finding]) -> Vec<String> {
    let symbol = regex!(
        r#"[`'"]([\w.:/@$#-]+)(?:\(\))?[`'"]|([\w.]+) is (?:not a|removed)|undefined: ([\w.]+)"#
    );
    if package.ecosystem == Ecosystem::Helm {
        return of_renders(package, findings);
    }
    let names_in = |texts: Vec<&str>| {
        let mut terms: Vec<String> = Vec::new();
        for text in texts {
            let quoted = symbol
                .captures_iter(text)
                .filter_map(|found| found.iter().flatten().last());
            let names = quoted.filter_map(|path| path.as_str().rsplit(['.', ':', '/', '#']).next());
            for name in names.chain(text.contains("ES module").then_some("ESM")) {
                if is_telling(package, name)
                    && terms.len() < MAX_TERMS
                    && !terms.iter().any(|it| it == name)
                {
                    terms.push(name.to_owned());
                }
            }
        }
        terms
    };
    let impacts = findings
        .iter()
        .filter(|finding| finding.rule != Rule::Regression);
    let terms = names_in(impacts.map(|finding| finding.message.as_str()).collect());
    if !terms.is_empty() {
        return terms;
    }
    let printed = findings
        .iter()
        .flat_map(|finding| &finding.excerpt)
        .flat_map(|it| it.text.lines());
    names_in(
        printed
            .filter(|line| line.to_lowercase().contains("error") || line.contains("undefined: "))
            .collect(),
    )
}

/// Whether `text` has one of the terms as a whole word, in any case.
pub(crate) fn matcher(terms: &[String]) -> Option<Regex> {
    let terms: Vec<_> = terms.iter().map(|term| regex::escape(term)).collect();
    Regex::new(&format!(r"(?i)(?:^|\W)(?:{})(?:\W|$)", terms.join("|")))
        .ok()
        .filter(|_| !terms.is_empty())
}
