//! What an import in the project means, and how far what it leads to can be trusted.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bumpgate_core::RepoPath;

use super::shim::HAS_GETATTR;
use super::syntax::{Source, top_of};
use super::walk::Walk;
use crate::{FileUses, Kind, Lookup, Path, Reader, Relays, Step, Update};

pub(super) struct Project<'a> {
    pub update: Update<'a>,
    /// The names that import the old release.
    tops: BTreeSet<&'a str>,
    /// The project's files, by the dotted name that each has below its nearest plain folder.
    modules: HashMap<String, Vec<&'a RepoPath>>,
}

impl<'a> Project<'a> {
    pub(super) fn new(update: &Update<'a>) -> Self {
        let mut project = Self {
            update: *update,
            tops: update.old.modules.keys().map(|it| top_of(it)).collect(),
            modules: HashMap::new(),
        };
        for file in update.project.paths() {
            if file.below(update.root).is_some() && project.reads(file) {
                let name = dotted(file, &project.import_root(file));
                project.modules.entry(name).or_default().push(file);
            }
        }
        project
    }

    /// The nearest folder above `file` that is not a package.
    fn import_root(&self, file: &RepoPath) -> RepoPath {
        let is_plain = |it: &RepoPath| !self.update.project.contains(&it.child("__init__.py"));
        file.parent().ancestors().find(is_plain).unwrap_or_default()
    }

    /// Whether `module`, imported in `file`, is the package's. The project's own come first.
    pub(super) fn is_of_package(&self, file: &RepoPath, module: &str) -> bool {
        let top = top_of(module);
        let root = self.update.root;
        let shadows = |own: &&RepoPath| {
            let folder = self.import_root(own);
            let is_near = own.file_name() == "__init__.py" && file.below(&folder).is_some();
            is_near || *own != file && (folder == *root || folder == root.child("src"))
        };
        self.tops.contains(top)
            && !self
                .modules
                .get(top)
                .is_some_and(|it| it.iter().any(shadows))
    }

    /// The project's file that `file` gets by importing `module`.
    pub(super) fn own_file(&self, file: &RepoPath, module: &str) -> Option<RepoPath> {
        let root = self.update.root;
        let stem = module.replace('.', "/");
        let folders = [self.import_root(file), root.clone(), root.child("src")];
        let near = folders.iter().flat_map(|folder| {
            [format!("{stem}/__init__.py"), format!("{stem}.py")].map(|it| folder.join(&it))
        });
        let mut near = near.flatten();
        near.find(|it| self.update.project.contains(it))
            .or_else(|| {
                // A loose file elsewhere is not importable; a package may be a workspace's member.
                let is_member =
                    |it: &RepoPath| module.contains('.') || it.file_name() == "__init__.py";
                match self.modules.get(module)?[..] {
                    [only] if is_member(only) => Some(only.clone()),
                    _ => None,
                }
            })
    }

    /// The name by which `file`'s relative imports find their way.
    fn module_name(&self, file: &RepoPath) -> String {
        let folder = self.import_root(file);
        let is_loose = folder == file.parent() && file.below(self.update.root).is_some();
        dotted(file, if is_loose { self.update.root } else { &folder })
    }

    /// Whether `path` may work in the new release although its surface says otherwise.
    pub(super) fn may_survive(&self, path: &Path) -> bool {
        let new = self.update.new;
        if !new.modules.contains_key(&path.module) {
            let mut parents = path
                .module
                .rmatch_indices('.')
                .map(|(end, _)| &path.module[..end]);
            let makes_modules =
                |it: &crate::Symbol| it.open.as_ref().is_some_and(|it| it != HAS_GETATTR);
            return parents.any(|it| new.modules.get(it).is_some_and(makes_modules));
        }
        // A declared type is only a bound: the value may be of a subclass.
        let Some((Step::Member(name), before)) = path.steps.split_last() else {
            return false;
        };
        let constructed = match before.last() {
            Some(Step::Call(_)) => new.lookup(&path.prefix(before.len() - 1)).found(),
            _ => None,
        };
        let is_exact = constructed.is_some_and(|it| it.symbol.kind == Kind::Type && !it.instance);
        let owner = new.lookup(&path.prefix(before.len())).found();
        let is_lost = |it| matches!(new.member(it, name), Lookup::Missing);
        if is_exact || !owner.is_some_and(|it| it.instance && is_lost(it)) {
            return false;
        }
        let mut classes = new.modules.values().flat_map(|it| it.members.values());
        self.update.old.lookup(path).found().is_some()
            && classes.any(|it| !it.inherits.is_empty() && it.members.contains_key(name))
    }
}

fn dotted(file: &RepoPath, folder: &RepoPath) -> String {
    let path = file.below(folder).unwrap_or_default();
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    stem.trim_end_matches("/__init__").replace('/', ".")
}

impl Reader for Project<'_> {
    fn reads(&self, file: &RepoPath) -> bool {
        matches!(file.extension(), Some("py" | "pyw")) && !file.as_str().contains("site-packages/")
    }

    fn words(&self) -> Vec<String> {
        self.tops.iter().map(|&it| it.to_owned()).collect()
    }

    fn relay_words(&self, file: &RepoPath, exports: &BTreeMap<String, Path>) -> Vec<String> {
        match file.file_name().split('.').next() {
            // `from . import name` does not spell the package.
            Some("__init__") | None => {
                let names = exports.keys().filter(|it| !it.contains('.'));
                names.cloned().collect()
            }
            Some(stem) => vec![stem.to_owned()],
        }
    }

    fn uses(&self, file: &RepoPath, bytes: &[u8], relays: &Relays) -> Result<FileUses, String> {
        let module = self.module_name(file);
        let uses = bumpgate_source::syntax::parse_python(bytes, |body, text| {
            let source = Source::new(text, &module, file.file_name() == "__init__.py");
            Walk::new(self, file, &source, relays).module(body)
        });
        uses.map_err(|error| error.to_string())
    }
}
