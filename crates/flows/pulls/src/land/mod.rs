//! Merges a pull request, pinned to the head that was proved.
//!
//! Only a branch that has the target's tip is merged directly, so its own tree is the merged one.
//! A queue builds another, and then waits for the verdict on that.

mod batch;
mod others;
mod permission;
mod together;

use std::time::Duration;

use bumpgate_check::{Checked, Proved, Unproved};
use bumpgate_core::{Assessment, Effect, Finding, Report, Revisions, Rule, Verdict};
use bumpgate_forge::{Merged, Pull, PullState, Route};
use bumpgate_host::git::CommitId;

pub use self::batch::is_batch;
pub use self::together::{Passage, Together};
use crate::subject::{Subject, still_open};
use crate::{Desk, Error, Judged, Manner, Prospect};

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Merged(CommitId),
    MergedBefore,
    Queued,
    /// The verdict is not `pass`.
    Held,
    Stopped(Box<Finding>),
    /// It was merged, and the target's tree is not the one that was proved.
    Unproved(Box<Finding>),
}

pub struct Landed {
    pub fate: Fate,
    /// That of the check, with what stopped the merge.
    pub report: Report,
    /// `None` where it was stopped before it was checked.
    pub judged: Option<Judged>,
}

impl Fate {
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Merged(_) => "merged",
            Self::MergedBefore => "already_there",
            Self::Queued => "queued",
            Self::Held | Self::Stopped(_) => "stopped",
            Self::Unproved(_) => "merged_unproved",
        }
    }

    pub fn finding(&self) -> Option<&Finding> {
        match self {
            Self::Stopped(finding) | Self::Unproved(finding) => Some(finding),
            _ => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Merged(commit) => format!("merged as {commit:.8}, whose tree is the proved one"),
            Self::MergedBefore => "it was merged before".to_owned(),
            Self::Queued => "in the merge queue, whose commit is checked in its turn".to_owned(),
            Self::Held => "not merged, since only a pass is".to_owned(),
            Self::Stopped(it) => format!("not merged: {}", it.message),
            Self::Unproved(it) => it.message.clone(),
        }
    }
}

impl Landed {
    fn new(fate: Fate, mut report: Report, judged: Option<Judged>) -> Self {
        report.assessment.findings.extend(fate.finding().cloned());
        Self {
            fate,
            report,
            judged,
        }
    }

    fn unjudged(fate: Fate, pull: &Pull, tip: &CommitId) -> Self {
        let revisions = Revisions {
            target: pull.base.clone(),
            base: tip.to_string(),
            head: pull.head.to_string(),
        };
        Self::new(
            fate,
            Report::of_revisions(revisions, Assessment::default()),
            None,
        )
    }
}

/// Ends the attempt: with a reason that is the pull request's own, or with an error.
enum Halt {
    Stopped(Box<Finding>),
    Failed(Box<Error>),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(Box::new(error.into()))
    }
}

fn stop(rule: Rule, message: impl Into<String>, next_step: impl Into<String>) -> Halt {
    let effect = match rule {
        Rule::NotReady => Effect::Wait,
        Rule::NotAutomatic | Rule::Unpinned => Effect::Review,
        _ => Effect::Block,
    };
    Halt::Stopped(Box::new(Finding::new(rule, effect, message, next_step)))
}

fn fate(result: Result<Fate, Halt>) -> Result<Fate, Error> {
    match result {
        Ok(fate) => Ok(fate),
        Err(Halt::Stopped(finding)) => Ok(Fate::Stopped(finding)),
        Err(Halt::Failed(error)) => Err(*error),
    }
}

impl Desk<'_> {
    /// Waits up to `patience` for the other checks, then checks, publishes and merges.
    pub fn land(&self, number: u64, patience: Duration) -> Result<Landed, Error> {
        let pull = self.forge.pull(number)?;
        if pull.state == PullState::Merged {
            return Ok(Landed::unjudged(
                Fate::MergedBefore,
                &pull,
                &self.tip_of(&pull.base)?,
            ));
        }
        let subject = self.subject(&still_open(pull)?)?;
        self.or_red(&subject.pull, &subject.head, self.terms(&subject))?;
        let route = match self.route(&subject) {
            Ok(route) => route,
            Err(halt) => {
                return Ok(Landed::unjudged(
                    fate(Err(halt))?,
                    &subject.pull,
                    &subject.tip,
                ));
            }
        };
        self.wait_for_others(&subject, &route, patience)?;
        let pull = self.open_pull(number)?;
        let judged = self
            .fetch_records()
            .and_then(|()| self.judge(self.subject(&pull)?, Manner::default(), None));
        let (judged, fate) = self.publish_and_land(self.or_red(&pull, &pull.head, judged)?)?;
        Ok(Landed::new(fate, judged.report.clone(), Some(judged)))
    }

    /// The status goes first, since the forge may require it, and the comment says how it ended.
    pub(crate) fn publish_and_land(&self, mut judged: Judged) -> Result<(Judged, Fate), Error> {
        if !(self.may_merge)() {
            return Err(Error::refused("this landing was called off", "nothing"));
        }
        self.post_verdict(&judged)?;
        let fate = fate(self.merge(&judged));
        judged.remarks.extend(match &fate {
            Ok(Fate::Held) => None,
            Ok(fate) => Some(fate.describe()),
            Err(error) => Some(format!("the merge failed: {error}")),
        });
        if let Ok(fate) = &fate {
            let own = fate.finding().map(|it| it.next_step.clone());
            judged.next_step = own.unwrap_or_else(|| "nothing".to_owned());
        }
        let commented = self.post_comment(&judged);
        match fate? {
            // That matters more than a comment that is missing.
            alarm @ Fate::Unproved(_) => Ok((judged, alarm)),
            fate => commented.map(|()| (judged, fate)),
        }
    }

    /// Whether it may be merged with no person, as far as it and the policy go.
    pub(crate) fn prospect(&self, judged: &Judged) -> Result<Prospect, Error> {
        let passed = judged
            .checked
            .as_ref()
            .filter(|_| judged.verdict() == Verdict::Pass);
        let Some(checked) = passed else {
            return Ok(Prospect::None);
        };
        if is_batch(judged.pull()) || !self.terms(&judged.subject)?.automatic.is_on() {
            return Ok(Prospect::ByHand(None));
        }
        match self.permit(&judged.subject, checked) {
            Ok(()) => Ok(Prospect::Automatic),
            Err(Halt::Stopped(finding)) => Ok(Prospect::ByHand(Some(finding))),
            Err(Halt::Failed(error)) => Err(*error),
        }
    }

    fn route(&self, subject: &Subject) -> Result<Route, Halt> {
        let base = &subject.pull.base;
        if !self.terms(subject)?.automatic.is_on() {
            let message = format!("the policy on {base} lets nothing be merged automatically");
            let next_step = "merge it yourself, or add a [[land]] entry to bumpgate.toml";
            return Err(stop(Rule::NotAutomatic, message, next_step));
        }
        match self.forge.route(base, &self.board.status_name(base)?)? {
            Route::Unpinned { setting } => {
                let message = format!("the forge would merge it even if {base} had just moved");
                Err(stop(Rule::Unpinned, message, setting))
            }
            route => Ok(route),
        }
    }

    fn merge(&self, judged: &Judged) -> Result<Fate, Halt> {
        let (subject, base) = (&judged.subject, &judged.pull().base);
        if judged.verdict() != Verdict::Pass {
            return Ok(Fate::Held);
        }
        let checked = judged.checked.as_ref().ok_or_else(|| {
            stop(
                Rule::NotAutomatic,
                "it changes no dependency",
                "merge it yourself",
            )
        })?;
        self.permit(subject, checked)?;
        let route = self.route(subject)?;
        let proved = prove(checked, &route, base)?;
        self.others_have_passed(subject, &route)?;
        let pull = self.unmoved(subject, proved.is_some())?;
        bumpgate_host::interrupt::check()?;
        self.place.progress.step("merging");
        match (self.forge.merge(&pull, &route)?, proved) {
            (Merged::Queued, _) => Ok(Fate::Queued),
            (Merged::As(commit), proved) => Ok(self.compare(&commit, proved.as_ref(), base)?),
            (Merged::HeadMoved, _) => Err(moved("the pull request's branch")),
            (Merged::Refused(reason), proved) => {
                self.unmoved(subject, proved.is_some())?;
                let message = format!("the forge will not merge it yet: {reason}");
                Err(stop(
                    Rule::NotReady,
                    message,
                    "see to that, and land it again",
                ))
            }
        }
    }

    /// The pull request as it is now, if that is still what was checked.
    fn unmoved(&self, subject: &Subject, needs_tip: bool) -> Result<Pull, Halt> {
        let (was, now) = (&subject.pull, self.open_pull(subject.pull.number)?);
        // The forge learns of a push a moment after git does.
        let has_moved = || self.tip_of(&now.branch).map(|tip| tip != subject.head);
        if now.head != subject.head || (!now.is_from_fork && has_moved()?) {
            Err(moved("the pull request's branch"))
        } else if now.base != was.base || (needs_tip && self.tip_of(&now.base)? != subject.tip) {
            Err(moved(&was.base))
        } else {
            Ok(now)
        }
    }

    fn compare(
        &self,
        commit: &CommitId,
        proved: Option<&Proved>,
        base: &str,
    ) -> Result<Fate, Error> {
        self.fetch(&[commit])?;
        let tree = self.repository.commit(commit)?.tree;
        if let Some(proved) = proved.filter(|it| *it.tree() == tree) {
            bumpgate_proof::record_as(proved.basis(), "land", commit, self.place.home);
            self.share_records()?;
            return Ok(Fate::Merged(commit.clone()));
        }
        let message = format!("it was merged as {commit:.8}, whose tree is not the proved one");
        let next_step =
            format!("run your checks on {base} now, and revert that commit if they fail");
        let finding = Finding::new(Rule::OtherTree, Effect::Block, message, next_step);
        Ok(Fate::Unproved(Box::new(finding)))
    }
}

/// `None` where a queue builds the tree, which is proved when it asks.
fn prove(checked: &Checked, route: &Route, base: &str) -> Result<Option<Proved>, Halt> {
    match (checked.prove(|_| false), route) {
        (Ok(_) | Err(Unproved::Behind), Route::Queue { .. }) => Ok(None),
        (Ok(proved), _) => Ok(Some(proved)),
        (Err(Unproved::Behind), _) => Err(stop(
            Rule::NotReady,
            format!("it lacks commits of {base}, so its tree is not the one that a merge makes"),
            "update the branch, or have the bot rebase it",
        )),
        (Err(flaw), _) => Err(stop(
            Rule::NotAutomatic,
            flaw.to_string(),
            "check it in full",
        )),
    }
}

fn moved(what: &str) -> Halt {
    let message = format!("{what} moved while it was being proved");
    stop(Rule::BranchMoved, message, "land it again")
}
