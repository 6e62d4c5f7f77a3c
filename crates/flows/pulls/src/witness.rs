//! Answers a check's questions about approvals and the team's own CI, from the forge.

use std::fmt;

use bumpgate_check::{Approval, CiResult, Witness};
use bumpgate_forge::{Forge, State};
use bumpgate_host::git::CommitId;

use crate::is_own_status;
use crate::marker::Marker;
use crate::subject::Subject;

pub(crate) struct ForgeWitness<'a> {
    pub(crate) forge: &'a dyn Forge,
    pub(crate) subject: &'a Subject,
}

impl fmt::Debug for ForgeWitness<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.subject.fmt(f)
    }
}

impl Witness for ForgeWitness<'_> {
    /// A job of a matrix is named `NAME (…)`, and the worst of them counts.
    fn job(&self, commit: &CommitId, name: &str) -> Result<CiResult, String> {
        let pull = (*commit == self.subject.head).then_some(self.subject.pull.number);
        let checks = self
            .forge
            .checks(commit, pull)
            .map_err(|it| it.to_string())?;
        let is_it = |text: &str| {
            let rest = text.strip_prefix(name);
            rest.is_some_and(|it| it.is_empty() || it.starts_with(" ("))
        };
        let others = checks.iter().filter(|it| !is_own_status(&it.name));
        let jobs = others.filter(|it| is_it(&it.label) || is_it(&it.name));
        Ok(match jobs.map(|it| it.state).max() {
            Some(State::Success) => CiResult::Passed,
            Some(State::Skipped) => CiResult::Undecided,
            Some(State::Failure) => CiResult::Failed,
            Some(State::Pending) | None => CiResult::Pending,
        })
    }

    fn approval(&self) -> Result<Approval, String> {
        let Subject {
            pull, is_queued, ..
        } = self.subject;
        let by = self.forge.approvers(pull).map_err(|it| it.to_string())?;
        let reviewed = || {
            let marker = Marker::of(self.forge, pull).map_err(|it| it.to_string())?;
            Ok::<_, String>(marker.map(|it| it.holds).unwrap_or_default())
        };
        let only = is_queued.then(reviewed).transpose()?;
        Ok(Approval { by, only })
    }
}
