//! A repository, through the `git` program. Only `advance` moves a branch or edits a checkout.

mod advance;
mod checkout;
mod exchange;
mod history;
mod landed;
mod lock;
mod objects;
mod range;
pub mod remote;
mod settings;
mod snapshot;
mod trailers;
mod write;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, io};

pub use exchange::Advertised;
pub use history::Comparison;
pub use landed::Landed;
pub use lock::Lock;
pub use objects::{BlobId, Blobs, Difference};
pub use range::Commit;
pub use snapshot::Snapshot;
pub use write::TextMerge;

use crate::{Network, disk};

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}")]
    Spawn(#[from] io::Error),
    #[error("{directory} is not in a git repository that can be read: {reason}")]
    NoRepository { directory: PathBuf, reason: String },
    #[error("`{0}` names no commit in this repository")]
    UnknownRef(String),
    #[error("cannot tell which branch is the default")]
    NoDefaultBranch,
    #[error("this clone is shallow, and lacks the commit where `{head}` left `{target}`: {reason}")]
    Shallow {
        target: String,
        head: String,
        reason: String,
    },
    #[error("`{target}` and `{head}` have no history in common")]
    Unrelated { target: String, head: String },
    #[error("cannot reach `{remote}`: {reason}")]
    Unreachable { remote: String, reason: String },
    #[error("this git cannot merge without a working tree")]
    TooOldToMerge,
    #[error("`{0}` is no longer where it was")]
    Moved(String),
    #[error("the working tree in {directory} cannot be updated: {reason}")]
    InTheWay { directory: PathBuf, reason: String },
    #[error("git found no space left on the disk that holds {0}")]
    DiskFull(PathBuf),
    #[error("`git {command}` failed: {stderr}")]
    Failed { command: String, stderr: String },
}

impl GitError {
    pub fn remedy(&self) -> &'static str {
        const WRITABLE: &str = "see that the repository and TMPDIR can be written and have space";
        match self {
            Self::Spawn(error) if error.kind() == io::ErrorKind::NotFound => {
                "install git 2.31 or newer"
            }
            Self::Spawn(_) => WRITABLE,
            Self::NoRepository { .. } => {
                "run bumpgate in your project's clone, or name it with -C DIR"
            }
            Self::UnknownRef(_) => {
                "check the spelling with `git branch --all`, or get it with \
                 `git fetch origin NAME:refs/remotes/origin/NAME`"
            }
            Self::NoDefaultBranch => {
                "name it with --base; a single-branch clone first needs \
                 `git fetch origin main:refs/remotes/origin/main`"
            }
            Self::Shallow { .. } => "run `git fetch --unshallow`, or clone with the whole history",
            Self::Unrelated { .. } => "name the branch that the update targets with --base",
            Self::Unreachable { .. } => "see that `git fetch` works, then run again",
            Self::TooOldToMerge => "install git 2.38 or newer",
            Self::Moved(_) => "run the command again",
            Self::InTheWay { .. } => "commit, stash or remove what is in the way, then run again",
            Self::DiskFull(_) => "make room there, then run again",
            Self::Failed { stderr, .. } if stderr.contains("Read-only file system") => WRITABLE,
            Self::Failed { .. } => "check the repository with `git fsck`",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CommitId(String);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TreeId(String);

impl CommitId {
    /// `None` unless `text` is a whole id, of SHA-1 or SHA-256.
    pub fn parse(text: &str) -> Option<Self> {
        let is_id = matches!(text.len(), 40 | 64) && text.bytes().all(|it| it.is_ascii_hexdigit());
        is_id.then(|| Self(text.to_ascii_lowercase()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn object_format(&self) -> &'static str {
        if self.0.len() == 64 { "sha256" } else { "sha1" }
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Display for TreeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of the working tree, or the git directory of a bare repository.
    root: PathBuf,
    /// Holds the objects and refs, which linked worktrees share.
    common_dir: PathBuf,
    network: Network,
    login: Option<exchange::Login>,
}

impl Repository {
    pub fn discover(directory: &Path, network: Network) -> Result<Self, GitError> {
        let no_repository = |reason| GitError::NoRepository {
            directory: directory.to_owned(),
            reason,
        };
        let path = |flag| {
            let mut command = git(directory, network);
            let output = run(command.args(["rev-parse", "--path-format=absolute", flag]))?;
            Ok(PathBuf::from(OsStr::from_bytes(output.trim_ascii_end())))
        };
        let common_dir = match path("--git-common-dir") {
            Err(GitError::Failed { stderr, .. }) => return Err(no_repository(stderr)),
            other => other?,
        };
        Ok(Self {
            root: path("--show-toplevel").unwrap_or_else(|_| common_dir.clone()),
            common_dir,
            network,
            login: None,
        })
    }

    /// Makes an empty bare repository whose `origin` is `address`.
    pub fn create_bare(directory: &Path, address: &str) -> Result<(), GitError> {
        let git = || git(directory, Network::Offline);
        run(git().args(["init", "--quiet", "--bare", "--template="]))?;
        let set_origin = ["config", "--file=config", "remote.origin.url", address];
        run(git().args(set_origin)).map(drop)
    }

    /// A bare repository's `HEAD` names its default branch.
    pub fn set_default_branch(&self, branch: &str) -> Result<(), GitError> {
        let name = format!("refs/heads/{branch}");
        self.text(&["symbolic-ref", "HEAD", &name]).map(drop)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_bare(&self) -> bool {
        self.root == self.common_dir
    }

    fn git(&self) -> Command {
        let mut command = git(&self.root, self.network);
        if self.is_bare() {
            // With `safe.bareRepository`, git enters a bare repository only when it is named.
            command.env("GIT_DIR", &self.root);
        }
        command
    }

    fn text(&self, args: &[&str]) -> Result<String, GitError> {
        let output = run(self.git().args(args))?;
        Ok(String::from_utf8_lossy(output.trim_ascii_end()).into_owned())
    }
}

/// Inherited `GIT_*` variables can point git at another repository, index or program.
fn git(directory: &Path, network: Network) -> Command {
    let mut command = Command::new("git");
    for (name, _) in env::vars_os() {
        if name.as_bytes().starts_with(b"GIT_") {
            command.env_remove(name);
        }
    }
    if network != Network::Open {
        // A partial clone, or LFS, would otherwise fetch what it lacks.
        command.env("GIT_ALLOW_PROTOCOL", "file");
        command.env("GIT_LFS_SKIP_SMUDGE", "1");
    }
    command
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .arg("--no-replace-objects")
        .args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"])
        .args([
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.hooksPath=/dev/null",
        ])
        .arg("-C")
        .arg(directory)
        .stdin(Stdio::null());
    command
}

fn run(command: &mut Command) -> Result<Vec<u8>, GitError> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let mut own_args = command.get_args().skip_while(|arg| *arg != "-C").skip(1);
    let temporary = env::temp_dir();
    let written = own_args.next().map(Path::new).into_iter();
    if let Some(directory) = disk::full(&output.stderr, written.chain([&*temporary])) {
        return Err(GitError::DiskFull(directory.to_owned()));
    }
    let words: Vec<_> = own_args.map(OsStr::to_string_lossy).collect();
    let stderr = String::from_utf8_lossy(output.stderr.trim_ascii());
    Err(GitError::Failed {
        command: words.join(" "),
        stderr: stderr.trim_start_matches("fatal: ").to_owned(),
    })
}

/// The fields of output made with `-z`.
fn fields(output: &[u8]) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    let fields = output.split(|&byte| byte == 0);
    fields
        .filter(|field| !field.is_empty())
        .map(String::from_utf8_lossy)
}
