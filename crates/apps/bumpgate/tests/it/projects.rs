//! Small projects whose one dependency, `greeter`, goes from 1.0.0 to 2.0.0 on the branch `bump`.
//!
//! Its `word` changes from `hello` to `howdy`, so a test that expects `hello` is a regression.

use bumpgate_fakes::registry::Tree;
use serde_json::{Value, json};

use crate::world::World;

pub(crate) const RELEASES: [(&str, &str); 2] = [("1.0.0", "hello"), ("2.0.0", "howdy")];
pub(crate) const NPM_INSTALL: &str =
    "npm install --package-lock-only --ignore-scripts --save-exact";

/// A file of tests for Node's runner, each a name and an expression that must be true.
pub(crate) fn node_tests(tests: &[(&str, &str)]) -> String {
    let tests = tests
        .iter()
        .map(|(name, truth)| format!("test('{name}', () => assert({truth}));\n"));
    let imports = "const test = require('node:test'), assert = require('node:assert');\n\
                   const fs = require('node:fs'), { word } = require('greeter');\n";
    tests.fold(imports.to_owned(), |text, test| text + &test)
}

impl World {
    pub(crate) fn publish_npm(&self, scripts: &Value, files: Tree) {
        for (version, word) in RELEASES {
            let manifest = json!({ "name": "greeter", "version": version, "scripts": scripts });
            self.registry.npm(
                &manifest,
                &[
                    &[("index.js", &*format!("exports.word = '{word}';"))],
                    files,
                ]
                .concat(),
            );
        }
    }

    /// The project as `main` has it, not yet committed.
    pub(crate) fn start_npm(&self, scripts: &Value, files: Tree) -> &Self {
        let manifest = json!({ "name": "app", "version": "1.0.0", "scripts": scripts });
        self.write(&[("package.json", &format!("{manifest:#}\n"))])
            .write(files);
        self.sh(&format!("{NPM_INSTALL} greeter@1.0.0"));
        self
    }

    pub(crate) fn bump_npm(&self) -> &Self {
        self.branch(&format!("{NPM_INSTALL} greeter@2.0.0"))
    }

    pub(crate) fn npm(scripts: &Value, files: Tree) -> Self {
        let world = Self::new();
        world.publish_npm(&json!({}), &[]);
        world.start_npm(scripts, files).bump_npm();
        world
    }

    pub(crate) fn npm_tested(tests: &[(&str, &str)]) -> Self {
        Self::npm(
            &json!({ "test": "node --test" }),
            &[("app.test.js", &node_tests(tests))],
        )
    }

    pub(crate) fn publish_wheels(&self) {
        for (version, word) in RELEASES {
            self.registry.wheel(
                "greeter",
                version,
                &[("greeter.py", &format!("word = '{word}'\n"))],
            );
        }
    }

    /// `more` is added to pyproject.toml.
    pub(crate) fn uv(&self, more: &str, files: Tree) -> &Self {
        let manifest = "[project]\nname = \"app\"\nversion = \"1\"\nrequires-python = \">=3.9\"\n\
                        dependencies = [\"greeter==1.0.0\"]\n";
        self.write(&[("pyproject.toml", &format!("{manifest}{more}"))])
            .write(files)
            .sh("uv lock --quiet");
        self.branch("sed -i s/==1.0.0/==2.0.0/ pyproject.toml && uv lock --quiet")
    }

    pub(crate) fn cargo(dependency: Tree, files: Tree) -> Self {
        let world = Self::new();
        for (version, word) in RELEASES {
            let library = format!("pub const WORD: &str = \"{word}\";");
            world.registry.cargo(
                "greeter",
                version,
                &[&[("src/lib.rs", &*library)], dependency].concat(),
            );
        }
        let manifest = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\
                        [dependencies]\ngreeter = \"1.0.0\"\n";
        world
            .write(&[("Cargo.toml", manifest)])
            .write(files)
            .sh("cargo generate-lockfile --quiet");
        world.branch("sed -i s/1.0.0/2.0.0/ Cargo.toml && cargo update --quiet");
        world
    }
}
