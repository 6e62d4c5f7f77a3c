//! Imports of the project's own types, whose files lie as their packages are named.

use bumpgate_core::RepoPath;
use bumpgate_lockfiles::syntax::Lines;
use bumpgate_source::syntax::{children, parse_java};

use crate::{OwnImport, OwnImports};

pub(crate) fn read(
    project: &OwnImports,
    _: &RepoPath,
    text: &str,
) -> Result<Vec<OwnImport>, String> {
    let found = parse_java(text.as_bytes(), |root, source| {
        let imports = children(root).filter(|it| it.kind() == "import_declaration");
        let lines = Lines::new(source);
        let own = imports.filter_map(|import| {
            let name = children(import).find(|it| it.kind().ends_with("identifier"))?;
            Some(OwnImport {
                target: resolve(project, source.get(name.byte_range())?)?,
                line: lines.at(import.start_byte()),
            })
        });
        own.collect()
    });
    found.map_err(|error| error.to_string())
}

/// `name` is that of a type, a member of one, or a package.
fn resolve(project: &OwnImports, name: &str) -> Option<RepoPath> {
    let name = RepoPath::new(&name.replace('.', "/"))?;
    let sources = project.files.paths().iter();
    let mut sources = sources.filter(|it| it.extension() == Some("java"));
    let ends_in = |path: &RepoPath, end: &str| {
        let start = path.as_str().strip_suffix(end);
        start.is_some_and(|it| it.is_empty() || it.ends_with('/'))
    };
    let of_type = name.ancestors().find_map(|it| {
        let file = format!("{it}.java");
        sources.clone().find(|it| ends_in(it, &file))
    });
    let of_package = || sources.find(|it| ends_in(&it.parent(), name.as_str()));
    of_type.or_else(of_package).cloned()
}
