//! Writes a first policy from what the project's CI runs, or else from what detection finds.

mod ci;
mod expression;
mod github;
mod gitlab;
mod proposal;

use std::path::{Path, PathBuf};

use bumpgate_host::git::Repository;
use bumpgate_host::{Network, user_file};

use self::proposal::Proposal;
use crate::Error;
use crate::policy::POLICY_FILE;

const TEMPLATE: &str = include_str!("template.toml");

#[derive(Debug)]
pub enum Initialised {
    Written { path: PathBuf, checks: usize },
    AlreadyThere(PathBuf),
}

pub fn init(directory: &Path) -> Result<Initialised, Error> {
    let repository = Repository::discover(directory, Network::Offline)?;
    if repository.is_bare() {
        return Err(Error::NoWorkingTree);
    }
    let proposal = match repository.resolve("HEAD") {
        Ok(commit) => Proposal::of(&repository.snapshot(&commit)?),
        Err(_) => Proposal::default(),
    };
    let path = repository.root().join(POLICY_FILE);
    if !user_file::create(&path, policy(&proposal))? {
        return Ok(Initialised::AlreadyThere(path));
    }
    Ok(Initialised::Written {
        path,
        checks: proposal.len(),
    })
}

/// A workflow's bytes that are not UTF-8 were read as a character that no policy may hold.
fn policy(proposal: &Proposal) -> String {
    let checks = proposal.to_toml().replace(char::REPLACEMENT_CHARACTER, "?");
    TEMPLATE.replace("{checks}", &checks)
}

#[cfg(test)]
mod tests {
    use bumpgate_core::MemoryFiles;
    use bumpgate_fakes::fuzz;

    use super::*;

    /// Whether it has a check. A job with a blank name is the user's to name.
    #[track_caller]
    fn proposes_a_sound_policy(workflow: &[u8]) -> bool {
        let names = [".github/workflows/ci.yml", ".gitlab-ci.yml"];
        let proposal = Proposal::of(&MemoryFiles::new(names.map(|it| (it, workflow))));
        let files = MemoryFiles::new([(POLICY_FILE, policy(&proposal))]);
        if let Err(error) = crate::policy::Policy::read(&files, "main") {
            assert!(error.to_string().contains("is blank"), "{error}");
        }
        proposal.len() > 0
    }

    #[test]
    fn a_workflow_in_latin_1_gives_a_policy_that_can_be_read() {
        assert!(proposes_a_sound_policy(
            b"test: {script: make test d\xe9j\xe0}"
        ));
    }

    #[test]
    fn fuzz_workflows() {
        let seeds = fuzz::quoted("apps/bumpgate/tests/it/init.rs");
        fuzz::run(200, seeds, |input| proposes_a_sound_policy(input.bytes));
    }
}
