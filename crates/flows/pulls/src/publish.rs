//! The job that holds the token. It runs no dependency code: every other stage is computed again,
//! and the results of the checks come from a run that the forge's API vouches for.

use std::collections::BTreeSet;

use bumpgate_check::Handed;
use bumpgate_core::RepoPath;
use bumpgate_forge::{Kind, Phase, Pull, Queued, Run, State, Trigger};
use bumpgate_host::git::CommitId;

use crate::handover::{self, Handover};
use crate::judge::NOT_APPLICABLE;
use crate::marker::Marker;
use crate::runner::runner_files;
use crate::subject::Subject;
use crate::{Desk, Error, Fate, Judged, Manner, Proposed, Reception};

#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    /// Each open pull request whose verdict could have changed, and what is queued.
    Everything,
    /// Whatever has this commit: a pull request, a queue, or a scheduled run.
    Commit(&'a CommitId),
    Pull(u64),
}

/// Which patches are taken.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub repairs: bool,
    pub fixes: bool,
}

pub enum Published {
    Judged {
        judged: Box<Judged>,
        /// `None` where the policy merges nothing.
        fate: Option<Fate>,
    },
    /// Its status stands, for this reason.
    Left {
        pull: u64,
        reason: &'static str,
    },
    Proposed(Box<Proposed>),
    Failed {
        what: String,
        error: Error,
    },
}

/// A run's handover, or why there is none.
struct Taken {
    run: Option<Run>,
    name: String,
    handover: Result<Handover, String>,
}

impl Taken {
    fn handed<'a>(&'a self, edited_workflow: Option<&'a RepoPath>) -> Handed<'a> {
        let handover = self.handover.as_ref();
        Handed {
            run: handover.map(|_| &*self.name).map_err(String::as_str),
            results: handover.map_or(&[], |it| &it.results),
            edited_workflow,
        }
    }
}

impl Desk<'_> {
    /// One pull request's trouble does not keep the others from their verdicts.
    pub fn publish(&self, scope: Scope, wanted: Wanted) -> Result<Vec<Published>, Error> {
        if self.forge.kind() == Kind::Gitea {
            let remedy = "run `bumpgate check --pr N --publish`";
            return Err(Error::refused(
                "there are no runs to take results from on Gitea",
                remedy,
            ));
        }
        let is_in_scope = |commit: &CommitId| !matches!(scope, Scope::Commit(it) if it != commit);
        let pulls = match scope {
            Scope::Pull(number) => vec![self.open_pull(number)?],
            _ => self.forge.open_pulls()?,
        };
        let mut work = Vec::new();
        // The queue comes first, since it gives up on a commit that is left waiting.
        for base in pulls.iter().map(|it| &it.base).collect::<BTreeSet<_>>() {
            for queued in self.forge.queue(base)? {
                let pull = pulls.iter().find(|it| it.number == queued.pull);
                work.extend(pull.map(|it| (it, Some(queued))));
            }
        }
        work.extend(pulls.iter().map(|it| (it, None)));

        let (mut all, records) = (
            Vec::new(),
            self.fetch_records().map_err(|it| it.to_string()),
        );
        for (pull, queued) in work {
            let commit = queued.as_ref().map_or(&pull.head, |it| &it.commit);
            if is_in_scope(commit) {
                let unread =
                    |reason| Error::refused(reason, "run `bumpgate proof fetch` to see why");
                let published = self
                    .or_red(pull, commit, records.clone().map_err(unread))
                    .and_then(|()| self.publish_one(pull, queued.as_ref(), scope, wanted));
                all.push(kept(published, || format!("pull request {}", pull.number))?);
            }
        }
        if wanted.fixes
            && !matches!(scope, Scope::Pull(_))
            && let Some(run) = self
                .forge
                .scheduled_run()?
                .filter(|it| is_in_scope(&it.commit))
        {
            all.extend(self.publish_fixes(run)?);
        }
        Ok(all)
    }

    fn publish_one(
        &self,
        pull: &Pull,
        queued: Option<&Queued>,
        scope: Scope,
        wanted: Wanted,
    ) -> Result<Published, Error> {
        let commit = queued.map_or(&pull.head, |it| &it.commit);
        let left = |reason| {
            Ok(Published::Left {
                pull: pull.number,
                reason,
            })
        };
        let run = self.run_of(pull, commit)?;
        if let Some(run) = run.as_ref().filter(|it| it.phase == Phase::Running) {
            self.post_status(
                pull,
                commit,
                (State::Pending, "the checks are running"),
                &run.url,
            )?;
            return left("its checks are running");
        }
        // Our status would be a pipeline of its own there, and a green one would stand in for CI.
        if self.forge.kind() == Kind::Gitlab && run.is_none() && queued.is_none() {
            let description =
                "no verdict: no pipeline has run the job bumpgate:check on this commit";
            self.post_status(pull, commit, (State::Failure, description), &pull.url)?;
            return left("no pipeline has checked it");
        }
        let subject = queued.map_or_else(|| self.subject(pull), |it| self.queued_subject(pull, it));
        let subject = self.or_red(pull, commit, subject)?;
        let may_land = self
            .or_red(pull, commit, self.terms(&subject))?
            .automatic
            .is_on();
        let may_land = may_land && !subject.is_queued;
        if matches!(scope, Scope::Everything) && self.is_ordinary(&subject, run.as_ref())? {
            return left("it changes no dependency");
        }
        let judged = self.take(run).and_then(|taken| {
            let judged = self.judge_taken(subject, &taken)?;
            Ok((judged, taken))
        });
        let (mut judged, taken) = self.or_red(pull, commit, judged)?;
        let repair = taken
            .handover
            .as_ref()
            .ok()
            .and_then(|it| it.repair.as_ref());
        if let Some(patch) = repair.filter(|it| wanted.repairs && it.parent == pull.head.as_str()) {
            // If the push fails, the old head has its verdict all the same.
            self.post_verdict(&judged)?;
            let edited = self.edited_workflow(&judged.subject)?;
            match self.take_repair(&judged, patch, taken.handed(edited.as_ref())) {
                Ok(Ok(repaired)) => {
                    judged = self.judge_taken(repaired, &taken)?;
                    judged
                        .remarks
                        .push("bumpgate has pushed a repair".to_owned());
                }
                Ok(Err(reason)) => judged
                    .remarks
                    .push(format!("a repair was not taken: {reason}")),
                Err(error) => {
                    judged
                        .remarks
                        .push(format!("a repair could not be pushed: {error}"));
                    self.post_comment(&judged)?;
                    return Err(error);
                }
            }
        }
        self.conclude(judged, may_land)
    }

    fn conclude(&self, judged: Judged, may_land: bool) -> Result<Published, Error> {
        let (judged, fate) = if may_land && judged.checked.is_some() {
            let (judged, fate) = self.publish_and_land(judged)?;
            (judged, Some(fate))
        } else {
            self.deliver(&judged)?;
            (judged, None)
        };
        let judged = Box::new(judged);
        Ok(Published::Judged { judged, fate })
    }

    fn publish_fixes(&self, run: Run) -> Result<Vec<Published>, Error> {
        let taken = self.take(Some(run))?;
        let mut all = Vec::new();
        // A schedule that is not asked to fix leaves nothing, and its failure shows where it ran.
        for fix in taken.handover.iter().flat_map(|it| &it.fixes) {
            let sent = self
                .take_fix(fix, taken.handed(None))
                .and_then(|reception| {
                    if let Reception::Opened(pull) | Reception::Updated(pull) = &reception {
                        let judged = self
                            .subject(pull)
                            .and_then(|it| self.judge_taken(it, &taken));
                        self.deliver(&self.or_red(pull, &pull.head, judged)?)?;
                    }
                    let topic = fix.topic.clone();
                    Ok(Published::Proposed(Box::new(Proposed { topic, reception })))
                });
            all.push(kept(sent, || fix.topic.clone())?);
        }
        Ok(all)
    }

    fn run_of(&self, pull: &Pull, commit: &CommitId) -> Result<Option<Run>, Error> {
        let own = self.forge.run_for(commit, pull.number)?;
        let own = own.filter(|it| it.commit == *commit && it.trigger != Trigger::Schedule);
        if *commit != pull.head || own.as_ref().is_some_and(|it| it.phase != Phase::Died) {
            return Ok(own);
        }
        // A push with the workflow's own token starts no run, or one that waits for a person.
        let named = Marker::of(&*self.forge, pull)?.and_then(|it| it.run);
        let maker = named.map(|id| self.forge.run(id)).transpose()?.flatten();
        Ok(maker.filter(|it| it.commit != *commit).or(own))
    }

    fn take(&self, run: Option<Run>) -> Result<Taken, Error> {
        let name = run
            .as_ref()
            .map(|it| format!("run {}", it.id))
            .unwrap_or_default();
        let handover = match &run {
            None => Err("no run of bumpgate's job has checked this commit".to_owned()),
            Some(run) if run.phase != Phase::Succeeded => Err(format!(
                "{name}, which was to run the checks, failed or was cancelled"
            )),
            Some(run) => match self.forge.handover(run, handover::MAX_BYTES)? {
                Some(bytes) => Handover::parse(&bytes)
                    .map_err(|reason| format!("what {name} left cannot be read: {reason}")),
                None => Err(format!("{name} left no results, or they have expired")),
            },
        };
        Ok(Taken {
            run,
            name,
            handover,
        })
    }

    fn judge_taken(&self, subject: Subject, taken: &Taken) -> Result<Judged, Error> {
        let edited = self.edited_workflow(&subject)?;
        let judged = self.judge(
            subject,
            Manner::default(),
            Some(taken.handed(edited.as_ref())),
        )?;
        let run = taken.run.clone();
        Ok(Judged { run, ..judged })
    }

    fn edited_workflow(&self, subject: &Subject) -> Result<Option<RepoPath>, Error> {
        let comparison = self.comparison(subject)?;
        let head = self.repository.snapshot(&comparison.head)?;
        let changed = head.changed_since(&self.repository.snapshot(&comparison.merge_base)?);
        let own = runner_files(self.forge.kind(), &head);
        Ok(changed
            .into_iter()
            .find(|path| path.ancestors().any(|it| own.contains(&it))))
    }

    /// Any other verdict can change with the day, an advisory, a review or the policy.
    fn is_ordinary(&self, subject: &Subject, run: Option<&Run>) -> Result<bool, Error> {
        let url = run.map_or(&subject.pull.url, |it| &it.url);
        let status = self.board.status(subject.spot())?;
        Ok(status.is_some_and(|it| {
            (it.state, &*it.description) == (State::Success, NOT_APPLICABLE)
                && it.url.as_ref() == Some(url)
        }))
    }
}

/// Turns a failure into one line of the result, unless the rest of the work would meet it too.
fn kept(result: Result<Published, Error>, what: impl Fn() -> String) -> Result<Published, Error> {
    match result {
        Err(error) if !error.stops_all_work() => Ok(Published::Failed {
            what: what(),
            error,
        }),
        other => other,
    }
}
