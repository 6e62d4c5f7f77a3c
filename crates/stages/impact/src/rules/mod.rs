//! One file for each kind of finding.

mod advisory;
pub(crate) mod companion;
mod lines;
mod runtime;
mod unanalysed;

use std::collections::BTreeSet;

use bumpgate_core::{Assessment, Status, counted};

pub(crate) use self::advisory::named_functions;
pub(crate) use self::runtime::fold as fold_floors;
use crate::{CHECK, Impact, Study};

/// How many symbols the coverage names before it only counts.
const NAMED: usize = 6;

/// It is empty for a package that nothing uses and that needs no word.
pub(crate) fn assess(stage: &Impact<'_>, study: &Study<'_>) -> Assessment {
    let mut assessment = Assessment::default();
    assessment.findings.extend(lines::findings(study));
    assessment.findings.extend(unanalysed::findings(study));
    assessment
        .findings
        .extend(runtime::finding(study, stage.tip));
    assessment
        .findings
        .extend(advisory::findings(study, stage.advisories));
    assessment.merge(companion::assess(study));
    for finding in &mut assessment.findings {
        finding.package = Some(study.moved.package());
    }
    if !(study.uses.used.is_empty() && assessment.findings.is_empty()) {
        assessment.cover(CHECK, study.moved, Status::ran(summary(study)));
    }
    assessment
}

fn summary(study: &Study<'_>) -> String {
    let uses = &study.uses;
    let used: BTreeSet<_> = uses
        .used
        .iter()
        .map(|(symbol, _)| symbol.as_str())
        .collect();
    let changed: BTreeSet<_> = uses.broken.iter().map(|it| &it.symbol).collect();
    let outcome = match (changed.len(), uses.unanalysed.len()) {
        (0, 0) if used.is_empty() => return "no source file imports it".into(),
        (0, unread) if used.is_empty() => {
            return format!("{} could not be analysed", counted(unread, "place"));
        }
        (0, 0) => "no declaration changed for those uses".into(),
        (0, unread) => format!(
            "no declaration changed for those uses; {} could not be analysed",
            counted(unread, "place")
        ),
        (changed, _) => format!("{changed} changed"),
    };
    format!(
        "you use {}{} and {outcome}",
        counted(used.len(), "symbol"),
        listed(&used)
    )
}

/// The first few, in brackets.
fn listed(names: &BTreeSet<&str>) -> String {
    let first: Vec<_> = names
        .iter()
        .take(NAMED)
        .map(|it| format!("`{it}`"))
        .collect();
    match names.len() {
        0 => String::new(),
        1..=NAMED => format!(" ({})", first.join(", ")),
        _ => format!(" ({}, …)", first.join(", ")),
    }
}
