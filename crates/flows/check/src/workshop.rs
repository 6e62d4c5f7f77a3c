//! Lets a flow run commands on a checked update, under the same rules as its checks.

use bumpgate_core::Progress;
use bumpgate_host::git::{CommitId, Snapshot};
use bumpgate_host::{Home, Network, Scratch, clock};
use bumpgate_lockfiles::Diff;
use bumpgate_verify::{Equipment, Leads, Verify, Workshop, WorkshopError};
use jiff::civil::Date;

use crate::{Checked, Options, Stage, VerifyOptions};

/// The terms on which an update's code may run. Only a check that let it past the audit has them.
#[derive(Clone, Copy)]
pub(crate) struct Clearance {
    options: VerifyOptions,
    network: Network,
    today: Date,
}

impl Clearance {
    /// `None` for a check that neither audits the update nor is asked to run it.
    pub(crate) fn of(options: &Options, network: Network) -> Option<Self> {
        let runs = |stage| options.only.is_empty() || options.only.contains(&stage);
        let is_audited = runs(Stage::Advisories) && runs(Stage::Audit);
        (is_audited || runs(Stage::Verify)).then_some(Self {
            options: options.verify,
            network,
            today: clock::date_of(options.now),
        })
    }
}

impl Checked {
    /// How its checks were run. `None` when none of the update's code may be.
    pub fn verify_options(&self) -> Option<VerifyOptions> {
        self.clearance.map(|it| it.options)
    }

    /// Checks out `commit`, or with `None` the head, installs it in the sandbox and calls `work`.
    ///
    /// Dependency code runs only after the audit. So this refuses a check that security blocked or
    /// that left the audit out, and a commit whose dependencies are not the head's: check that
    /// commit first, and ask its result.
    pub fn workshop<T>(
        &self,
        commit: Option<&CommitId>,
        home: &Home,
        progress: &dyn Progress,
        work: impl FnOnce(&Workshop) -> T,
    ) -> Result<T, WorkshopError> {
        let update = &self.update;
        let trial = commit.map(|it| update.repository.snapshot(it)).transpose();
        let mut trial = trial.map_err(std::io::Error::other)?;
        if let Some(trial) = &mut trial {
            for (path, content) in update.head.laid() {
                trial.lay(path, content.clone());
            }
        }
        let head = trial.as_ref().unwrap_or(&update.head);
        let since = Diff::between(&update.head, head, &head.changed_since(&update.head));
        if !since.changes().is_empty() || !since.problems.is_empty() {
            return Err(unaudited(
                "the commit changes dependencies that were not audited",
            ));
        }
        let equipment = if update.is_gated {
            Equipment::Gate
        } else {
            Equipment::Update
        };
        self.open(head, equipment, home, progress, work)
    }

    /// As [`Self::workshop`], with none of the repository's files or history in sight.
    pub fn empty_workshop<T>(
        &self,
        home: &Home,
        progress: &dyn Progress,
        work: impl FnOnce(&Workshop) -> T,
    ) -> Result<T, WorkshopError> {
        let scratch = Scratch::new()?;
        let blank = Snapshot::blank(scratch.path()).map_err(std::io::Error::other)?;
        self.open(&blank, Equipment::Nothing, home, progress, work)
    }

    fn open<T>(
        &self,
        head: &Snapshot,
        equipment: Equipment,
        home: &Home,
        progress: &dyn Progress,
        work: impl FnOnce(&Workshop) -> T,
    ) -> Result<T, WorkshopError> {
        let update = &self.update;
        let clearance = self
            .clearance
            .ok_or_else(|| unaudited("the update has not passed the audit"))?;
        let verify = Verify {
            diff: &update.diff,
            tip: update.tip(),
            base: &update.base,
            head,
            checkout: update.repository.root(),
            checks: (self.policy.checks.as_ref())
                .filter(|_| !matches!(equipment, Equipment::Nothing)),
            sandbox: &self.policy.sandbox,
            leads: &Leads::default(),
            options: clearance.options,
            home,
            network: clearance.network,
            today: clearance.today,
            progress,
        };
        bumpgate_verify::workshop(&verify, equipment, work)
    }
}

fn unaudited(reason: &str) -> WorkshopError {
    WorkshopError::Refused {
        reason: format!("{reason}, so none of its code may run"),
        next_step: "check it in full, and clear what blocks it".to_owned(),
    }
}
