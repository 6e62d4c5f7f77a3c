//! Runs git for a limited time and amount, and reads why it failed.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::RemoteError;
use crate::interrupt;

const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const LONGEST_NAP: Duration = Duration::from_millis(20);

/// What one run of git may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    pub download_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_mins(2),
            download_bytes: 512 << 20,
        }
    }
}

/// What `command` prints. `repository` is where it downloads to.
pub(super) fn run(
    command: &mut Command,
    repository: Option<&Path>,
    limits: Limits,
) -> Result<Vec<u8>, RemoteError> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let downloaded = || repository.map_or(0, pack_bytes);
    let (start, before) = (Instant::now(), downloaded());
    let within_limits = || {
        interrupt::check()?;
        if stdout.metadata()?.len() + stderr.metadata()?.len() > MAX_OUTPUT_BYTES {
            Err(RemoteError::TooLarge(MAX_OUTPUT_BYTES))
        } else if downloaded().saturating_sub(before) > limits.download_bytes {
            Err(RemoteError::TooLarge(limits.download_bytes))
        } else if start.elapsed() > limits.time {
            Err(RemoteError::TimedOut(limits.time))
        } else {
            Ok(())
        }
    };
    // A group of its own, since the transfer is the work of git's children.
    command.process_group(0).env("LC_ALL", "C");
    command.stdout(stdout.try_clone()?);
    let mut child = command.stderr(stderr.try_clone()?).spawn()?;
    let status = wait(&mut child, within_limits);
    if let Ok(None) = child.try_wait() {
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        child.wait()?;
    }
    if status?.success() {
        Ok(content(stdout)?)
    } else {
        Err(explain(&String::from_utf8_lossy(&content(stderr)?)))
    }
}

fn wait(
    child: &mut Child,
    within_limits: impl Fn() -> Result<(), RemoteError>,
) -> Result<ExitStatus, RemoteError> {
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        within_limits()?;
        if let Some(status) = status {
            return Ok(status);
        }
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_micros(500), LONGEST_NAP));
    }
}

fn pack_bytes(repository: &Path) -> u64 {
    let packs = std::fs::read_dir(repository.join("objects/pack"));
    let sizes = packs.into_iter().flatten().flatten();
    sizes.filter_map(|it| Some(it.metadata().ok()?.len())).sum()
}

fn content(mut file: File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// git exits with 128 whatever went wrong, so only its words tell.
fn explain(stderr: &str) -> RemoteError {
    let says = |phrases: &[&str]| phrases.iter().any(|it| stderr.contains(it));
    let mut fatal = stderr.lines().filter_map(|it| it.strip_prefix("fatal: "));
    let reason = fatal.next().unwrap_or(stderr.trim());
    // The caller names the address.
    let reason = reason
        .split_once("': ")
        .map_or(reason, |it| it.1)
        .to_owned();
    if says(&["returned error: 429", "HTTP 429"]) {
        RemoteError::RateLimited
    } else if says(&["returned error: 50", "HTTP 50"]) {
        RemoteError::Outage(reason)
    } else if says(&["not our ref", "unadvertised object"]) {
        RemoteError::NoSuchCommit
    } else if says(&[
        "' not found",
        "could not read Username",
        "unable to get password",
        "Authentication failed",
        "does not appear to be a git repository",
    ]) {
        RemoteError::Hidden
    } else {
        RemoteError::Failed(reason)
    }
}
