//! Folds the outcomes of a file's packages into a few lines that a person will read.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use bumpgate_core::{Assessment, Effect, Finding, PackageRef, Rule, Status, abridged, counted};
use bumpgate_registries::Error;

use super::examine::{Depth, Examined, Job};
use crate::CHECK;

/// More notes of one rule than this become one.
const MAX_NOTES: usize = 3;
const MAX_NAMES: usize = 5;

type Outcomes<'a> = [(&'a PackageRef, &'a Examined)];

pub(super) fn of(subject: &dyn Display, jobs: &[Job<'_>], examined: Vec<Examined>) -> Assessment {
    let outcomes: Vec<_> = jobs.iter().map(|it| &it.package).zip(&examined).collect();
    let is_offline = jobs.iter().any(|it| it.registries.is_offline());
    let rows = [
        done(&outcomes, is_offline),
        unread(&outcomes),
        unknown(&examined),
    ];
    let mut assessment = Assessment::default();
    for status in rows.into_iter().flatten().chain(gaps(&outcomes)) {
        assessment.cover(CHECK, subject, status);
    }
    let findings = jobs
        .iter()
        .zip(examined)
        .map(|(job, it)| it.findings.into_iter().map(|it| job.sign(it)).collect());
    assessment.findings = fold_notes(findings.collect());
    assessment
}

fn at_depth<'a>(outcomes: &Outcomes<'a>, depths: &[Depth]) -> Option<Vec<&'a PackageRef>> {
    let packages = outcomes
        .iter()
        .filter(|it| depths.contains(&it.1.depth))
        .map(|it| it.0);
    Some(packages.collect::<Vec<_>>()).filter(|it| !it.is_empty())
}

fn done(outcomes: &Outcomes<'_>, is_offline: bool) -> Option<Status> {
    let kinds: [(&[Depth], _); 5] = [
        (&[Depth::Compared], "compared with the one before"),
        (&[Depth::Alone], "read with no predecessor"),
        (
            &[Depth::PredecessorGone],
            "read alone, since the one before cannot be had",
        ),
        (
            &[Depth::MetadataOnly, Depth::OtherPlatform],
            "judged by metadata",
        ),
        (&[Depth::SameContent], "with unchanged content"),
    ];
    let part = |(depths, what)| {
        Some(format!(
            "{} {what}",
            counted(at_depth(outcomes, depths)?.len(), "release")
        ))
    };
    let parts: Vec<_> = kinds.into_iter().filter_map(part).collect();
    let cached = if is_offline {
        ", with metadata from the cache"
    } else {
        ""
    };
    (!parts.is_empty()).then(|| Status::ran(parts.join(", ") + cached))
}

fn unread(outcomes: &Outcomes<'_>) -> Option<Status> {
    let kinds = [
        (
            Depth::Unresolved,
            "locked nowhere, and not found in the registry",
        ),
        (Depth::OtherPlatform, "built for other platforms"),
        (
            Depth::OtherPlatformUnserved,
            "for other platforms, and not in the registry",
        ),
        (Depth::MetadataOnly, "in a language that is not analysed"),
        (Depth::Local, "the project's own, or at a path outside it"),
    ];
    let part = |(depth, why)| Some(format!("{} ({why})", names(&at_depth(outcomes, &[depth])?)));
    let mut parts: Vec<_> = kinds.into_iter().filter_map(part).collect();
    let partly_read = outcomes
        .iter()
        .map(|it| &it.1.fetched)
        .filter(|it| !it.downloads.is_empty());
    let files: usize = partly_read.map(|it| it.not_read).sum();
    parts.extend((files > 0).then(|| format!("{} for other platforms", counted(files, "archive"))));
    (!parts.is_empty()).then(|| Status::unavailable(format!("not read: {}", parts.join("; "))))
}

fn unknown(examined: &[Examined]) -> Option<Status> {
    let mut by_count: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
    for signal in examined
        .iter()
        .flat_map(|it| &it.unserved)
        .collect::<BTreeSet<_>>()
    {
        let count = examined
            .iter()
            .filter(|it| it.unserved.contains(signal))
            .count();
        by_count.entry(count).or_default().push(signal);
    }
    let part = |(count, signals): (&usize, &Vec<&str>)| {
        format!("{} of {}", signals.join(", "), counted(*count, "release"))
    };
    let parts: Vec<_> = by_count.iter().rev().map(part).collect();
    (!parts.is_empty()).then(|| Status::unavailable(format!("not known: {}", parts.join("; "))))
}

/// One for each kind of failure, told by its first case.
fn gaps(outcomes: &Outcomes<'_>) -> Vec<Status> {
    let mut kinds: BTreeMap<&str, (Vec<&PackageRef>, &Error)> = BTreeMap::new();
    for (package, error) in outcomes
        .iter()
        .filter_map(|it| Some((it.0, it.1.failure.as_ref()?)))
    {
        kinds
            .entry(error.next_step())
            .or_insert((Vec::new(), error))
            .0
            .push(package);
    }
    kinds
        .values()
        .map(|(packages, error)| gap(packages, error))
        .collect()
}

pub(crate) fn gap(packages: &[&PackageRef], error: &Error) -> Status {
    Status::gap(
        format!("{} could not be audited: {error}", names(packages)),
        error.next_step(),
    )
}

impl Job<'_> {
    /// Gives a finding its subject and its place.
    pub(crate) fn sign(&self, finding: Finding) -> Finding {
        Finding {
            locations: self.location.iter().cloned().collect(),
            ..about(&self.package, finding)
        }
    }
}

pub(super) fn about(package: &PackageRef, finding: Finding) -> Finding {
    Finding {
        message: format!("{} {}", name(package), finding.message),
        ..finding
    }
    .about(package.clone())
}

/// One finding stands for the same one in several files.
pub(super) fn merge(whole: &mut Assessment, part: Assessment) {
    let earlier = whole.findings.len();
    for finding in part.findings {
        let is_same = |it: &&mut Finding| {
            (it.rule, it.effect, &it.message) == (finding.rule, finding.effect, &finding.message)
        };
        match whole.findings[..earlier].iter_mut().find(is_same) {
            Some(same) => same.locations.extend(finding.locations),
            None => whole.findings.push(finding),
        }
    }
    whole.coverage.extend(part.coverage);
}

/// The notes of a package that is held explain the hold, so they stay.
fn fold_notes(by_package: Vec<Vec<Finding>>) -> Vec<Finding> {
    let (mut kept, mut notes) = (Vec::new(), BTreeMap::<Rule, Vec<Finding>>::new());
    for findings in by_package {
        let is_held = findings.iter().any(|it| it.effect > Effect::Wait);
        for finding in findings {
            if is_held || finding.effect > Effect::Note {
                kept.push(finding);
            } else {
                notes.entry(finding.rule).or_default().push(finding);
            }
        }
    }
    for (rule, findings) in notes {
        let mut packages: Vec<_> = findings
            .iter()
            .filter_map(|it| it.package.as_ref())
            .collect();
        packages.dedup();
        if packages.len() <= MAX_NOTES {
            kept.extend(findings);
            continue;
        }
        let summary = rule.summary().trim_end_matches('.');
        let message = format!(
            "{}{}: {}",
            summary[..1].to_lowercase(),
            &summary[1..],
            names(&packages)
        );
        let next_step = "nothing to do; `bumpgate audit ECOSYSTEM:NAME OLD NEW` shows one in full";
        let locations = findings
            .iter()
            .flat_map(|it| it.locations.clone())
            .collect::<BTreeSet<_>>();
        kept.push(Finding {
            locations: locations.into_iter().collect(),
            ..Finding::new(rule, Effect::Note, message, next_step)
        });
    }
    kept
}

fn name(package: &PackageRef) -> String {
    match &package.version {
        Some(version) if version.len() >= 40 => format!("{} {version:.12}", package.id.name),
        Some(version) if !version.is_empty() => format!("{} {version}", package.id.name),
        _ => package.id.name.to_string(),
    }
}

fn names(packages: &[&PackageRef]) -> String {
    abridged(packages.iter().map(|it| name(it)), MAX_NAMES)
}
