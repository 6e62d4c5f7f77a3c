//! Tries each need's remedies in turn, with the batches of one round side by side.

use std::num::NonZeroUsize;

use bumpgate_core::{AdvisorySummary, counted};
use bumpgate_host::parallel;

use crate::attempt::{Made, NO_GAIN, attempt, branch_for};
use crate::batch::{Batch, Member};
use crate::error::Setback;
use crate::ladder::Ladder;
use crate::survey::Need;
use crate::{Error, Exposed, Fix, Judged, Outcome, Run, Unfixed};

/// Planning only waits for registries.
const PLANNERS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// How far one need has come.
struct Climb {
    /// The remedy to try next.
    rung: usize,
    reasons: Vec<String>,
    /// Its last remedy could not be tried.
    is_obstructed: bool,
    /// Set once a branch serves it.
    cleared: Option<Vec<AdvisorySummary>>,
}

pub(crate) fn run(run: &Run, needs: &[Need]) -> Result<Outcome, Error> {
    if !needs.is_empty() {
        let packages = counted(needs.len(), "package");
        (run.progress).step(&format!("choosing releases for {packages}"));
    }
    let ladders = parallel::map(needs, PLANNERS, |need| Ladder::of(run, need));
    let climb = |ladder: &Ladder| Climb {
        rung: 0,
        reasons: ladder.reasons.clone(),
        is_obstructed: false,
        cleared: None,
    };
    let mut climbs: Vec<_> = ladders.iter().map(climb).collect();
    let mut fixes = Vec::new();
    loop {
        let open = climbs
            .iter()
            .enumerate()
            .filter(|it| it.1.cleared.is_none());
        let batches = Batch::group(open.filter_map(|(index, climb)| {
            let (need, remedy) = (&needs[index], ladders[index].remedies.get(climb.rung)?);
            Some(Member {
                index,
                need,
                remedy,
            })
        }));
        if batches.is_empty() {
            break;
        }
        if run.options.dry_run {
            for batch in &batches {
                let expected = |it: &Member| (it.index, it.need.exposed(it.remedy.clears.clone()));
                let clears = batch.members.iter().map(expected).collect();
                record(run, batch, clears, None, &mut climbs, &mut fixes);
            }
            break;
        }
        let results = parallel::map(&batches, run.options.jobs, |batch| attempt(run, batch));
        for (batch, result) in batches.iter().zip(results) {
            let is_broken = matches!(result, Err(Setback::Broken(_)));
            let is_obstructed = matches!(result, Err(Setback::Obstructed(_)));
            let (failed, reason) = match result {
                Ok(Made { clears, judged }) => {
                    record(run, batch, clears, Some(judged), &mut climbs, &mut fixes);
                    let unserved = batch
                        .members
                        .iter()
                        .filter(|it| climbs[it.index].cleared.is_none());
                    (unserved.copied().collect(), NO_GAIN.to_owned())
                }
                Err(
                    Setback::Rejected(reason)
                    | Setback::Broken(reason)
                    | Setback::Obstructed(reason),
                ) => (batch.boldest(), reason),
                Err(Setback::Fatal(error)) => return Err(error),
            };
            for Member { index, .. } in failed {
                let next = ladders[index].remedies.get(climbs[index].rung + 1);
                climbs[index].is_obstructed = is_obstructed;
                if is_obstructed && next.is_some_and(|it| it.kind > batch.kind()) {
                    climbs[index].rung = ladders[index].remedies.len();
                }
                climbs[index].rung +=
                    1 + usize::from(is_broken && next.is_some_and(|it| it.is_retry));
                let kind = batch.kind().as_str();
                climbs[index]
                    .reasons
                    .push(format!("{} ({kind}): {reason}", batch.title()));
            }
        }
    }
    fixes.sort_by(|left: &Fix, right| left.branch.cmp(&right.branch));
    Ok(Outcome {
        target: run.target.to_owned(),
        base: run.tip.commit().to_string(),
        fixes,
        unfixed: needs
            .iter()
            .zip(climbs)
            .filter_map(|(need, climb)| unfixed(need, climb))
            .collect(),
        gaps: Vec::new(),
    })
}

fn record(
    run: &Run,
    batch: &Batch,
    clears: Vec<(usize, Exposed)>,
    judged: Option<Judged>,
    climbs: &mut [Climb],
    fixes: &mut Vec<Fix>,
) {
    let branch = branch_for(run, batch);
    // A later round can arrive at a branch that an earlier one made.
    let at = fixes
        .iter()
        .position(|it| it.branch == branch)
        .unwrap_or_else(|| {
            fixes.push(Fix {
                branch,
                topic: batch.topic(),
                subject: batch.message(&[]).lines().take(1).collect(),
                kind: batch.kind(),
                moves: batch.moves(),
                clears: Vec::new(),
                passed_over: Vec::new(),
                judged,
            });
            fixes.len() - 1
        });
    let fix = &mut fixes[at];
    for (index, exposed) in clears {
        let climb = &mut climbs[index];
        climb.cleared = Some(exposed.advisories.clone());
        for reason in &climb.reasons {
            if !fix.passed_over.contains(reason) {
                fix.passed_over.push(reason.clone());
            }
        }
        fix.clears.push(exposed);
    }
}

fn unfixed(need: &Need, climb: Climb) -> Option<Unfixed> {
    let Climb {
        rung,
        mut reasons,
        is_obstructed,
        cleared,
    } = climb;
    let mut left = need.advisories.clone();
    left.retain(|it| !cleared.iter().flatten().any(|gone| gone == it));
    if cleared.is_some() && left.is_empty() {
        return None;
    }
    if reasons.is_empty() {
        reasons.push(NO_GAIN.to_owned());
    }
    let name = &need.package.id.name;
    let next_step = match (rung, &need.exact) {
        (0, None) => {
            format!("read the advisories, and update or replace {name} by hand if they apply")
        }
        _ => "remove the cause and run again, or make the update by hand and run `bumpgate repair`"
            .to_owned(),
    };
    Some(Unfixed {
        exposed: need.exposed(left),
        reasons,
        is_obstructed,
        next_step,
    })
}
