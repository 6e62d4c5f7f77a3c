//! The pull request that holds a batch. Each target branch has at most one.

use bumpgate_core::counted;
use bumpgate_forge::{Draft, Kind, Pull};
use bumpgate_host::git::CommitId;
use serde::{Deserialize, Serialize};

use crate::board::arrives;
use crate::subject::Subject;
use crate::{Desk, Error, marker};

/// The hidden first line of a batch's description.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Mark {
    batch: Vec<u64>,
}

fn batch_branch(base: &str) -> String {
    format!("bumpgate/land/{base}")
}

pub fn is_batch(pull: &Pull) -> bool {
    !pull.is_from_fork && pull.branch == batch_branch(&pull.base)
}

impl Desk<'_> {
    /// The pull requests that it lists. Anyone who can write may have edited that.
    pub(super) fn in_open_batch(&self, base: &str, tip: &CommitId) -> Result<Vec<u64>, Error> {
        let Some(batch) = self.open_batch(base)? else {
            return Ok(Vec::new());
        };
        // Gitea leaves a merged pull request open if whoever asked for the merge has hung up.
        if self.repository.is_ancestor(&batch.head, tip) {
            self.forge.close_pull(batch.number)?;
        }
        Ok(marker::read::<Mark>(&batch.body).unwrap_or_default().batch)
    }

    fn open_batch(&self, base: &str) -> Result<Option<Pull>, Error> {
        let mut open = self.forge.open_pulls()?.into_iter();
        Ok(open.find(|it| it.base == base && is_batch(it)))
    }

    /// The batch's pull request, and whether its head is new. One that already has the tree keeps
    /// its commit, and with that the results of its CI.
    pub(super) fn offer_batch(
        &self,
        members: &[Subject],
        commit: &CommitId,
    ) -> Result<(Subject, bool), Error> {
        let Subject { pull, tip, .. } = &members[0];
        let (branch, repository) = (batch_branch(&pull.base), self.signed_in()?);
        let there = repository.remote_tip(&self.remote, &branch)?;
        self.fetch(&Vec::from_iter(&there))?;
        let tree = |commit| repository.commit(commit).map(|it| it.tree).ok();
        let kept = there.as_ref().filter(|there| {
            let mut parents = members.iter().map(|it| &it.head).chain([tip]);
            tree(there) == tree(commit) && parents.all(|it| repository.is_ancestor(it, there))
        });
        let head = kept.unwrap_or(commit);
        if kept.is_none() {
            self.place.progress.step(&format!("pushing to {branch}"));
            repository.push_leased(&self.remote, &branch, there.as_ref(), commit)?;
        }
        let draft = self.batch_draft(members);
        let mut open = self.open_batch(&pull.base)?;
        match &open {
            Some(batch) if batch.body.trim() == draft.body.trim() => {}
            Some(batch) => self.forge.edit_pull(batch.number, &draft)?,
            None => arrives("branch", || {
                open = match self.forge.open_pull(&branch, &pull.base, &draft) {
                    Err(bumpgate_forge::Error::NotFound { .. }) => None,
                    other => Some(other?),
                };
                Ok(open.is_some())
            })?,
        }
        let number = open.expect("it was found or opened").number;
        let subject = Subject {
            pull: self.pull_at(number, head)?,
            head: head.clone(),
            tip: tip.clone(),
            is_queued: false,
        };
        // A run may have died between the push and the verdict.
        let is_judged = kept.is_some() && self.board.status(subject.spot())?.is_some();
        Ok((subject, !is_judged))
    }

    fn batch_draft(&self, members: &[Subject]) -> Draft {
        let batch: Vec<_> = members.iter().map(|it| it.pull.number).collect();
        let list = batch
            .iter()
            .map(|it| format!("- {}\n", self.reference(*it)));
        let body = format!(
            "Each of these has passed by itself. bumpgate merges them here once the merged tree \
             has passed too, and overwrites this branch as it needs to.\n\n{}",
            list.collect::<Vec<_>>().concat()
        );
        Draft {
            title: format!("Land {}", counted(members.len(), "dependency update")),
            body: marker::write(&Mark { batch }, &body),
        }
    }

    pub(super) fn reference(&self, number: u64) -> String {
        let sign = if self.forge.kind() == Kind::Gitlab {
            '!'
        } else {
            '#'
        };
        format!("{sign}{number}")
    }
}
