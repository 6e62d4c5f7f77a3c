//! An entry that nothing asks for, which some installers install all the same.

use bumpgate_core::{Ecosystem, Effect, Finding, Rule};
use bumpgate_lockfiles::{Lockfile, LockfileDiff, Package, Pin, Source};
use bumpgate_registries::{Manifest, Update};

use super::REGENERATE;
use crate::packages::Job;

/// The formats that record which package needs which.
const WITH_EDGES: [&str; 10] = [
    "package-lock",
    "pnpm",
    "yarn",
    "bun",
    "uv",
    "poetry",
    "pdm",
    "cargo",
    "bundler",
    "composer",
];

pub(crate) fn findings(diff: &LockfileDiff, jobs: &[Job<'_>]) -> Vec<Finding> {
    let has_edges = |it: &&Lockfile| {
        WITH_EDGES
            .iter()
            .any(|name| it.format.name.starts_with(name))
            && it.packages.iter().any(|it| it.direct)
    };
    let Some(head) = diff.head.as_ref().filter(has_edges) else {
        return Vec::new();
    };
    // Where the base has such entries too, the tool that writes the file may leave them.
    let was_tidy = || {
        diff.base
            .as_ref()
            .is_some_and(|base| (0..base.packages.len()).all(|it| is_needed(base, it)))
    };
    let judge = |job: &Job<'_>| {
        let index = head
            .packages
            .iter()
            .position(|it| std::ptr::eq(it, job.update.new))?;
        if job.update.old.is_some() && job.keeps_version() {
            return None;
        }
        let (effect, message) = if is_needed(head, index) {
            (
                Effect::Review,
                format!(
                    "is in the lockfile as a dependency of {}, which is not shown to ask for it",
                    false_parent(head, index, job, jobs)?
                ),
            )
        } else if was_tidy() {
            (
                Effect::Block,
                "is in the lockfile, and nothing depends on it".to_owned(),
            )
        } else {
            (
                job.update.old.is_none().then_some(Effect::Review)?,
                "is in the lockfile, and nothing depends on it".to_owned(),
            )
        };
        Some(job.sign(Finding::new(Rule::Unneeded, effect, message, REGENERATE)))
    };
    jobs.iter().filter_map(judge).collect()
}

fn is_needed(lockfile: &Lockfile, index: usize) -> bool {
    let is_root = |it: &Package| it.direct || matches!(it.source, Source::Path(_));
    let has_local_parent = || {
        lockfile
            .packages
            .iter()
            .any(|it| is_root(it) && it.dependencies.contains(&index))
    };
    is_root(&lockfile.packages[index]) || !lockfile.chain(index).is_empty() || has_local_parent()
}

/// npm's clients take a lockfile's edges on trust, so one can be written in to make an entry look needed.
fn false_parent<'a>(
    head: &'a Lockfile,
    index: usize,
    job: &Job<'_>,
    jobs: &[Job<'_>],
) -> Option<&'a str> {
    let package = &head.packages[index];
    if package.id.ecosystem != Ecosystem::Npm || package.direct || job.update.old.is_some() {
        return None;
    }
    let asks = |parent: &Package| {
        let is_published = matches!(
            (&parent.source, &parent.pin),
            (Source::Registry { .. }, Pin::Version(_))
        );
        let failed = |it: &Job<'_>| {
            it.update.new == parent && it.registries.stray(parent).is_ok_and(|it| it.is_some())
        };
        if !is_published || jobs.iter().any(failed) {
            return None;
        }
        let Ok(pair) = job.registries.fetch(&Update {
            old: None,
            new: parent,
        }) else {
            // An outage must not vouch for the edge. A parent that is audited has its own gap.
            return jobs
                .iter()
                .all(|it| it.update.new != parent)
                .then_some(false);
        };
        let release = pair.new;
        let manifest = Manifest::read(Ecosystem::Npm, &release.downloads.first()?.unpack().ok()?)?;
        Some(manifest.dependencies.iter().any(|it| it.id == package.id))
    };
    let parents: Vec<_> = head
        .packages
        .iter()
        .filter(|it| it.dependencies.contains(&index))
        .collect();
    parents
        .iter()
        .all(|it| asks(it) == Some(false))
        .then(|| Some(parents.first()?.id.name.as_str()))?
}
