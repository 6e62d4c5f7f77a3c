//! Where each spec of the target stands. That one has shipped is never typed: a proof says so.

use std::collections::HashSet;

use bumpgate_check::{SpecTerms, earlier_changes};
use bumpgate_core::Verdict;
use bumpgate_host::Home;
use bumpgate_host::git::{CommitId, Repository};
use bumpgate_ledger::{
    Body, CriterionResult, Filed, Ledger, Proof, Record, SpecResult, Stored, Trust,
};
use bumpgate_spec::{Malformed, Name, Spec, Status, TRAILER};

use crate::Error;
use crate::run::spec_branch;

#[derive(Debug)]
pub struct Survey {
    pub target: String,
    /// By name.
    pub entries: Vec<Entry>,
    pub malformed: Vec<Malformed>,
}

#[derive(Debug)]
pub struct Entry {
    pub spec: Spec,
    pub state: State,
    /// Of the proof that shipped it, or else of the newest. That may be of an earlier revision.
    pub proved: Option<(CommitId, SpecResult)>,
    /// The working tree has it, or another revision of it, and the target does not.
    pub is_unmerged: bool,
    /// Where a run has left its work.
    pub branch: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Draft,
    Blocked,
    Ready,
    /// This commit of the target names it, and no proof that counts here shows its criteria.
    Merged(CommitId),
    Shipped(CommitId),
}

impl Entry {
    /// What the proof says of a criterion of this revision, and why.
    pub fn result_of(&self, id: &str) -> (&str, Option<&str>) {
        let current = self
            .proved
            .iter()
            .filter(|it| it.1.revision.as_ref() == Some(&self.spec.revision));
        let found = current.flat_map(|it| &it.1.criteria).find(|it| it.id == id);
        found.map_or(("unproved", None), |it| (&it.result, Some(&it.detail)))
    }
}

impl State {
    pub(crate) fn typed(status: Status) -> Self {
        match status {
            Status::Draft => Self::Draft,
            Status::Ready => Self::Ready,
            Status::Blocked => Self::Blocked,
        }
    }

    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Blocked => "blocked",
            Self::Ready => "ready",
            Self::Merged(_) => "merged",
            Self::Shipped(_) => "shipped",
        }
    }
}

impl Survey {
    pub(crate) fn of(
        repository: &Repository,
        target: &str,
        tip: &CommitId,
        home: &Home,
    ) -> Result<Self, Error> {
        let files = repository.snapshot(tip)?;
        let mut survey = Self {
            target: target.to_owned(),
            entries: Vec::new(),
            malformed: Vec::new(),
        };
        let specs = Spec::read_all(&files);
        if specs.is_empty() {
            return Ok(survey);
        }
        let trust = SpecTerms::read(&files, target)?.trust;
        let proofs = proofs(&Ledger::open(repository, home)?, &trust)?;
        let history = repository.history(tip)?;
        let commits: HashSet<_> = history.iter().map(|it| it.id.as_str()).collect();
        let trees: HashSet<_> = history.iter().map(|it| it.tree.to_string()).collect();
        // By its tree, which a squash keeps.
        let has_landed = |proof: &Filed<Proof>| {
            trees.contains(&proof.tree)
                && commits.contains(&*proof.it.base)
                && proof.it.is_whole()
                && proof
                    .it
                    .holds
                    .iter()
                    .all(|it| it.verdict() != Verdict::Block)
        };
        let branches = repository.refs(&["refs/heads/bumpgate"])?;
        let claims = repository.trailers(TRAILER, None, &[tip])?;
        for spec in specs {
            let spec = match spec {
                Ok(spec) => spec,
                Err(fault) => {
                    survey.malformed.push(fault);
                    continue;
                }
            };
            let mut own = proofs
                .iter()
                .filter_map(|proof| Some((proof, result_for(&proof.it, &spec.name)?)));
            let shipping = own
                .clone()
                .find(|(proof, result)| has_landed(proof) && shows(result, &spec));
            let state = match shipping {
                _ if spec.status != Status::Ready => State::typed(spec.status),
                Some((proof, _)) => State::Shipped(proof.commit.clone()),
                None => {
                    let earlier = earlier_changes(repository, &claims, &spec).next();
                    earlier.cloned().map_or(State::Ready, State::Merged)
                }
            };
            let proved = shipping.or(own.next_back());
            survey.entries.push(Entry {
                proved: proved.map(|(proof, result)| (proof.commit.clone(), result.clone())),
                branch: Some(spec_branch(&spec.name))
                    .filter(|it| branches.contains_key(&format!("refs/heads/{it}"))),
                spec,
                state,
                is_unmerged: false,
            });
        }
        Ok(survey)
    }

    pub fn entry(&self, name: &Name) -> Result<&Entry, Error> {
        let found = self.entries.iter().find(|it| it.spec.name == *name);
        found.ok_or_else(|| {
            match self
                .malformed
                .iter()
                .find(|it| it.place.file == name.path())
            {
                Some(fault) => Error::refused(fault.to_string(), "correct it"),
                None => Error::refused(
                    format!("{} has no {}", self.target, name.path()),
                    "see `bumpgate spec list`; a spec counts once it is committed there",
                ),
            }
        })
    }
}

pub(crate) fn result_for<'a>(proof: &'a Proof, name: &Name) -> Option<&'a SpecResult> {
    let mut own = proof.specs.iter().filter(|it| it.revision.is_some());
    own.find(|it| it.name == name.as_str())
}

/// Whether every criterion of this very revision is met.
pub(crate) fn shows(result: &SpecResult, spec: &Spec) -> bool {
    result.revision.as_ref() == Some(&spec.revision)
        && result.criteria.len() == spec.criteria.len()
        && result.criteria.iter().all(CriterionResult::is_met)
}

/// Those that count and have a spec, oldest first.
fn proofs(ledger: &Ledger, trust: &Trust) -> Result<Vec<Filed<Proof>>, Error> {
    // Before the signature, which costs more.
    let has_spec = |stored: &Stored| {
        let record = stored
            .envelope
            .as_ref()
            .and_then(|it| Record::from_statement(it.statement()));
        record.is_some_and(|it| matches!(it.body, Body::Proof(it) if !it.specs.is_empty()))
    };
    let stored = ledger.about_all()?.into_iter().filter(has_spec);
    let admitted = stored.filter_map(|it| trust.admit(&it).ok());
    let proofs = admitted.filter_map(|entry| match &entry.it {
        Body::Proof(proof) => Some(entry.with((**proof).clone())),
        _ => None,
    });
    let mut proofs: Vec<_> = proofs.collect();
    proofs.sort_by_key(|it| it.it.at);
    Ok(proofs)
}
