//! The repositories behind git pins. Each is asked for its tags once in a run.

use std::sync::Arc;

use bumpgate_core::{Ecosystem, Memo, Status};
use bumpgate_host::git::CommitId;
use bumpgate_host::git::remote::{Address, Remote, RemoteError};
use bumpgate_host::{Home, Network, parallel};
use bumpgate_lockfiles::{Diff, LockfileDiff, Package, Pin, Source};

use super::CONNECTIONS;
use super::arrival::{only_in, repository};
use super::memory::{self, Sighting, Sightings};
use super::tags::Tags;

pub struct Forge {
    /// Where `owner/repository` is.
    server: String,
    pub(super) home: Home,
    network: Network,
    upstreams: Memo<String, Reached>,
}

type Reached = Result<Arc<Upstream>, Status>;

pub(super) struct Upstream {
    pub(super) remote: Remote,
    pub(super) tags: Tags,
    /// Where the tags were before this run.
    pub(super) earlier: Result<Sightings, Status>,
}

impl Forge {
    /// Finds actions on the server that `GITHUB_SERVER_URL` names, or else on GitHub.
    pub fn from_env(home: &Home, network: Network) -> Self {
        Self::new(&Address::server_of_actions(), home, network)
    }

    /// `server` is a URL, or a directory of `owner/repository`.
    pub fn new(server: &str, home: &Home, network: Network) -> Self {
        Self {
            server: server.to_owned(),
            home: home.clone(),
            network,
            upstreams: Memo::default(),
        }
    }

    /// The update's files, with each commit that it moves replaced by the release that the
    /// repository's own tags say it is, so that advisories can be matched with certainty.
    ///
    /// `None` when it moves no commit pin. A commit that is no known release stays as it is.
    pub fn with_releases(&self, diff: &Diff) -> Option<Diff> {
        let commit = |it: &Package| {
            CommitId::parse(it.pin.as_str()).filter(|_| it.id.ecosystem == Ecosystem::Github)
        };
        let arrived = diff
            .lockfiles
            .iter()
            .flat_map(|it| only_in(it.head.as_ref(), it.base.as_ref()));
        let moved: Vec<_> = arrived.filter(|it| commit(it).is_some()).collect();
        if moved.is_empty() {
            return None;
        }
        let upstreams = parallel::map(&moved, CONNECTIONS, |it| self.upstream_of(it).ok());
        let release = |package: &Package| {
            let is_same =
                |it: &&Package| it.id == package.id && self.address(it) == self.address(package);
            let tags = &upstreams[moved.iter().position(is_same)?].as_ref()?.tags;
            tags.release(
                tags.refs.peel(&commit(package)?),
                package.claimed_version.as_deref(),
            )
        };
        let mut resolved = diff.clone();
        for LockfileDiff { base, head, .. } in &mut resolved.lockfiles {
            for package in base.iter_mut().chain(head).flat_map(|it| &mut it.packages) {
                if let Some(release) = release(package) {
                    package.pin = Pin::Version(release);
                }
            }
        }
        Some(resolved)
    }

    pub(super) fn upstream_of(&self, package: &Package) -> Reached {
        self.upstream(self.address(package)?)
    }

    /// The repository `owner/name` of the server.
    pub(super) fn hosted(&self, name: &str) -> Result<Address, Status> {
        let server = Address::configured(&self.server).map_err(|_| {
            let reason = "GITHUB_SERVER_URL is neither an HTTP URL nor an absolute path";
            Status::gap(reason, "correct GITHUB_SERVER_URL, or unset it")
        })?;
        let (owner, name) = name.split_once('/').unwrap_or_default();
        server
            .repository(owner, name)
            .map_err(|error| refused(&error))
    }

    fn address(&self, package: &Package) -> Result<Address, Status> {
        match &package.source {
            Source::Git { url, .. } => Address::published(url).map_err(|error| refused(&error)),
            _ => self.hosted(repository(package)),
        }
    }

    pub(super) fn upstream(&self, address: Address) -> Reached {
        self.upstreams.get(address.key(), || self.reach(address))
    }

    fn reach(&self, address: Address) -> Reached {
        let remote = Remote::new(address, &self.home, self.network);
        let tags = Tags::new(remote.refs().map_err(|error| gap(&remote, &error))?.clone());
        let earlier = memory::recall(&self.home, &remote.address().key(), |known| {
            for (name, commit) in tags.refs.tags() {
                // The first sighting of an exact tag stands, so that a second run finds the same.
                let stands = |it: &Sighting| tags.is_exact(name) || it.id == commit.as_str();
                if !known.get(name).is_some_and(stands) {
                    known.insert(name.to_owned(), Sighting::today(commit.as_str()));
                }
            }
        });
        Ok(Arc::new(Upstream {
            remote,
            tags,
            earlier,
        }))
    }
}

fn refused(error: &RemoteError) -> Status {
    Status::gap(error.to_string(), error.remedy())
}

pub(super) fn gap(remote: &Remote, error: &RemoteError) -> Status {
    Status::gap(
        format!("cannot read {}: {error}", remote.address()),
        error.remedy(),
    )
}
