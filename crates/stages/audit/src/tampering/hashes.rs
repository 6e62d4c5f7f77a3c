//! A hash that moved, vanished, or belongs to no published file.

use std::collections::BTreeSet;

use bumpgate_core::{Ecosystem, Effect, Finding, Rule};
use bumpgate_host::git::CommitId;
use bumpgate_lockfiles::{Package, Pin, Source};
use bumpgate_registries::{Digest, Fetched, Update};

use super::REGENERATE;
use crate::packages::Job;

pub(crate) fn in_entry(job: &Job<'_>) -> Option<Finding> {
    let Update { old, new } = job.update;
    if let Some(finding) = old
        .filter(|_| job.keeps_version())
        .and_then(|old| moved_commit(old, new))
    {
        return Some(finding);
    }
    let old = old.filter(|it| !it.hashes.is_empty())?;
    let is_registry = matches!(new.source, Source::Registry { .. });
    // Yarn Berry's checksums are its own, and no digest of the published archive.
    let is_yarn = job
        .lockfiles
        .is_some_and(|it| it.path.file_name() == "yarn.lock");
    let [had_digest, has_digest] = [old, new].map(|it| !Digest::parse_all(&it.hashes).is_empty());
    let is_lost = new.hashes.is_empty() || (had_digest && !has_digest && !is_yarn);
    // Go refuses to build what has no hash, and drops the hashes that it does not need.
    if is_lost && is_registry && new.id.ecosystem != Ecosystem::Golang {
        let effect = if job.keeps_version() {
            Effect::Block
        } else {
            Effect::Review
        };
        return Some(Finding::new(
            Rule::HashRemoved,
            effect,
            "has lost its hash, so any archive would be installed in its place",
            REGENERATE,
        ));
    }
    // The hash of a git dependency is of an archive that each machine packs for itself.
    let is_fixed = matches!(new.pin, Pin::Version(_))
        && (is_registry || (old.source == new.source && matches!(new.source, Source::Url(_))));
    if !job.keeps_version() || !is_fixed {
        return None;
    }
    let (before, after) = (by_kind(&old.hashes), by_kind(&new.hashes));
    let is_replaced = |kind: &String| {
        before.iter().any(|it| it.0 == *kind)
            && !after.iter().any(|it| it.0 == *kind && before.contains(it))
    };
    let (kind, hash) = after.iter().find(|it| is_replaced(&it.0))?;
    let was = &before.iter().find(|it| it.0 == *kind)?.1;
    let message = format!("keeps its version, and its hash changes from {was:.24}… to {hash:.24}…");
    Some(Finding::new(
        Rule::HashChanged,
        Effect::Block,
        message,
        REGENERATE,
    ))
}

/// Composer locks no hash, but an archive's address ends in the commit that it is made from.
fn moved_commit(old: &Package, new: &Package) -> Option<Finding> {
    let commit = |package: &Package| match &package.source {
        Source::Registry { url: Some(url) } if package.id.ecosystem == Ecosystem::Composer => {
            CommitId::parse(url.rsplit(['/', '=']).next()?)
        }
        _ => None,
    };
    let (was, now) = commit(old).zip(commit(new)).filter(|it| it.0 != it.1)?;
    let message = format!("keeps its version, and its commit changes from {was} to {now}");
    Some(Finding::new(
        Rule::HashChanged,
        Effect::Block,
        message,
        "find out who moved the tag, and why",
    ))
}

/// Only hashes of one kind can be compared: one algorithm, or one of Yarn's cache formats.
fn by_kind(hashes: &[String]) -> BTreeSet<(String, String)> {
    let pair = |text: &String| match Digest::parse(text) {
        Some(digest) => (format!("{:?}", digest.algorithm), digest.to_string()),
        None => (
            text.split_once(['/', ':']).map_or("", |it| it.0).to_owned(),
            text.clone(),
        ),
    };
    hashes.iter().map(pair).collect()
}

pub(crate) fn unlisted(job: &Job<'_>, fetched: &Fetched) -> Option<Finding> {
    let had = job
        .update
        .old
        .map(|it| Digest::parse_all(&it.hashes))
        .unwrap_or_default();
    let hash = fetched
        .unlisted_hashes
        .iter()
        .find(|it| !had.contains(it))?;
    let locked = Digest::parse_all(&job.update.new.hashes);
    let files = &fetched.listing.as_ref()?.release.artifacts;
    // With every real file still there, it may be of one that was deleted, or that another index has.
    let is_extra = !job.keeps_version()
        && files
            .iter()
            .all(|it| it.digests.iter().any(|it| locked.contains(it)));
    let message = format!("is locked to the hash {hash}, which no file of that release has");
    Some(Finding::new(
        Rule::HashMismatch,
        if is_extra {
            Effect::Review
        } else {
            Effect::Block
        },
        message,
        REGENERATE,
    ))
}
