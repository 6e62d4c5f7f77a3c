//! One POM as it is written, and the search for others in the same repository.

use std::rc::Rc;

use bumpgate_core::{Files, RepoPath};
use foldhash::HashMap;

use crate::syntax::{Node, xml};
use crate::{Problem, read_text};

pub(super) const NAME: &str = "pom.xml";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Artifact {
    pub(super) group: String,
    pub(super) id: String,
    /// Empty when nothing gives one.
    pub(super) version: String,
}

impl Artifact {
    pub(super) fn written_in(node: &Node) -> Self {
        let text = |key| node[key].as_str().unwrap_or_default().to_owned();
        Self {
            group: text("groupId"),
            id: text("artifactId"),
            version: text("version"),
        }
    }

    pub(super) fn name(&self) -> String {
        format!("{}:{}", self.group, self.id)
    }
}

pub(super) struct Pom {
    pub(super) path: RepoPath,
    pub(super) root: Node<'static>,
}

impl Pom {
    pub(super) fn parse(path: &RepoPath, text: &str) -> Result<Self, Problem> {
        let root = xml::parse(path, text, "project")?;
        let version = &root["modelVersion"];
        if version.as_str().is_some_and(|it| !it.starts_with("4.")) {
            return Err(Problem::unknown_version(
                path,
                version.line,
                version.as_str(),
                "4",
            ));
        }
        Ok(Self {
            path: path.clone(),
            root,
        })
    }

    /// Its own `groupId` or `version`, or else its parent's.
    pub(super) fn inherited(&self, key: &str) -> Option<&str> {
        self.root[key]
            .as_str()
            .or(self.root["parent"][key].as_str())
    }

    /// A part with a placeholder, such as `${revision}`, is taken to agree.
    fn builds(&self, wanted: &Artifact) -> bool {
        let agrees = |key, wanted: &str| {
            let own = self.inherited(key).unwrap_or_default();
            own == wanted || own.is_empty() || own.contains('$') || wanted.is_empty()
        };
        self.root["artifactId"].as_str() == Some(&wanted.id)
            && agrees("groupId", &wanted.group)
            && agrees("version", &wanted.version)
    }

    pub(super) fn profiles(&self) -> impl Iterator<Item = &Node<'static>> {
        xml::children(&self.root["profiles"], "profile")
    }

    fn aggregates(&self, module: &RepoPath) -> bool {
        let sections = std::iter::once(&self.root).chain(self.profiles());
        let mut listed =
            sections.flat_map(|it| it["modules"].entries().chain(it["subprojects"].entries()));
        listed.any(|(_, entry)| {
            entry.as_str().and_then(|it| self.beside(it)).as_ref() == Some(module)
        })
    }

    /// The POM at a path relative to this one, which names either a file or its directory.
    fn beside(&self, relative: &str) -> Option<RepoPath> {
        let path = self.path.parent().join(&relative.replace('\\', "/"))?;
        Some(if path.extension() == Some("xml") {
            path
        } else {
            path.child(NAME)
        })
    }
}

/// The POMs around the one that is being read, each parsed when it is first needed.
pub(super) struct Repository<'a> {
    files: &'a dyn Files,
    poms: HashMap<RepoPath, Result<Option<Rc<Pom>>, Problem>>,
}

impl<'a> Repository<'a> {
    pub(super) fn new(files: &'a dyn Files) -> Self {
        Self {
            files,
            poms: HashMap::default(),
        }
    }

    pub(super) fn read(&mut self, path: &RepoPath) -> Result<Option<Rc<Pom>>, Problem> {
        let read = || {
            let text = read_text(self.files, path)?;
            text.map(|text| Pom::parse(path, &text).map(Rc::new))
                .transpose()
        };
        self.poms.entry(path.clone()).or_insert_with(read).clone()
    }

    /// Maven looks at `relativePath`, and takes what is there only if it is the POM it wants.
    pub(super) fn parent_of(&mut self, child: &Pom) -> Result<Option<Rc<Pom>>, Problem> {
        let Some(parent) = child.root.get("parent") else {
            return Ok(None);
        };
        let wanted = Artifact::written_in(parent);
        let relative = parent["relativePath"].as_str().unwrap_or("..");
        let path = child.beside(relative).filter(|_| !relative.is_empty());
        let nearby = path.map(|path| self.read(&path)).transpose()?.flatten();
        // From model 4.1.0 on, the path alone may name the parent.
        let nearby = nearby.filter(|pom| wanted.id.is_empty() || pom.builds(&wanted));
        let may_be_module = child.inherited("groupId") == Some(&wanted.group);
        Ok(nearby.or_else(|| may_be_module.then(|| self.module(&wanted))?))
    }

    /// The module of a build in this repository that makes an artifact. A POM that no other
    /// lists as a module, such as a test's fixture, stands in for nothing.
    pub(super) fn module(&mut self, wanted: &Artifact) -> Option<Rc<Pom>> {
        let poms = self
            .files
            .paths()
            .iter()
            .filter(|path| path.file_name() == NAME);
        // Most modules are named after their directory, which saves reading all the others.
        let (likely, others): (Vec<_>, Vec<_>) =
            poms.partition(|path| wanted.id.ends_with(path.parent().file_name()));
        likely.into_iter().chain(others).find_map(|path| {
            let pom = self.read(path).ok()?.filter(|pom| pom.builds(wanted))?;
            let above = path
                .parent()
                .ancestors()
                .map(|directory| directory.child(NAME));
            let declared_parent = pom.root["parent"]["relativePath"]
                .as_str()
                .and_then(|it| pom.beside(it));
            let mut aggregators = above
                .chain(declared_parent)
                .filter_map(|it| self.read(&it).ok()?);
            aggregators.any(|it| it.aggregates(path)).then_some(pom)
        })
    }
}
