use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};

use super::Pep508;
use crate::syntax::{Node, toml};
use crate::{Declared, Problem, Resolution, read_text};

/// What a `pyproject.toml` or `Pipfile` says about dependencies.
#[derive(Clone, Debug, Default)]
pub struct PyProject {
    pub path: RepoPath,
    pub id: Option<PackageId>,
    pub dependencies: Vec<PyDependency>,
    /// `build-system.requires`, which no lockfile pins.
    pub build_requirements: Vec<Declared>,
    /// Some dependencies are computed by the build backend, so the list is not whole.
    pub dynamic: bool,
    /// The packages whose ranges a tool's override replaces.
    pub overridden: Vec<PackageId>,
    /// uv's workspace members, then its exclusions with a leading `!`.
    pub workspace: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct PyDependency {
    /// Not yet resolved.
    pub declared: Declared,
    /// It has a marker, so it may rightly be absent or locked at a version for another platform.
    pub conditional: bool,
    /// It belongs to an extra.
    pub optional: bool,
}

impl PyProject {
    pub const NAME: &str = "pyproject.toml";

    /// `None` when there is no such file.
    pub fn read(files: &dyn Files, path: &RepoPath) -> Result<Option<Self>, Problem> {
        let Some(text) = read_text(files, path)? else {
            return Ok(None);
        };
        let root = toml::parse(path, &text)?;
        let mut this = Self {
            path: path.clone(),
            ..Self::default()
        };
        if path.file_name() == "Pipfile" {
            let is_category = |key| !matches!(key, "source" | "requires" | "scripts" | "pipenv");
            for (category, table) in root.entries().filter(|it| is_category(it.0)) {
                this.add_table(table, category != "packages");
            }
        } else {
            this.add_standard(&root)?;
            this.add_poetry(&root["tool"]["poetry"]);
        }
        Ok(Some(this))
    }

    pub(super) fn into_declared(self) -> Vec<Declared> {
        let own = self.dependencies.into_iter().map(|it| it.declared);
        own.chain(self.build_requirements).collect()
    }

    fn add_standard(&mut self, root: &Node) -> Result<(), Problem> {
        let (project, uv, pdm) = (&root["project"], &root["tool"]["uv"], &root["tool"]["pdm"]);
        self.id = project["name"].as_str().map(python_id);
        self.dynamic = project["dynamic"]
            .strings()
            .any(|it| it.ends_with("dependencies"));
        let excluded = uv["workspace"]["exclude"]
            .strings()
            .map(|it| format!("!{it}"));
        self.workspace = uv["workspace"]["members"]
            .strings()
            .map(str::to_owned)
            .chain(excluded)
            .collect();
        let replaced = uv["override-dependencies"]
            .strings()
            .chain(uv["exclude-dependencies"].strings());
        let names = pdm["resolution"]["overrides"].entries().map(|it| it.0);
        let overridden = replaced
            .chain(names)
            .chain(pdm["resolution"]["excludes"].strings());
        self.overridden = overridden
            .filter_map(Pep508::parse)
            .map(|it| it.id)
            .collect();

        let mut all = self.list(&project["dependencies"], false)?;
        for (_, extra) in project["optional-dependencies"].entries() {
            let extra = self.list(extra, false)?.into_iter();
            all.extend(extra.map(|it| PyDependency {
                optional: true,
                ..it
            }));
        }
        let groups = root["dependency-groups"]
            .entries()
            .chain(pdm["dev-dependencies"].entries());
        for group in groups.map(|it| it.1).chain([&uv["dev-dependencies"]]) {
            all.extend(self.list(group, true)?);
        }
        self.dependencies = all;
        let build = self.list(&root["build-system"]["requires"], true)?;
        self.build_requirements = build.into_iter().map(|it| it.declared).collect();
        Ok(())
    }

    fn list(&self, list: &Node, dev: bool) -> Result<Vec<PyDependency>, Problem> {
        let lines = list
            .items()
            .iter()
            .filter_map(|it| Some((it.as_str()?, it.line)));
        // PDM also allows editable paths here.
        let named = lines.filter(|(text, _)| !text.starts_with("-e"));
        named
            .map(|(text, line)| {
                let reason = || format!("`{text}` is not a requirement");
                let it = Pep508::parse(text)
                    .ok_or_else(|| Problem::damaged(&self.path, line, reason()))?;
                Ok(PyDependency {
                    declared: self.declare(it.id.clone(), it.range(), line, dev),
                    conditional: it.marker.is_some(),
                    optional: false,
                })
            })
            .collect()
    }

    fn add_poetry(&mut self, poetry: &Node) {
        self.id = self.id.take().or(poetry["name"].as_str().map(python_id));
        self.add_table(&poetry["dependencies"], false);
        self.add_table(&poetry["dev-dependencies"], true);
        for (name, group) in poetry["group"].entries() {
            self.add_table(&group["dependencies"], name != "main");
        }
    }

    /// A table of names, as Poetry and Pipenv write them. A list holds one range per platform.
    fn add_table(&mut self, table: &Node, dev: bool) {
        const CONDITIONS: [&str; 4] = ["markers", "python", "platform", "sys_platform"];
        for (name, node) in table.entries().filter(|it| it.0 != "python") {
            let variants = if node.is_list() {
                node.items()
            } else {
                std::slice::from_ref(node)
            };
            for it in variants {
                let keys = ["version", "rev", "ref", "tag", "branch", "url"];
                let range = it
                    .as_str()
                    .or_else(|| keys.iter().find_map(|&key| it[key].as_str()));
                self.dependencies.push(PyDependency {
                    declared: self.declare(
                        python_id(name.split('[').next().unwrap_or(name)),
                        range.unwrap_or_default(),
                        it.line,
                        dev,
                    ),
                    conditional: CONDITIONS.iter().any(|key| it.get(key).is_some()),
                    optional: it["optional"].is_true(),
                });
            }
        }
    }

    fn declare(&self, id: PackageId, range: &str, line: u32, dev: bool) -> Declared {
        Declared {
            id,
            range: range.to_owned(),
            location: Location::new(self.path.clone(), line),
            dev,
            resolution: Resolution::Elsewhere,
        }
    }
}

pub(crate) fn python_id(name: &str) -> PackageId {
    PackageId::new(Ecosystem::Pypi, name)
}
