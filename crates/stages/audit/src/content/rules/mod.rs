//! One file for each rule, or for rules that differ only in their words.

pub(super) mod binary;
mod by_itself;
mod capability;
mod chain;
pub(super) mod destination;
mod hook;
pub(super) mod invisible;
pub(super) mod obfuscation;
mod unparsed;

use bumpgate_core::{Effect, Evidence, Rule};
use bumpgate_source::{Fact, Site, Timing};

use super::difference::Difference;
use super::hooks::Hook;
use super::news::News;
use super::{Releases, Signal, quote};

const RULES: &[fn(&Case<'_>) -> Vec<Signal>] = &[
    chain::sends_secrets,
    chain::runs_code,
    by_itself::check,
    obfuscation::check,
    invisible::check,
    destination::check,
    binary::check,
    hook::check,
    capability::wipes,
    capability::check,
    unparsed::check,
];

/// The most places that one signal quotes.
const MAX_EVIDENCE: usize = 4;

const READ_IT: &str = "read the quoted code, and approve the update if it belongs there";
const NOTHING_TO_DO: &str = "nothing, unless the change is unexpected";

pub(super) struct Case<'a> {
    pub(super) releases: &'a Releases<'a>,
    pub(super) difference: &'a Difference,
    pub(super) hooks: &'a [Hook],
    pub(super) news: &'a News,
}

pub(super) fn apply(case: &Case<'_>) -> Vec<Signal> {
    RULES.iter().flat_map(|rule| rule(case)).collect()
}

impl Case<'_> {
    fn has_predecessor(&self) -> bool {
        self.releases.old.is_some()
    }

    /// With no predecessor everything is new, so one release alone is judged more mildly.
    fn tempered(&self, effect: Effect) -> Effect {
        match (self.has_predecessor(), self.releases.long_established) {
            (true, _) => effect,
            (false, true) => Effect::Note,
            (false, false) => effect.min(Effect::Review),
        }
    }

    fn signal(
        &self,
        rule: Rule,
        effect: Effect,
        message: String,
        mut evidence: Vec<Evidence>,
    ) -> Signal {
        evidence.dedup_by(|a, b| (&a.file, a.line, &a.quote) == (&b.file, b.line, &b.quote));
        evidence.truncate(MAX_EVIDENCE);
        let next_step = match effect {
            Effect::Block => {
                "do not install this release; read the quoted code, and report it to the registry if it is what it seems"
            }
            Effect::Review => READ_IT,
            Effect::Note | Effect::Wait => NOTHING_TO_DO,
        };
        Signal {
            rule,
            effect,
            message,
            next_step: next_step.to_owned(),
            evidence,
            corroborates: self.has_predecessor() || effect > Effect::Note,
        }
    }

    fn quote(&self, site: &Site, label: impl Into<String>) -> Evidence {
        quote::evidence(self.releases.new, site, label)
    }

    /// Where a value comes from, if that is known, and where it goes.
    fn trace(&self, fact: &Fact, source: &str, sink: &str) -> Vec<Evidence> {
        let end = self.quote(&fact.site, sink);
        match fact.source.as_ref().map(|site| self.quote(site, source)) {
            Some(start) if start.quote != end.quote || start.line != end.line => vec![start, end],
            Some(_) => vec![Evidence {
                label: format!("{source} and {sink}"),
                ..end
            }],
            None => vec![end],
        }
    }

    /// Follows a message, with a space before it.
    fn when(&self, timing: Timing) -> &'static str {
        match timing {
            Timing::Install if self.releases.ecosystem == bumpgate_core::Ecosystem::Github => {
                " when the action runs"
            }
            Timing::Install => " from a hook",
            Timing::Import => " when it is imported",
            Timing::Called => "",
            Timing::Unreached => " in a test or example that nothing reaches",
        }
    }
}

impl Signal {
    /// Too common in ordinary releases to add to another doubt.
    fn routine(self) -> Self {
        Self {
            corroborates: self.effect > Effect::Note,
            ..self
        }
    }
}

fn runs_by_itself(fact: &Fact) -> bool {
    fact.timing >= Timing::Import
}

/// Such as "`a`, `b` and 3 more".
fn listed<T: std::fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match &names[..] {
        [] => String::new(),
        [only] => only.clone(),
        [first, second] => format!("{first} and {second}"),
        [first, second, rest @ ..] => format!("{first}, {second} and {} more", rest.len()),
    }
}
