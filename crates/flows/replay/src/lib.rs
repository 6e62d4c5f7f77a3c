//! What `check` would have said of the updates that a branch has already merged.

mod selection;

use std::num::NonZeroUsize;
use std::path::Path;

use bumpgate_check::{Error, Rehearsal};
use bumpgate_core::{Assessment, Progress, Replayed, Report, Revisions, Status};
use bumpgate_host::git::{Landed, Repository};
use bumpgate_host::{Home, Network, clock, interrupt, parallel};

#[derive(Clone, Copy, Debug)]
pub struct Replay<'a> {
    pub directory: &'a Path,
    /// `None` is the default branch.
    pub branch: Option<&'a str>,
    /// Parts of authors' names or addresses. Empty for the well-known bots.
    pub authors: &'a [String],
    pub count: NonZeroUsize,
    pub jobs: NonZeroUsize,
    pub network: Network,
}

/// Newest first.
pub fn replay(
    request: Replay,
    home: &Home,
    progress: &dyn Progress,
) -> Result<Vec<Replayed>, Error> {
    let repository = Repository::discover(request.directory, request.network)?;
    let branch = match request.branch {
        Some(branch) => branch.to_owned(),
        None => repository.default_branch(&repository.resolve("HEAD")?)?,
    };
    let tip = repository.resolve(&branch)?;
    let rehearsal = Rehearsal::new(&repository, &tip, &branch)?;
    let updates = selection::updates(&repository, &tip, &request)?;

    let numbered: Vec<_> = (1..).zip(&updates).collect();
    let all = parallel::map(&numbered, request.jobs, |&(number, update)| {
        interrupt::check()?;
        let progress = Numbered {
            prefix: format!("{number}/{} {:.8}", updates.len(), update.commit),
            progress,
        };
        let (base, head) = (update.before.as_str(), update.commit.as_str());
        let commits = selection::commits(&request, update);
        let report = match rehearsal.check(commits, update.time, home, &progress) {
            Ok(report) => report,
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => unjudged(&branch, base, head, &error),
        };
        Ok(replayed(update, report))
    });
    all.into_iter().collect()
}

fn replayed(update: &Landed, report: Report) -> Replayed {
    Replayed {
        date: clock::date_of(update.time).to_string(),
        title: update.title.clone(),
        report,
    }
}

/// One update that cannot be read does not cost the others their results.
fn unjudged(branch: &str, base: &str, head: &str, error: &Error) -> Report {
    let next_step = error.remedy().unwrap_or_else(|| "run again".to_owned());
    let mut assessment = Assessment::default();
    assessment.cover("replay", head, Status::gap(error.to_string(), next_step));
    let revisions = Revisions {
        target: branch.to_owned(),
        base: base.to_owned(),
        head: head.to_owned(),
    };
    Report::of_revisions(revisions, assessment)
}

struct Numbered<'a> {
    prefix: String,
    progress: &'a dyn Progress,
}

impl Progress for Numbered<'_> {
    fn step(&self, doing: &str) {
        self.progress.step(&format!("{}: {doing}", self.prefix));
    }
}
