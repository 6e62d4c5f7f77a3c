//! A server's verdict on one head. It posts nothing when it fails: the server says what follows.

use bumpgate_check::{Options, Relevance, Request, Stage};
use bumpgate_core::Finding;
use bumpgate_forge::PullState;
use bumpgate_host::Network;
use bumpgate_host::git::CommitId;
use bumpgate_ledger::{Body, Envelope};

use crate::subject::Subject;
use crate::{Desk, Error, Judged, Manner};

pub enum Ruling {
    /// The pull request is closed, or has another head.
    Outdated,
    /// The target already has its head, so it has been closed with these words.
    Landed(String),
    /// It may be an update, and nobody has asked for a stranger's code to be run.
    Unadmitted,
    /// Its status and its comment have arrived.
    Given {
        judged: Box<Judged>,
        prospect: Prospect,
        /// As they were before the check, so that a later review always shows as a difference.
        approvers: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Prospect {
    /// It has not passed, or is no update.
    None,
    Automatic,
    /// With why, where the policy merges others.
    ByHand(Option<Box<Finding>>),
}

impl Desk<'_> {
    /// Unless `is_admitted`, a fork's pull request is judged only if it changes no dependency.
    pub fn rule(&self, number: u64, head: &CommitId, is_admitted: bool) -> Result<Ruling, Error> {
        let pull = self.forge.pull(number)?;
        if pull.state != PullState::Open || pull.head != *head {
            return Ok(Ruling::Outdated);
        }
        self.fetch_records()?;
        let subject = self.subject(&pull)?;
        if let Some(how) = self.retire_if_landed(&subject)? {
            return Ok(Ruling::Landed(how));
        }
        if pull.is_from_fork && !is_admitted && !self.is_ordinary_work(&subject)? {
            return Ok(Ruling::Unadmitted);
        }
        let approvers = self.forge.approvers(&pull)?;
        let mut judged = self.judge(subject, Manner::default(), None)?;
        let prospect = self.prospect(&judged)?;
        match &prospect {
            Prospect::Automatic => {
                "nothing; it is merged in its turn".clone_into(&mut judged.next_step);
            }
            Prospect::ByHand(Some(why)) => {
                judged.remarks.push(format!("not merged: {}", why.message));
                judged.next_step.clone_from(&why.next_step);
            }
            Prospect::None | Prospect::ByHand(None) => {}
        }
        self.hand_down(judged, prospect, approvers)
    }

    /// On a commit that a merge queue has built.
    pub fn rule_queued(&self, number: u64, commit: &CommitId) -> Result<Ruling, Error> {
        let pull = self.forge.pull(number)?;
        let queue = self.forge.queue(&pull.base)?;
        let Some(queued) = queue.iter().find(|it| it.commit == *commit) else {
            return Ok(Ruling::Outdated);
        };
        self.fetch_records()?;
        let subject = self.queued_subject(&pull, queued)?;
        let judged = self.judge(subject, Manner::default(), None)?;
        self.hand_down(judged, Prospect::None, Vec::new())
    }

    /// The newest proof of what was judged.
    pub fn proof_of(&self, judged: &Judged) -> Option<Envelope> {
        let request = self.request(&judged.subject.tip, &judged.subject.head);
        let records = bumpgate_proof::records(request, self.place.home).ok()?;
        let mut newest_first = records.records.into_iter().rev();
        let proof = newest_first.find(|it| {
            it.0.as_ref()
                .is_ok_and(|it| matches!(it.it, Body::Proof(_)))
        });
        proof?.1
    }

    fn hand_down(
        &self,
        judged: Judged,
        prospect: Prospect,
        approvers: Vec<String>,
    ) -> Result<Ruling, Error> {
        // A run that was told to stop may have a successor, whose status it must not overwrite.
        bumpgate_host::interrupt::check()?;
        self.deliver(&judged)?;
        Ok(Ruling::Given {
            judged: Box::new(judged),
            prospect,
            approvers,
        })
    }

    /// From its files alone: it asks no registry, and runs nothing.
    fn is_ordinary_work(&self, subject: &Subject) -> Result<bool, Error> {
        let request = Request {
            network: Network::Offline,
            ..self.request(&subject.tip, &subject.head)
        };
        match bumpgate_check::diff(request) {
            Ok(report) if report.changes.is_empty() => {}
            Ok(_) | Err(bumpgate_check::Error::NothingToCheck { .. }) => return Ok(false),
            Err(error) => return Err(error.into()),
        }
        let options = Options {
            only: &[Stage::Diff],
            ..Options::default()
        };
        let checked =
            bumpgate_check::check(request, options, self.place.home, self.place.progress)?;
        let words = [&*subject.pull.title, &subject.pull.branch];
        Ok(checked.relevance(&words)? == Relevance::NotApplicable)
    }
}
