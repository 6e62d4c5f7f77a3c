//! Java: the class files of a jar, and the sources that are compiled against them.
//!
//! Each top-level type is a root of the surface, under its qualified name. `class` reads one class
//! file and `jar` joins them. `names` resolves the names of a source file, `walk` and `expression`
//! follow them, and `conversion` says which arguments suit which parameters.

mod class;
mod conversion;
mod expression;
mod floor;
mod jar;
mod names;
pub(crate) mod own_imports;
mod walk;

use std::collections::HashSet;

use bumpgate_core::{Files, RepoPath};

use crate::{
    Argument, Call, Certainty, FileUses, Floor, Language, Reader, Relays, Surface, Update,
};

pub(super) struct Java;

impl Language for Java {
    fn surface(&self, _package: &str, release: &dyn Files) -> Result<Surface, String> {
        Ok(jar::surface(release))
    }

    fn reader<'a>(&self, update: &Update<'a>) -> Box<dyn Reader + 'a> {
        let files = update.project.paths().iter().filter(|it| is_compiled(it));
        let stems = files.filter_map(|it| it.file_name().strip_suffix(".java"));
        Box::new(Project {
            update: *update,
            own_types: stems.collect(),
        })
    }

    fn floor(&self, files: &dyn Files, directory: &RepoPath) -> Option<Floor> {
        floor::read(files, directory)
    }

    fn suits(&self, ty: &str, argument: &Argument) -> Option<Certainty> {
        conversion::suits(ty, argument.ty.as_deref())
    }

    fn retyped(&self, old: &str, new: &str, argument: &Argument) -> Option<Certainty> {
        let widens = conversion::suits(new, Some(old)) == Some(Certainty::Certain);
        match self.suits(new, argument) {
            Some(Certainty::Certain) => None,
            _ if widens => None,
            Some(Certainty::Doubtful) => Some(Certainty::Doubtful),
            None => Some(Certainty::Certain),
        }
    }

    fn result_retyped(&self, _old: &str, new: &str, call: &Call) -> Option<Certainty> {
        let suits = conversion::suits(call.result.as_deref()?, Some(new));
        suits.is_none().then_some(Certainty::Certain)
    }
}

struct Project<'a> {
    update: Update<'a>,
    /// The simple names of the project's top-level types.
    own_types: HashSet<&'a str>,
}

/// Sources among resources are a test's data or a template.
fn is_compiled(file: &RepoPath) -> bool {
    let path = file.as_str();
    let outside_packages = path.split("/java/").next().unwrap_or(path);
    file.extension() == Some("java") && !outside_packages.contains("/resources")
}

impl Reader for Project<'_> {
    fn reads(&self, file: &RepoPath) -> bool {
        is_compiled(file)
    }

    fn words(&self) -> Vec<String> {
        let types = self.update.old.modules.keys();
        let mut packages: Vec<_> = types
            .filter_map(|it| Some(it.rsplit_once('.')?.0))
            .collect();
        packages.sort_unstable();
        packages.dedup_by(|inner, outer| inner.starts_with(*outer));
        packages.into_iter().map(str::to_owned).collect()
    }

    fn uses(&self, _file: &RepoPath, bytes: &[u8], _relays: &Relays) -> Result<FileUses, String> {
        let uses =
            bumpgate_source::syntax::parse_java(bytes, |root, text| walk::uses(self, text, root));
        Ok(FileUses {
            uses: uses.map_err(|error| error.to_string())?,
            ..FileUses::default()
        })
    }
}
