//! Code that nobody has to call, and that newly reaches outside the package.

use bumpgate_core::{Ecosystem, Effect, Rule};
use bumpgate_source::{Act, Fact, Timing};

use super::{Case, runs_by_itself};
use crate::content::Signal;

pub(super) fn check(case: &Case<'_>) -> Vec<Signal> {
    // A library reads its own token when imported, and an action is given one to read.
    let is_given_tokens = case.releases.ecosystem == Ecosystem::Github;
    let deed = |fact: &Fact| {
        let detail = &fact.detail;
        Some(match fact.act {
            Act::Contacts => format!("contacts `{detail}`"),
            Act::Network => "uses the network".to_owned(),
            Act::ReadsSecret if detail.starts_with("the ") => format!("reads {detail}"),
            Act::ReadsCredential if fact.timing != Timing::Install || is_given_tokens => {
                return None;
            }
            Act::ReadsSecret | Act::ReadsCredential => format!("reads `{detail}`"),
            _ => format!("changes `{detail}`"),
        })
    };
    let kinds = [
        &[Act::Contacts, Act::Network][..],
        &[Act::ReadsSecret, Act::ReadsCredential],
        &[Act::Tampers],
    ];
    let signal = |acts: &[Act]| {
        let facts = acts.iter().flat_map(|&act| case.news.of(act));
        let (fact, deed) = facts
            .filter(|it| runs_by_itself(it))
            .find_map(|it| Some((it, deed(it)?)))?;
        let message = format!("{deed}{}", case.when(fact.timing));
        let evidence = case.trace(fact, "names it", &deed);
        Some(case.signal(
            Rule::RunsByItself,
            case.tempered(Effect::Review),
            message,
            evidence,
        ))
    };
    kinds.into_iter().filter_map(signal).collect()
}
