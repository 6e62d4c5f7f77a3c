//! One try at a spec, kept as the one commit of its branch.
//!
//! The next replaces it. On top of it, that would be held for good by an objection to this one.

use std::fmt::Write;

use bumpgate_host::git::{CommitId, GitError, Repository};
use bumpgate_ledger::short;
use bumpgate_spec::{Name, Spec, TRAILER};

const ROUND: &str = "Spec-Round";
const REVIEW: &str = "Spec-Review";
const SETBACK: &str = "Spec-Setback";
const QUESTION: &str = "Spec-Question";
const MAX_CHARS: usize = 600;
/// Two refs, so that a kill before the branch moves leaves its old commit known too.
const SLOTS: [&str; 2] = ["a", "b"];

pub(crate) fn branch(name: &Name) -> String {
    format!("bumpgate/spec/{name}")
}

/// The refs that say which commits are the agent's. A message cannot: an amend keeps it.
fn marks(
    repository: &Repository,
    name: &Name,
) -> Result<[(String, Option<CommitId>); 2], GitError> {
    let directory = format!("refs/bumpgate/rounds/{name}");
    let mut found = repository.refs(&[&directory])?;
    Ok(SLOTS.map(|slot| {
        let mark = format!("{directory}/{slot}");
        let commit = found.remove(&mark);
        (mark, commit)
    }))
}

/// Moves the spec's branch to a commit of the agent's.
pub(super) fn advance(
    repository: &Repository,
    name: &Name,
    from: Option<&CommitId>,
    to: &CommitId,
) -> Result<(), GitError> {
    let [first, second] = marks(repository, name)?;
    let is_taken = from.is_some() && first.1.as_ref() == from;
    let (mark, old) = if is_taken { second } else { first };
    repository.swap_ref(&mark, old.as_ref(), to)?;
    repository.advance(&branch(name), from, to)
}

#[derive(Debug, Default)]
pub(super) struct Round {
    /// `None` for a person's commit, which no agent replaces.
    pub(super) number: Option<u32>,
    /// It was built for a reviewer, and a run with none does not land it.
    pub(super) wants_review: bool,
    /// Why the agent added nothing.
    pub(super) setback: Option<String>,
    pub(super) question: Option<String>,
}

impl Round {
    /// `None` for one that was built for another revision of the spec.
    pub(super) fn read(
        repository: &Repository,
        commit: &CommitId,
        spec: &Spec,
    ) -> Result<Option<Self>, GitError> {
        let parents = repository.commit(commit)?.parents;
        let value = |key| {
            let mut found = repository
                .trailers(key, parents.first(), &[commit])?
                .into_iter();
            Ok::<_, GitError>(found.find(|it| it.0 == *commit).map(|it| it.1))
        };
        let wants_review = value(REVIEW)?.is_some();
        let marks = marks(repository, &spec.name)?;
        let is_agents = marks.iter().any(|it| it.1.as_ref() == Some(commit));
        let Some(round) = value(ROUND)?.filter(|_| is_agents) else {
            return Ok(Some(Self {
                wants_review,
                ..Self::default()
            }));
        };
        let Some(number) = round.strip_suffix(&of_revision(spec)) else {
            return Ok(None);
        };
        Ok(Some(Self {
            number: number.parse().ok(),
            wants_review,
            setback: value(SETBACK)?,
            question: value(QUESTION)?,
        }))
    }

    pub(super) fn message(&self, spec: &Spec) -> String {
        let trailers = [
            (TRAILER, Some(spec.name.to_string())),
            (
                ROUND,
                self.number.map(|it| format!("{it}{}", of_revision(spec))),
            ),
            (REVIEW, self.wants_review.then(|| "wanted".to_owned())),
            (SETBACK, self.setback.clone()),
            (QUESTION, self.question.clone()),
        ];
        let mut message = format!("{}\n\n", spec.title);
        for (key, value) in trailers {
            if let Some(value) = value.map(|it| it.replace(char::is_control, " ")) {
                let _ = writeln!(message, "{key}: {value:.MAX_CHARS$}");
            }
        }
        message
    }
}

fn of_revision(spec: &Spec) -> String {
    format!(" of revision {}", short(&spec.revision))
}
