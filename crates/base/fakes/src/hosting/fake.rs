//! The controls of a fake GitHub or GitLab.

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;
use tempfile::TempDir;

use super::model::{Flavour, Model, Review, Run};
use super::runs::{NewRun, Trigger, download};
use super::script::{Fault, Script, answer};
use super::{Comment, Hosting, Outcome, Person, Pull, PullState, Pusher, Status, github};
use crate::forge::Repo;
use crate::http::{Request, Server};

const TOKEN: &str = "fake-token-4c1d7e90b2";

/// What bumpgate's token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    User,
    /// Can read classic protection, and is on every bypass list.
    Administrator,
    /// Actions' own, or an App's: it is not a user.
    Installation,
    /// What Actions gives a fork's or Dependabot's run.
    ReadOnly,
}

/// Dropping it fails the test if a request or a reply broke the forge's schema.
pub struct Fake {
    model: Arc<Mutex<Model>>,
    script: Arc<Mutex<Script>>,
    server: Server,
    storage: Server,
    pusher: Pusher,
    _directory: TempDir,
}

impl Fake {
    /// `acme/app`, at an Enterprise Server's paths.
    pub fn github() -> Self {
        Self::start(Flavour::Github)
    }

    /// `acme/team/app`. Each head gets a merge request pipeline with an unplayed `bumpgate:hold`.
    pub fn gitlab() -> Self {
        Self::start(Flavour::Gitlab)
    }

    fn start(flavour: Flavour) -> Self {
        let directory = TempDir::new().unwrap();
        let bare = Repo(directory.path().to_owned());
        bare.git(&[
            "init",
            "--quiet",
            "--bare",
            "--initial-branch=main",
            "--template=",
        ]);
        bare.git(&["config", "uploadpack.allowAnySHA1InWant", "true"]);
        let model = Arc::new(Mutex::new(Model::new(flavour, bare, TOKEN)));
        let script = Arc::<Mutex<Script>>::default();
        let (served, scripted, stored) = (model.clone(), script.clone(), model.clone());
        let server = Server::start(move |it| answer(&served, &scripted, it).into_response());
        let storage = Server::start(move |it| download(&stored.lock().unwrap(), it));
        {
            let mut model = model.lock().unwrap();
            (model.url, model.storage) = (server.url(""), storage.url(""));
        }
        let pusher = Pusher::new(directory.path().to_str().unwrap().to_owned());
        Self {
            model,
            script,
            server,
            storage,
            pusher,
            _directory: directory,
        }
    }

    fn model(&self) -> MutexGuard<'_, Model> {
        let mut model = self.model.lock().unwrap();
        model.follow_pushes();
        model
    }

    /// What the API was asked since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        self.server.take_requests()
    }

    /// What the host that serves downloads was asked since the last call.
    pub fn take_downloads(&self) -> Vec<Request> {
        self.storage.take_requests()
    }

    pub fn set_access(&self, access: Access) {
        self.model().access = access;
    }

    /// [`Hosting::variables`] then has a GitHub App, whose tokens last for `seconds`.
    pub fn use_app(&self, seconds: i64) {
        let mut model = self.model();
        (model.access, model.app) = (Access::Installation, Some(github::App::new(seconds)));
    }

    pub fn set_fault(&self, fault: Option<Fault>) {
        self.script.lock().unwrap().fault = fault;
    }

    /// Runs once, when a request to merge or enqueue has arrived and is not yet looked at.
    pub fn before_merge(&self, hook: impl FnOnce() + Send + 'static) {
        self.script.lock().unwrap().before_merge = Some(Box::new(hook));
    }

    pub fn set_longest_page(&self, items: usize) {
        self.model().longest_page = items;
    }

    /// The next `times` that it is asked whether a pull request can merge, it does not know yet.
    pub fn compute_slowly(&self, times: u32) {
        self.model().computing = times;
    }

    /// Replaces a field of GitLab's project (or its pipelines' `yaml_errors`), or of
    /// the repository in GitHub's GraphQL.
    pub fn set_field(&self, name: &str, value: Value) {
        self.model()
            .options
            .overrides
            .insert(name.to_owned(), value);
    }

    /// On GitHub, [`Hosting::protect`] then means classic protection instead of a ruleset.
    pub fn use_classic_protection(&self, binds_administrators: bool) {
        self.model().options.classic = Some(binds_administrators);
    }

    /// On GitLab, the pipeline of each later head runs on a merge of it.
    pub fn use_merged_results(&self) {
        self.model().options.merged_results = true;
    }

    pub fn retarget(&self, number: u64, base: &str) {
        base.clone_into(&mut self.model().proposal_mut(number).base);
    }

    /// A merge queue or merge trains, on top of what [`Hosting::protect`] requires.
    pub fn use_queue(&self) {
        self.model().rules.has_queue = true;
    }

    /// The numbers of the pull requests in it.
    pub fn queued(&self) -> Vec<u64> {
        self.model().queue.iter().map(|it| it.pull).collect()
    }

    /// Merges a queued pull request onto what is ahead of it, and gives that commit.
    pub fn build_entry(&self, number: u64) -> String {
        let mut model = self.model();
        let place = model.queue.iter().position(|it| it.pull == number).unwrap();
        let ahead = model.queue[..place]
            .last()
            .map(|it| it.built.clone().unwrap().0);
        let parent = ahead.or(model.tip("main")).unwrap();
        let pull = model.proposal_mut(number).pull.clone();
        let commit = model.merge_onto(&parent, &pull, false).unwrap();
        let reference = match model.flavour {
            Flavour::Github => format!("refs/heads/gh-readonly-queue/main/pr-{number}-{parent}"),
            Flavour::Gitlab => model.start_train_pipeline(number, &commit),
        };
        model.bare.git(&["update-ref", &reference, &commit]);
        model.queue[place].built = Some((commit.clone(), parent));
        commit
    }

    /// Merges the first entry if its commit has passed what is required, and drops it otherwise.
    pub fn finish_entry(&self) -> bool {
        let mut model = self.model();
        let entry = model.queue.remove(0);
        let (commit, parent) = entry.built.unwrap();
        let has_passed = match model.flavour {
            Flavour::Github => model.has_required_statuses(&commit),
            Flavour::Gitlab => {
                model.pipeline_status(model.newest_pipeline(&commit).unwrap()) == "success"
            }
        };
        let is_merged = has_passed && model.tip("main") == Some(parent);
        if is_merged {
            model.land(entry.pull, &commit);
        }
        is_merged
    }

    /// Gives its id. On GitLab it is a job, and one that the same pipeline had counts as retried.
    pub fn add_run(&self, mut facts: NewRun) -> u64 {
        let mut model = self.model();
        let mut proposals = model.proposals.iter().rev();
        let found = proposals.find(|it| it.versions.iter().any(|(head, _)| *head == facts.commit));
        let is_of_pull = matches!(facts.trigger, Trigger::Pull | Trigger::Review);
        facts.pull = facts
            .pull
            .or(found.map(|it| it.pull.number))
            .filter(|_| is_of_pull);
        let pipeline = (model.flavour == Flavour::Gitlab).then(|| model.pipeline_of(&facts));
        let id = model.tick();
        model.runs.push(Run {
            id,
            pipeline,
            facts,
        });
        id
    }

    fn open_as(&self, author: Person, branch: &str, title: &str, body: &str) -> u64 {
        self.model()
            .open(author, [branch, "main", title, body])
            .unwrap()
            .pull
            .number
    }

    fn review(&self, pull: u64, who: Person, approves: bool) {
        let mut model = self.model();
        let Pull {
            author,
            head: commit,
            ..
        } = model.proposal_mut(pull).pull.clone();
        if who != author || model.flavour == Flavour::Gitlab {
            let id = model.tick();
            model.reviews.push(Review {
                id,
                pull,
                who,
                approves,
                commit,
            });
        }
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        let violations = &self.script.lock().unwrap().violations;
        if std::thread::panicking() {
            let _ = writeln!(std::io::stderr(), "violations: {violations:#?}");
        } else {
            assert!(violations.is_empty(), "{violations:#?}");
        }
    }
}

impl Hosting for Fake {
    fn variables(&self) -> Vec<(&'static str, String)> {
        let model = self.model();
        let url = model.url.clone();
        match (model.flavour, &model.app) {
            (Flavour::Gitlab, _) => vec![("CI_SERVER_URL", url), ("GITLAB_TOKEN", self.token())],
            (Flavour::Github, None) => {
                vec![("GITHUB_SERVER_URL", url), ("GITHUB_TOKEN", self.token())]
            }
            (Flavour::Github, Some(app)) => vec![
                ("GITHUB_SERVER_URL", url),
                ("GITHUB_APP_ID", github::App::ID.to_owned()),
                ("GITHUB_APP_PRIVATE_KEY", app.private_key.clone()),
            ],
        }
    }

    fn token(&self) -> String {
        TOKEN.to_owned()
    }

    fn remote(&self) -> String {
        self.server.url(match self.model().flavour {
            Flavour::Github => "/acme/app.git",
            Flavour::Gitlab => "/acme/team/app.git",
        })
    }

    fn git_config(&self) -> Vec<(String, String)> {
        vec![(
            format!("url.{}.insteadOf", self.pusher.url()),
            self.remote(),
        )]
    }

    fn pusher(&self) -> Pusher {
        self.pusher.clone()
    }

    fn open(&self, branch: &str, title: &str, body: &str) -> u64 {
        self.open_as(Person::Author, branch, title, body)
    }

    fn open_from_fork(&self, branch: &str, title: &str, body: &str) -> u64 {
        let number = self.open_as(Person::Outsider, branch, title, body);
        self.pusher.delete(branch);
        number
    }

    fn close(&self, number: u64) {
        self.model().proposal_mut(number).pull.state = PullState::Closed;
    }

    fn approve(&self, number: u64, who: Person) {
        self.review(number, who, true);
    }

    fn request_changes(&self, number: u64, who: Person) {
        self.review(number, who, false);
    }

    fn comment(&self, number: u64, who: Person, body: &str) {
        self.model().add_comment(number, who, body);
    }

    fn set_check(&self, commit: &str, name: &str, outcome: Outcome) {
        let mut model = self.model();
        let pipeline = (model.flavour == Flavour::Gitlab).then(|| {
            let newest = model.newest_pipeline(commit).map(|it| it.id);
            newest.unwrap_or_else(|| model.start_pipeline(commit, "main", "external").id)
        });
        let status = Status {
            name: name.to_owned(),
            outcome,
            description: String::new(),
            url: None,
        };
        model.post(commit, pipeline, status);
    }

    fn protect(&self, required: &[&str], up_to_date: bool) {
        let rules = &mut self.model().rules;
        rules.required = required.iter().map(|it| (*it).to_owned()).collect();
        rules.up_to_date = up_to_date;
    }

    fn statuses(&self, commit: &str) -> Vec<Status> {
        let model = self.model();
        model
            .statuses
            .iter()
            .filter(|it| it.commit == commit)
            .map(|it| it.status.clone())
            .collect()
    }

    fn comments(&self, number: u64) -> Vec<Comment> {
        let model = self.model();
        model
            .comments
            .iter()
            .filter(|it| it.0 == number)
            .map(|it| it.1.clone())
            .collect()
    }

    fn pulls(&self) -> Vec<Pull> {
        self.model()
            .proposals
            .iter()
            .map(|it| it.pull.clone())
            .collect()
    }

    fn expire_token(&self) {
        self.model().tokens.clear();
    }
}
