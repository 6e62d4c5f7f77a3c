//! Starts one landing at a time for each target branch.

use std::collections::BTreeSet;

use bumpgate_core::counted;
use bumpgate_forge::Pull;
use bumpgate_host::clock;
use bumpgate_pulls::{Passage, is_batch};

use super::offer;
use super::visit::Visit;
use crate::node::Node;
use crate::run::{Approach, COMMAND, Task};
use crate::{Error, RepositoryName, Run, State};

/// Oldest first.
pub(crate) async fn ready_for(
    node: &Node,
    name: &RepositoryName,
    base: &str,
) -> Result<Vec<Run>, Error> {
    let mut ready = node.records.resting(name).await?;
    ready.retain(|it| target_if_ready(it) == Some(base));
    Ok(ready)
}

fn target_if_ready(run: &Run) -> Option<&str> {
    let proposal = run.task.proposal().filter(|_| run.awaits_landing());
    proposal.map(|it| &*it.base)
}

impl Visit<'_> {
    async fn landing(&self, base: &str) -> Result<Option<Run>, Error> {
        let slot = Task::Land(base.to_owned()).slot();
        self.node.records.current(self.name, &slot).await
    }

    /// A landing records what it does with the pull requests that it has. A batch that it has left
    /// behind is judged like any other, so that it is not without a status.
    pub(super) async fn is_left_to_landing(&self, pull: &Pull) -> Result<bool, Error> {
        let is_under_way = self
            .landing(&pull.base)
            .await?
            .is_some_and(|it| it.state.is_under_way());
        if is_under_way || !is_batch(pull) {
            return Ok(is_under_way);
        }
        let is_awaited = !ready_for(self.node, self.name, &pull.base)
            .await?
            .is_empty();
        Ok(is_awaited || !self.is_still_open(pull)?)
    }

    pub(super) async fn land_what_is_ready(&self) -> Result<(), Error> {
        let (records, now) = (&self.node.records, clock::now());
        let resting = records.resting(self.name).await?;
        let due = resting.iter().filter(|it| it.due_at <= Some(now));
        // A person may have taken it out, so it is not enqueued again.
        for run in due.clone().filter(|it| it.approach == Approach::Enqueued) {
            let passage = Passage::Stopped {
                reason: "it has left the merge queue, or has been there for two hours".to_owned(),
                next_step: format!("see why, then comment `{COMMAND}`"),
            };
            records
                .edit(run.id, |run| run.pass_through(&passage, now))
                .await?;
        }
        for base in due.filter_map(target_if_ready).collect::<BTreeSet<_>>() {
            let last = self.landing(base).await?;
            // One that waits has merged a tree that was not proved. Nothing lands on top of that.
            if last
                .as_ref()
                .is_some_and(|it| it.state.is_under_way() || it.state == State::Waiting)
            {
                continue;
            }
            // Read again, since the last landing may have ended only just now.
            let mut ready = ready_for(self.node, self.name, base).await?;
            if let Some(failed) = &last {
                let passage = Passage::Stopped {
                    reason: format!("its landing, run {}, ended: {}", failed.id, failed.summary),
                    next_step: format!("merge it yourself, or comment `{COMMAND}`"),
                };
                for run in ready
                    .extract_if(.., |it| it.since <= failed.since)
                    .collect::<Vec<_>>()
                {
                    records
                        .edit(run.id, |run| run.pass_through(&passage, now))
                        .await?;
                }
            }
            if ready.iter().all(|it| it.due_at > Some(now)) {
                continue;
            }
            let task = Task::Land(base.to_owned());
            let cause = format!("{} ready", counted(ready.len(), "pull request"));
            if let Some(id) = launch(self.node, self.name, &task, &cause).await? {
                offer(self.node, id).await?;
            }
        }
        Ok(())
    }
}

/// A run of a task that has no pull request. `None` if one is under way.
pub(crate) async fn launch(
    node: &Node,
    name: &RepositoryName,
    task: &Task,
    cause: &str,
) -> Result<Option<i64>, Error> {
    let (records, now) = (&node.records, clock::now());
    let Some(last) = records.current(name, &task.slot()).await? else {
        return records
            .add(&Run::new(name.clone(), task.clone(), cause, now))
            .await;
    };
    let replace = |run: &mut Run| {
        (run.is_current && !run.state.is_under_way())
            .then(|| run.give_way(task.clone(), cause, now))
    };
    Ok(records
        .amend(last.id, replace)
        .await?
        .and_then(|it| it.successor))
}
