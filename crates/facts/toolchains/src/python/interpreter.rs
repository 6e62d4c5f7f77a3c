//! The Python that a project runs with.

use std::path::{Path, PathBuf};

use bumpgate_host::program;
use pep440_rs::Version;
use regex::regex;

use crate::manager::text;
use crate::pins::{Needs, PYTHON};
use crate::{Environment, Obstacle, Side};

const ABOUT: &str =
    "import platform, sys; print(platform.python_version(), sys.base_prefix, sep='\\n')";

/// What a project says of its Python.
pub(super) struct Request(Needs);

impl Default for Request {
    fn default() -> Self {
        Self(Needs::nothing(&PYTHON))
    }
}

impl Request {
    pub(super) fn of(side: &Side) -> Self {
        let compiled_for = regex!(
            r#"(?m)(?:^#.*(?:with [Pp]ython |--python-version[ =])|^\s*"python_(?:full_)?version": ")3\.(\d+)"#
        );
        let lockfile = text(side.files, &side.project.lockfile.path).unwrap_or_default();
        let minor = compiled_for
            .captures(&lockfile)
            .and_then(|found| found[1].parse().ok());
        let mut needs = Needs::for_runtime(&PYTHON, side.project, side.files);
        needs.preferred = minor.map_or(Vec::new(), |minor| vec![3, minor]);
        Self(needs)
    }

    fn missing(&self) -> Obstacle {
        let supported = self.0.supported.as_ref();
        let wanted = supported.map_or("Python 3".to_owned(), |it| {
            format!("a Python that is {}", it.range)
        });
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
    pub(super) fn locate(request: &Request) -> Result<Self, Obstacle> {
        let chosen = request.0.choose();
        chosen
            .and_then(|it| Self::ask(&it.program))
            .ok_or_else(|| request.missing())
    }

    fn ask(program: &Path) -> Option<Self> {
        let answer = program::answer(program::command(program).args(["-I", "-c", ABOUT])).ok()?;
        let mut lines = answer.lines();
        Some(Self {
            version: lines.next()?.parse().ok()?,
            prefix: Path::new(lines.next()?).canonicalize().ok()?,
            program: program.canonicalize().ok()?,
        })
    }

    pub(super) fn environment(&self) -> Environment {
        let mut environment = Environment::of_prefix(&self.prefix);
        environment.hide.push(self.prefix.join("pip.conf"));
        environment
    }
}
