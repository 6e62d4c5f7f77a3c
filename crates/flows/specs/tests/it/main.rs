//! The mirror, from clones that share nothing but their remote.

#![expect(clippy::unwrap_used, reason = "a step that fails should fail its test")]

mod gitea;
mod jira;

use bumpgate_core::Silent;
use bumpgate_fakes::forge::Repo;
use bumpgate_host::{Home, Network};
use bumpgate_specs::{Error, Place, Summary};
use tempfile::TempDir;

fn spec(title: &str, status: &str) -> String {
    format!(
        "---\ntitle: '{title}'\nstatus: {status}\ncriteria:\n- {{id: a, text: Works, check: test}}\n---\n"
    )
}

struct Machine {
    root: TempDir,
    variables: Vec<(&'static str, String)>,
}

impl Machine {
    fn new(remote: &str, variables: Vec<(&'static str, String)>) -> Self {
        let root = TempDir::new().unwrap();
        Repo(root.path().to_owned()).git(&["clone", "--quiet", remote, "clone"]);
        Self { root, variables }
    }

    fn try_sync(&self) -> Result<Summary, Error> {
        let place = Place {
            directory: &self.root.path().join("clone"),
            home: &Home::at(self.root.path().join("home")),
            network: Network::Registries,
            progress: &Silent,
        };
        let variable = |name: &str| Some(self.variables.iter().find(|it| it.0 == name)?.1.clone());
        bumpgate_specs::sync(&place, &variable)
    }

    /// What it wrote.
    #[track_caller]
    fn sync(&self) -> Vec<String> {
        let summary = self.try_sync().unwrap();
        assert!(summary.problems.is_empty() && !summary.is_busy, "{summary}");
        let written = summary.written.iter();
        written
            .map(|it| format!("{:?} {} {}", it.action, it.subject, it.id))
            .collect()
    }
}
