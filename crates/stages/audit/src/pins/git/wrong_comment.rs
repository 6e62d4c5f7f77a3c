//! `lock/wrong-comment`: a commit is not the release that its comment says.

use bumpgate_core::{Effect, Finding, Rule};

use super::{Move, Resolved, short};
use crate::pins::tags::{Tags, numbers};

pub(super) fn check(moved: &Move<'_>) -> Option<Finding> {
    let (tags, new) = (&moved.upstream.tags, &moved.new);
    let comment = new.comment.filter(|_| is_wrong(new, tags))?;
    let commit = short(new.commit.as_str());
    let release = new.release(tags);
    // Dependabot leaves a comment alone once it is wrong, and the base has that fault already.
    let was_wrong = |old: &Resolved<'_>| old.comment == new.comment && is_wrong(old, tags);
    let effect = if release.is_some() && moved.old.as_ref().is_some_and(was_wrong) {
        Effect::Note
    } else {
        Effect::Review
    };
    let truth = match (&release, tags.meant_by(comment)) {
        (Some(release), _) => format!("{commit} is {release}"),
        (None, Some((tag, at))) => format!("{tag} is {}, not {commit}", short(at.as_str())),
        (None, None) => "the repository has no such tag".to_owned(),
    };
    let message = format!("is not what its comment says: {truth}");
    let next_step = format!("pin the commit of {comment}, or correct the comment");
    Some(Finding::new(Rule::WrongComment, effect, message, next_step))
}

fn is_wrong(pin: &Resolved<'_>, tags: &Tags) -> bool {
    let Some(comment) = pin.comment else {
        return false;
    };
    let meant = tags.meant_by(comment);
    match &meant {
        Some((_, commit)) if **commit == pin.commit => false,
        Some((tag, _)) if tags.is_exact(tag) => true,
        // `# v4` stays true of a release of 4 after the tag has moved on.
        _ => {
            let mut releases = tags.releases(&pin.commit).peekable();
            if releases.peek().is_none() {
                return meant.is_none() && tags.refs.branch(comment).is_none();
            }
            let series = numbers(comment);
            series.len() > 2 || !releases.any(|it| numbers(it).starts_with(&series))
        }
    }
}
