use bumpgate_core::{Change, RepoPath};

use crate::{Lockfile, Problem};

/// Everything that differs between two trees. Each changed path is accounted for in one field.
#[derive(Debug, Default)]
pub struct Diff {
    /// Each dependency file that changed, or one of whose manifests did.
    pub lockfiles: Vec<LockfileDiff>,
    /// Dependency files that are damaged or of an unknown version.
    pub problems: Vec<Problem>,
    /// Dependency files of a kind that bumpgate knows by name and cannot read.
    pub unsupported: Vec<RepoPath>,
    /// Manifests whose dependencies changed and that no lockfile covers.
    pub unlocked: Vec<RepoPath>,
    pub other_files: Vec<RepoPath>,
}

#[derive(Debug)]
pub struct LockfileDiff {
    pub path: RepoPath,
    /// `None` when the update adds the file.
    pub base: Option<Lockfile>,
    /// `None` when the update deletes the file.
    pub head: Option<Lockfile>,
    pub changes: Vec<Change>,
}
