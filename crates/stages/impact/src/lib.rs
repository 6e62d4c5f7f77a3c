//! The impact stage: which of the project's lines an update breaks. It runs no dependency code.
//!
//! `moves` picks the packages to look at, `releases` gets the files of both sides, and `study`
//! holds them against the project. Each module of `rules` turns a [`Study`] into findings.

mod leeway;
mod moves;
mod project;
mod releases;
mod rules;
mod siblings;
mod study;

use std::collections::BTreeMap;

use bumpgate_core::{Assessment, Ecosystem, Files, Finding, Progress, Status, counted};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::Diff;
use bumpgate_registries::Client;
use rayon::prelude::*;
use url::Url;

pub use crate::leeway::{Companion, Reading};
use crate::moves::Move;
use crate::project::Sources;
pub use crate::study::Study;

/// The name of this stage in coverage.
const CHECK: &str = "impact";

#[derive(Clone, Copy)]
pub struct Impact<'a> {
    pub diff: &'a Diff,
    /// Gives the package managers' settings.
    pub tip: &'a dyn Files,
    pub head: &'a dyn Files,
    pub home: &'a Home,
    pub network: Network,

    /// By ecosystem, in place of those that the package manager's settings give.
    pub registries: &'a BTreeMap<Ecosystem, Vec<Url>>,
    /// What the advisory stage found. An advisory that names functions is held against the uses.
    pub advisories: &'a [Finding],
    pub progress: &'a dyn Progress,
}

pub fn assess(stage: &Impact<'_>) -> Assessment {
    assess_each(stage, &|_| {})
}

/// The same, showing `inspect` both releases of each package while they are in memory.
pub fn assess_each(stage: &Impact<'_>, inspect: &(dyn Fn(&Study<'_>) + Sync)) -> Assessment {
    let mut assessment = Assessment::default();
    let unlocked = bumpgate_registries::unlocked(stage.diff);
    let diffs = stage.diff.lockfiles.iter().chain(&unlocked);
    let moves: Vec<_> = diffs
        .flat_map(|it| moves::of(it, stage.advisories, &mut assessment))
        .collect();
    let (sources, client) = (
        Sources::new(stage.head),
        Client::new(stage.home, stage.network),
    );
    let origins = releases::Origins::new(&client);
    let examine = |moved: &Move<'_>| {
        stage
            .progress
            .step(&format!("finding the uses of {}", moved.new.id.name));
        study::examine(stage, &origins, &sources, moved, |study| {
            inspect(study);
            rules::assess(stage, study)
        })
    };
    // A few at a time, since each holds two whole releases.
    let batches = moves.chunks(rayon::current_num_threads().min(4));
    let results = batches.flat_map(|batch| batch.par_iter().map(examine).collect::<Vec<_>>());
    let mut unused = BTreeMap::<_, usize>::new();
    for (moved, result) in moves.iter().zip(results) {
        match result {
            Ok(part) if part.coverage.is_empty() && part.findings.is_empty() => {
                *unused.entry(&moved.diff.path).or_default() += 1;
            }
            Ok(part) => absorb(&mut assessment, part),
            Err(Status::Gap { reason, .. }) if !moved.new.direct => {
                assessment.cover(CHECK, moved, Status::unavailable(reason));
            }
            Err(status) => assessment.cover(CHECK, moved, status),
        }
    }
    rules::fold_floors(&mut assessment.findings);
    for (file, count) in unused {
        let detail = format!(
            "{} that no source file imports",
            counted(count, "changed package")
        );
        assessment.cover(CHECK, file, Status::ran(detail));
    }
    if assessment.coverage.is_empty() {
        let reason = "no package with an API moves to another release";
        assessment.cover(CHECK, "this change", Status::not_applicable(reason));
    }
    assessment
}

/// Several files may pin one package, as workflows do an action. Each break is still one finding.
fn absorb(assessment: &mut Assessment, mut part: Assessment) {
    part.findings.retain(|finding| {
        let is_same = |it: &&mut Finding| {
            (it.rule, it.effect, &it.message, &it.package)
                == (
                    finding.rule,
                    finding.effect,
                    &finding.message,
                    &finding.package,
                )
        };
        let Some(earlier) = assessment.findings.iter_mut().find(is_same) else {
            return true;
        };
        earlier.locations.extend(finding.locations.iter().cloned());
        earlier.locations.sort();
        earlier.locations.dedup();
        false
    });
    part.coverage.retain(|it| !assessment.coverage.contains(it));
    assessment.merge(part);
}
