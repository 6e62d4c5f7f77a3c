//! What a schedule runs, on the default branch.

use bumpgate_check::VerifyOptions;
use bumpgate_host::git::{CommitId, Snapshot};
use bumpgate_host::grants::Reach;
use bumpgate_host::{Scratch, clock};
use bumpgate_land::Place;
use bumpgate_pulls::Error;
use bumpgate_watch::{CollectOptions, DigestOptions, Setting, StateLocation};
use jiff::tz::TimeZone;

use super::quarters::KEPT;
use super::tasks::{Job, gap_step};
use super::{Ending, Outcome};

impl Job<'_> {
    pub(super) fn fix(&self, target: String, tip: &CommitId) -> Result<Outcome, Error> {
        let Place {
            directory,
            home,
            network,
            progress,
        } = self.place;
        let request = bumpgate_fix::Request {
            directory,
            base: Some(tip.as_str()),
            network,
            aim: bumpgate_fix::Aim::Fix(&[]),
        };
        let options = bumpgate_fix::Options {
            jobs: std::num::NonZeroUsize::MIN,
            dry_run: false,
            verify: VerifyOptions::default(),
        };
        let fixed = match bumpgate_fix::run(request, options, home, progress) {
            Ok(fixed) => bumpgate_fix::Outcome { target, ..fixed },
            Err(bumpgate_fix::Error::Check(error)) => return Err(error.into()),
            Err(error) => return Ok(Outcome::halted(&error, error.remedy().unwrap_or_default())),
        };
        // Each pull request gets its run like any other.
        let proposed = self.desk.send_fixes(&fixed)?;
        let sent = proposed
            .iter()
            .map(|it| format!("{}: {}\n", it.topic, it.reception.describe()));
        let unfixed = fixed.unfixed.iter().map(|it| {
            format!(
                "{} is not fixed: {}\n",
                it.exposed.package.id,
                it.reasons.join("; ")
            )
        });
        let gaps = fixed.gaps.iter().map(|it| {
            format!(
                "{} was not scanned: {}\n",
                it.subject,
                it.status.reason().unwrap_or_default()
            )
        });
        let next_step = fixed.unfixed.first().map(|it| it.next_step.clone());
        let next_step = next_step.or_else(|| fixed.gaps.iter().find_map(|it| gap_step(&it.status)));
        let ending = next_step.as_ref().map_or(Ending::Done, |_| Ending::Waiting);
        let (fixes, left) = (proposed.len(), fixed.unfixed.len());
        let summary = format!(
            "{fixes} fixed, {left} not fixed, {} not scanned",
            fixed.gaps.len()
        );
        Ok(Outcome {
            next_step: next_step.unwrap_or_default(),
            account: sent.chain(unfixed).chain(gaps).collect(),
            ..Outcome::new(ending, summary)
        })
    }

    pub(super) fn sync(&self) -> Result<Outcome, Error> {
        let variable = |name: &str| self.order.forge_variables.get(name).cloned();
        Ok(match bumpgate_specs::sync(&self.place, &variable) {
            Ok(synced) => {
                let next_step = "correct what it names, then retry";
                let mut outcome = told(&synced, synced.problems.first().map(|_| next_step));
                if let Some(line) = synced
                    .problems
                    .first()
                    .map(String::as_str)
                    .or(outcome.account.lines().last())
                {
                    outcome.summary = line.to_owned();
                }
                outcome
            }
            Err(bumpgate_specs::Error::Forge(error)) => return Err(error.into()),
            Err(error) => Outcome::halted(&error, error.remedy().unwrap_or_default()),
        })
    }

    pub(super) fn collect(&self, commit: &Snapshot) -> Result<Outcome, Error> {
        self.watch(commit, |setting| {
            let collected = bumpgate_watch::collect(CollectOptions {
                setting,
                home: self.place.home,
                allow_private_feeds: setting.reach.admit_network().is_ok(),
            })?;
            let next_step = "see why on the page of feeds, and correct them in bumpgate.toml";
            let outcome = told(&collected, collected.is_failure().then_some(next_step));
            Ok(Outcome {
                feeds: Some([collected.feeds, collected.repositories].concat()),
                ..outcome
            })
        })
    }

    pub(super) fn digest(&self, commit: &Snapshot) -> Result<Outcome, Error> {
        let zone = self
            .order
            .time_zone
            .as_deref()
            .and_then(|it| TimeZone::get(it).ok());
        self.watch(commit, |setting| {
            let digested = bumpgate_watch::digest(DigestOptions {
                setting,
                categories: &[],
                time_zone: &zone.unwrap_or(TimeZone::UTC),
                dry_run: false,
                no_model: false,
            })?;
            let next_step = "see to the sink, then retry; only what is missing is sent";
            Ok(told(&digested, digested.is_failure().then_some(next_step)))
        })
    }

    fn watch(
        &self,
        commit: &Snapshot,
        work: impl FnOnce(Setting) -> Result<Outcome, bumpgate_watch::Error>,
    ) -> Result<Outcome, Error> {
        // A digest calls a repository by its directory's name.
        let name = self.order.remote.rsplit('/').next().unwrap_or_default();
        let scratch = Scratch::new()?;
        let directory = scratch.directory(name.trim_end_matches(".git"))?;
        commit.check_out(&directory)?;
        let mut reach = Reach::from_env();
        if let Reach::Only(grants) = &mut reach {
            grants.paths.push(directory.clone());
        }
        let done = work(Setting {
            directory: &directory,
            state: &StateLocation::Directory(self.place.home.path().join(KEPT).join("watch")),
            network: self.place.network,
            reach: &reach,
            now: clock::now(),
            progress: self.place.progress,
        });
        Ok(done.unwrap_or_else(|error| match error.remedy() {
            Some(next_step) => Outcome::halted(&error, next_step),
            None => Outcome::new(Ending::Died, error.to_string()),
        }))
    }
}

/// With a next step, it is a person's to look at.
fn told(what: &dyn std::fmt::Display, next_step: Option<&str>) -> Outcome {
    let account = what.to_string();
    let summary = account.lines().next().unwrap_or("nothing to do").to_owned();
    Outcome {
        next_step: next_step.unwrap_or_default().to_owned(),
        account,
        ..Outcome::new(next_step.map_or(Ending::Done, |_| Ending::Waiting), summary)
    }
}
