//! Has the agent make the next round, and commits what it may keep.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_acceptance::{Author, Patch};
use bumpgate_agent::Assignment;
use bumpgate_check::{Checked, Options, Stage, is_always_protected};
use bumpgate_core::{Edit, Edited, Files};
use bumpgate_host::git::CommitId;
use bumpgate_spec::is_spec;

use super::brief;
use super::round::Round;
use super::work::{Failure, Work};
use crate::Error;

impl Work<'_> {
    /// The inner error is why the agent cannot work at all, which costs no round.
    pub(super) fn build(
        &self,
        number: u32,
        earlier: Option<(&CommitId, &Failure)>,
    ) -> Result<Result<(CommitId, Round), String>, Error> {
        let start = self.start(earlier.filter(|it| it.1.keeps_work).map(|it| it.0))?;
        self.place
            .progress
            .step(&format!("building, round {number}"));
        let assignment = Assignment {
            checked: &start,
            brief: &brief::for_agent(
                self.spec,
                earlier.map(|it| it.1),
                start.head().tree() != start.base().tree(),
            ),
            places: &[],
        };
        let crew = self.yard.crew;
        let proposal = crew
            .agent
            .attempt(assignment, self.place.home, self.place.progress)?;
        bumpgate_host::interrupt::check()?;
        let kept = edits_of(&start)?;
        let edits = match proposal.edits {
            Err(it) if (it.is_final || it.is_outage) && proposal.question.is_none() => {
                return Ok(Err(it.reason));
            }
            Err(setback) => Err(setback.reason),
            Ok(new) => self.admit(&start, kept.iter().cloned().chain(new)),
        };
        let round = Round {
            number: Some(number),
            wants_review: crew.reviewer.is_some(),
            setback: edits.as_ref().err().cloned(),
            question: proposal.question,
        };
        let (edits, message) = (edits.unwrap_or(kept), round.message(self.spec));
        let commit = self
            .yard
            .repository
            .commit_edits(start.base(), &edits, &message)?;
        Ok(Ok((commit, round)))
    }

    /// The leave to run the code of `earlier`, or else of the target.
    fn start(&self, earlier: Option<&CommitId>) -> Result<Checked, Error> {
        let (repository, target) = (&self.yard.repository, self.target());
        let head = earlier.cloned().map_or_else(|| self.yard.tip(), Ok)?;
        let comparison = repository.compare(Some(&target), head.as_str())?;
        let options = Options {
            only: &[Stage::Advisories, Stage::Audit],
            ..Options::default()
        };
        let (request, place) = (self.request(&target, &head), &self.place);
        Ok(bumpgate_check::gate(
            repository.clone(),
            comparison,
            request,
            options,
            place.home,
            place.progress,
        )?)
    }

    /// All of the work against the merge base, or why it is refused. Of two edits, the later counts.
    fn admit(
        &self,
        start: &Checked,
        edits: impl Iterator<Item = Edit>,
    ) -> Result<Vec<Edit>, String> {
        let base = start.base();
        let by_path: BTreeMap<_, _> = edits.map(|it| (it.path.clone(), it)).collect();
        let mut edits: Vec<_> = by_path.into_values().collect();
        edits.retain(|it| base.read(&it.path).ok().as_ref() != Some(&it.content));
        let after = Edited::new(base, &edits);
        for Edit { path, .. } in &edits {
            if is_spec(base, path) || is_spec(&after, path) {
                return Err(format!("refused: {path}: the patch edits a spec"));
            }
        }
        let judged = bumpgate_acceptance::judge(Patch {
            files: base,
            points_elsewhere: &|path| base.points_elsewhere(path),
            edits: &edits,
            author: Author::Builder,
            update: &[],
            broken_names: &BTreeSet::new(),
            check_commands: &start.check_commands(),
            offered: None,
        });
        let mut refusals = judged.err().into_iter().flatten();
        let refusal = refusals.find(|it| {
            let path = &it.location.file;
            let is_asked_for = self.spec.names(path) && !is_always_protected(path);
            !(is_asked_for && ["edits-gate", "deletes-test"].contains(&it.kind))
        });
        match refusal {
            Some(refusal) => Err(format!("refused: {refusal}")),
            None if edits.is_empty() => Err("it left every file as the target has it".to_owned()),
            None => Ok(edits),
        }
    }
}

fn edits_of(checked: &Checked) -> Result<Vec<Edit>, Error> {
    let head = checked.head();
    let edits = head.changed_since(checked.base()).into_iter().map(|path| {
        let content = head.read(&path).map_err(std::io::Error::other)?;
        Ok(Edit { path, content })
    });
    edits.collect()
}
