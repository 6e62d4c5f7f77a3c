use bumpgate_fakes::atlassian::Atlassian;
use bumpgate_fakes::hosting::{Gitea, Hosting, Outcome};
use serde_json::{Value, json};

use crate::{Machine, jira, spec};

#[test]
fn specs_and_held_updates_become_real_issues_once() {
    let gitea = Gitea::start();
    let git = gitea.pusher();
    let (retry, cache) = (spec("Retry @writer", "ready"), spec("Cache", "draft"));
    let policy = ("bumpgate.toml", "tracker.forge_issues = true");
    git.commit(
        "main",
        "Start",
        &[
            policy,
            ("specs/retry.md", &retry),
            ("specs/cache.md", &cache),
        ],
    );
    let held = git.commit("bump", "Bump", &[("lock", "2")]);
    gitea.open("bump", "Bump tar", "");
    gitea.set_check(&held, "bumpgate", Outcome::Failure);
    let machines = [(); 2].map(|()| Machine::new(&gitea.remote(), gitea.variables()));
    let issues = || gitea.api("GET", "/issues?state=all&type=issues", &Value::Null);
    let states = || {
        let issues = issues();
        let states = issues
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {}", it["title"], it["state"]));
        let mut states: Vec<_> = states.map(|it| it.replace('"', "")).collect();
        states.sort();
        states
    };
    // Each event is mirrored by one machine, and replayed by the other.
    let after = |expected: &[&str]| {
        assert_eq!(machines[0].sync(), expected);
        let seen = || {
            (
                issues(),
                git.repo().git(&["ls-remote", git.url(), "refs/bumpgate/*"]),
            )
        };
        let before = seen();
        assert_eq!((machines[1].sync(), seen()), (Vec::new(), before));
    };

    after(&[
        "Created spec/cache #2",
        "Created spec/retry #3",
        "Created update/1 #4",
    ]);
    let rebased = git.commit("bump", "Again", &[("lock", "3")]);
    git.commit(
        "main",
        "Promote",
        &[("specs/cache.md", &spec("Cache it", "ready"))],
    );
    after(&["Updated spec/cache #2"]);
    gitea.api("PATCH", "/issues/2", &json!({"state": "closed"}));
    after(&["Updated spec/cache #2"]);
    assert_eq!(
        states(),
        ["Cache it open", "Held: Bump tar open", "Retry @writer open"]
    );
    gitea.set_check(&rebased, "bumpgate", Outcome::Success);
    gitea.close(1);
    git.commit("main", "Retry\n\nSpec: retry", &[("app", "retries")]);
    after(&["Updated spec/retry #3", "Updated update/1 #4"]);
    assert_eq!(
        states(),
        [
            "Cache it open",
            "Held: Bump tar closed",
            "Retry @writer closed"
        ]
    );

    git.repo()
        .git(&["push", "--quiet", git.url(), ":refs/bumpgate/tracker"]);
    after(&[]);
    let anonymous = Machine::new(&gitea.remote(), gitea.variables()[..1].to_vec());
    assert!(
        anonymous
            .try_sync()
            .unwrap_err()
            .to_string()
            .contains("needs a token")
    );
}

#[test]
fn a_draft_is_offered_as_a_pull_request() {
    let (gitea, site, secrets) = (
        Gitea::start(),
        Atlassian::start(),
        tempfile::tempdir().unwrap(),
    );
    let policy = jira::policy(&site, secrets.path());
    gitea
        .pusher()
        .commit("main", "Start", &[("bumpgate.toml", &policy)]);
    site.site().assign("Retry", "On a timeout.", "app");
    let machine = Machine::new(&gitea.remote(), gitea.variables());
    assert_eq!(machine.sync(), ["Drafted spec/ops-1 OPS-1"]);
    assert!(machine.sync().is_empty());
    let branches: Vec<_> = gitea.pulls().into_iter().map(|it| it.branch).collect();
    assert_eq!(branches, ["bumpgate/draft/ops-1"]);
    assert!(
        site.site().issues[0].comments[0]
            .body
            .to_string()
            .contains("/pulls/1")
    );
}
