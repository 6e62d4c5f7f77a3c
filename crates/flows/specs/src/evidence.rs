//! The proofs of specs, and what became of each: its review, and its edits.

use std::collections::HashMap;

use bumpgate_core::Rule;
use bumpgate_host::git::{CommitId, Comparison, Repository};
use bumpgate_ledger::{
    Approval, Body, Filed, Hold, Ledger, Proof, Record, SpecResult, Standing, Stored, Trust,
};

use crate::Error;

/// Each says that the change may have bent what judges it.
const DOUBTS: [Rule; 3] = [Rule::SpecEdited, Rule::NotReproducing, Rule::GateEdited];

/// The records that count.
pub(crate) struct Evidence<'a> {
    ledger: &'a Ledger<'a>,
    trust: &'a Trust,
    /// Those that have a spec, oldest first.
    pub(crate) proofs: Vec<Filed<Proof>>,
    approvals: Vec<Filed<Approval>>,
}

impl<'a> Evidence<'a> {
    pub(crate) fn read(ledger: &'a Ledger<'a>, trust: &'a Trust) -> Result<Self, Error> {
        // Before the signature, which costs more.
        let matters = |stored: &Stored| {
            let record = stored
                .envelope
                .as_ref()
                .and_then(|it| Record::from_statement(it.statement()));
            record.is_some_and(|it| match it.body {
                Body::Proof(proof) => !proof.specs.is_empty(),
                Body::Approval(approval) => !approval.clears.is_empty(),
                _ => false,
            })
        };
        let (mut proofs, mut approvals) = (Vec::new(), Vec::new());
        let stored = ledger.about_all()?.into_iter().filter(matters);
        for entry in stored.filter_map(|it| trust.admit(&it).ok()) {
            match &entry.it {
                Body::Proof(proof) => proofs.push(entry.with((**proof).clone())),
                Body::Approval(approval) => approvals.push(entry.with(approval.clone())),
                _ => {}
            }
        }
        proofs.sort_by_key(|it| it.it.at);
        Ok(Self {
            ledger,
            trust,
            proofs,
            approvals,
        })
    }

    /// Whether it doubts its own tests, and nobody approved that. An approval that has since
    /// expired did its work.
    pub(crate) fn awaits_review(&self, proof: &Filed<Proof>) -> bool {
        let is_cleared = |hold: &Hold| {
            let mut own = self.approvals.iter().filter(|it| it.commit == proof.commit);
            own.any(|it| it.it.clears.contains(&hold.id))
                || self
                    .standing(proof)
                    .is_some_and(|it| it.clearance(hold).is_some())
        };
        let is_doubt = |hold: &Hold| DOUBTS.iter().any(|it| it.id() == hold.source);
        let mut holds = proof.it.holds.iter();
        holds.any(|it| is_doubt(it) && !is_cleared(it))
    }

    /// As it was when the proof was made, which for a merge has the approvals of its branches.
    fn standing(&self, proof: &Filed<Proof>) -> Option<Standing> {
        let comparison = Comparison {
            target: proof.it.base.clone(),
            tip: CommitId::parse(&proof.it.base)?,
            merge_base: CommitId::parse(&proof.it.merge_base)?,
            head: proof.commit.clone(),
        };
        Standing::read(self.ledger, self.trust, &comparison, proof.it.at).ok()
    }

    /// The proof's `result`, in which nothing is met while a review is open.
    pub(crate) fn weigh(&self, proof: &Filed<Proof>, result: &SpecResult) -> SpecResult {
        let mut result = result.clone();
        if self.awaits_review(proof) {
            for criterion in result.criteria.iter_mut().filter(|it| it.is_met()) {
                "unproved".clone_into(&mut criterion.result);
                criterion.detail += ", but its tests need a review that no approval here records";
            }
        }
        result
    }
}

/// The commit at which `tip`'s history has gained every edit that the proof is of. `None` too in a
/// clone that lacks the proof's commit.
pub(crate) fn squash_of(
    repository: &Repository,
    proof: &Filed<Proof>,
    tip: &CommitId,
) -> Option<CommitId> {
    let base = CommitId::parse(&proof.it.merge_base)?;
    let edits = repository.differences(Some(&base), &proof.commit).ok()?;
    let later = repository.commits(&base, tip).ok()?;
    if edits.is_empty() || later.is_empty() {
        return None;
    }
    let mut missing: HashMap<_, _> = edits.into_iter().map(|it| (it.path, it.after)).collect();
    let oldest_first: Vec<_> = later.iter().rev().map(|it| &it.id).collect();
    for (commit, change) in repository.changes_of(&oldest_first).ok()? {
        if missing.get(&change.path) == Some(&change.after) {
            missing.remove(&change.path);
        }
        if missing.is_empty() {
            return Some(commit);
        }
    }
    None
}
