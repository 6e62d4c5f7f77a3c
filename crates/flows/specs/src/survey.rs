//! Where each spec of the target stands. That one has shipped is never typed: a proof says so.

use std::collections::HashSet;

use bumpgate_check::{Claims, SpecTerms};
use bumpgate_core::{Files, Verdict};
use bumpgate_host::Home;
use bumpgate_host::git::{CommitId, Repository};
use bumpgate_ledger::{CriterionResult, Ledger, Proof, SpecResult};
use bumpgate_spec::{Malformed, Name, Spec, Status};

use crate::Error;
use crate::evidence::{Evidence, squash_of};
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
    /// This commit of the target is a change for it, and no proof that counts here shows that.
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
        let mut specs = Spec::read_all(&files);
        if specs.is_empty() && !files.paths().iter().any(|it| Name::of_path(it).is_some()) {
            return Ok(survey);
        }
        // A file with no front matter is prose, unless a commit takes it for a spec.
        let claims = Claims::read(repository, tip)?;
        for name in claims.names() {
            let is_read = specs.iter().any(|it| match it {
                Ok(spec) => spec.name == *name,
                Err(fault) => fault.place.file == name.path(),
            });
            if !is_read {
                specs.extend(Spec::read(&files, name));
            }
        }
        let trust = SpecTerms::read(&files, target)?.trust;
        let ledger = Ledger::open(repository, home)?;
        let evidence = Evidence::read(&ledger, &trust)?;
        let history = repository.history(tip)?;
        let commits: HashSet<_> = history.iter().map(|it| it.id.as_str()).collect();
        let trees: HashSet<_> = history.iter().map(|it| it.tree.to_string()).collect();
        let is_sound = |proof: &Proof| {
            commits.contains(&*proof.base)
                && proof.is_whole()
                && proof.holds.iter().all(|it| it.verdict() != Verdict::Block)
        };
        let branches = repository.refs(&["refs/heads/bumpgate"])?;
        for spec in specs {
            let spec = match spec {
                Ok(spec) => spec,
                Err(fault) => {
                    survey.malformed.push(fault);
                    continue;
                }
            };
            let mut own = (evidence.proofs.iter())
                .filter_map(|proof| Some((proof, result_for(&proof.it, &spec.name)?)));
            let mut meeting = own
                .clone()
                .filter(|(proof, result)| is_sound(&proof.it) && shows(result, &spec));
            // By its tree, which a squash keeps unless the target has moved.
            let shipping = meeting
                .clone()
                .find(|it| trees.contains(&it.0.tree) && !evidence.awaits_review(it.0));
            let state = match shipping {
                _ if spec.status != Status::Ready => State::typed(spec.status),
                Some((proof, _)) => State::Shipped(proof.commit.clone()),
                None => (claims.change_for(&spec)?)
                    .or_else(|| meeting.find_map(|it| squash_of(repository, it.0, tip)))
                    .map_or(State::Ready, State::Merged),
            };
            let proved = shipping.or(own.next_back());
            survey.entries.push(Entry {
                proved: proved.map(|it| (it.0.commit.clone(), evidence.weigh(it.0, it.1))),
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
                    format!("{} has no spec in {}", self.target, name.path()),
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
