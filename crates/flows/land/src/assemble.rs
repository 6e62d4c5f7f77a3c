//! Merges branches into one commit that is still to be proved, for a target that only a forge
//! may move.

use std::rc::Rc;

use bumpgate_advisories::Advisories;
use bumpgate_core::Verdict;
use bumpgate_host::git::{CommitId, Repository};

use crate::batch::{Batch, Merged};
use crate::candidate::Candidate;
use crate::review::Reviews;
use crate::{Error, Outcome, Place};

/// Branches are given by their index. One that is in neither list clashes with a branch before it,
/// which may not land, so it is left for another turn.
#[derive(Debug, Default)]
pub struct Assembly {
    /// It has the tip and each of `joined` as parents. `None` if none joined.
    pub commit: Option<CommitId>,
    pub joined: Vec<usize>,
    pub left: Vec<(usize, Outcome)>,
}

/// Each branch is judged alone and must keep its purpose, as for [`crate::land`]. No check runs.
pub fn assemble(
    place: &Place,
    (target, tip): (&str, &CommitId),
    branches: &[(String, &CommitId)],
) -> Result<Assembly, Error> {
    let repository = Repository::discover(place.directory, place.network)?;
    let (mut assembly, mut candidates) = (Assembly::default(), Vec::new());
    for (index, (name, commit)) in branches.iter().enumerate() {
        let judged = if repository.is_ancestor(commit, tip) {
            None
        } else {
            Candidate::judge(place, tip.as_str(), index, (name, commit))?
        };
        match judged {
            Some(it) if it.report.assessment.verdict() == Verdict::Pass => candidates.push(it),
            Some(it) => (assembly.left).push((index, it.stopped(it.report.assessment.clone()))),
            None => assembly.left.push((index, Outcome::AlreadyThere)),
        }
    }
    let batch = Batch {
        place,
        repository: &repository,
        target,
        tip: Rc::new(repository.snapshot(tip)?),
        advisories: Advisories::open(place.home, place.network),
        reviews: &mut Reviews::new(None),
    };
    let mut merged = Merged {
        branches: Vec::new(),
        tree: Rc::clone(&batch.tip),
    };
    for candidate in &candidates {
        match batch.add(&merged, candidate)? {
            Ok(next) => merged = next,
            Err(it) if merged.branches.is_empty() => assembly.left.push((candidate.index, it)),
            Err(_) => {}
        }
    }
    if !merged.branches.is_empty() {
        let names: Vec<_> = merged.branches.iter().map(|it| it.name).collect();
        let mut parents = vec![tip];
        for head in merged.branches.iter().map(|it| &it.commit) {
            parents.extend((!parents.contains(&head)).then_some(head));
        }
        let message = format!("Land {}\n", names.join(", "));
        assembly.commit = Some(repository.commit_tree(merged.tree.tree(), &parents, &message)?);
        assembly.joined = merged.branches.iter().map(|it| it.index).collect();
    }
    Ok(assembly)
}
