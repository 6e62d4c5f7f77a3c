//! The modules of a wheel or a source distribution.

use std::collections::BTreeMap;

use bumpgate_core::{Files, RepoPath};
use rayon::prelude::*;

use super::namespace::{Module, lower};
use super::syntax::{Source, is_identifier, top_of};
use crate::{Kind, Path, Surface, Symbol, Visibility};

/// What lies beside the packages of a source distribution and is not installed.
const NOT_INSTALLED: &[&str] = &[
    "benchmarks",
    "conftest",
    "doc",
    "docs",
    "example",
    "examples",
    "noxfile",
    "scripts",
    "setup",
    "test",
    "tests",
    "tools",
    "versioneer",
];

/// The files that make up one module.
#[derive(Default)]
struct Parts<'r> {
    code: Option<&'r RepoPath>,
    stub: Option<&'r RepoPath>,
    compiled: Option<&'r RepoPath>,
}

pub(super) fn surface(release: &dyn Files) -> Surface {
    let is_wheel = release.paths().iter().any(|file| {
        let top = file.as_str().split_once('/');
        top.is_some_and(|(folder, _)| folder.ends_with(".dist-info"))
    });
    let parts = modules(release, is_wheel);
    let read = |(name, parts): (&String, _)| (name.clone(), module(release, name, parts));
    let mut modules: BTreeMap<_, _> = parts.par_iter().map(read).collect();
    expand_stars(&mut modules);
    let modules = modules.into_iter().map(|(name, it)| (name, it.symbol));
    let mut modules: BTreeMap<_, _> = modules.collect();
    for name in parts.keys() {
        attach(&mut modules, name);
    }

    let is_native = |it: &RepoPath| matches!(it.extension(), Some("c" | "cc" | "cpp" | "rs"));
    let open = if modules.is_empty() {
        Some("the release has no modules of its own, and may get them from another package")
    } else if !is_wheel && release.paths().iter().any(is_native) {
        Some("the release compiles modules when it is installed")
    } else {
        None
    };
    let open = open.map(str::to_owned);
    let mut surface = Surface { modules, open };
    prefer_starred(&mut surface);
    super::forward::resolve(&mut surface);
    surface
}

fn modules(release: &dyn Files, is_wheel: bool) -> BTreeMap<String, Parts<'_>> {
    let root = source_root(release);
    let mut modules = BTreeMap::<_, Parts<'_>>::new();
    for file in release.paths() {
        let installed = match file.as_str().split_once(".data/") {
            Some((_, rest)) if is_wheel => {
                (rest.strip_prefix("purelib/")).or_else(|| rest.strip_prefix("platlib/"))
            }
            _ if is_wheel => Some(file.as_str()),
            _ => file.below(&root),
        };
        // A compiled module has its platform between two dots.
        let Some((stem, ending)) = installed.and_then(|it| it.split_once('.')) else {
            continue;
        };
        let name = stem.trim_end_matches("/__init__").replace('/', ".");
        let is_code = matches!(ending, "py" | "pyi")
            || !ending.contains('/') && matches!(file.extension(), Some("so" | "pyd" | "pyx"));
        if !is_code
            || !name.split('.').all(is_identifier)
            || !is_wheel && NOT_INSTALLED.contains(&top_of(&name))
        {
            continue;
        }
        let parts = modules.entry(name).or_default();
        // A package sorts after the module of the same name, and wins as it does in Python.
        match ending {
            "py" => parts.code = Some(file),
            "pyi" => parts.stub = Some(file),
            _ => parts.compiled = Some(file),
        }
    }
    modules
}

/// The folder of a source distribution that holds its packages.
fn source_root(release: &dyn Files) -> RepoPath {
    let mut folders = ["src", "lib", "python", "Lib"].into_iter();
    let root = folders.find_map(|name| {
        let folder = RepoPath::root().child(name);
        let is_module = |it: &RepoPath| it.extension() == Some("py") && it.below(&folder).is_some();
        let is_package = release.contains(&folder.child("__init__.py"));
        (!is_package && release.paths().iter().any(is_module)).then_some(folder)
    });
    root.unwrap_or_default()
}

fn module(release: &dyn Files, name: &str, parts: &Parts<'_>) -> Module {
    let read = |file: &RepoPath| {
        let bytes = release.read(file).ok().flatten().unwrap_or_default();
        let is_package = file.file_name().starts_with("__init__.");
        bumpgate_source::syntax::parse_python(&bytes, |body, text| {
            lower(body, &Source::new(text, name, is_package), file)
        })
        .unwrap_or_else(|error| opaque(name, format!("`{file}` was not read: {error}")))
    };
    let mut module = match (parts.code.map(read), parts.stub.map(read)) {
        // The code is what runs. Its stub adds the names that it makes in other ways.
        (Some(mut code), Some(stub)) => {
            for (name, member) in stub.symbol.members {
                let is_starred = !code.stars.is_empty() && member.alias.is_none();
                if !is_starred {
                    code.symbol.members.entry(name).or_insert(member);
                }
            }
            code
        }
        (Some(code), None) => code,
        (None, stub) => {
            let reason = "its module is compiled".to_owned();
            let mut module = stub.unwrap_or_else(|| opaque(name, reason.clone()));
            module.symbol.open = Some(reason);
            module
        }
    };
    if let Some(file) = parts.code.or(parts.stub).or(parts.compiled) {
        module.symbol = module.symbol.at(file, None);
    }
    module
}

fn opaque(name: &str, reason: String) -> Module {
    let mut module = Module::new(name);
    module.symbol.open = Some(reason);
    module
}

/// A star import takes the names of `__all__` where that is known, and otherwise every name.
fn expand_stars(modules: &mut BTreeMap<String, Module>) {
    let listed = modules.iter_mut();
    let listed = listed.filter_map(|(name, it)| Some((name.clone(), it.all.take()?)));
    let listed: BTreeMap<_, _> = listed.collect();
    for Module { symbol, stars, .. } in modules.values_mut() {
        for from in stars.drain(..).rev() {
            let Some(names) = listed.get(&from) else {
                symbol.inherits.push(Path::module(from));
                continue;
            };
            for name in names {
                let starred = Symbol::alias(Path::module(&from).member(name));
                let member = symbol.members.entry(name.clone()).or_insert(starred);
                member.visibility = Visibility::Public;
            }
        }
    }
}

/// Makes a module a member of its parent. A parent with no file is a namespace package.
fn attach(modules: &mut BTreeMap<String, Symbol>, mut name: &str) {
    loop {
        let is_internal = |part: &str| part.starts_with('_') || part == "tests";
        let visibility = if name.split('.').any(is_internal) {
            Visibility::Internal
        } else {
            Visibility::Public
        };
        let shared = || "other packages may add to its namespace".to_owned();
        let namespace = |name| opaque(name, shared()).symbol;
        let module = modules.entry(name.to_owned());
        module.or_insert_with(|| namespace(name)).visibility = visibility;
        let Some((parent, last)) = name.rsplit_once('.') else {
            return;
        };
        let module = modules.entry(parent.to_owned());
        let members = &mut module.or_insert_with(|| namespace(parent)).members;
        let member = members.entry(last.to_owned()).or_default();
        // `from . import last` and a lazy loader's table both mean the module itself.
        let means_module = match &member.alias {
            Some(alias) => *alias == Path::module(parent).member(last),
            None => member.kind == Kind::Unknown && member.declaration.is_empty(),
        };
        if means_module {
            member.alias = Some(Path::module(name));
            member.visibility = visibility;
        }
        name = parent;
    }
}

/// A function or class that a star import brings hides the submodule of the same name.
fn prefer_starred(surface: &mut Surface) {
    let hidden = surface.modules.keys().filter_map(|name| {
        let (parent, last) = name.rsplit_once('.')?;
        let package = surface.modules.get(parent)?;
        let starred = package.inherits.iter().map(|it| it.clone().member(last));
        let mut found = starred.filter_map(|it| surface.lookup(&it).found());
        let is_hidden = package.members.get(last)?.alias == Some(Path::module(name))
            && found.any(|it| matches!(it.symbol.kind, Kind::Function | Kind::Type));
        is_hidden.then(|| (parent.to_owned(), last.to_owned()))
    });
    for (parent, last) in hidden.collect::<Vec<_>>() {
        surface
            .modules
            .entry(parent)
            .or_default()
            .members
            .remove(&last);
    }
}
