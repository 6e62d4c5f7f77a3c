use bumpgate_core::{Effect, Rule};
use bumpgate_source::{Act, Fact, Site, Timing};

use super::Case;
use crate::content::{Signal, reach};

/// A line of minified code in a file that was readable and otherwise still is. A build step
/// minifies all of a file or none of it.
pub(in crate::content) fn packed_line(before: &[u8], after: &[u8]) -> Option<usize> {
    const READABLE: usize = 400;
    const PACKED: usize = 1000;
    let mut old_lines = before.split(|&it| it == b'\n');
    if before.is_empty() || old_lines.any(|line| line.len() > READABLE) {
        return None;
    }
    let count = |text: &[u8], byte| memchr::memchr_iter(byte, text).count();
    let is_packed = |line: &&[u8]| {
        line.len() >= PACKED
            && count(line, b' ') * 25 < line.len()
            && count(line, b'(') * 50 > line.len()
            && count(line, b';') * 200 > line.len()
    };
    let line = after.split(|&it| it == b'\n').find(is_packed)?;
    let is_otherwise_kept = count(after, b'\n') >= count(before, b'\n').max(3);
    is_otherwise_kept.then(|| line.as_ptr().addr() - after.as_ptr().addr())
}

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
    let mut files = case
        .difference
        .changed
        .iter()
        .filter(|it| !reach::is_aside(&it.path));
    let packed = files.find_map(|file| {
        let site = Site {
            file: file.path.clone(),
            position: file.packed_line?.try_into().ok()?,
        };
        let message = format!(
            "`{}` was readable and gains a line of packed code",
            file.path
        );
        Some(case.signal(
            Rule::Obfuscated,
            Effect::Review,
            message,
            vec![case.quote(&site, "packed code")],
        ))
    });
    [obfuscated.or(packed), named, encoded]
        .into_iter()
        .flatten()
        .collect()
}
