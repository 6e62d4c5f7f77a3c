//! Rust, parsed by syn. No macro is expanded: what one may define is left open.
//!
//! A release is collected by `items` into a `tree` of definitions, whose names `surface` resolves.
//! A project's manifests are read by `reader`, and each of its files by `walk`.
//!
//! Types, values and macros share one set of names here. A field is spelled with a leading dot,
//! since a method often has its name.

mod attributes;
mod items;
mod layout;
mod macros;
mod manifest;
mod members;
pub(crate) mod own_imports;
mod reader;
mod shape;
mod surface;
mod syntax;
mod tree;
mod walk;

use bumpgate_core::{Files, RepoPath};

use crate::{Argument, Call, Certainty, Floor, Language, Path, Reader, Surface, Update};

pub(super) struct Rust;

/// The module whose members are the crate's features. It is declared as the crate's version.
const FEATURES: &str = "[features]";

/// The private module that lists each word in the crate's macros.
const MACRO_WORDS: &str = "[macros]";

/// Ends the name of the module that lists the methods of all the crate's traits.
const ANY_TRAIT: &str = "::*";

impl Language for Rust {
    fn surface(&self, package: &str, release: &dyn Files) -> Result<Surface, String> {
        let library = manifest::Library::read(package, release)?;
        let tree = items::collect(release, &library)?;
        let mut surface = surface::of(&tree, &library.name);
        surface.modules.insert(FEATURES.into(), library.features);
        Ok(surface)
    }

    fn reader<'a>(&self, update: &Update<'a>) -> Box<dyn Reader + 'a> {
        Box::new(reader::Project::new(update))
    }

    fn floor(&self, files: &dyn Files, directory: &RepoPath) -> Option<Floor> {
        manifest::floor(files, directory)
    }

    fn compiler_finds_unlisted_names(&self) -> bool {
        true
    }

    fn spell(&self, path: &Path) -> String {
        match path.module.as_str() {
            FEATURES => path.joined(" "),
            _ => path.joined("::").replace("::.", "."),
        }
    }

    fn retyped(&self, old: &str, new: &str, argument: &Argument) -> Option<Certainty> {
        let literal = argument.ty.as_deref()?;
        (shape::takes(old, literal) && !shape::takes(new, literal)).then_some(Certainty::Certain)
    }

    fn result_retyped(&self, old: &str, new: &str, call: &Call) -> Option<Certainty> {
        let is_fallible = |text: &str| text.starts_with("Result<") || text.starts_with("Option<");
        let is_plain = |text: &str| text != shape::UNKNOWN && !text.contains('<');
        match call.result.as_deref()? {
            walk::TRIED if is_fallible(old) && is_plain(new) => Some(Certainty::Certain),
            // `Option` and `Result` have a few methods of their own.
            walk::ENTERED if is_plain(old) && is_fallible(new) => Some(Certainty::Doubtful),
            _ => None,
        }
    }
}
