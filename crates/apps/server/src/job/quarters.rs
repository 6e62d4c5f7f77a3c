//! A repository's own clone and caches on one machine. No other repository's job is given them.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bumpgate_host::git::Repository;
use bumpgate_host::{Home, remove_all};
use bumpgate_pulls::Error;
use fs_err::{self as fs, File};

use super::Order;

/// In the server's directory.
pub(crate) const QUARTERS: &str = "repositories";
/// Nothing else prunes a clone or a download cache.
const LIFETIME: Duration = Duration::from_hours(30 * 24);
/// What cannot be fetched again: where each tag used to point, and what `watch` has seen.
pub(super) const KEPT: &str = "state";
const CLONE: &str = "clone.git";
const HOME: &str = "home";
/// It holds the remote's address, once the clone is whole.
const MADE: &str = "made";

pub(super) struct Quarters {
    pub(super) clone: PathBuf,
    pub(super) home: Home,
    /// Shared by the jobs that are using them.
    _in_use: File,
}

/// The first is held, and keeps anyone else from coming in. The second is that of their use.
fn locks(root: &Path) -> io::Result<(File, File)> {
    let door = File::create(root.join("door.lock"))?;
    door.lock()?;
    Ok((door, File::create(root.join("use.lock"))?))
}

fn is_worn(root: &Path) -> bool {
    let made = root.join(MADE).metadata().and_then(|it| it.modified());
    made.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > LIFETIME))
}

fn empty(root: &Path) -> io::Result<()> {
    let _ = fs::remove_file(root.join(MADE));
    remove_all(&root.join(CLONE));
    let caches = fs::read_dir(root.join(HOME))?.flatten();
    caches
        .filter(|it| it.file_name() != KEPT)
        .for_each(|it| remove_all(&it.path()));
    Ok(())
}

impl Quarters {
    pub(super) fn enter(order: &Order) -> Result<Self, Error> {
        let root = &order.quarters;
        let (clone, home) = (root.join(CLONE), Home::at(root.join(HOME)));
        home.directory("")?;
        let (_door, in_use) = locks(root)?;
        let is_ours = fs::read_to_string(root.join(MADE)).is_ok_and(|it| it == order.remote);
        if !is_ours {
            in_use.lock()?;
        }
        // What killed the last run may be in the clone, or its death may have left that half written.
        if !is_ours || (order.is_relaunch && in_use.try_lock().is_ok()) {
            let _ = fs::remove_file(root.join(MADE));
            remove_all(&clone);
            fs::create_dir(&clone)?;
            Repository::create_bare(&clone, &order.remote)?;
            fs::write(root.join(MADE), &order.remote)?;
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

/// Empties the quarters that are old. Those that are in use wait for the next time.
pub(crate) fn sweep(all: &Path) {
    let roots = fs::read_dir(all).into_iter().flatten().flatten();
    for root in roots.map(|it| it.path()).filter(|it| is_worn(it)) {
        if let Ok((_door, in_use)) = locks(&root)
            && in_use.try_lock().is_ok()
        {
            let _ = empty(&root);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_sweep_takes_only_what_is_old_unused_and_can_be_fetched_again() {
        let all = tempfile::tempdir().unwrap();
        let make = |name, age| {
            let root = all.path().join(name);
            for part in [CLONE, "home/downloads", "home/state"] {
                fs::create_dir_all(root.join(part)).unwrap();
            }
            fs::create_dir_all(all.path().join("index/npm")).unwrap();
            fs::os::unix::fs::symlink(all.path().join("index"), root.join("home/advisories"))
                .unwrap();
            let made = std::fs::File::create(root.join(MADE)).unwrap();
            made.set_modified(SystemTime::now() - age).unwrap();
            root
        };
        let [old, busy, new] = [
            ("old", LIFETIME * 2),
            ("busy", LIFETIME * 2),
            ("new", LIFETIME / 2),
        ]
        .map(|it| make(it.0, it.1));
        let in_use = locks(&busy).unwrap().1;
        in_use.lock_shared().unwrap();
        sweep(all.path());
        let has =
            |root: &Path| [CLONE, "home/downloads", "home/state"].map(|it| root.join(it).exists());
        assert_eq!(
            [has(&old), has(&busy), has(&new)],
            [[false, false, true], [true; 3], [true; 3]]
        );
        assert!(all.path().join("index/npm").exists());
    }
}
