//! A repository's own clone and caches on one machine. No other repository's job is given them.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use bumpgate_host::Home;
use bumpgate_host::git::Repository;
use bumpgate_pulls::Error;
use fs_err::{self as fs, File};

use super::Order;

/// Nothing else prunes a clone or a download cache.
const LIFETIME: Duration = Duration::from_hours(30 * 24);
/// What cannot be fetched again: where each tag used to point, and what `watch` has seen.
pub(super) const KEPT: &str = "state";

pub(super) struct Quarters {
    pub(super) clone: PathBuf,
    pub(super) home: Home,
    /// Shared by the jobs that are using them.
    _in_use: File,
}

impl Quarters {
    pub(super) fn enter(order: &Order) -> Result<Self, Error> {
        let root = &order.quarters;
        let (clone, home) = (root.join("clone.git"), Home::at(root.join("home")));
        home.directory("")?;
        let door = File::create(root.join("door.lock"))?;
        door.lock()?;
        let (in_use, made) = (File::create(root.join("use.lock"))?, root.join("made"));
        let is_ours = fs::read_to_string(&made).is_ok_and(|it| it == order.remote);
        let age = || made.metadata().ok()?.modified().ok()?.elapsed().ok();
        // What killed the last run may be here, or its death may have left something half written.
        let is_worn = order.is_relaunch || age().is_none_or(|it| it > LIFETIME);
        if !is_ours {
            in_use.lock()?;
        }
        if !is_ours || (is_worn && in_use.try_lock().is_ok()) {
            fs::write(&made, "")?;
            fs::create_dir_all(&clone)?;
            fs::remove_dir_all(&clone)?;
            if !order.is_relaunch {
                clear(&home)?;
            }
            fs::create_dir(&clone)?;
            Repository::create_bare(&clone, &order.remote)?;
            fs::write(&made, &order.remote)?;
        }
        let index = home.path().join("advisories");
        if !index.is_symlink() {
            fs::os::unix::fs::symlink(&order.index, index)?;
        }
        in_use.lock_shared()?;
        Ok(Self {
            clone,
            home,
            _in_use: in_use,
        })
    }
}

fn clear(home: &Home) -> io::Result<()> {
    for entry in fs::read_dir(home.path())?.flatten() {
        if entry.file_name() != KEPT {
            // Go leaves its modules read-only. What stays is only a cache.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}
