//! Source code, as the audit, the impact stage and the gate for patches read it.

use std::collections::BTreeSet;
use std::process::Command;

use bumpgate_acceptance::{Author, Patch};
use bumpgate_api::{OwnImports, Surface, Update, difference, language_of};
use bumpgate_audit::content::{Releases, compare};
use bumpgate_core::{Ecosystem, Edit, Files, MemoryFiles, RepoPath};
use bumpgate_fakes::fuzz::{self, contents, quoted};

use crate::tree::{Sides, cases, file, files, path};

const CODE: &str = include_str!("seeds/code.txt");

/// The seeds whose title starts with this word.
fn titled<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = String> + 'a {
    let cases = cases(text).filter(move |it| it.starts_with(word));
    cases.map(str::to_owned)
}

fn audit(ecosystem: Ecosystem, old: &dyn Files, new: &dyn Files) -> bool {
    let report = compare(&Releases {
        ecosystem,
        old: Some(old),
        new,
        long_established: false,
    });
    report.unparsed.is_empty()
}

fn fuzz_audit(count: usize, ecosystem: Ecosystem) {
    let spellings = contents("stages/audit/tests/it/content/spellings.txt").concat();
    let word = ecosystem.as_str();
    let seeds = titled(&spellings, word).chain(titled(CODE, word));
    fuzz::run(count, seeds, |input| {
        let files = files(input.bytes);
        bumpgate_registries::Manifest::read(ecosystem, &files);
        audit(ecosystem, &MemoryFiles::default(), &files)
    });
}

#[test]
fn audit_of_javascript() {
    fuzz_audit(150, Ecosystem::Npm);
}

#[test]
fn audit_of_python() {
    fuzz_audit(150, Ecosystem::Pypi);
}

#[test]
fn audit_of_rust() {
    fuzz_audit(80, Ecosystem::Cargo);
}

#[test]
fn audit_of_go() {
    fuzz_audit(80, Ecosystem::Golang);
}

#[test]
fn audit_of_actions_and_shell() {
    fuzz_audit(80, Ecosystem::Github);
}

/// Whether every file of the project, which is in `app`, was read.
fn impact(ecosystem: Ecosystem, package: &str, [old, new]: [&Surface; 2], all: &dyn Files) -> bool {
    difference(old, new);
    let update = Update {
        language: language_of(ecosystem).unwrap(),
        package,
        version: None,
        old,
        new,
        project: all,
        root: &path("app"),
    };
    let unanalysed = update.impact().unanalysed;
    !unanalysed.iter().any(|it| it.reason.contains("syntax"))
}

/// `slots` are a file of the release and one of the project, for the code that `test` quotes.
fn fuzz_api(ecosystem: Ecosystem, package: &str, test: &str, slots: [(&str, &str); 2]) {
    let language = language_of(ecosystem).unwrap();
    let word = ecosystem.as_str();
    let manifests = titled(CODE, &format!("bare {word}")).collect::<String>();
    let texts = quoted(&format!("facts/api/tests/it/{test}.rs"));
    let texts = texts
        .iter()
        .filter(|it| it.len() > 60 && !it.contains(": `"));
    let quoted = texts.map(|text| {
        let filled = slots.map(|(path, start)| file(path, &format!("{start}{text}\n")));
        manifests.clone() + &filled.concat()
    });
    // The few that are written for this hold most of the language.
    let written = std::iter::repeat_n(word, 8).flat_map(|it| titled(CODE, it));
    fuzz::run(60, quoted.chain(written), |input| {
        let Sides { base, head, paths } = &Sides::of(input);
        language.floor(head, &RepoPath::root());
        let imports = OwnImports::new(head);
        let unread = paths.iter().filter_map(|it| imports.of(it)?.err()).count();
        let [Ok(old), Ok(new)] = [base, head].map(|it| language.surface(package, it)) else {
            return false;
        };
        impact(ecosystem, package, [&old, &new], head) && unread == 0
    });
}

#[test]
fn api_of_javascript() {
    let slots = [("index.js", ""), ("app/a.js", "")];
    fuzz_api(Ecosystem::Npm, "p", "javascript", slots);
}

#[test]
fn api_of_python() {
    let slots = [("lib/__init__.py", ""), ("app/a.py", "")];
    fuzz_api(Ecosystem::Pypi, "lib", "python", slots);
}

#[test]
fn api_of_rust() {
    let slots = [("src/lib.rs", ""), ("app/src/lib.rs", "")];
    fuzz_api(Ecosystem::Cargo, "dep", "rust", slots);
}

#[test]
fn api_of_go() {
    let import = "package app; import \"x.example/dep\"\n";
    let slots = [("a.go", "package dep\n"), ("app/a.go", import)];
    fuzz_api(Ecosystem::Golang, "x.example/dep", "go", slots);
}

#[test]
fn api_of_actions() {
    let slots = [("action.yml", ""), ("app/ci.yml", "")];
    fuzz_api(Ecosystem::Github, "acme/tools", "actions", slots);
}

#[test]
fn java_sources_and_classes() {
    let seed: String = titled(CODE, "maven").collect();
    let (sources, folder) = (files(seed.as_bytes()), tempfile::tempdir().unwrap());
    let source = sources.read(&path("Client.java")).unwrap().unwrap();
    std::fs::write(folder.path().join("Client.java"), source).unwrap();
    let mut javac = Command::new("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "--release=11", "Client.java"]);
    assert!(javac.current_dir(&folder).status().unwrap().success());
    let class = std::fs::read(folder.path().join("Client.class")).unwrap();

    let java = language_of(Ecosystem::Maven).unwrap();
    let jar = |bytes: &[u8]| MemoryFiles::new([("a/lib/Client.class", bytes)]);
    let sound = java.surface("a:lib", &jar(&class)).unwrap();
    fuzz::run(150, [class], |input| {
        let jar = jar(input.bytes);
        if let Ok(new) = java.surface("a:lib", &jar) {
            difference(&sound, &new);
        }
        audit(Ecosystem::Maven, &MemoryFiles::default(), &jar)
    });
    fuzz::run(100, [seed], |input| {
        let files = files(input.bytes);
        OwnImports::new(&files).of(&path("app/App.java"));
        impact(Ecosystem::Maven, "a:lib", [&sound, &sound], &files)
    });
}

#[test]
fn patches() {
    fuzz::run(100, titled(CODE, "tests"), |input| {
        let sides = Sides::of(input);
        let edited = sides.texts().filter(|(_, [old, new])| old != new);
        let edits = edited.map(|(path, [_, new])| Edit::write(path.clone(), new));
        let judged = bumpgate_acceptance::judge(Patch {
            files: &sides.base,
            points_elsewhere: &|_| false,
            edits: &edits.collect::<Vec<_>>(),
            author: Author::Model,
            update: &[],
            broken_names: &BTreeSet::from(["shout".to_owned()]),
            check_commands: &[],
            offered: None,
        });
        !judged.is_err_and(|refusals| refusals.iter().any(|it| it.kind == "unreadable"))
    });
}

#[test]
fn secrets() {
    fuzz::run(500, quoted("facts/secrets/tests/it"), |input| {
        bumpgate_secrets::Known::default().news(&path("settings.py"), input.bytes);
        bumpgate_secrets::mask(&mut input.text().into_owned());
        true
    });
}
