//! Whether two entries for one version stand for the same bytes.

use bumpgate_core::Ecosystem;
use foldhash::HashSet;

use crate::{Package, Source};

/// Whether `new` can install something that none of the base's entries for its version could.
pub(super) fn is_other_content(old: &[&Package], new: &Package) -> bool {
    if old
        .iter()
        .any(|it| it.source == new.source && it.hashes == new.hashes)
    {
        return false;
    }
    let known: HashSet<_> = old.iter().flat_map(|package| &package.hashes).collect();
    let algorithms: HashSet<_> = known.iter().map(|hash| algorithm(hash)).collect();
    let is_known = |hash: &String| known.contains(hash);
    // Elsewhere a hash of another kind describes the same archive. In Python it may be a new one.
    let lists_archives = new.id.ecosystem == Ecosystem::Pypi && !known.is_empty();
    let is_comparable = |hash: &String| lists_archives || algorithms.contains(algorithm(hash));
    let has_new_hash = new
        .hashes
        .iter()
        .any(|it| is_comparable(it) && !is_known(it));
    let lost_hashes = new.hashes.is_empty() && old.iter().all(|it| !it.hashes.is_empty());
    let is_vouched_for = new.hashes.iter().any(is_known);
    let has_same_source = |old: &&Package| match (&old.source, &new.source) {
        // Package managers add and drop the address of their default registry freely.
        (Source::Registry { url: None }, Source::Registry { url: Some(_) }) => is_vouched_for,
        (Source::Registry { url: Some(_) }, Source::Registry { url: None }) => true,
        (before, after) => before == after,
    };
    has_new_hash || lost_hashes || !old.iter().any(has_same_source)
}

/// What a hash starts with: `sha512` in `sha512-…`, or nothing for bare digits.
fn algorithm(hash: &str) -> &str {
    hash.split_once(['-', ':', '/']).map_or("", |it| it.0)
}
