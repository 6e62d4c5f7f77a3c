//! Pins, against real git repositories and a real image registry.

mod actions;
mod images;
mod incidents;
mod nix;

use bumpgate_advisories::{Advisories, Services, Store};
use bumpgate_audit::pins::{self, Sources};
use bumpgate_core::{Assessment, Files, MemoryFiles, Silent, Status};
use bumpgate_fakes::forge::Forge;
use bumpgate_fakes::osv::{Advisory, write_export};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::Diff;
use bumpgate_registries::{Client, Environment};
use tempfile::TempDir;

type Tree<'a> = &'a [(&'a str, &'a str)];

const WORKFLOW: &str = ".github/workflows/ci.yml";
const PASS: [&str; 0] = [];

/// One machine, whose home lasts from one audit to the next.
struct Machine {
    forge: Forge,
    folder: TempDir,
}

impl Machine {
    fn new() -> Self {
        let (forge, folder) = (Forge::start(), TempDir::new().unwrap());
        Self { forge, folder }
    }

    fn home(&self) -> Home {
        Home::at(self.folder.path().join("home"))
    }

    /// As a fresh CI runner would be.
    fn forget(&self) {
        std::fs::remove_dir_all(self.home().path()).unwrap();
    }

    fn know(&self, advisories: &[Advisory]) {
        let export = self.folder.path().join("export");
        write_export(&export, advisories);
        Store::new(&self.home()).import(&export, &Silent).unwrap();
    }

    fn pins(&self) -> pins::Forge {
        pins::Forge::new(
            &self.forge.server.url(""),
            &self.home(),
            Network::Registries,
        )
    }

    fn audit(&self, base: Tree, head: Tree) -> Assessment {
        let environment =
            Environment::default().with("DOCKER_CONFIG", self.folder.path().to_string_lossy());
        let services = Services::from_env(Network::Offline);
        let sources = Sources {
            forge: &self.pins(),
            registries: &Client::with_environment(&self.home(), Network::Registries, environment),
            advisories: &Advisories::new(Store::new(&self.home()), services),
        };
        pins::assess(
            &diff(base, head),
            &MemoryFiles::new(head.iter().copied()),
            sources,
        )
    }

    fn edit(&self, file: &str, base: &str, head: &str) -> Assessment {
        self.audit(&[(file, base)], &[(file, head)])
    }

    /// Moves `acme/tool` from one pin to another.
    fn bump(&self, from: &str, to: &str) -> Assessment {
        let [base, head] = [from, to].map(|pin| workflow(&[&format!("acme/tool@{pin}")]));
        self.edit(WORKFLOW, &base, &head)
    }
}

fn diff(base: Tree, head: Tree) -> Diff {
    let [base, head] = [base, head].map(|tree| MemoryFiles::new(tree.iter().copied()));
    let mut changed = head.paths().to_vec();
    changed.retain(|path| base.read(path) != head.read(path));
    Diff::between(&base, &head, &changed)
}

fn workflow(uses: &[&str]) -> String {
    ["jobs:\n  test:\n    steps:"]
        .iter()
        .chain(uses)
        .copied()
        .collect::<Vec<_>>()
        .join("\n      - uses: ")
}

/// Each finding as `effect rule`, then each gap.
fn outline(assessment: &Assessment) -> Vec<String> {
    let findings = assessment
        .findings
        .iter()
        .map(|it| format!("{} {}", it.effect.as_str(), it.rule));
    let gaps = assessment.coverage.iter().filter(|it| it.status.is_gap());
    findings.chain(gaps.map(|_| "gap".to_owned())).collect()
}

/// Everything that the coverage says.
fn said(assessment: &Assessment) -> String {
    let statuses = assessment.coverage.iter().map(|it| &it.status);
    statuses
        .filter_map(Status::reason)
        .collect::<Vec<_>>()
        .join("\n")
}
