//! Pushes a repair to a pull request, with a lease on the head that was checked.

use bumpgate_check::{Checked, Handed};
use bumpgate_forge::Pull;
use bumpgate_host::git::{CommitId, GitError};
use bumpgate_repair::{Options, Repaired};

use crate::handover::Patch;
use crate::judge::named;
use crate::subject::Subject;
use crate::{Desk, Error, Judged, Manner};

impl Desk<'_> {
    /// With `publishes`, the head that results gets its status and comment.
    pub fn repair(
        &self,
        number: u64,
        options: Options,
        (dry_run, publishes): (bool, bool),
    ) -> Result<Repaired, Error> {
        let pull = self.open_pull(number)?;
        if !dry_run && let Some(reason) = self.bar_to_pushing(&pull)? {
            let remedy = "pass --dry-run, and apply the patch yourself";
            return Err(Error::refused(reason, remedy));
        }
        self.fetch_records()?;
        let subject = self.subject(&pull)?;
        // A mistake in the policy is reported under the target's name.
        match self.terms(&subject) {
            terms if publishes => self.or_red(&pull, &pull.head, terms)?,
            terms => terms?,
        };
        let request = self.request(&subject.tip, &subject.head);
        let (home, progress) = (self.place.home, self.place.progress);
        let push = |_: &CommitId, to: &CommitId| {
            self.push_repair(&subject, to).map_err(|error| match error {
                Error::Check(bumpgate_check::Error::Git(error)) => error,
                other => GitError::Unreachable {
                    remote: self.remote.clone(),
                    reason: other.to_string(),
                },
            })
        };
        let mut repaired = if dry_run {
            bumpgate_repair::preview(request, options, home, progress)?
        } else {
            bumpgate_repair::repair_with(request, options, (&pull.branch, &push), home, progress)?
        };
        if repaired.account.branch.is_some() {
            self.record_repair(&mut repaired.checked)?;
            self.pull_at(number, repaired.checked.head().commit())?;
        }
        repaired.checked.report = if publishes {
            self.check(number, Manner::default(), true)?.report
        } else {
            named(repaired.checked.report, &pull.base)
        };
        Ok(repaired)
    }

    /// Takes another job's patch through the acceptance gate and every stage, and pushes it. It
    /// gives the pull request as it then is, or why the patch was not taken.
    pub(crate) fn take_repair(
        &self,
        judged: &Judged,
        patch: &Patch,
        handed: Handed,
    ) -> Result<Result<Subject, String>, Error> {
        let subject = &judged.subject;
        let Some(update) = judged.checked.as_ref().filter(|it| !it.is_unsafe_to_run()) else {
            return Ok(Err("there is no update that may be repaired".to_owned()));
        };
        if let Some(path) = handed.edited_workflow {
            return Ok(Err(format!("the pull request edits {path}, which made it")));
        }
        if let Some(reason) = self.bar_to_pushing(&subject.pull)? {
            return Ok(Err(reason));
        }
        let messages = self.repository.messages(&self.comparison(subject)?)?;
        if messages.iter().any(|it| bumpgate_repair::is_revert(it)) {
            return Ok(Err("someone has reverted an earlier one".to_owned()));
        }
        let head = match bumpgate_repair::adopt(update, &patch.edits()?, &patch.message)? {
            Ok(head) => head,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut checked = self.check_unpushed(&subject.tip, &head, handed)?;
        if let Some(reason) = bumpgate_repair::shortfall(update, &checked) {
            return Ok(Err(reason));
        }
        self.push_repair(subject, &head)?;
        self.record_repair(&mut checked)?;
        self.subject(&self.pull_at(subject.pull.number, &head)?)
            .map(Ok)
    }

    pub(crate) fn check_unpushed(
        &self,
        tip: &CommitId,
        head: &CommitId,
        handed: Handed,
    ) -> Result<Checked, Error> {
        let options = bumpgate_check::Options {
            forge: Some(&bumpgate_check::Unpushed),
            handed: Some(handed),
            ..bumpgate_check::Options::default()
        };
        let (home, progress) = (self.place.home, self.place.progress);
        Ok(bumpgate_check::check(
            self.request(tip, head),
            options,
            home,
            progress,
        )?)
    }

    fn bar_to_pushing(&self, pull: &Pull) -> Result<Option<String>, Error> {
        let Pull { number, branch, .. } = pull;
        Ok(if pull.is_from_fork {
            Some(format!(
                "pull request {number} comes from a fork, which bumpgate never pushes to"
            ))
        } else if *branch == pull.base || branch == self.board.default_branch()? {
            Some(format!(
                "pull request {number} comes from `{branch}`, which others build on"
            ))
        } else {
            None
        })
    }

    fn push_repair(&self, subject: &Subject, repair: &CommitId) -> Result<(), Error> {
        // A repair takes minutes, and a closed pull request keeps its branch.
        let branch = self.open_pull(subject.pull.number)?.branch;
        self.place.progress.step(&format!("pushing to {branch}"));
        let repository = self.signed_in()?;
        Ok(repository.push_leased(&self.remote, &branch, Some(&subject.head), repair)?)
    }

    pub(crate) fn record_repair(&self, checked: &mut Checked) -> Result<(), Error> {
        bumpgate_proof::record_repair(checked, self.place.home);
        self.share_records()
    }
}
