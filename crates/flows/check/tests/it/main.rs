//! Checks in real repositories that need no network and run no command.

#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

mod holds;
mod proved;

use bumpgate_check::{Checked, Options, Request};
use bumpgate_core::Silent;
use bumpgate_fakes::forge::Repo;
use bumpgate_host::git::{CommitId, Repository};
use bumpgate_host::{Home, Network};
use tempfile::TempDir;

const PINS: &str = "requirements.txt";

struct Project {
    root: TempDir,
    repo: Repo,
    home: Home,
}

impl Project {
    /// On the branch `work`, which has no commit of its own yet.
    fn new(policy: &str) -> Self {
        let root = TempDir::new().unwrap();
        let repo = Repo(root.path().join("project"));
        std::fs::create_dir(&repo.0).unwrap();
        repo.git(&["init", "--quiet", "--initial-branch=main"]);
        let files = [("bumpgate.toml", policy), (PINS, "spam==1.0\neggs==1.0\n")];
        repo.commit("Start", &files);
        repo.git(&["switch", "--quiet", "--create", "work"]);
        let home = Home::at(root.path().join("home"));
        Self { root, repo, home }
    }

    fn commit(&self, path: &str, text: &str) -> CommitId {
        CommitId::parse(&self.repo.commit("Change", &[(path, text)])).unwrap()
    }

    fn request(&self) -> Request<'_> {
        Request {
            directory: &self.repo.0,
            base: Some("main"),
            head: None,
            network: Network::Offline,
        }
    }

    fn check(&self, options: Options) -> Checked {
        bumpgate_check::check(self.request(), options, &self.home, &Silent).unwrap()
    }

    fn gate(&self, options: Options) -> Checked {
        let repository = Repository::discover(&self.repo.0, Network::Offline).unwrap();
        let (change, home) = (repository.compare(Some("main"), "HEAD"), &self.home);
        bumpgate_check::gate(
            repository,
            change.unwrap(),
            self.request(),
            options,
            home,
            &Silent,
        )
        .unwrap()
    }
}
