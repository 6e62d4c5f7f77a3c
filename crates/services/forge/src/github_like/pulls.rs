//! Reading, opening and editing pull requests.

use std::cmp::Reverse;

use bumpgate_host::git::CommitId;
use bumpgate_host::http::Method;
use serde::Deserialize;
use serde_json::json;

use super::User;
use crate::rest::{Identified, Rest};
use crate::{Draft, Error, Kind, Pull, PullState};

#[derive(Deserialize)]
pub(crate) struct Listed {
    number: u64,
    state: String,
    merged_at: Option<String>,
    #[serde(default)]
    draft: bool,
    title: String,
    body: Option<String>,
    user: Option<User>,
    pub base: Side,
    pub head: Side,
    html_url: String,
}

#[derive(Deserialize)]
pub(crate) struct Side {
    #[serde(rename = "ref")]
    pub reference: String,
    label: Option<String>,
    /// Gitea leaves it empty once the commit is gone.
    pub sha: String,
    /// `None` for a fork that was deleted.
    pub repo: Option<Identified>,
}

impl Listed {
    /// Once a branch is deleted, Gitea has its name only in the label.
    fn branch(&self, kind: Kind) -> &str {
        match kind {
            Kind::Gitea => self.head.label.as_deref().unwrap_or_default(),
            _ => &self.head.reference,
        }
    }

    /// One that was pushed straight to Gitea's `refs/for/` has no branch here either.
    fn is_from_fork(&self, kind: Kind) -> bool {
        self.head.repo.is_none() || self.head.repo != self.base.repo || self.branch(kind).is_empty()
    }

    pub(crate) fn into_pull(self, kind: Kind) -> Result<Pull, Error> {
        let head = CommitId::parse(&self.head.sha).ok_or_else(|| Error::Unreadable {
            request: format!("a read of #{}", self.number),
            reason: "it has no head commit".to_owned(),
        })?;
        Ok(Pull {
            number: self.number,
            state: match (&*self.state, &self.merged_at) {
                (_, Some(_)) => PullState::Merged,
                ("open", None) => PullState::Open,
                (_, None) => PullState::Closed,
            },
            is_draft: self.draft,
            branch: self.branch(kind).to_owned(),
            is_from_fork: self.is_from_fork(kind),
            title: self.title,
            body: self.body.unwrap_or_default(),
            author: self.user.map(|it| it.login).unwrap_or_default(),
            base: self.base.reference,
            head,
            url: self.html_url,
        })
    }
}

pub(crate) fn read(rest: &Rest, number: u64) -> Result<Pull, Error> {
    rest.get::<Listed>(&format!("/pulls/{number}"))?
        .into_pull(rest.kind())
}

/// Gitea lists as `null` one that it cannot load.
fn list(rest: &Rest, query: &str, keep: impl Fn(&Listed) -> bool) -> Result<Vec<Pull>, Error> {
    let listed: Vec<Option<Listed>> = rest.list(&format!("/pulls?{query}"))?;
    let mut listed: Vec<_> = listed.into_iter().flatten().filter(keep).collect();
    listed.sort_by_key(|it| Reverse(it.number));
    listed.dedup_by_key(|it| it.number);
    listed
        .into_iter()
        .map(|it| it.into_pull(rest.kind()))
        .collect()
}

/// One with no head has nothing to judge, and must not hide the others.
pub(crate) fn open(rest: &Rest) -> Result<Vec<Pull>, Error> {
    list(rest, "state=open", |it| !it.head.sha.is_empty())
}

/// `filter` narrows the list where the forge can.
pub(crate) fn from_branch(rest: &Rest, branch: &str, filter: &str) -> Result<Vec<Pull>, Error> {
    list(rest, &format!("state=all{filter}"), |it| {
        it.branch(rest.kind()) == branch && !it.is_from_fork(rest.kind())
    })
}

pub(crate) fn create(rest: &Rest, branch: &str, base: &str, draft: &Draft) -> Result<Pull, Error> {
    let body = json!({"head": branch, "base": base, "title": draft.title, "body": draft.body});
    rest.write(Method::POST, "/pulls", body)?
        .json::<Listed>()?
        .into_pull(rest.kind())
}

pub(crate) fn edit(rest: &Rest, number: u64, draft: &Draft) -> Result<(), Error> {
    let body = json!({"title": draft.title, "body": draft.body});
    rest.write(Method::PATCH, &format!("/pulls/{number}"), body)
        .map(drop)
}

pub(crate) fn close(rest: &Rest, number: u64) -> Result<(), Error> {
    let body = json!({"state": "closed"});
    rest.write(Method::PATCH, &format!("/pulls/{number}"), body)
        .map(drop)
}
