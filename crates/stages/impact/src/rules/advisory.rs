//! Whether the project uses the functions that an advisory names. It never softens the advisory.

use std::collections::BTreeSet;

use bumpgate_core::{AdvisorySummary, Effect, Finding, Rule, counted};
use bumpgate_lockfiles::Package;

use crate::Study;

/// The advisory of `finding`, if it names functions of this release.
pub(crate) fn named_functions<'f>(
    finding: &'f Finding,
    package: &Package,
) -> Option<&'f AdvisorySummary> {
    let about = finding.package.as_ref().filter(|it| it.id == package.id)?;
    let advisory = finding
        .advisory
        .as_ref()
        .filter(|it| !it.functions.is_empty())?;
    (about.version.as_deref() == Some(package.pin.as_str())).then_some(advisory)
}

pub(super) fn findings(study: &Study<'_>, advisories: &[Finding]) -> Vec<Finding> {
    let named =
        |it| named_functions(it, study.moved.new).or_else(|| named_functions(it, study.moved.old));
    let finding = |advisory: &AdvisorySummary| {
        let is_named = |symbol: &str| advisory.functions.iter().any(|it| is_same(it, symbol));
        let uses: Vec<_> = study
            .uses
            .used
            .iter()
            .filter(|(symbol, _)| is_named(symbol))
            .collect();
        let symbols: BTreeSet<_> = uses.iter().map(|(symbol, _)| symbol.as_str()).collect();
        let names = format!(
            "{} names {}",
            advisory.id,
            counted(advisory.functions.len(), "function")
        );
        let (message, next_step) = match symbols.len() {
            0 => (
                format!("{names}, and no line of the project was seen to use one"),
                "weigh it with that in mind; other dependencies may still call them",
            ),
            count => (
                format!(
                    "{names}, and the project uses {count}{}",
                    super::listed(&symbols)
                ),
                "look at what input reaches these lines",
            ),
        };
        let mut finding = Finding::new(Rule::AdvisoryUse, Effect::Note, message, next_step);
        finding.locations = uses.iter().map(|(_, place)| place.clone()).collect();
        finding
    };
    advisories.iter().filter_map(named).map(finding).collect()
}

/// An advisory gives the path where a function is defined, and a project often a re-export.
fn is_same(named: &str, used: &str) -> bool {
    let parts = |path: &'_ str| -> Vec<String> {
        path.split(['.', ':'])
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let (named, used) = (parts(named), parts(used));
    let is_method = named
        .iter()
        .rev()
        .nth(1)
        .is_some_and(|it| it.starts_with(char::is_uppercase));
    let is_rust = named.iter().all(|it| !it.contains('/'));
    let tail = if is_method || !is_rust { 2 } else { 1 };
    named
        .iter()
        .rev()
        .take(tail)
        .eq(used.iter().rev().take(tail))
}
