//! One interface to GitHub, GitLab, Gitea and Forgejo. It knows no rule.
//!
//! A list is read to its end or is an error. A write is never redirected, and never repeated
//! unless the forge has said that it did not happen.

mod connect;
mod error;
mod gitea;
mod github;
mod github_like;
mod gitlab;
mod issues;
mod login;
mod merging;
mod model;
mod remote;
mod rest;
pub mod webhook;

use bumpgate_host::git::CommitId;
use bumpgate_host::http::Credential;
pub use connect::{Settings, VARIABLES, connect, server};
pub use error::Error;
pub use issues::{Issue, Issues};
pub use model::{
    Check, Comment, Draft, Kind, Merged, Phase, Pull, PullState, Queued, Route, Run, State, Status,
    Trigger,
};
use url::Url;

/// The workflow, or on GitLab the included file, that runs the checks.
pub const GITHUB_WORKFLOW: &str = ".github/workflows/bumpgate.yml";
pub const GITLAB_TEMPLATE: &str = ".gitlab/bumpgate.yml";
/// The GitLab jobs that leave a [`HANDOVER_FILE`], and the manual one that holds a pipeline back.
const GITLAB_CHECK_JOB: &str = "bumpgate:check";
const GITLAB_FIX_JOB: &str = "bumpgate:fix";
pub const GITLAB_HOLD_JOB: &str = "bumpgate:hold";
/// The file that such a run leaves: in the GitHub artifact `bumpgate`, or a GitLab job's artifacts.
pub const HANDOVER_FILE: &str = "bumpgate-handover.json";

/// One repository on one forge.
pub trait Forge: Issues + Send + Sync {
    fn kind(&self) -> Kind;

    /// The server's own address, and how git signs in there. `None` without a token.
    fn git_login(&self) -> Result<Option<(Url, Credential)>, Error>;

    fn default_branch(&self) -> Result<String, Error>;

    fn pull(&self, number: u64) -> Result<Pull, Error>;

    fn open_pulls(&self) -> Result<Vec<Pull>, Error>;

    /// Those from this branch of the repository itself, in any state, newest first. One whose
    /// branch has since been deleted is among them.
    fn pulls_from(&self, branch: &str) -> Result<Vec<Pull>, Error>;

    fn open_pull(&self, branch: &str, base: &str, draft: &Draft) -> Result<Pull, Error>;

    fn edit_pull(&self, number: u64, draft: &Draft) -> Result<(), Error>;

    fn close_pull(&self, number: u64) -> Result<(), Error>;

    /// The comments by people with write access whose first word is `word`, oldest first.
    fn commands(&self, number: u64, word: &str) -> Result<Vec<Comment>, Error>;

    /// Whether a reviewer's request for changes stands, whichever head it was made on.
    fn is_contested(&self, number: u64) -> Result<bool, Error>;

    /// Only those that this account wrote, oldest first. None without a token. A forge may
    /// have dropped carriage returns, and the white space at the end.
    fn own_comments(&self, number: u64) -> Result<Vec<Comment>, Error>;

    fn add_comment(&self, number: u64, body: &str) -> Result<(), Error>;

    fn edit_comment(&self, number: u64, id: u64, body: &str) -> Result<(), Error>;

    fn remove_comment(&self, number: u64, id: u64) -> Result<(), Error>;

    /// The latest result of each status, check run and job. With `pull`, those of the pipeline
    /// that decides whether it can merge, where a forge has several for one commit.
    fn checks(&self, commit: &CommitId, pull: Option<u64>) -> Result<Vec<Check>, Error>;

    /// Afterwards [`Self::checks`] has a [`Check`] for which [`Status::is_shown_by`] holds.
    fn set_status(
        &self,
        commit: &CommitId,
        pull: Option<u64>,
        status: &Status,
    ) -> Result<(), Error>;

    /// The people with write access, the author aside, whose standing review approves exactly
    /// `pull.head`. Sorted. None without a token, since no forge then tells who may write.
    fn approvers(&self, pull: &Pull) -> Result<Vec<String>, Error>;

    /// How this account can merge into `base` without the base moving unseen. `own_check` is the
    /// status that a queue must require, since only that proves the tree that a queue builds.
    fn route(&self, base: &str, own_check: &str) -> Result<Route, Error>;

    /// Merges or enqueues, pinned to `pull.head`. It never arms an auto-merge, and never uses an
    /// administrator's right to pass a rule. It is [`Error::Unpinned`] for [`Route::Unpinned`].
    fn merge(&self, pull: &Pull, route: &Route) -> Result<Merged, Error>;

    /// The commits that a merge queue or train has built for `base`, and is waiting on.
    fn queue(&self, base: &str) -> Result<Vec<Queued>, Error>;

    /// `None` unless it is a run, in this repository, of bumpgate's own workflow or job.
    fn run(&self, id: u64) -> Result<Option<Run>, Error>;

    /// The newest such run for a pull request's head, or for a commit of the queue.
    fn run_for(&self, commit: &CommitId, pull: u64) -> Result<Option<Run>, Error>;

    /// The newest such run that has ended, of those that a schedule or a person started on the
    /// default branch.
    fn scheduled_run(&self) -> Result<Option<Run>, Error>;

    /// Its [`HANDOVER_FILE`], of at most `limit` bytes. `None` if it left none, or that has expired.
    fn handover(&self, run: &Run, limit: u64) -> Result<Option<Vec<u8>>, Error>;
}
