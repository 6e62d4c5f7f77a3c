//! `lock/downgrade` for commits, whose order only the repository's tags can tell.

use bumpgate_core::{Effect, Finding, Rule};

use super::Move;
use crate::pins::tags::is_below;

pub(super) fn check(moved: &Move<'_>) -> Option<Finding> {
    let (tags, new) = (&moved.upstream.tags, &moved.new);
    // Two names have been compared by the diff, and a floating one promises no release.
    let old = moved.old.as_ref().filter(|old| match old.name {
        Some(name) => new.name.is_none() && tags.is_exact(name),
        None => true,
    })?;
    let (from, to) = (old.release(tags)?, new.release(tags)?);
    (old.commit != new.commit && is_below(&to, &from)).then(|| {
        let message = format!("goes back from {from} to {to}");
        let next_step = "check that the older release is meant";
        Finding::new(Rule::Downgrade, Effect::Review, message, next_step)
    })
}
