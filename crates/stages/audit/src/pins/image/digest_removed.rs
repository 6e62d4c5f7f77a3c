//! `lock/hash-removed` for images: a digest held the tag still, and is gone.

use bumpgate_core::{Effect, Finding, Rule};

use super::{Arrival, digest};

pub(super) fn check(arrival: &Arrival) -> Option<Finding> {
    let was_pinned = arrival.old.as_ref().and_then(digest).is_some();
    (was_pinned && digest(&arrival.new).is_none()).then(|| {
        let message = "loses its digest, so whatever the tag names later will run";
        Finding::new(
            Rule::HashRemoved,
            Effect::Review,
            message,
            "pin the digest again",
        )
    })
}
