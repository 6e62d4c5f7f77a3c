//! Lockfile entries and vendored files that no package manager would have written.

pub(crate) mod files;
pub(crate) mod hashes;
pub(crate) mod sources;
pub(crate) mod unneeded;
pub(crate) mod vendor;

const REGENERATE: &str =
    "restore the lockfile from the target branch and have the package manager make the update";
