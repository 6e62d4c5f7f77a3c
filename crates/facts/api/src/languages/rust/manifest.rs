//! What a release's `Cargo.toml` says about its library.

use std::collections::BTreeSet;

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::manifests::CargoToml;
use bumpgate_lockfiles::read_text;
use bumpgate_lockfiles::syntax::{Node, toml};

use super::FEATURES;
use crate::{Floor, Kind, Path, Place, Symbol};

pub(super) struct Library {
    /// The name that imports it.
    pub name: String,
    pub root: RepoPath,
    /// There `use` paths start at the crate's root.
    pub is_2015: bool,
    pub features: Symbol,
}

impl Library {
    pub(super) fn read(package: &str, release: &dyn Files) -> Result<Self, String> {
        let path = RepoPath::root().child(CargoToml::NAME);
        let text = read_text(release, &path).map_err(|it| it.to_string())?;
        let text = text.ok_or("the release has no `Cargo.toml`")?;
        let manifest = toml::parse(&path, &text).map_err(|it| it.to_string())?;
        let (about, library) = (&manifest["package"], &manifest["lib"]);
        let root = RepoPath::new(library["path"].as_str().unwrap_or("src/lib.rs"));
        let name = library["name"].as_str().unwrap_or(package);
        let mut features = Symbol::new(Kind::Module, about["version"].as_str().unwrap_or_default());
        list_features(&mut features, &manifest["features"], release, &path);
        Ok(Self {
            name: name.replace('-', "_"),
            root: root.ok_or("the release's library lies outside it")?,
            is_2015: about["edition"].as_str().is_none_or(|it| it == "2015"),
            features,
        })
    }
}

/// Each feature inherits from those that it turns on.
fn list_features(module: &mut Symbol, table: &Node<'_>, release: &dyn Files, path: &RepoPath) {
    let entries = table.entries().flat_map(|(_, it)| it.strings());
    let hidden: BTreeSet<_> = entries.filter_map(|it| it.strip_prefix("dep:")).collect();
    let manifest = CargoToml::read(release, path).ok().flatten();
    for dependency in manifest.iter().flat_map(|it| &it.dependencies) {
        let name = &dependency.key;
        if dependency.optional && !hidden.contains(name.as_str()) {
            let feature = Symbol::new(Kind::Value, &format!("{name} = {{ optional = true }}"));
            let feature = feature.at(path, dependency.declared.location.line);
            module.members.insert(name.clone(), feature);
        }
    }
    for (name, implied) in table.entries() {
        let list: Vec<_> = implied.strings().collect();
        let mut feature = Symbol::new(Kind::Value, &format!("{name} = {list:?}"));
        let names = list.iter().filter_map(|it| it.split('/').next());
        feature.inherits = names.map(|it| Path::module(FEATURES).member(it)).collect();
        let feature = feature.at(path, implied.line);
        module.members.insert(name.to_owned(), feature);
    }
    // Cargo accepts `default` whether or not it is declared.
    let default = module.members.entry("default".into());
    default.or_insert_with(|| Symbol::new(Kind::Value, "default = []"));
}

pub(super) fn floor(files: &dyn Files, directory: &RepoPath) -> Option<Floor> {
    let file = directory.child(CargoToml::NAME);
    let text = read_text(files, &file).ok()??;
    let manifest = toml::parse(&file, &text).ok()?;
    let tables = [&manifest["package"], &manifest["workspace"]["package"]];
    let mut stated = tables.into_iter().map(|it| &it["rust-version"]);
    let (text, line) = stated.find_map(|it| Some((it.as_str()?, Some(it.line))))?;
    Some(Floor {
        runtime: "rust",
        version: Floor::first_version(text)?,
        text: text.to_owned(),
        place: Place { file, line },
    })
}
