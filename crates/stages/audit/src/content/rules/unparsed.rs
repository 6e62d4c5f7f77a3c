//! Code that cannot be read is not known to be clean.

use bumpgate_core::{Effect, Rule};
use bumpgate_source::Act;

use super::{Case, listed};
use crate::content::{Signal, reach};

pub(super) fn check(case: &Case<'_>) -> Vec<Signal> {
    let mut signals = Vec::new();
    // A syntax error stops an import too. A file that only bumpgate cannot read runs unseen.
    let by_hook = case.news.of(Act::Unparsed).map(|fact| (fact, "a hook"));
    let by_import = case
        .news
        .of(Act::BeyondLimits)
        .map(|fact| (fact, "an import"));
    if let Some((fact, cause)) = by_hook.chain(by_import).next() {
        let message = format!(
            "has {cause} that reaches {}",
            fact.detail.replacen(": ", ", which cannot be read: ", 1)
        );
        let evidence = vec![case.quote(&fact.site, "not read")];
        signals.push(case.signal(
            Rule::Unparsed,
            case.tempered(Effect::Review),
            message,
            evidence,
        ));
    }
    let files = case
        .difference
        .unparsed
        .iter()
        .filter(|it| !reach::is_aside(&it.file));
    if let Some(first) = files.clone().next().filter(|_| signals.is_empty()) {
        let message = format!(
            "cannot parse {}: {}",
            listed(files.map(|it| &it.file)),
            first.reason
        );
        signals.push(
            case.signal(Rule::Unparsed, Effect::Note, message, Vec::new())
                .routine(),
        );
    }
    signals
}
