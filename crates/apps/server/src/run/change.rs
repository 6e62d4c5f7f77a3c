//! What becomes of a run. A method that gives a run has made this one give way to it.

use std::time::Duration;

use bumpgate_pulls::{Notice, Passage};
use jiff::{SignedDuration, Timestamp};

use super::{Approach, COMMAND, Run, State, Task, line};
use crate::job::{Ending, Outcome};

/// How long a pass may wait to be merged before a person is asked.
const LANDING_PATIENCE: SignedDuration = SignedDuration::from_hours(2);
/// The same for a wait that has no known end.
const PARKING_PATIENCE: SignedDuration = SignedDuration::from_hours(24);
const SHORTEST_REST: SignedDuration = SignedDuration::from_secs(10);
const LONGEST_REST: SignedDuration = SignedDuration::from_hours(1);

/// The longer something has taken, the less often it is asked about.
fn after_a_rest(started: Timestamp, now: Timestamp) -> Timestamp {
    now + (now.duration_since(started) / 4).clamp(SHORTEST_REST, LONGEST_REST)
}

impl Run {
    pub(crate) fn requeue(&mut self, why: &str, now: Timestamp) {
        self.enter(State::Queued, why, now);
        (self.due_at, self.offers) = (Some(now), 0);
    }

    /// Changes only a run that is to be put on the queue now. In case that message is lost, it
    /// stays due, ever later.
    pub(crate) fn offer(&mut self, patience: Duration, now: Timestamp) {
        if self.notice.is_some() || self.due_at.is_none_or(|it| it > now) {
            return;
        }
        match self.state {
            State::Parked => self.requeue("its wait is over", now),
            State::Queued => {}
            _ => return,
        }
        self.due_at = Some(now + patience * (1 << self.offers.min(6)));
        self.offers += 1;
    }

    /// Changes only a run that is free to be taken.
    pub(crate) fn start(&mut self, worker: &str, now: Timestamp) {
        if self.state == State::Queued && self.notice.is_none() {
            self.enter(State::Running, &format!("started on {worker}"), now);
            self.worker = Some(worker.to_owned());
        }
    }

    pub(crate) fn end(&mut self, outcome: &Outcome, now: Timestamp) -> Option<Self> {
        let (summary, next_step) = (&outcome.summary, &outcome.next_step);
        if outcome.verdict.is_some() {
            self.verdict.clone_from(&outcome.verdict);
            self.approvers.clone_from(&outcome.approvers);
        }
        match outcome.ending {
            Ending::Done => {
                self.enter(State::Done, summary, now);
                self.is_current = self.task.proposal().is_some();
            }
            Ending::Ready => {
                self.enter(State::Ready, summary, now);
                self.due_at = Some(now);
            }
            Ending::Waiting => self.wait(State::Waiting, summary, next_step, now),
            Ending::Parked { until: None } | Ending::Throttled { .. }
                if now.duration_since(self.parked_since(summary, now)) > PARKING_PATIENCE =>
            {
                let reason = format!("after a day, still {summary}");
                let next_step = format!("see why, then retry it or comment `{COMMAND}`");
                self.halt(State::Waiting, &reason, &next_step, true, now);
            }
            Ending::Parked { until } => {
                self.enter(State::Parked, summary, now);
                self.awaits_checks = until.is_none();
                // A time that is already past would make it run without a pause.
                let until = until.map(|it| it.max(now + SignedDuration::from_secs(1)));
                self.due_at = Some(
                    until.unwrap_or_else(|| after_a_rest(self.parked_since(summary, now), now)),
                );
            }
            Ending::Throttled { until } => {
                self.enter(State::Parked, summary, now);
                self.awaits_checks = false;
                let since = self.parked_since(summary, now);
                let rest = after_a_rest(since, now);
                // The server's word is taken once. After that it is asked ever more seldom.
                let soon = now + SignedDuration::from_secs(1);
                let earliest = if since == now { soon } else { rest };
                self.due_at = Some(until.map_or(rest, |it| it.max(earliest)));
            }
            Ending::Unadmitted => {
                let head = self.head().unwrap_or_default();
                let next_step = format!(
                    "read it, then comment `{COMMAND} {head:.12}`; that takes write access"
                );
                self.halt(State::Waiting, summary, &next_step, false, now);
            }
            // Waiting would hold up the branch until a person looks, long after the cause is gone.
            Ending::Halted if matches!(self.task, Task::Land(_)) => {
                self.halt(State::Dead, summary, next_step, true, now);
            }
            Ending::Halted => self.halt(State::Waiting, summary, next_step, true, now),
            Ending::Outdated => self.enter(State::Superseded, summary, now),
            Ending::Died => return self.die(summary, now),
        }
        None
    }

    /// Since when it has been parked again and again for this one reason.
    fn parked_since(&self, summary: &str, now: Timestamp) -> Timestamp {
        let parkings = self
            .timeline
            .iter()
            .rev()
            .filter(|it| it.state == State::Parked);
        let same = parkings.take_while(|it| it.text == line(summary));
        same.last().map_or(now, |it| it.at)
    }

    pub(crate) fn die(&mut self, why: &str, now: Timestamp) -> Option<Self> {
        let id = self.id;
        if let Some(first) = self.first_death {
            let reason = format!("no verdict: runs {first} and {id} both died; the second: {why}");
            let next_step = match self.task {
                Task::Check(_) => {
                    format!("see `bumpgate runs show {id}`, then comment `{COMMAND}`")
                }
                Task::Land(_) => "see to its pull requests, then cancel this run".to_owned(),
                _ => format!("see `bumpgate runs show {id}`, then retry it"),
            };
            self.verdict = None;
            self.halt(State::Dead, &reason, &next_step, true, now);
            return None;
        }
        self.enter(State::Dead, why, now);
        self.tell(Notice::Died(format!("no verdict: run {id} died: {why}")));
        let mut relaunch = self.give_way(self.task.clone(), &format!("run {id} died"), now);
        relaunch.first_death = Some(id);
        Some(relaunch)
    }

    /// The same task again. It gets no second relaunch.
    pub(crate) fn again(&mut self, cause: &str, now: Timestamp) -> Self {
        Self {
            first_death: self.first_death,
            ..self.give_way(self.task.clone(), cause, now)
        }
    }

    pub(crate) fn give_way(&mut self, task: Task, cause: &str, now: Timestamp) -> Self {
        if !matches!(self.state, State::Dead | State::Cancelled | State::Done) {
            self.enter(State::Superseded, &format!("superseded: {cause}"), now);
        }
        self.is_current = false;
        self.next_step.clear();
        Self::new(self.repository.clone(), task, cause, now)
    }

    /// Its pull request, or its place in a queue, is gone.
    pub(crate) fn close(&mut self, how: &str, now: Timestamp) {
        self.abandon(&format!("no verdict: it was {how}"));
        self.enter(State::Done, how, now);
        self.is_current = false;
    }

    /// Leaves no status pending on a head that nothing will judge.
    pub(super) fn abandon(&mut self, why: &str) {
        if !matches!(self.state, State::Ready | State::Done) {
            self.tell(Notice::Abandoned(why.to_owned()));
        }
    }

    pub fn can_be_retried(&self) -> bool {
        self.is_current && !matches!(self.state, State::Queued | State::Running)
    }

    /// An operator's word also admits a fork.
    pub(crate) fn retry(&mut self, now: Timestamp) -> Self {
        let mut task = self.task.clone();
        if let Task::Check(proposal) = &mut task {
            proposal.is_admitted = true;
        }
        self.give_way(task, &format!("a retry of run {}", self.id), now)
    }

    /// One that has no pull request can be cancelled to take it off the list.
    pub fn can_be_cancelled(&self) -> bool {
        let is_dismissible =
            self.task.proposal().is_none() && self.section() == super::Section::Person;
        self.is_current
            && (self.state.is_under_way() || self.state == State::Ready || is_dismissible)
    }

    pub(crate) fn cancel(&mut self, now: Timestamp) {
        let reason = format!("run {} was cancelled", self.id);
        let next_step = format!("comment `{COMMAND}` to start it again");
        match self.state {
            State::Ready => self.tell(Notice::Amended {
                reason,
                next_step: next_step.clone(),
            }),
            _ => self.abandon(&format!("no verdict: {reason}")),
        }
        self.enter(State::Cancelled, "cancelled by an operator", now);
        if self.task.proposal().is_some() {
            self.next_step = next_step;
        }
    }

    /// What a landing has made of a run that was ready.
    pub(crate) fn pass_through(&mut self, passage: &Passage, now: Timestamp) {
        match passage {
            _ if self.state != State::Ready => {}
            Passage::Landed(how) => self.close(how, now),
            Passage::Queued => {
                self.enter(State::Ready, "in the forge's merge queue", now);
                (self.approach, self.due_at) = (Approach::Enqueued, Some(now + LANDING_PATIENCE));
            }
            Passage::Later(reason) => {
                let first = match self.approach {
                    Approach::PutOffSince(first) => first,
                    Approach::Untried | Approach::Enqueued => now,
                };
                if now.duration_since(first) < LANDING_PATIENCE {
                    self.enter(State::Ready, &format!("passed; {reason}"), now);
                    (self.approach, self.due_at) =
                        (Approach::PutOffSince(first), Some(after_a_rest(first, now)));
                } else {
                    let next_step = format!("see to that, then merge it or comment `{COMMAND}`");
                    self.stay_behind(reason, &next_step, now);
                }
            }
            Passage::Stopped { reason, next_step } => self.stay_behind(reason, next_step, now),
            Passage::Outdated => self.enter(State::Superseded, "it changed before it landed", now),
        }
    }

    fn stay_behind(&mut self, reason: &str, next_step: &str, now: Timestamp) {
        let reason = format!("not merged: {reason}");
        self.wait(State::Waiting, &reason, next_step, now);
        let next_step = next_step.to_owned();
        self.tell(Notice::Amended { reason, next_step });
    }

    fn wait(&mut self, state: State, reason: &str, next_step: &str, now: Timestamp) {
        self.enter(state, reason, now);
        self.next_step = line(next_step);
    }

    fn halt(
        &mut self,
        state: State,
        reason: &str,
        next_step: &str,
        is_fault: bool,
        now: Timestamp,
    ) {
        self.wait(state, reason, next_step, now);
        self.tell(Notice::Halted {
            reason: self.summary.clone(),
            next_step: self.next_step.clone(),
            is_fault,
        });
    }

    fn tell(&mut self, notice: Notice) {
        self.notice = self.task.proposal().map(|_| notice);
    }
}
