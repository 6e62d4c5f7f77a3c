//! One errand to one repository's forge.

use std::collections::BTreeSet;
use std::sync::Arc;

use bumpgate_forge::webhook::Hint;
use bumpgate_forge::{Error as ForgeError, Forge, Pull, PullState};
use bumpgate_host::clock;
use bumpgate_host::git::CommitId;
use bumpgate_pulls::{Board, Spot, is_batch};
use tokio::task::block_in_place;
use tracing::warn;

use super::{describe, offer};
use crate::node::Node;
use crate::records::Duty;
use crate::run::{COMMAND, Proposal, Said, Task};
use crate::{Error, RepositoryName, Run, State};

pub(super) struct Visit<'a> {
    pub(super) node: &'a Node,
    pub(super) name: &'a RepositoryName,
    forge: Arc<dyn Forge>,
    board: Board,
    /// With one pull request, which must not keep the others from their runs.
    trouble: Option<String>,
}

/// Whether the next pull request would fare no better.
fn is_general(error: &bumpgate_pulls::Error) -> bool {
    matches!(
        error,
        bumpgate_pulls::Error::Forge(
            ForgeError::RateLimited { .. }
                | ForgeError::Connection(_)
                | ForgeError::NoToken { .. }
                | ForgeError::TokenRefused { .. }
                | ForgeError::Rejected { code: 502.., .. }
        )
    )
}

impl<'a> Visit<'a> {
    pub(super) fn new(node: &'a Node, name: &'a RepositoryName, forge: Arc<dyn Forge>) -> Self {
        Self {
            node,
            name,
            board: Board::new(Arc::clone(&forge)),
            forge,
            trouble: None,
        }
    }

    pub(super) async fn run(mut self, hint: Option<Hint>) -> Result<(), Error> {
        match hint {
            Some(Hint::Pull(number)) => self.look(number, None).await?,
            Some(Hint::Repository) => self.reconcile().await?,
            Some(Hint::Check { .. }) | None => {}
        }
        self.land_what_is_ready().await?;
        self.send_notices().await?;
        let (records, now) = (&self.node.records, clock::now());
        if hint == Some(Hint::Repository) {
            records.reconciled(self.name, now).await?;
            records.did(Duty::RECONCILE, None, now).await?;
        }
        match &self.trouble {
            Some(trouble) => records.note_trouble(self.name, trouble).await,
            None => Ok(()),
        }
    }

    /// Notes a failure that is one pull request's own, and passes on any other.
    fn bear(&mut self, number: u64, result: Result<(), Error>) -> Result<bool, Error> {
        match result {
            Err(Error::Forge(error)) if !is_general(&error) => {
                warn!(repository = %self.name, pull = number, error = error.to_string(), "skipped");
                self.trouble = Some(format!("pull request {number}: {}", describe(&error)));
                Ok(false)
            }
            other => other.map(|()| true),
        }
    }

    async fn reconcile(&mut self) -> Result<(), Error> {
        let open = block_in_place(|| self.forge.open_pulls())?;
        self.follow_queues(&open).await?;
        let current = self.node.records.all_current(self.name).await?;
        let checks = current
            .iter()
            .filter(|it| matches!(it.task, Task::Check(_)));
        let numbers = checks
            .filter_map(Run::pull)
            .chain(open.iter().map(|it| it.number));
        for number in numbers.collect::<BTreeSet<_>>() {
            self.look(number, open.iter().find(|it| it.number == number))
                .await?;
        }
        Ok(())
    }

    /// `listed` is how a list had it, which may be a while ago.
    async fn look(&mut self, number: u64, listed: Option<&Pull>) -> Result<(), Error> {
        let looked = self.try_look(number, listed).await;
        self.bear(number, looked).map(drop)
    }

    async fn try_look(&self, number: u64, listed: Option<&Pull>) -> Result<(), Error> {
        let records = &self.node.records;
        // The records are read first, so that the forge's word is the later one.
        let current = records
            .current(self.name, &Task::slot_of_pull(number))
            .await?;
        let is_known = |pull: &Pull| {
            let proposal = current.as_ref().and_then(|it| it.task.proposal());
            proposal.is_some_and(|it| it.is_at(pull))
        };
        let read = match listed.filter(|it| is_known(it)) {
            Some(pull) => Ok(pull.clone()),
            None => block_in_place(|| self.forge.pull(number)),
        };
        let pull = match (read, &current) {
            (Err(ForgeError::NotFound { .. }), Some(run)) => {
                let close = |run: &mut Run| run.close("deleted", clock::now());
                return records.edit(run.id, close).await.map(drop);
            }
            (Err(ForgeError::NotFound { .. }), None) => return Ok(()),
            (read, _) => read?,
        };
        let (state, is_open) = (
            current.as_ref().map(|it| it.state),
            pull.state == PullState::Open,
        );
        let is_landings =
            (is_batch(&pull) && is_open) || (state == Some(State::Ready) && is_known(&pull));
        if is_landings && self.is_left_to_landing(&pull).await? {
            return Ok(());
        }
        let wants_words = match state.filter(|_| is_known(&pull)) {
            _ if !is_open => false,
            None => pull.is_from_fork,
            Some(State::Queued | State::Running) => false,
            Some(State::Done) => listed.is_none(),
            Some(_) => true,
        };
        let said = wants_words
            .then(|| block_in_place(|| self.said(&pull)))
            .transpose()?;
        let now = clock::now();
        match current {
            Some(run) => {
                let follow = |run: &mut Run| run.follow(&pull, said.as_ref(), now);
                let followed = records.amend(run.id, follow).await?;
                if let Some(it) = followed.filter(|_| pull.state == PullState::Merged) {
                    records.tally_merge(&it.run, now).await?;
                }
            }
            None if is_open => {
                records
                    .add(&Run::first(
                        self.name,
                        &pull,
                        &said.unwrap_or_default(),
                        now,
                    ))
                    .await?;
            }
            None => {}
        }
        Ok(())
    }

    fn said(&self, pull: &Pull) -> Result<Said, ForgeError> {
        Ok(Said {
            commands: self.forge.commands(pull.number, COMMAND)?,
            approvers: self.forge.approvers(pull)?,
        })
    }

    /// A merge queue gives up on a commit that gets no status.
    async fn follow_queues(&self, open: &[Pull]) -> Result<(), Error> {
        let (records, now, mut slots) = (&self.node.records, clock::now(), Vec::new());
        for base in open.iter().map(|it| &it.base).collect::<BTreeSet<_>>() {
            for queued in block_in_place(|| self.forge.queue(base))? {
                let Some(pull) = open.iter().find(|it| it.number == queued.pull) else {
                    continue;
                };
                let task = Task::CheckQueued(Proposal {
                    head: queued.commit.to_string(),
                    ..Proposal::of(pull, now)
                });
                slots.push(task.slot());
                if records.current(self.name, &task.slot()).await?.is_none() {
                    records
                        .add(&Run::new(
                            self.name.clone(),
                            task,
                            "it has entered the merge queue",
                            now,
                        ))
                        .await?;
                }
            }
        }
        for run in records.all_current(self.name).await? {
            if matches!(run.task, Task::CheckQueued(_)) && !slots.contains(&run.task.slot()) {
                records
                    .edit(run.id, |run| run.close("out of the queue", now))
                    .await?;
            }
        }
        Ok(())
    }

    async fn send_notices(&mut self) -> Result<(), Error> {
        let mut held_up = BTreeSet::new();
        let (owing, mut current) = (self.node.records.owing(self.name).await?, Vec::new());
        if !owing.is_empty() {
            current = self.node.records.all_current(self.name).await?;
        }
        for run in owing {
            let (Some(notice), Some(about)) = (&run.notice, run.task.proposal()) else {
                continue;
            };
            if held_up.contains(&run.task.slot()) {
                continue;
            }
            let commit = CommitId::parse(&about.head).expect("it was a commit's id");
            let spot = Spot {
                number: about.number,
                base: &about.base,
                commit: &commit,
            };
            let link = self
                .node
                .config
                .link(run.id)
                .unwrap_or_else(|| about.url.clone());
            // A status belongs to a commit. Anyone can open a second pull request at one, and must
            // not thereby undo its verdict.
            let is_anothers = current.iter().any(|other| {
                let is_there = |it: &Proposal| (&it.head, &it.base) == (&about.head, &about.base);
                other.pull() != run.pull()
                    && other.verdict.is_some()
                    && other.task.proposal().is_some_and(is_there)
            });
            let link = (!is_anothers).then_some(&*link);
            let sent = block_in_place(|| self.board.announce(spot, notice, link));
            // An old head may be gone from the forge, and must not hold up the new one for ever.
            if !self.bear(about.number, sent.map_err(Error::from))? && run.is_current {
                held_up.insert(run.task.slot());
                continue;
            }
            let clear = |now: &mut Run| drop(now.notice.take_if(|it| it == notice));
            self.node.records.edit(run.id, clear).await?;
            offer(self.node, run.id).await?;
        }
        Ok(())
    }

    pub(super) fn is_still_open(&self, pull: &Pull) -> Result<bool, ForgeError> {
        Ok(block_in_place(|| self.forge.pull(pull.number))?.state == PullState::Open)
    }
}
