//! Audits each package that enters a lockfile.

mod archives;
mod examine;
mod pool;
mod standalone;
mod summary;

use std::collections::BTreeSet;

use bumpgate_core::{Assessment, Ecosystem, Location, PackageRef, Status};
use bumpgate_lockfiles::{Lockfile, LockfileDiff};
use bumpgate_registries::{Client, Project, Registries, is_unlocked, updates};

pub(crate) use self::archives::Reading;
pub(crate) use self::examine::{Examined, Job};
pub(crate) use self::pool::Pool;
pub use self::standalone::{Comparison, Standalone, compare_archives};
pub(crate) use self::summary::gap;
use crate::metadata::{Cooldown, new_dependency};
use crate::{Audit, CHECK, tampering};

/// The packages of one ecosystem in one file.
struct Group<'a> {
    diff: &'a LockfileDiff,
    head: &'a Lockfile,
    registries: Registries<'a>,
    ecosystem: Ecosystem,
}

pub(crate) fn assess(audit: &Audit<'_>, client: &Client) -> Assessment {
    let mut assessment = Assessment::default();
    let unlocked = bumpgate_registries::unlocked(audit.diff);
    let groups = groups(
        audit,
        client,
        audit.diff.lockfiles.iter().chain(&unlocked),
        &mut assessment,
    );
    let cooldown = Cooldown::read(audit.tip, audit.policy);
    let jobs: Vec<Vec<Job>> = groups.iter().map(|it| it.jobs(audit, &cooldown)).collect();
    let mut outcomes =
        examine::all(&jobs.iter().flatten().collect::<Vec<_>>(), audit.progress).into_iter();
    for (group, jobs) in groups.iter().zip(&jobs) {
        let mut examined: Vec<_> = outcomes.by_ref().take(jobs.len()).collect();
        new_dependency::assess(jobs, &mut examined);
        let mut part = summary::of(&group.diff.path, jobs, examined);
        part.findings
            .extend(tampering::unneeded::findings(group.diff, jobs));
        part.findings.extend(tampering::files::findings(
            audit,
            group.diff,
            &group.registries,
        ));
        summary::merge(&mut assessment, part);
    }
    if let Some(problem) = cooldown
        .problem
        .filter(|_| jobs.iter().any(|it| !it.is_empty()))
    {
        assessment.cover(CHECK, "the bot's cooldown", Status::unavailable(problem));
    }
    if audit.diff.lockfiles.is_empty() && unlocked.is_empty() {
        assessment.cover(
            CHECK,
            "this change",
            Status::not_applicable("no package enters a lockfile"),
        );
    }
    assessment
}

fn groups<'a>(
    audit: &Audit<'a>,
    client: &'a Client,
    diffs: impl Iterator<Item = &'a LockfileDiff>,
    assessment: &mut Assessment,
) -> Vec<Group<'a>> {
    let mut groups = Vec::new();
    for diff in diffs {
        let mut entering: BTreeSet<_> = updates(diff)
            .iter()
            .map(|it| it.1.new.id.ecosystem)
            .collect();
        if entering.is_empty() {
            assessment.cover(
                CHECK,
                &diff.path,
                Status::not_applicable("no package enters it"),
            );
        }
        entering.extend(tampering::files::has_addresses(diff).then_some(Ecosystem::Pypi));
        let Some(head) = &diff.head else {
            continue;
        };
        let project = Project {
            tip: audit.tip,
            lockfile: &diff.path,
            base: diff.base.as_ref(),
            registries: &audit.policy.registries,
        };
        for ecosystem in entering {
            if !Registries::exist_for(ecosystem) {
                // `pins` covers it.
                continue;
            }
            match Registries::configured(client, ecosystem, &project) {
                Ok(registries) => groups.push(Group {
                    diff,
                    head,
                    registries,
                    ecosystem,
                }),
                Err(error) => assessment.cover(
                    CHECK,
                    &diff.path,
                    Status::gap(error.to_string(), error.next_step()),
                ),
            }
        }
    }
    groups
}

impl<'a> Group<'a> {
    fn jobs(&'a self, audit: &Audit<'a>, cooldown: &Cooldown) -> Vec<Job<'a>> {
        let updates = updates(self.diff).into_iter();
        let ours = updates.filter(|it| it.1.new.id.ecosystem == self.ecosystem);
        let job = |(index, update): (usize, bumpgate_registries::Update<'a>)| {
            let package = update.new;
            let via = self.head.chain(index);
            // A fix cannot be had without what it directly needs.
            let is_urgent = |id: &bumpgate_core::PackageId| {
                *id == package.id
                    || (id.ecosystem == self.ecosystem && via.last() == Some(&id.name))
            };
            let change = self.diff.changes.iter().find(|it| {
                it.package == package.id && it.movement.to() == Some(package.pin.as_str())
            });
            let location = change.map_or_else(
                || Location::new(self.diff.path.clone(), package.line),
                |it| Location::new(it.file.clone(), it.line),
            );
            Job {
                update,
                registries: &self.registries,
                lockfiles: Some(self.diff),
                trees: Some([audit.base, audit.head]),
                location: Some(location),
                wait: cooldown.period(&self.diff.path, &update),
                urgent: audit.urgent.iter().any(is_urgent),
                now: audit.now,
                package: PackageRef {
                    id: package.id.clone(),
                    version: Some(package.pin.as_str().to_owned()),
                    via,
                },
            }
        };
        ours.map(job).collect()
    }
}
