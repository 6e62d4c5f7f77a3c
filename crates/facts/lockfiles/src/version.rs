//! Each ecosystem's own version order.

use std::cmp::Ordering;

use bumpgate_core::Ecosystem;

/// `None` when either side is not a version of this ecosystem.
pub fn compare(ecosystem: Ecosystem, left: &str, right: &str) -> Option<Ordering> {
    let parse = |text: &str| text.parse::<pep440_rs::Version>().ok();
    match ecosystem {
        Ecosystem::Pypi => Some(parse(left)?.cmp(&parse(right)?)),
        _ => None,
    }
}
