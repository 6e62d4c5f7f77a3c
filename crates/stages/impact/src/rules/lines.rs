//! The lines that use something that changed: one finding for each change.

use std::collections::BTreeMap;

use bumpgate_api::{Certainty, Change, Declaration, Hit};
use bumpgate_core::{Effect, Evidence, Finding, Rule};

use crate::Study;
use crate::moves::label;

pub(super) fn findings(study: &Study<'_>) -> Vec<Finding> {
    let mut findings = BTreeMap::new();
    for hit in study.uses.broken.iter().chain(&study.uses.deprecated) {
        let finding = findings
            .entry((&hit.message, hit.certainty))
            .or_insert_with(|| finding(study, hit));
        finding.locations.push(hit.location.clone());
    }
    let mut findings: Vec<_> = findings.into_values().collect();
    findings.sort_by(|a, b| a.locations.cmp(&b.locations));
    findings
}

fn finding(study: &Study<'_>, hit: &Hit) -> Finding {
    let (rule, remedy) = match &hit.change {
        Change::Removed { .. } => (Rule::Removed, "replace each use"),
        Change::Throws { .. } => (Rule::Throws, "replace each use"),
        Change::Moved { .. } => (Rule::Moved, "import it from its new place"),
        Change::Gated { .. } => (Rule::Removed, "turn the feature on"),
        Change::EsModuleOnly => (Rule::ModuleFormat, "load it with `import`"),
        Change::NotCallable => (Rule::Signature, "call one of its exports"),
        Change::Default { .. } => (
            Rule::DefaultChanged,
            "pass the old value to keep the old behaviour",
        ),
        Change::NeedsMember { .. } => (Rule::Signature, "define the new member"),
        Change::NeedsArm { .. } => (Rule::Signature, "add an arm for the new variant"),
        Change::Deprecated { .. } => (
            Rule::DeprecatedUse,
            "move off it before a later release removes it",
        ),
        Change::NeedsArgument { .. }
        | Change::FewerArguments { .. }
        | Change::KeywordRemoved { .. }
        | Change::KeywordThrows { .. }
        | Change::Reordered { .. }
        | Change::Retyped { .. }
        | Change::ResultRetyped { .. } => (Rule::Signature, "fit each call to the new declaration"),
    };
    let (old, new) = (label(study.moved.old), label(study.moved.new));
    let (effect, next_step) = match (rule, hit.certainty) {
        (Rule::DeprecatedUse, _) => (Effect::Note, remedy.to_owned()),
        (_, Certainty::Certain) => (Effect::Block, format!("{remedy}, or stay on {old}")),
        (_, Certainty::Doubtful) => (
            Effect::Review,
            format!("see whether these lines still work; if not, {remedy}"),
        ),
    };
    let mut finding = Finding::new(rule, effect, &hit.message, next_step);
    let sides = [(Some(&hit.old), old), (hit.new.as_ref(), new)];
    finding.evidence = sides
        .into_iter()
        .filter_map(|(it, version)| declared(it?, version))
        .collect();
    finding
}

fn declared(declaration: &Declaration, version: &str) -> Option<Evidence> {
    let place = declaration.place.clone()?;
    Some(Evidence {
        file: place.file,
        line: place.line,
        quote: Some(declaration.text.clone()).filter(|it| !it.is_empty()),
        label: format!("as {version} declares it"),
    })
}
