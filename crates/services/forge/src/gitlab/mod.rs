//! GitLab, where a pull request is a merge request and a status is a job in a pipeline.

mod approvals;
mod issues;
mod merge;
mod pipelines;
mod quick_actions;
mod runs;

use std::cmp::Reverse;

use bumpgate_host::git::CommitId;
use bumpgate_host::http::{Credential, Method};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use self::pipelines::Pipeline;
use self::quick_actions::{defuse, restore};
use crate::model::starts_with_word;
use crate::rest::{Identified, Rest, Sha, escape};
use crate::{
    Check, Comment, Draft, Error, Forge, Kind, Merged, Pull, PullState, Queued, Route, Run, Status,
};

pub(crate) struct Gitlab {
    rest: Rest,
}

#[derive(Deserialize)]
struct User {
    id: i64,
    username: String,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    state: String,
    #[serde(default)]
    draft: bool,
    title: String,
    description: Option<String>,
    author: Option<User>,
    source_branch: String,
    target_branch: String,
    source_project_id: Option<u64>,
    target_project_id: u64,
    /// `None` while its branch does not exist.
    sha: Option<Sha>,
    web_url: String,
    head_pipeline: Option<Pipeline>,
    detailed_merge_status: Option<String>,
    diverged_commits_count: Option<u64>,
    merge_commit_sha: Option<Sha>,
    squash_commit_sha: Option<Sha>,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    body: String,
    author: Identified,
    /// GitLab wrote it, to record what the author did.
    system: bool,
    created_at: Timestamp,
}

impl MergeRequest {
    fn read(rest: &Rest, number: u64) -> Result<Self, Error> {
        rest.get(&format!("/merge_requests/{number}"))
    }

    fn is_from_fork(&self) -> bool {
        self.source_project_id != Some(self.target_project_id)
    }

    fn into_pull(self) -> Result<Pull, Error> {
        let is_from_fork = self.is_from_fork();
        let head = self.sha.ok_or_else(|| Error::Unreadable {
            request: format!("a read of !{}", self.iid),
            reason: "it has no head commit".to_owned(),
        })?;
        Ok(Pull {
            number: self.iid,
            state: match &*self.state {
                "opened" | "locked" => PullState::Open,
                "merged" => PullState::Merged,
                _ => PullState::Closed,
            },
            is_draft: self.draft,
            title: self.title,
            body: restore(&self.description.unwrap_or_default()),
            author: self.author.map(|it| it.username).unwrap_or_default(),
            base: self.target_branch,
            branch: self.source_branch,
            is_from_fork,
            head: head.0,
            url: self.web_url,
        })
    }
}

fn notes(rest: &Rest, number: u64) -> Result<Vec<Note>, Error> {
    rest.list(&format!(
        "/merge_requests/{number}/notes?sort=asc&order_by=created_at"
    ))
}

impl Gitlab {
    pub(crate) fn new(rest: Rest) -> Self {
        Self { rest }
    }

    fn list(&self, query: &str) -> Result<Vec<Pull>, Error> {
        let mut listed: Vec<MergeRequest> = self.rest.list(&format!("/merge_requests?{query}"))?;
        listed.retain(|it| it.sha.is_some());
        listed.sort_by_key(|it| Reverse(it.iid));
        listed.dedup_by_key(|it| it.iid);
        listed.into_iter().map(MergeRequest::into_pull).collect()
    }
}

impl Forge for Gitlab {
    fn kind(&self) -> Kind {
        Kind::Gitlab
    }

    fn git_login(&self) -> Result<Option<(Url, Credential)>, Error> {
        self.rest.git_login()
    }

    fn default_branch(&self) -> Result<String, Error> {
        self.rest.default_branch()
    }

    fn pull(&self, number: u64) -> Result<Pull, Error> {
        MergeRequest::read(&self.rest, number)?.into_pull()
    }

    fn open_pulls(&self) -> Result<Vec<Pull>, Error> {
        self.list("state=opened")
    }

    fn pulls_from(&self, branch: &str) -> Result<Vec<Pull>, Error> {
        let mut pulls = self.list(&format!("state=all&source_branch={}", escape(branch)))?;
        pulls.retain(|it| it.branch == branch && !it.is_from_fork);
        Ok(pulls)
    }

    fn open_pull(&self, branch: &str, base: &str, draft: &Draft) -> Result<Pull, Error> {
        let body = json!({
            "source_branch": branch,
            "target_branch": base,
            "title": draft.title,
            "description": defuse(&draft.body),
        });
        let reply = self.rest.write(Method::POST, "/merge_requests", body)?;
        reply.json::<MergeRequest>()?.into_pull()
    }

    fn edit_pull(&self, number: u64, draft: &Draft) -> Result<(), Error> {
        let body = json!({"title": draft.title, "description": defuse(&draft.body)});
        self.rest
            .write(Method::PUT, &format!("/merge_requests/{number}"), body)
            .map(drop)
    }

    fn close_pull(&self, number: u64) -> Result<(), Error> {
        let body = json!({"state_event": "close"});
        self.rest
            .write(Method::PUT, &format!("/merge_requests/{number}"), body)
            .map(drop)
    }

    fn commands(&self, number: u64, word: &str) -> Result<Vec<Comment>, Error> {
        let mut commands = Vec::new();
        for note in notes(&self.rest, number)? {
            let Note { id, body, .. } = note;
            if !note.system
                && starts_with_word(&body, word)
                && approvals::may_write(&self.rest, note.author.id)?
            {
                commands.push(Comment { id, body });
            }
        }
        Ok(commands)
    }

    /// The merge status names only the first obstacle, so the reviewers are asked too.
    fn is_contested(&self, number: u64) -> Result<bool, Error> {
        #[derive(Deserialize)]
        struct Reviewer {
            state: String,
        }
        let path = format!("/merge_requests/{number}/reviewers");
        let reviewers: Vec<Reviewer> = self.rest.list(&path)?;
        let status = MergeRequest::read(&self.rest, number)?.detailed_merge_status;
        Ok(reviewers.iter().any(|it| it.state == "requested_changes")
            || matches!(
                status.as_deref(),
                Some("requested_changes" | "discussions_not_resolved")
            ))
    }

    fn own_comments(&self, number: u64) -> Result<Vec<Comment>, Error> {
        if !self.rest.has_token() {
            return Ok(Vec::new());
        }
        let account: Identified = self.rest.get("user")?;
        let own = notes(&self.rest, number)?
            .into_iter()
            .filter(|it| it.author == account && !it.system);
        Ok(own
            .map(|Note { id, body, .. }| Comment {
                id,
                body: restore(&body),
            })
            .collect())
    }

    fn add_comment(&self, number: u64, body: &str) -> Result<(), Error> {
        let path = format!("/merge_requests/{number}/notes");
        self.rest
            .write(Method::POST, &path, json!({"body": defuse(body)}))
            .map(drop)
    }

    fn edit_comment(&self, number: u64, id: u64, body: &str) -> Result<(), Error> {
        let path = format!("/merge_requests/{number}/notes/{id}");
        self.rest
            .write(Method::PUT, &path, json!({"body": defuse(body)}))
            .map(drop)
    }

    fn remove_comment(&self, number: u64, id: u64) -> Result<(), Error> {
        let path = format!("/merge_requests/{number}/notes/{id}");
        self.rest
            .write(Method::DELETE, &path, json!(null))
            .map(drop)
    }

    fn checks(&self, commit: &CommitId, pull: Option<u64>) -> Result<Vec<Check>, Error> {
        pipelines::checks(&self.rest, commit, pull)
    }

    fn set_status(
        &self,
        commit: &CommitId,
        pull: Option<u64>,
        status: &Status,
    ) -> Result<(), Error> {
        pipelines::set_status(&self.rest, commit, pull, status)
    }

    fn approvers(&self, pull: &Pull) -> Result<Vec<String>, Error> {
        approvals::approvers(&self.rest, pull)
    }

    fn route(&self, _: &str, own_check: &str) -> Result<Route, Error> {
        merge::route(&self.rest, own_check)
    }

    fn merge(&self, pull: &Pull, route: &Route) -> Result<Merged, Error> {
        merge::merge(&self.rest, pull, route)
    }

    fn queue(&self, base: &str) -> Result<Vec<Queued>, Error> {
        merge::train(&self.rest, base)
    }

    fn run(&self, id: u64) -> Result<Option<Run>, Error> {
        runs::by_id(&self.rest, id)
    }

    fn run_for(&self, commit: &CommitId, pull: u64) -> Result<Option<Run>, Error> {
        runs::for_commit(&self.rest, commit, pull)
    }

    fn scheduled_run(&self) -> Result<Option<Run>, Error> {
        runs::scheduled(&self.rest)
    }

    fn handover(&self, run: &Run, limit: u64) -> Result<Option<Vec<u8>>, Error> {
        runs::handover(&self.rest, run, limit)
    }
}
