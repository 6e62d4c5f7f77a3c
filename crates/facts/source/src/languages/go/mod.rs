//! Go, parsed by tree-sitter.

mod capabilities;
mod lower;

use bumpgate_core::{Files, RepoPath};

pub(super) use self::capabilities::CAPABILITIES;
use crate::model::Program;
use crate::{ParseError, stack};

pub(super) fn lower(source: &str) -> Result<Program, ParseError> {
    stack::parsing(stack::WALK_BYTES, || {
        let tree = super::tree::parse(&tree_sitter_go::LANGUAGE.into(), source)?;
        lower::file(tree.root_node(), source)
    })
}

/// Any one file of the package; the others are its siblings.
pub(super) fn resolve(files: &dyn Files, import: &str) -> Option<RepoPath> {
    let manifest = files.read(&RepoPath::new("go.mod")?).ok()??;
    let mut lines = str::from_utf8(&manifest).ok()?.lines();
    let module = lines.find_map(|line| line.strip_prefix("module"))?;
    let module = module.split_whitespace().next()?.trim_matches('"');
    let folder = RepoPath::new(import.strip_prefix(module)?.trim_start_matches('/'))?;
    package(files, &folder).next().cloned()
}

pub(super) fn package<'f>(
    files: &'f dyn Files,
    folder: &RepoPath,
) -> impl Iterator<Item = &'f RepoPath> {
    let paths = files.paths();
    let below = paths[paths.partition_point(|path| path < folder)..].iter();
    let below = below.take_while(|path| path.as_str().starts_with(folder.as_str()));
    below.filter(|path| {
        path.extension() == Some("go")
            && !path.as_str().ends_with("_test.go")
            && path.below(folder) == Some(path.file_name())
    })
}

/// What a Go package is usually called: the last part of its path that is no major version.
pub fn go_package_name(import: &str) -> &str {
    let is_major = |it: &str| {
        it.strip_prefix('v')
            .is_some_and(|it| it.parse::<u32>().is_ok())
    };
    import
        .rsplit('/')
        .find(|it| !is_major(it))
        .unwrap_or(import)
}
