//! JavaScript and TypeScript.
//!
//! One specifier has four faces: what `require` and `import` load, and the declarations for each.
//! `release` builds all four, and `project` decides which of them speak for a use.

mod fit;
mod main_export;
pub(crate) mod own_imports;
mod project;
mod release;
pub(crate) mod syntax;

use bumpgate_core::{Files, RepoPath};
use nodejs_semver::Range;
use serde_json::Value;

use crate::{Argument, Certainty, Floor, Language, Path, Place, Reader, Surface, Update};

pub(super) struct JavaScript;

impl Language for JavaScript {
    fn surface(&self, package: &str, release: &dyn Files) -> Result<Surface, String> {
        release::surface(package, release)
    }

    fn reader<'a>(&self, update: &Update<'a>) -> Box<dyn Reader + 'a> {
        Box::new(project::Project::new(update))
    }

    fn floor(&self, files: &dyn Files, directory: &RepoPath) -> Option<Floor> {
        let text = manifest(files, directory)?["engines"]["node"]
            .as_str()?
            .to_owned();
        let lowest = Range::parse(&text).ok()?.min_version()?;
        Some(Floor {
            runtime: "node",
            version: Floor::first_version(&lowest.to_string())?,
            text,
            place: Place {
                file: directory.child(MANIFEST),
                line: None,
            },
        })
    }

    fn declarations_package(&self, package: &str) -> Option<String> {
        let name = package.trim_start_matches('@').replace('/', "__");
        (!package.starts_with(TYPES_SCOPE)).then(|| format!("{TYPES_SCOPE}{name}"))
    }

    fn successor(&self, update: &Update<'_>, path: &Path) -> Option<Path> {
        main_export::successor(update, path)
    }

    fn twin(&self, path: &Path) -> Option<Path> {
        let face = Face::ALL.into_iter().find(|it| it.name() == path.face())?;
        let types = !face.types;
        Some(Face { types, ..face }.of(path))
    }

    fn spell(&self, path: &Path) -> String {
        let mut text = path.specifier().to_owned();
        let names: Vec<_> = path.members().collect();
        for (index, name) in names.iter().enumerate() {
            match *name {
                "default" if index == 0 && names.len() > 1 && path.face().starts_with("import") => {
                }
                name if is_argument(name) => text.push_str("(…)"),
                name => text.extend([".", name]),
            }
        }
        text
    }

    fn retyped(&self, old: &str, new: &str, argument: &Argument) -> Option<Certainty> {
        fit::retyped(old, new, argument.ty.as_deref()?)
    }

    fn result_retyped(&self, old: &str, new: &str, _: &crate::Call) -> Option<Certainty> {
        fit::result_retyped(old, new)
    }
}

const MANIFEST: &str = "package.json";
const TYPES_SCOPE: &str = "@types/";
/// The name under which a file keeps what `require` gives.
const REQUIRED: &str = "module.exports";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Loader {
    Require,
    Import,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Face {
    loader: Loader,
    types: bool,
}

impl Loader {
    const fn code(self) -> Face {
        Face {
            loader: self,
            types: false,
        }
    }

    const fn types(self) -> Face {
        Face {
            loader: self,
            types: true,
        }
    }
}

impl Face {
    const ALL: [Self; 4] = [
        Loader::Require.code(),
        Loader::Import.code(),
        Loader::Require.types(),
        Loader::Import.types(),
    ];

    fn name(self) -> &'static str {
        match (self.loader, self.types) {
            (Loader::Require, false) => "require",
            (Loader::Import, false) => "import",
            (Loader::Require, true) => "require types",
            (Loader::Import, true) => "import types",
        }
    }

    fn module(self, specifier: &str) -> Path {
        Path::module(format!("{}{}{specifier}", self.name(), Path::FACE))
    }

    /// The same steps from this face of the same specifier.
    fn of(self, path: &Path) -> Path {
        Path {
            steps: path.steps.clone(),
            ..self.module(path.specifier())
        }
    }
}

/// The member of a function that stands for the object passed at `position`.
fn argument(position: usize) -> String {
    format!("({position})")
}

fn is_argument(member: &str) -> bool {
    member.starts_with('(') && member.ends_with(')')
}

fn manifest(files: &dyn Files, directory: &RepoPath) -> Option<Value> {
    let bytes = files.read(&directory.child(MANIFEST)).ok()??;
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).ok()
}
