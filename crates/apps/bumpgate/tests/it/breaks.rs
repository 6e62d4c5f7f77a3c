//! Real upgrades of real packages, with no configuration.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use crate::world::World;

fn cases(ecosystem: &str) {
    let folder = PathBuf::from(env::var_os("BUMPGATE_TEST_DATA").expect("BUMPGATE_TEST_DATA"))
        .join("breaks");
    let names = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| name.starts_with(ecosystem)).collect();
    assert!(!names.is_empty());
    let world = World::with_public_registries();
    for name in names {
        let case: Value =
            serde_json::from_slice(&fs::read(folder.join(&name).join("case.json")).unwrap())
                .unwrap();
        world.sh(&format!(
            "python3 {0}/make-repo {0}/{name} ../{name}",
            folder.display()
        ));
        let outcome = world.run(&format!("-C ../{name} check --format json"));
        if case["tests_catch"] == true {
            let message = &outcome.is("block").findings("verify/regression")[0]["message"];
            assert!(
                message.as_str().unwrap().starts_with("the update breaks"),
                "{name}: {message}"
            );
        } else if case["kind"] == "control" {
            outcome.is("pass");
        } else {
            assert!(
                outcome
                    .covers("ran", "passed")
                    .findings("verify/regression")
                    .is_empty(),
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs BUMPGATE_TEST_DATA"]
fn npm_cases() {
    cases("npm");
}

#[test]
#[ignore = "needs BUMPGATE_TEST_DATA"]
fn python_cases() {
    cases("pypi");
}

#[test]
#[ignore = "needs BUMPGATE_TEST_DATA"]
fn cargo_cases() {
    cases("cargo");
}

/// Between these releases the comparison given to `SortFunc` went from returning a bool to an int.
#[test]
fn a_real_go_module_upgrade() {
    const MODULE: &str = "golang.org/x/exp";
    let source = "package words\n\nimport \"golang.org/x/exp/slices\"\n\nfunc Sort(words []string) {\n\t\
                  slices.SortFunc(words, func(a, b string) bool { return a < b })\n}\n";
    let test = "package words\n\nimport \"testing\"\n\nfunc TestSort(t *testing.T) {\n\twords := []string{\"b\", \"a\"}\n\t\
                if Sort(words); words[0] != \"a\" {\n\t\tt.Fatal(words)\n\t}\n}\n";
    let mut world = World::with_public_registries();
    world.set("GOFLAGS", "-modcacherw");
    world.set("GOSUMDB", "off");
    world.set(
        "GOPROXY",
        world.sh("go env GOPROXY | sed s/,direct//").trim(),
    );
    world.write(&[
        ("go.mod", "module app.example/words\n\ngo 1.20\n"),
        ("words.go", source),
        ("words_test.go", test),
    ]);
    world.sh(&format!(
        "go get {MODULE}@v0.0.0-20230522175609-2e198f4a06a1 && go mod tidy"
    ));
    world.branch(&format!(
        "go get {MODULE}@v0.0.0-20230713183714-613f0c0eb8a1 && go mod tidy"
    ));
    world.check().is("pass").covers("ran", "1 test passed");
    world.sh(&format!(
        "go get {MODULE}@v0.0.0-20230905200255-921286631fa9 && go mod tidy"
    ));
    world
        .commit("Update further")
        .check()
        .is("block")
        .finds("verify/regression", r#"{"file":"words.go","line":6}"#);
}
