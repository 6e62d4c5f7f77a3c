use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};

use super::{Catalogs, workspace_members};
use crate::syntax::{Node, json};
use crate::{Declared, Lockfile, Problem, Resolution, read_text};

/// What a `package.json` says about dependencies.
#[derive(Clone, Debug)]
pub struct PackageJson {
    pub path: RepoPath,
    pub name: Option<String>,
    pub version: Option<String>,
    /// From all four tables. A name can stand in several.
    pub dependencies: Vec<NpmDependency>,
    /// The patterns of `workspaces`, in its list or its object form.
    pub workspaces: Vec<String>,
    /// The names under `overrides`, `resolutions` and `pnpm.overrides`.
    pub overridden: Vec<String>,
    /// bun keeps these here.
    catalogs: Catalogs,
    /// Each selector under `resolutions`, with the range that it forces.
    pub resolutions: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct NpmDependency {
    pub name: String,
    pub range: String,
    pub table: NpmTable,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NpmTable {
    Production,
    Development,
    Optional,
    Peer,
}

impl NpmTable {
    pub const ALL: [Self; 4] = [
        Self::Production,
        Self::Development,
        Self::Optional,
        Self::Peer,
    ];

    pub fn key(self) -> &'static str {
        match self {
            Self::Production => "dependencies",
            Self::Development => "devDependencies",
            Self::Optional => "optionalDependencies",
            Self::Peer => "peerDependencies",
        }
    }
}

impl PackageJson {
    pub const NAME: &str = "package.json";

    /// `None` when there is no such file.
    pub fn read(files: &dyn Files, path: &RepoPath) -> Result<Option<Self>, Problem> {
        let Some(text) = read_text(files, path)? else {
            return Ok(None);
        };
        let root = json::parse(path, &text)?;
        if !root.is_table() {
            return Err(Problem::damaged(path, 1, "the file is not a JSON object"));
        }
        let workspaces = root["workspaces"]
            .get("packages")
            .unwrap_or(&root["workspaces"]);
        let has_catalogs = root.get("catalog").or(root.get("catalogs")).is_some();
        let overrides = [
            &root["overrides"],
            &root["resolutions"],
            &root["pnpm"]["overrides"],
        ];
        let selectors = overrides.into_iter().flat_map(Node::entries);
        Ok(Some(Self {
            path: path.clone(),
            name: root["name"].as_str().map(str::to_owned),
            version: root["version"].as_str().map(str::to_owned),
            dependencies: NpmTable::ALL
                .into_iter()
                .flat_map(|it| table(&root, it))
                .collect(),
            catalogs: Catalogs::of(if has_catalogs {
                &root
            } else {
                &root["workspaces"]
            }),
            workspaces: workspaces.strings().map(str::to_owned).collect(),
            resolutions: root["resolutions"]
                .entries()
                .filter_map(|(key, range)| Some((key.to_owned(), range.as_str()?.to_owned())))
                .collect(),
            overridden: selectors
                .map(|(key, _)| overridden_name(key).to_owned())
                .collect(),
        }))
    }

    /// The manifest in `directory`, then those of its workspace members. One that cannot be
    /// read is left out, and added to `problems`.
    pub fn read_workspace(
        files: &dyn Files,
        directory: &RepoPath,
        problems: &mut Vec<Problem>,
    ) -> Vec<Self> {
        let mut read = |path: &RepoPath| Problem::set_aside(Self::read(files, path), problems);
        let Some(root) = read(&directory.child(Self::NAME)) else {
            return Vec::new();
        };
        let members = workspace_members(files, directory, &root.workspaces, Self::NAME);
        std::iter::once(root)
            .chain(members.iter().filter_map(read))
            .collect()
    }

    /// The dependencies that get installed: a peer yields to the same name in another table.
    pub fn installed(&self) -> impl Iterator<Item = &NpmDependency> {
        let is_peer = |dependency: &NpmDependency| dependency.table == NpmTable::Peer;
        self.dependencies.iter().filter(move |it| {
            let mut others = self.dependencies.iter();
            !is_peer(it) || !others.any(|other| !is_peer(other) && other.name == it.name)
        })
    }

    /// Declares each dependency in a lockfile that is laid out as `node_modules` is. `find`
    /// looks a name up from this manifest's directory; `root` is the workspace's manifest.
    pub(crate) fn declare_in(
        &self,
        lockfile: &mut Lockfile,
        root: &Self,
        find: impl Fn(&str) -> Resolution,
    ) {
        lockfile.manifests.push(self.path.clone());
        for dependency in self.installed() {
            let NpmDependency {
                name, range, table, ..
            } = dependency;
            let resolution = match find(name) {
                Resolution::Locked(index)
                    if *table == NpmTable::Peer || root.overridden.contains(name) =>
                {
                    Resolution::Trusted(index)
                }
                Resolution::Missing if matches!(table, NpmTable::Peer | NpmTable::Optional) => {
                    Resolution::Elsewhere
                }
                found => found,
            };
            let range = root.catalogs.range(name, range).unwrap_or(range).to_owned();
            lockfile.declared.push(Declared {
                range,
                ..self.declare(dependency, resolution)
            });
        }
    }

    pub(super) fn into_declared(self) -> Vec<Declared> {
        let declare = |it| self.declare(it, Resolution::Elsewhere);
        self.dependencies.iter().map(declare).collect()
    }

    pub fn declare(&self, dependency: &NpmDependency, resolution: Resolution) -> Declared {
        Declared {
            id: PackageId::new(Ecosystem::Npm, &dependency.name),
            range: dependency.range.clone(),
            location: Location::new(self.path.clone(), dependency.line),
            dev: dependency.table == NpmTable::Development,
            resolution,
        }
    }
}

fn table(root: &Node, table: NpmTable) -> Vec<NpmDependency> {
    let mut dependencies: Vec<NpmDependency> = Vec::new();
    let mut seen = foldhash::HashSet::default();
    // The last of a repeated key counts.
    for (name, node) in root[table.key()].entries().rev() {
        if seen.insert(name) {
            dependencies.push(NpmDependency {
                name: name.to_owned(),
                range: node.as_str().unwrap_or_default().to_owned(),
                table,
                line: node.line,
            });
        }
    }
    dependencies.reverse();
    dependencies
}

/// The package that a selector such as `a@^1`, `a>b`, or `**/@scope/b` ends in.
pub(crate) fn overridden_name(selector: &str) -> &str {
    let starts_name = |rest: &str| rest.starts_with(|c: char| c == '@' || c.is_alphabetic());
    let child = selector.rsplit_once('>').filter(|it| starts_name(it.1));
    let path = child.map_or(selector, |it| it.1);
    let start = match path.rsplit_once('/') {
        Some((parent, _)) => match parent.rsplit('/').next() {
            Some(scope) if scope.starts_with('@') => parent.len() - scope.len(),
            _ => parent.len() + 1,
        },
        None => 0,
    };
    let name = &path[start..];
    let range = name.match_indices('@').find(|it| it.0 > 0);
    range.map_or(name, |(at, _)| &name[..at])
}
