//! `lock/foreign-commit`: a pinned commit that is not the named repository's.

use bumpgate_core::{Effect, Finding, Rule};
use bumpgate_host::git::remote::RemoteError;

use super::{Move, short};

pub(super) fn check(moved: &Move<'_>) -> Result<Option<Finding>, RemoteError> {
    let commit = &moved.new.commit;
    if moved.upstream.remote.owns(commit)? {
        return Ok(None);
    }
    Ok(Some(Finding::new(
        Rule::ForeignCommit,
        Effect::Block,
        format!(
            "is pinned to {}, which no branch or tag of that repository leads to; a fork's commit \
             runs under its parent's name",
            short(commit.as_str())
        ),
        "do not run it: pin the commit of one of the repository's releases",
    )))
}
