//! Merge requests, their notes and approvals, merging and trains.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{FORK, PROJECT, not_found, user};
use crate::hosting::call::{Call, Reply};
use crate::hosting::model::{Entry, Model, Proposal, time};
use crate::hosting::{Comment, Person, PullState};

pub(super) fn answer(model: &mut Model, call: &Call, path: &[&str]) -> Option<Reply> {
    let mut lines = ["body", "description"]
        .into_iter()
        .flat_map(|it| call.text(it).lines());
    if lines.any(|it| {
        ["/merge", "/approve", "/close"]
            .iter()
            .any(|action| it.replace('\r', "").starts_with(action))
    }) {
        // GitLab would carry it out, as the token's account.
        return None;
    }
    Some(match (&*call.method, path) {
        ("GET", ["merge_requests"]) => {
            let listed = model
                .proposals
                .iter()
                .rev()
                .map(|it| listed(model, it))
                .filter(|it| {
                    let has = |name: &str| call.admits(name, it[name].as_str().unwrap());
                    (has("state") || call.admits("state", "all")) && has("source_branch")
                });
            call.page(listed, model.longest_page)
        }
        ("POST", ["merge_requests"]) => {
            let fields = ["source_branch", "target_branch", "title", "description"];
            match model.open(Person::Bumpgate, fields.map(|it| call.text(it).trim_end())) {
                Some(proposal) => Reply::new(201, listed(model, &proposal)),
                None => Reply::new(
                    409,
                    json!({"message": ["Another open merge request already exists for this source branch"]}),
                ),
            }
        }
        ("GET", ["merge_trains", _]) => {
            let cars = model.queue.iter().map(|it| {
                let pipeline = it.built.as_ref().and_then(|(commit, _)| model.newest_pipeline(commit));
                json!({"merge_request": {"iid": it.pull}, "pipeline": pipeline.map(|it| model.pipeline_json(it))})
            });
            call.page(cars, model.longest_page)
        }
        ("POST", ["merge_trains", "merge_requests", number]) => {
            merge(model, call, &model.proposal(number)?)
        }
        (_, ["merge_requests", number, rest @ ..]) => match model.proposal(number) {
            Some(proposal) => answer_for(model, call, &proposal, rest)?,
            None => not_found(),
        },
        _ => return None,
    })
}

fn answer_for(model: &mut Model, call: &Call, proposal: &Proposal, path: &[&str]) -> Option<Reply> {
    // GitLab drops the white space at the end of a text.
    let (number, body) = (proposal.pull.number, call.text("body").trim_end());
    let reviews = || model.reviews.iter().filter(|it| it.pull == number);
    Some(match (&*call.method, path) {
        ("GET", []) => Reply::ok(detailed(model, call, proposal)),
        ("GET", ["reviewers"]) => {
            let last_words: BTreeMap<_, _> = reviews().map(|it| (it.who.login(), it)).collect();
            let reviewers = last_words.into_values().map(|it| {
                let state = if it.approves {
                    "approved"
                } else {
                    "requested_changes"
                };
                json!({"user": user(it.who), "state": state})
            });
            call.page(reviewers, model.longest_page)
        }
        ("PUT", []) if call.text("state_event") == "close" => {
            model.proposal_mut(number).pull.state = PullState::Closed;
            Reply::ok(listed(model, proposal))
        }
        ("PUT", []) => {
            let edited = model.proposal_mut(number);
            edited.pull.title = call.text("title").into();
            edited.pull.body = call.text("description").trim_end().into();
            let edited = edited.clone();
            Reply::ok(listed(model, &edited))
        }
        ("GET", ["notes"]) => {
            let recorded = reviews().map(|it| {
                let body = format!(
                    "{}approved this merge request",
                    if it.approves { "" } else { "un" }
                );
                note(
                    &Comment {
                        id: it.id,
                        author: it.who,
                        body,
                    },
                    true,
                )
            });
            let written = model
                .comments
                .iter()
                .filter(|it| it.0 == number)
                .map(|it| note(&it.1, false));
            let mut notes: Vec<_> = written.chain(recorded).collect();
            notes.sort_by_key(|it| it["id"].as_u64());
            if call.admits("sort", "desc") {
                notes.reverse();
            }
            call.page(notes.into_iter(), model.longest_page)
        }
        (_, ["notes", ..]) if body.chars().count() > 1_000_000 => {
            Reply::refusal(400, "Note is too long")
        }
        ("POST", ["notes"]) => Reply::new(
            201,
            note(&model.add_comment(number, Person::Bumpgate, body), false),
        ),
        ("PUT", ["notes", id]) => model
            .edit_comment(id, Some(body))
            .map_or_else(not_found, |it| Reply::ok(note(&it, false))),
        ("DELETE", ["notes", id]) => model
            .edit_comment(id, None)
            .map_or_else(not_found, |_| Reply::new(204, Value::Null)),
        // As on the free plan, an approval outlives a push.
        ("GET", ["approvals"]) => {
            let last = Person::ALL
                .into_iter()
                .filter_map(|who| reviews().rfind(|it| it.who == who));
            let standing = last
                .filter(|it| it.approves)
                .map(|it| json!({"user": user(it.who)}));
            Reply::ok(json!({"approved_by": standing.collect::<Value>()}))
        }
        ("GET", ["versions"]) => {
            let versions = proposal.versions.iter().rev();
            let versions = versions.map(
                |(head, id)| json!({"id": id, "head_commit_sha": head, "created_at": time(*id)}),
            );
            call.page(versions, model.longest_page)
        }
        ("GET", ["pipelines"]) => {
            let pipelines = model
                .pipelines
                .iter()
                .rev()
                .filter(|it| it.pull == Some(number) || it.reference == proposal.pull.branch);
            call.page(
                pipelines.map(|it| model.pipeline_json(it)),
                model.longest_page,
            )
        }
        ("PUT", ["merge"]) => merge(model, call, proposal),
        _ => return None,
    })
}

fn merge(model: &mut Model, call: &Call, proposal: &Proposal) -> Reply {
    let pull = &proposal.pull;
    if call.body.get("sha").is_some_and(|it| *it != *pull.head) {
        return Reply::refusal(409, "SHA does not match HEAD of source branch");
    }
    if merge_status(model, proposal) != "mergeable" {
        return Reply::refusal(405, "405 Method Not Allowed");
    }
    if call.method == "POST" {
        model.queue.push(Entry {
            pull: pull.number,
            built: None,
        });
        return Reply::new(201, json!([]));
    }
    let commit = if model.project()["merge_method"] == "ff" {
        pull.head.clone()
    } else {
        model.test_merge(proposal, false).unwrap()
    };
    model.land(pull.number, &commit);
    let merged = model.proposal_mut(pull.number).clone();
    Reply::ok(listed(model, &merged))
}

fn merge_status(model: &Model, proposal: &Proposal) -> &'static str {
    let project = model.project();
    let pipeline = model
        .head_pipeline(proposal)
        .map(|it| model.pipeline_status(it));
    let needs_tip = project["merge_method"] != "merge" && !model.rules.has_queue;
    match pipeline {
        _ if proposal.pull.state != PullState::Open => "not_open",
        _ if model.test_merge(proposal, false).is_none() => "conflict",
        _ if needs_tip && model.behind_by(proposal) > 0 => "need_rebase",
        _ if project["only_allow_merge_if_pipeline_succeeds"] == false => "mergeable",
        Some("success") => "mergeable",
        Some("running") => "ci_still_running",
        _ => "ci_must_pass",
    }
}

fn listed(model: &Model, proposal: &Proposal) -> Value {
    let pull = &proposal.pull;
    json!({
        "iid": pull.number,
        "state": match pull.state {
            PullState::Open => "opened",
            PullState::Closed => "closed",
            PullState::Merged => "merged",
        },
        "draft": pull.title.starts_with("Draft:"),
        "title": pull.title,
        "description": Some(&pull.body).filter(|it| !it.is_empty()),
        "author": user(pull.author),
        "source_branch": pull.branch,
        "target_branch": proposal.base,
        "source_project_id": if proposal.is_from_fork { FORK } else { PROJECT },
        "target_project_id": PROJECT,
        "sha": pull.head,
        "merge_commit_sha": proposal.merged_as.as_ref().filter(|it| **it != pull.head),
        "squash_commit_sha": null,
        "web_url": format!("{}/acme/team/app/-/merge_requests/{}", model.url, pull.number),
    })
}

fn detailed(model: &mut Model, call: &Call, proposal: &Proposal) -> Value {
    let mut request = listed(model, proposal);
    request["head_pipeline"] = json!(
        model
            .head_pipeline(proposal)
            .map(|it| model.pipeline_json(it))
    );
    request["detailed_merge_status"] = json!(if model.is_computing() {
        "checking"
    } else {
        merge_status(model, proposal)
    });
    if call.query.contains_key("include_diverged_commits_count") {
        request["diverged_commits_count"] = json!(model.behind_by(proposal));
    }
    request
}

fn note(note: &Comment, is_system: bool) -> Value {
    json!({
        "id": note.id,
        "body": note.body,
        "author": user(note.author),
        "system": is_system,
        "created_at": time(note.id),
    })
}
