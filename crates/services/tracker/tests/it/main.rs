#![expect(clippy::unwrap_used, reason = "a step that fails should fail its test")]

use std::io::Write;

use bumpgate_fakes::atlassian::{Atlassian, EMAIL, Fault, TOKEN};
use bumpgate_host::Network;
use bumpgate_host::grants::{Grants, Reach};
use bumpgate_tracker::{Error, Inbox, Jira, JiraSettings, Writing};
use tempfile::NamedTempFile;

fn settings(url: &str, token: &str) -> (JiraSettings, NamedTempFile) {
    let mut file = NamedTempFile::new().unwrap();
    writeln!(file, "{token}").unwrap();
    let path = file.path().display();
    let text = format!(
        "url = '{url}'\nemail = '{EMAIL}'\ntoken = 'file:{path}'\nproject = 'OPS'\nlabel = 'app'"
    );
    (toml::from_str(&text).unwrap(), file)
}

fn connect(settings: &JiraSettings) -> Result<Jira<'_>, Error> {
    Jira::connect(settings, &Reach::Everything, Network::Registries)
}

#[test]
fn a_token_that_is_served_as_anonymous_is_an_error_and_no_empty_list() {
    let fake = Atlassian::start();
    let is_anonymous = |error| matches!(error, Some(Error::Anonymous { .. }));
    assert!(is_anonymous(
        connect(&settings(&fake.server.url(""), "wrong").0).err()
    ));

    let (settings, _token) = settings(&fake.server.url("/"), TOKEN);
    fake.site().faults.push(Fault::Expiring);
    let jira = connect(&settings).unwrap();
    assert!(is_anonymous(jira.assigned().err()));
    assert!(is_anonymous(jira.issue("OPS-1").err()));
    assert!(is_anonymous(jira.confluence().err()));
}

#[test]
fn a_list_is_read_to_its_end_or_is_an_error() {
    let fake = Atlassian::start();
    for label in ["app", "app", "other", "app", "app", "app"] {
        fake.site().assign("Title", "Text", label);
    }
    let (settings, _token) = settings(&fake.server.url(""), TOKEN);
    let jira = connect(&settings).unwrap();
    fake.site().faults.push(Fault::RateLimited);
    let keys: Vec<_> = jira
        .assigned()
        .unwrap()
        .into_iter()
        .map(|it| it.id)
        .collect();
    assert_eq!(keys, ["OPS-1", "OPS-2", "OPS-4", "OPS-5", "OPS-6"]);
    fake.site().faults.push(Fault::EndlessPages);
    assert!(
        jira.assigned()
            .unwrap_err()
            .to_string()
            .contains("over 100 pages")
    );
}

#[test]
fn a_summary_is_cut_to_what_jira_takes() {
    let fake = Atlassian::start();
    let (settings, _token) = settings(&fake.server.url(""), TOKEN);
    let writing = Writing {
        summary: &"\u{1f600}\n".repeat(200),
        description: &[],
        mark: "ours",
    };
    let jira = connect(&settings).unwrap();
    let issue = jira.issue(&jira.create(writing, "label").unwrap()).unwrap();
    assert_eq!(issue.unwrap().mark.as_deref(), Some("ours"));
}

#[test]
fn a_shared_server_reaches_loopback_and_plain_http_only_by_grant() {
    let fake = Atlassian::start();
    let attempt = |url: &str, network| {
        let (settings, token) = settings(url, TOKEN);
        let reach = Reach::Only(Grants {
            paths: vec![token.path().to_owned()],
            network,
            ..Grants::default()
        });
        Jira::connect(&settings, &reach, Network::Registries).err()
    };
    let plain = attempt(&fake.server.url(""), false);
    assert!(matches!(plain, Some(Error::Unencrypted { .. })));
    let loopback = attempt(&fake.server.url("").replace("http:", "https:"), false);
    assert!(loopback.unwrap().to_string().contains("private, loopback"));
    assert!(fake.server.take_requests().is_empty());
    assert!(attempt(&fake.server.url(""), true).is_none());
}
