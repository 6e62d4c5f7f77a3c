use std::collections::BTreeSet;

use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};

use super::workspace_members;
use crate::syntax::{Node, toml};
use crate::{Declared, Problem, Resolution, read_text};

/// What a `Cargo.toml` says about dependencies.
#[derive(Clone, Debug)]
pub struct CargoToml {
    pub path: RepoPath,
    /// `None` for a workspace root with no package of its own.
    pub name: Option<String>,
    /// `None` when it is inherited or left out.
    pub version: Option<String>,
    pub dependencies: Vec<CargoDependency>,
    /// `[workspace.dependencies]`.
    shared: Vec<CargoDependency>,
    /// `[workspace]`'s members, then its exclusions with a leading `!`.
    patterns: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct CargoDependency {
    /// Under the crate's real name, and not yet resolved.
    pub declared: Declared,
    /// The manifest of a path dependency, if that lies in the repository.
    pub local: Option<RepoPath>,
    /// The name that it is listed under.
    pub key: String,
    pub optional: bool,
    pub default_features: bool,
    /// The features that the entry turns on.
    pub features: Vec<(String, Location)>,
    inherited: bool,
}

impl CargoToml {
    pub const NAME: &str = "Cargo.toml";

    /// `None` when there is no such file.
    pub fn read(files: &dyn Files, path: &RepoPath) -> Result<Option<Self>, Problem> {
        const TABLES: [&str; 5] = [
            "dependencies",
            "build-dependencies",
            "build_dependencies",
            "dev-dependencies",
            "dev_dependencies",
        ];
        let Some(text) = read_text(files, path)? else {
            return Ok(None);
        };
        let root = toml::parse(path, &text)?;
        let mut dependencies = Vec::new();
        for scope in std::iter::once(&root).chain(root["target"].entries().map(|it| it.1)) {
            for key in TABLES {
                dependencies.extend(table(path, &scope[key], key.starts_with("dev")));
            }
        }
        let workspace = &root["workspace"];
        let excluded = workspace["exclude"].strings().map(|it| format!("!{it}"));
        let members = workspace["members"].strings().map(str::to_owned);
        Ok(Some(Self {
            path: path.clone(),
            name: root["package"]["name"].as_str().map(str::to_owned),
            version: root["package"]["version"].as_str().map(str::to_owned),
            dependencies,
            shared: table(path, &workspace["dependencies"], false).collect(),
            patterns: members.chain(excluded).collect(),
        }))
    }

    /// Like [`Self::read`], with what it inherits from the nearest workspace above it.
    pub fn read_member(files: &dyn Files, path: &RepoPath) -> Result<Option<Self>, Problem> {
        let Some(mut member) = Self::read(files, path)? else {
            return Ok(None);
        };
        if member.dependencies.iter().any(|it| it.inherited) {
            for directory in path.parent().ancestors() {
                let root = Self::read(files, &directory.child(Self::NAME))?;
                if let Some(root) = root.filter(|it| !it.shared.is_empty()) {
                    member.inherit(&root.shared);
                    break;
                }
            }
        }
        Ok(Some(member))
    }

    /// The manifest in `directory`, its listed members, and then what they reach by path, with
    /// inherited dependencies filled in. Each comes with whether it is surely a member.
    pub fn read_workspace(
        files: &dyn Files,
        directory: &RepoPath,
        problems: &mut Vec<Problem>,
    ) -> Vec<(Self, bool)> {
        let mut read = |path: &RepoPath| Problem::set_aside(Self::read(files, path), problems);
        let Some(root) = read(&directory.child(Self::NAME)) else {
            return Vec::new();
        };
        let members = workspace_members(files, directory, &root.patterns, Self::NAME);
        let mut seen: BTreeSet<_> = members.iter().chain([&root.path]).cloned().collect();
        let shared = root.shared.clone();
        let listed = std::iter::once(root).chain(members.iter().filter_map(&mut read));
        let mut manifests: Vec<_> = listed.map(|manifest| (manifest, true)).collect();
        let mut next = 0;
        while let Some((manifest, _)) = manifests.get_mut(next) {
            manifest.inherit(&shared);
            let local = manifest
                .dependencies
                .iter()
                .filter_map(|it| it.local.clone());
            let unseen: Vec<_> = local.filter(|path| seen.insert(path.clone())).collect();
            manifests.extend(unseen.iter().filter_map(&mut read).map(|it| (it, false)));
            next += 1;
        }
        manifests
    }

    /// Everything that this one file gives a range for.
    pub(super) fn into_declared(self) -> Vec<Declared> {
        let own = self.dependencies.into_iter().chain(self.shared);
        own.filter(|it| it.local.is_none())
            .map(|it| it.declared)
            .collect()
    }

    fn inherit(&mut self, shared: &[CargoDependency]) {
        for dependency in self.dependencies.iter_mut().filter(|it| it.inherited) {
            if let Some(source) = shared.iter().find(|it| it.key == dependency.key) {
                let own = std::mem::replace(dependency, source.clone());
                dependency.declared.dev = own.declared.dev;
                dependency.optional = own.optional;
                dependency.features.extend(own.features);
            }
        }
    }
}

fn table(path: &RepoPath, table: &Node, dev: bool) -> impl Iterator<Item = CargoDependency> {
    table.entries().map(move |(key, node)| {
        let range = node.as_str().or(node["version"].as_str());
        let directory = node["path"].as_str().and_then(|it| path.parent().join(it));
        let defaults = ["default-features", "default_features"].map(|key| &node[key]);
        let features = node["features"].items().iter().filter_map(|it| {
            Some((
                it.as_str()?.to_owned(),
                Location::new(path.clone(), it.line),
            ))
        });
        CargoDependency {
            declared: Declared {
                id: PackageId::new(Ecosystem::Cargo, node["package"].as_str().unwrap_or(key)),
                range: range.unwrap_or_default().to_owned(),
                location: Location::new(path.clone(), node.line),
                dev,
                resolution: Resolution::Elsewhere,
            },
            local: directory.map(|it| it.child(CargoToml::NAME)),
            key: key.to_owned(),
            optional: node["optional"].is_true(),
            default_features: defaults.iter().all(|it| it.is_null() || it.is_true()),
            features: features.collect(),
            inherited: node["workspace"].is_true(),
        }
    })
}
