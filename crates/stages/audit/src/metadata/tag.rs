//! A release that never passed through its repository.

use bumpgate_core::{Ecosystem, Rule};
use bumpgate_registries::git;

use super::{Candidate, Signals};

/// How many of the releases before it must have had tags, the predecessor aside.
const HABIT: usize = 3;

pub(super) fn check(candidate: &Candidate<'_>, signals: &mut Signals) {
    let Some(predecessor) = candidate.predecessor() else {
        return;
    };
    // Their versions are tags.
    if matches!(
        candidate.listing.ecosystem,
        Ecosystem::Golang | Ecosystem::Composer
    ) {
        return;
    }
    // The new release could name any repository.
    let named = candidate
        .reading
        .old
        .as_ref()
        .and_then(|it| git::repository(it.repository.as_ref()?));
    let listed = named.and_then(|url| Some((candidate.job.registries.tags(&url)?, url)));
    let Some((tags, repository)) = listed else {
        signals.unserved.insert("tag");
        return;
    };
    let name = candidate.job.package.id.name.as_str();
    let name = name.rsplit(['/', ':']).next().unwrap_or(name);
    // In a monorepo, a sibling's tag may carry the same number.
    let own: Vec<_> = prefixes(&tags, &predecessor.version)
        .filter(|it| is_plain(it) || it.contains(name))
        .collect();
    let is_tagged = |version| {
        prefixes(&tags, version).any(|it| {
            own.contains(&it)
                || it.contains(name)
                || (is_plain(it) && own.iter().any(|it| is_plain(it)))
        })
    };
    let earlier = candidate
        .earlier()
        .into_iter()
        .filter(|it| it.published < predecessor.published && !it.is_prerelease());
    let had_habit = !own.is_empty() && earlier.take(HABIT).all(|it| is_tagged(&it.version));
    if had_habit && !is_tagged(&candidate.release().version) {
        signals.hint(
            Rule::NoTag,
            format!("has no tag in {repository}, though earlier releases do"),
        );
    }
}

/// What stands before the version in each tag that ends with it.
fn prefixes<'a>(tags: &'a [String], version: &'a str) -> impl Iterator<Item = &'a str> {
    let prefixes = tags.iter().filter_map(move |it| it.strip_suffix(version));
    prefixes.filter(|it| {
        !it.trim_end_matches('.')
            .ends_with(|it: char| it.is_ascii_digit())
    })
}

fn is_plain(prefix: &str) -> bool {
    git::PLAIN_TAG_PREFIXES.contains(&prefix.trim_end_matches(['v', 'V', '.', '-', '_', '/']))
}
