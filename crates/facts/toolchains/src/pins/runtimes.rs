//! The runtimes that a project can pin, and how to ask one for its version.

use std::fs;
use std::path::{Path, PathBuf};

use bumpgate_core::{Files, RepoPath};
use bumpgate_host::program;
use regex::regex;

use super::release::dotted;
use super::{Release, SupportedRange, files};
use crate::maven;

pub(crate) struct Runtime {
    pub(super) name: &'static str,
    /// Its name in mise and in a change.
    pub(super) tool: &'static str,
    pub(super) program: &'static str,
    /// How many leading numbers make a release line.
    pub(super) line: usize,
    /// Those that pin nothing else, which come before mise's and asdf's.
    pub(super) pin_files: &'static [&'static str],
    pub(super) supported: fn(&dyn Files, &RepoPath) -> Option<SupportedRange>,
    /// Nothing can be installed outside the supported range.
    pub(super) enforces_range: bool,
    /// The program that the user gets by default, which may be a shim.
    default: fn() -> Option<PathBuf>,
    pub(super) ask: fn(&Path) -> Option<Release>,
}

pub(crate) static NODE: Runtime = Runtime {
    name: "Node.js",
    tool: "node",
    program: "node",
    line: 1,
    pin_files: &[".nvmrc", ".node-version", "package.json"],
    supported: files::engines,
    enforces_range: false,
    default: || program::find("node"),
    ask: |node| {
        let mut node = program::command(node);
        node.env_remove("NODE_OPTIONS");
        reported(node.args(["-p", r"process.version + '\n' + process.execPath"]))
    },
};

pub(crate) static PYTHON: Runtime = Runtime {
    name: "Python",
    tool: "python",
    program: "python3",
    line: 2,
    pin_files: &[".python-version"],
    supported: files::requires_python,
    enforces_range: true,
    default: || program::find("python3").or_else(|| program::find("python")),
    ask: |python| {
        let about = "import platform, sys; print(platform.python_version(), \
            getattr(sys, '_base_executable', sys.executable), sep='\\n')";
        reported(program::command(python).args(["-I", "-c", about]))
    },
};

pub(crate) static RUST: Runtime = Runtime {
    name: "Rust",
    tool: "rust",
    program: "rustc",
    line: 2,
    pin_files: &["rust-toolchain", "rust-toolchain.toml"],
    supported: files::rust_version,
    enforces_range: false,
    default: || program::find("rustc"),
    ask: |rustc| {
        let mut rustc = program::command(rustc);
        rustc.env("RUSTUP_AUTO_INSTALL", "0");
        let sysroot = program::answer(rustc.args(["--print", "sysroot"])).ok()?;
        let rustc = Path::new(&sysroot).join("bin/rustc");
        let about = program::answer(program::command(&rustc).arg("-V")).ok()?;
        Release::new(about.split(' ').nth(1)?, rustc)
    },
};

pub(crate) static GO: Runtime = Runtime {
    name: "Go",
    tool: "go",
    program: "go",
    line: 2,
    pin_files: &["go.mod", ".go-version"],
    supported: files::go_directive,
    enforces_range: false,
    default: || program::find("go"),
    ask: |go| {
        let mut go = program::command(go);
        go.env("GOTOOLCHAIN", "local").env_remove("GOROOT");
        let mut release = reported(go.args(["env", "GOVERSION", "GOROOT"]))?;
        release.program.push("bin/go");
        Some(release)
    },
};

pub(crate) static JAVA: Runtime = Runtime {
    name: "Java",
    tool: "java",
    program: "javac",
    line: 1,
    pin_files: &[".java-version", ".sdkmanrc"],
    supported: files::java_release,
    enforces_range: false,
    default: || Some(maven::default_jdk()?.join("bin/javac")),
    // A JDK describes itself in a file, which is quicker to read than a JVM is to start.
    ask: |javac| {
        let javac = javac.canonicalize().ok()?;
        let about = fs::read_to_string(javac.ancestors().nth(2)?.join("release")).ok()?;
        let version = regex!(r#"(?m)^JAVA_VERSION="([^"]+)"#).captures(&about)?;
        Release::new(&dotted(&files::java_numbers(&version[1])), javac)
    },
};

/// From a command that prints a version and a path, each on a line.
fn reported(command: &mut std::process::Command) -> Option<Release> {
    let answer = program::answer(command).ok()?;
    let (version, path) = answer.split_once('\n')?;
    Release::new(version, path)
}

impl Runtime {
    pub(super) fn default_release(&self) -> Option<Release> {
        Some(Release {
            is_default: true,
            ..(self.ask)(&(self.default)()?)?
        })
    }

    /// A number that orders release lines.
    pub(super) fn line_of(&self, numbers: &[u64]) -> u64 {
        let parts = (0..self.line).map(|at| numbers.get(at).map_or(0, |&it| it.min(999)));
        parts.fold(0, |line, part| line * 1000 + part)
    }
}
