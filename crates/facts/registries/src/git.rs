//! The repositories that packages name: their tags, and the commit of a git dependency.

use std::sync::Arc;
use std::time::Duration;

use bumpgate_host::git::remote::{Address, Limits, Remote, RemoteError};
use bumpgate_host::git::{CommitId, Snapshot};

use crate::{Client, Error};

/// What projects put before the version of a tag, a `v` aside, when the repository has one package.
pub const PLAIN_TAG_PREFIXES: [&str; 6] = ["", "r", "rel", "release", "releases", "version"];

/// Tags only ever give a hint, which is not worth a long wait.
const TAGS_TIMEOUT: Duration = Duration::from_secs(15);

/// The repository behind any of the ways in which manifests write one, a folder's page included.
pub fn repository(text: &str) -> Option<Address> {
    let text = text.trim().trim_start_matches("scm:git:");
    let text = match text.split_once(':') {
        Some((forge @ ("github" | "gitlab"), path)) => format!("https://{forge}.com/{path}"),
        None if text.split('/').count() == 2 => format!("https://github.com/{text}"),
        _ => text.to_owned(),
    };
    let page = ["/-/", "/tree/", "/blob/"]
        .iter()
        .find_map(|it| text.find(it));
    Address::published(text[..page.unwrap_or(text.len())].trim_end_matches('/')).ok()
}

/// The server is asked once, however many packages share the repository.
pub(crate) fn tags(client: &Client, address: &Address) -> Option<Arc<[String]>> {
    client.tags.get(address.key(), || {
        let limits = Limits {
            time: TAGS_TIMEOUT,
            ..Limits::default()
        };
        let remote = Remote::new(address.clone(), &client.home, client.network).with_limits(limits);
        Some(
            remote
                .refs()
                .ok()?
                .tags()
                .map(|it| it.0.to_owned())
                .collect(),
        )
    })
}

pub(crate) fn files(
    client: &Client,
    address: &str,
    commit: Option<&str>,
) -> Result<Snapshot, Error> {
    let commit = commit.filter(|it| CommitId::parse(it).is_some());
    let unpinned = || Error::Unfetchable("it is not pinned to a whole commit id".to_owned());
    files_at(client, address, commit.ok_or_else(unpinned)?)
}

/// `revision` is a commit, a tag or a branch.
pub fn files_at(client: &Client, address: &str, revision: &str) -> Result<Snapshot, Error> {
    let nowhere = || Error::Unfetchable("its repository is not on a server".to_owned());
    let address = repository(address).ok_or_else(nowhere)?;
    let remote = Remote::new(address, &client.home, client.network);
    let named = || {
        let refs = remote.refs()?;
        let found = refs.tag(revision).or(refs.branch(revision));
        found.cloned().ok_or(RemoteError::NoSuchCommit)
    };
    let commit = CommitId::parse(revision).map_or_else(named, Ok);
    let snapshot = commit.and_then(|it| Ok(remote.files(&[&it])?.remove(0)));
    snapshot.map_err(|error| {
        let reason = format!("{}: {error}", remote.address());
        match error {
            RemoteError::Forbidden(_) => Error::Offline(reason),
            RemoteError::Hidden => Error::Denied(reason),
            RemoteError::NoSuchCommit | RemoteError::TooLarge(_) | RemoteError::Address(_) => {
                Error::Unfetchable(reason)
            }
            RemoteError::Local(_) => Error::Cache(reason),
            _ => Error::Outage(reason),
        }
    })
}
