//! A commit, installed as the checks have it, in which a caller runs commands of its own.

mod harvest;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bumpgate_core::{Assessment, Edit, RepoPath};
use bumpgate_host::sandbox::Sandbox;
use bumpgate_toolchains::{Check, Halt, Obstacle, Output, Site, Step, results};

use self::harvest::Baseline;
use crate::installation::Prepared;
use crate::plan::{self, Job};
use crate::run::{Revision, Runner};
use crate::{Verify, find_sandbox};

pub struct Workshop<'a> {
    side: &'a Prepared<'a>,
    site: &'a Site<'a>,
    job: &'a Job,
    baseline: Baseline,
    log: &'a Path,
}

/// A command for a [`Workshop`]. It gets what a check gets, and whatever more it names here.
#[derive(Clone, Debug)]
pub struct Task {
    /// For `sh -c`.
    pub command: String,
    pub directory: RepoPath,
    pub env: BTreeMap<String, String>,
    pub stdin: Option<Vec<u8>>,
    /// Absolute paths that it may read. Under bubblewrap it can connect to a Unix socket there.
    pub read: Vec<PathBuf>,
    /// Absolute paths that it may write. Nothing there can be trusted afterwards.
    pub write: Vec<PathBuf>,
    pub timeout: Duration,
    /// The host's network, which only the policy may grant.
    pub network: bool,
}

impl Task {
    pub fn new(command: impl Into<String>, directory: &RepoPath) -> Self {
        Self::from(&Check::new("", command, directory))
    }
}

impl From<&Check> for Task {
    fn from(check: &Check) -> Self {
        Self {
            command: check.command.clone(),
            directory: check.directory.clone(),
            env: check.env.clone(),
            stdin: None,
            read: Vec::new(),
            write: Vec::new(),
            timeout: check.timeout,
            network: check.network,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum WorkshopError {
    /// There is no sandbox, the commit does not install, or its files cannot be taken back.
    #[error("{reason}")]
    Refused { reason: String, next_step: String },
    /// bumpgate's own trouble, or Ctrl-C.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Obstacle> for WorkshopError {
    fn from(obstacle: Obstacle) -> Self {
        Self::Refused {
            reason: obstacle.reason,
            next_step: obstacle.next_step,
        }
    }
}

impl From<Halt> for WorkshopError {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Io(error) => Self::Io(error),
            Halt::Obstacle(obstacle) => obstacle.into(),
            Halt::Failed(output) => Self::Refused {
                reason: format!("it cannot be set up: {}", results::excerpt(&output.text)),
                next_step: "make it install on the update's branch".to_owned(),
            },
        }
    }
}

/// Which projects a workshop has installed.
#[derive(Clone, Copy, Debug)]
pub enum Equipment {
    /// Those that the update reaches.
    Update,
    /// Those that a gate checks.
    Gate,
    Nothing,
}

/// Installs them at `verify.head`, in one checkout, for `work`.
pub fn workshop<T>(
    verify: &Verify,
    equipment: Equipment,
    work: impl FnOnce(&Workshop) -> T,
) -> Result<T, WorkshopError> {
    let job = Job::union(match equipment {
        Equipment::Update => plan::jobs(verify, &mut Assessment::default()),
        Equipment::Gate => crate::gate::jobs(verify, &mut Assessment::default()),
        Equipment::Nothing => Vec::new(),
    });
    open(verify, &find_sandbox(verify.options)?, &job, &[], work)
}

/// `replaced` takes the place of the head's files before any of its code runs.
pub(crate) fn open<T>(
    verify: &Verify,
    sandbox: &Sandbox,
    job: &Job,
    replaced: &[Edit],
    work: impl FnOnce(&Workshop) -> T,
) -> Result<T, WorkshopError> {
    let read = verify.sandbox.readable();
    let runner = Runner {
        verify,
        conditions: verify.conditions(sandbox, &read),
        job,
    };
    runner.with_prepared(Revision::Head, |side| {
        let mut side = side?;
        side.name = "workshop";
        side.settings.extend_from_slice(replaced);
        let (site, log) = runner.check_out(&side)?;
        side.install(&site, verify.progress)?;
        side.set_up(&site, verify.progress)?;
        Ok(work(&Workshop {
            baseline: Baseline::of(&site, side.snapshot)?,
            side: &side,
            site: &site,
            job,
            log: &log,
        }))
    })
}

impl Workshop<'_> {
    /// A command that fails is an [`Output`] too.
    pub fn run(&self, task: &Task) -> Result<Output, WorkshopError> {
        let check = Check {
            env: task.env.clone(),
            timeout: task.timeout,
            network: task.network,
            ..Check::new("", &task.command, &task.directory)
        };
        let expanded = self.job.expand(self.side.snapshot, &check);
        let mut step = Step {
            write: task.write.clone(),
            ..self.side.step(self.site, &check, &expanded)?
        };
        step.environment.read.extend_from_slice(&task.read);
        if let Some(input) = &task.stdin {
            step = self.site.with_input(step, input)?;
        }
        Ok(self.side.run(self.site, &step)?)
    }

    /// The files that the commands so far have changed, added or deleted, against the commit.
    ///
    /// Left out are links, and untracked files that the install made, that the commit's
    /// `.gitignore` files name, or that lie in a tool's cache. Nothing in `.git` is read.
    pub fn edits(&self) -> Result<Vec<Edit>, WorkshopError> {
        let mut edits = self.baseline.edits(self.site, self.side.snapshot)?;
        edits.retain(|edit| !self.side.settings.contains(edit));
        Ok(edits)
    }

    /// What a file holds now, ignored or not. `None` unless it is a regular file.
    pub fn read(&self, path: &RepoPath) -> Option<Vec<u8>> {
        harvest::content(self.site, path).ok()
    }

    /// The project's checks, in the order that they run.
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.job.checks.iter().map(|planned| &planned.check)
    }

    /// Where a path of the repository is, inside the sandbox and outside.
    pub fn path(&self, path: &RepoPath) -> PathBuf {
        self.site.path(path)
    }

    pub fn sandbox(&self) -> &Sandbox {
        self.site.conditions.sandbox
    }

    /// Holds every command and its output, and outlasts the workshop.
    pub fn log(&self) -> &Path {
        self.log
    }
}
