//! What is judged: a pull request's head, or the commit that a merge queue has built from it.

use bumpgate_check::Terms;
use bumpgate_forge::{Pull, PullState, Queued};
use bumpgate_host::git::{CommitId, Comparison};

use crate::{Desk, Error, Spot};

#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub(crate) pull: Pull,
    pub(crate) head: CommitId,
    /// What it is checked against, and takes the policy from.
    pub(crate) tip: CommitId,
    pub(crate) is_queued: bool,
}

impl Desk<'_> {
    pub(crate) fn open_pull(&self, number: u64) -> Result<Pull, Error> {
        still_open(self.forge.pull(number)?)
    }

    /// A forge's own word for the base's commit can be hours old, so the remote is asked.
    pub(crate) fn subject(&self, pull: &Pull) -> Result<Subject, Error> {
        self.place
            .progress
            .step(&format!("fetching pull request {}", pull.number));
        let tip = self.tip_of(&pull.base)?;
        self.fetch(&[&tip, &pull.head])?;
        Ok(Subject {
            pull: pull.clone(),
            head: pull.head.clone(),
            tip,
            is_queued: false,
        })
    }

    pub(crate) fn queued_subject(&self, pull: &Pull, queued: &Queued) -> Result<Subject, Error> {
        self.fetch(&[&queued.commit])?;
        let first_parent = || self.repository.resolve(&format!("{}^", queued.commit));
        Ok(Subject {
            pull: pull.clone(),
            head: queued.commit.clone(),
            tip: queued.parent.clone().map_or_else(first_parent, Ok)?,
            is_queued: true,
        })
    }

    pub(crate) fn comparison(&self, subject: &Subject) -> Result<Comparison, Error> {
        let (tip, head) = (subject.tip.as_str(), subject.head.as_str());
        Ok(Comparison {
            target: subject.pull.base.clone(),
            ..self.repository.compare(Some(tip), head)?
        })
    }

    pub(crate) fn terms(&self, subject: &Subject) -> Result<Terms, Error> {
        Ok(Terms::read(&self.repository, &self.comparison(subject)?)?)
    }
}

impl Subject {
    pub(crate) fn spot(&self) -> Spot<'_> {
        spot(&self.pull, &self.head)
    }
}

pub(crate) fn spot<'a>(pull: &'a Pull, commit: &'a CommitId) -> Spot<'a> {
    Spot {
        number: pull.number,
        base: &pull.base,
        commit,
    }
}

pub(crate) fn still_open(pull: Pull) -> Result<Pull, Error> {
    let (state, remedy) = match pull.state {
        PullState::Open => return Ok(pull),
        PullState::Closed => ("closed", "reopen it first"),
        PullState::Merged => (
            "merged",
            "`bumpgate replay` shows what merged updates would get",
        ),
    };
    let reason = format!("pull request {} is {state}", pull.number);
    Err(Error::refused(reason, remedy))
}
