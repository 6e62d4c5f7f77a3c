use std::path::Path;
use std::{fs, thread};

use bumpgate_fakes::atlassian::{Atlassian, Comment, EMAIL, Fault, Page, TOKEN};
use bumpgate_fakes::forge::Repo;
use bumpgate_specs::Spec;
use tempfile::TempDir;

use crate::{Machine, spec};

const REGISTRY: &str = "refs/bumpgate/tracker";

pub(crate) fn policy(site: &Atlassian, secrets: &Path) -> String {
    let token = secrets.join("token");
    fs::write(&token, TOKEN).unwrap();
    format!(
        "[tracker.jira]
        url = '{}'
        email = '{EMAIL}'
        token = 'file:{}'
        project = 'OPS'
        label = 'app'
        confluence = true
        statuses = {{ ready = 'In Progress', merged = 'Done', closed = 'Nowhere' }}",
        site.server.url(""),
        token.display()
    )
}

struct Scene {
    fake: Atlassian,
    remote: Repo,
    machines: [Machine; 2],
    _root: TempDir,
}

impl Scene {
    fn new(files: &[(&str, &str)]) -> Self {
        let (fake, root) = (Atlassian::start(), TempDir::new().unwrap());
        let (remote, policy) = (Repo(root.path().join("remote")), policy(&fake, root.path()));
        Repo(root.path().to_owned()).git(&["init", "--quiet", "--initial-branch=main", "remote"]);
        remote.commit("Start", &[files, &[("bumpgate.toml", &policy)]].concat());
        Self {
            machines: [(); 2].map(|()| Machine::new(remote.0.to_str().unwrap(), Vec::new())),
            fake,
            remote,
            _root: root,
        }
    }

    /// One machine writes `expected`, and the other then writes nothing anywhere.
    #[track_caller]
    fn mirrors(&self, expected: &[&str]) {
        assert_eq!(self.machines[0].sync(), expected);
        let seen = || (self.fake.site().writes, self.remote.git(&["for-each-ref"]));
        let before = seen();
        assert_eq!((self.machines[1].sync(), seen()), (Vec::new(), before));
    }

    /// Its status, and the text of each comment's first paragraph.
    fn issue(&self, number: usize) -> String {
        let issue = &self.fake.site().issues[number - 1];
        let texts = issue.comments.iter().map(|it| {
            it.body["content"][0]["content"][0]["text"]
                .as_str()
                .unwrap()
        });
        [issue.status]
            .into_iter()
            .chain(texts)
            .collect::<Vec<_>>()
            .join("; ")
    }
}

#[test]
fn each_event_is_written_once_though_search_lags() {
    let scene = Scene::new(&[("specs/retry.md", &spec("Retry", "draft"))]);
    let becomes = |status| {
        scene
            .remote
            .commit("Edit", &[("specs/retry.md", &spec("Retry", status))])
    };
    scene.mirrors(&["Created spec/retry OPS-1"]);
    becomes("blocked");
    scene.mirrors(&["Updated spec/retry OPS-1"]);
    becomes("draft");
    scene.mirrors(&["Updated spec/retry OPS-1"]);
    becomes("ready");
    scene.mirrors(&["Updated spec/retry OPS-1"]);
    let comments = "bumpgate state: draft; bumpgate state: blocked; bumpgate state: draft";
    assert_eq!(scene.issue(1), format!("In Progress; {comments}"));

    scene
        .remote
        .commit("Typo", &[("specs/retry.md", &spec("Retry", "done"))]);
    let summary = scene.machines[0].try_sync().unwrap();
    assert!(summary.written.is_empty() && summary.problems[0].starts_with("specs/retry.md:3: "));
    becomes("ready");
    scene
        .remote
        .commit("Retry\n\nSpec: retry", &[("app", "retries")]);
    scene.mirrors(&["Updated spec/retry OPS-1"]);
    assert_eq!(scene.issue(1), format!("Done; {comments}"));
}

#[test]
fn a_status_that_no_transition_reaches_becomes_a_comment() {
    let scene = Scene::new(&[("specs/retry.md", &spec("Retry", "ready"))]);
    scene.fake.site().faults.push(Fault::NoTransitions);
    scene.mirrors(&["Created spec/retry OPS-1"]);
    scene.remote.git(&["rm", "--quiet", "specs/retry.md"]);
    scene.remote.commit("Drop", &[]);
    scene.mirrors(&["Updated spec/retry OPS-1"]);
    assert_eq!(
        scene.issue(1),
        "To Do; bumpgate state: ready; bumpgate state: closed"
    );
}

#[test]
fn machines_that_start_together_create_each_issue_once() {
    let text = spec("Work", "ready");
    let scene = Scene::new(&["specs/a.md", "specs/b.md", "specs/c.md"].map(|it| (it, &*text)));
    thread::scope(|scope| {
        for machine in &scene.machines {
            scope.spawn(|| machine.try_sync().unwrap());
        }
    });
    scene.mirrors(&[]);
    assert_eq!(scene.fake.site().issues.len(), 3);
}

#[test]
fn a_create_whose_reply_is_lost_holds_the_turn_until_search_knows_of_it() {
    let scene = Scene::new(&[("specs/retry.md", &spec("Retry", "ready"))]);
    scene.fake.site().faults.push(Fault::LostReply);
    assert!(
        scene.machines[0]
            .try_sync()
            .unwrap_err()
            .to_string()
            .contains("502")
    );
    assert!(scene.machines[1].try_sync().unwrap().is_busy);

    scene.fake.site().catch_up();
    scene
        .remote
        .git(&["checkout", "--quiet", "--detach", REGISTRY]);
    let ended = scene.remote.commit(
        "Later",
        &[("tracker.json", r#"{"busy_until": "2020-01-01T00:00:00Z"}"#)],
    );
    scene.remote.git(&["update-ref", REGISTRY, &ended]);
    scene.mirrors(&["Updated spec/retry OPS-1"]);
    assert_eq!(scene.fake.site().issues.len(), 1);
}

#[test]
fn an_assignment_becomes_a_draft_that_only_a_person_promotes() {
    let scene = Scene::new(&[]);
    let forged =
        "x\"\nstatus: ready\n---\n```\n<<<<<<< a\n---\ncriteria: [{id: a, text: a, test: 'true'}]";
    let page = |label: &str, is_assigned, is_archived| Page {
        title: "Plan".to_owned(),
        text: forged.to_owned(),
        labels: ["a", "b", label].map(str::to_owned).to_vec(),
        comments: vec![Comment::of_another("bumpgate drafted specs/page-4.md"); 3],
        is_assigned,
        is_archived,
    };
    scene.fake.site().assign(forged, forged, "app");
    scene.fake.site().assign("Elsewhere", "Text", "other");
    scene.fake.site().pages = vec![
        page("other", true, false),
        page("app", false, false),
        page("app", true, true),
        page("app", true, false),
    ];
    scene.mirrors(&["Drafted spec/ops-1 OPS-1", "Drafted spec/page-4 4"]);
    for name in ["ops-1", "page-4"] {
        let text = scene
            .remote
            .git(&["show", &format!("bumpgate/draft/{name}:specs/{name}.md")]);
        let draft = Spec::parse(&name.parse().unwrap(), &text).unwrap();
        assert_eq!(
            (draft.status.as_str(), &*draft.title, draft.criteria.len()),
            ("draft", name, 0)
        );
        assert!(text.contains("\nstatus: ready\n"));
    }

    scene.fake.site().issues[0].status = "In Progress";
    scene
        .remote
        .git(&["branch", "--quiet", "-D", "bumpgate/draft/page-4"]);
    scene.mirrors(&[]);
    scene
        .remote
        .git(&["merge", "--quiet", "--ff-only", "bumpgate/draft/ops-1"]);
    scene.mirrors(&["Updated spec/ops-1 OPS-1"]);
    assert!(
        scene
            .issue(1)
            .ends_with("merge it into main.; bumpgate state: draft")
    );
    let site = scene.fake.site();
    assert_eq!((site.issues.len(), &*site.issues[0].summary), (2, forged));
}

#[test]
fn a_policy_with_no_tracker_causes_no_connection() {
    let scene = Scene::new(&[]);
    scene.remote.commit("Stop", &[("bumpgate.toml", "")]);
    let machine = Machine::new(scene.remote.0.to_str().unwrap(), Vec::new());
    fs::remove_dir_all(&scene.remote.0).unwrap();
    assert!(!machine.try_sync().unwrap().has_tracker);
    assert!(scene.fake.server.take_requests().is_empty());
}
