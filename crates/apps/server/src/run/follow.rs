//! Brings the run of a pull request in line with what the forge says of it.

use bumpgate_forge::{Comment, Pull, PullState};
use jiff::Timestamp;

use super::{Proposal, Run, State, Task};
use crate::RepositoryName;

pub(crate) const COMMAND: &str = "/bumpgate";
/// A shorter start of a commit's id could be matched on purpose.
const MIN_DIGITS: usize = 12;

/// What people with write access have said on a pull request.
#[derive(Debug, Default)]
pub(crate) struct Said {
    pub(crate) commands: Vec<Comment>,
    pub(crate) approvers: Vec<String>,
}

impl Said {
    /// Whether one that is later than `answered` asks for `head`. One that names no commit is
    /// about the head that was there when it was written.
    fn asks_for(&self, head: &str, answered: u64, is_new_head: bool) -> bool {
        let mut later = self.commands.iter().filter(|it| it.id > answered);
        later.any(|command| {
            let line = command.body.trim().lines().next().unwrap_or_default();
            let mut words = line.split(|it: char| !it.is_ascii_alphanumeric());
            match words.find(|it| it.len() >= 7 && it.bytes().all(|it| it.is_ascii_hexdigit())) {
                Some(id) => id.len() >= MIN_DIGITS && head.starts_with(&id.to_ascii_lowercase()),
                None => !is_new_head,
            }
        })
    }

    fn newest(&self, answered: u64) -> u64 {
        self.commands
            .iter()
            .map(|it| it.id)
            .fold(answered, u64::max)
    }

    fn on_new_head(&self, proposal: Proposal) -> Task {
        Task::Check(Proposal {
            is_admitted: self.asks_for(&proposal.head, proposal.answered, true),
            answered: self.newest(proposal.answered),
            ..proposal
        })
    }
}

impl Run {
    pub(crate) fn first(name: &RepositoryName, pull: &Pull, said: &Said, now: Timestamp) -> Self {
        let task = said.on_new_head(Proposal::of(pull, now));
        Self::new(name.clone(), task, "a new pull request", now)
    }

    /// `said` is `None` where it was not asked for, which a fork's new head must wait for.
    pub(crate) fn follow(
        &mut self,
        pull: &Pull,
        said: Option<&Said>,
        now: Timestamp,
    ) -> Option<Self> {
        let (true, Task::Check(old)) = (self.is_current, self.task.clone()) else {
            return None;
        };
        let mut proposal = Proposal {
            first_seen: old.first_seen,
            answered: old.answered,
            ..Proposal::of(pull, now)
        };
        if pull.state != PullState::Open {
            let is_merged = pull.state == PullState::Merged;
            self.close(if is_merged { "merged" } else { "closed" }, now);
            return None;
        }
        if !old.is_at(pull) {
            let silence = Said::default();
            let said = said.or((!pull.is_from_fork).then_some(&silence))?;
            let cause = if old.base == pull.base {
                self.abandon(&format!("no verdict: superseded by {:.8}", pull.head));
                format!("the head is now {:.8}", pull.head)
            } else {
                self.abandon("no verdict: it has another target now");
                format!("its target is now {}", pull.base)
            };
            return Some(self.give_way(said.on_new_head(proposal), &cause, now));
        }
        if matches!(self.state, State::Queued | State::Running) {
            return None;
        }
        if let Some(said) = said.filter(|it| it.asks_for(&old.head, old.answered, false)) {
            (proposal.answered, proposal.is_admitted) = (said.newest(old.answered), true);
            return Some(self.give_way(Task::Check(proposal), "a collaborator has asked", now));
        }
        proposal.is_admitted = old.is_admitted;
        self.task = Task::Check(proposal);
        let has_verdict = self.verdict.is_some() && self.state != State::Cancelled;
        let cause = if self.state == State::Superseded {
            "its verdict is out of date"
        } else if has_verdict && said.is_some_and(|it| it.approvers != self.approvers) {
            "its reviews have changed"
        } else if has_verdict && old.is_draft && !pull.is_draft {
            "it is no longer a draft"
        } else {
            return None;
        };
        Some(self.again(cause, now))
    }
}

#[cfg(test)]
mod tests;
