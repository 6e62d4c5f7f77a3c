//! The API of an npm package: each entry point, and each file that those lead to.

mod commonjs;
mod declarations;
mod entries;
mod file;
mod functions;
mod mutations;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Files, RepoPath};
use rayon::prelude::*;

use self::entries::{Entry, Package};
use self::file::{AMBIENT, IMPORTED};
use super::{Loader, REQUIRED, TYPES_SCOPE};
use crate::{Format, Kind, Language, Path, Surface, Symbol, Visibility};

pub(super) fn surface(name: &str, release: &dyn Files) -> Result<Surface, String> {
    let root = RepoPath::root();
    let own = Package::at(release, &root).ok_or("its package.json cannot be read")?;
    let (mut entries, specifier) = match name.strip_prefix(TYPES_SCOPE) {
        Some(typed) if typed.contains("__") => {
            (Vec::new(), format!("@{}", typed.replace("__", "/")))
        }
        Some(typed) => (Vec::new(), typed.to_owned()),
        None => (own.code(name), name.to_owned()),
    };
    entries.extend(own.types(&specifier));
    // TypeScript reads `@types` only for a package that has no declarations of its own.
    if !entries
        .iter()
        .any(|it| it.face.types && it.specifier == specifier)
        && let Some(types) = super::JavaScript.declarations_package(name)
        && let Some(types) = root.join(&types).and_then(|it| Package::at(release, &it))
    {
        entries.extend(types.types(&specifier));
    }

    let mut modules = lower_all(release, entries.iter().map(|it| it.file.clone()).collect());
    let mut public = BTreeMap::new();
    for (key, module) in &modules {
        let Some(specifier) = key.strip_prefix(AMBIENT) else {
            continue;
        };
        for loader in [Loader::Require, Loader::Import] {
            let face = Symbol {
                place: module.place.clone(),
                ..Symbol::alias(loaded(key, loader))
            };
            public.insert(loader.types().module(specifier).module, face);
        }
    }
    for entry in &entries {
        let key = entry.face.module(&entry.specifier).module;
        public
            .entry(key)
            .or_insert_with(|| entry_point(entry, &modules));
    }
    modules.append(&mut public);
    Ok(Surface {
        modules,
        open: None,
    })
}

fn loaded(module: &str, loader: Loader) -> Path {
    Path::module(module).member(match loader {
        Loader::Require => REQUIRED,
        Loader::Import => IMPORTED,
    })
}

fn entry_point(entry: &Entry, modules: &BTreeMap<String, Symbol>) -> Symbol {
    let key = file::key(&entry.file);
    let is_es_module = modules
        .get(&key)
        .is_some_and(|it| it.format == Format::EsModule);
    Symbol {
        format: match (
            entry.face == Loader::Require.code(),
            entry.import_only,
            is_es_module,
        ) {
            (true, true, _) => Format::ImportOnly,
            (true, _, true) => Format::EsModule,
            _ => Format::Any,
        },
        visibility: if entry.advertised {
            Visibility::Public
        } else {
            Visibility::Internal
        },
        ..Symbol::alias(loaded(&key, entry.face.loader)).at(&entry.file, None)
    }
}

fn lower_all(release: &dyn Files, mut wanted: BTreeSet<RepoPath>) -> BTreeMap<String, Symbol> {
    let mut modules = BTreeMap::<String, Symbol>::new();
    let (mut seen, mut augmented) = (wanted.clone(), BTreeSet::new());
    while !wanted.is_empty() {
        let round: Vec<_> = wanted
            .par_iter()
            .map(|it| file::lower(release, it))
            .collect();
        wanted.clear();
        for lowered in round {
            wanted.extend(
                lowered
                    .imports
                    .into_iter()
                    .filter(|it| seen.insert(it.clone())),
            );
            augmented.extend(lowered.augmented);
            for (key, module) in lowered.modules {
                match modules.get_mut(&key) {
                    Some(earlier) => declarations::merge(earlier, module),
                    None => drop(modules.insert(key, module)),
                }
            }
        }
    }
    for module in modules.values_mut().filter(|_| !augmented.is_empty()) {
        open_augmented(module, &augmented);
    }
    modules
}

fn open_augmented(parent: &mut Symbol, names: &BTreeSet<String>) {
    for (name, member) in &mut parent.members {
        if member.kind == Kind::Type && names.contains(name) {
            member.open = Some("other files add to its type".into());
        }
        open_augmented(member, names);
    }
}
