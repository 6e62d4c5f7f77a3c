//! Pull requests, on a real Gitea and on fakes of GitHub and GitLab.

mod checking;
mod fixing;
mod landing;
mod publishing;
mod renovate;
mod workflows;

use std::env;
use std::ops::Deref;

use bumpgate_fakes::hosting::{Hosting, Outcome as State, Person};
use bumpgate_fakes::registry::Tree;
use serde_json::json;

use crate::projects::NPM_INSTALL;
use crate::world::{Outcome, World};

/// Runs a function of one forge as a test of each.
macro_rules! on_each_forge {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use bumpgate_fakes::hosting::{Fake, Gitea};

            #[test]
            fn gitea() {
                super::$name(Gitea::start());
            }

            #[test]
            fn github() {
                super::$name(Fake::github());
            }

            #[test]
            fn gitlab() {
                super::$name(Fake::gitlab());
            }
        }
    )+};
}
pub(crate) use on_each_forge;

const LANDS: &str = "[[land]]\nup_to = 'major'\n";
const APP: &str =
    "const greeter = require('greeter');\nexports.title = (text) => greeter.shout(text);\n";
const TEST: &str = "require('node:assert').equal(require('./app').title('a'), 'A');\nconsole.log('the suite has started');\n";
const UPPER: &str = "(text) => text.toUpperCase();";

/// `greeter` 1.1.0 is harmless, 1.2.0 changes its licence, and 2.0.0 renames what the project calls.
const RELEASES: [(&str, &str, &str); 4] = [
    ("1.0.0", "MIT", "shout"),
    ("1.1.0", "MIT", "shout"),
    ("1.2.0", "GPL-3.0-only", "shout"),
    ("2.0.0", "MIT", "yell"),
];
const CHANGELOG: &str = "## 2.0.0\n\n- Renamed `shout` to `yell`\n";

/// A clone whose `origin` is on a forge.
struct Hosted<H> {
    world: World,
    forge: H,
}

impl<H> Deref for Hosted<H> {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl<H: Hosting> Hosted<H> {
    fn new(forge: H, policy: &str) -> Self {
        let world = World::new();
        for (version, licence, name) in RELEASES {
            let manifest = json!({ "name": "greeter", "version": version, "license": licence });
            let code = format!("exports.{name} = {UPPER}");
            world.registry.npm(
                &manifest,
                &[("index.js", &code), ("CHANGELOG.md", CHANGELOG)],
            );
        }
        Self::of(world, forge, policy)
    }

    /// Starts the project on `main`.
    fn of(mut world: World, forge: H, policy: &str) -> Self {
        for (name, value) in forge.variables() {
            world.set(name, &value);
        }
        for (key, value) in forge.git_config() {
            world.sh(&format!("git config --global '{key}' '{value}'"));
        }
        let files = [
            ("app.js", APP),
            ("check.js", TEST),
            ("bumpgate.toml", policy),
        ];
        world
            .start_npm(&json!({ "test": "node check.js" }), &files)
            .commit("Start");
        world.sh(&format!("git remote add origin '{}'", forge.remote()));
        let hosted = Self { world, forge };
        hosted.push("main");
        hosted
    }

    /// As the author, and not with bumpgate's token.
    fn push(&self, branch: &str) -> String {
        let url = self.forge.pusher().url().to_owned();
        let script = format!("git push -q '{url}' 'HEAD:refs/heads/{branch}'; git rev-parse HEAD");
        self.sh(&script).trim().to_owned()
    }

    /// Pushes a branch that the clone does not keep.
    fn push_change(&self, branch: &str, script: &str) -> String {
        self.sh(&format!("git switch -q --detach main\n{script}"));
        self.commit("Change");
        let head = self.push(branch);
        self.sh("git switch -q main");
        head
    }

    /// Gives the pull request's number and head.
    fn offer(&self, branch: &str, script: &str) -> (u64, String) {
        let head = self.push_change(branch, script);
        (self.forge.open(branch, "Change", ""), head)
    }

    fn offer_greeter(&self, version: &str) -> (u64, String) {
        self.offer(&format!("greeter-{version}"), &bump(version))
    }

    fn move_main(&self, files: Tree) {
        self.forge.pusher().commit("main", "Move on", files);
    }

    fn tip(&self, branch: &str) -> String {
        self.forge.pusher().tip(branch).unwrap()
    }

    /// It also sees that the token is never shown.
    fn json(&self, arguments: &str) -> Outcome {
        let outcome = self.run(&format!("{arguments} --format json"));
        let printed = format!("{}{}", outcome.stdout, outcome.stderr);
        assert!(!printed.contains(&self.forge.token()), "{printed}");
        outcome
    }

    /// bumpgate's, oldest first.
    fn statuses(&self, commit: &str) -> Vec<(State, String)> {
        let all = self.forge.statuses(commit).into_iter();
        let own = all.filter(|it| it.name == "bumpgate");
        own.map(|it| (it.outcome, it.description)).collect()
    }

    #[track_caller]
    fn shows(&self, commit: &str, state: State, text: &str) -> &Self {
        let statuses = self.statuses(commit);
        let fits = statuses
            .last()
            .is_some_and(|it| it.0 == state && it.1.contains(text));
        assert!(fits, "no {state:?} with `{text}` ends {statuses:?}");
        self
    }

    /// bumpgate's only one.
    #[track_caller]
    fn comment(&self, number: u64) -> String {
        let mut comments = self.forge.comments(number);
        comments.retain(|it| it.author == Person::Bumpgate);
        assert_eq!(comments.len(), 1, "{comments:?}");
        comments.remove(0).body
    }

    /// Runs bumpgate with `script` right after its last look at the target, before it merges.
    fn racing(&self, arguments: &str, branch: &str, script: &str) -> Outcome {
        let (git, seen) = (self.sh("command -v git"), self.path("seen"));
        let (git, seen) = (git.trim(), seen.display());
        let shim = format!(
            "#!/bin/sh\n{git} \"$@\" || exit\ncase \"$*\" in\n\
             *ls-remote*refs/heads/{branch}) mkdir {seen} 2>/dev/null || true;;\n\
             *ls-remote*refs/heads/main) if mkdir {seen}/done 2>/dev/null; then\n\
             unset GIT_CONFIG_COUNT; ({script}) >&2; fi;;\nesac\n"
        );
        self.write_home(&[("shim/git", &shim)]);
        self.sh(&format!("chmod +x ~/shim/git; rm -rf {seen}"));
        let path = format!(
            "{}:{}",
            self.path("home/shim").display(),
            env::var("PATH").unwrap()
        );
        let mut command = self.bumpgate(&format!("{arguments} --format json"));
        let outcome = command.env("PATH", path).output().unwrap().into();
        assert!(
            self.path("seen/done").exists(),
            "it never came to the merge"
        );
        outcome
    }

    /// A script that adds a file to the forge's branch.
    fn intruder(&self, branch: &str) -> String {
        let (url, copy) = (self.forge.pusher().url().to_owned(), self.path("intruder"));
        format!(
            "rm -rf {0}; git clone -q -b {branch} '{url}' {0}; cd {0}; echo more >> intruder; \
             git add .; git commit -qm Intrude; git push -q",
            copy.display()
        )
    }
}

fn bump(version: &str) -> String {
    format!("{NPM_INSTALL} greeter@{version}")
}
