//! Go projects on a forge. Go's tools start quickly, and the check is a line of shell.

use std::fmt::Write;

use bumpgate_fakes::hosting::{Hosting, Outcome, Person, PullState};

use super::{TOKEN, WEBHOOK_SECRET, until};
use crate::world::World;

const FIRST: &str = "v1.0.0";
pub(super) const GOOD: &str = "v1.1.0";
pub(super) const BROKEN: &str = "v1.2.0";
/// Its check never ends.
pub(super) const ENDLESS: &str = "v1.3.0";
/// The check fails with any two modules at this version.
pub(super) const LONER: &str = "v1.4.0";
const CHECK: &str = "! grep -q v1.2.0 go.mod && [ $(grep -c v1.4.0 go.mod) -lt 2 ] && \
                                { ! grep -q v1.3.0 go.mod || sleep 900; }";
pub(super) const LANDS: &str = "[[land]]\nup_to = 'minor'\nunexercised = true\n";

pub(super) fn module(index: usize) -> String {
    format!("code.example/m{index:02}")
}

/// A registry with some modules, and an operator's machine.
pub(super) struct Organisation {
    pub(super) world: World,
    modules: usize,
    sums: String,
}

impl Organisation {
    pub(super) fn new(modules: usize) -> Self {
        let mut world = World::new();
        world.set("GOPROXY", &world.registry.url("/go"));
        world.set("GOSUMDB", "off");
        world.set("GOFLAGS", "-modcacherw");
        world.set("BUMPGATE_SERVER_TOKEN", TOKEN);
        world.set("BUMPGATE_WEBHOOK_SECRET", WEBHOOK_SECRET);
        world.set(
            "BUMPGATE_SERVER_CONFIG",
            world.path("home/server.toml").to_str().unwrap(),
        );
        let mut releases = String::new();
        for name in (0..modules).map(module) {
            for version in [FIRST, GOOD, BROKEN, ENDLESS, LONER] {
                let code = format!("package m\n\nconst Version = \"{version}\"\n");
                world.registry.go(&name, version, &[("m.go", &code)]);
                write!(releases, " {name}@{version}").unwrap();
            }
        }
        let listed = world.sh(&format!("go mod download -json{releases}"));
        let mut sums = String::new();
        for it in serde_json::Deserializer::from_str(&listed).into_iter::<serde_json::Value>() {
            let it = it.unwrap();
            let [path, version, sum, own] =
                ["Path", "Version", "Sum", "GoModSum"].map(|key| it[key].as_str().unwrap());
            writeln!(
                sums,
                "{path} {version} {sum}\n{path} {version}/go.mod {own}"
            )
            .unwrap();
        }
        let organisation = Self {
            world,
            modules,
            sums,
        };
        organisation.configure("", "");
        organisation
    }

    /// The server's variables for that forge. It is reconciled often.
    pub(super) fn on(modules: usize, forge: &impl Hosting, more: &str) -> Self {
        let mut organisation = Self::new(modules);
        organisation.use_forge(forge);
        let entry = format!("[[repository]]\nname = '{}'\n{more}", name_of(forge));
        organisation.configure("reconcile_every = '3s'", &entry);
        organisation
    }

    pub(super) fn use_forge(&mut self, forge: &impl Hosting) {
        for (name, value) in forge.variables() {
            self.world.set(name, &value);
        }
        for (key, value) in forge.git_config() {
            self.world
                .sh(&format!("git config --global '{key}' '{value}'"));
        }
    }

    pub(super) fn configure(&self, settings: &str, entries: &str) {
        let text = format!(
            "db_update = 'never'\ndead_after = '5s'\ndrain = '1s'\n{settings}\n\
             [[repository]]\nname = '*'\nvariables = ['GOPROXY', 'GOSUMDB', 'GOFLAGS']\n{entries}"
        );
        self.world.write_home(&[("server.toml", &text)]);
    }

    /// `go.mod` and `go.sum`, with one module at another version than the first.
    fn files(&self, moved: usize, to: &str) -> [String; 2] {
        let version = |index| if index == moved { to } else { FIRST };
        let releases: Vec<_> = (0..self.modules)
            .map(|it| format!("{} {}", module(it), version(it)))
            .collect();
        let sums = self
            .sums
            .lines()
            .filter(|line| releases.iter().any(|it| line.starts_with(it)));
        [
            format!(
                "module app.example/app\n\ngo 1.21\n\nrequire (\n\t{}\n)\n",
                releases.join("\n\t")
            ),
            sums.flat_map(|it| [it, "\n"]).collect(),
        ]
    }

    pub(super) fn project<'a, H: Hosting>(&'a self, forge: &'a H, policy: &str) -> Project<'a, H> {
        let [manifest, sums] = self.files(0, FIRST);
        let imports: Vec<_> = (0..self.modules)
            .map(|it| format!("import _ \"{}\"\n", module(it)))
            .collect();
        let files = [
            ("go.mod", &*manifest),
            ("go.sum", &sums),
            ("check.sh", CHECK),
            ("app.go", &format!("package app\n\n{}", imports.concat())),
            (
                "bumpgate.toml",
                &format!("[checks]\ntest = 'sh check.sh'\n{policy}"),
            ),
        ];
        Project {
            organisation: self,
            start: forge.pusher().commit("main", "Start", &files),
            forge,
        }
    }
}

pub(super) fn name_of(forge: &impl Hosting) -> String {
    let kind = match forge.variables()[0].0 {
        "GITEA_SERVER_URL" => "gitea",
        "CI_SERVER_URL" => "gitlab",
        _ => "github",
    };
    let remote = forge.remote();
    format!(
        "{kind}:{}",
        remote
            .splitn(4, '/')
            .last()
            .unwrap()
            .trim_end_matches(".git")
    )
}

pub(super) struct Project<'a, H> {
    organisation: &'a Organisation,
    pub(super) forge: &'a H,
    pub(super) start: String,
}

impl<H: Hosting> Project<'_, H> {
    /// Makes the module's branch one commit on the first, as a bot does. Gives its name and head.
    pub(super) fn push(&self, index: usize, version: &str) -> (String, String) {
        let (pusher, branch) = (self.forge.pusher(), format!("bump-{index}"));
        let [manifest, sums] = self.organisation.files(index, version);
        pusher
            .repo()
            .git(&["checkout", "--quiet", "--force", "--detach", &self.start]);
        let head = pusher
            .repo()
            .commit("Update", &[("go.mod", &manifest), ("go.sum", &sums)]);
        pusher.reset(&branch, &head);
        (branch, head)
    }

    /// Gives the pull request's number and head.
    pub(super) fn offer(&self, index: usize, version: &str) -> (u64, String) {
        let (branch, head) = self.push(index, version);
        let title = format!("Bump {} from {FIRST} to {version}", module(index));
        (self.forge.open(&branch, &title, ""), head)
    }

    /// bumpgate's, oldest first.
    pub(super) fn statuses(&self, commit: &str) -> Vec<(Outcome, String)> {
        let own = self
            .forge
            .statuses(commit)
            .into_iter()
            .filter(|it| it.name == "bumpgate");
        own.map(|it| (it.outcome, it.description)).collect()
    }

    #[track_caller]
    pub(super) fn shows(&self, commit: &str, outcome: Outcome, text: &str) {
        until(
            &self.organisation.world,
            &format!("{outcome:?} with `{text}`"),
            || {
                self.statuses(commit)
                    .pop()
                    .filter(|it| it.0 == outcome && it.1.contains(text))
            },
        );
    }

    pub(super) fn comments(&self, number: u64) -> Vec<String> {
        let own = self
            .forge
            .comments(number)
            .into_iter()
            .filter(|it| it.author == Person::Bumpgate);
        own.map(|it| it.body).collect()
    }

    /// Waits until bumpgate's one comment has `text`.
    #[track_caller]
    pub(super) fn says(&self, number: u64, text: &str) {
        until(
            &self.organisation.world,
            &format!("a comment with `{text}`"),
            || matches!(&self.comments(number)[..], [only] if only.contains(text)).then_some(()),
        );
    }

    pub(super) fn state(&self, number: u64) -> PullState {
        self.forge
            .pulls()
            .into_iter()
            .find(|it| it.number == number)
            .unwrap()
            .state
    }

    pub(super) fn manifest(&self) -> String {
        let (pusher, tip) = (
            self.forge.pusher(),
            self.forge.pusher().tip("main").unwrap(),
        );
        pusher.repo().git(&["show", &format!("{tip}:go.mod")])
    }

    /// Each commit that `main` has been at has a green status, and passes the check. Gives their number.
    #[track_caller]
    pub(super) fn merged_only_what_was_proved(&self) -> usize {
        let (pusher, tip) = (
            self.forge.pusher(),
            self.forge.pusher().tip("main").unwrap(),
        );
        let repo = pusher.repo();
        let merged = repo.git(&[
            "rev-list",
            "--first-parent",
            &format!("{}..{tip}", self.start),
        ]);
        let mut pulls = self.forge.pulls();
        pulls.retain(|it| it.state == PullState::Merged);
        for pull in &pulls {
            repo.git(&["fetch", "--quiet", pusher.url(), &pull.head]);
        }
        let tree = |commit: &str| repo.git(&["rev-parse", &format!("{commit}^{{tree}}")]);
        for commit in merged.lines() {
            let manifest = repo.git(&["show", &format!("{commit}:go.mod")]);
            assert!(
                !manifest.contains(BROKEN) && manifest.matches(LONER).count() < 2,
                "{manifest}"
            );
            let is_green = |it: &str| {
                self.statuses(it)
                    .pop()
                    .is_some_and(|it| it.0 == Outcome::Success)
            };
            // A forge that makes a commit of its own gives it the head's tree.
            let mut same = pulls.iter().filter(|it| tree(&it.head) == tree(commit));
            assert!(
                is_green(commit) || same.any(|it| is_green(&it.head)),
                "{commit}: {:?}",
                self.statuses(commit)
            );
        }
        merged.lines().count()
    }
}
