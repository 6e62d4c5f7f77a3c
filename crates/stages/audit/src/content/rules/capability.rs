//! The first use of something that the package never used. Alone it is a new feature.

use bumpgate_core::{Effect, Rule};
use bumpgate_source::{Act, Fact};

use super::{Case, runs_by_itself};
use crate::content::Signal;

/// Each act, its words, and whether `by_itself` reports it at install and import.
const CAPABILITIES: [(Act, &str, bool); 6] = [
    (Act::Network, "uses the network", true),
    (Act::Process, "starts programs", false),
    (Act::Evaluation, "evaluates code", false),
    (Act::Environment, "reads the whole environment", false),
    (Act::ReadsSecret, "reads secrets", true),
    (Act::Tampers, "changes files that the machine trusts", true),
];

/// No feature needs this, whoever calls it.
pub(super) fn wipes(case: &Case<'_>) -> Vec<Signal> {
    let signal = |fact: &Fact| {
        let message = format!("deletes `{}`{}", fact.detail, case.when(fact.timing));
        let evidence = vec![case.quote(&fact.site, "deletes it")];
        case.signal(
            Rule::NewCapability,
            case.tempered(Effect::Review),
            message,
            evidence,
        )
    };
    case.news.of(Act::Wipes).take(1).map(signal).collect()
}

pub(super) fn check(case: &Case<'_>) -> Vec<Signal> {
    let (mut deeds, mut evidence) = (Vec::new(), Vec::new());
    for (act, deed, has_own_rule) in CAPABILITIES {
        let is_news = |fact: &&Fact| {
            if runs_by_itself(fact) {
                !has_own_rule
            } else {
                case.news.is_first(fact)
            }
        };
        if let Some(fact) = case
            .news
            .of(act)
            .find(is_news)
            .filter(|_| case.has_predecessor())
        {
            deeds.push(format!("{deed}{}", case.when(fact.timing)));
            evidence.push(case.quote(&fact.site, deed));
        }
    }
    if deeds.is_empty() {
        return Vec::new();
    }
    let message = format!("newly {}", deeds.join(", and "));
    vec![case.signal(Rule::NewCapability, Effect::Note, message, evidence)]
}
