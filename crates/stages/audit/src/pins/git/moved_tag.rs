//! `lock/moved-tag`: a tag names another commit than it did.

use bumpgate_core::{Effect, Finding, Rule, counted};
use bumpgate_host::git::CommitId;

use super::{Move, Upstream, short};

/// A tag that is no longer where it was.
struct Moved {
    tag: String,
    was: String,
    now: CommitId,
    witness: Witness,
}

enum Witness {
    Memory(jiff::civil::Date),
    /// It could have been wrong all along.
    BaseComment,
}

/// `is_corroborated` says that the content gave something away too.
pub(super) fn check(moved: &Move<'_>, is_corroborated: bool) -> Option<Finding> {
    let (tags, new) = (&moved.upstream.tags, &moved.new);
    let all: Vec<_> = remembered(moved.upstream)
        .chain(by_comment(moved))
        .collect();
    let names = |name: Option<&str>, it: &Moved| {
        name.and_then(|name| tags.meant_by(name))
            .is_some_and(|tag| tag.0 == it.tag)
    };
    let old_name = moved.old.as_ref().and_then(|old| old.name.or(old.comment));
    let is_named = |it: &Moved| names(new.name.or(new.comment), it);
    let effect = |it: &Moved| match (tags.is_exact(&it.tag), &it.witness) {
        (true, _) if it.now == new.commit => Some(Effect::Block),
        (true, _) if !names(old_name, it) => None,
        (true, Witness::Memory(_)) => Some(Effect::Review),
        (true, Witness::BaseComment) if is_corroborated => Some(Effect::Review),
        (true, Witness::BaseComment) => Some(Effect::Note),
        (false, _) => (is_named(it) && it.now == new.commit).then_some(Effect::Note),
    };
    let judged = all.iter().rev().filter_map(|it| Some((effect(it)?, it)));
    let (effect, worst) = judged.max_by_key(|it| (it.0, is_named(it.1)))?;

    let (tag, was, now) = (&worst.tag, short(&worst.was), short(worst.now.as_str()));
    let when = match worst.witness {
        Witness::Memory(date) => format!("on {date}"),
        Witness::BaseComment => "by the base's comment".to_owned(),
    };
    let is_other = |it: &&Moved| it.tag != *tag && tags.is_exact(&it.tag);
    let others = match all.iter().filter(is_other).count() {
        count if count > 0 && tags.is_exact(tag) => {
            format!(", and {} moved too", counted(count, "other release"))
        }
        _ => String::new(),
    };
    let (start, next_step) = match effect {
        Effect::Block => (
            "takes a release that was rewritten",
            "do not run it: ask the maintainers why the tag moved, and keep the earlier commit",
        ),
        _ if tags.is_exact(tag) => (
            "replaces a release whose tag moved",
            "check that the repository was not taken over",
        ),
        _ => (
            "follows a floating tag",
            "nothing to do: such a tag moves with each release",
        ),
    };
    let message = format!("{start}: {tag} was {was} {when} and is {now} now{others}");
    Some(Finding::new(Rule::MovedTag, effect, message, next_step))
}

/// The commit that an exact tag had when it was first seen.
pub(super) fn first_seen(upstream: &Upstream, tag: &str) -> Option<CommitId> {
    let sighting = upstream.earlier.as_ref().ok()?.get(tag)?;
    CommitId::parse(&sighting.id).filter(|_| upstream.tags.is_exact(tag))
}

fn remembered(upstream: &Upstream) -> impl Iterator<Item = Moved> {
    upstream
        .earlier
        .iter()
        .flatten()
        .filter_map(|(tag, sighting)| {
            let now = upstream.tags.refs.tag(tag)?;
            (now.as_str() != sighting.id).then(|| Moved {
                tag: tag.clone(),
                was: sighting.id.clone(),
                now: now.clone(),
                witness: Witness::Memory(sighting.date),
            })
        })
}

fn by_comment(moved: &Move<'_>) -> Option<Moved> {
    let (tags, old) = (&moved.upstream.tags, moved.old.as_ref()?);
    let (tag, now) = tags.meant_by(old.comment?)?;
    // A commit that is another release only had a stale comment.
    let is_stale = tags.is_exact(&tag) && tags.releases(&old.commit).next().is_some();
    (*now != old.commit && !is_stale).then(|| Moved {
        tag,
        was: old.commit.to_string(),
        now: now.clone(),
        witness: Witness::BaseComment,
    })
}
