//! An approval names no commit here, so it counts only if it came after the head did.
//!
//! A project that resets approvals on a push is no exception: the reset runs later, and spares
//! a push that leaves the patch the same.

use jiff::Timestamp;
use serde::Deserialize;

use super::{User, notes};
use crate::error::Absent;
use crate::rest::{Rest, Sha};
use crate::{Error, Pull};

const DEVELOPER: u8 = 30;
const APPROVED: &str = "approved this merge request";

#[derive(Deserialize)]
struct Approvals {
    approved_by: Vec<Approval>,
}

#[derive(Deserialize)]
struct Approval {
    user: User,
    /// Older servers have the time only in a note.
    approved_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Version {
    id: u64,
    head_commit_sha: Option<Sha>,
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Member {
    access_level: u8,
    state: String,
}

pub(super) fn approvers(rest: &Rest, pull: &Pull) -> Result<Vec<String>, Error> {
    let path = format!("/merge_requests/{}", pull.number);
    if !rest.has_token() {
        return Ok(Vec::new());
    }
    let mut approvals = rest
        .get::<Approvals>(&format!("{path}/approvals"))?
        .approved_by;
    approvals.retain(|it| it.user.username != pull.author);
    if approvals.is_empty() {
        return Ok(Vec::new());
    }
    let needs_notes = approvals.iter().any(|it| it.approved_at.is_none());
    let notes = if needs_notes {
        notes(rest, pull.number)?
    } else {
        Vec::new()
    };

    // Read last, so that an approval of a later push cannot pass for one of this head.
    let mut versions: Vec<Version> = rest.list(&format!("{path}/versions"))?;
    versions.sort_by_key(|it| it.id);
    let is_head = |it: &&Version| {
        it.head_commit_sha
            .as_ref()
            .is_some_and(|it| it.0 == pull.head)
    };
    let Some(pushed) = versions.iter().rev().take_while(is_head).last() else {
        return Ok(Vec::new());
    };

    let mut approvers = Vec::new();
    for Approval { user, approved_at } in approvals {
        let noted = notes
            .iter()
            .filter(|it| it.system && it.author.id == user.id && it.body == APPROVED);
        let time = approved_at.or(noted.map(|it| it.created_at).max());
        if time.is_some_and(|it| it > pushed.created_at) {
            approvers.extend(may_write(rest, user.id)?.then_some(user.username));
        }
    }
    approvers.sort();
    Ok(approvers)
}

pub(super) fn may_write(rest: &Rest, user: i64) -> Result<bool, Error> {
    let member: Option<Member> = rest.get(&format!("/members/all/{user}")).if_found()?;
    Ok(member.is_some_and(|it| it.access_level >= DEVELOPER && it.state == "active"))
}
