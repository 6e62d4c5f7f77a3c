#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

mod ignores;
mod order;
mod pitfalls;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};

use bumpgate_advisories::{Advisories, Exploits, Services, Store};
use bumpgate_core::{Report, Silent};
use bumpgate_fakes::osv::{Advisory, write_export};
use bumpgate_host::{Home, Network};
use bumpgate_scan::Options;

/// A project, and an index beside it.
struct Project {
    folder: tempfile::TempDir,
    store: Store,
    options: Options,
}

impl Project {
    fn new(advisories: &[Advisory], files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(&Home::at(folder.path().join("home")));
        write_export(folder.path(), advisories);
        store.import(folder.path(), &Silent).unwrap();
        let options = Options::default();
        let project = Self {
            folder,
            store,
            options,
        };
        fs::create_dir(project.path("")).unwrap();
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join("project").join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn scan(&self, path: &str) -> Outcome {
        self.scan_from("", path)
    }

    fn scan_from(&self, working_directory: &str, path: &str) -> Outcome {
        let advisories = Advisories::new(self.store.clone(), Services::from_env(Network::Offline));
        let (from, exploits) = (self.path(working_directory), Exploits::open(&self.store));
        let home = Home::at(self.folder.path().join("home"));
        let scan = bumpgate_scan::scan(
            &from,
            Path::new(path),
            self.options,
            &advisories,
            exploits,
            (&home, Network::Offline),
        );
        Outcome(scan.unwrap().report)
    }
}

#[derive(Debug)]
struct Outcome(Report);

impl Outcome {
    /// The exit code, and each advisory as `id file:line` in the report's order.
    #[track_caller]
    fn is(&self, exit_code: u8, expected: &[&str]) -> &Self {
        let findings = self.0.assessment.findings.iter();
        let found = findings
            .filter_map(|it| Some(format!("{} {}", it.advisory.as_ref()?.id, it.locations[0])));
        assert_eq!(found.collect::<Vec<_>>(), expected, "{self:#?}");
        assert_eq!(self.0.exit_code(), exit_code, "{self:#?}");
        self
    }

    /// A finding or a row of coverage has this text.
    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        let assessment = &self.0.assessment;
        let messages = assessment.findings.iter().map(|it| it.message.clone());
        let rows = assessment.coverage.iter();
        let rows =
            rows.map(|it| format!("{}: {}", it.subject, it.status.reason().unwrap_or_default()));
        assert!(
            messages.chain(rows).any(|it| it.contains(text)),
            "no `{text}` in {self:#?}"
        );
        self
    }
}

/// It affects every version of a Python package below 2.
fn flaw(id: &str, name: &str) -> Advisory {
    Advisory::new(id, &format!("PyPI:{name}"), ">=0 <2")
}

const PINS: &str = "requirements.txt";
