//! A release from someone who has never published the package.

use bumpgate_core::Rule;

use super::{Candidate, Signals};

pub(super) fn check(candidate: &Candidate<'_>, signals: &mut Signals) {
    let release = candidate.release();
    let Some(predecessor) = candidate.predecessor() else {
        return;
    };
    let Some((publisher, before)) = release
        .publisher
        .as_ref()
        .zip(predecessor.publisher.as_ref())
    else {
        signals.unserved.insert("publisher");
        return;
    };
    // A move to publishing from CI is told by its provenance, which is checked apart.
    let is_attested = release.artifacts.iter().any(|it| it.provenance.is_some());
    // Releases that the project skips are as new to it as this one, so they vouch for no one.
    let mut vouching = candidate
        .earlier()
        .into_iter()
        .filter(|it| it.published <= predecessor.published);
    if publisher != before
        && !is_attested
        && !vouching.any(|it| it.publisher.as_ref() == Some(publisher))
    {
        signals.hint(
            Rule::PublisherChanged,
            format!("comes from a new publisher, {publisher}, and no longer from {before}"),
        );
    }
}
