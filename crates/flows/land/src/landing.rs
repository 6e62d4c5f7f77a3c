//! `land`: judge each branch, prove a tree, and advance the target if nothing has moved since.

use std::collections::BTreeMap;
use std::rc::Rc;

use bumpgate_advisories::Advisories;
use bumpgate_check::Proved;
use bumpgate_core::{Assessment, Effect, Finding, Report, Revisions, Rule, Verdict, abridged};
use bumpgate_host::git::{CommitId, GitError, Repository};

use crate::batch::{Batch, Cut, Selection};
use crate::candidate::Candidate;
use crate::review::Reviews;
use crate::{Branch, Error, Landing, Outcome, Person, Place};

/// How often the target may move under one command.
const MAX_PROOFS: usize = 5;

/// Lands what it can of `branches` on `into`, or on the default branch. With no `person`, only
/// a `pass` lands.
pub fn land(
    place: &Place,
    branches: &[String],
    into: Option<&str>,
    person: Option<&dyn Person>,
) -> Result<Landing, Error> {
    let repository = Repository::discover(place.directory, place.network)?;
    let mut named = Vec::<(&str, CommitId)>::new();
    for name in branches {
        if named.iter().all(|it| it.0 != name) {
            named.push((name, commit_of(&repository, name)?));
        }
    }
    let target = match (into, named.first()) {
        (Some(name), _) => name.trim_start_matches("refs/heads/").to_owned(),
        (None, Some((_, commit))) => default_target(&repository, commit)?,
        (None, None) => return Err(GitError::NoDefaultBranch.into()),
    };
    let mut lander = Lander {
        place,
        repository,
        target,
        named,
        reviews: Reviews::new(person),
        moved: Vec::new(),
    };
    let mut proofs = 1;
    loop {
        let tip = lander.repository.branch_tip(&lander.target);
        let tip = tip.ok_or_else(|| Error::NoTarget(lander.target.clone()))?;
        match lander.attempt(&tip, proofs > MAX_PROOFS) {
            Ok(Some(landing)) => return Ok(landing),
            Ok(None) => place.progress.step("a branch moved: proving the others"),
            Err(Cut::TargetMoved) => {
                place.progress.step("the target moved: proving again");
                proofs += 1;
            }
            Err(Cut::Failed(error)) => return Err(error),
        }
    }
}

/// The local name of the default branch, for a change that ends in `head`.
pub fn default_target(repository: &Repository, head: &CommitId) -> Result<String, GitError> {
    let default = repository.default_branch(head)?;
    let prefixes = ["refs/heads/", "refs/remotes/origin/", "origin/"];
    let local = prefixes.iter().find_map(|it| default.strip_prefix(it));
    Ok(local.unwrap_or(&default).to_owned())
}

/// A branch comes before a tag of its name, which git would prefer.
fn commit_of(repository: &Repository, name: &str) -> Result<CommitId, GitError> {
    let local = repository.branch_tip(name);
    local.map_or_else(|| repository.resolve(name), Ok)
}

struct Lander<'a> {
    place: &'a Place<'a>,
    repository: Repository,
    target: String,
    /// Each branch as it was at the start.
    named: Vec<(&'a str, CommitId)>,
    reviews: Reviews<'a>,
    /// The indices of those that have since moved.
    moved: Vec<usize>,
}

type Outcomes = BTreeMap<usize, Outcome>;

impl<'a> Lander<'a> {
    /// `None` when a branch moved, so that the others must be proved without it.
    fn attempt(&mut self, tip: &CommitId, gives_up: bool) -> Result<Option<Landing>, Cut> {
        let obstacle = if gives_up {
            let message = format!("{} moved during each of {MAX_PROOFS} proofs", self.target);
            Some(stop(
                Rule::BranchMoved,
                message,
                "run again when it is quiet",
            ))
        } else {
            self.uncommitted()?
        };
        let target = match self
            .repository
            .resolve(&format!("refs/tags/{}", self.target))
        {
            Ok(_) => format!("refs/heads/{}", self.target),
            Err(_) => self.target.clone(),
        };
        let (candidates, mut outcomes) = self.judge_each(&target, tip, obstacle.as_ref())?;
        let mut batch = Batch {
            place: self.place,
            repository: &self.repository,
            target: &target,
            tip: Rc::new(self.repository.snapshot(tip)?),
            advisories: Advisories::open(self.place.home, self.place.network),
            reviews: &mut self.reviews,
        };
        let Selection {
            chosen,
            proved,
            left,
        } = batch.select(&candidates)?;
        outcomes.extend(left);

        let has_moved = |it: &&&Candidate| {
            commit_of(&self.repository, it.name).ok().as_ref() != Some(&it.commit)
        };
        let moved: Vec<_> = chosen.iter().filter(has_moved).map(|it| it.index).collect();
        if !moved.is_empty() {
            self.moved.extend(moved);
            return Ok(None);
        }
        let advanced = proved.as_ref().map(|it| self.advance(it, &chosen));
        let advanced = advanced.transpose()?;
        outcomes.extend(chosen.iter().map(|it| match &advanced {
            Some(Err(obstacle)) => (it.index, it.stopped(obstacle.clone())),
            _ => (it.index, Outcome::Landed(it.report.clone())),
        }));
        let branches = outcomes.into_iter().map(|(index, outcome)| Branch {
            name: self.named[index].0.to_owned(),
            commit: self.named[index].1.clone(),
            outcome,
        });
        Ok(Some(Landing {
            target: self.target.clone(),
            from: tip.clone(),
            to: advanced.and_then(Result::ok).zip(proved),
            branches: branches.collect(),
        }))
    }

    /// The branches that may join a batch, and what becomes of the others.
    fn judge_each(
        &mut self,
        target: &str,
        tip: &CommitId,
        obstacle: Option<&Assessment>,
    ) -> Result<(Vec<Candidate<'a>>, Outcomes), Error> {
        let (mut candidates, mut outcomes) = (Vec::new(), Outcomes::new());
        for (index, &(name, ref commit)) in self.named.iter().enumerate() {
            let stopped = |assessment| Outcome::Stopped {
                report: self.unread(tip, commit, assessment),
                with: Vec::new(),
            };
            let outcome = if self.moved.contains(&index) {
                let message = format!("{name} moved while it was being proved");
                stopped(stop(Rule::BranchMoved, message, "land it again"))
            } else if self.repository.is_ancestor(commit, tip) {
                Outcome::AlreadyThere
            } else if let Some(obstacle) = obstacle {
                stopped(obstacle.clone())
            } else if let Some(it) = Candidate::judge(self.place, target, index, (name, commit))? {
                let verdict = it.report.assessment.verdict();
                let is_review = verdict == Verdict::Review;
                if verdict == Verdict::Pass
                    || (is_review && self.reviews.accept(&[(name, commit)], &it.report))
                {
                    candidates.push(it);
                    continue;
                }
                it.stopped(it.report.assessment.clone())
            } else {
                Outcome::AlreadyThere
            };
            outcomes.insert(index, outcome);
        }
        Ok((candidates, outcomes))
    }

    /// The target's new commit, or what stands in its way.
    fn advance(
        &self,
        proved: &Proved,
        chosen: &[&Candidate],
    ) -> Result<Result<CommitId, Assessment>, Cut> {
        bumpgate_host::interrupt::check()?;
        if let Some(obstacle) = self.uncommitted()? {
            return Ok(Err(obstacle));
        }
        let names: Vec<_> = chosen.iter().map(|it| it.name).collect();
        let message = match names[..] {
            [only] => format!("Land {only}\n"),
            _ => format!("Land {} branches\n\n{}\n", names.len(), names.join("\n")),
        };
        let mut heads = Vec::new();
        for head in chosen.iter().map(|it| &it.commit) {
            heads.extend((!heads.contains(&head)).then_some(head));
        }
        let commit = proved.commit(&heads, &message)?;
        match commit.advance(&self.target) {
            Ok(()) => Ok(Ok(commit.id().clone())),
            Err(GitError::Moved(_)) => Err(Cut::TargetMoved),
            Err(error @ GitError::InTheWay { .. }) => Ok(Err(stop(
                Rule::Uncommitted,
                error.to_string(),
                error.remedy(),
            ))),
            Err(error) => Err(error.into()),
        }
    }

    fn uncommitted(&self) -> Result<Option<Assessment>, GitError> {
        let files = self.repository.uncommitted_on(&self.target)?;
        Ok((!files.is_empty()).then(|| {
            let which = abridged(&files, 1);
            let message = format!("{} has uncommitted changes to {which}", self.target);
            stop(
                Rule::Uncommitted,
                message,
                "commit or stash them, then run again",
            )
        }))
    }

    /// The report on a branch that was stopped before it was read.
    fn unread(&self, tip: &CommitId, head: &CommitId, assessment: Assessment) -> Report {
        let revisions = Revisions {
            target: self.target.clone(),
            base: tip.to_string(),
            head: head.to_string(),
        };
        Report::of_revisions(revisions, assessment)
    }
}

fn stop(rule: Rule, message: String, next_step: &str) -> Assessment {
    let mut assessment = Assessment::default();
    assessment.find(Finding::new(rule, Effect::Block, message, next_step));
    assessment
}
