//! Calls the flow that does each task.

use std::time::Duration;

use bumpgate_advisories::{Advisories, Dataset, Store};
use bumpgate_agent::{Agent, Settings};
use bumpgate_check::VerifyOptions;
use bumpgate_core::{Effect, Status, Verdict, counted};
use bumpgate_host::git::{CommitId, Repository};
use bumpgate_host::http::RateLimit;
use bumpgate_land::Place;
use bumpgate_pulls::{Desk, Error, Judged, Passage, Prospect, Ruling};
use jiff::Timestamp;

use super::outcome::Proof;
use super::{Ending, Order, Outcome};
use crate::run::{Chore, Proposal, Task};

pub(super) struct Job<'a> {
    pub(super) order: &'a Order,
    pub(super) place: Place<'a>,
    pub(super) desk: &'a Desk<'a>,
}

fn commit(id: &str) -> CommitId {
    CommitId::parse(id).expect("it was a commit's id")
}

impl Job<'_> {
    pub(super) fn run(&self) -> Result<Outcome, Error> {
        let (branch, tip) = self.desk.target(None)?;
        // With a branch to show for what it has, the clone fetches only what is new. Another job
        // may be moving it too.
        let clone = Repository::discover(self.place.directory, self.place.network)?;
        let _ = clone.advance(&branch, clone.branch_tip(&branch).as_ref(), &tip);
        let _ = clone.set_default_branch(&branch);
        match &self.order.task {
            Task::Check(proposal) => self.check(proposal),
            Task::CheckQueued(it) => {
                let mut outcome =
                    self.of_ruling(self.desk.rule_queued(it.number, &commit(&it.head))?);
                if outcome.ending == Ending::Outdated {
                    outcome.ending = Ending::Done;
                }
                Ok(outcome)
            }
            Task::Land(base) => self.land(base),
            Task::Chore(Chore::Fix) => self.fix(branch, &tip),
            Task::Chore(Chore::SpecSync) => self.sync(),
            Task::Chore(Chore::WatchCollect) => self.collect(&clone.snapshot(&tip)?),
            Task::Chore(Chore::WatchDigest) => self.digest(&clone.snapshot(&tip)?),
        }
    }

    fn check(&self, proposal: &Proposal) -> Result<Outcome, Error> {
        let store = Store::new(self.place.home);
        let stamps = || Dataset::all().map(|it| store.stamp(it)).collect::<Vec<_>>();
        let before = stamps();
        let ruling = self.desk.rule(
            proposal.number,
            &commit(&proposal.head),
            proposal.is_admitted,
        )?;
        let is_broken = matches!(&ruling, Ruling::Given { judged, .. }
            if judged.report.verdict() == Some(Verdict::Block) && !judged.pull().is_from_fork);
        let mut outcome = self.of_ruling(ruling);
        let known = outcome.exposure(&Advisories::open(self.place.home, self.place.network));
        // If the index has changed meanwhile, the check may not have seen all of these.
        if stamps() == before {
            outcome.advisories = known.into_iter().flatten().collect();
        }
        if is_broken && self.order.repairs {
            self.repair(proposal.number, &mut outcome);
        }
        Ok(outcome)
    }

    fn of_ruling(&self, ruling: Ruling) -> Outcome {
        let (judged, prospect, approvers) = match ruling {
            Ruling::Outdated => return Outcome::new(Ending::Outdated, "it changed before its run"),
            Ruling::Landed(how) => return Outcome::new(Ending::Done, how),
            Ruling::Unadmitted => {
                let reason = "it comes from a fork, and waits for a collaborator";
                return Outcome::new(Ending::Unadmitted, reason);
            }
            Ruling::Given {
                judged,
                prospect,
                approvers,
            } => (judged, prospect, approvers),
        };
        let verdict = judged.report.assessment.verdict();
        let mut outcome =
            self.with_details(Outcome::new(Ending::Waiting, judged.summary()), &judged);
        outcome.verdict = judged.is_applicable().then(|| verdict.as_str().to_owned());
        outcome.approvers = approvers;
        match (verdict, prospect) {
            (_, Prospect::Automatic) => outcome.ending = Ending::Ready,
            (_, Prospect::ByHand(None)) => "merge it".clone_into(&mut outcome.next_step),
            (_, Prospect::ByHand(Some(why))) => {
                outcome.next_step = format!("{} ({})", why.next_step, why.message);
            }
            (Verdict::Pass, Prospect::None) => outcome.ending = Ending::Done,
            (Verdict::Wait, _) => {
                outcome.ending = Ending::Parked {
                    until: wait_ends(&judged),
                }
            }
            (Verdict::Inconclusive, _) if let Some(RateLimit { until }) = RateLimit::met() => {
                outcome.ending = Ending::Throttled { until };
                outcome.summary = format!("it waits for a rate limit; {}", outcome.summary);
            }
            _ => outcome.next_step = next_step(&judged, verdict),
        }
        outcome
    }

    fn with_details(&self, outcome: Outcome, judged: &Judged) -> Outcome {
        let proof = self.desk.proof_of(judged).and_then(|envelope| {
            Some(Proof {
                statement: serde_json::from_slice(envelope.statement()).ok()?,
                envelope: serde_json::to_value(envelope).ok()?,
            })
        });
        Outcome {
            report: Some(bumpgate_report::json_value(&judged.report)),
            proof,
            ..outcome
        }
    }

    /// The verdict has been given, so nothing that goes wrong here ends the run. A repair that is
    /// pushed is a new head, which gets a run of its own.
    fn repair(&self, number: u64, outcome: &mut Outcome) {
        let attempt = self.agent().and_then(|agent| {
            let options = bumpgate_repair::Options {
                agent: agent.as_ref(),
                verify: VerifyOptions::default(),
            };
            let repaired = self.desk.repair(number, options, (false, false));
            let quota_returns = agent.and_then(|it| it.quota_returns());
            Ok((
                repaired.map_err(|it| it.to_string())?.account,
                quota_returns,
            ))
        });
        match attempt {
            Ok((account, quota_returns)) => {
                outcome.account = account.text();
                if let Some(moment) = quota_returns.filter(|_| account.branch.is_none()) {
                    let until = Timestamp::try_from(moment).ok();
                    outcome.ending = Ending::Parked { until };
                    outcome.summary = format!(
                        "its repair waits for the model's quota; {}",
                        outcome.summary
                    );
                }
            }
            Err(reason) => outcome.account = format!("no repair: {reason}"),
        }
    }

    fn agent(&self) -> Result<Option<Agent>, String> {
        let Some(model) = &self.order.model else {
            return Ok(None);
        };
        let settings = Settings {
            command: model.agent.as_deref(),
            directory: self.place.directory,
            endpoint: model.endpoint.as_deref(),
            protocol: model.protocol.as_deref().map(str::parse).transpose()?,
            model: model.name.as_deref(),
            key: model.key.as_deref(),
            max_tokens: model.max_tokens.unwrap_or(1_000_000),
            timeout: Duration::from_mins(10),
            network: self.place.network,
        };
        settings.agent().map_err(|it| it.to_string())
    }

    fn land(&self, base: &str) -> Result<Outcome, Error> {
        let members = self.order.members.iter();
        let members: Vec<_> = members
            .map(|(number, head)| (*number, commit(head)))
            .collect();
        let together = self.desk.land_together(base, &members)?;
        let told = together.passages.iter().map(|(number, passage)| {
            let what = match passage {
                Passage::Landed(how) => how.clone(),
                Passage::Queued => "in the merge queue".to_owned(),
                Passage::Later(reason) => format!("later: {reason}"),
                Passage::Stopped { reason, .. } => format!("stopped: {reason}"),
                Passage::Outdated => "it has changed".to_owned(),
            };
            format!("#{number}: {what}\n")
        });
        let landed = together
            .passages
            .values()
            .filter(|it| matches!(it, Passage::Landed(_)));
        let summary = format!(
            "landed {} of {}",
            landed.count(),
            counted(members.len(), "pull request")
        );
        let mut outcome = match together.alarm {
            None => Outcome::new(Ending::Done, summary),
            Some(alarm) => Outcome {
                next_step: format!(
                    "{}; nothing lands until this run is retried",
                    alarm.next_step
                ),
                ..Outcome::new(Ending::Waiting, alarm.message)
            },
        };
        outcome.account = told.collect();
        outcome.passages = together.passages;
        Ok(match &together.judged {
            Some(judged) => self.with_details(outcome, judged),
            None => outcome,
        })
    }
}

/// `None` unless each of its waits ends at a known time.
fn wait_ends(judged: &Judged) -> Option<Timestamp> {
    let waits = judged
        .report
        .assessment
        .findings
        .iter()
        .filter(|it| it.effect == Effect::Wait);
    let ends: Option<Vec<_>> = waits.map(|it| it.until).collect();
    ends?.into_iter().max()?.try_into().ok()
}

/// That of the first thing that gives the verdict.
fn next_step(judged: &Judged, verdict: Verdict) -> String {
    let assessment = &judged.report.assessment;
    let finding = assessment
        .findings
        .iter()
        .find(|it| Verdict::from(it.effect) == verdict);
    let gap = || {
        assessment
            .coverage
            .iter()
            .find_map(|it| gap_step(&it.status))
    };
    finding
        .map(|it| it.next_step.clone())
        .or_else(gap)
        .unwrap_or_default()
}

pub(super) fn gap_step(status: &Status) -> Option<String> {
    match status {
        Status::Gap { next_step, .. } => Some(next_step.clone()),
        _ => None,
    }
}
