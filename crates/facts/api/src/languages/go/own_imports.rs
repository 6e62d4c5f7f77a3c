//! Imports of the packages of the project's own modules.

use bumpgate_core::RepoPath;
use bumpgate_lockfiles::go::directives;
use bumpgate_source::syntax::parse_go;

use super::{MANIFEST, syntax};
use crate::{OwnImport, OwnImports};

pub(crate) fn read(
    project: &OwnImports,
    _: &RepoPath,
    text: &str,
) -> Result<Vec<OwnImport>, String> {
    let modules = project.go_modules.get_or_init(|| {
        project.packages(MANIFEST, |path, text| {
            let directives = directives(path, text).ok()?;
            let module = directives.iter().find(|it| it.verb == "module")?;
            Some((*module.words.first()?).to_owned())
        })
    });
    let resolve = |import: syntax::Import| {
        // Backwards, a module comes before one whose path it continues.
        let folder = modules.iter().rev().find_map(|(module, directory)| {
            match import.path.strip_prefix(module.as_str())? {
                "" => Some(directory.clone()),
                rest => directory.join(rest.strip_prefix('/')?),
            }
        })?;
        let mut files = project.files.paths().iter();
        let target = files.find(|it| it.extension() == Some("go") && it.parent() == folder)?;
        Some(OwnImport {
            target: target.clone(),
            line: import.line,
        })
    };
    let found = parse_go(text.as_bytes(), |root, source| {
        let imports = syntax::imports(root, source).into_iter();
        imports.filter_map(resolve).collect()
    });
    found.map_err(|error| error.to_string())
}
