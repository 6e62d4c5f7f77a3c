//! Which of a name's new versions takes the place of which old one.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use bumpgate_core::{Ecosystem, PackageName};

use crate::Pin;
use crate::range::same_line;
use crate::version::compare;

/// Beyond this many possible pairs, versions are listed as removed and added.
const MAX_PAIRS: usize = 10_000;

/// A version that only one side has.
pub(super) struct Candidate<'a> {
    pub(super) pin: &'a Pin,
    pub(super) dependents: BTreeSet<&'a PackageName>,
}

type Test<'t> = &'t dyn Fn(&Candidate, &Candidate) -> bool;

/// Takes the pairs out of `gone` and `new`, likeliest first. What stays was removed or added.
pub(super) fn take_pairs<'a>(
    ecosystem: Ecosystem,
    gone: &mut Vec<Candidate<'a>>,
    new: &mut Vec<Candidate<'a>>,
) -> Vec<(&'a Pin, &'a Pin)> {
    if gone.len() * new.len() > MAX_PAIRS {
        return Vec::new();
    }
    let order =
        |old: &Candidate, new: &Candidate| compare(ecosystem, old.pin.as_str(), new.pin.as_str());
    let rises = |old: &Candidate, new: &Candidate| order(old, new) != Some(Ordering::Greater);
    let is_close = |old: &Candidate, new: &Candidate| same_line(old.pin.as_str(), new.pin.as_str());
    let shares_dependent =
        |old: &Candidate, new: &Candidate| !old.dependents.is_disjoint(&new.dependents);
    let tests: [Test; 6] = [
        &|old, new| is_close(old, new) && shares_dependent(old, new) && rises(old, new),
        &|old, new| is_close(old, new) && rises(old, new),
        &|old, new| shares_dependent(old, new) && rises(old, new),
        &shares_dependent,
        &is_close,
        &rises,
    ];
    let mut pairs = Vec::new();
    for test in tests {
        for at in (0..gone.len()).rev() {
            if let Some(found) = new.iter().rposition(|it| test(&gone[at], it)) {
                pairs.push((gone.remove(at).pin, new.remove(found).pin));
            }
        }
    }
    pairs
}
