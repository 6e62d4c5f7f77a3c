//! The order of `Gem::Version`.

use std::cmp::Ordering;

use super::{Run, by_position, runs};

const ZERO: &Run = &Run::Number(0);

#[derive(Clone, Debug)]
pub(super) struct Gem(Vec<Run>);

impl Gem {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let valid =
            |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric());
        let mut parts = text.split(['.', '-']);
        if parts.next()?.parse::<u128>().is_err() || !parts.all(valid) {
            return None;
        }
        let mut release = runs(&text.replace('-', ".pre."))?;
        let first_word = release.iter().position(|run| matches!(run, Run::Word(_)));
        let pre = release.split_off(first_word.unwrap_or(release.len()));
        // `1.0.a` is `1.a`.
        while release.pop_if(|run| run == ZERO).is_some() {}
        release.extend(pre);
        Some(Self(release))
    }

    pub(super) fn order(&self, other: &Self) -> Ordering {
        by_position(&self.0, &other.0, |left, right| {
            left.unwrap_or(ZERO).cmp(right.unwrap_or(ZERO))
        })
    }
}
