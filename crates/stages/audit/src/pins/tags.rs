//! What a repository's tags say of its commits.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use bumpgate_core::Ecosystem;
use bumpgate_host::git::CommitId;
use bumpgate_host::git::remote::Refs;
use bumpgate_lockfiles::version::{self, Version};

pub(super) struct Tags {
    pub(super) refs: Refs,
    /// Those that name one release, and so should never move.
    exact: BTreeSet<String>,
}

impl Tags {
    pub(super) fn new(refs: Refs) -> Self {
        let names: BTreeSet<_> = refs.tags().map(|it| it.0).collect();
        let is_exact = |name: &&&str| match numbers(name).len() {
            0 | 1 => false,
            // `v4.2` follows its patch releases, where there are any.
            2 => {
                let series = format!("{name}.");
                let next = names.range(series.as_str()..).next();
                !next.is_some_and(|it| it.starts_with(&series))
            }
            _ => true,
        };
        let exact = names
            .iter()
            .filter(is_exact)
            .map(|&it| it.to_owned())
            .collect();
        Self { refs, exact }
    }

    pub(super) fn is_exact(&self, tag: &str) -> bool {
        self.exact.contains(tag)
    }

    /// The tag that a comment means, which may spell it with or without a `v`.
    pub(super) fn meant_by(&self, comment: &str) -> Option<(String, &CommitId)> {
        let other = comment
            .strip_prefix('v')
            .map_or_else(|| format!("v{comment}"), str::to_owned);
        let mut spellings = [comment.to_owned(), other].into_iter();
        spellings.find_map(|name| self.refs.tag(&name).map(|commit| (name, commit)))
    }

    /// The exact tags of a commit.
    pub(super) fn releases<'a>(&'a self, commit: &'a CommitId) -> impl Iterator<Item = &'a str> {
        let tags = self.refs.tags().filter(move |it| it.1 == commit);
        tags.map(|it| it.0).filter(|it| self.is_exact(it))
    }

    /// The release that a commit is: the one its comment names, if true, or else its lowest.
    pub(super) fn release(&self, commit: &CommitId, comment: Option<&str>) -> Option<String> {
        let meant = comment.and_then(|it| self.meant_by(it));
        let meant = meant.filter(|(name, at)| *at == commit && self.is_exact(name));
        let lowest = || {
            self.releases(commit)
                .reduce(|a, b| if is_below(b, a) { b } else { a })
        };
        meant.map(|it| it.0).or_else(|| lowest().map(str::to_owned))
    }
}

pub(super) fn is_below(tag: &str, other: &str) -> bool {
    version::compare(Ecosystem::Github, tag, other) == Some(Ordering::Less)
}

/// The numbers of a version: 1, 2 and 3 in `tool-v1.2.3-rc4`. None for a tag that is no version.
pub(super) fn numbers(tag: &str) -> Vec<&str> {
    if Version::parse(Ecosystem::Github, tag).is_none() {
        return Vec::new();
    }
    let rest = tag.trim_start_matches(|it: char| !it.is_ascii_digit());
    let release = rest
        .split(|it: char| !it.is_ascii_digit() && it != '.')
        .next();
    let parts = release.unwrap_or_default().split('.');
    parts.take_while(|it| !it.is_empty()).collect()
}
