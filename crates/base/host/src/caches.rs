//! Which download caches are in use, and the removal of old ones.
//!
//! A cache goes whole or not at all: a package manager takes half of an unpacked package for all of it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::remove_all;

/// Each directory in these is one cache, all of which can be fetched again.
const AREAS: [&str; 3] = ["downloads", "git", "registries"];
const UNUSED_FOR: Duration = Duration::from_hours(30 * 24);
/// One that is used every day would otherwise keep each release that it ever held.
const LIFETIME: Duration = Duration::from_hours(90 * 24);
/// The extension of the file beside each cache. It holds the Unix time of the first use, was modified at
/// the last, and is locked by each run that has the cache open. It is never removed, since a run
/// may be waiting for its lock.
const LEASE: &str = "bumpgate-lease";

/// The caches that this run has used. No run removes them until this is dropped.
#[derive(Debug, Default)]
pub(crate) struct Leases(Mutex<HashMap<PathBuf, File>>);

impl Leases {
    /// Keeps the cache that has the directory `name` of `home`, if it is in one.
    pub(crate) fn take(&self, home: &Path, name: &str) {
        let mut parts = name.split('/');
        let (Some(area), Some(cache)) = (parts.next(), parts.next()) else {
            return;
        };
        if !AREAS.contains(&area) {
            return;
        }
        let path = home.join(format!("{area}/{cache}.{LEASE}"));
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Where a lease cannot be written or locked, as in a read-only home, nothing is pruned either.
        if !held.contains_key(&path)
            && let Ok(lease) = fs::create_dir_all(home.join(area)).and_then(|()| open(&path))
            && lease.lock_shared().is_ok()
        {
            let _ = record_use(&lease);
            held.insert(path, lease);
        }
    }
}

fn open(lease: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    options.open(lease)
}

fn record_use(mut lease: &File) -> io::Result<()> {
    if lease.metadata()?.len() == 0 {
        return lease.write_all(stamp(SystemTime::now()).as_bytes());
    }
    lease.set_modified(SystemTime::now())
}

fn stamp(time: SystemTime) -> String {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_secs().to_string()
}

pub(crate) fn prune(home: &Path, now: SystemTime) {
    let areas = AREAS.iter().flat_map(|it| fs::read_dir(home.join(it)));
    let paths = areas.flatten().flatten().map(|it| it.path());
    for lease in paths.filter(|it| it.extension().is_some_and(|it| it == LEASE)) {
        // What stays behind, or what a kill leaves, goes the next time.
        let discarded = lease.with_extension("bumpgate-discarded");
        let _ = discard_if_old(&lease, &discarded, now);
        remove_all(&discarded);
    }
}

/// One rename, so that no run waits for the removal or sees a part of it.
fn discard_if_old(path: &Path, discarded: &Path, now: SystemTime) -> io::Result<()> {
    let mut lease = open(path)?;
    lease.try_lock()?;
    let mut first_use = String::new();
    lease.read_to_string(&mut first_use)?;
    let started = first_use.parse::<u32>().map(u64::from);
    let is_past = |time, limit| now.duration_since(time).is_ok_and(|age| age > limit);
    let is_old = is_past(lease.metadata()?.modified()?, UNUSED_FOR)
        || started.is_ok_and(|it| is_past(UNIX_EPOCH + Duration::from_secs(it), LIFETIME));
    let cache = path.with_extension("");
    // A link is to a directory of the user's own.
    if is_old && !cache.is_symlink() {
        if cache.exists() {
            fs::rename(cache, discarded)?;
        }
        lease.set_len(0)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Home, Network};

    const DAY: Duration = Duration::from_hours(24);

    /// A cache that no run has open, first and last used so many days ago.
    fn cache(home: &Path, name: &str, first: u32, last: u32) {
        fs::create_dir_all(home.join(name).join("package")).unwrap();
        let mut lease = open(&home.join(format!("{name}.{LEASE}"))).unwrap();
        write!(lease, "{}", stamp(SystemTime::now() - DAY * first)).unwrap();
        lease.set_modified(SystemTime::now() - DAY * last).unwrap();
    }

    fn directories(area: &Path) -> Vec<String> {
        let entries = fs::read_dir(area).unwrap().flatten();
        let directories = entries.filter(|it| it.path().is_dir());
        let mut names: Vec<_> = directories
            .map(|it| it.file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    #[test]
    fn only_caches_that_are_unused_or_worn_are_removed() {
        let root = tempfile::tempdir().unwrap();
        let home = root.path();
        cache(home, "downloads/fresh", 89, 29);
        cache(home, "downloads/unused", 31, 31);
        cache(home, "downloads/worn", 91, 0);
        cache(home, "downloads/linked", 91, 91);
        fs::rename(home.join("downloads/linked"), home.join("elsewhere")).unwrap();
        std::os::unix::fs::symlink(home.join("elsewhere"), home.join("downloads/linked")).unwrap();
        fs::create_dir_all(home.join("downloads/fresh.bumpgate-discarded/left")).unwrap();
        fs::create_dir_all(home.join("downloads/not-ours")).unwrap();
        cache(home, "state/tags", 91, 91);

        prune(home, SystemTime::now());
        let left = directories(&home.join("downloads"));
        assert_eq!(left, ["fresh", "linked", "not-ours"]);
        assert_eq!(directories(&home.join("state")), ["tags"]);
    }

    #[test]
    fn nothing_is_removed_offline() {
        let root = tempfile::tempdir().unwrap();
        cache(root.path(), "registries/archives", 91, 91);
        let left_under = |network| {
            Home::at(root.path()).prune(network);
            directories(&root.path().join("registries")).len()
        };
        assert_eq!(left_under(Network::Offline), 1);
        assert_eq!(left_under(Network::Registries), 0);
    }

    #[test]
    fn a_cache_that_a_run_has_open_stays() {
        let root = tempfile::tempdir().unwrap();
        cache(root.path(), "downloads/busy", 91, 91);
        cache(root.path(), "downloads/idle", 0, 0);
        let run = Home::at(root.path());
        run.directory("downloads/busy/inner").unwrap();

        prune(root.path(), SystemTime::now() + LIFETIME);
        assert_eq!(directories(&root.path().join("downloads")), ["busy"]);
    }

    #[test]
    fn a_use_renews_a_cache_and_a_removal_restarts_its_lifetime() {
        let root = tempfile::tempdir().unwrap();
        cache(root.path(), "git/worn", 91, 0);
        prune(root.path(), SystemTime::now());
        cache(root.path(), "git/unused", 31, 31);
        let leases = Leases::default();
        for name in ["git/worn", "git/unused"] {
            leases.take(root.path(), name);
            fs::create_dir_all(root.path().join(name)).unwrap();
        }
        // A process that another test is starting may still share these files.
        for lease in leases.0.lock().unwrap().values() {
            lease.unlock().unwrap();
        }

        prune(root.path(), SystemTime::now() + DAY);
        assert_eq!(directories(&root.path().join("git")), ["unused", "worn"]);
    }
}
