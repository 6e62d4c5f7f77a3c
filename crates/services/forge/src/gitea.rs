//! Gitea and Forgejo, which have statuses but no queue, and whose runs are not used.

use bumpgate_host::git::CommitId;
use bumpgate_host::http::{Credential, Method};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::error::Absent;
use crate::github_like::{self, User, pulls, reviews, statuses};
use crate::merging::{self, Readiness, Standing};
use crate::rest::{Rest, Sha, escape};
use crate::{Check, Comment, Draft, Error, Forge, Kind, Merged, Pull, Queued, Route, Run, Status};

pub(crate) struct Gitea {
    pub(crate) rest: Rest,
}

impl Gitea {
    pub(crate) fn new(rest: Rest) -> Self {
        Self { rest }
    }

    fn is_assignable(&self, login: &str) -> Result<bool, Error> {
        let assignees: Vec<User> = self.rest.get("/assignees")?;
        Ok(assignees.iter().any(|it| it.login == login))
    }

    fn standing(&self, number: u64) -> Result<Standing, Error> {
        #[derive(Deserialize)]
        struct Detailed {
            #[serde(flatten)]
            listed: pulls::Listed,
            mergeable: bool,
            merge_base: String,
            merge_commit_sha: Option<Sha>,
        }
        let now: Detailed = self.rest.get(&format!("/pulls/{number}"))?;
        // Gitea's own count of how far a branch is behind lags after a push to the base.
        let is_behind = now.merge_base != now.listed.base.sha;
        let pull = now.listed.into_pull(Kind::Gitea)?;
        // Neither field tells a final no from an answer that is still being worked out.
        let readiness = if pull.is_draft {
            Readiness::Unready("it is a draft".to_owned())
        } else if is_behind {
            Readiness::Computing("the branch is behind its base".to_owned())
        } else if now.mergeable {
            Readiness::Ready
        } else {
            Readiness::Computing("it has a conflict, or is still being checked for one".to_owned())
        };
        Ok(Standing {
            state: pull.state,
            head: pull.head,
            base: pull.base,
            merged_as: now.merge_commit_sha.map(|it| it.0),
            readiness,
        })
    }
}

impl Forge for Gitea {
    github_like::shared_methods!();

    fn pulls_from(&self, branch: &str) -> Result<Vec<Pull>, Error> {
        pulls::from_branch(&self.rest, branch, "")
    }

    fn commands(&self, number: u64, word: &str) -> Result<Vec<Comment>, Error> {
        reviews::commands(&self.rest, (number, word), |login| {
            let may_write = reviews::may_write(&self.rest, login).if_visible()?;
            may_write.map_or_else(|| self.is_assignable(login), Ok)
        })
    }

    fn own_comments(&self, number: u64) -> Result<Vec<Comment>, Error> {
        reviews::own_comments(&self.rest, number, || self.rest.get("user"))
    }

    fn checks(&self, commit: &CommitId, _: Option<u64>) -> Result<Vec<Check>, Error> {
        // This order puts the oldest first, so a status that arrives meanwhile shifts no page.
        let path = format!("/commits/{commit}/statuses?sort=highestindex");
        let mut checks = statuses::latest(self.rest.list(&path)?);
        for check in &mut checks {
            check.label = without_event(&check.name).to_owned();
        }
        Ok(checks)
    }

    fn approvers(&self, pull: &Pull) -> Result<Vec<String>, Error> {
        let mut approvers = Vec::new();
        for (login, review) in reviews::approvals(&self.rest, pull)? {
            let may_write = match reviews::may_write(&self.rest, &login).if_visible()? {
                Some(may_write) => may_write,
                // Only an administrator may ask. A review is official if its author could write
                // then, or is on the branch's list of approvers; assignees have access now.
                None if review.official => self.is_assignable(&login)?,
                None => false,
            };
            approvers.extend(may_write.then_some(login));
        }
        Ok(approvers)
    }

    fn route(&self, base: &str, _: &str) -> Result<Route, Error> {
        #[derive(Deserialize)]
        struct Branch {
            protected: bool,
            enable_status_check: bool,
            status_check_contexts: Option<Vec<String>>,
            /// Empty unless this account administers the repository.
            effective_branch_protection_name: String,
        }
        #[derive(Deserialize)]
        struct Protection {
            block_on_outdated_branch: bool,
        }
        let repository: serde_json::Value = self.rest.get("")?;
        let branch: Branch = self.rest.get(&format!("/branches/{}", escape(base)))?;
        let required = branch
            .status_check_contexts
            .filter(|_| branch.enable_status_check);
        let by = |method: &str| Route::UpToDate {
            method: method.to_owned(),
            required: required.unwrap_or_default(),
        };
        if repository["allow_fast_forward_only_merge"] == true {
            return Ok(by("fast-forward-only"));
        }
        let rule = branch.effective_branch_protection_name;
        let protection: Option<Protection> = match &*rule {
            "" => None,
            name => self
                .rest
                .get(&format!("/branch_protections/{}", escape(name)))
                .if_visible()?,
        };
        let methods = [
            ("allow_merge_commits", "merge"),
            ("allow_squash_merge", "squash"),
            ("allow_rebase", "rebase"),
            ("allow_rebase_explicit", "rebase-merge"),
        ];
        let method = methods
            .iter()
            .find(|(setting, _)| repository[setting] == true);
        // It binds an administrator too, who passes a rule only by sending `force_merge`.
        let other_way = match (protection, method) {
            (Some(it), Some((_, method))) if it.block_on_outdated_branch => return Ok(by(method)),
            (None, _) if branch.protected => {
                "; this token cannot read whether the branch's protection blocks an outdated one"
            }
            _ => ", or protect the branch with \"Block merge if pull request is outdated\"",
        };
        let setting =
            "allow the merge style \"Fast-forward only\" in Settings > Repository > Pull Requests";
        Ok(Route::Unpinned {
            setting: format!("{setting}{other_way}"),
        })
    }

    fn merge(&self, pull: &Pull, route: &Route) -> Result<Merged, Error> {
        let Route::UpToDate { method, .. } = route else {
            return Err(Error::Unpinned);
        };
        let path = format!("/pulls/{}/merge", pull.number);
        let body = json!({"Do": method, "head_commit_id": pull.head.as_str()});
        let send = || self.rest.write(Method::POST, &path, body).map(|_| None);
        merging::merge(pull, || self.standing(pull.number), send)
    }

    fn queue(&self, _: &str) -> Result<Vec<Queued>, Error> {
        Ok(Vec::new())
    }

    fn run(&self, _: u64) -> Result<Option<Run>, Error> {
        Ok(None)
    }

    fn run_for(&self, _: &CommitId, _: u64) -> Result<Option<Run>, Error> {
        Ok(None)
    }

    fn scheduled_run(&self) -> Result<Option<Run>, Error> {
        Ok(None)
    }

    fn handover(&self, _: &Run, _: u64) -> Result<Option<Vec<u8>>, Error> {
        Ok(None)
    }
}

/// Actions names a job's status `workflow / job (event)`. A matrix also puts its values in brackets.
fn without_event(name: &str) -> &str {
    let is_event = |it: &str| {
        matches!(it, "push" | "release" | "schedule" | "workflow_dispatch")
            || it.starts_with("pull_request")
    };
    let parts = name.strip_suffix(')').and_then(|it| it.rsplit_once(" ("));
    parts
        .filter(|(_, event)| is_event(event))
        .map_or(name, |(label, _)| label)
}
