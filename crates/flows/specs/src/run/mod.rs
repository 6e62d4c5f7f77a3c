//! Workers that each claim a ready spec and carry it as far as it can go.
//!
//! All that a later run needs is in git: a `round` is a commit on the spec's branch, and an
//! objection is in the ledger. A claim is a lock, which ends with its process.

mod brief;
mod build;
mod round;
mod work;

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

use bumpgate_agent::Agent;
use bumpgate_core::Progress;
use bumpgate_host::git::{CommitId, Repository};
use bumpgate_host::interrupt;
use bumpgate_land::{Place, default_target};
use bumpgate_spec::{Malformed, Name};

pub(crate) use self::round::branch as spec_branch;
use self::work::Work;
use crate::workspace::newest_tip;
use crate::{Error, State, Survey};

#[derive(Clone, Copy)]
pub struct Crew<'a> {
    pub agent: &'a Agent,
    pub reviewer: Option<&'a Agent>,
    pub jobs: NonZeroUsize,
}

#[derive(Debug)]
pub struct Receipt {
    pub target: String,
    pub from: CommitId,
    pub to: CommitId,
    /// By name.
    pub outcomes: Vec<Outcome>,
    pub malformed: Vec<Malformed>,
}

#[derive(Debug)]
pub struct Outcome {
    pub name: Name,
    pub ending: Ending,
    /// It may quote outside text.
    pub reason: String,
    /// How often this run gave it to the agent.
    pub builds: u32,
    /// Where its work waits.
    pub branch: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Landed,
    Objected,
    /// Its rounds are spent, or the agent has a question.
    Blocked,
    /// A person's approval, or another run, can take it on from here.
    Held,
    /// It is not ready, or another run has it.
    Skipped,
}

impl Ending {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Landed => "landed",
            Self::Objected => "objected",
            Self::Blocked => "blocked",
            Self::Held => "held",
            Self::Skipped => "skipped",
        }
    }

    /// What a person can do, where one is needed.
    pub fn next_step(self) -> Option<&'static str> {
        Some(match self {
            Self::Landed | Self::Skipped => return None,
            Self::Objected => {
                "answer it or `bumpgate approve --overrule --head BRANCH`, then run again"
            }
            Self::Blocked => "revise the spec, commit to the branch or delete it, then run again",
            Self::Held => "mend that or `bumpgate approve --head BRANCH`, then run again",
        })
    }
}

/// Builds `names`, or with none every ready spec, and lands them on `into` or the default branch.
pub fn run(
    place: &Place,
    crew: Crew,
    names: &[Name],
    into: Option<&str>,
) -> Result<Receipt, Error> {
    let repository = Repository::discover(place.directory, place.network)?;
    let target = match into {
        Some(name) => name.trim_start_matches("refs/heads/").to_owned(),
        None => default_target(&repository, &repository.resolve("HEAD")?)?,
    };
    let yard = Yard {
        place: *place,
        crew,
        repository,
        target,
    };
    let from = yard.tip()?;
    if newest_tip(&yard.repository, &yard.target)? != from {
        let reason = format!(
            "{} is behind its remote, which may have some of the work",
            yard.target
        );
        return Err(Error::refused(reason, "pull it, then run again"));
    }
    let survey = yard.survey()?;
    let mut queue = names.to_vec();
    for name in names {
        survey.entry(name)?;
    }
    for entry in &survey.entries {
        if let State::Shipped(_) = entry.state {
            yard.tidy(&entry.spec.name)?;
        }
        let is_wanted = names.is_empty() && entry.state == State::Ready;
        queue.extend(is_wanted.then(|| entry.spec.name.clone()));
    }
    queue.sort();
    queue.dedup();
    let mut outcomes = yard.work_through(&queue);
    interrupt::check().map_err(|_| bumpgate_check::Error::Interrupted)?;
    outcomes.sort_by_key(|it| it.name.clone());
    Ok(Receipt {
        to: yard.tip()?,
        target: yard.target,
        from,
        outcomes,
        malformed: survey.malformed,
    })
}

/// What the workers share.
struct Yard<'a> {
    place: Place<'a>,
    crew: Crew<'a>,
    repository: Repository,
    /// A local branch.
    target: String,
}

impl Yard<'_> {
    fn work_through(&self, names: &[Name]) -> Vec<Outcome> {
        let queue = Mutex::new(names.iter());
        let next = || {
            interrupt::check().ok()?;
            queue.lock().unwrap_or_else(PoisonError::into_inner).next()
        };
        let work = || {
            std::iter::from_fn(next)
                .map(|name| self.take(name))
                .collect::<Vec<_>>()
        };
        thread::scope(|scope| {
            let count = self.crew.jobs.get().min(names.len());
            let workers: Vec<_> = (0..count).map(|_| scope.spawn(work)).collect();
            let ended = workers.into_iter().map(thread::ScopedJoinHandle::join);
            ended
                .flat_map(|it| it.unwrap_or_else(|it| panic::resume_unwind(it)))
                .collect()
        })
    }

    /// Trouble with one spec does not stop the others.
    fn take(&self, name: &Name) -> Outcome {
        let mut builds = 0;
        let ended = self.claim(name, &mut builds);
        let (ending, reason) = ended.unwrap_or_else(|error| (Ending::Held, error.to_string()));
        let branch = round::branch(name);
        Outcome {
            name: name.clone(),
            ending,
            reason,
            builds,
            branch: self.repository.branch_tip(&branch).map(|_| branch),
        }
    }

    fn claim(&self, name: &Name, builds: &mut u32) -> Result<(Ending, String), Error> {
        let Some(_claim) = self.repository.try_lock(&format!("spec-{name}"))? else {
            return Ok((Ending::Skipped, "another run has claimed it".to_owned()));
        };
        // Whoever had the claim before may have landed it.
        let survey = self.survey()?;
        let entry = survey.entry(name)?;
        if entry.state != State::Ready {
            return Ok((
                Ending::Skipped,
                format!("its state is `{}`", entry.state.as_str()),
            ));
        }
        let progress = &Labelled(name, self.place.progress);
        let work = Work {
            yard: self,
            place: Place {
                progress,
                ..self.place
            },
            spec: &entry.spec,
        };
        work.carry(builds)
    }

    fn tip(&self) -> Result<CommitId, Error> {
        let tip = self.repository.branch_tip(&self.target);
        Ok(tip.ok_or_else(|| bumpgate_land::Error::NoTarget(self.target.clone()))?)
    }

    fn survey(&self) -> Result<Survey, Error> {
        Survey::of(
            &self.repository,
            &self.target,
            &self.tip()?,
            self.place.home,
        )
    }

    /// Removes the spec's branch, if the target has all of it.
    fn tidy(&self, name: &Name) -> Result<(), Error> {
        let branch = round::branch(name);
        if let Some(commit) = self.repository.branch_tip(&branch)
            && self.repository.is_ancestor(&commit, &self.tip()?)
        {
            self.repository.remove_branch(&branch, &commit)?;
        }
        Ok(())
    }
}

struct Labelled<'a>(&'a Name, &'a dyn Progress);

impl Progress for Labelled<'_> {
    fn step(&self, doing: &str) {
        self.1.step(&format!("{}: {doing}", self.0));
    }
}
