//! The variables and files that let a sandboxed command use the user's toolchains.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use bumpgate_host::grants::Reach;
use bumpgate_host::program;
use bumpgate_host::sandbox::is_system_path;
use regex::regex;

use crate::pins::Runtime;
use crate::{Obstacle, Project, cargo, go, maven, node, python};

#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// Searched before the system's directories.
    pub path: Vec<PathBuf>,
    pub variables: BTreeMap<String, String>,
    pub read: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
}

impl Environment {
    /// A toolchain installed under `prefix`, with its programs in `bin`.
    pub(crate) fn of_prefix(prefix: &Path) -> Self {
        // These hold much besides a toolchain.
        let shared =
            env::home_dir().is_some_and(|home| home == prefix || home.join(".local") == prefix);
        let parts = ["bin", "lib", "include"].map(|part| prefix.join(part));
        Self {
            path: vec![prefix.join("bin")],
            read: if shared {
                parts.to_vec()
            } else {
                vec![prefix.to_owned()]
            },
            ..Self::default()
        }
    }

    /// The programs that a shell command names, where the user has them outside the system
    /// and the installed projects do not bring them.
    pub fn of_command(command: &str, installed: &[Project]) -> Self {
        let mut environment = Self::default();
        let commands = regex!(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+|exec\s+)*([\w.+-]+)(?:\s|$)");
        for found in commands.captures_iter(command) {
            let name = &found[1];
            let Some(program) = program::find(name) else {
                continue;
            };
            let real = program.canonicalize().unwrap_or_else(|_| program.clone());
            if is_system_path(&program) && is_system_path(&real) {
                continue;
            }
            if let Some(tool) = tools().iter().find(|tool| tool.programs.contains(&name)) {
                if !installed.iter().any(|project| tool.serves(project)) {
                    environment.extend((tool.locate)().map(|found| found.1).unwrap_or_default());
                }
            } else {
                environment
                    .path
                    .extend(program.parent().map(Path::to_owned));
                environment.read.extend([program, real]);
            }
        }
        environment
    }

    /// Adds `other`, whose programs and variables give way to those already here.
    pub fn extend(&mut self, other: Self) {
        self.path.extend(other.path);
        self.read.extend(other.read);
        self.hide.extend(other.hide);
        for (name, value) in other.variables {
            self.variables.entry(name).or_insert(value);
        }
    }

    pub fn with(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        let value = value.as_ref().to_string_lossy().into_owned();
        self.variables.insert(name.to_owned(), value);
        self
    }

    pub(crate) fn reading(mut self, path: impl Into<PathBuf>) -> Self {
        self.read.push(path.into());
        self
    }

    /// Passes on the user's variables that `wanted` picks, and the files that they name.
    pub(crate) fn inheriting(mut self, wanted: impl Fn(&str) -> bool) -> Self {
        for (name, value) in env::vars_os() {
            if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
                && wanted(name)
            {
                self = self.reading_if_path(value).with(name, value);
            }
        }
        self
    }

    /// A setting may name a certificate or a directory of packages. It may be the repository's
    /// own, and so on a server it reaches only what was granted.
    pub(crate) fn reading_if_path(self, value: &str) -> Self {
        self.reading_if_granted(value, &Reach::from_env())
    }

    fn reading_if_granted(self, value: &str, reach: &Reach) -> Self {
        let path = value.strip_prefix("file://").unwrap_or(value);
        let is_path = path.len() > 1 && path.starts_with('/');
        if is_path && reach.admit_path(Path::new(path)).is_ok() {
            self.reading(path)
        } else {
            self
        }
    }
}

/// A toolchain that the user may have, wherever a version manager put it.
pub struct Tool {
    pub name: &'static str,
    /// The lockfile formats that need it.
    pub formats: &'static [&'static str],
    pub(crate) programs: &'static [&'static str],
    pub(crate) runtime: &'static Runtime,
    /// Its default version, and how to use it.
    pub locate: fn() -> Result<(String, Environment), Obstacle>,
}

impl Tool {
    pub fn serves(&self, project: &Project) -> bool {
        self.formats.contains(&project.lockfile.format.name)
    }
}

pub fn tools() -> &'static [Tool] {
    static TOOLS: [Tool; 5] = [node::TOOL, python::TOOL, cargo::TOOL, maven::TOOL, go::TOOL];
    &TOOLS
}

#[cfg(test)]
mod tests {
    use bumpgate_host::Scratch;
    use bumpgate_host::grants::Grants;

    use super::*;

    #[test]
    fn a_setting_opens_only_a_path_that_was_granted() {
        let scratch = Scratch::new().unwrap();
        let [ours, theirs] = ["ours", "theirs"].map(|it| scratch.directory(it).unwrap());
        let reach = Reach::Only(Grants {
            paths: vec![ours.clone()],
            ..Grants::default()
        });
        let opened = [&ours, &theirs].map(|path| {
            let setting = format!("file://{}", path.display());
            Environment::default()
                .reading_if_granted(&setting, &reach)
                .read
        });
        assert_eq!(opened, [vec![ours], Vec::new()]);
    }
}
