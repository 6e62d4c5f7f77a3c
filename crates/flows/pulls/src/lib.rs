//! Checks, repairs, opens and merges pull requests.
//!
//! A [`Desk`] is a clone with its forge. It `judge`s a pull request, `deliver`s the status and the
//! comment, and may `land` it. In CI the same is split in two: a job with no token leaves a
//! [`Handover`], and one that runs no dependency code takes it and `publish`es. A server asks for a
//! [`Ruling`] on each head, has those that pass landed [`Together`], and says what else becomes of a
//! run in a [`Notice`].

mod board;
mod deliver;
mod error;
mod handover;
mod install;
mod judge;
mod land;
mod marker;
mod notice;
mod propose;
mod publish;
mod repair;
mod ruling;
mod runner;
mod subject;
mod witness;

use std::env;
use std::sync::Arc;

pub use board::{Board, Spot, is_own_status};
use bumpgate_check::{Checked, Request};
use bumpgate_core::Testimony;
use bumpgate_forge::{Forge, Settings};
pub use bumpgate_forge::{Kind, Pull};
use bumpgate_host::git::{CommitId, Repository};
use bumpgate_land::Place;
use bumpgate_ledger::{Ledger, SHARED_REF};
pub use error::Error;
pub use handover::Handover;
pub use install::install_workflows;
pub use judge::{Judged, Manner};
pub use land::{Fate, Landed, Passage, Together, is_batch};
pub use notice::Notice;
pub use propose::{Proposed, Reception};
pub use publish::{Published, Scope, Wanted};
pub use ruling::{Prospect, Ruling};

/// Adds upstream's words to a finished check. No flow may gather them itself.
pub type Explain<'a> = &'a dyn Fn(&Checked) -> Vec<Testimony>;

pub struct Desk<'a> {
    place: Place<'a>,
    forge: Arc<dyn Forge>,
    board: Board,
    repository: Repository,
    remote: String,
    explain: Explain<'a>,
    /// Where each status leads, if not to the pull request or its CI.
    link: Option<String>,
    may_merge: &'a dyn Fn() -> bool,
}

impl<'a> Desk<'a> {
    /// Makes no connection.
    pub fn open(place: Place<'a>, explain: Explain<'a>) -> Result<Self, Error> {
        let variable = |name: &str| env::var(name).ok().filter(|it| !it.trim().is_empty());
        Self::open_with(place, explain, &variable, None)
    }

    /// For a server, which keeps the forge's variables out of the environment.
    pub fn open_with(
        place: Place<'a>,
        explain: Explain<'a>,
        variable: &dyn Fn(&str) -> Option<String>,
        link: Option<String>,
    ) -> Result<Self, Error> {
        let repository = Repository::discover(place.directory, place.network)?;
        let remote = repository.usual_remote().ok_or_else(|| {
            Error::refused(
                "this clone has no remote to find the forge by",
                "add one named `origin`",
            )
        })?;
        let written = repository.setting(&format!("remote.{remote}.url"));
        let rewritten = repository.address_of(&remote)?;
        let remotes: Vec<_> = written.into_iter().chain([rewritten]).collect();
        let forge = Arc::from(bumpgate_forge::connect(Settings {
            remotes: &remotes,
            variable,
            network: place.network,
        })?);
        Ok(Self {
            place,
            board: Board::new(Arc::clone(&forge)),
            forge,
            repository,
            remote,
            explain,
            link,
            may_merge: &|| true,
        })
    }

    /// For a landing that can be called off: it asks just before it publishes and merges.
    #[must_use]
    pub fn asking(self, may_merge: &'a dyn Fn() -> bool) -> Self {
        Self { may_merge, ..self }
    }

    /// The clone, for an exchange with the remote. An App's token lasts only an hour.
    fn signed_in(&self) -> Result<Repository, Error> {
        let repository = self.repository.clone();
        Ok(match self.forge.git_login()? {
            Some((server, credential)) => repository.signed_in(server, credential),
            None => repository,
        })
    }

    /// Where the remote has a branch now.
    fn tip_of(&self, branch: &str) -> Result<CommitId, Error> {
        let tip = self.signed_in()?.remote_tip(&self.remote, branch)?;
        tip.ok_or_else(|| {
            Error::refused(
                format!("`{}` has no branch `{branch}`", self.remote),
                "see that the remote is the repository that the pull requests are in",
            )
        })
    }

    fn fetch(&self, commits: &[&CommitId]) -> Result<(), Error> {
        Ok(self.signed_in()?.fetch_histories(&self.remote, commits)?)
    }

    /// Takes in the team's approvals, objections and proofs.
    fn fetch_records(&self) -> Result<(), Error> {
        let repository = self.signed_in()?;
        Ok(Ledger::open(&repository, self.place.home)?.fetch(&self.remote)?)
    }

    /// Only a signed record is in the log that is shared.
    fn share_records(&self) -> Result<(), Error> {
        let repository = self.signed_in()?;
        if repository.refs(&[SHARED_REF])?.is_empty() {
            return Ok(());
        }
        Ok(Ledger::open(&repository, self.place.home)?.push(&self.remote)?)
    }

    /// By ids, so that no name from the forge ever reaches git as a revision.
    fn request<'r>(&'r self, tip: &'r CommitId, head: &'r CommitId) -> Request<'r> {
        Request {
            directory: self.place.directory,
            base: Some(tip.as_str()),
            head: Some(head.as_str()),
            network: self.place.network,
        }
    }
}
