//! Text to a [`Spec`]. Every error has its line.

use std::collections::BTreeMap;

use bumpgate_core::{Location, PathPattern};
use serde::Deserialize;
use serde_saphyr::Spanned;
use sha2::{Digest, Sha256};

use crate::{Criterion, Malformed, Name, Risk, ShownBy, Spec, Status};

const FENCE: &str = "---";
const MAX_BYTES: usize = 128 << 10;
const MAX_CRITERIA: usize = 50;
const MAX_ID_CHARS: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrontMatter {
    title: Spanned<String>,
    status: Spanned<Status>,
    risk: Option<Risk>,
    footprint: Option<Vec<Spanned<String>>>,
    rollback: Option<String>,
    reasons: Option<BTreeMap<String, String>>,
    criteria: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: Spanned<String>,
    text: String,
    check: Option<String>,
    test: Option<String>,
    #[serde(default)]
    reproduction: bool,
}

/// A line, and what is wrong there.
type Fault = (u64, String);

impl Spec {
    pub fn parse(name: &Name, text: &str) -> Result<Self, Malformed> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        read(name, text.replace('\r', "\n")).map_err(|(line, reason)| Malformed {
            place: Location::new(name.path(), u32::try_from(line.max(1)).ok()),
            reason,
        })
    }
}

fn read(name: &Name, text: String) -> Result<Spec, Fault> {
    if text.len() > MAX_BYTES {
        return Err((
            1,
            format!("it is larger than the limit of {} KiB", MAX_BYTES >> 10),
        ));
    }
    let front: FrontMatter = serde_saphyr::from_str(front_matter(&text)?).map_err(|error| {
        let message = error.without_snippet().to_string();
        let reason = message
            .rsplit_once(" at line ")
            .map_or(&*message, |it| it.0);
        (
            error.location().map_or(1, |it| it.line()),
            reason.to_owned(),
        )
    })?;
    let mut criteria = Vec::new();
    for entry in front.criteria.unwrap_or_default() {
        criteria.push(criterion(entry, &criteria)?);
    }
    if front.status.value == Status::Ready && criteria.is_empty() {
        return Err(fault(
            &front.status,
            "a spec with no criteria cannot be ready",
        ));
    }
    let title = one_line(&front.title.value);
    if title.is_empty() {
        return Err(fault(&front.title, "the title is blank"));
    }
    let pattern = |it: &Spanned<String>| {
        PathPattern::try_from(it.value.clone()).map_err(|error| fault(it, error))
    };
    let footprint = front.footprint.map(|it| it.iter().map(pattern).collect());
    Ok(Spec {
        name: name.clone(),
        revision: hex::encode(Sha256::digest(&text)),
        text,
        title,
        status: front.status.value,
        risk: front.risk,
        footprint: footprint.transpose()?,
        rollback: front.rollback,
        reasons: front.reasons.unwrap_or_default(),
        criteria,
    })
}

/// With its opening fence, which YAML takes for the start of a document, so that lines agree.
fn front_matter(text: &str) -> Result<&str, Fault> {
    let mut end = 0;
    let mut is_open = false;
    for line in text.split_inclusive('\n') {
        match (line.trim_end(), is_open) {
            (FENCE, true) => return Ok(&text[..end]),
            (FENCE, false) => is_open = true,
            ("", _) | (_, true) => {}
            _ => break,
        }
        end += line.len();
    }
    let what = if is_open { "end" } else { "start" };
    Err((
        1,
        format!("its front matter must {what} with a line `{FENCE}`"),
    ))
}

fn criterion(entry: Entry, earlier: &[Criterion]) -> Result<Criterion, Fault> {
    let id = entry.id.value.clone();
    let refuse = |reason: &str| {
        Err(fault(
            &entry.id,
            format!("the criterion `{id:.MAX_ID_CHARS$}` {reason}"),
        ))
    };
    let filled = |text: Option<String>| {
        text.map(|it| it.trim().to_owned())
            .filter(|it| !it.is_empty())
    };
    let shown_by = match (filled(entry.check), filled(entry.test)) {
        (Some(name), None) => ShownBy::Check(name),
        (None, Some(command)) => ShownBy::Test(command),
        _ => return refuse("needs either a `check` or a `test`"),
    };
    let is_letter = |it: char| it.is_alphanumeric() || "-_.".contains(it);
    if !(1..=MAX_ID_CHARS).contains(&id.chars().count()) || !id.chars().all(is_letter) {
        refuse("needs an id of letters, digits, `-`, `_` and `.`")
    } else if earlier.iter().any(|it| it.id == id) {
        refuse("has the id of an earlier one")
    } else if entry.text.trim().is_empty() {
        refuse("has no text")
    } else if earlier.len() == MAX_CRITERIA {
        refuse(&format!("is past the limit of {MAX_CRITERIA}"))
    } else {
        Ok(Criterion {
            line: u32::try_from(entry.id.referenced.line()).ok(),
            id,
            text: one_line(&entry.text),
            shown_by,
            is_reproduction: entry.reproduction,
        })
    }
}

fn one_line(text: &str) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control());
    let words: Vec<_> = words.filter(|it| !it.is_empty()).collect();
    words.join(" ")
}

fn fault<T>(at: &Spanned<T>, reason: impl std::fmt::Display) -> Fault {
    (at.referenced.line(), reason.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPEC: &str = "---
title: Retry on timeout
status: ready
risk: high
footprint: [src/**, tests/retry.sh]
criteria:
  - id: 1
    text: A call that times out is made again
    test: true
    reproduction: true
  - id: rest
    text: Nothing else breaks
    check: test
---
Why.
";

    fn parse(text: &str) -> Result<Spec, Malformed> {
        Spec::parse(&"retry".parse().unwrap(), text)
    }

    #[test]
    fn a_spec_as_windows_saves_it_is_the_same_revision() {
        let spec = parse(SPEC).unwrap();
        assert_eq!(spec.criteria[0].shown_by, ShownBy::Test("true".into()));
        assert_eq!(spec.criteria[1].line, Some(11));
        let saved = parse(&format!("\u{feff}{}", SPEC.replace('\n', "\r\n")));
        assert_eq!(saved.unwrap().revision, spec.revision);
        let revised = parse(&SPEC.replace("Why.", "Why not."));
        assert_ne!(revised.unwrap().revision, spec.revision);
    }

    #[test]
    fn each_fault_is_named_with_its_line() {
        for (old, new, line, words) in [
            ("---\ntitle", "title", 1, "must start"),
            ("---\nWhy", "Why", 1, "must end"),
            ("Retry on timeout", "' '", 2, "blank"),
            ("ready", "shipped", 3, "shipped"),
            ("risk: high", "status: draft", 4, "status"),
            ("risk", "riks", 4, "riks"),
            ("src/**", "'src/[a'", 5, "glob"),
            ("reproduction", "reproducton", 10, "reproducton"),
            ("id: rest", "id: 1", 11, "earlier"),
            ("id: rest", "id: a b", 11, "needs an id"),
            ("check: test", "check: ''", 11, "either"),
            ("check: test", "check: test\n    test: a", 11, "either"),
            ("Nothing else", "Nothing: else", 12, "mapping"),
        ] {
            let error = parse(&SPEC.replacen(old, new, 1)).unwrap_err().to_string();
            let place = format!("specs/retry.md:{line}: ");
            assert!(
                error.starts_with(&place) && error.contains(words),
                "{error}"
            );
        }
        let empty = parse("---\ntitle: a\nstatus: ready\ncriteria:\n---\n");
        assert!(
            empty
                .unwrap_err()
                .to_string()
                .contains(":3: a spec with no")
        );
    }
}
