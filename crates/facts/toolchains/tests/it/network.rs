use bumpgate_core::{MemoryFiles, RepoPath};
use bumpgate_host::Network;
use bumpgate_lockfiles::Lockfile;
use bumpgate_toolchains::Project;

#[test]
fn only_registries_means_that_no_package_manager_is_sent_elsewhere() {
    let files = MemoryFiles::new([("requirements.txt", "spam @ https://files.example/spam.zip")]);
    let path = RepoPath::new("requirements.txt").unwrap();
    let lockfile = Lockfile::read(&files, &path).unwrap().unwrap();
    let project = Project::of(&files, &lockfile).unwrap();
    let is_admitted = [Network::Open, Network::Registries].map(|it| project.admit(it).is_ok());
    assert_eq!(is_admitted, [true, false]);
}
