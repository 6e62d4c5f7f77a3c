//! The specs as a person has them in their clone.

use bumpgate_core::{MemoryFiles, RepoPath};
use bumpgate_host::git::{CommitId, GitError, Repository};
use bumpgate_host::user_file;
use bumpgate_land::{Place, default_target};
use bumpgate_spec::{Name, Spec, template};

use crate::{Entry, Error, State, Survey};

/// Writes a draft in the working tree.
pub fn create(place: &Place, name: &Name) -> Result<RepoPath, Error> {
    let repository = Repository::discover(place.directory, place.network)?;
    if repository.is_bare() {
        return Err(Error::refused(
            "a bare repository has no working tree",
            "run it in a clone",
        ));
    }
    let path = name.path();
    if !user_file::create(&repository.root().join(path.as_str()), template(name))? {
        let reason = format!("{path} exists");
        return Err(Error::refused(reason, "edit it, or choose another name"));
    }
    Ok(path)
}

/// The default branch's specs, and those that only the working tree has. Makes no connection.
pub fn list(place: &Place) -> Result<Survey, Error> {
    let repository = Repository::discover(place.directory, place.network)?;
    let target = default_target(&repository, &repository.resolve("HEAD")?)?;
    let tip = newest_tip(&repository, &target)?;
    let mut survey = Survey::of(&repository, &target, &tip, place.home)?;
    for read in Spec::read_all(&working_specs(&repository)?) {
        let entries = &mut survey.entries;
        match read {
            Ok(spec) => match entries.iter_mut().find(|it| it.spec.name == spec.name) {
                Some(entry) => entry.is_unmerged = entry.spec.revision != spec.revision,
                None => entries.push(Entry {
                    state: State::typed(spec.status),
                    spec,
                    proved: None,
                    is_unmerged: true,
                    branch: None,
                }),
            },
            Err(fault) if survey.malformed.iter().any(|it| it.place == fault.place) => {}
            Err(fault) => survey.malformed.push(fault),
        }
    }
    survey.entries.sort_by_key(|it| it.spec.name.clone());
    Ok(survey)
}

/// That of the local branch, unless the remote's, as last fetched, is ahead of it.
pub(crate) fn newest_tip(repository: &Repository, branch: &str) -> Result<CommitId, GitError> {
    let fetched = repository.resolve(&format!("refs/remotes/origin/{branch}"));
    match (repository.branch_tip(branch), fetched) {
        (Some(local), Ok(fetched)) if repository.is_ancestor(&local, &fetched) => Ok(fetched),
        (Some(local), _) => Ok(local),
        (None, fetched) => fetched.or_else(|_| repository.resolve(branch)),
    }
}

fn working_specs(repository: &Repository) -> Result<MemoryFiles, Error> {
    let mut files = Vec::new();
    let entries = fs_err::read_dir(repository.root().join("specs"));
    for entry in entries.into_iter().flatten() {
        let path = entry?.path();
        if path.is_file() && path.extension().is_some_and(|it| it == "md") {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            files.push((format!("specs/{name}"), fs_err::read(&path)?));
        }
    }
    Ok(MemoryFiles::new(files.iter().map(|it| (&*it.0, &*it.1))))
}
