//! What a person is told, and in which order. The terminal and Markdown share it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use bumpgate_core::{
    Change, Coverage, Effect, Exercise, Finding, Movement, PackageName, Report, Rule, Status,
    Subject, Verdict, counted,
};

use crate::backlog::{self, Exposed};

/// More notes of one rule than this are folded, since a backlog can run to hundreds.
const MAX_NOTES_OF_A_RULE: usize = 5;

pub(crate) struct Outline<'a> {
    pub(crate) headline: String,
    /// What decides the verdict, gravest first.
    pub(crate) holds: Vec<Hold<'a>>,
    /// A scan's advisories, which `holds` leaves out.
    pub(crate) backlog: Vec<Exposed<'a>>,
    pub(crate) notes: Vec<Note>,
    pub(crate) checked: Vec<&'a Coverage>,
    pub(crate) not_checked: Vec<&'a Coverage>,
}

/// A finding above a note, or a gap.
pub(crate) struct Hold<'a> {
    pub(crate) verdict: Verdict,
    /// The rule, or the check that has the gap.
    pub(crate) source: &'a str,
    pub(crate) message: String,
    pub(crate) next_step: &'a str,
    /// For a gap, the note that carries the output of the check that could not be judged.
    pub(crate) detailed: Option<&'a Finding>,
}

impl<'a> Hold<'a> {
    fn of(finding: &'a Finding) -> Self {
        Self {
            verdict: finding.effect.into(),
            source: finding.rule.id(),
            message: finding.message.clone(),
            next_step: &finding.next_step,
            detailed: Some(finding),
        }
    }
}

/// One line about a note, or about several of one rule.
pub(crate) struct Note {
    pub(crate) rule: Rule,
    pub(crate) text: String,
}

impl<'a> Outline<'a> {
    pub(crate) fn of(report: &'a Report) -> Self {
        let assessment = &report.assessment;
        let (mut notes, mut holding): (Vec<_>, Vec<_>) = assessment
            .findings
            .iter()
            .partition(|it| it.effect == Effect::Note);
        let backlog = backlog::take(report, &mut holding);
        let mut holds: Vec<_> = holding.into_iter().map(Hold::of).collect();
        let mut told = Vec::new();
        for coverage in &assessment.coverage {
            if let Status::Gap { reason, next_step } = &coverage.status {
                let explains =
                    |note: &&Finding| note.excerpt.is_some() && note.next_step == *next_step;
                let printed = notes
                    .iter()
                    .position(explains)
                    .map(|index| notes.remove(index));
                let gap = (coverage.check, &coverage.status);
                let mut subject = coverage.subject.clone();
                // One cause is told once. The list of what was not checked has every subject.
                if printed.is_none() {
                    if told.contains(&gap) {
                        continue;
                    }
                    told.push(gap);
                    let rows = assessment.coverage.iter();
                    let others = rows.filter(|it| (it.check, &it.status) == gap).count() - 1;
                    if others > 0 && !reason.starts_with(&subject) {
                        subject = format!("{subject} and {others} more");
                    }
                }
                holds.push(Hold {
                    verdict: Verdict::Inconclusive,
                    source: coverage.check,
                    message: if reason.starts_with(&subject) {
                        reason.clone()
                    } else {
                        format!("{subject}: {reason}")
                    },
                    next_step,
                    detailed: printed,
                });
            }
        }
        holds.sort_by_key(|hold| Reverse(hold.verdict));
        notes.sort_by_key(|note| note.rule);
        let notes = notes
            .chunk_by(|left, right| left.rule == right.rule)
            .flat_map(fold);
        let (checked, not_checked) = assessment
            .coverage
            .iter()
            .partition(|it| matches!(it.status, Status::Ran { .. }));
        Self {
            headline: headline(report),
            holds,
            backlog,
            notes: notes.collect(),
            checked,
            not_checked,
        }
    }
}

/// A note about the project's code says where; the others name their package or file themselves.
fn placed(note: &Finding) -> String {
    match note.locations.as_slice() {
        [first, rest @ ..] if matches!(note.rule, Rule::DeprecatedUse | Rule::Unanalysed) => {
            let more = if rest.is_empty() {
                String::new()
            } else {
                format!(" and {} more", rest.len())
            };
            format!("{first}{more}: {}", note.message)
        }
        _ => note.message.clone(),
    }
}

fn fold(same: &[&Finding]) -> Vec<Note> {
    let rule = same[0].rule;
    let note = |text| Note { rule, text };
    if rule == Rule::Remaining && same.len() > 1 {
        let severity = |finding: &&Finding| finding.advisory.as_ref()?.severity;
        let worst = same.iter().filter_map(severity).max();
        let worst = worst
            .map(|it| format!(", the worst {}", it.as_str()))
            .unwrap_or_default();
        let count = counted(same.len(), "advisory");
        return vec![note(format!(
            "{count} that the base already had remain{worst}; `bumpgate scan` lists them"
        ))];
    }
    let shown = if same.len() > MAX_NOTES_OF_A_RULE {
        MAX_NOTES_OF_A_RULE - 2
    } else {
        same.len()
    };
    let rest = (shown < same.len()).then(|| {
        format!(
            "and {} more; `--format json` lists them",
            same.len() - shown
        )
    });
    same[..shown]
        .iter()
        .map(|it| placed(it))
        .chain(rest)
        .map(note)
        .collect()
}

fn headline(report: &Report) -> String {
    let direct: Vec<_> = report
        .changes
        .iter()
        .filter(|change| change.direct)
        .collect();
    let named = if direct.is_empty() {
        report.changes.iter().collect()
    } else {
        direct
    };
    let is_one = named
        .iter()
        .all(|it| (&it.package, &it.movement) == (&named[0].package, &named[0].movement));
    let update = match named.first() {
        Some(only) if is_one => format!("{} {}", only.package.name, movement(only)),
        Some(_) => format!(
            "this update of {}",
            counted(report.changes.len(), "package")
        ),
        None => "this change".to_owned(),
    };
    let caveat = unexercised(report, is_one).map(|what| {
        let link = if report.assessment.verdict() == Verdict::Pass {
            "but"
        } else {
            "and"
        };
        format!(", {link} no check exercised {what}")
    });
    let caveat = caveat.unwrap_or_default();
    let mut coverage = report.assessment.coverage.iter();
    let is_partial = coverage.any(|it| matches!(it.status, Status::Unavailable { .. }));
    match (&report.subject, report.assessment.verdict()) {
        (Subject::Diff(_), _) => counted(report.changes.len(), "dependency change"),
        (Subject::Gate(revisions), verdict) => {
            let outcome = match verdict {
                Verdict::Pass => "passes the gate",
                Verdict::Wait | Verdict::Review => "needs a person's decision",
                Verdict::Inconclusive => "could not be judged",
                Verdict::Block => "fails the gate",
            };
            format!("commit {} {outcome}", short_commit(&revisions.head))
        }
        (Subject::Guard(revisions), verdict) => {
            let may = if verdict == Verdict::Pass {
                "may"
            } else {
                "may not"
            };
            format!("commit {} {may} be pushed", short_commit(&revisions.head))
        }
        (Subject::Scan { path }, verdict) => {
            let path = if path == "." { "this directory" } else { path };
            match verdict {
                Verdict::Pass if !report.assessment.findings.is_empty() => {
                    format!("there are only notes on {path}")
                }
                Verdict::Pass if is_partial => {
                    format!("no advisory affects what could be read of {path}")
                }
                Verdict::Pass => format!("no advisory affects {path}"),
                Verdict::Inconclusive => format!("{path} could not be scanned in full"),
                _ => backlog::headline(report, path),
            }
        }
        (Subject::Check(_) | Subject::Audit, Verdict::Pass) => {
            format!("nothing holds {update}{caveat}")
        }
        (Subject::Check(_) | Subject::Audit, Verdict::Wait) => {
            format!("{update} is too new to merge yet{caveat}")
        }
        (Subject::Check(_) | Subject::Audit, Verdict::Review) => {
            format!("{update} needs a person's decision{caveat}")
        }
        (Subject::Check(_) | Subject::Audit, Verdict::Inconclusive) => {
            format!("{update} could not be judged")
        }
        (Subject::Audit, Verdict::Block) => format!("do not install {update}"),
        (Subject::Check(_), Verdict::Block) => format!("do not merge {update}"),
    }
}

/// The direct changes that the checks are not known to have used.
fn unexercised(report: &Report, is_one: bool) -> Option<String> {
    let falls_short = |it: &&Change| it.exercise.is_some_and(|it| it < Exercise::Exercised);
    let changes = report.changes.iter().filter(falls_short);
    let names: BTreeSet<_> = changes.map(|it| it.package.name.as_str()).collect();
    let is_any_exercised = report
        .changes
        .iter()
        .any(|it| it.exercise == Some(Exercise::Exercised));
    Some(match Vec::from_iter(names).as_slice() {
        [] => return None,
        [_] if is_one && is_any_exercised => "it in every project".to_owned(),
        [_] if is_one => "it".to_owned(),
        [only] => (*only).to_owned(),
        [first, second] => format!("{first} or {second}"),
        names => format!("{} of them", names.len()),
    })
}

pub(crate) fn movement(change: &Change) -> String {
    let movement = &change.movement;
    // A commit or a digest is known by its start.
    let short = |version: &str| {
        let digits = version
            .rsplit(|letter: char| !letter.is_ascii_hexdigit())
            .next()
            .unwrap_or_default();
        version[..version.len()
            - if digits.len() >= 40 {
                digits.len() - 12
            } else {
                0
            }]
            .to_owned()
    };
    if let (Some((from, to)), Some(pin)) = (&change.claimed_versions, movement.to()) {
        return format!("{from} → {to} (pinned to {})", short(pin));
    }
    match movement {
        Movement::Added { to } => format!("{} (added)", short(to)),
        Movement::Removed { from } => format!("{} (removed)", short(from)),
        Movement::Upgraded { from, to } => format!("{} → {}", short(from), short(to)),
        Movement::Replaced { from, to } if from == to => format!("{} (replaced)", short(to)),
        Movement::Downgraded { from, to }
        | Movement::Replaced { from, to }
        | Movement::Constraint { from, to } => {
            format!("{} → {} ({})", short(from), short(to), movement.kind())
        }
    }
}

/// Why the project has this package, and what the checks did with it.
pub(crate) fn role(change: &Change) -> String {
    let origin = match change.via.as_slice() {
        _ if change.direct => "direct".to_owned(),
        [] => "indirect".to_owned(),
        via => format!("via {}", chain(via)),
    };
    let exercise = change.exercise.map(|it| it.as_str().replace('_', " "));
    let parts = [change.dev.then(|| "dev".to_owned()), Some(origin), exercise];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

pub(crate) fn chain(via: &[PackageName]) -> String {
    match via {
        [first, _, _, .., last] => format!("{first} > … > {last}"),
        _ => via
            .iter()
            .map(PackageName::as_str)
            .collect::<Vec<_>>()
            .join(" > "),
    }
}

/// The changes of each file, in the order that the files first appear.
pub(crate) fn by_file(changes: &[Change]) -> Vec<Vec<&Change>> {
    let mut files: Vec<Vec<&Change>> = Vec::new();
    for change in changes {
        match files.iter_mut().find(|file| file[0].file == change.file) {
            Some(file) => file.push(change),
            None => files.push(vec![change]),
        }
    }
    files
}

pub(crate) fn short_commit(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}

#[cfg(test)]
mod tests {
    use bumpgate_core::Assessment;

    use super::*;

    #[test]
    fn files_with_one_cause_are_one_hold() {
        let mut assessment = Assessment::default();
        for (file, reason) in [("a", "no data"), ("b", "too big"), ("c", "no data")] {
            assessment.cover("advisories", file, Status::gap(reason, "mend it"));
        }
        let report = Report {
            subject: Subject::Scan { path: ".".into() },
            changes: Vec::new(),
            assessment,
            testimony: Vec::new(),
        };
        let outline = Outline::of(&report);
        let holds: Vec<_> = outline.holds.iter().map(|it| &it.message).collect();
        assert_eq!(holds, ["a and 1 more: no data", "b: too big"]);
        assert_eq!(outline.not_checked.len(), 3);
    }
}
