//! Reading other repositories, from real git behind HTTP.

use std::net::TcpListener;
use std::time::Duration;

use bumpgate_core::{Files, RepoPath};
use bumpgate_fakes::forge::Forge;
use bumpgate_host::git::CommitId;
use bumpgate_host::git::remote::{Address, Limits, Remote, RemoteError};
use bumpgate_host::{Home, Network};
use tempfile::TempDir;

fn remote(forge: &Forge, home: &TempDir, network: Network) -> Remote {
    let address = Address::published(&forge.server.url("/acme/tool")).unwrap();
    Remote::new(address, &Home::at(home.path()), network)
}

fn id(text: &str) -> CommitId {
    CommitId::parse(text).unwrap()
}

#[test]
fn a_commit_that_can_be_fetched_need_not_be_the_repositorys_own() {
    let (forge, home) = (Forge::start(), TempDir::new().unwrap());
    let repo = forge.create("acme/tool");
    let early = id(&repo.commit("Start", &[("a", "1")]));
    let stray = id(&repo.stray(&[("a", "from a fork")]));
    let dropped = id(&repo.commit("Try", &[("a", "2")]));
    let release = id(&repo.release("v1.0.0", &[("a", "3")]));
    let first = remote(&forge, &home, Network::Registries);

    let refs = first.refs().unwrap();
    assert_eq!(refs.tag("v1.0.0"), Some(&release));
    assert_eq!(
        refs.peel(&id(&repo.git(&["rev-parse", "v1.0.0"]))),
        &release
    );
    let files = first.files(&[&stray]).unwrap();
    assert_eq!(
        files[0]
            .read(&RepoPath::new("a").unwrap())
            .unwrap()
            .unwrap(),
        b"from a fork"
    );
    let owned = [&early, &dropped, &release, &stray].map(|it| first.owns(it).unwrap());
    assert_eq!(owned, [true, true, true, false]);
    assert_eq!(
        first.files(&[&id(&"1".repeat(40))]).err(),
        Some(RemoteError::NoSuchCommit)
    );

    // The cache must forget what the repository has disowned.
    repo.git(&["tag", "--delete", "v1.0.0"]);
    repo.git(&["reset", "--hard", early.as_str()]);
    assert_eq!(
        remote(&forge, &home, Network::Registries).owns(&dropped),
        Ok(false)
    );

    forge.server.take_requests();
    let offline = remote(&forge, &home, Network::Offline);
    assert!(offline.files(&[&stray]).is_ok());
    assert_eq!(
        offline.refs(),
        Err(RemoteError::Forbidden(Network::Offline))
    );
    assert!(forge.server.take_requests().is_empty());
}

#[test]
fn a_log_has_each_commits_paths_and_says_when_it_is_cut() {
    let (forge, home) = (Forge::start(), TempDir::new().unwrap());
    let repo = forge.create("acme/tool");
    let from = id(&repo.commit("Start", &[("kept", "1"), ("a", "1")]));
    repo.commit("Change a", &[("a", "2")]);
    repo.commit("Change nothing", &[]);
    let to = id(&repo.commit("Add two", &[("b/c d", "1"), ("e", "1")]));
    let remote = remote(&forge, &home, Network::Registries);
    let outline = |limit| {
        let log = remote.log(&from, &to, limit).unwrap();
        let paths = |paths: &[RepoPath]| {
            paths
                .iter()
                .map(RepoPath::as_str)
                .collect::<Vec<_>>()
                .join(",")
        };
        assert_eq!(paths(&log.changed), "a,b/c d,e");
        let commits = log
            .commits
            .iter()
            .map(|it| format!("{}: {}", it.subject, paths(&it.changed)));
        (commits.collect::<Vec<_>>().join("; "), log.truncated)
    };
    assert_eq!(outline(1), ("Add two: b/c d,e".into(), true));
    assert_eq!(
        outline(3),
        (
            "Add two: b/c d,e; Change nothing: ; Change a: a".into(),
            false
        )
    );
}

#[test]
fn each_failure_has_its_name_and_a_passing_one_is_waited_out() {
    let (forge, home) = (Forge::start(), TempDir::new().unwrap());
    let ask = || remote(&forge, &home, Network::Registries).refs().map(drop);
    assert_eq!(ask(), Err(RemoteError::Hidden));
    forge.create("acme/tool").commit("Start", &[]);
    forge.fail(1, 503);
    assert_eq!(ask(), Ok(()));
    forge.fail(9, 429);
    assert_eq!(ask(), Err(RemoteError::RateLimited));
}

#[test]
fn a_silent_server_and_a_large_download_are_given_up() {
    let (forge, home) = (Forge::start(), TempDir::new().unwrap());
    let commit = id(&forge.create("acme/tool").commit("Start", &[("a", "1")]));
    let small = Limits {
        download_bytes: 64,
        ..Limits::default()
    };
    let limited = remote(&forge, &home, Network::Registries).with_limits(small);
    assert_eq!(
        limited.files(&[&commit]).err(),
        Some(RemoteError::TooLarge(64))
    );
    assert!(
        remote(&forge, &home, Network::Registries)
            .files(&[&commit])
            .is_ok()
    );

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = Address::published(&format!("http://{}/a/b", silent.local_addr().unwrap()));
    let time = Duration::from_secs(1);
    let remote = Remote::new(
        address.unwrap(),
        &Home::at(home.path()),
        Network::Registries,
    );
    let remote = remote.with_limits(Limits {
        time,
        ..Limits::default()
    });
    assert_eq!(remote.refs(), Err(RemoteError::TimedOut(time)));
}

#[test]
fn a_stranger_names_no_link_local_address() {
    for host in ["169.254.0.1", "[fe80::1]", "[::ffff:169.254.0.1]"] {
        let refusal = Address::published(&format!("https://{host}/a/b")).unwrap_err();
        assert!(refusal.to_string().contains("link-local"), "{host}");
    }
}
