//! The code that a release runs by being installed or built, or at every start of the runtime.

mod action;
mod cargo;
pub(super) mod npm;
mod python;

use bumpgate_core::{Ecosystem, Files, RepoPath};
use bumpgate_source::Language;

#[derive(Clone, Debug)]
pub(super) struct Hook {
    /// Such as "`postinstall` script".
    pub(super) name: String,
    /// The file that declares it, and the offset there.
    pub(super) file: RepoPath,
    pub(super) position: u32,
    pub(super) code: Code,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Code {
    Script(Language, String),
    File(Language, RepoPath),
    /// It runs something that is not in the release, such as another action.
    Elsewhere(String),
    /// Why there is no telling what it runs.
    Unreadable(String),
}

pub(super) fn of(ecosystem: Ecosystem, files: &dyn Files) -> Vec<Hook> {
    match ecosystem {
        Ecosystem::Npm => npm::hooks(files),
        Ecosystem::Pypi => python::hooks(files),
        Ecosystem::Cargo => cargo::hooks(files),
        Ecosystem::Github => action::hooks(files),
        _ => Vec::new(),
    }
}

/// A file that declares hooks.
struct Manifest {
    path: RepoPath,
    text: String,
}

impl Manifest {
    fn read(files: &dyn Files, path: &str) -> Option<Self> {
        let path = RepoPath::new(path)?;
        let bytes = files.read(&path).ok()??;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Some(Self { path, text })
    }

    fn content(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    /// A hook that is declared where `near` first appears.
    fn hook(&self, name: impl Into<String>, near: &str, code: Code) -> Hook {
        let position = self.text.find(near).and_then(|it| it.try_into().ok());
        Hook {
            name: name.into(),
            file: self.path.clone(),
            position: position.unwrap_or(0),
            code,
        }
    }

    /// Any hook could be in a manifest that cannot be read.
    fn unreadable(&self, error: &dyn ToString) -> Vec<Hook> {
        let reason = error
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned();
        vec![self.hook(format!("`{}`", self.path), "", Code::Unreadable(reason))]
    }
}

/// A hook that is a whole file.
fn file_hook(files: &dyn Files, name: &str, language: Language, path: &str) -> Option<Hook> {
    let file = RepoPath::new(path).filter(|file| files.contains(file))?;
    Some(Hook {
        name: name.to_owned(),
        position: 0,
        code: Code::File(language, file.clone()),
        file,
    })
}
