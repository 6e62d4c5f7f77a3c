//! One package, from its lockfile entry to its findings.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use bumpgate_core::{Effect, Files, Finding, Location, PackageRef, Progress, Rule, counted};
use bumpgate_lockfiles::{LockfileDiff, Package, Source};
use bumpgate_registries::{Archive, Digest, Error, Fetched, Listing, Pair, Registries, Update};
use jiff::Timestamp;

use super::Pool;
use super::archives::Reading;
use crate::metadata::{self, Candidate, Period, Standing};
use crate::tampering::{hashes, sources};

const PROGRESS_STEP: usize = 25;

pub(crate) struct Job<'a> {
    pub(crate) update: Update<'a>,
    pub(crate) registries: &'a Registries<'a>,
    /// These three are `None` when two releases are compared outside any project.
    pub(crate) lockfiles: Option<&'a LockfileDiff>,
    /// The base and the head.
    pub(crate) trees: Option<[&'a dyn Files; 2]>,
    pub(crate) location: Option<Location>,
    pub(crate) package: PackageRef,
    pub(crate) wait: Period,
    pub(crate) urgent: bool,
    pub(crate) now: Timestamp,
}

#[derive(Default)]
pub(crate) struct Examined {
    /// Their messages have no subject yet.
    pub(crate) findings: Vec<Finding>,
    pub(crate) depth: Depth,
    /// Why the audit of this package is not whole.
    pub(crate) failure: Option<Error>,
    /// The signals that could not be had.
    pub(crate) unserved: BTreeSet<&'static str>,
    pub(crate) fetched: Fetched,
    pub(crate) reading: Reading,
}

/// How far a package was looked into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Depth {
    #[default]
    Nothing,
    /// The entry changed, and what it installs did not.
    SameContent,
    /// The project's own code, or a path outside the repository.
    Local,
    Unresolved,
    MetadataOnly,
    OtherPlatform,
    OtherPlatformUnserved,
    /// The release that it replaces is no longer served as the base locked it.
    PredecessorGone,
    Alone,
    Compared,
}

pub(super) fn all(jobs: &[&Job<'_>], progress: &dyn Progress) -> Vec<Examined> {
    let started = AtomicUsize::new(0);
    Pool::map(jobs, |pool, job| {
        let done = started.fetch_add(1, Ordering::Relaxed);
        if done.is_multiple_of(PROGRESS_STEP) {
            progress.step(&format!(
                "auditing {}",
                counted(
                    jobs.len() - done,
                    if done == 0 { "release" } else { "more release" }
                )
            ));
        }
        let mut examined = Examined::default();
        match examined.examine(job, pool) {
            Ok(()) => {}
            Err(Error::HashDiffers { .. })
                if examined
                    .findings
                    .iter()
                    .any(|it| it.rule == Rule::HashChanged) => {}
            Err(error @ Error::HashDiffers { .. }) => {
                let message = format!("is not what was recorded: {error}");
                examined.findings.push(Finding::new(
                    Rule::HashMismatch,
                    Effect::Block,
                    message,
                    error.next_step(),
                ));
            }
            // The diff stage holds such an update, and a manifest does not say what is the project's own.
            Err(Error::NotFound(_)) if job.lockfiles.is_some_and(super::is_unlocked) => {
                examined.depth = Depth::Unresolved;
            }
            Err(Error::NotFound(_))
                if job.registries.is_only_for_other_platforms(job.update.new) =>
            {
                examined.depth = Depth::OtherPlatformUnserved;
            }
            Err(error) => examined.failure = Some(error),
        }
        examined
    })
}

impl Job<'_> {
    pub(crate) fn keeps_version(&self) -> bool {
        self.update
            .old
            .is_some_and(|it| it.pin == self.update.new.pin)
    }

    fn keeps_content(&self) -> bool {
        let Update { old, new } = self.update;
        let [before, after] =
            [old.map_or(&[][..], |it| &it.hashes), &new.hashes].map(Digest::parse_all);
        let is_pinned_alike = if after.is_empty() {
            matches!(new.source, Source::Registry { .. })
                && old.is_some_and(|old| self.registries.same_source(old, new))
        } else {
            after.iter().all(|it| before.contains(it))
        };
        self.keeps_version() && is_pinned_alike
    }

    /// A path dependency's files, on one side of the update.
    fn local(&self, side: usize, package: &Package) -> Result<Option<Archive>, Error> {
        let (Source::Path(path), Some(trees), Some(lockfiles)) =
            (&package.source, self.trees, self.lockfiles)
        else {
            return Ok(None);
        };
        let inside = lockfiles
            .path
            .parent()
            .join(path)
            .filter(|it| *it != lockfiles.path.parent());
        let archive = inside
            .map(|it| Archive::in_tree(trees[side], &it))
            .transpose()?;
        Ok(archive.filter(|it| !it.paths().is_empty() || !it.defects.is_empty()))
    }
}

impl Examined {
    pub(crate) fn listing(&self) -> Option<&Listing> {
        self.fetched.listing.as_ref()
    }

    fn examine(&mut self, job: &Job<'_>, pool: &Pool) -> Result<(), Error> {
        let Update { old, new } = job.update;
        let ecosystem = new.id.ecosystem;
        self.findings.extend(hashes::in_entry(job));
        self.findings.extend(sources::in_entry(job));
        self.findings.extend(sources::stray(job)?);
        if job.keeps_content() {
            self.depth = Depth::SameContent;
            return Ok(());
        }
        if matches!(new.source, Source::Path(_)) {
            return pool.reading(|| self.examine_local(job));
        }

        let Pair {
            new: fetched,
            old: before,
        } = job.registries.fetch(&job.update)?;
        let before = match before.transpose() {
            // What the base locked is not this update's fault.
            Err(Error::NotFound(_) | Error::HashDiffers { .. } | Error::Unfetchable(_)) => None,
            other => other?,
        };
        self.findings.extend(hashes::unlisted(job, &fetched));
        self.findings
            .extend(sources::registry_changed(job, before.as_ref(), &fetched));
        let standing = fetched
            .listing
            .as_ref()
            .map(|it| Standing::of(&it.history, job.now));
        // Whoever published a bad release can also have deleted the one before it.
        let long_established = old.is_none() && standing == Some(Standing::Established);
        let mut reading =
            pool.reading(|| Reading::of(ecosystem, before.as_ref(), &fetched, long_established))?;
        self.findings.append(&mut reading.findings);
        self.depth = match (&before, old) {
            _ if fetched.downloads.is_empty() => unread_depth(&fetched)?,
            (Some(_), _) => Depth::Compared,
            (None, Some(_)) => Depth::PredecessorGone,
            (None, None) => Depth::Alone,
        };
        if let Some(listing) = &fetched.listing {
            let candidate = Candidate {
                job,
                listing,
                new: &fetched,
                old: before.as_ref(),
                reading: &reading,
            };
            let signals = metadata::assess(&candidate);
            self.findings.extend(signals.findings);
            (self.unserved, self.failure) = (signals.unserved, signals.failure);
        } else {
            self.findings.extend(metadata::of_manifests(&reading));
        }
        (self.fetched, self.reading) = (fetched, reading);
        Ok(())
    }

    fn examine_local(&mut self, job: &Job<'_>) -> Result<(), Error> {
        let Update { old, new } = job.update;
        self.depth = Depth::Local;
        if let Some(after) = job.local(1, new)? {
            let before = old.map(|it| job.local(0, it)).transpose()?.flatten();
            self.depth = if before.is_some() {
                Depth::Compared
            } else {
                Depth::Alone
            };
            self.reading
                .add(new.id.ecosystem, before.as_ref(), &after, false);
            self.findings.append(&mut self.reading.findings);
        }
        Ok(())
    }
}

fn unread_depth(fetched: &Fetched) -> Result<Depth, Error> {
    use bumpgate_core::Ecosystem::{Composer, Gem, Npm};
    match fetched.listing.as_ref().map(|it| it.ecosystem) {
        Some(Gem | Composer) => Ok(Depth::MetadataOnly),
        Some(Npm) => Ok(Depth::OtherPlatform),
        _ => Err(Error::Unfetchable(
            "the release has no archive of a kind that can be read".into(),
        )),
    }
}
