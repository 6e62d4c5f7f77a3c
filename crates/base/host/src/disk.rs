//! Tells a full disk from a fault of the program that met it.

use std::path::Path;

/// A program that gives up often removes what it had written, so some space is free again.
const LOW_BYTES: u64 = 1 << 30;
const NONE_BYTES: u64 = 1 << 20;

/// The one of `directories` whose disk explains why a program failed with this `output`.
pub(crate) fn full<'a>(
    output: &[u8],
    directories: impl IntoIterator<Item = &'a Path>,
) -> Option<&'a Path> {
    let rooms = directories.into_iter().filter_map(|directory| {
        let disk = rustix::fs::statvfs(directory).ok()?;
        let room = disk.f_bavail.saturating_mul(disk.f_frsize);
        // A file system with no size reports no room.
        (disk.f_blocks > 0 && room < LOW_BYTES).then_some((room, directory))
    });
    let (room, directory) = rooms.min()?;
    let output = String::from_utf8_lossy(output).to_lowercase();
    let says_so = ["no space left on device", "out of diskspace", "enospc"];
    // git often drops the reason.
    let hints = ["unable to write", "failed to write", "couldn't write"];
    let has = |phrases: [&str; 3]| phrases.iter().any(|it| output.contains(it));
    (has(says_so) || (room < NONE_BYTES && has(hints))).then_some(directory)
}
