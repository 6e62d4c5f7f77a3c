//! A release under other terms. A new spelling of the same terms is not that.

use std::collections::BTreeSet;

use bumpgate_core::{Effect, Finding, Rule};

use super::{Candidate, Signals};

/// Each family, with the words that give it away in a name or a text. The first to fit wins.
const FAMILIES: [(&str, &[&str]); 19] = [
    ("BUSL", &["busl", "business source"]),
    ("SSPL", &["sspl", "server side public"]),
    ("Commons Clause", &["commons clause"]),
    ("Elastic", &["elastic"]),
    ("AGPL", &["agpl", "affero"]),
    ("LGPL", &["lgpl", "lesser general", "library general"]),
    ("MPL", &["mpl", "mozilla public"]),
    ("EPL", &["epl", "eclipse public"]),
    ("GPL", &["gpl", "general public"]),
    ("Apache", &["apache", "asl"]),
    (
        "MIT",
        &[
            "mit",
            "expat",
            "permission is hereby granted free of charge",
        ],
    ),
    ("ISC", &["isc", "iscl", "permission to use copy modify and"]),
    (
        "BSD",
        &[
            "bsd",
            "edl",
            "eclipse distribution",
            "redistribution and use in source and binary",
        ],
    ),
    ("PSF", &["psf", "psfl", "python"]),
    ("Zlib", &["zlib"]),
    ("Boost", &["bsl", "boost"]),
    ("CDDL", &["cddl", "common development and distribution"]),
    ("Unlicense", &["unlicense", "free and unencumbered"]),
    ("CC0", &["cc0", "public domain"]),
];
/// A licence's text names others further down.
const HEAD_CHARACTERS: usize = 600;
const LONGEST_NAME: usize = 200;

pub(super) fn check(candidate: &Candidate<'_>, signals: &mut Signals) {
    let reading = candidate.reading;
    let old = reading.old.as_ref().and_then(|it| it.licence.as_deref());
    let new = reading.new.as_ref().and_then(|it| it.licence.as_deref());
    let listed = candidate.predecessor().and_then(|it| it.licence.as_deref());
    signals.findings.extend(changed(
        old.or(listed),
        new.or(candidate.release().licence.as_deref()),
    ));
}

pub(super) fn changed(old: Option<&str>, new: Option<&str>) -> Option<Finding> {
    let (old, new) = old.zip(new)?;
    let (before, after) = (choices(old), choices(new));
    let is_known = |terms: &BTreeSet<String>| {
        terms
            .iter()
            .any(|it| FAMILIES.iter().any(|family| it.starts_with(family.0)))
    };
    // A list of classifiers does not say whether it means "or" or "and".
    let all_before: BTreeSet<_> = before.iter().flatten().collect();
    let is_covered = |term: &String| {
        all_before
            .iter()
            .any(|it| it.starts_with(term.as_str()) || term.starts_with(it.as_str()))
    };
    let is_unclear = |choices: &[BTreeSet<String>], text: &str| {
        !choices.iter().any(is_known) && text.trim().contains(' ')
    };
    if after.iter().any(|terms| terms.iter().all(is_covered))
        || (is_unclear(&before, old) && after.iter().all(is_known))
    {
        return None;
    }
    let shown = |text: &str, choices: &[BTreeSet<String>]| match choices[0].first() {
        Some(family) if text.len() > LONGEST_NAME => format!("{family:.40}"),
        _ => text.trim().to_owned(),
    };
    let message = format!(
        "changes its licence from {} to {}",
        shown(old, &before),
        shown(new, &after)
    );
    Some(Finding::new(
        Rule::LicenceChanged,
        Effect::Review,
        message,
        "check that the project may accept the new terms",
    ))
}

/// The sets of terms, any one of which a user may choose.
fn choices(licence: &str) -> Vec<BTreeSet<String>> {
    if licence.len() > LONGEST_NAME {
        let lines = licence
            .lines()
            .filter(|it| !it.to_lowercase().contains("copyright ") || it.len() > 60);
        let head: String = lines
            .flat_map(|it| it.chars().chain([' ']))
            .take(HEAD_CHARACTERS)
            .collect();
        return vec![BTreeSet::from([family(&head)
            .unwrap_or("a text of its own")
            .to_owned()])];
    }
    let plain = licence
        .to_lowercase()
        .replace(" or later", "")
        .replace('/', " or ");
    let terms = |choice: &str| choice.split(" and ").map(term).collect();
    let whole = || vec![BTreeSet::from([term(&plain)])];
    if licence.contains("://") {
        whole()
    } else {
        plain.split(" or ").map(terms).collect()
    }
}

/// The versions of the GPL differ in what they demand, so one that is given is kept.
fn term(name: &str) -> String {
    match family(name) {
        Some(family) if family.ends_with("GPL") => family
            .chars()
            .chain(name.chars().find(char::is_ascii_digit))
            .collect(),
        Some(family) => family.to_owned(),
        None => name.chars().filter(|it| it.is_alphabetic()).collect(),
    }
}

fn family(text: &str) -> Option<&'static str> {
    let text = text
        .to_lowercase()
        .replace("gplv", "gpl ")
        .replace("cc0", "cczero");
    let words: Vec<_> = text
        .split(|it: char| !it.is_alphabetic())
        .filter(|it| !it.is_empty())
        .collect();
    let words = format!(" {} ", words.join(" ")).replace("cczero", "cc0");
    let fits = |phrases: &[&str]| phrases.iter().any(|it| words.contains(&format!(" {it} ")));
    FAMILIES.iter().find(|it| fits(it.1)).map(|it| it.0)
}

#[cfg(test)]
mod tests {
    use super::changed;

    #[test]
    fn another_spelling_or_one_more_choice_is_no_change() {
        for (old, new) in [
            ("MIT/Apache-2.0", "MIT OR Apache-2.0"),
            ("MIT", "(MIT OR GPL-3.0)"),
            ("BSD License", "BSD-3-Clause"),
            ("The Apache Software License, Version 2.0", "Apache-2.0"),
            (
                "Apache Software License OR MIT License",
                "Apache-2.0 AND MIT",
            ),
            (
                "GNU Lesser General Public License v3 or later (LGPLv3+)",
                "LGPL-3.0-or-later",
            ),
            ("SEE LICENSE IN LICENSE.md", "MIT"),
            ("BlueOak-1.0.0", "BlueOak-1.0.0"),
        ] {
            assert_eq!(changed(Some(old), Some(new)), None, "{old} to {new}");
        }
    }

    #[test]
    fn other_terms_are_a_change() {
        for (old, new) in [
            ("MIT", "BUSL-1.1"),
            ("MIT", "Apache-2.0"),
            ("MIT", "MIT AND GPL-3.0"),
            ("GPL-2.0-only", "GPL-3.0-only"),
            ("LGPL-3.0", "GPL-3.0"),
            ("Apache-2.0", "SEE LICENSE IN LICENSE.md"),
            ("Unlicense", "UNLICENSED"),
        ] {
            assert!(changed(Some(old), Some(new)).is_some(), "{old} to {new}");
        }
    }
}
