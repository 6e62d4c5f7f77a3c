//! Which of a project's own files one of its files imports.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::{is_vendored, read_text};

use crate::languages::{go, java, javascript, python, rust};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnImport {
    /// A file; or a directory, where the import names a whole package.
    pub target: RepoPath,
    pub line: u32,
}

pub struct OwnImports<'a> {
    pub(crate) files: &'a dyn Files,
    pub(crate) npm_packages: OnceCell<Packages>,
    pub(crate) crates: OnceCell<Packages>,
    pub(crate) go_modules: OnceCell<Packages>,
}

/// The directory of each of the project's own packages, by the name that imports it.
pub(crate) type Packages = BTreeMap<String, RepoPath>;

impl<'a> OwnImports<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self {
            files,
            npm_packages: OnceCell::new(),
            crates: OnceCell::new(),
            go_modules: OnceCell::new(),
        }
    }

    /// `None` for a file in no language that is read. The error says why it does not parse.
    pub fn of(&self, file: &RepoPath) -> Option<Result<Vec<OwnImport>, String>> {
        let read = match file.extension()? {
            "go" => go::own_imports::read,
            "java" => java::own_imports::read,
            "py" | "pyi" => python::own_imports::read,
            "rs" => rust::own_imports::read,
            _ if javascript::own_imports::reads(file) => javascript::own_imports::read,
            _ => return None,
        };
        let text = read_text(self.files, file).map_err(|problem| problem.reason);
        Some(text.and_then(|text| read(self, file, &text.unwrap_or_default())))
    }

    /// `name_in` reads the name from each file that is called `manifest`.
    pub(crate) fn packages(
        &self,
        manifest: &str,
        name_in: impl Fn(&RepoPath, &str) -> Option<String>,
    ) -> Packages {
        let paths = self.files.paths().iter();
        let manifests = paths.filter(|it| it.file_name() == manifest && !is_vendored(it));
        let named = manifests.filter_map(|path| {
            let name = name_in(path, &read_text(self.files, path).ok()??)?;
            Some((name, path.parent()))
        });
        named.collect()
    }
}
