//! Pipelines, their jobs, and the statuses that join them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{FORK, PROJECT, not_found};
use crate::hosting::call::{Call, Reply};
use crate::hosting::model::{Model, Pipeline, Proposal};
use crate::hosting::runs::HANDOVER_FILE;
use crate::hosting::{NewRun, Outcome, Phase, Status, Trigger};

pub(super) fn answer(model: &mut Model, call: &Call, path: &[&str]) -> Option<Reply> {
    let own = || model.pipelines.iter().rev().filter(|it| !it.is_forks);
    let pipeline = |id: &str| own().find(|it| it.id.to_string() == id);
    let job = |id: &str| {
        own()
            .flat_map(|it| model.jobs(it))
            .find(|it| it["id"].as_u64() == id.parse().ok())
    };
    Some(match (&*call.method, path) {
        ("GET", ["pipelines"]) => {
            let listed = own()
                .filter(|it| call.admits("ref", &it.reference) && call.admits("source", it.source));
            call.page(listed.map(|it| model.pipeline_json(it)), 100)
        }
        ("GET", ["pipelines", id]) => {
            pipeline(id).map_or_else(not_found, |it| Reply::ok(model.pipeline_json(it)))
        }
        ("GET", ["pipelines", id, "jobs"]) => pipeline(id).map_or_else(not_found, |it| {
            call.page(unretried(model.jobs(it)), model.longest_page)
        }),
        ("GET", ["jobs", id]) => job(id).map_or_else(not_found, Reply::ok),
        ("GET", ["jobs", id, "artifacts", file]) => {
            let is_left = model
                .runs
                .iter()
                .any(|it| it.id.to_string() == *id && it.facts.handover.is_some());
            let found = job(id).filter(|_| is_left && *file == HANDOVER_FILE);
            found.map_or_else(not_found, |_| {
                Reply::redirect(302, format!("{}/{id}?signature=s", model.storage))
            })
        }
        ("GET", ["repository", "commits", sha, "statuses"]) => {
            let pipelines =
                own().filter(|it| it.sha == *sha && call.admits("pipeline_id", &it.id.to_string()));
            call.page(pipelines.flat_map(|it| model.rows(it)), model.longest_page)
        }
        ("POST", ["jobs", id, "play"]) => {
            let mut holds = model
                .pipelines
                .iter_mut()
                .filter(|it| !it.is_forks)
                .filter_map(|it| it.hold.as_mut());
            match holds.find(|(its, is_played)| its.to_string() == *id && !is_played) {
                Some((id, is_played)) => {
                    *is_played = true;
                    Reply::ok(json!({"id": id}))
                }
                None => Reply::refusal(400, "400 Bad request - Unplayable Job"),
            }
        }
        ("POST", ["statuses", sha]) => post_status(model, call, sha),
        _ => return None,
    })
}

fn post_status(model: &mut Model, call: &Call, sha: &str) -> Reply {
    let (name, state) = (call.text("name"), call.text("state"));
    let Some(outcome) = Outcome::parse(state).filter(|_| !matches!(state, "failure" | "error"))
    else {
        return Reply::new(400, json!({"error": "state does not have a valid value"}));
    };
    if ["description", "target_url"]
        .iter()
        .any(|it| call.text(it).chars().count() > 255)
    {
        return Reply::refusal(400, "is too long (maximum is 255 characters)");
    }
    let fits = |field: &str, value: Value| call.body.get(field).is_none_or(|it| *it == value);
    let matching = model.pipelines.iter().rfind(|it| {
        !it.is_forks
            && it.sha == sha
            && fits("pipeline_id", json!(it.id))
            && fits("ref", json!(it.reference))
    });
    let containing = model.try_git(&["branch", "--format=%(refname:short)", "--contains", sha]);
    let reference = call.body["ref"]
        .as_str()
        .or(containing.as_ref().and_then(|it| it.lines().next()));
    let pipeline = match (matching, reference) {
        (Some(pipeline), _) => pipeline.clone(),
        (None, Some(reference))
            if model.has_commit(sha) && call.body.get("pipeline_id").is_none() =>
        {
            model.start_pipeline(sha, reference, "external").clone()
        }
        (None, _) => {
            return Reply::refusal(404, "404 Pipeline for pipeline_id, sha and ref Not Found");
        }
    };
    let earlier = model
        .latest(|it| it.pipeline == Some(pipeline.id) && it.status.name == name)
        .pop();
    let pending = earlier
        .map(|it| it.status.clone())
        .filter(|it| it.outcome == Outcome::Pending);
    if pending.is_some() && outcome == Outcome::Pending {
        return Reply::refusal(400, "Cannot transition status via :enqueue from :pending");
    }
    // A pending status is updated in place, and keeps what the request leaves blank.
    let given = |field| Some(call.text(field).to_owned()).filter(|it| !it.is_empty());
    let (description, url) = pending
        .map(|it| (it.description, it.url))
        .unwrap_or_default();
    let status = Status {
        name: name.to_owned(),
        outcome,
        description: given("description").unwrap_or(description),
        url: given("target_url").or(url),
    };
    model.post(&pipeline.subject, Some(pipeline.id), status);
    Reply::new(201, json!({"name": name, "status": state}))
}

fn unretried(jobs: Vec<Value>) -> impl Iterator<Item = Value> {
    let mut latest = BTreeMap::new();
    latest.extend(jobs.into_iter().map(|it| (it["name"].to_string(), it)));
    latest.into_values()
}

impl Model {
    pub(in crate::hosting) fn start_pipeline(
        &mut self,
        sha: &str,
        reference: &str,
        source: &'static str,
    ) -> &mut Pipeline {
        let id = self.tick();
        let [sha, subject, reference] = [sha, sha, reference].map(str::to_owned);
        self.pipelines.push_mut(Pipeline {
            id,
            sha,
            subject,
            reference,
            source,
            pull: None,
            is_forks: false,
            hold: None,
        })
    }

    fn start_held_pipeline(&mut self, number: u64, sha: &str, flavour: &str) -> &mut Pipeline {
        let (hold, reference) = (
            self.tick(),
            format!("refs/merge-requests/{number}/{flavour}"),
        );
        self.bare.git(&["update-ref", &reference, sha]);
        let pipeline = self.start_pipeline(sha, &reference, "merge_request_event");
        (pipeline.pull, pipeline.hold) = (Some(number), Some((hold, false)));
        pipeline
    }

    /// A fork's runs in the fork's project.
    pub(in crate::hosting) fn start_request_pipeline(&mut self, number: u64) {
        let proposal = self.proposal_mut(number).clone();
        let is_merged = self.project()["merge_pipelines_enabled"] == true && !proposal.is_from_fork;
        let pipeline = match is_merged
            .then(|| self.test_merge(&proposal, false))
            .flatten()
        {
            Some(merge) => self.start_held_pipeline(number, &merge, "merge"),
            None => self.start_held_pipeline(number, &proposal.pull.head, "head"),
        };
        (pipeline.subject, pipeline.is_forks) = (proposal.pull.head, proposal.is_from_fork);
    }

    /// Gives its ref.
    pub(in crate::hosting) fn start_train_pipeline(&mut self, number: u64, commit: &str) -> String {
        self.start_held_pipeline(number, commit, "train")
            .reference
            .clone()
    }

    pub(in crate::hosting) fn newest_pipeline(&self, commit: &str) -> Option<&Pipeline> {
        self.pipelines
            .iter()
            .rfind(|it| it.subject == commit && !it.is_forks)
    }

    /// The one that a new job is in.
    pub(in crate::hosting) fn pipeline_of(&mut self, run: &NewRun) -> u64 {
        let source = match run.trigger {
            Trigger::Schedule => "schedule",
            Trigger::Manual => "web",
            Trigger::Push => "push",
            Trigger::Pull | Trigger::Review | Trigger::Queue => {
                let is_its = |it: &&Pipeline| {
                    it.subject == run.commit
                        && it
                            .pull
                            .is_some_and(|it| run.pull.is_none_or(|pull| it == pull))
                };
                return self.pipelines.iter().rfind(is_its).unwrap().id;
            }
        };
        self.start_pipeline(&run.commit, &run.branch, source).id
    }

    pub(super) fn head_pipeline(&self, proposal: &Proposal) -> Option<&Pipeline> {
        self.pipelines
            .iter()
            .rfind(|it| it.pull == Some(proposal.pull.number))
    }

    /// Oldest first, with those that were retried.
    fn jobs(&self, pipeline: &Pipeline) -> Vec<Value> {
        let hold = pipeline.hold.map(|(id, is_played)| {
            (
                id,
                "bumpgate:hold",
                if is_played { "success" } else { "manual" },
            )
        });
        let runs = self
            .runs
            .iter()
            .filter(|it| it.pipeline == Some(pipeline.id))
            .map(|run| {
                let own = if pipeline.pull.is_some() {
                    "bumpgate:check"
                } else {
                    "bumpgate:fix"
                };
                let status = match run.facts.phase {
                    Phase::Running => "running",
                    Phase::Succeeded => "success",
                    Phase::Failed => "failed",
                    Phase::Skipped => "skipped",
                };
                (run.id, run.facts.source.as_deref().unwrap_or(own), status)
            });
        let job = |(id, name, status): (u64, &str, &str)| {
            json!({
                "id": id,
                "name": name,
                "status": status,
                "allow_failure": false,
                "tag": false,
                "web_url": format!("{}/acme/team/app/-/jobs/{id}", self.url),
                "pipeline": {"id": pipeline.id},
            })
        };
        hold.into_iter().chain(runs).map(job).collect()
    }

    /// Its jobs and statuses, as the list of a commit's statuses has them.
    fn rows(&self, pipeline: &Pipeline) -> Vec<Value> {
        let statuses = self
            .latest(|it| it.pipeline == Some(pipeline.id))
            .into_iter()
            .map(|it| {
                json!({
                    "id": it.id,
                    "name": it.status.name,
                    "status": it.status.outcome.word().replace("failure", "failed"),
                    "description": Some(&it.status.description).filter(|it| !it.is_empty()),
                    "target_url": it.status.url,
                })
            });
        let mut rows: Vec<_> = unretried(self.jobs(pipeline)).chain(statuses).collect();
        for row in &mut rows {
            row["pipeline_id"] = json!(pipeline.id);
        }
        rows
    }

    pub(in crate::hosting) fn pipeline_status(&self, pipeline: &Pipeline) -> &'static str {
        let rows = self.rows(pipeline);
        let worst = ["running", "pending", "manual", "failed"]
            .into_iter()
            .find(|it| rows.iter().any(|row| row["status"] == *it));
        worst.map_or("success", |it| if it == "pending" { "running" } else { it })
    }

    pub(super) fn pipeline_json(&self, pipeline: &Pipeline) -> Value {
        json!({
            "id": pipeline.id,
            "project_id": if pipeline.is_forks { FORK } else { PROJECT },
            "sha": pipeline.sha,
            "ref": pipeline.reference,
            "source": pipeline.source,
            "yaml_errors": self.options.overrides.get("yaml_errors"),
            "status": self.pipeline_status(pipeline),
            "web_url": format!("{}/acme/team/app/-/pipelines/{}", self.url, pipeline.id),
        })
    }
}
