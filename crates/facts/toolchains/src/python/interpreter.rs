//! Chooses among the user's Pythons: those on `PATH`, pyenv's and uv's.

use std::path::{Path, PathBuf};
use std::{env, fs};

use bumpgate_core::Ecosystem;
use bumpgate_host::program;
use bumpgate_lockfiles::range::admits;
use pep440_rs::Version;

use super::layout::pyproject;
use crate::manager::text;
use crate::{Environment, Obstacle, Side, pattern};

const ABOUT: &str = "import platform, sys; print(platform.python_version(), sys.base_prefix, \
    getattr(sys, '_base_executable', sys.executable), sep='\\n')";

/// What a project says of its Python.
#[derive(Default)]
pub(super) struct Request {
    /// In the syntax of PEP 440 or of Poetry.
    required: Option<String>,
    /// From `.python-version`. Any patch release of it will do.
    pinned_minor: Option<u64>,
    /// The one that a requirements file was compiled for.
    preferred_minor: Option<u64>,
}

impl Request {
    pub(super) fn of(side: &Side) -> Self {
        let minor = |pattern: &regex::Regex, text: Option<String>| {
            pattern.captures(&text?)?[1].parse().ok()
        };
        let manifest = pyproject(side.files, &side.project.directory);
        let required = manifest
            .get("project")
            .and_then(|it| it.get("requires-python"))
            .or_else(|| {
                manifest
                    .get("tool")?
                    .get("poetry")?
                    .get("dependencies")?
                    .get("python")
            });
        let compiled_for = pattern!(
            r#"(?m)(?:^#.*(?:with [Pp]ython |--python-version[ =])|^\s*"python_(?:full_)?version": ")3\.(\d+)"#
        );
        Self {
            required: required
                .and_then(|specifiers| specifiers.as_str())
                .map(str::to_owned),
            pinned_minor: minor(
                pattern!(r"(?m)^\s*(?:cpython.)?3\.(\d+)"),
                side.nearest(&[".python-version"]),
            ),
            preferred_minor: minor(compiled_for, text(side.files, &side.project.lockfile.path)),
        }
    }

    fn accepts(&self, version: &Version) -> bool {
        self.required
            .as_ref()
            .is_none_or(|it| admits(Ecosystem::Pypi, it, &version.to_string()) != Some(false))
            && self
                .pinned_minor
                .is_none_or(|minor| version.release().get(1) == Some(&minor))
    }

    fn missing(&self) -> Obstacle {
        let wanted = match (self.pinned_minor, &self.required) {
            (Some(minor), _) => format!("Python 3.{minor}, which the project pins,"),
            (None, Some(required)) => format!("a Python that is {required}"),
            (None, None) => "Python 3".to_owned(),
        };
        Obstacle::missing_tool(
            &wanted,
            "install it with `uv python install`, pyenv or your system's packages",
        )
    }
}

pub(super) struct Interpreter {
    pub(super) program: PathBuf,
    pub(super) version: Version,
    prefix: PathBuf,
}

impl Interpreter {
    /// The user's default Python if the project accepts it, else the newest that it accepts.
    pub(super) fn locate(request: &Request) -> Result<Self, Obstacle> {
        let installed = installed();
        let wanted = request.pinned_minor.or(request.preferred_minor);
        let preferred = installed.iter().filter(|(minor, _)| Some(*minor) == wanted);
        let preferred = preferred.map(|(_, path)| path.clone());
        let defaults = ["python3", "python"].into_iter().filter_map(program::find);
        let others = installed.iter().map(|(_, path)| path.clone());
        let mut candidates = preferred
            .chain(defaults)
            .chain(others)
            .filter_map(|path| Self::ask(&path));
        candidates
            .find(|found| request.accepts(&found.version))
            .ok_or_else(|| request.missing())
    }

    fn ask(program: &Path) -> Option<Self> {
        let answer = program::answer(program::command(program).args(["-I", "-c", ABOUT])).ok()?;
        let mut lines = answer.lines();
        Some(Self {
            version: lines.next()?.parse().ok()?,
            prefix: Path::new(lines.next()?).canonicalize().ok()?,
            program: Path::new(lines.next()?).canonicalize().ok()?,
        })
    }

    pub(super) fn environment(&self) -> Environment {
        let mut environment = Environment::of_prefix(&self.prefix);
        environment.hide.push(self.prefix.join("pip.conf"));
        environment
    }
}

/// Each Python 3 whose name gives its minor version, newest first.
fn installed() -> Vec<(u64, PathBuf)> {
    let place = |variable, default| {
        env::var_os(variable)
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(default)))
    };
    let managed = [
        place("PYENV_ROOT", ".pyenv").map(|root| root.join("versions")),
        place("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ];
    let entries = |directory: PathBuf| fs::read_dir(directory).into_iter().flatten().flatten();
    let managed = managed.into_iter().flatten().flat_map(entries);
    let managed = managed.map(|entry| (entry.file_name(), entry.path().join("bin/python3")));
    let on_path = program::search_path().into_iter().flat_map(entries);
    let on_path = on_path.map(|entry| (entry.file_name(), entry.path()));
    let name = pattern!(r"^(?:python3\.(\d+)|3\.(\d+)\.\d+|cpython-3\.(\d+)[.\d]*-.*)$");
    let mut found: Vec<_> = managed
        .chain(on_path)
        .filter_map(|(file, path)| {
            let minor = name
                .captures(file.to_str()?)?
                .iter()
                .flatten()
                .last()?
                .as_str();
            Some((minor.parse().ok()?, path))
        })
        .collect();
    found.sort_by_key(|(minor, _)| std::cmp::Reverse(*minor));
    found
}
