//! Puts the guard where pushes pass. Each of these is safe to repeat, and keeps what is there.

mod agent;
mod hook;

use std::path::{Path, PathBuf};

pub use agent::install_agent_hook;
use bumpgate_check::Terms;
use bumpgate_host::git::Repository;
use bumpgate_host::{Network, user_file};
use bumpgate_ledger::Role;
pub use hook::install_hook;

use crate::Error;

#[derive(Debug)]
pub struct Installed {
    pub path: PathBuf,
    /// `false` when it was there already.
    pub is_new: bool,
    /// What is left for the user to know or do.
    pub remark: Option<String>,
}

/// A workflow for GitHub Actions.
pub fn install_ci_check(directory: &Path) -> Result<Installed, Error> {
    let workflows = working_tree(directory)?.join(".github/workflows");
    let repository = Repository::discover(directory, Network::Offline)?;
    let own = repository.compare(Some("HEAD"), "HEAD")?;
    if !Terms::read(&repository, &own)?.trust.lists(Role::Approver) {
        return Err(Error::refused(
            "the policy lists no approvers, so CI would see no approval and could never pass an \
             edit of the policy",
            "commit keys under [proof.provers] and [proof.approvers]; one maintainer adds \
             `solo = true`",
        ));
    }
    let path = workflows.join("bumpgate-guard.yml");
    let is_new = user_file::create(&path, include_bytes!("workflow.yml"))?;
    let remark = "it needs the repository variable BUMPGATE_INSTALL; then make `guard` a required \
                  check, and require branches to be up to date before merging";
    Ok(Installed {
        path,
        is_new,
        remark: Some(remark.to_owned()),
    })
}

fn working_tree(directory: &Path) -> Result<PathBuf, Error> {
    let repository = Repository::discover(directory, Network::Offline)?;
    if repository.is_bare() {
        let reason = "a bare repository has no working tree to write in";
        return Err(Error::refused(reason, "run it in a clone"));
    }
    Ok(repository.root().to_owned())
}
