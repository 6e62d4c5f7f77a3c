//! Python: wheels and source distributions, and the code that imports them.
//!
//! - `release` finds the modules of an archive. `namespace`, `class`, `function` and `shim` lower
//!   one module, `notice` reads the warnings and errors that announce a change, and `forward`
//!   follows `**kwargs` to a base class.
//! - `project` and `import` decide what an import means, `walk` and `value` follow its names, and
//!   `guard` knows code that is ready for a name to be missing.

mod class;
mod floor;
mod forward;
mod function;
mod guard;
mod import;
mod namespace;
mod notice;
pub(crate) mod own_imports;
mod project;
mod release;
mod shim;
mod syntax;
mod value;
mod walk;

use bumpgate_core::{Files, RepoPath};

use crate::{Floor, Language, Reader, Surface, Update};

pub(super) struct Python;

impl Language for Python {
    fn surface(&self, _package: &str, release: &dyn Files) -> Result<Surface, String> {
        Ok(release::surface(release))
    }

    fn reader<'a>(&self, update: &Update<'a>) -> Box<dyn Reader + 'a> {
        Box::new(project::Project::new(update))
    }

    fn floor(&self, files: &dyn Files, directory: &RepoPath) -> Option<Floor> {
        floor::read(files, directory)
    }
}
