//! The pull request's other checks. bumpgate merges past none, required or not.

use std::thread;
use std::time::{Duration, Instant};

use bumpgate_core::Rule;
use bumpgate_forge::{Kind, Route, State};
use globset::Glob;

use super::{Halt, is_batch, stop};
use crate::handover::message_of;
use crate::is_own_status;
use crate::subject::Subject;
use crate::{Desk, Error};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// How the statuses start that a bot writes on its own commits alone.
const NO_CI: [&str; 2] = ["bumpgate", "renovate/"];

enum Others {
    Passed,
    Awaited(String),
    Failed(String),
}

impl Desk<'_> {
    /// Until none is pending, one has failed, or the time is up.
    pub(super) fn wait_for_others(
        &self,
        subject: &Subject,
        route: &Route,
        patience: Duration,
    ) -> Result<(), Error> {
        let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
        while let Others::Awaited(name) = self.others(subject, route)?
            && let Some(left) = patience.checked_sub(start.elapsed())
        {
            self.place.progress.step(&format!("waiting for `{name}`"));
            thread::sleep(pause.min(left));
            bumpgate_host::interrupt::check()?;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        Ok(())
    }

    pub(super) fn others_have_passed(&self, subject: &Subject, route: &Route) -> Result<(), Halt> {
        match self.others(subject, route)? {
            Others::Passed => Ok(()),
            Others::Awaited(name) => Err(stop(
                Rule::NotReady,
                format!("the check `{name}` has not ended"),
                "land it again once it has",
            )),
            Others::Failed(name) => Err(stop(
                Rule::OtherCheck,
                format!("the check `{name}` has failed"),
                "make it pass, or merge it yourself",
            )),
        }
    }

    /// The checks of the commit that the head repairs, or of the heads that it joins in a batch.
    /// They may never start on a commit that bumpgate has pushed, and that must not read as having
    /// none.
    fn inherited(&self, subject: &Subject) -> Result<Vec<String>, Error> {
        let parents = || self.repository.commit(&subject.head).map(|it| it.parents);
        let sources = if is_batch(&subject.pull) {
            parents()?.into_iter().skip(1).collect()
        } else if bumpgate_repair::is_repair(&message_of(&self.repository, &subject.head)?) {
            parents()?
        } else {
            Vec::new()
        };
        let mut names = Vec::new();
        for commit in &sources {
            let theirs = self.forge.checks(commit, None)?.into_iter().filter(|it| {
                it.state != State::Skipped && !NO_CI.iter().any(|own| it.label.starts_with(own))
            });
            names.extend(theirs.map(|it| it.name));
        }
        Ok(names)
    }

    fn others(&self, subject: &Subject, route: &Route) -> Result<Others, Error> {
        let own = self.board.status_name(&subject.pull.base)?;
        let mut checks = self
            .forge
            .checks(&subject.head, Some(subject.pull.number))?;
        checks.retain(|it| !is_own_status(&it.name));
        let worst = checks.iter().max_by_key(|it| it.state);
        let required = match route {
            Route::Queue { required } | Route::UpToDate { required, .. } => &required[..],
            Route::Unpinned { .. } => &[],
        };
        let required = [required, &self.inherited(subject)?].concat();
        let has_reported = |wanted: &String| {
            let pattern = Glob::new(wanted)
                .ok()
                .filter(|_| self.forge.kind() == Kind::Gitea);
            let pattern = pattern.map(|it| it.compile_matcher());
            let mut names = checks.iter().map(|it| &it.name).chain([&own]);
            names.any(|name| name == wanted || pattern.as_ref().is_some_and(|it| it.is_match(name)))
        };
        Ok(
            match (worst, required.iter().find(|it| !has_reported(it))) {
                (Some(check), _) if check.state == State::Failure => {
                    Others::Failed(check.label.clone())
                }
                (Some(check), _) if check.state == State::Pending => {
                    Others::Awaited(check.label.clone())
                }
                (_, Some(missing)) => Others::Awaited(missing.clone()),
                _ => Others::Passed,
            },
        )
    }
}
