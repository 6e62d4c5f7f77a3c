//! Writes the workflows for a forge's CI. A file that is there is left as it is.

use std::path::Path;

use bumpgate_forge::{GITHUB_WORKFLOW, GITLAB_TEMPLATE, Kind};
use bumpgate_host::git::Repository;
use bumpgate_host::{Network, user_file};
use bumpgate_proof::Installed;

use crate::Error;

pub(crate) const GITHUB_ACTION: &str = ".github/actions/bumpgate";

/// The last file's remark says what is left to do.
pub fn install_workflows(directory: &Path, kind: Kind) -> Result<Vec<Installed>, Error> {
    let repository = Repository::discover(directory, Network::Offline)?;
    if repository.is_bare() {
        return Err(bumpgate_check::Error::NoWorkingTree.into());
    }
    let action = format!("{GITHUB_ACTION}/action.yml");
    let (files, remark): (&[_], _) = match kind {
        Kind::Github => (
            &[
                (&*action, include_str!("github-action.yml")),
                (GITHUB_WORKFLOW, include_str!("github-check.yml")),
                (
                    ".github/workflows/bumpgate-publish.yml",
                    include_str!("github-publish.yml"),
                ),
            ],
            "set INSTALL in action.yml, merge these files, and make `bumpgate` a required check",
        ),
        Kind::Gitlab => (
            &[(GITLAB_TEMPLATE, include_str!("gitlab.yml"))],
            "include it in .gitlab-ci.yml, and follow the steps at its top",
        ),
        Kind::Gitea => {
            let remedy = "run `bumpgate check --pr N --publish` from your CI";
            return Err(Error::refused("there is no workflow for Gitea", remedy));
        }
    };
    let mut installed = Vec::new();
    for (index, (name, text)) in files.iter().enumerate() {
        let path = repository.root().join(name);
        let is_new = user_file::create(&path, text)?;
        let remark = (index + 1 == files.len()).then(|| remark.to_owned());
        installed.push(Installed {
            path,
            is_new,
            remark,
        });
    }
    Ok(installed)
}
