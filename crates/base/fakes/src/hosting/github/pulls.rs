//! Pull requests, their comments and reviews, and merging.

use serde_json::{Value, json};

use super::{FORK, REPOSITORY, invalid, not_found};
use crate::hosting::call::{Call, Reply};
use crate::hosting::model::{Model, Proposal, time};
use crate::hosting::{Access, Comment, Person, PullState};

pub(super) fn answer(model: &mut Model, call: &Call, path: &[&str]) -> Option<Reply> {
    let body = call.text("body");
    if body.chars().count() > 65_536 {
        return Some(invalid("Body is too long (maximum is 65536 characters)"));
    }
    Some(match (&*call.method, path) {
        ("GET", ["pulls"]) => {
            let listed = model
                .proposals
                .iter()
                .rev()
                .map(|it| pull(model, it))
                .filter(|it| {
                    let state = call.query.get("state").map_or("open", String::as_str);
                    (state == "all" || it["state"] == state)
                        && call.admits("head", it["head"]["label"].as_str().unwrap())
                });
            call.page(listed, model.longest_page)
        }
        ("POST", ["pulls"]) => {
            match model.open(
                Person::Bumpgate,
                ["head", "base", "title", "body"].map(|it| call.text(it)),
            ) {
                Some(proposal) => Reply::new(201, pull(model, &proposal)),
                None => invalid("A pull request already exists, or a branch does not"),
            }
        }
        ("PATCH", ["issues", "comments", id]) => model
            .edit_comment(id, Some(body))
            .map_or_else(not_found, |it| Reply::ok(comment(model, &it))),
        ("DELETE", ["issues", "comments", id]) => model
            .edit_comment(id, None)
            .map_or_else(not_found, |_| Reply::new(204, Value::Null)),
        (_, [_, number, rest @ ..]) => match model.proposal(number) {
            Some(proposal) => answer_for(model, call, &proposal, rest)?,
            None => not_found(),
        },
        _ => return None,
    })
}

fn answer_for(model: &mut Model, call: &Call, proposal: &Proposal, path: &[&str]) -> Option<Reply> {
    let number = proposal.pull.number;
    Some(match (&*call.method, path) {
        ("GET", []) => Reply::ok(pull(model, proposal)),
        ("PATCH", []) if call.text("state") == "closed" => {
            model.proposal_mut(number).pull.state = PullState::Closed;
            Reply::ok(pull(model, proposal))
        }
        ("PATCH", []) => {
            let edited = model.proposal_mut(number);
            (edited.pull.title, edited.pull.body) =
                (call.text("title").into(), call.text("body").into());
            let edited = edited.clone();
            Reply::ok(pull(model, &edited))
        }
        ("GET", ["comments"]) => {
            let comments = model.comments.iter().filter(|it| it.0 == number);
            call.page(comments.map(|it| comment(model, &it.1)), model.longest_page)
        }
        ("POST", ["comments"]) => {
            let added = model.add_comment(number, Person::Bumpgate, call.text("body"));
            Reply::new(201, comment(model, &added))
        }
        ("GET", ["reviews"]) => {
            let reviews = model
                .reviews
                .iter()
                .filter(|it| it.pull == number)
                .map(|it| {
                    json!({
                        "id": it.id,
                        "user": {"login": model.login(it.who)},
                        "state": if it.approves { "APPROVED" } else { "CHANGES_REQUESTED" },
                        "commit_id": it.commit,
                        "submitted_at": time(it.id),
                    })
                });
            call.page(reviews, model.longest_page)
        }
        ("PUT", ["merge"]) => merge(model, call, proposal),
        _ => return None,
    })
}

/// As on GitHub, it merges past a check that is not required, and lets an administrator pass rules.
fn merge(model: &mut Model, call: &Call, proposal: &Proposal) -> Reply {
    let (pull, method) = (&proposal.pull, call.text("merge_method"));
    if call.body.get("sha").is_some_and(|it| *it != *pull.head) {
        return Reply::refusal(
            409,
            "Head branch was modified. Review and try the merge again.",
        );
    }
    let setting = if method == "merge" {
        "mergeCommitAllowed".into()
    } else {
        format!("{method}MergeAllowed")
    };
    if model.options.overrides.get(&setting) == Some(&json!(false)) {
        return Reply::refusal(405, "This merge method is not allowed on this repository.");
    }
    let may_bypass = model.access == Access::Administrator && model.options.classic != Some(true);
    let is_held =
        model.rules.has_queue || matches!(model.merge_state(proposal), "BEHIND" | "BLOCKED");
    if is_held && !may_bypass {
        return Reply::refusal(405, "Repository rule violations found");
    }
    let Some(commit) = model
        .test_merge(proposal, method != "merge")
        .filter(|_| pull.state == PullState::Open)
    else {
        return Reply::refusal(405, "Pull Request is not mergeable");
    };
    model.land(pull.number, &commit);
    Reply::ok(json!({"sha": commit, "merged": true, "message": "Pull Request successfully merged"}))
}

fn pull(model: &Model, proposal: &Proposal) -> Value {
    let pull = &proposal.pull;
    let (owner, repository) = if proposal.is_from_fork {
        ("outsider", FORK)
    } else {
        ("acme", REPOSITORY)
    };
    json!({
        "number": pull.number,
        "state": if pull.state == PullState::Open { "open" } else { "closed" },
        "merged_at": proposal.merged_as.as_ref().map(|_| time(0)),
        "draft": false,
        "title": pull.title,
        "body": Some(&pull.body).filter(|it| !it.is_empty()),
        "user": {"login": model.login(pull.author)},
        "base": {"ref": proposal.base, "sha": model.tip(&proposal.base), "repo": {"id": REPOSITORY}},
        "head": {
            "label": format!("{owner}:{}", pull.branch),
            "ref": pull.branch,
            "sha": pull.head,
            "repo": {"id": repository},
        },
        "html_url": format!("{}/acme/app/pull/{}", model.url, pull.number),
    })
}

fn comment(model: &Model, comment: &Comment) -> Value {
    json!({"id": comment.id, "user": {"login": model.login(comment.author)}, "body": comment.body})
}
