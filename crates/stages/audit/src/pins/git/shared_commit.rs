//! `lock/shared-commit`: many releases name one commit, as after a wholesale rewrite of tags.
//!
//! It needs no memory, so it also speaks on a fresh CI runner.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Effect, Finding, Rule};

use super::{Move, short};
use crate::pins::tags::numbers;

/// A release that is made again without a change gives two or three.
const MANY: usize = 5;

pub(super) fn check(moved: &Move<'_>) -> Option<Finding> {
    // A monorepo releases many tools from one commit, each under its own prefix.
    let mut series = BTreeMap::<_, BTreeSet<_>>::new();
    for tag in moved.upstream.tags.releases(&moved.new.commit) {
        let prefix = tag.split(|it: char| it.is_ascii_digit()).next();
        series.entry(prefix).or_default().insert(numbers(tag));
    }
    let count = series
        .values()
        .map(BTreeSet::len)
        .max()
        .filter(|it| *it >= MANY)?;
    let commit = short(moved.new.commit.as_str());
    Some(Finding::new(
        Rule::SharedCommit,
        Effect::Review,
        format!("is {commit}, which {count} different releases all name"),
        "check that the repository was not taken over before you run it",
    ))
}
