use std::collections::BTreeSet;

use bumpgate_core::{Ecosystem, Files, RepoPath};
use bumpgate_source::Library;
use rayon::prelude::*;

use super::reach;

/// Those of `dependencies`, spelt as the registry spells them, that the code of `release` imports.
///
/// It is apart from [`super::compare`] because it reads unchanged files too: ask only when it
/// matters. A Python distribution is taken to provide the module that its name suggests, and a
/// Maven artifact the packages of its group.
pub fn imported<'a>(
    ecosystem: Ecosystem,
    release: &dyn Files,
    dependencies: &[&'a str],
) -> BTreeSet<&'a str> {
    let library = Library::default();
    let prefixes: Vec<_> = dependencies
        .iter()
        .map(|it| (*it, module_of(ecosystem, it)))
        .collect();
    let imports_of = |path: &RepoPath| {
        let bytes = release.read(path).ok()??;
        let language = reach::language(path, &bytes).filter(|_| !reach::is_aside(path))?;
        library.imports(language, &bytes).ok()
    };
    let provider = |module: String| {
        let module = module.to_lowercase();
        let provides = move |prefix: &str| {
            let rest = module.strip_prefix(prefix);
            rest.is_some_and(|rest| {
                rest.is_empty()
                    || rest.starts_with('/')
                    || ecosystem == Ecosystem::Pypi && rest.starts_with('.')
            })
        };
        prefixes
            .iter()
            .filter(move |(_, prefix)| provides(prefix))
            .map(|(name, _)| *name)
    };
    let modules = release.paths().par_iter().filter_map(imports_of).flatten();
    modules.flat_map_iter(provider).collect()
}

fn module_of(ecosystem: Ecosystem, dependency: &str) -> String {
    let name = dependency.to_lowercase();
    match ecosystem {
        Ecosystem::Pypi => name.trim_start_matches("python-").replace('-', "_"),
        Ecosystem::Cargo => name.replace('-', "_"),
        Ecosystem::Maven => name.split(':').next().unwrap_or_default().replace('.', "/"),
        _ => name,
    }
}
