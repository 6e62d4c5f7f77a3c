//! A user with a home directory, a registry and a repository, all made for one test.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use bumpgate_fakes::osv::{Advisory, Osv};
use bumpgate_fakes::registry::{Registry, Tree};
use serde_json::Value;

/// What the real tools need in order to work on this machine.
const KEPT_VARIABLES: &[&str] = &[
    "PATH",
    "LANG",
    "TMPDIR",
    "JAVA_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "https_proxy",
    "http_proxy",
    "no_proxy",
];

pub(crate) struct World {
    root: tempfile::TempDir,
    pub(crate) registry: Registry,
    /// OSV's API, which knows no advisory until a test publishes some.
    pub(crate) osv: Osv,
    variables: Vec<(String, String)>,
}

impl World {
    /// An empty repository on `main`, whose user's package managers all use the test's registry.
    pub(crate) fn new() -> Self {
        let mut world = Self::with_public_registries();
        // That registry has no TLS, and Node.js would parse every certificate each time it starts.
        world.set("NODE_EXTRA_CA_CERTS", "");
        let url = |path| world.registry.url(path);
        world.write_home(&[
            (
                ".npmrc",
                &format!(
                    "registry={}\naudit=false\nfetch-retries=0\nupdate-notifier=false\n",
                    url("/npm/")
                ),
            ),
            (
                ".config/uv/uv.toml",
                &format!("[[index]]\nurl = \"{}\"\ndefault = true\n", url("/simple/")),
            ),
            (
                ".cargo/config.toml",
                &format!(
                    "[source]\ncrates-io.replace-with = \"test\"\ntest.registry = \"sparse+{}\"\n",
                    url("/cargo/")
                ),
            ),
        ]);
        world
    }

    pub(crate) fn with_public_registries() -> Self {
        let mut world = Self {
            root: tempfile::tempdir().unwrap(),
            registry: Registry::start(),
            osv: Osv::start(&[]),
            variables: Vec::new(),
        };
        for (variable, default) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
            let real = env::var_os(variable)
                .map_or_else(|| env::home_dir().unwrap().join(default), PathBuf::from);
            world.set(variable, real.to_str().unwrap());
        }
        world.set("BUMPGATE_NETWORK", "registries");
        world.set("BUMPGATE_OSV_API", &world.osv.server.url("/"));
        world.write_home(&[(
            ".gitconfig",
            "[user]\nname = Test\nemail = test@mail.example\n",
        )]);
        fs::create_dir(world.repository()).unwrap();
        world.sh("git init --quiet --initial-branch main");
        world
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn repository(&self) -> PathBuf {
        self.path("repository")
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    pub(crate) fn write(&self, files: Tree) -> &Self {
        write(&self.repository(), files);
        self
    }

    pub(crate) fn write_home(&self, files: Tree) {
        write(&self.path("home"), files);
    }

    /// A command in the repository, as this user.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(self.repository())
            .env("HOME", self.path("home"));
        command.envs(env::vars().filter(|(name, _)| KEPT_VARIABLES.contains(&&**name)));
        command.envs(self.variables.iter().cloned());
        command
    }

    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        let output = self
            .command("/bin/sh")
            .args(["-ec", script])
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn commit(&self, message: &str) -> &Self {
        self.sh(&format!(
            "git add --all && git commit --quiet --allow-empty --message '{message}'"
        ));
        self
    }

    /// Commits what is there to `main`, then runs `update` and commits that to `bump`.
    pub(crate) fn branch(&self, update: &str) -> &Self {
        self.commit("Start");
        self.sh(&format!("git switch --quiet --create bump\n{update}"));
        self.commit("Update")
    }

    /// Commits files to `main` after the update's branch has left it.
    pub(crate) fn commit_to_main(&self, files: Tree) -> &Self {
        self.sh("git switch --quiet main");
        self.write(files)
            .commit("Move on")
            .sh("git switch --quiet bump");
        self
    }

    pub(crate) fn advise(&self, advisories: &[Advisory]) -> &Self {
        self.osv.publish(advisories);
        self
    }

    pub(crate) fn bumpgate(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_bumpgate"));
        command.args(arguments.split_whitespace());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        self.bumpgate(arguments).output().unwrap().into()
    }

    pub(crate) fn check(&self) -> Outcome {
        self.run("check --format json")
    }
}

fn write(directory: &Path, files: Tree) {
    for (path, text) in files {
        let path = directory.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// `Null` unless stdout is JSON.
    pub(crate) json: Value,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            json: serde_json::from_slice(&output.stdout).unwrap_or_default(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub(crate) fn is(&self, verdict: &str) -> &Self {
        let code = ["pass", "block", "", "review", "inconclusive", "wait"]
            .iter()
            .position(|it| *it == verdict);
        let found = (
            self.json["verdict"].as_str(),
            usize::try_from(self.code).ok(),
        );
        assert_eq!(
            found,
            (Some(verdict), code),
            "{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub(crate) fn findings(&self, rule: &str) -> Vec<&Value> {
        let findings = self.json["findings"].as_array().into_iter().flatten();
        findings.filter(|finding| finding["rule"] == rule).collect()
    }

    /// A finding of this rule has this text somewhere in it.
    #[track_caller]
    pub(crate) fn finds(&self, rule: &str, text: &str) -> &Self {
        let found = self
            .findings(rule)
            .iter()
            .any(|finding| finding.to_string().contains(text));
        assert!(found, "no {rule} with `{text}` in {}", self.stdout);
        self
    }

    /// An entry of the coverage has this status, and this text somewhere in it.
    #[track_caller]
    pub(crate) fn covers(&self, status: &str, text: &str) -> &Self {
        let mut coverage = self.json["coverage"].as_array().into_iter().flatten();
        let found =
            coverage.any(|entry| entry["status"] == status && entry.to_string().contains(text));
        assert!(found, "nothing {status} with `{text}` in {}", self.stdout);
        self
    }

    /// A usage or configuration error with each of these texts, and no report.
    #[track_caller]
    pub(crate) fn refuses(&self, texts: &[&str]) {
        assert_eq!((self.code, &*self.stdout), (2, ""), "{}", self.stderr);
        for text in texts {
            assert!(self.stderr.contains(text), "no `{text}` in {}", self.stderr);
        }
    }
}
