//! Removes advisories, or makes any upgrade, on branches that have been through `check`.
//!
//! `survey` finds each locked release that has to go, a *need*. `ladder` lists its *remedies*,
//! smallest first, and `lift` works out what must move for each. Remedies that move the same
//! package become one `batch`, which `build` has locked and `attempt` commits, rescans and
//! checks. A need whose batch fails takes its next remedy in the next round.

mod attempt;
mod batch;
mod build;
mod error;
mod ladder;
mod lift;
mod outcome;
mod rounds;
mod survey;

use std::num::NonZeroUsize;
use std::path::Path;

use bumpgate_check::{Catalogue, VerifyOptions};
use bumpgate_core::Progress;
use bumpgate_host::git::{Repository, Snapshot};
use bumpgate_host::sandbox::Sandbox;
use bumpgate_host::{Home, Network, clock};
pub use bumpgate_toolchains::relock::Move;

pub use crate::error::Error;
pub use crate::outcome::{Exposed, Fix, Judged, Kind, Outcome, Unfixed};

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub directory: &'a Path,
    /// The branch to start from. `None` is the default branch.
    pub base: Option<&'a str>,
    pub network: Network,
    pub aim: Aim<'a>,
}

/// A package is a name, or `ECOSYSTEM:NAME`.
#[derive(Clone, Copy, Debug)]
pub enum Aim<'a> {
    /// Clear the advisories of these packages, or with none of all.
    Fix(&'a [String]),
    Upgrade {
        package: &'a str,
        version: &'a str,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub jobs: NonZeroUsize,
    /// Only plan: run no package manager, and make no branch.
    pub dry_run: bool,
    pub verify: VerifyOptions,
}

/// What every step of one run reads.
struct Run<'a> {
    request: Request<'a>,
    options: Options,
    home: &'a Home,
    progress: &'a dyn Progress,
    repository: &'a Repository,
    target: &'a str,
    tip: &'a Snapshot,
    catalogue: &'a Catalogue<'a>,
}

impl Run<'_> {
    fn sandbox(&self) -> Result<Sandbox, Error> {
        if self.options.verify.no_sandbox {
            return Ok(Sandbox::Unconfined);
        }
        Sandbox::detect().map_err(Error::NoSandbox)
    }
}

/// Makes branches under `bumpgate/`. It moves no other branch, and touches no working tree.
pub fn run(
    request: Request,
    options: Options,
    home: &Home,
    progress: &dyn Progress,
) -> Result<Outcome, Error> {
    let repository = Repository::discover(request.directory, request.network)?;
    let head = request.base.unwrap_or("HEAD");
    let comparison = repository.compare(request.base, head);
    // A CI checkout has its target only as a remote-tracking branch, and then `HEAD` will do.
    let comparison = comparison.or_else(|_| repository.compare(request.base, "HEAD"))?;
    // `land` moves the local branch, so what is not pushed yet counts.
    let local = comparison.target.strip_prefix("origin/");
    let local = local
        .and_then(|name| Some((name.to_owned(), repository.branch_tip(name)?)))
        .filter(|(_, tip)| request.base.is_none() && repository.is_ancestor(&comparison.tip, tip));
    let (target, tip) = local.unwrap_or((comparison.target, comparison.tip));
    let tip = repository.snapshot(&tip)?;
    let catalogue = Catalogue::open(&tip, &target, home, request.network, clock::now())?;
    let run = Run {
        request,
        options,
        home,
        progress,
        repository: &repository,
        target: &target,
        tip: &tip,
        catalogue: &catalogue,
    };
    progress.step("looking up advisories");
    let files = survey::files(&run);
    let mut outcome = rounds::run(&run, &survey::needs(&run, &files)?)?;
    if matches!(request.aim, Aim::Fix(_)) {
        outcome.gaps = files.iter().flat_map(|it| it.scan.gaps.clone()).collect();
    }
    Ok(outcome)
}
