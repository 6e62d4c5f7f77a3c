//! Reviews and comments.

use std::collections::BTreeMap;

use bumpgate_host::http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::User;
use crate::error::Absent;
use crate::model::starts_with_word;
use crate::rest::{Rest, escape};
use crate::{Comment, Error, Pull};

#[derive(Deserialize)]
pub(crate) struct Review {
    id: u64,
    user: Option<User>,
    state: String,
    commit_id: Option<String>,
    submitted_at: Option<Timestamp>,
    #[serde(default)]
    dismissed: bool,
    #[serde(default)]
    stale: bool,
    /// On Gitea: it counts towards the approvals that the branch requires.
    #[serde(default)]
    pub official: bool,
}

#[derive(Deserialize)]
struct Written {
    id: u64,
    user: Option<User>,
    #[serde(default)]
    body: String,
}

/// Each reviewer's last word, by login.
fn last_words(rest: &Rest, number: u64) -> Result<BTreeMap<String, Review>, Error> {
    let mut reviews: Vec<Review> = rest.list(&format!("/pulls/{number}/reviews"))?;
    reviews.retain(|it| {
        !matches!(
            &*it.state,
            "COMMENTED" | "COMMENT" | "PENDING" | "REQUEST_REVIEW"
        )
    });
    reviews.sort_by_key(|it| (it.submitted_at, it.id));
    let by_login = reviews
        .into_iter()
        .filter_map(|mut it| Some((it.user.take()?.login, it)));
    let mut latest = BTreeMap::new();
    latest.extend(by_login);
    Ok(latest)
}

pub(crate) fn is_contested(rest: &Rest, number: u64) -> Result<bool, Error> {
    Ok(last_words(rest, number)?.values().any(|review| {
        matches!(&*review.state, "CHANGES_REQUESTED" | "REQUEST_CHANGES") && !review.dismissed
    }))
}

/// The approvals of exactly the head that are their author's last word, by login.
pub(crate) fn approvals(rest: &Rest, pull: &Pull) -> Result<BTreeMap<String, Review>, Error> {
    if !rest.has_token() {
        return Ok(BTreeMap::new());
    }
    let mut latest = last_words(rest, pull.number)?;
    latest.retain(|login, review| {
        review.state == "APPROVED"
            && !(review.dismissed || review.stale)
            && review.commit_id.as_deref() == Some(pull.head.as_str())
            && !login.eq_ignore_ascii_case(&pull.author)
    });
    Ok(latest)
}

pub(crate) fn may_write(rest: &Rest, login: &str) -> Result<bool, Error> {
    #[derive(Deserialize)]
    struct Access {
        permission: String,
    }
    let path = format!("/collaborators/{}/permission", escape(login));
    let access: Option<Access> = rest.get(&path).if_found()?;
    Ok(access.is_some_and(|it| matches!(&*it.permission, "write" | "admin" | "owner")))
}

/// Oldest first.
fn comments(rest: &Rest, number: u64) -> Result<Vec<Written>, Error> {
    let mut comments: Vec<Written> = rest.list(&format!("/issues/{number}/comments"))?;
    comments.sort_by_key(|it| it.id);
    Ok(comments)
}

pub(crate) fn commands(
    rest: &Rest,
    (number, word): (u64, &str),
    may_write: impl Fn(&str) -> Result<bool, Error>,
) -> Result<Vec<Comment>, Error> {
    // Anyone can comment, so each account is asked about only once.
    let (mut commands, mut asked) = (Vec::new(), BTreeMap::new());
    for Written { id, user, body } in comments(rest, number)? {
        if let Some(User { login }) = user.filter(|_| starts_with_word(&body, word)) {
            let answer = (asked.get(&login).copied()).map_or_else(|| may_write(&login), Ok)?;
            asked.insert(login, answer);
            commands.extend(answer.then_some(Comment { id, body }));
        }
    }
    Ok(commands)
}

/// `account` is asked only when there is a token, and a comment that might be its own.
pub(crate) fn own_comments(
    rest: &Rest,
    number: u64,
    account: impl FnOnce() -> Result<User, Error>,
) -> Result<Vec<Comment>, Error> {
    let mut comments = comments(rest, number)?;
    if comments.is_empty() || !rest.has_token() {
        return Ok(Vec::new());
    }
    let account = account()?;
    comments.retain(|it| it.user.as_ref().is_some_and(|it| it.login == account.login));
    Ok(comments
        .into_iter()
        .map(|Written { id, body, .. }| Comment { id, body })
        .collect())
}

pub(crate) fn add_comment(rest: &Rest, number: u64, body: &str) -> Result<(), Error> {
    let path = format!("/issues/{number}/comments");
    rest.write(Method::POST, &path, json!({"body": body}))
        .map(drop)
}

pub(crate) fn edit_comment(rest: &Rest, id: u64, body: &str) -> Result<(), Error> {
    let path = format!("/issues/comments/{id}");
    rest.write(Method::PATCH, &path, json!({"body": body}))
        .map(drop)
}

pub(crate) fn remove_comment(rest: &Rest, id: u64) -> Result<(), Error> {
    let path = format!("/issues/comments/{id}");
    rest.write(Method::DELETE, &path, json!(null)).map(drop)
}
