//! Proves the tree that a merge makes, and bisects what fails: a batch of branches for `land`,
//! and the packages of one update for `check` and `repair --split`.

mod assemble;
mod batch;
mod bisect;
mod candidate;
mod combine;
mod culprit;
mod error;
mod landing;
mod outcome;
mod purpose;
mod review;
mod settle;

use std::path::Path;

pub use assemble::{Assembly, assemble};
use bumpgate_check::{Checked, Options, Request};
use bumpgate_core::Progress;
use bumpgate_host::git::CommitId;
use bumpgate_host::{Home, Network};
pub use culprit::{Split, find_culprits, split};
pub use error::Error;
pub use landing::{default_target, land};
pub use outcome::{Branch, Landing, Outcome};
pub use review::Person;

/// Where the work is done.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub directory: &'a Path,
    pub home: &'a Home,
    pub network: Network,
    pub progress: &'a dyn Progress,
}

impl<'a> Place<'a> {
    /// That of a check.
    pub fn of(request: Request<'a>, home: &'a Home, progress: &'a dyn Progress) -> Self {
        Self {
            directory: request.directory,
            home,
            network: request.network,
            progress,
        }
    }

    fn check(
        &self,
        target: &str,
        head: &CommitId,
        options: Options,
    ) -> Result<Checked, bumpgate_check::Error> {
        let request = Request {
            directory: self.directory,
            base: Some(target),
            head: Some(head.as_str()),
            network: self.network,
        };
        bumpgate_check::check(request, options, self.home, self.progress)
    }
}
