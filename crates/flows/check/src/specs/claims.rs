//! Which specs commits name.

use std::collections::BTreeSet;

use bumpgate_core::Files;
use bumpgate_host::git::{CommitId, Comparison, GitError, Repository};
use bumpgate_spec::{Name, Spec, TRAILER, is_spec};

use crate::Error;
use crate::update::Update;

/// The values of the change's `Spec:` lines. As in git, the key's case does not matter.
pub(super) fn of_change(update: &Update, merging: &[&CommitId]) -> Result<Vec<String>, Error> {
    // Only the newest messages can be read whole, and this finds the usual spelling in all.
    let mut values = update.trailers(TRAILER, merging)?;
    for &head in [&update.comparison.head].iter().chain(merging) {
        let own = Comparison {
            tip: update.comparison.merge_base.clone(),
            head: head.clone(),
            ..update.comparison.clone()
        };
        for message in update.repository.messages(&own)? {
            let lines = message.lines().skip(1).filter_map(|it| it.split_once(':'));
            let naming = lines.filter(|it| it.0.trim().eq_ignore_ascii_case(TRAILER));
            values.extend(naming.map(|it| it.1.trim().to_owned()));
        }
    }
    Ok(values)
}

/// The specs whose names are among the words of `value`.
pub(super) fn mentioned(update: &Update, value: &str) -> Vec<Name> {
    let words = value.split(|it: char| !(it.is_alphanumeric() || "-_".contains(it)));
    let names = words.filter_map(|it| it.parse::<Name>().ok());
    let sides: [&dyn Files; 2] = [update.tip(), &update.head];
    let is_known = |name: &Name| sides.iter().any(|it| is_spec(*it, &name.path()));
    names.filter(is_known).collect()
}

/// The commits of a branch that name a spec.
pub struct Claims<'a> {
    repository: &'a Repository,
    tip: &'a CommitId,
    named: Vec<(CommitId, Name)>,
}

impl<'a> Claims<'a> {
    pub fn read(repository: &'a Repository, tip: &'a CommitId) -> Result<Self, GitError> {
        let mut named = Vec::new();
        for key in [TRAILER, "spec", "SPEC"] {
            let found = repository.trailers(key, None, &[tip])?.into_iter();
            named.extend(found.filter_map(|it| Some((it.0, Name::of_trailer(&it.1)?))));
        }
        Ok(Self {
            repository,
            tip,
            named,
        })
    }

    pub fn names(&self) -> BTreeSet<&Name> {
        self.named.iter().map(|it| &it.1).collect()
    }

    /// One that was made on this revision of `spec`, or that landed on it. The commit that writes
    /// the revision is neither.
    pub fn change_for(&self, spec: &Spec) -> Result<Option<CommitId>, GitError> {
        let has_revision = |commit: &CommitId| {
            let then = self.repository.snapshot(commit).ok();
            let then = then.and_then(|it| Spec::read(&it, &spec.name)?.ok());
            then.is_some_and(|it| it.revision == spec.revision)
        };
        let mut tips = Vec::new();
        for (commit, _) in self.named.iter().filter(|it| it.1 == spec.name) {
            let parents = self.repository.commit(commit)?.parents;
            if parents.first().is_some_and(has_revision) {
                return Ok(Some(commit.clone()));
            }
            if tips.is_empty() {
                tips = self.earlier_tips()?;
            }
            let before = tips.partition_point(|it| self.repository.is_ancestor(commit, it));
            if tips.get(before).is_some_and(has_revision) {
                return Ok(Some(commit.clone()));
            }
        }
        Ok(None)
    }

    /// The tip and its first parents, newest first.
    fn earlier_tips(&self) -> Result<Vec<CommitId>, GitError> {
        let mut tips = vec![self.tip.clone()];
        for commit in self.repository.history(self.tip)? {
            if tips.last() == Some(&commit.id) {
                tips.extend(commit.parents.into_iter().take(1));
            }
        }
        Ok(tips)
    }
}
