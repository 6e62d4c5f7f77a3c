//! Both programs quote their input when they fail, and a report gets published.

use std::cmp::Reverse;

use bumpgate_core::RepoPath;
use bumpgate_kube::{Json, leaves};
use regex::regex;
use serde_json::Value;

use super::job::Release;
use super::unread::settings;
use crate::{Trouble, chart};

/// Anything shorter would match ordinary words.
const MIN_BYTES: usize = 6;

/// Parts of the keys below which a secret may be.
const HINTS: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "key",
    "credential",
    "auth",
    "dsn",
    "connection",
    "env",
];

/// Kustomize repeats a whole patch that it cannot parse, and all of a generator's literals.
pub(super) fn without_quoted_input(said: &str) -> String {
    let quotes = [
        regex!(r"(?s)(literal sources|patch from) \[(?:.*, expected key=value|.*\])"),
        regex!(r"(?s)(with config): `.*`"),
    ];
    quotes.iter().fold(said.to_owned(), |said, quote| {
        quote.replace(&said, "$1 (not shown)").into_owned()
    })
}

/// Takes the values of `releases` that may be secrets out of a failure.
pub(super) fn hide(mut trouble: Trouble, releases: &[Release]) -> Trouble {
    let mut words = Vec::new();
    for release in releases {
        let file = RepoPath::root().child("values.yaml");
        let own = chart::read(&release.chart, &file).ok();
        let own = own.filter(|_| release.chart.is_own).unwrap_or_default();
        for leaf in settings(release).into_iter().chain(leaves(&own)) {
            let is_secret = leaf.path.iter().any(|it| is_hint(it));
            collect(&leaf.value, is_secret, &mut words);
        }
    }
    words.sort_by_key(|it| Reverse(it.len()));
    let (Trouble::Refused(reason) | Trouble::Fails(reason) | Trouble::Obstacle { reason, .. }) =
        &mut trouble;
    for word in &words {
        *reason = reason.replace(word, "<secret>");
    }
    trouble
}

fn is_hint(key: &str) -> bool {
    let key = key.to_lowercase();
    HINTS.iter().any(|it| key.contains(it))
}

/// Word by word, since a failure is cut and joined between words.
fn collect(value: &Value, is_secret: bool, words: &mut Vec<String>) {
    for item in value.items() {
        collect(item, is_secret, words);
    }
    for (key, inner) in value.entries() {
        collect(inner, is_secret || is_hint(key), words);
    }
    if value.is_string() || value.is_number() {
        let text = value.printed();
        let has_login = text.contains("://") && text.contains('@');
        // A value such as `password` names a Secret's key, and a message may need that word.
        let is_hidden =
            |it: &&str| (is_secret || has_login) && it.len() >= MIN_BYTES && !HINTS.contains(it);
        words.extend(text.split_whitespace().filter(is_hidden).map(str::to_owned));
    }
}
