use std::collections::BTreeMap;

use crate::RepoPath;

/// The largest file that [`Files::read`] returns. Real lockfiles stay under 10 MiB.
pub const MAX_FILE_BYTES: u64 = 128 << 20;

/// A read-only set of files: a git tree, a directory, or a test's fixture.
pub trait Files: Sync {
    /// Every file, sorted.
    fn paths(&self) -> &[RepoPath];

    /// The content of a file, or `None` when there is no such file.
    fn read(&self, path: &RepoPath) -> Result<Option<Vec<u8>>, ReadError>;

    fn contains(&self, path: &RepoPath) -> bool {
        self.paths().binary_search(path).is_ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read {path}: {reason}")]
pub struct ReadError {
    pub path: RepoPath,
    pub reason: String,
}

impl ReadError {
    pub fn too_large(path: &RepoPath) -> Self {
        Self {
            path: path.clone(),
            reason: format!(
                "it is larger than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            ),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct MemoryFiles {
    paths: Vec<RepoPath>,
    contents: BTreeMap<RepoPath, Vec<u8>>,
}

impl MemoryFiles {
    /// Panics on a path outside the repository.
    pub fn new<'a>(files: impl IntoIterator<Item = (&'a str, impl Into<Vec<u8>>)>) -> Self {
        let contents: BTreeMap<_, _> = files
            .into_iter()
            .map(|(path, bytes)| (RepoPath::new(path).expect("a relative path"), bytes.into()))
            .collect();
        let paths = contents.keys().cloned().collect();
        Self { paths, contents }
    }
}

impl Files for MemoryFiles {
    fn paths(&self) -> &[RepoPath] {
        &self.paths
    }

    fn read(&self, path: &RepoPath) -> Result<Option<Vec<u8>>, ReadError> {
        Ok(self.contents.get(path).cloned())
    }
}
