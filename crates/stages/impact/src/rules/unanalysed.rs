//! Uses that could not be followed. They matter only if there was something to miss.

use std::collections::{BTreeMap, HashMap};

use bumpgate_core::{Effect, Finding, Rule};

use crate::Study;

pub(super) fn findings(study: &Study<'_>) -> Vec<Finding> {
    let (mut losses, mut findings) = (HashMap::new(), BTreeMap::new());
    for it in &study.uses.unanalysed {
        let lost = losses
            .entry(&it.path)
            .or_insert_with(|| study.update.loss(it.path.as_ref()));
        let reason = &it.reason;
        let (effect, message, next_step) = match lost {
            Some(lost) => (
                Effect::Review,
                format!("could not analyse ({reason}), and the update removes `{lost}`"),
                "see whether this code uses anything that was removed",
            ),
            None => (
                Effect::Note,
                format!("could not analyse: {reason}"),
                "nothing, since the update removes no public name that it could reach",
            ),
        };
        let finding = findings
            .entry(message.clone())
            .or_insert_with(|| Finding::new(Rule::Unanalysed, effect, message, next_step));
        finding.locations.push(it.location.clone());
        finding.locations.dedup();
    }
    findings.into_values().collect()
}
