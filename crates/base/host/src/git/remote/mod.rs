//! Reads someone else's repository, on any forge, through bare caches in the home.
//!
//! Each question fetches only what its answer needs, and nothing is ever checked out.

mod address;
mod bounded;
mod cache;
mod notes;
mod refs;

use std::io;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use bumpgate_core::RepoPath;
use url::Url;

pub use address::Address;
pub use bounded::Limits;
pub use refs::Refs;

use self::cache::{Cache, Holding};
use super::{CommitId, Snapshot, git};
use crate::{Home, Network};

/// Before the second and the third attempt, when the server says that it is busy.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// What a commit's files may add up to, however well they compress.
const MAX_TREE_BYTES: u64 = 2 << 30;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RemoteError {
    #[error("the repository's address {0}")]
    Address(&'static str),
    #[error("{0} does not allow this connection")]
    Forbidden(Network),
    /// Forges give one answer for both, so as not to reveal what is private.
    #[error("the repository does not exist, or needs credentials")]
    Hidden,
    #[error("the repository does not serve that commit")]
    NoSuchCommit,
    #[error("the server is limiting requests")]
    RateLimited,
    #[error("the server is failing: {0}")]
    Outage(String),
    #[error("git did not finish within {} seconds", .0.as_secs())]
    TimedOut(Duration),
    #[error("the repository is larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("{0}")]
    Failed(String),
    #[error("cannot run git in the cache: {0}")]
    Local(String),
}

impl RemoteError {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Address(_) => "correct the address",
            Self::Forbidden(_) => "run again where the forge may be reached",
            Self::Hidden => {
                "check the name; for a private repository, give git credentials that need no prompt"
            }
            Self::NoSuchCommit => "pin a commit that the repository has",
            Self::RateLimited | Self::Outage(_) | Self::TimedOut(_) => "run again later",
            Self::TooLarge(_) => "read the change on the forge, then approve it",
            Self::Failed(_) => "see that `git ls-remote` reaches the repository, then run again",
            Self::Local(_) => "see that git is installed and that BUMPGATE_HOME can be written",
        }
    }
}

impl From<io::Error> for RemoteError {
    fn from(error: io::Error) -> Self {
        Self::Local(error.to_string())
    }
}

/// The commits that lead from one commit to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// There are more than were asked for.
    pub truncated: bool,
    /// Every path that differs between the two ends.
    pub changed: Vec<RepoPath>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub id: CommitId,
    /// Outside text.
    pub subject: String,
    /// A merge has none.
    pub changed: Vec<RepoPath>,
}

pub struct Remote {
    address: Address,
    home: Home,
    network: Network,
    limits: Limits,
    refs: OnceLock<Result<Refs, RemoteError>>,
}

impl Remote {
    /// Connects to nothing yet. The user's own git settings apply: mirrors, proxies, credentials.
    pub fn new(address: Address, home: &Home, network: Network) -> Self {
        Self {
            address,
            home: home.clone(),
            network,
            limits: Limits::default(),
            refs: OnceLock::new(),
        }
    }

    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The branches and tags as they are now. The server is asked once.
    pub fn refs(&self) -> Result<&Refs, RemoteError> {
        let refs = self.refs.get_or_init(|| {
            let listing = self.ask(None, &["ls-remote", "--heads", "--tags", "origin"])?;
            Ok(Refs::parse(&String::from_utf8_lossy(&listing)))
        });
        refs.as_ref().map_err(Clone::clone)
    }

    /// Whether a branch or tag of the repository itself leads to `commit`.
    ///
    /// That it can be fetched proves nothing: a forge serves the commits of every fork and pull
    /// request under the parent's name.
    pub fn owns(&self, commit: &CommitId) -> Result<bool, RemoteError> {
        if self.refs()?.has_tip(commit) {
            return Ok(true);
        }
        let cache = Cache::lock(self, Holding::Commits, commit)?;
        let all = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
        self.fetch(&cache, &["--filter=tree:0", "--prune"], &all)?;
        let reachable = cache.read(&["rev-list", "--branches", "--tags"])?;
        let mut reachable = reachable.split(|&byte| byte == b'\n');
        Ok(reachable.any(|id| id == commit.0.as_bytes()))
    }

    /// The files of each commit. Those that the cache lacks come in one fetch, with no history.
    pub fn files(&self, commits: &[&CommitId]) -> Result<Vec<Snapshot>, RemoteError> {
        let Some(first) = commits.first() else {
            return Ok(Vec::new());
        };
        let cache = Cache::lock(self, Holding::Files, first)?;
        let missing = cache.lacks(commits)?;
        if !missing.is_empty() {
            self.fetch(&cache, &["--depth=1"], &cache::keep(&missing))?;
        }
        let snapshot = |commit: &&CommitId| {
            // A tree that repeats a subtree can name billions of files in a few bytes.
            let listing = cache.read(&["ls-tree", "-rl", &commit.0])?;
            let listing = String::from_utf8_lossy(&listing);
            let sizes = listing
                .lines()
                .filter_map(|it| it.split_whitespace().nth(3));
            if sizes.filter_map(|it| it.parse::<u64>().ok()).sum::<u64>() > MAX_TREE_BYTES {
                return Err(RemoteError::TooLarge(MAX_TREE_BYTES));
            }
            let snapshot = cache.repository().snapshot(commit);
            snapshot.map_err(|error| RemoteError::Local(error.to_string()))
        };
        commits.iter().map(snapshot).collect()
    }

    /// The newest `limit` commits that `to` has and `from` lacks. No file's content is fetched.
    pub fn log(&self, from: &CommitId, to: &CommitId, limit: usize) -> Result<Log, RemoteError> {
        let cache = Cache::lock(self, Holding::Trees, to)?;
        // One more, so that each commit shown has its parent to be compared with.
        let depth = format!("--depth={}", limit + 1);
        let ends = cache::keep(&[from, to]);
        self.fetch(&cache, &["--filter=blob:none", &depth], &ends)?;

        let names = ["--name-only", "--no-renames", "-z"];
        let (count, range) = (format!("-{}", limit + 1), format!("{from}..{to}"));
        // No path starts with a slash, so one marks the start of a commit.
        let log = [
            "log",
            "--format=/%H %s",
            "--no-show-signature",
            "--date-order",
        ];
        let log = cache.read(&[&log[..], &names, &[&count, &range, "--"]].concat())?;
        let mut commits: Vec<Commit> = Vec::new();
        for field in super::fields(&log) {
            let field = field.trim_start_matches('\n');
            if let Some((id, subject)) = field.strip_prefix('/').and_then(|it| it.split_once(' ')) {
                commits.push(Commit {
                    id: CommitId(id.to_owned()),
                    subject: subject.to_owned(),
                    changed: Vec::new(),
                });
            } else if let Some(commit) = commits.last_mut() {
                commit.changed.extend(RepoPath::new(field));
            }
        }
        let truncated = commits.len() > limit;
        commits.truncate(limit);

        let diff = cache.read(&[&["diff-tree", "-r"], &names[..], &[&from.0, &to.0]].concat())?;
        let changed = super::fields(&diff).filter_map(|path| RepoPath::new(&path));
        Ok(Log {
            commits,
            truncated,
            changed: changed.collect(),
        })
    }

    fn fetch(
        &self,
        cache: &Cache,
        options: &[&str],
        refspecs: &[impl AsRef<str>],
    ) -> Result<(), RemoteError> {
        let mut args = vec!["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"];
        args.extend(["--no-recurse-submodules", "--keep"]);
        args.extend(options.iter().chain(&["origin"]));
        args.extend(refspecs.iter().map(AsRef::as_ref));
        let fetched = self.ask(Some(cache), &args);
        if let Err(RemoteError::TimedOut(_) | RemoteError::TooLarge(_)) = fetched {
            // A git that was killed leaves its locks and half a pack behind.
            cache.discard();
        }
        fetched.map(drop)
    }

    /// Runs a command that talks to the server.
    fn ask(&self, cache: Option<&Cache>, args: &[&str]) -> Result<Vec<u8>, RemoteError> {
        self.check_network()?;
        let mut pauses = PAUSES.into_iter();
        loop {
            let mut command = self.git(cache);
            let result = bounded::run(command.args(args), cache.map(Cache::path), self.limits);
            match (&result, pauses.next()) {
                (Err(RemoteError::RateLimited | RemoteError::Outage(_)), Some(pause)) => {
                    std::thread::sleep(pause);
                }
                _ => return result,
            }
        }
    }

    /// Judges the address that git will really use, after the user's `insteadOf` settings.
    fn check_network(&self) -> Result<(), RemoteError> {
        if self.network == Network::Open {
            return Ok(());
        }
        let mut command = self.git(None);
        command.args(["ls-remote", "--get-url", "origin"]);
        let address = bounded::run(&mut command, None, self.limits)?;
        let address = String::from_utf8_lossy(&address);
        let is_allowed = |url: Url| url.scheme() == "file" || self.network.allows_service(&url);
        if address.starts_with('/') || Url::parse(&address).is_ok_and(is_allowed) {
            Ok(())
        } else {
            Err(RemoteError::Forbidden(self.network))
        }
    }

    fn git(&self, cache: Option<&Cache>) -> Command {
        let mut command = git("/".as_ref(), Network::Open);
        let mut settings = vec![
            // In the environment, since it may hold a password.
            ("remote.origin.url", self.address.as_str()),
            // Only version 2 lets a client ask for any commit.
            ("protocol.version", "2"),
            ("credential.interactive", "false"),
            // So that it ends by itself, should we be killed while the server is silent.
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", "120"),
        ];
        if self.network != Network::Open {
            settings.push(("http.followRedirects", "false"));
            command.env("no_proxy", "*");
        }
        command.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (index, (key, value)) in settings.into_iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        for name in ["GIT_SSL_CAINFO", "GIT_SSL_CAPATH"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command.envs(cache.map(|it| ("GIT_DIR", it.path())));
        command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:file");
        command.env("GIT_ASKPASS", "").env("GCM_INTERACTIVE", "0");
        command.env("GIT_SSH_COMMAND", "ssh -o BatchMode=yes");
        command
    }
}
