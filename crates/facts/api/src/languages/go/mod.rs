//! Go, parsed by tree-sitter.
//!
//! `package` reads the declarations of one folder, for every platform at once. `reader` decides
//! which imports of a project are the module's, and `walk` follows them through one file.

mod constraint;
pub(crate) mod own_imports;
mod package;
mod reader;
mod syntax;
mod types;
mod walk;

use std::collections::BTreeMap;

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::{go, read_text};
use rayon::prelude::*;

use crate::{
    Argument, Call, Certainty, Floor, Language, Place, Reader, Surface, Update, Visibility,
};

pub(super) struct Go;

const MANIFEST: &str = "go.mod";

impl Language for Go {
    fn surface(&self, module: &str, release: &dyn Files) -> Result<Surface, String> {
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for file in release.paths() {
            if is_source(file.as_str()) && !file.as_str().ends_with("_test.go") {
                folders.entry(file.parent()).or_default().push(file);
            }
        }
        let packages = folders.into_par_iter().filter_map(|(folder, files)| {
            let import = format!("{module}/{}", folder.as_str());
            let import = import.trim_end_matches('/');
            let mut package = package::read(release, import, &files, |it| it != "main")?;
            if folder.as_str().split('/').any(|it| it == "internal") {
                package.visibility = Visibility::Private;
            }
            Some((import.to_owned(), package))
        });
        Ok(Surface {
            modules: packages.collect(),
            open: None,
        })
    }

    fn reader<'a>(&self, update: &Update<'a>) -> Box<dyn Reader + 'a> {
        Box::new(reader::Project::new(update))
    }

    fn floor(&self, files: &dyn Files, directory: &RepoPath) -> Option<Floor> {
        let file = directory.child(MANIFEST);
        let text = read_text(files, &file).ok()??;
        let directives = go::directives(&file, &text).ok()?;
        let stated = directives.iter().find(|it| it.verb == "go")?;
        let line = Some(stated.line);
        Some(Floor {
            runtime: "go",
            version: Floor::first_version(stated.words[0])?,
            text: stated.words[0].to_owned(),
            place: Place { file, line },
        })
    }

    fn retyped(&self, old: &str, new: &str, argument: &Argument) -> Option<Certainty> {
        let given = argument.ty.as_deref()?;
        (types::may_take(old, given) && !types::may_take(new, given)).then_some(Certainty::Certain)
    }

    fn result_retyped(&self, old: &str, new: &str, call: &Call) -> Option<Certainty> {
        let is_recounted = types::results(old).len() != types::results(new).len();
        (call.result.is_some() && is_recounted).then_some(Certainty::Certain)
    }
}

/// Whether `./...` takes in the file at this path below a module's root.
fn is_source(path: &str) -> bool {
    let is_skipped = |it: &str| it.starts_with(['.', '_']) || it == "testdata" || it == "vendor";
    path.strip_suffix(".go")
        .is_some_and(|it| !it.split('/').any(is_skipped))
}
