//! Signatures and provenance: whether they verify, and whether they have gone.

use bumpgate_core::{Effect, Rule};
use bumpgate_registries::proof::Proof;
use bumpgate_registries::{Error, Fetched};

use super::{Candidate, Signals};

const DISTRUST: &str = "do not install it, and report it to the registry";

pub(super) fn check(candidate: &Candidate<'_>, signals: &mut Signals) {
    let signature = candidate.job.registries.signature(candidate.listing);
    judge(signature, "signature", Rule::BadSignature, signals);
    let Some(proof) = judge(
        provenance(candidate, candidate.new),
        "provenance",
        Rule::BadProvenance,
        signals,
    ) else {
        return;
    };
    // That the same registry serves the old release's shows that it does not just omit them.
    let old = candidate.old.filter(|it| {
        it.listing
            .as_ref()
            .is_some_and(|it| it.index == candidate.listing.index)
    });
    let Some(Ok(Proof::Verified(before))) = old.map(|it| provenance(candidate, it)) else {
        return;
    };
    match proof {
        Proof::Verified(now) if !now.eq_ignore_ascii_case(&before) => {
            signals.hint(
                Rule::PublisherChanged,
                format!("was built from {now}, and the release before it from {before}"),
            );
        }
        Proof::NotServed
            if candidate
                .release()
                .artifacts
                .iter()
                .all(|it| it.provenance.is_none()) =>
        {
            signals.unserved.remove("provenance");
            signals.hint(
                Rule::ProvenanceLost,
                format!("has no provenance, though the release before it was built from {before}"),
            );
        }
        _ => {}
    }
}

/// The worst result among the files that are read, or among all where none is.
fn provenance(candidate: &Candidate<'_>, release: &Fetched) -> Result<Proof<String>, Error> {
    let Some(listing) = &release.listing else {
        return Ok(Proof::NotServed);
    };
    let read = release
        .downloads
        .iter()
        .filter_map(|it| it.artifact.as_ref());
    let unread = listing
        .release
        .artifacts
        .iter()
        .filter(|_| release.downloads.is_empty());
    let proofs = read.chain(unread).map(|it| {
        candidate
            .job
            .registries
            .provenance(&candidate.job.package.id, listing, it)
    });
    let rank = |proof: &Proof<String>| match proof {
        Proof::NotServed => 0,
        Proof::Verified(_) => 1,
        Proof::Unverifiable(_) => 2,
        Proof::Invalid(_) => 3,
    };
    Ok(proofs
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .max_by_key(rank)
        .unwrap_or(Proof::NotServed))
}

fn judge<T>(
    proof: Result<Proof<T>, Error>,
    what: &'static str,
    rule: Rule,
    signals: &mut Signals,
) -> Option<Proof<T>> {
    match &proof {
        Ok(Proof::Verified(_)) => {}
        Ok(Proof::NotServed) | Err(Error::Offline(_)) => _ = signals.unserved.insert(what),
        Ok(Proof::Invalid(reason)) => signals.find(
            rule,
            Effect::Block,
            format!("fails the check of its {what}: {reason}"),
            DISTRUST,
        ),
        Ok(Proof::Unverifiable(reason)) => {
            let next_step =
                "update bumpgate, which brings newer Sigstore keys, or verify it yourself";
            signals.find(
                rule,
                Effect::Review,
                format!("has {what} that cannot be checked: {reason}"),
                next_step,
            );
        }
        Err(error) => signals.failure = Some(error.clone()),
    }
    proof.ok()
}
