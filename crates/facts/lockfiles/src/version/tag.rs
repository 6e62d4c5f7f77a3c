//! A lenient numeric order for tags that follow no standard: `v4`, `3.12-slim`, `nightly-2025-01-31`.

use std::cmp::Ordering;

use super::{Run, padded, runs, split_numbers, without_build};

const PRE_RELEASE_WORDS: [&str; 7] = ["dev", "a", "alpha", "b", "beta", "pre", "rc"];

#[derive(Clone, Debug)]
pub(super) struct Tag {
    /// What precedes the numbers, but for a `v`. Only tags of one series compare.
    series: Box<str>,
    release: [u64; 6],
    /// The place of its word among the pre-release words, and its number. A release is last.
    stage: (usize, u128),
    /// What follows, such as `alpine3.20`.
    variant: Vec<Run>,
}

impl Tag {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = without_build(text).to_ascii_lowercase();
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_/".contains(&byte);
        if !text.bytes().all(plain) || is_commit(&text) {
            return None;
        }
        let (series, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let (release, suffix) = split_numbers(rest);
        let mut variant = runs(suffix)?;
        let place = match variant.first() {
            // `20.x` is a range.
            Some(Run::Word(word)) if &**word == "x" => return None,
            Some(Run::Word(word)) => PRE_RELEASE_WORDS.iter().position(|it| *it == &**word),
            _ => None,
        };
        let (stage, used) = match (place, variant.get(1)) {
            (Some(place), Some(Run::Number(number))) => ((place, *number), 2),
            (Some(place), _) => ((place, 0), 1),
            (None, _) => ((usize::MAX, 0), 0),
        };
        variant.drain(..used);
        Some(Self {
            series: series.strip_suffix('v').unwrap_or(series).into(),
            release: padded(release)?,
            stage,
            variant,
        })
    }

    pub(super) fn order(&self, other: &Self) -> Option<Ordering> {
        if self.series != other.series {
            return None;
        }
        match (self.release, self.stage).cmp(&(other.release, other.stage)) {
            Ordering::Equal if self.words().ne(other.words()) => None,
            ordering => Some(ordering.then_with(|| self.variant.cmp(&other.variant))),
        }
    }

    fn words(&self) -> impl Iterator<Item = &Run> {
        let runs = self.variant.iter();
        runs.filter(|run| matches!(run, Run::Word(_)))
    }
}

/// A hash, whole or shortened, with or without a label such as `sha-`. A date is not one.
fn is_commit(text: &str) -> bool {
    let (label, last) = text.rsplit_once('-').unwrap_or(("", text));
    let is_hash = last.len() >= 7 && last.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_number = last.len() < 40 && last.bytes().all(|byte| byte.is_ascii_digit());
    is_hash && !is_number && !label.bytes().any(|byte| byte.is_ascii_digit())
}
