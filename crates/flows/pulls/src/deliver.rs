//! Gives a verdict its status and its comment.

use bumpgate_core::Verdict;
use bumpgate_forge::{Pull, State};
use bumpgate_host::git::CommitId;
use bumpgate_ledger::Hold;

use crate::board::arrives;
use crate::marker::{self, Marker};
use crate::subject::spot;
use crate::{Desk, Error, Judged};

const MAX_HOLDS: usize = 200;

impl Judged {
    /// As Markdown, for a job's summary too.
    pub fn comment(&self) -> String {
        if self.is_applicable() {
            bumpgate_report::comment(&self.report, &self.next_step, &self.remarks)
        } else {
            format!("### {}\n", self.summary())
        }
    }
}

impl Desk<'_> {
    pub(crate) fn deliver(&self, judged: &Judged) -> Result<(), Error> {
        self.post_verdict(judged)?;
        self.post_comment(judged)
    }

    pub(crate) fn post_verdict(&self, judged: &Judged) -> Result<(), Error> {
        let state = match judged.verdict() {
            Verdict::Pass => State::Success,
            Verdict::Wait => State::Pending,
            Verdict::Review | Verdict::Inconclusive | Verdict::Block => State::Failure,
        };
        let (pull, head) = (judged.pull(), &judged.subject.head);
        let url = judged.run.as_ref().map_or(&pull.url, |it| &it.url);
        self.post_status(pull, head, (state, &judged.summary()), url)
    }

    /// Passes a failure on, after saying on the commit that no verdict will come.
    pub(crate) fn or_red<T>(
        &self,
        pull: &Pull,
        commit: &CommitId,
        result: Result<T, Error>,
    ) -> Result<T, Error> {
        result.inspect_err(|error| {
            let description = format!("no verdict: {error}");
            // The first error is the one to report.
            let _ = self.post_status(pull, commit, (State::Failure, &description), &pull.url);
        })
    }

    pub(crate) fn post_status(
        &self,
        pull: &Pull,
        commit: &CommitId,
        status: (State, &str),
        url: &str,
    ) -> Result<(), Error> {
        self.place.progress.step("posting the status");
        let url = self.link.as_deref().unwrap_or(url);
        self.board.set_status(spot(pull, commit), status, url)
    }

    /// A queue's commit gets none, and neither does an ordinary change unless it had one before.
    pub(crate) fn post_comment(&self, judged: &Judged) -> Result<(), Error> {
        if judged.subject.is_queued {
            return Ok(());
        }
        let holds = judged
            .checked
            .iter()
            .flat_map(|it| Hold::all(&it.basis().found));
        let marker = Marker {
            head: judged.subject.head.to_string(),
            run: judged.run.as_ref().map(|it| it.id),
            holds: holds.map(|it| it.id).take(MAX_HOLDS).collect(),
        };
        self.board.set_comment(judged.subject.spot(), |old| {
            (old.is_some() || judged.is_applicable())
                .then(|| marker::write(&marker, &judged.comment()))
        })
    }

    /// The pull request, once the forge has seen the push of `head`.
    pub(crate) fn pull_at(&self, number: u64, head: &CommitId) -> Result<Pull, Error> {
        arrives("push", || Ok(self.forge.pull(number)?.head == *head))?;
        self.open_pull(number)
    }
}
