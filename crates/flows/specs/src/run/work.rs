//! Carries one claimed spec: build, gate, review, land.

use bumpgate_agent::{Agent, Opinion};
use bumpgate_check::{Checked, Options, Request};
use bumpgate_core::{Assessment, Files, Rule, Verdict, counted};
use bumpgate_host::git::CommitId;
use bumpgate_land::{Outcome, Place};
use bumpgate_ledger::{Body, Hold, Ledger, Proof, short};
use bumpgate_spec::Spec;

use super::round::{self, Round};
use super::{Ending, Yard, brief};
use crate::Error;
use crate::survey::{result_for, shows};

const ROUNDS: u32 = 2;
/// How the reviewer's objections start. Any other is a person's, which no agent answers.
const BY_REVIEWER: &str = "the reviewer: ";

pub(super) struct Work<'a> {
    pub(super) yard: &'a Yard<'a>,
    pub(super) place: Place<'a>,
    pub(super) spec: &'a Spec,
}

/// What another round might mend.
pub(super) struct Failure {
    /// If none does.
    ending: Ending,
    pub(super) reason: String,
    /// For the agent.
    pub(super) findings: Assessment,
    /// The next round starts from this one's files, and not from the target's.
    pub(super) keeps_work: bool,
}

enum Step {
    End(Ending, String),
    Failed(Failure),
}

impl Step {
    fn held(reason: impl Into<String>) -> Self {
        Self::End(Ending::Held, reason.into())
    }

    fn failed(ending: Ending, reason: String) -> Self {
        Self::Failed(Failure {
            ending,
            reason,
            findings: Assessment::default(),
            keeps_work: true,
        })
    }

    fn red(findings: Assessment, keeps_work: bool) -> Self {
        Self::Failed(Failure {
            ending: Ending::Blocked,
            reason: gravest(&findings),
            findings,
            keeps_work,
        })
    }
}

impl Work<'_> {
    pub(super) fn carry(&self, builds: &mut u32) -> Result<(Ending, String), Error> {
        let (repository, branch) = (&self.yard.repository, round::branch(&self.spec.name));
        self.yard.tidy(&self.spec.name)?;
        let mut at = repository.branch_tip(&branch);
        let round = at.as_ref().map(|it| Round::read(repository, it, self.spec));
        let mut round = round.transpose()?.flatten();
        loop {
            let (mut number, mut failure) = (1, None);
            if let Some((commit, round)) = at.as_ref().zip(round.as_ref()) {
                match (self.judge(commit, round)?, round.number) {
                    (Step::End(ending, reason), _) => return Ok((ending, reason)),
                    (Step::Failed(it), Some(done)) if done < ROUNDS => {
                        (number, failure) = (done + 1, Some(it));
                    }
                    (Step::Failed(it), _) => return Ok((it.ending, it.reason)),
                }
            }
            *builds += 1;
            let (commit, next) = match self.build(number, at.as_ref().zip(failure.as_ref()))? {
                Ok(built) => built,
                Err(reason) => return Ok((Ending::Held, format!("the agent: {reason}"))),
            };
            round::advance(repository, &self.spec.name, at.as_ref(), &commit)?;
            self.place
                .progress
                .step(&format!("round {number} is committed"));
            (at, round) = (Some(commit), Some(next));
        }
    }

    fn judge(&self, commit: &CommitId, round: &Round) -> Result<Step, Error> {
        if let Some(question) = &round.question {
            return Ok(Step::End(
                Ending::Blocked,
                format!("the agent asks: {question}"),
            ));
        }
        let setback = round.setback.as_ref();
        let setback = setback.map(|it| Step::failed(Ending::Blocked, format!("the agent: {it}")));
        let (repository, place, target) = (&self.yard.repository, &self.place, self.target());
        let base = repository
            .compare(Some(&target), commit.as_str())?
            .merge_base;
        if repository.differences(Some(&base), commit)?.is_empty() {
            return Ok(setback.unwrap_or_else(|| Step::held("its branch changes no file")));
        }
        let request = self.request(&target, commit);
        let gated = bumpgate_proof::gate(
            request,
            Options::default(),
            None,
            place.home,
            place.progress,
        )?;
        let (checked, proof) = gated.record_whole(place.home);
        // A round that added nothing has the work of the one before, which may need no more.
        let shortcoming = || match self.shortcoming(&checked, &proof)? {
            failed @ Step::Failed(_) => setback.or(Some(failed)),
            end @ Step::End(..) => Some(end),
        };
        if let Some(step) = self.objection(&checked).or_else(shortcoming) {
            return Ok(step);
        }
        let stop = match self.yard.crew.reviewer {
            _ if self.was_objected_to(&checked, commit)? => None,
            Some(reviewer) => self.review(reviewer, &checked, &proof, request)?,
            None if round.wants_review => Some(Step::held("it awaits a run with --reviewer")),
            None => None,
        };
        stop.map_or_else(|| self.land(commit), Ok)
    }

    fn objection(&self, checked: &Checked) -> Option<Step> {
        let findings = checked.report.assessment.findings.iter();
        let mut open = findings
            .filter(|it| it.rule == Rule::Objection)
            .map(|it| &it.message);
        let reviewers = |message: &str| {
            let reason = message.split_once(": ")?.1;
            reason.starts_with(BY_REVIEWER).then(|| reason.to_owned())
        };
        if let Some(other) = open.clone().find(|it| reviewers(it).is_none()) {
            return Some(Step::End(Ending::Objected, other.clone()));
        }
        let reason = reviewers(open.next()?)?;
        Some(match self.yard.crew.reviewer {
            Some(_) => Step::failed(Ending::Objected, reason),
            None => Step::End(Ending::Objected, reason),
        })
    }

    /// With no objection open, this means that a person has settled the reviewer's. An objection
    /// is to a tree, so it may be filed with the round before.
    fn was_objected_to(&self, checked: &Checked, commit: &CommitId) -> Result<bool, Error> {
        let (trust, tree) = (&checked.basis().trust, checked.head().tree().to_string());
        let ledger = Ledger::open(&self.yard.repository, self.place.home)?;
        let stored = ledger.about(std::slice::from_ref(&tree), commit)?;
        let mut entries = stored.iter().filter_map(|it| trust.admit(it).ok());
        Ok(entries.any(|entry| {
            entry.tree == tree
                && matches!(&entry.it, Body::Objection(it) if it.reason.starts_with(BY_REVIEWER))
        }))
    }

    /// What keeps the gate from having proved this revision of the spec.
    fn shortcoming(&self, checked: &Checked, proof: &Proof) -> Option<Step> {
        let found = &checked.report.assessment;
        if let Some(step) = self.revision(checked.tip()) {
            return Some(step);
        }
        // A gap in anything else is the machine's, which no agent can mend.
        let mut gaps = found.coverage.iter().filter(|it| it.status.is_gap());
        let result = result_for(proof, &self.spec.name);
        match found.verdict() {
            Verdict::Pass if result.is_some_and(|it| shows(it, self.spec)) => None,
            Verdict::Pass => Some(Step::held(
                "its proof does not show every criterion of the spec",
            )),
            Verdict::Block => Some(Step::red(found.clone(), !checked.is_unsafe_to_run())),
            Verdict::Inconclusive if gaps.all(|it| ["spec", "areas"].contains(&it.check)) => {
                Some(Step::red(found.clone(), true))
            }
            _ => Some(Step::held(gravest(found))),
        }
    }

    fn revision(&self, tip: &dyn Files) -> Option<Step> {
        let now = Spec::read(tip, &self.spec.name).and_then(Result::ok);
        let is_revised = now.is_none_or(|it| it.revision != self.spec.revision);
        is_revised
            .then(|| Step::held("the spec was revised meanwhile, so the next run starts again"))
    }

    fn review(
        &self,
        reviewer: &Agent,
        checked: &Checked,
        proof: &Proof,
        request: Request,
    ) -> Result<Option<Step>, Error> {
        let Place { home, progress, .. } = self.place;
        let opinion = match brief::for_reviewer(self.spec, checked, proof) {
            Ok(brief) => reviewer.review(checked, &brief, home, progress)?,
            Err(reason) => Opinion::Missing(reason),
        };
        Ok(match opinion {
            Opinion::HasNoObjection => None,
            Opinion::Missing(why) => Some(Step::held(format!("there is no review: {why}"))),
            Opinion::Objects(reason) => {
                let reason = format!("{BY_REVIEWER}{reason}");
                Some(match bumpgate_proof::object(request, &reason, None, home) {
                    Ok(_) => Step::failed(Ending::Objected, reason),
                    Err(error) => Step::End(
                        Ending::Objected,
                        format!("{reason} (not recorded: {error})"),
                    ),
                })
            }
        })
    }

    fn land(&self, commit: &CommitId) -> Result<Step, Error> {
        let (yard, branch) = (self.yard, round::branch(&self.spec.name));
        self.place.progress.step("waiting to land");
        let _turn = yard.repository.lock("landing")?;
        if let Some(step) = self.revision(&yard.repository.snapshot(&yard.tip()?)?) {
            return Ok(step);
        }
        if yard.repository.branch_tip(&branch).as_ref() != Some(commit) {
            return Ok(Step::held("its branch moved while it was being judged"));
        }
        let mut landing = bumpgate_land::land(&self.place, &[branch], Some(&yard.target), None)?;
        if let Some((to, proved)) = &landing.to {
            bumpgate_proof::record_as(proved.basis(), "land", to, self.place.home);
            yard.tidy(&self.spec.name)?;
            let count = self.spec.criteria.len();
            let criteria = if count == 1 {
                counted(1, "criterion")
            } else {
                format!("{count} criteria")
            };
            let reason = format!("as {}, with {criteria} met", short(to.as_str()));
            return Ok(Step::End(Ending::Landed, reason));
        }
        let Some(Outcome::Stopped { report, .. }) = landing.branches.pop().map(|it| it.outcome)
        else {
            return Ok(Step::held("the target already has all of its edits"));
        };
        let found = report.assessment;
        let mut rules = found.findings.iter().map(|it| it.rule);
        let is_in_the_way = rules.any(|it| matches!(it, Rule::Uncommitted | Rule::BranchMoved));
        Ok(if found.verdict() == Verdict::Block && !is_in_the_way {
            Step::red(found, false)
        } else {
            Step::held(gravest(&found))
        })
    }

    /// Its whole name, which no tag can stand in for.
    pub(super) fn target(&self) -> String {
        format!("refs/heads/{}", self.yard.target)
    }

    pub(super) fn request<'r>(&'r self, target: &'r str, head: &'r CommitId) -> Request<'r> {
        Request {
            directory: self.place.directory,
            base: Some(target),
            head: Some(head.as_str()),
            network: self.place.network,
        }
    }
}

fn gravest(assessment: &Assessment) -> String {
    let verdict = assessment.verdict();
    let hold = Hold::all(assessment)
        .into_iter()
        .find(|it| it.verdict() == verdict);
    format!(
        "{}: {}",
        verdict.as_str(),
        hold.map(|it| it.message).unwrap_or_default()
    )
}
