//! A set of files under a ref that only ever grows.
//!
//! A file is named after its own blob, so two writers never want one name for different content,
//! and merging two logs is taking the union.

use bumpgate_core::RepoPath;
use bumpgate_host::git::{BlobId, CommitId, GitError, Repository};

use crate::{Body, Record};

pub(crate) const TREES: &str = "trees";
pub(crate) const DEBTS: &str = "debts";

/// Fanned out, so that no tree on the way grows with the number of records.
pub(crate) fn directory_of(tree: &str) -> String {
    format!("{TREES}/{}/{}/{}", &tree[..2], &tree[2..4], &tree[4..])
}

pub(crate) fn path_of(record: &Record, blob: &BlobId) -> RepoPath {
    let directory = match record.body {
        Body::Debt(_) | Body::Settlement(_) => DEBTS.to_owned(),
        _ => directory_of(&record.tree),
    };
    RepoPath::new(&format!("{directory}/{}.json", blob.as_str())).expect("it is relative")
}

/// Nothing else is kept or missed: it could stand where a directory of records should.
fn is_in_place(path: &RepoPath, blob: &BlobId) -> bool {
    let parts: Vec<_> = path.as_str().split('/').collect();
    let is_hex = |part: &&str| part.bytes().all(|it| it.is_ascii_hexdigit());
    let is_filed = match parts[..] {
        [DEBTS, _] => true,
        ["trees", first, second, rest, _] => [first, second, rest].iter().all(is_hex),
        _ => false,
    };
    is_filed && path.file_name().strip_suffix(".json") == Some(blob.as_str())
}

/// The records of `had` that `has` lacks. Only the trees that differ are read.
pub(crate) fn lost(
    repository: &Repository,
    had: &CommitId,
    has: Option<&CommitId>,
) -> Result<Vec<(RepoPath, BlobId)>, GitError> {
    if has == Some(had) {
        return Ok(Vec::new());
    }
    let differences = repository.differences(has, had)?.into_iter();
    let files = differences.filter_map(|it| Some((it.path, it.after?)));
    Ok(files.filter(|it| is_in_place(&it.0, &it.1)).collect())
}

/// A commit that has the records of both, and comes after both.
pub(crate) fn union(
    repository: &Repository,
    ours: Option<&CommitId>,
    theirs: &CommitId,
) -> Result<CommitId, GitError> {
    let Some(ours) = ours else {
        return Ok(theirs.clone());
    };
    let new = lost(repository, theirs, Some(ours))?;
    if new.is_empty() && repository.is_ancestor(theirs, ours) {
        Ok(ours.clone())
    } else if repository.is_ancestor(ours, theirs)
        && lost(repository, ours, Some(theirs))?.is_empty()
    {
        Ok(theirs.clone())
    } else {
        repository.commit_blobs(&[ours, theirs], &new, "Merge records")
    }
}
