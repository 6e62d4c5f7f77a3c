use std::fs;

use bumpgate_advisories::{Dataset, Error, Stamp};
use bumpgate_core::Silent;
use bumpgate_fakes::osv::{Advisory, archive};

use crate::{Machine, NONE, flaw};

impl Machine {
    pub(crate) fn import_files(
        &self,
        files: &[(&str, &[u8])],
    ) -> Result<Vec<(Dataset, Stamp)>, Error> {
        let export = tempfile::tempdir_in(self.directory.path()).unwrap();
        for (name, bytes) in files {
            let path = export.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        self.store.import(export.path(), &Silent)
    }
}

#[test]
fn a_loose_record_overrides_the_archive_unless_it_is_older() {
    let machine = Machine::new();
    let moved = |id, date| flaw(id, "right").with("modified", date).0.to_string();
    let newer = format!("\u{feff}{}\r\n", moved("A-1", "2025-01-02T03:04:05Z"));
    let files: [(_, &[u8]); _] = [
        (
            "npm/all.zip",
            &archive(&[flaw("A-1", "left"), flaw("A-2", "left")]),
        ),
        ("npm/A-1.json", newer.as_bytes()),
        (
            "npm/A-2.json",
            &moved("A-2", "2020-01-01T00:00:00Z").into_bytes(),
        ),
        ("npm/._A-2.json", b"\0\x05"),
        ("npm/modified_id.csv", b""),
        ("Debian/all.zip", b"not read"),
    ];
    let imported = machine.import_files(&files).unwrap();
    assert_eq!(machine.ids("npm:left 1.0.0"), ["A-2"]);
    assert_eq!(machine.ids("npm:right 1.0.0"), ["A-1"]);
    let [(_, stamp)] = imported.as_slice() else {
        panic!("{imported:?}")
    };
    assert_eq!(stamp.records, 2);
    assert_eq!(stamp.newest.unwrap().to_string(), "2025-01-02T03:04:05Z");
}

#[test]
fn a_passing_mention_does_not_make_an_index_of_an_ecosystem() {
    let records = [
        flaw("A-1", "left"),
        flaw("A-2", "left").and("RubyGems:left", ">=0"),
        Advisory::new("A-3", "PyPI:spam", ">=0"),
    ];
    for name in ["all.zip", "npm/all.zip"] {
        let machine = Machine::new();
        machine.import_files(&[(name, &archive(&records))]).unwrap();
        assert_eq!(machine.ids("npm:left 1.0.0"), ["A-1", "A-2"]);
        assert!(machine.gap("gem:rack 1.0").contains("no gem records"));
        let has_python = machine
            .store
            .inspect("pypi".parse().unwrap())
            .unwrap()
            .is_some();
        assert_eq!(has_python, name == "all.zip");
    }
}

#[test]
fn a_bad_export_is_named_and_changes_nothing() {
    let machine = Machine::with_index(&[flaw("A-1", "left")]);
    let good = archive(&[flaw("A-2", "right")]);
    let misspelt = Advisory::new("B-1", "pypi:spam", ">=0").0.to_string();
    let undated = archive(&[flaw("A-3", "x").with("modified", "Tuesday")]);
    let cases: [(_, &[u8], _); _] = [
        (
            "PyPI/all.zip",
            &good[..good.len() / 2],
            "PyPI/all.zip: not a whole zip archive",
        ),
        (
            "PyPI/all.zip",
            &archive([]),
            "PyPI/all.zip: it holds no record",
        ),
        (
            "PyPI/all.zip",
            &undated,
            "PyPI/all.zip, A-3.json: not an OSV record",
        ),
        (
            "PyPI/B-1.json",
            misspelt.as_bytes(),
            "has the ecosystem `PyPI`",
        ),
        ("PyPI/B-1.json", b"{\n\"id\": 7}", "at line 2"),
    ];
    for (name, bytes, expected) in cases {
        let error = machine.import_files(&[("npm/all.zip", &good), (name, bytes)]);
        let error = error.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let error = machine.import_files(&[("README.md", b"")]).unwrap_err();
    assert!(matches!(error, Error::NothingToImport(_)), "{error}");
    assert_eq!(machine.ids("npm:left 1.0.0"), ["A-1"]);
    assert_eq!(machine.ids("npm:right 1.0.0"), NONE);
}
