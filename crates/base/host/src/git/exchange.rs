//! Asks the user's own remote for single refs, and sends it one. No local branch moves.

use std::collections::BTreeMap;
use std::env;
use std::process::Command;

use url::Url;

use super::history::is_on_disk;
use super::{CommitId, GitError, Repository, git, run};
use crate::Network;
use crate::http::Credential;

/// How the user's git signs in. These say nothing about which repository it works on.
const LOGIN_VARIABLES: [&str; 5] = [
    "GIT_SSH",
    "GIT_ASKPASS",
    "GIT_SSL_",
    "GIT_CONFIG_",
    "GIT_PROXY_",
];

const FETCH: [&str; 6] = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-filter",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
];
const PUSH: [&str; 4] = [
    "push",
    "--quiet",
    "--no-follow-tags",
    "--recurse-submodules=no",
];

/// A token for one server.
#[derive(Clone, Debug)]
pub(super) struct Login {
    server: Url,
    credential: Credential,
}

impl Login {
    /// Through the environment, since anyone can read a process's arguments.
    fn give_to(&self, git: &mut Command) {
        let server = self.server.as_str().trim_end_matches('/');
        let header = format!("Authorization: {}", self.credential.header());
        // The empty value drops a header that a CI checkout has left in the clone's settings.
        let settings = [
            ("extraHeader", ""),
            ("extraHeader", &*header),
            ("followRedirects", "false"),
        ];
        let theirs = env::var("GIT_CONFIG_COUNT").ok();
        let theirs: usize = theirs.and_then(|it| it.parse().ok()).unwrap_or(0);
        for (index, (key, value)) in (theirs..).zip(settings) {
            git.env(
                format!("GIT_CONFIG_KEY_{index}"),
                format!("http.{server}/.{key}"),
            );
            git.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        git.env("GIT_CONFIG_COUNT", (theirs + settings.len()).to_string());
        git.env("GIT_TERMINAL_PROMPT", "0");
    }
}

#[derive(Debug, Default)]
pub struct Advertised {
    /// The whole name of the branch that the remote's `HEAD` names.
    pub default_branch: Option<String>,
    pub refs: BTreeMap<String, CommitId>,
}

impl Repository {
    /// Its exchanges with `server` over HTTP, and with no other, then use `credential`.
    pub fn signed_in(self, server: Url, credential: Credential) -> Self {
        let login = Some(Login { server, credential });
        Self { login, ..self }
    }

    /// `origin`, or else the only remote, or else the one that the checked-out branch follows.
    pub fn usual_remote(&self) -> Option<String> {
        let remotes = self.remotes().ok()?;
        let listed = |name: String| remotes.contains(&name).then_some(name);
        let followed = || self.setting(&format!("branch.{}.remote", self.branch_named("HEAD")?));
        match &remotes[..] {
            [only] => Some(only.clone()),
            _ => listed("origin".to_owned()).or_else(|| listed(followed()?)),
        }
    }

    pub fn remotes(&self) -> Result<Vec<String>, GitError> {
        Ok(self.text(&["remote"])?.lines().map(str::to_owned).collect())
    }

    /// It has a remote, and has seen no branch there. A bare clone tracks none in any case.
    pub fn awaits_first_push(&self) -> Result<bool, GitError> {
        let is_tracking = !self.refs(&["refs/remotes"])?.is_empty();
        Ok(!(is_tracking || self.remotes()?.is_empty() || self.is_bare()))
    }

    /// `remote` is a name or an address.
    pub fn address_of(&self, remote: &str) -> Result<String, GitError> {
        self.text(&["ls-remote", "--get-url", "--", remote])
    }

    /// Whether the network setting lets `remote` be reached.
    pub fn may_reach(&self, remote: &str) -> bool {
        let is_allowed = |address: String| {
            is_on_disk(&address)
                || Url::parse(&address).is_ok_and(|url| self.network.allows_service(&url))
        };
        self.network == Network::Open || self.address_of(remote).is_ok_and(is_allowed)
    }

    pub fn advertised(&self, remote: &str, patterns: &[&str]) -> Result<Advertised, GitError> {
        let listing = self.exchange(remote, &["ls-remote", "--symref"], patterns)?;
        let mut advertised = Advertised::default();
        for (value, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            if let Some(id) = CommitId::parse(value) {
                advertised.refs.insert(name.to_owned(), id);
            } else if name == "HEAD" {
                advertised.default_branch = value.strip_prefix("ref: ").map(str::to_owned);
            }
        }
        Ok(advertised)
    }

    pub fn remote_tip(&self, remote: &str, branch: &str) -> Result<Option<CommitId>, GitError> {
        let name = format!("refs/heads/{branch}");
        Ok(self.advertised(remote, &[&name])?.refs.remove(&name))
    }

    pub fn fetch_commit(&self, remote: &str, commit: &CommitId) -> Result<(), GitError> {
        self.exchange(remote, &FETCH, &[commit.as_str()]).map(drop)
    }

    /// Afterwards the clone has these commits, and all that comes before them.
    pub fn fetch_histories(&self, remote: &str, commits: &[&CommitId]) -> Result<(), GitError> {
        let mut ids: Vec<_> = commits.iter().map(|it| it.as_str()).collect();
        if self.is_shallow() {
            let fetch = [&FETCH[..], &["--unshallow"]].concat();
            return self.exchange(remote, &fetch, &ids).map(drop);
        }
        ids.retain(|it| self.resolve(it).is_err());
        if !ids.is_empty() {
            self.exchange(remote, &FETCH, &ids)?;
        }
        Ok(())
    }

    /// Never by force.
    pub fn push_ref(&self, remote: &str, commit: &CommitId, name: &str) -> Result<(), GitError> {
        self.exchange(remote, &PUSH, &[&format!("{commit}:{name}")])
            .map(drop)
    }

    /// Fails with [`GitError::Moved`] unless the remote's `branch` is still at `from`; `None` is a
    /// branch that must not exist.
    pub fn push_leased(
        &self,
        remote: &str,
        branch: &str,
        from: Option<&CommitId>,
        to: &CommitId,
    ) -> Result<(), GitError> {
        self.push_ref_leased(remote, &format!("refs/heads/{branch}"), from, to)
    }

    /// The same for any ref, by its whole name.
    pub fn push_ref_leased(
        &self,
        remote: &str,
        name: &str,
        from: Option<&CommitId>,
        to: &CommitId,
    ) -> Result<(), GitError> {
        let expected = from.map_or("", CommitId::as_str);
        let lease = format!("--force-with-lease={name}:{expected}");
        let push = [&PUSH[..], &[&lease]].concat();
        // `pushurl` could name another repository than the one whose branch was read.
        let address = self.address_of(remote)?;
        let remote = match self.text(&["remote", "get-url", "--push", "--all", "--", remote]) {
            Ok(others) if others != address => &address,
            _ => remote,
        };
        match self.exchange(remote, &push, &[&format!("{to}:{name}")]) {
            Ok(_) => Ok(()),
            Err(error) => match self.advertised(remote, &[name]) {
                Ok(now) if now.refs.get(name) == Some(to) => Ok(()),
                Ok(now) if now.refs.get(name) != from => {
                    let short = name.strip_prefix("refs/heads/").unwrap_or(name);
                    Err(GitError::Moved(short.to_owned()))
                }
                _ => Err(error),
            },
        }
    }

    fn exchange(&self, remote: &str, command: &[&str], refs: &[&str]) -> Result<String, GitError> {
        let unreachable = |reason| GitError::Unreachable {
            remote: without_login(remote),
            reason,
        };
        if !self.may_reach(remote) {
            return Err(unreachable(format!("{} forbids it", self.network)));
        }
        let mut git = git(&self.root, Network::Open);
        git.envs(env::vars_os().filter(|(name, _)| {
            let name = name.to_string_lossy();
            LOGIN_VARIABLES.iter().any(|start| name.starts_with(start))
        }));
        git.env_remove("GIT_TERMINAL_PROMPT");
        if let Some(login) = &self.login {
            login.give_to(&mut git);
        }
        match run(git.args(command).args(["--", remote]).args(refs)) {
            Ok(output) => Ok(String::from_utf8_lossy(&output).into_owned()),
            Err(GitError::Failed { stderr, .. }) => Err(unreachable(stderr)),
            Err(other) => Err(other),
        }
    }
}

fn without_login(remote: &str) -> String {
    match remote.split_once("://") {
        Some((scheme, rest)) => format!("{scheme}://{}", rest.rsplit('@').next().unwrap_or(rest)),
        None => remote.to_owned(),
    }
}
