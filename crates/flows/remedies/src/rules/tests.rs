//! Each test gives two releases and a project as text, and reads what the best candidates make of it.

mod compiled;
mod javascript;
mod python;

use bumpgate_api::{Update, language_of};
use bumpgate_core::{Edited, Effect, Files, Finding, MemoryFiles, PackageId, RepoPath, Rule};
use bumpgate_impact::Reading;

use super::survey;
use crate::evidence::{Evidence, Shelf};
use crate::found::merged;
use crate::plan::{Basis, Plan};

type Tree<'a> = &'a [(&'a str, &'a str)];

fn files(tree: Tree<'_>) -> MemoryFiles {
    MemoryFiles::new(tree.iter().copied())
}

struct Upgrade<'a> {
    /// Such as `npm:tar`.
    package: &'a str,
    old: Tree<'a>,
    /// A release between the two, if it has any files.
    skipped: Tree<'a>,
    new: Tree<'a>,
}

impl Shelf for Upgrade<'_> {
    fn skipped(&self) -> Vec<Reading> {
        let between = Some(self.skipped).filter(|it| !it.is_empty());
        between
            .map(|it| self.read("1.5.0", it))
            .into_iter()
            .collect()
    }

    fn dependencies(&self) -> Vec<[Reading; 2]> {
        Vec::new()
    }
}

impl<'a> Upgrade<'a> {
    fn of(package: &'a str, old: Tree<'a>, new: Tree<'a>) -> Self {
        Self {
            package,
            old,
            skipped: &[],
            new,
        }
    }

    fn id(&self) -> PackageId {
        PackageId::try_from(self.package.to_owned()).unwrap()
    }

    fn read(&self, version: &str, tree: Tree<'_>) -> Reading {
        let (id, files) = (self.id(), files(tree));
        Reading {
            surface: language_of(id.ecosystem)
                .unwrap()
                .surface(id.name.as_str(), &files)
                .unwrap(),
            version: version.to_owned(),
            files: Box::new(files),
        }
    }

    fn plan_with(&self, project: Tree<'_>, failures: &[&Finding]) -> Plan {
        let (id, old, new) = (
            self.id(),
            self.read("1.0.0", self.old),
            self.read("2.0.0", self.new),
        );
        let update = Update {
            language: language_of(id.ecosystem).unwrap(),
            package: id.name.as_str(),
            version: Some(&new.version),
            old: &old.surface,
            new: &new.surface,
            project: &files(project),
            root: &RepoPath::root(),
        };
        let mut evidence = Evidence::new(update, &old.version, [&*old.files, &*new.files], self);
        survey::plan(&mut evidence, update.impact().broken, failures)
    }

    /// As if the project's tests failed.
    fn plan(&self, project: Tree<'_>) -> Plan {
        self.plan_with(
            project,
            &[&Finding::new(Rule::Regression, Effect::Block, "", "")],
        )
    }

    /// The last file of `project` after the best candidates, whose weakest basis is `basis`.
    #[track_caller]
    fn mends(&self, project: Tree<'_>, basis: Basis, expected: &str) {
        let plan = self.plan(project);
        assert_eq!(mended(&plan, project), expected);
        let weakest = plan.choices.iter().map(|it| it.candidates[0].basis).max();
        assert_eq!((weakest, plan.is_hopeless), (Some(basis), false));
    }
}

fn mended(plan: &Plan, project: Tree<'_>) -> String {
    let before = files(project);
    let edits = merged(&plan.steps(&vec![0; plan.choices.len()], &before).unwrap());
    let path = RepoPath::new(project.last().unwrap().0).unwrap();
    String::from_utf8(Edited::new(&before, &edits).read(&path).unwrap().unwrap()).unwrap()
}

#[test]
fn a_changelog_that_repeats_itself_says_it_once() {
    let changes = "- `Box.open()` is now `Box.lift()`; use that\n".repeat(550);
    let manifest = ("package.json", "{}");
    let old = [manifest, ("index.js", "exports.Box = class { open(a) {} }")];
    let new = ("index.js", "exports.Box = class { lift(a) {} }");
    let project = &[("app.js", "import { Box } from 'kit'; new Box().open(1);")];
    let plan =
        Upgrade::of("npm:kit", &old, &[manifest, new, ("CHANGES.md", &changes)]).plan(project);
    assert!(mended(&plan, project).ends_with(".lift(1);"));
}

/// Each seed is a release, a changelog and a project. The names that they use are gone in the next.
#[test]
fn fuzz_repairs() {
    let languages = [
        (
            "npm:kit",
            ["index.js", "app.js"],
            "exports.tidy = (text, { mode }) => text; exports.Box = class { open(a) {} }",
            "import kit, { tidy as t, Box } from 'kit';\nconst { tidy } = require('kit');\n\
             export const a = { tidy, b: t(kit.tidy('é', { mode: 1 })), c: new Box().open(1) };",
        ),
        (
            "pypi:kit",
            ["kit/__init__.py", "app.py"],
            "def tidy(text, mode=1): return text\nclass Box:\n  def open(self, a): pass",
            "import kit as k\nfrom kit import (Box,\n  tidy)\nBox().open(tidy('é', mode=k.tidy(1)))",
        ),
    ];
    let changes =
        "## 2.0\n- Renamed `tidy` to `trim`.\n- `Box.open()` is now `Box.lift()`; use that";
    for (package, [module, app], release, project) in languages {
        let seed = [release, changes, project].join("\n\n");
        bumpgate_fakes::fuzz::run(60, [seed], |input| {
            let text = input.text();
            let [old, changes, project] = text.split("\n\n").collect::<Vec<_>>()[..] else {
                return false;
            };
            let new = old.replace("tidy", "trim").replace("open", "lift");
            let manifest = ("package.json", "{}");
            let new = [manifest, (module, &new), ("CHANGES.md", changes)];
            let project = &[(app, project)];
            let plan = Upgrade::of(package, &[manifest, (module, old)], &new).plan(project);
            let steps = plan.steps(&vec![0; plan.choices.len()], &files(project));
            steps.into_iter().count() > 0 && !plan.choices.is_empty()
        });
    }
}
