//! The requests for issues on GitHub and GitLab. The mirror's own tests use a real Gitea.

use bumpgate_fakes::http::{Response, Server};
use bumpgate_forge::{Draft, Error};
use serde_json::json;

use crate::scene::connect;

/// Lists, opens and closes an issue, and gives each request with its body.
fn requests(
    variables: [&'static str; 2],
    issue: serde_json::Value,
    other: Option<serde_json::Value>,
) -> Vec<String> {
    let server = Server::start(move |request| {
        let body = match (&*request.method, request.path.contains("/issues")) {
            ("GET", true) => [&issue].into_iter().chain(&other).cloned().collect(),
            (_, true) => issue.clone(),
            _ => json!({"id": 5, "data": {"viewer": {"login": "gate[bot]"}}}),
        };
        Response::ok(body.to_string())
    });
    let (url, remote) = (server.url(""), server.url("/acme/app.git"));
    let forge = connect(&remote, &[(variables[0], &*url), (variables[1], "token")]).unwrap();
    let listed = forge.own_issues().unwrap();
    assert_eq!(
        (listed.len(), listed[0].number, listed[0].is_open),
        (1, 7, true)
    );
    let draft = Draft {
        title: "T".to_owned(),
        body: "/close".to_owned(),
    };
    assert_eq!(forge.open_issue(&draft).unwrap(), 7);
    forge.edit_issue(7, &draft, false).unwrap();
    let anonymous = connect(&remote, &[(variables[0], &url)]).unwrap();
    assert!(matches!(
        anonymous.open_issue(&draft),
        Err(Error::NoToken { .. })
    ));
    let requests = server.take_requests().into_iter().skip(1);
    requests
        .map(|it| format!("{} {} {}", it.method, it.target, it.body))
        .collect()
}

#[test]
fn github_lists_pull_requests_among_its_issues() {
    let issue = json!({"number": 7, "title": "T", "body": null, "state": "open", "user": {"login": "gate[bot]"}});
    let mut pull = issue.clone();
    pull["pull_request"] = json!({});
    assert_eq!(
        requests(["GITHUB_SERVER_URL", "GITHUB_TOKEN"], issue, Some(pull)),
        [
            "GET /api/v3/repos/acme/app/issues?state=all&creator=gate%5Bbot%5D&per_page=100 ",
            r#"POST /api/v3/repos/acme/app/issues {"title":"T","body":"/close"}"#,
            r#"PATCH /api/v3/repos/acme/app/issues/7 {"title":"T","body":"/close","state":"closed"}"#,
        ]
    );
}

#[test]
fn gitlab_is_sent_no_quick_action() {
    let issue = json!({"iid": 7, "title": "T", "description": null, "state": "opened"});
    let sent = requests(["CI_SERVER_URL", "GITLAB_TOKEN"], issue, None);
    assert_eq!(
        sent.iter()
            .map(|it| it.replace('\u{2060}', "^"))
            .collect::<Vec<_>>(),
        [
            "GET /api/v4/projects/acme%2Fapp/issues?author_id=5&per_page=100 ",
            r#"POST /api/v4/projects/acme%2Fapp/issues {"title":"T","description":"^/close"}"#,
            r#"PUT /api/v4/projects/acme%2Fapp/issues/7 {"title":"T","description":"^/close","state_event":"close"}"#,
        ]
    );
}
