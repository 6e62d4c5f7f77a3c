//! One folder for each language, and one line in [`LANGUAGES`].

mod actions;

pub(crate) mod go;

pub(crate) mod java;

pub(crate) mod javascript;

pub(crate) mod python;

pub(crate) mod rust;

use std::collections::BTreeMap;

use bumpgate_core::{Ecosystem, Files, RepoPath};

use crate::{Argument, Call, Certainty, FileUses, Floor, Path, Relays, Surface};

const LANGUAGES: &[(Ecosystem, &dyn Language)] = &[
    (Ecosystem::Cargo, &rust::Rust),
    (Ecosystem::Github, &actions::Actions),
    (Ecosystem::Golang, &go::Go),
    (Ecosystem::Maven, &java::Java),
    (Ecosystem::Npm, &javascript::JavaScript),
    (Ecosystem::Pypi, &python::Python),
];

pub fn language_of(ecosystem: Ecosystem) -> Option<&'static dyn Language> {
    let entry = LANGUAGES.iter().find(|(known, _)| *known == ecosystem);
    entry.map(|(_, language)| *language)
}

/// The front end for the packages of one ecosystem.
pub trait Language: Sync {
    /// The API of a release, whose files are given below the archive's top folder.
    ///
    /// A file that does not parse makes its module [open](crate::Symbol::open). An error says why
    /// nothing at all can be known.
    fn surface(&self, package: &str, release: &dyn Files) -> Result<Surface, String>;

    /// Works out, once for each update, how the project names the package.
    fn reader<'a>(&self, update: &Update<'a>) -> Box<dyn Reader + 'a>;

    /// The oldest runtime that the release, or the project, in `directory` says that it supports.
    fn floor(&self, _files: &dyn Files, _directory: &RepoPath) -> Option<Floor> {
        None
    }

    /// The package that may hold the declarations of `package`. If the project has it,
    /// [`Language::surface`] finds its files in a folder of that name.
    fn declarations_package(&self, _package: &str) -> Option<String> {
        None
    }

    /// Where the new release has what it lost at `path`, if the language's own habits tell.
    fn successor(&self, _update: &Update<'_>, _path: &Path) -> Option<Path> {
        None
    }

    /// The same path in the other description of a module that has both code and declarations.
    fn twin(&self, _path: &Path) -> Option<Path> {
        None
    }

    /// Whether a name that neither release lists is left to the build, whatever else was removed.
    fn compiler_finds_unlisted_names(&self) -> bool {
        false
    }

    /// A path as a programmer would write it.
    fn spell(&self, path: &Path) -> String {
        path.joined(".")
    }

    /// Whether `argument` suits a parameter of the type `ty`, or `None` if it cannot. It tells which
    /// of several overloads a call meant.
    fn suits(&self, _ty: &str, _argument: &Argument) -> Option<Certainty> {
        Some(Certainty::Doubtful)
    }

    /// Whether `argument` stops fitting when its parameter's type goes from `old` to `new`.
    fn retyped(&self, _old: &str, _new: &str, _argument: &Argument) -> Option<Certainty> {
        None
    }

    /// Whether `call` breaks when the type of its result goes from `old` to `new`.
    fn result_retyped(&self, _old: &str, _new: &str, _call: &Call) -> Option<Certainty> {
        None
    }
}

/// One package's move between two releases, and the code that depends on it.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub language: &'a dyn Language,
    /// The name that the registry knows. Import names come from the surfaces.
    pub package: &'a str,
    /// The new version, where it is known.
    pub version: Option<&'a str>,
    pub old: &'a Surface,
    pub new: &'a Surface,
    /// The user's repository at the head, or the release of another dependency.
    pub project: &'a dyn Files,
    /// The directory of the dependency file. Only files below it are read.
    pub root: &'a RepoPath,
}

/// Finds the uses of one package in the files of one project.
pub trait Reader: Sync {
    /// Whether this is a file of the language. It may also be a manifest that names features.
    fn reads(&self, file: &RepoPath) -> bool;

    /// A file that holds none of these words cannot import the package, and is never parsed.
    fn words(&self) -> Vec<String>;

    /// The same for a file that would get the `exports` of the project's own `file`.
    fn relay_words(&self, _file: &RepoPath, exports: &BTreeMap<String, Path>) -> Vec<String> {
        exports.keys().cloned().collect()
    }

    /// Parses one file. It is asked again when a relay that it may import is found. An error, such
    /// as `syntax error at line 3`, lists the file as not analysed.
    fn uses(&self, file: &RepoPath, bytes: &[u8], relays: &Relays) -> Result<FileUses, String>;

    /// Whether the project turns on this optional feature of the new release.
    fn enables(&self, _feature: &str) -> bool {
        true
    }
}
