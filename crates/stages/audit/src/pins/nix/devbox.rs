//! A Devbox package's version, against its request and its store paths.

use bumpgate_core::Effect;
use bumpgate_lockfiles::{Lockfile, Package, Pin};

use super::Disagreement;

pub(super) fn check(package: &Package, lock: &Lockfile) -> Option<Disagreement> {
    let Pin::Version(version) = &package.pin else {
        return None;
    };
    let locks_it = |index: usize| std::ptr::eq(&raw const lock.packages[index], package);
    let request = lock
        .declared
        .iter()
        .find(|it| it.resolution.package().is_some_and(locks_it));
    // Anything else is `latest` or a range, which Devbox's own search resolves.
    let is_plain =
        |it: &&str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    if let Some(stated) = request.map(|it| it.range.as_str()).filter(is_plain)
        && !starts_with_version(version, stated)
    {
        return Some((
            Effect::Review,
            format!("is locked to {version}, but devbox.json asks for {stated}"),
        ));
    }
    // `store:HASH-NAME-VERSION`, and perhaps `-OUTPUT`.
    let names = package
        .hashes
        .iter()
        .filter_map(|it| Some(it.split_once('-')?.1));
    let has_version = |name: &&str| {
        let mut starts = name.match_indices('-').map(|it| &name[it.0 + 1..]);
        starts.any(|rest| starts_with_version(rest, version))
    };
    let other = names.into_iter().find(|it| !has_version(it))?;
    Some((
        Effect::Review,
        format!("is said to be {version}, but installs `{other}`"),
    ))
}

fn starts_with_version(text: &str, version: &str) -> bool {
    let rest = text.strip_prefix(version);
    rest.is_some_and(|it| !it.starts_with(|next: char| next.is_ascii_digit()))
}
