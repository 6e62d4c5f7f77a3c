//! Audits what is pinned by a ref or a digest: actions, pre-commit hooks, images and Nix inputs.

mod arrival;
mod forge;
mod git;
mod image;
mod memory;
mod nix;
mod owner_changed;
mod tags;

use std::num::NonZeroUsize;

use bumpgate_advisories::Advisories;
use bumpgate_core::{Assessment, Ecosystem, Files, Status};
use bumpgate_host::parallel;
use bumpgate_lockfiles::{Diff, LockfileDiff};
use bumpgate_registries::Client;

use self::arrival::Arrival;
pub use self::forge::Forge;
use crate::CHECK;

/// The work is waiting for servers, so it takes more threads than there are cores.
const CONNECTIONS: NonZeroUsize = NonZeroUsize::new(8).unwrap();
/// How far to follow an action that uses an action.
const MAX_NESTING: usize = 4;

/// Where the facts about pins come from.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub forge: &'a Forge,
    pub registries: &'a Client,
    pub advisories: &'a Advisories,
}

/// Audits each pin that the update brings. `head` holds the update's files.
pub fn assess(diff: &Diff, head: &dyn Files, sources: Sources<'_>) -> Assessment {
    let mut assessment = Assessment::default();
    for file in &diff.lockfiles {
        cover_unaudited(file, &mut assessment);
        assessment.findings.extend(owner_changed::check(file));
        assessment.merge(nix::assess(file, head, sources.forge));
    }
    let mut arrivals = arrival::all(&diff.lockfiles);
    if !arrivals.is_empty() {
        let reason = "the dates in commits and images are their authors' to choose";
        assessment.cover(CHECK, "the age of pins", Status::unavailable(reason));
    }
    for _ in 0..=MAX_NESTING {
        let mut nested = Vec::new();
        for (found, uses) in parallel::map(&arrivals, CONNECTIONS, |it| audit(it, sources)) {
            assessment.merge(found);
            nested.extend(uses);
        }
        arrivals = arrival::merged(nested);
    }
    for arrival in arrivals {
        let reason = format!("it lies more than {MAX_NESTING} actions deep");
        let gap = Status::gap(reason, "read its change on the forge, then approve it");
        assessment.cover(CHECK, arrival, gap);
    }
    assessment
}

/// What one pin gives away, and the pins that it brings with it.
fn audit(arrival: &Arrival, sources: Sources<'_>) -> (Assessment, Vec<Arrival>) {
    let (mut assessment, mut nested) = (Assessment::default(), Vec::new());
    let status = match arrival.new.id.ecosystem {
        Ecosystem::Oci => image::audit(arrival, sources, &mut assessment),
        _ => git::audit(arrival, sources.forge, &mut assessment, &mut nested),
    };
    assessment.cover(CHECK, arrival, status);
    for finding in &mut assessment.findings {
        arrival.claim(finding);
    }
    (assessment, nested)
}

fn cover_unaudited(file: &LockfileDiff, assessment: &mut Assessment) {
    for change in file.changes.iter().filter(|it| it.movement.to().is_some()) {
        let reason = match change.package.ecosystem {
            Ecosystem::Helm => "charts are not audited, and only what they render is compared",
            Ecosystem::Toolchain => "toolchains are not downloaded, so only the version is known",
            _ => continue,
        };
        let subject = format!("{} in {}", change.package.name, file.path);
        assessment.cover(CHECK, subject, Status::unavailable(reason));
    }
}

/// As much of a commit or a digest as a person compares.
fn short(id: &str) -> &str {
    let start = id.find(':').map_or(0, |colon| colon + 1);
    let is_hash = id.len() >= start + 40 && id[start..].bytes().all(|it| it.is_ascii_hexdigit());
    if is_hash { &id[..start + 12] } else { id }
}
