//! Finds which of several branches can land together on one commit of the target.

use std::rc::Rc;

use bumpgate_advisories::Advisories;
use bumpgate_check::{Options, Proved};
use bumpgate_core::{Assessment, Effect, Finding, Report, Rule};
use bumpgate_host::git::{Repository, Snapshot};

use crate::bisect::first_failing;
use crate::candidate::Candidate;
use crate::combine::combine;
use crate::review::Reviews;
use crate::settle::Settler;
use crate::{Error, Outcome, Place, purpose};

pub(crate) struct Batch<'a, 'p> {
    pub(crate) place: &'a Place<'a>,
    pub(crate) repository: &'a Repository,
    /// A name that git takes for the target.
    pub(crate) target: &'a str,
    pub(crate) tip: Rc<Snapshot>,
    pub(crate) advisories: Advisories,
    pub(crate) reviews: &'a mut Reviews<'p>,
}

/// Why a search ends early.
pub(crate) enum Cut {
    TargetMoved,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Cut {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

#[derive(Default)]
pub(crate) struct Selection<'c> {
    pub(crate) chosen: Vec<&'c Candidate<'c>>,
    /// Of the tree with all of `chosen`.
    pub(crate) proved: Option<Proved>,
    /// What became of the others, by their index.
    pub(crate) left: Vec<(usize, Outcome)>,
}

/// The tip, with some branches merged in.
#[derive(Clone)]
pub(crate) struct Merged<'c> {
    pub(crate) branches: Vec<&'c Candidate<'c>>,
    pub(crate) tree: Rc<Snapshot>,
}

impl Batch<'_, '_> {
    /// Tries all at once. On a failure it keeps the branches before the first bad one, and goes
    /// on with those after it.
    pub(crate) fn select<'c>(&mut self, all: &'c [Candidate<'c>]) -> Result<Selection<'c>, Cut> {
        let mut pending: Vec<_> = all.iter().collect();
        let mut selection = Selection::default();
        let mut good = Merged {
            branches: Vec::new(),
            tree: Rc::clone(&self.tip),
        };
        let mut first_failed = false;
        loop {
            let (mut steps, mut misfits) = (Vec::<Merged>::new(), Vec::new());
            for &candidate in &pending {
                match self.add(steps.last().unwrap_or(&good), candidate)? {
                    Ok(step) => steps.push(step),
                    Err(outcome) => misfits.push((candidate.index, outcome)),
                }
            }
            let (passing, failure) = self.search(&steps, first_failed, &mut selection.proved)?;
            if let Some(last) = steps[..passing].last() {
                good = last.clone();
            }
            let Some(report) = failure else {
                selection.left.extend(misfits);
                selection.chosen = good.branches;
                return Ok(selection);
            };
            // A misfit gets another turn, since what it clashed with may be the bad one.
            let tried = &steps[passing].branches;
            pending.retain(|it| tried.iter().all(|tried| tried.index != it.index));
            let with = good.branches.iter().map(|it| it.name.to_owned()).collect();
            let bad = tried[good.branches.len()].index;
            selection
                .left
                .push((bad, Outcome::Stopped { report, with }));
            first_failed = passing == 0;
        }
    }

    /// How many steps pass, and the report of the next. Leaves the last one's proof in `proved`.
    ///
    /// Where the target itself is red, every branch fails. So after a branch that failed first
    /// in line, the next is tried by itself before all are.
    fn search(
        &mut self,
        steps: &[Merged],
        is_wary: bool,
        proved: &mut Option<Proved>,
    ) -> Result<(usize, Option<Report>), Cut> {
        let mut failure = None;
        let mut fails = |length: usize| {
            let result = self.prove(&steps[length - 1])?;
            let has_failed = result.is_err();
            match result {
                Ok(proof) => *proved = Some(proof),
                Err(report) => failure = Some(report),
            }
            Ok::<_, Cut>(has_failed)
        };
        let known = usize::from(is_wary && steps.len() > 1);
        let passing = if steps.is_empty() || (known == 1 && fails(1)?) {
            0
        } else if fails(steps.len())? {
            known + first_failing(steps.len() - known, None, |length| fails(known + length))?
        } else {
            steps.len()
        };
        Ok((passing, failure))
    }

    /// The next tree, if it can be made and serves each of its branches.
    pub(crate) fn add<'c>(
        &self,
        before: &Merged<'c>,
        candidate: &'c Candidate<'c>,
    ) -> Result<Result<Merged<'c>, Outcome>, Error> {
        let names = before.branches.iter().map(|it| it.name);
        let against = match names.collect::<Vec<_>>()[..] {
            [] => self.target.to_owned(),
            [only] => format!("{} or {only}", self.target),
            _ => format!("{} or a branch before it", self.target),
        };
        self.place
            .progress
            .step(&format!("merging {}", candidate.name));
        let settler = Settler {
            place: self.place,
            repository: self.repository,
            tip: &*self.tip,
        };
        let tree = match combine(&settler, &before.tree, &candidate.commit, &against)? {
            Ok(tree) => Rc::new(tree),
            Err(assessment) => return Ok(Err(candidate.stopped(assessment))),
        };
        let branches = [&before.branches[..], &[candidate]].concat();
        let purposes: Vec<_> = branches.iter().map(|it| &it.purpose).collect();
        let mut lost = purpose::lost_in(&*tree, &purposes, &self.advisories);
        if tree.tree() == self.tip.tree() && lost == Assessment::default() {
            if before.branches.is_empty() {
                return Ok(Err(Outcome::AlreadyThere));
            }
            let message = "it undoes all that the branches before it change";
            let next_step = "close whichever is outdated";
            lost.find(Finding::new(
                Rule::PurposeLost,
                Effect::Block,
                message,
                next_step,
            ));
        }
        Ok(if lost == Assessment::default() {
            Ok(Merged { branches, tree })
        } else {
            Err(candidate.stopped(lost))
        })
    }

    fn prove(&mut self, merged: &Merged) -> Result<Result<Proved, Report>, Cut> {
        let branches = merged.branches.iter().map(|it| (it.name, &it.commit));
        let branches: Vec<_> = branches.collect();
        let names: Vec<_> = branches.iter().map(|it| it.0).collect();
        self.place
            .progress
            .step(&format!("proving {}", names.join(", ")));
        // Without the branches' history: a message that is true of one branch, which has been
        // judged already, may be false of the batch.
        let (tip, tree) = (self.tip.commit(), merged.tree.tree());
        let commit = self.repository.commit_tree(tree, &[tip], "Merge")?;
        let heads: Vec<_> = branches.iter().map(|it| it.1).collect();
        let options = Options {
            merging: &heads,
            ..Options::default()
        };
        let checked = self.place.check(self.target, &commit, options);
        if self.repository.resolve(self.target)? != *tip {
            return Err(Cut::TargetMoved);
        }
        let checked = checked?;
        let mut report = checked.report.clone();
        let purposes = merged.branches.iter().map(|it| &it.purpose);
        let findings = &mut report.assessment.findings;
        let lost: Vec<_> = purposes.flat_map(|it| it.uncleared(findings)).collect();
        if !lost.is_empty() {
            findings.extend(lost);
            return Ok(Err(report));
        }
        match checked.prove(|report| self.reviews.accept(&branches, report)) {
            Ok(proved) if proved.tip() == tip => Ok(Ok(proved)),
            Ok(_) | Err(bumpgate_check::Unproved::Behind) => Err(Cut::TargetMoved),
            Err(_) => Ok(Err(report)),
        }
    }
}
