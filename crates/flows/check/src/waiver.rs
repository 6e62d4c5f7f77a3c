//! `[[waive]]`: a finding that the team has accepted until a date.

use bumpgate_core::{Assessment, Effect, Finding, Location, PackageId, Rule};
use bumpgate_host::clock::TomlDate;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::policy;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Waiver {
    /// The rule of the findings that become notes.
    rule: Rule,
    /// Applies it only to this package, such as `npm:tar`.
    package: Option<PackageId>,
    /// Applies it only to this advisory, by its id or an alias.
    advisory: Option<String>,
    /// Its last day, in UTC.
    until: TomlDate,
    /// Why the finding is accepted, which the note quotes.
    reason: Reason,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("pattern" = r"\S"))]
struct Reason(String);

impl TryFrom<String> for Reason {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            "" => Err("the reason is blank"),
            _ => Ok(Self(text)),
        }
    }
}

impl Waiver {
    pub(crate) fn lifts(&self, finding: &Finding, today: Date) -> bool {
        let is_advisory = |id: &String| {
            finding
                .advisory
                .as_ref()
                .is_some_and(|it| it.ids().any(|it| it == id))
        };
        today <= self.until.0
            && finding.rule == self.rule
            && self
                .package
                .as_ref()
                .is_none_or(|id| finding.package.as_ref().is_some_and(|it| it.id == *id))
            && self.advisory.as_ref().is_none_or(is_advisory)
    }
}

/// Whether a finding blocks that none of these lifts.
pub(crate) fn leave_a_block(waivers: &[Waiver], today: Date, assessment: &Assessment) -> bool {
    let mut blocks = assessment
        .findings
        .iter()
        .filter(|it| it.effect == Effect::Block);
    blocks.any(|finding| !waivers.iter().any(|it| it.lifts(finding, today)))
}

/// A waived finding stays in the report, as a note. Returns the last day on which all of them are.
pub(crate) fn apply(waivers: &[Waiver], today: Date, assessment: &mut Assessment) -> Option<Date> {
    let (mut stale, mut ends) = (Vec::new(), Vec::new());
    for waiver in waivers {
        let (until, mut matches) = (waiver.until.0, 0);
        for finding in assessment
            .findings
            .iter_mut()
            .filter(|it| waiver.lifts(it, today))
        {
            matches += 1;
            if finding.effect > Effect::Note {
                ends.push(until);
                finding.effect = Effect::Note;
                finding.message = format!(
                    "{} (waived until {until}: {})",
                    finding.message, waiver.reason.0
                );
            }
        }
        if matches == 0 {
            let package = waiver
                .package
                .as_ref()
                .map(|id| format!(" for {id}"))
                .unwrap_or_default();
            let state = if until < today {
                format!("ended on {until}")
            } else {
                "matches nothing in this update".to_owned()
            };
            let message = format!("the waiver of {}{package} {state}", waiver.rule);
            let finding = Finding::new(
                Rule::StaleWaiver,
                Effect::Note,
                message,
                "remove it if it has done its job",
            );
            stale.push(finding.at(Location::new(policy::path(), None)));
        }
    }
    assessment.findings.extend(stale);
    ends.into_iter().min()
}
