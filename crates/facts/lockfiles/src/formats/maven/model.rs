//! A POM together with its parents and BOMs: inheritance, properties and managed versions.

use std::rc::Rc;

use bumpgate_core::RepoPath;

use super::pom::{Artifact, Pom, Repository};
use crate::Problem;
use crate::syntax::{Node, xml};

const MAX_PARENTS: usize = 32;
const MAX_BOMS: usize = 256;
const MAX_PROFILES: usize = 256;
/// Past either limit a value keeps its placeholder, and so a version stays unknown.
const MAX_SUBSTITUTIONS: usize = 32;
const MAX_VALUE_BYTES: usize = 1024;

type Section = Node<'static>;

pub(super) struct Model {
    /// The POM, then each of its parents that is in the repository.
    lineage: Vec<Rc<Pom>>,
    /// The imported BOMs that are in the repository, in the order in which Maven asks them.
    boms: Vec<Model>,
}

/// One place where a POM names an artifact.
pub(super) struct Use {
    pub(super) artifact: Artifact,
    pub(super) role: Role,
    pub(super) dev: bool,
    pub(super) system_path: Option<String>,
    pub(super) line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Needed,
    /// Only its version is set, for whatever may need it.
    Managed,
}

impl Model {
    pub(super) fn new(pom: Rc<Pom>, repository: &mut Repository) -> Result<Self, Problem> {
        let mut model = Self::without_boms(pom, repository)?;
        let mut pending = model.view(None).imports();
        pending.reverse();
        while let Some(import) = pending.pop() {
            let Some(pom) = model.find_module(&import, repository) else {
                continue;
            };
            if model.boms.len() < MAX_BOMS && model.boms.iter().all(|it| it.pom().path != pom.path)
            {
                let bom = Self::without_boms(pom, repository)?;
                pending.extend(bom.view(None).imports().into_iter().rev());
                model.boms.push(bom);
            }
        }
        Ok(model)
    }

    fn without_boms(mut pom: Rc<Pom>, repository: &mut Repository) -> Result<Self, Problem> {
        let mut lineage = Vec::new();
        loop {
            if let Some(profile) = pom.profiles().nth(MAX_PROFILES) {
                let reason = format!("the POM has more than the limit of {MAX_PROFILES} profiles");
                return Err(Problem::damaged(&pom.path, profile.line, reason));
            }
            if lineage.len() > MAX_PARENTS {
                let reason =
                    format!("the parents form a cycle, or pass the limit of {MAX_PARENTS}");
                return Err(Problem::damaged(&pom.path, pom.root["parent"].line, reason));
            }
            let parent = repository.parent_of(&pom)?;
            lineage.push(pom);
            match parent {
                Some(parent) => pom = parent,
                None => {
                    return Ok(Self {
                        lineage,
                        boms: Vec::new(),
                    });
                }
            }
        }
    }

    pub(super) fn pom(&self) -> &Pom {
        &self.lineage[0]
    }

    /// The parent as it reads without this POM. It keeps the BOMs, to compare like with like.
    pub(super) fn parent(&self) -> Option<Self> {
        let copy = |bom: &Self| Self {
            lineage: bom.lineage.clone(),
            boms: Vec::new(),
        };
        (self.lineage.len() > 1).then(|| Self {
            lineage: self.lineage[1..].to_vec(),
            boms: self.boms.iter().map(copy).collect(),
        })
    }

    pub(super) fn has_outside_parent(&self) -> bool {
        self.lineage
            .last()
            .is_some_and(|top| top.root.get("parent").is_some())
    }

    pub(super) fn other_files(&self) -> Vec<RepoPath> {
        let poms = self
            .lineage
            .iter()
            .chain(self.boms.iter().flat_map(|bom| &bom.lineage));
        let mut paths: Vec<_> = poms
            .map(|pom| pom.path.clone())
            .filter(|it| *it != self.pom().path)
            .collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// Its own profiles, and those of its parents that could change a version.
    pub(super) fn profiles(&self) -> impl Iterator<Item = &Section> {
        let sets_versions =
            |it: &&Section| it["properties"].is_table() || it["dependencyManagement"].is_table();
        let inherited = self.lineage[1..].iter().flat_map(|pom| pom.profiles());
        self.pom().profiles().chain(inherited.filter(sets_versions))
    }

    /// The search reads other POMs, so it is only made for what looks like the project's own.
    pub(super) fn find_module(
        &self,
        artifact: &Artifact,
        repository: &mut Repository,
    ) -> Option<Rc<Pom>> {
        let own = self.view(None).coordinates();
        let is_plausible = artifact.group == own.group
            || artifact.version == own.version
            || artifact.version.ends_with("-SNAPSHOT");
        let module = is_plausible.then(|| repository.module(artifact))??;
        let built = Self::without_boms(module.clone(), repository)
            .ok()?
            .view(None)
            .coordinates();
        (built.group == artifact.group
            && (artifact.version.is_empty() || built.version == artifact.version))
            .then_some(module)
    }

    /// The model with its default profiles active, and one other.
    pub(super) fn view<'a>(&'a self, chosen: Option<&'a Section>) -> View<'a> {
        let is_active = |it: &&Section| {
            it["activation"]["activeByDefault"].as_str() == Some("true")
                || chosen.is_some_and(|chosen| std::ptr::eq(*it, chosen))
        };
        let mut sections = Vec::new();
        for (level, pom) in self.lineage.iter().enumerate() {
            let mut active: Vec<_> = std::iter::once(&pom.root)
                .chain(pom.profiles().filter(is_active))
                .collect();
            active.sort_by_key(|it| chosen.is_some_and(|chosen| std::ptr::eq(*it, chosen)));
            sections.extend(active.into_iter().rev().map(|section| (level, section)));
        }
        View {
            model: self,
            sections,
        }
    }
}

pub(super) struct View<'a> {
    model: &'a Model,
    /// Projects and active profiles with their place in the lineage. The first wins.
    sections: Vec<(usize, &'a Section)>,
}

impl<'a> View<'a> {
    pub(super) fn coordinates(&self) -> Artifact {
        let [group, id, version] = [
            "${project.groupId}",
            "${project.artifactId}",
            "${project.version}",
        ]
        .map(|it| self.expand(it));
        Artifact { group, id, version }
    }

    pub(super) fn own_uses(&self) -> Vec<Use> {
        let outside_parent = self
            .model
            .pom()
            .root
            .get("parent")
            .filter(|_| self.model.lineage.len() == 1);
        let parent = outside_parent.map(|parent| self.named(parent, Role::Needed, false));
        parent
            .into_iter()
            .chain(self.uses(|level| level == 0))
            .collect()
    }

    pub(super) fn uses_from(&self, first_level: usize) -> Vec<Use> {
        self.uses(|level| level >= first_level)
    }

    fn uses(&self, wanted: impl Fn(usize) -> bool) -> Vec<Use> {
        let mut uses = Vec::new();
        for (_, section) in self.sections.iter().rev().filter(|it| wanted(it.0)) {
            uses.extend(dependencies(section).map(|node| self.dependency(node)));
            for node in dependencies(&section["dependencyManagement"]) {
                let scope = self.text(node, "scope");
                let role = if scope == "import" {
                    Role::Needed
                } else {
                    Role::Managed
                };
                uses.extend(
                    node.get("version")
                        .map(|_| self.named(node, role, scope == "test")),
                );
            }
            for part in ["build", "reporting"] {
                self.add_tools(part, &section[part], &mut uses);
            }
        }
        uses
    }

    /// Plugins, their dependencies, extensions, and artifacts in a plugin's configuration.
    /// One without a version is managed where it is listed with one, or is Maven's own choice.
    fn add_tools(&self, element: &str, node: &Node, uses: &mut Vec<Use>) {
        if node.get("artifactId").is_some() && node.get("version").is_some() {
            let mut tool = self.named(node, Role::Needed, true);
            if element == "plugin" && tool.artifact.group.is_empty() {
                tool.artifact.group = "org.apache.maven.plugins".into();
            }
            // Some plugins compare the project with an earlier release of itself.
            let is_itself = self.model.pom().root["artifactId"].as_str() == Some(&tool.artifact.id)
                && element != "plugin";
            uses.extend(Some(tool).filter(|it| !it.artifact.group.is_empty() && !is_itself));
        }
        for (element, child) in node.entries() {
            self.add_tools(element, child, uses);
        }
    }

    fn dependency(&self, node: &Node) -> Use {
        let mut used = self.named(node, Role::Needed, false);
        let mut scope = self.text(node, "scope");
        let key = self.management_key(node);
        let in_boms = || {
            self.model
                .boms
                .iter()
                .find_map(|bom| bom.view(None).managed(&key))
        };
        if let Some((version, managed_scope)) = self.managed(&key).or_else(in_boms) {
            if used.artifact.version.is_empty() {
                used.artifact.version = version;
            }
            if scope.is_empty() {
                scope = managed_scope;
            }
        }
        used.dev = scope == "test";
        used.system_path = (scope == "system").then(|| self.text(node, "systemPath"));
        used
    }

    /// The version and scope that `dependencyManagement` gives a dependency.
    fn managed(&self, key: &[String; 4]) -> Option<(String, String)> {
        let could_be = |node: &&Node| {
            node["artifactId"]
                .as_str()
                .is_some_and(|it| it == key[1] || it.contains('$'))
        };
        let entries = self.management().filter(could_be);
        let entries: Vec<_> = entries
            .filter(|node| self.management_key(node) == *key)
            .collect();
        let field = |name| {
            entries
                .iter()
                .map(|node| self.text(node, name))
                .find(|it| !it.is_empty())
                .unwrap_or_default()
        };
        (!entries.is_empty()).then(|| (field("version"), field("scope")))
    }

    fn management(&self) -> impl Iterator<Item = &'a Section> {
        self.sections
            .iter()
            .flat_map(|(_, section)| dependencies(&section["dependencyManagement"]))
    }

    fn management_key(&self, node: &Node) -> [String; 4] {
        let mut key =
            ["groupId", "artifactId", "type", "classifier"].map(|part| self.text(node, part));
        if key[2].is_empty() {
            key[2] = "jar".into();
        }
        key
    }

    fn imports(&self) -> Vec<Artifact> {
        let imports = self
            .management()
            .filter(|node| node["scope"].as_str() == Some("import"));
        imports
            .map(|node| self.named(node, Role::Needed, false).artifact)
            .collect()
    }

    fn named(&self, node: &Node, role: Role, dev: bool) -> Use {
        let [group, id, version] =
            ["groupId", "artifactId", "version"].map(|part| self.text(node, part));
        let line = node.get("version").unwrap_or(node).line;
        Use {
            artifact: Artifact { group, id, version },
            role,
            dev,
            system_path: None,
            line,
        }
    }

    fn text(&self, node: &Node, key: &str) -> String {
        self.expand(node[key].as_str().unwrap_or_default())
    }

    /// Replaces each `${name}` that has a value.
    fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..MAX_SUBSTITUTIONS {
            let placeholder = text
                .split_once("${")
                .and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
            let expanded = placeholder.and_then(|(before, (name, after))| {
                Some([before, self.property(name)?, after].concat())
            });
            match expanded {
                Some(expanded) if expanded.len() <= MAX_VALUE_BYTES => text = expanded,
                _ => break,
            }
        }
        text
    }

    fn property(&self, name: &str) -> Option<&'a str> {
        let of_project = |field: &str| match field {
            "groupId" | "version" => self
                .model
                .lineage
                .iter()
                .find_map(|pom| pom.inherited(field)),
            _ => field
                .split('.')
                .fold(&self.model.pom().root, |node, part| &node[part])
                .as_str(),
        };
        let prefixed = name.strip_prefix("project.").or(name.strip_prefix("pom."));
        let declared = || {
            self.sections
                .iter()
                .find_map(|(_, section)| section["properties"][name].as_str())
        };
        prefixed
            .and_then(of_project)
            .or_else(declared)
            .or_else(|| of_project(name))
    }
}

fn dependencies<'n, 'a>(section: &'n Node<'a>) -> impl Iterator<Item = &'n Node<'a>> {
    xml::children(&section["dependencies"], "dependency")
}
