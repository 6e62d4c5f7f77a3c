use bumpgate_core::{Effect, Rule};
use bumpgate_source::{Act, Fact, Timing};

use super::Case;
use crate::content::Signal;

pub(super) fn check(case: &Case<'_>) -> Vec<Signal> {
    let worst = |act| {
        let facts = case.news.of(act).filter(|it| case.news.is_first(it));
        facts.max_by_key(|fact: &&Fact| fact.timing)
    };
    let hidden = |fact: &Fact, message: String, evidence| {
        let effect = match fact.timing {
            Timing::Unreached => Effect::Note,
            _ => case.tempered(Effect::Review),
        };
        case.signal(
            Rule::Obfuscated,
            effect,
            message + case.when(fact.timing),
            evidence,
        )
        .routine()
    };
    let obfuscated = worst(Act::Obfuscated).map(|fact| {
        let evidence = vec![case.quote(&fact.site, &*fact.detail)];
        hidden(fact, "has obfuscated code that runs".into(), evidence)
    });
    let named = worst(Act::HidesName).map(|fact| {
        let evidence = case.trace(fact, "decodes the name", "uses it");
        hidden(fact, format!("hides {}", fact.detail), evidence)
    });
    let encoded = worst(Act::EncodedText)
        .filter(|_| case.has_predecessor())
        .map(|fact| {
            let evidence = vec![case.quote(&fact.site, "encoded data")];
            let message = "has a new long encoded string".to_owned();
            case.signal(Rule::EncodedPayload, Effect::Note, message, evidence)
                .routine()
        });
    [obfuscated, named, encoded].into_iter().flatten().collect()
}
