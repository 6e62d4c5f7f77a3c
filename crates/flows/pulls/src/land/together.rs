//! Lands several pull requests that have passed, with one run of the checks.
//!
//! Their merge becomes a pull request of its own, which is judged and merged like any other. So
//! every rule of the forge applies to it, and the team's own CI runs on the tree that lands.

use std::collections::BTreeMap;

use bumpgate_core::{Finding, Report, Rule, Verdict};
use bumpgate_forge::{Pull, PullState, Route, State};
use bumpgate_host::git::CommitId;
use bumpgate_land::Outcome;
use serde::{Deserialize, Serialize};

use super::{Fate, Halt, fate, stop};
use crate::board::soon;
use crate::marker::Marker;
use crate::subject::Subject;
use crate::{Desk, Error, Judged, Manner, Notice};

/// A pull request that has no passage was not reached, and can be tried again at once.
#[derive(Default)]
pub struct Together {
    pub passages: BTreeMap<u64, Passage>,
    /// The last tree that was checked.
    pub judged: Option<Judged>,
    /// Something was merged whose tree is not the proved one.
    pub alarm: Option<Box<Finding>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Passage {
    Landed(String),
    /// In the forge's merge queue.
    Queued,
    Later(String),
    Stopped {
        reason: String,
        next_step: String,
    },
    /// It is closed or has moved, or its verdict is no longer `pass`.
    Outdated,
}

impl Passage {
    fn of(finding: &Finding) -> Self {
        match finding.rule {
            Rule::NotReady | Rule::BranchMoved => Self::Later(finding.message.clone()),
            _ => Self::Stopped {
                reason: finding.message.clone(),
                next_step: finding.next_step.clone(),
            },
        }
    }

    fn held(context: &str, report: &Report) -> Self {
        let reason = format!("{context}{}", bumpgate_report::summary(report));
        if report.assessment.verdict() == Verdict::Wait {
            return Self::Later(reason);
        }
        let next_step = "update its branch, or have the bot rebase it".to_owned();
        Self::Stopped { reason, next_step }
    }
}

impl Together {
    fn give(&mut self, members: &[Subject], passage: &Passage) {
        let numbers = members.iter().map(|it| it.pull.number);
        self.passages
            .extend(numbers.map(|it| (it, passage.clone())));
    }
}

impl Desk<'_> {
    /// `members` are pull requests into `base`, oldest first, each with the head that has passed.
    /// At least one of them gets a passage.
    pub fn land_together(
        &self,
        base: &str,
        members: &[(u64, CommitId)],
    ) -> Result<Together, Error> {
        self.fetch_records()?;
        let tip = self.tip_of(base)?;
        let (mut together, mut open) = (Together::default(), Vec::new());
        for (number, head) in members {
            let pull = self.forge.pull(*number)?;
            if is_open_at(&pull, head, base) {
                open.push(Subject {
                    pull,
                    head: head.clone(),
                    tip: tip.clone(),
                    is_queued: false,
                });
            } else {
                together.passages.insert(*number, Passage::Outdated);
            }
        }
        let Some(first) = open.first() else {
            return Ok(together);
        };
        self.fetch(
            &open
                .iter()
                .map(|it| &it.head)
                .chain([&tip])
                .collect::<Vec<_>>(),
        )?;
        let route = match self.route(first) {
            Ok(route) => route,
            Err(halt) => {
                together.give(&open, &passage(halt)?);
                return Ok(together);
            }
        };
        let mut ready = Vec::new();
        for subject in open {
            match self.may_set_out(&subject, &route) {
                Ok(()) => ready.push(subject),
                Err(halt) => together.give(&[subject], &passage(halt)?),
            }
        }
        if matches!(route, Route::Queue { .. }) {
            for subject in &ready {
                self.land_alone(subject, &route, &mut together)?;
            }
        } else if !ready.is_empty() {
            self.land_some(ready, &route, &mut together)?;
        }
        Ok(together)
    }

    /// A batch must not take a pull request past what holds it back by itself.
    fn may_set_out(&self, subject: &Subject, route: &Route) -> Result<(), Halt> {
        let refuse = |reason, next_step| Err(stop(Rule::NotAutomatic, reason, next_step));
        let is_behind = matches!(route, Route::UpToDate { .. }) && !self.has_tip(subject);
        if subject.pull.is_draft {
            refuse("it is a draft", "mark it as ready")
        } else if self.forge.is_contested(subject.pull.number)? {
            refuse(
                "a reviewer asks for changes",
                "settle that, then comment /bumpgate",
            )
        } else if subject.pull.is_from_fork && is_behind {
            refuse(
                "it is behind, and from a fork",
                "update its branch, or merge it yourself",
            )
        } else {
            self.others_have_passed(subject, route)
        }
    }

    fn has_tip(&self, subject: &Subject) -> bool {
        self.repository.is_ancestor(&subject.tip, &subject.head)
    }

    fn land_some(
        &self,
        mut ready: Vec<Subject>,
        route: &Route,
        together: &mut Together,
    ) -> Result<(), Error> {
        let listed = self.in_open_batch(&ready[0].pull.base, &ready[0].tip)?;
        let is_listed = |it: &Subject| listed.contains(&it.pull.number) && !it.pull.is_from_fork;
        let mut newcomers = Vec::new();
        if ready.iter().any(is_listed) {
            // With a newcomer, its CI would start again, and under steady traffic never end.
            (ready, newcomers) = ready.into_iter().partition(is_listed);
        } else {
            for subject in ready.iter().filter(|it| self.has_tip(it)) {
                // A review is of one head, and does not carry to a batch.
                let is_reviewed = || self.forge.approvers(&subject.pull).map(|it| !it.is_empty());
                if ready.len() == 1 || subject.pull.is_from_fork || is_reviewed()? {
                    return self.land_alone(subject, route, together);
                }
            }
        }
        while let Some(failure) = self.try_batch(&mut ready, route, together)? {
            if ready.len() == 1 {
                together.give(&ready, &failure);
                break;
            }
            ready.truncate(ready.len().div_ceil(2));
        }
        let own = ready
            .first()
            .and_then(|it| together.passages.get(&it.pull.number));
        if matches!(own, Some(Passage::Later(_))) {
            let reason = "an earlier batch is not through yet".to_owned();
            together.give(&newcomers, &Passage::Later(reason));
        }
        Ok(())
    }

    /// A check takes minutes, in which any of them may have been closed, pushed to or objected to.
    /// Gives those their passage, and says whether there were none.
    fn all_stand(
        &self,
        members: &[Subject],
        route: &Route,
        together: &mut Together,
    ) -> Result<bool, Error> {
        let before = together.passages.len();
        for member in members {
            let pull = self.forge.pull(member.pull.number)?;
            let now = [Subject {
                pull,
                ..member.clone()
            }];
            if !is_open_at(&now[0].pull, &member.head, &member.pull.base) {
                together.give(&now, &Passage::Outdated);
            } else if let Err(halt) = self.may_set_out(&now[0], route) {
                together.give(&now, &passage(halt)?);
            }
        }
        Ok(together.passages.len() == before)
    }

    fn land_alone(
        &self,
        subject: &Subject,
        route: &Route,
        together: &mut Together,
    ) -> Result<(), Error> {
        let number = subject.pull.number;
        let judged = self.judge(subject.clone(), Manner::default(), None)?;
        if !self.all_stand(std::slice::from_ref(subject), route, together)? {
            return Ok(());
        }
        let (judged, fate) = self.publish_and_land(judged)?;
        let passage = match &fate {
            Fate::Merged(_) | Fate::MergedBefore => Passage::Landed(fate.describe()),
            Fate::Queued => Passage::Queued,
            Fate::Held => Passage::Outdated,
            Fate::Stopped(finding) | Fate::Unproved(finding) => Passage::of(finding),
        };
        together.passages.insert(number, passage);
        together.judged = Some(judged);
        if let Fate::Unproved(finding) = fate {
            together.alarm = Some(finding);
        }
        Ok(())
    }

    /// Leaves in `members` those that could be merged. Gives why their tree failed, if it did.
    fn try_batch(
        &self,
        members: &mut Vec<Subject>,
        route: &Route,
        together: &mut Together,
    ) -> Result<Option<Passage>, Error> {
        let (base, tip) = (members[0].pull.base.clone(), members[0].tip.clone());
        let name = |it: &Subject| self.reference(it.pull.number);
        let branches: Vec<_> = members.iter().map(|it| (name(it), &it.head)).collect();
        let assembly = bumpgate_land::assemble(&self.place, (&base, &tip), &branches)?;
        for (index, outcome) in assembly.left {
            let member = &members[index..=index];
            match outcome {
                Outcome::Stopped { report, .. } => {
                    together.give(member, &Passage::held("", &report));
                }
                _ => together.give(member, &self.retire(member, has_all(&base))?),
            }
        }
        *members = assembly
            .joined
            .iter()
            .map(|it| members[*it].clone())
            .collect();
        let Some(commit) = assembly.commit else {
            return Ok(None);
        };
        let (subject, is_new) = self.offer_batch(members, &commit)?;
        let (number, batch) = (subject.pull.number, self.reference(subject.pull.number));
        let fate = match self.others_have_passed(&subject, route) {
            Err(halt) if !is_new => fate(Err(halt))?,
            _ => {
                let judged = self.judge(subject, Manner::default(), None)?;
                // Nothing comes back to a batch that is merged, so it cannot be left without one.
                self.post_comment(&judged)?;
                if !self.all_stand(members, route, together)? {
                    let withdrawn = (
                        State::Failure,
                        "withdrawn: one of its pull requests has changed",
                    );
                    self.post_status(
                        judged.pull(),
                        &judged.subject.head,
                        withdrawn,
                        &judged.pull().url,
                    )?;
                    self.forge.close_pull(number)?;
                    return Ok(None);
                }
                let (judged, fate) = self.publish_and_land(judged)?;
                together.judged = Some(judged);
                fate
            }
        };
        let context = format!("merged with {base} in {batch}, ");
        let passage = match (&fate, &together.judged) {
            (Fate::Merged(commit), _) => {
                let how = format!("landed in {batch}, as {commit:.8}");
                together.give(members, &self.retire(members, how)?);
                return Ok(None);
            }
            (Fate::Unproved(finding), _) => {
                together.give(members, &Passage::of(finding));
                together.alarm = Some(finding.clone());
                return Ok(None);
            }
            (Fate::Stopped(finding), _) => Passage::of(&Finding {
                message: format!("{context}{}", finding.message),
                ..(**finding).clone()
            }),
            (Fate::Held, Some(judged)) => {
                Passage::held(&format!("{context}it gets "), &judged.report)
            }
            _ => Passage::Later(format!("{batch} is {}", fate.describe())),
        };
        if matches!(passage, Passage::Later(_)) {
            together.give(members, &passage);
            return Ok(None);
        }
        if members.len() == 1 {
            self.forge.close_pull(number)?;
        }
        Ok(Some(passage))
    }

    /// Finishes the work of a landing that died after its merge, and gives what it told the pull request.
    pub(crate) fn retire_if_landed(&self, subject: &Subject) -> Result<Option<String>, Error> {
        // One that was never judged may be a new branch with no commit yet.
        let has_landed = self.repository.is_ancestor(&subject.head, &subject.tip)
            && self.terms(subject)?.automatic.is_on()
            && Marker::of(&*self.forge, &subject.pull)?.is_some();
        if !has_landed {
            return Ok(None);
        }
        let (pull, how) = (&subject.pull, has_all(&subject.pull.base));
        self.post_status(pull, &subject.head, (State::Success, &how), &pull.url)?;
        self.retire(std::slice::from_ref(subject), how.clone())?;
        Ok(Some(how))
    }

    /// Their changes are on the target. A forge that finds their commits there closes them itself.
    fn retire(&self, members: &[Subject], how: String) -> Result<Passage, Error> {
        let notice = Notice::Amended {
            reason: how.clone(),
            next_step: "nothing".to_owned(),
        };
        for member in members {
            self.board.announce(member.spot(), &notice, None)?;
        }
        for (index, member) in members.iter().enumerate() {
            // One that has since got another head is a new proposal.
            let is_over = || {
                let now = self.forge.pull(member.pull.number)?;
                Ok(now.state != PullState::Open || now.head != member.head)
            };
            if !soon(if index == 0 { 4 } else { 1 }, is_over)? {
                self.forge.close_pull(member.pull.number)?;
            }
        }
        Ok(Passage::Landed(how))
    }
}

fn has_all(base: &str) -> String {
    format!("{base} has all of it")
}

fn is_open_at(pull: &Pull, head: &CommitId, base: &str) -> bool {
    (pull.state, &pull.head, &*pull.base) == (PullState::Open, head, base)
}

fn passage(halt: Halt) -> Result<Passage, Error> {
    match halt {
        Halt::Stopped(finding) => Ok(Passage::of(&finding)),
        Halt::Failed(error) => Err(*error),
    }
}
