use bumpgate_core::{Files, RepoPath};

use crate::{Lockfile, Problem};

/// Every format that bumpgate reads. The first to claim a path reads it.
pub static FORMATS: &[&Format] = &[];

/// One kind of dependency file.
#[derive(Debug)]
pub struct Format {
    /// A stable name, such as `package-lock`.
    pub name: &'static str,
    /// Whether a file is of this format, judged by its path alone.
    pub claims: fn(&RepoPath) -> bool,
    /// Reads the file at a path, given its text, along with the manifests that it locks.
    pub read: fn(&dyn Files, &RepoPath, &str) -> Result<Lockfile, Problem>,
}
