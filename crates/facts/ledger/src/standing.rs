//! What the records that count say about one commit.

use std::collections::BTreeSet;

use bumpgate_core::{Effect, Finding, RepoPath, Rule, Verdict};
use bumpgate_host::git::{Commit, CommitId, Comparison, Repository};
use jiff::{SignedDuration, Timestamp};

use crate::merge::Merge;
use crate::{
    Approval, Body, Entry, Error, Filed, Hold, Ledger, Objection, Proof, Risk, Trust, Void, short,
};

/// How far ahead of ours another machine's clock may be.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(10);

#[derive(Debug)]
pub struct Standing {
    pub head: Commit,
    /// Of the head, newest first, and then of the change's other commits.
    pub proofs: Vec<Filed<Proof>>,
    /// The open ones, to any commit of the change.
    pub objections: Vec<Filed<Objection>>,
    pub void: Vec<Void>,
    /// The live ones, of the head or of a branch that it merges.
    approvals: Vec<Filed<Approval>>,
    merge: Option<Merge>,
}

impl Standing {
    pub fn read(
        ledger: &Ledger,
        trust: &Trust,
        comparison: &Comparison,
        now: Timestamp,
    ) -> Result<Self, Error> {
        let repository = ledger.repository();
        let commits = commits_of(repository, &comparison.merge_base, &comparison.head)?;
        let trees: BTreeSet<_> = commits.iter().map(|it| it.tree.to_string()).collect();
        let mut stored = ledger.about(&Vec::from_iter(trees.clone()), &comparison.head)?;
        let merged = commits[0].parents.iter().skip(1);
        stored.extend(merged.flat_map(|it| ledger.unfiled(it)));
        let (mut entries, mut void) = (Vec::new(), Vec::new());
        for it in &stored {
            match trust.admit(it) {
                // A copy that is filed under another tree says nothing about this one.
                Ok(entry) if !trees.contains(&entry.tree) => {}
                Ok(entry) => entries.push(entry),
                Err(fault) => void.push(fault),
            }
        }
        let is_approved = entries.iter().any(|it| matches!(it.it, Body::Approval(_)));
        // Where git cannot repeat the merge, nothing carries.
        let merge = is_approved.then(|| Merge::of(repository, comparison, &commits));
        let mut standing = Self {
            head: commits[0].clone(),
            proofs: Vec::new(),
            objections: Vec::new(),
            void,
            approvals: Vec::new(),
            merge: merge.and_then(|it| it.ok().flatten()),
        };
        standing.take_proofs(&entries, now);
        for entry in &entries {
            if let Body::Approval(approval) = &entry.it {
                let approval = entry.with(approval.clone());
                match standing.flaw(&approval, repository, trust, comparison, now)? {
                    Some(fault) => standing.discard(entry, fault),
                    None => standing.approvals.push(approval),
                }
            }
        }
        standing.take_objections(&entries);
        Ok(standing)
    }

    /// Why `approver` cannot approve `commit`, if they cannot. A commit's author is only a
    /// claim, so whoever alone has proved it counts as its author too.
    pub fn conflict_of_interest(
        &self,
        repository: &Repository,
        merge_base: &CommitId,
        commit: &CommitId,
        approver: &str,
    ) -> Result<Option<&'static str>, Error> {
        let commits = commits_of(repository, merge_base, commit)?;
        let mut makers = commits.iter().flat_map(|it| &it.makers);
        let proofs = self.proofs.iter().filter(|it| it.commit == *commit);
        let whole = proofs.filter(|proof| proof.it.is_whole());
        let provers: BTreeSet<_> = whole.map(|it| &*it.by).collect();
        Ok(if makers.any(|it| it == approver) {
            Some("is an author of the change")
        } else {
            (provers == BTreeSet::from([approver])).then_some("made its only proof")
        })
    }

    /// Who has cleared a hold, if it is cleared.
    pub fn clearance(&self, hold: &Hold) -> Option<String> {
        if hold.verdict() == Verdict::Block || hold.is_ambiguous() {
            return None;
        }
        let saw_it = |approval: &Approval| approval.clears.contains(&hold.id);
        let mut approvers = self.approvers(&self.head.id, saw_it);
        if let (Some(merge), true) = (&self.merge, approvers.is_empty()) {
            let files: Vec<_> = hold.files.iter().collect();
            if hold.package.is_some() {
                // A release is the same release whichever branch brings it.
                let parts = merge.parts.iter();
                approvers.extend(parts.flat_map(|part| self.approvers(&part.head, saw_it)));
            } else if !files.iter().any(|it| merge.resolved.contains(*it)) {
                for part in merge.behind(&files) {
                    let own = self.approvers(&part.head, saw_it);
                    own.first()?;
                    approvers.extend(own);
                }
            }
        }
        (!approvers.is_empty()).then(|| Vec::from_iter(approvers).join(" and "))
    }

    /// The people who have approved the change to a protected file. Of several branches that
    /// change it, the one with the fewest decides.
    pub fn approvers_of(&self, path: &RepoPath, risk: Risk) -> BTreeSet<String> {
        let saw_it = |approval: &Approval| approval.risk >= Some(risk);
        let of_head = self.approvers(&self.head.id, saw_it);
        let merge = self.merge.as_ref().filter(|it| !it.resolved.contains(path));
        let parts = merge.into_iter().flat_map(|it| it.behind(&[path]));
        let each = parts.map(|part| &of_head | &self.approvers(&part.head, saw_it));
        each.min_by_key(BTreeSet::len).unwrap_or(of_head)
    }

    /// One for each open objection, and a note for each void record.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let objections = self.objections.iter().map(|objection| {
            let (by, commit) = (objection.maker(), short(objection.commit.as_str()));
            let message = format!("{by} objects to {commit}: {}", objection.it.reason);
            let next_step = "answer it, then have them run `bumpgate object --withdraw`, or an \
                             approver `bumpgate approve --overrule`";
            Finding::new(Rule::Objection, Effect::Review, message, next_step)
        });
        objections.chain(self.void.iter().map(Void::to_finding))
    }

    /// The live approvals of the head itself.
    pub fn approvals(&self) -> impl Iterator<Item = &Filed<Approval>> {
        self.approvals.iter().filter(|it| it.commit == self.head.id)
    }

    fn approvers(&self, commit: &CommitId, saw: impl Fn(&Approval) -> bool) -> BTreeSet<String> {
        let approvals = self.approvals.iter();
        let fitting = approvals.filter(|approval| approval.commit == *commit && saw(&approval.it));
        fitting.map(Filed::maker).collect()
    }

    fn discard(&mut self, entry: &Entry, fault: String) {
        self.void.push(Void {
            id: entry.id.clone(),
            noun: entry.it.noun(),
            fault,
        });
    }

    fn take_proofs(&mut self, entries: &[Entry], now: Timestamp) {
        for entry in entries {
            match &entry.it {
                // It would outrank every later one.
                Body::Proof(proof) if proof.at > now + CLOCK_SKEW => {
                    self.discard(entry, "is dated in the future".to_owned());
                }
                Body::Proof(proof) => self.proofs.push(entry.with((**proof).clone())),
                _ => {}
            }
        }
        let head = &self.head.id;
        self.proofs
            .sort_by_key(|proof| std::cmp::Reverse((proof.commit == *head, proof.it.at)));
    }

    /// Why an approval is not live.
    fn flaw(
        &self,
        approval: &Filed<Approval>,
        repository: &Repository,
        trust: &Trust,
        comparison: &Comparison,
        now: Timestamp,
    ) -> Result<Option<String>, Error> {
        let Filed { commit, by, it, .. } = approval;
        let mut parts = self.merge.iter().flat_map(|it| &it.parts);
        if *commit != self.head.id && !parts.any(|part| part.head == *commit) {
            let commit = short(commit.as_str());
            return Ok(Some(format!("is for {commit}, and a new commit voids it")));
        }
        // The policy may have been shortened since.
        let longest = it.at.saturating_add(trust.approval_lifetime());
        let ends = longest.map_or(it.expires, |longest| longest.min(it.expires));
        let began = CommitId::parse(&it.merge_base);
        Ok(if it.at > now + CLOCK_SKEW {
            Some("is dated in the future".to_owned())
        } else if ends <= now {
            Some(format!("expired at {ends:.0}"))
        } else if !began.is_some_and(|it| repository.is_ancestor(&it, &comparison.merge_base)) {
            Some("saw only a part of the change, from another base".to_owned())
        } else if trust.needs_second_person() {
            self.conflict_of_interest(repository, &comparison.merge_base, commit, by)?
                .map(|conflict| format!("is from {by}, who {conflict}"))
        } else {
            None
        })
    }

    fn take_objections(&mut self, entries: &[Entry]) {
        for entry in entries {
            let Body::Objection(objection) = &entry.it else {
                continue;
            };
            let is_withdrawn = entries.iter().any(|other| {
                matches!(&other.it, Body::Withdrawal(it) if it.objection == entry.id)
                    && other.by == entry.by
            });
            let mut approvals = self.approvals.iter();
            if !is_withdrawn && !approvals.any(|it| it.it.overrules.contains(&entry.id)) {
                self.objections.push(entry.with(objection.clone()));
            }
        }
    }
}

/// The head first. A first commit is a change too, though it has nothing to be compared with.
fn commits_of(
    repository: &Repository,
    base: &CommitId,
    head: &CommitId,
) -> Result<Vec<Commit>, Error> {
    let mut commits = repository.commits(base, head)?;
    if commits.is_empty() {
        commits.push(repository.commit(head)?);
    }
    Ok(commits)
}
