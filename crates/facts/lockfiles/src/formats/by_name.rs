//! For formats that install one copy of each package, so that a name alone is an edge.

use bumpgate_core::{Files, PackageId};
use foldhash::HashMap;

use crate::manifests::{PyDependency, PyProject};
use crate::{Declared, Lockfile, Package, Problem, Resolution};

/// A lockfile being read. A name has several packages only where platforms differ.
pub(super) struct ByName {
    pub(super) lockfile: Lockfile,
    indices: HashMap<PackageId, Vec<usize>>,
    edges: Vec<(usize, PackageId)>,
}

impl ByName {
    pub(super) fn new(lockfile: Lockfile) -> Self {
        Self {
            lockfile,
            indices: HashMap::default(),
            edges: Vec::new(),
        }
    }

    /// A release that is listed again, for an extra or another group, stays one package.
    pub(super) fn add(&mut self, package: Package, needs: impl IntoIterator<Item = PackageId>) {
        let packages = &mut self.lockfile.packages;
        let namesakes = self.indices.entry(package.id.clone()).or_default();
        let is_same =
            |&it: &usize| packages[it].pin == package.pin && packages[it].source == package.source;
        let index = namesakes
            .iter()
            .copied()
            .find(is_same)
            .unwrap_or(packages.len());
        if let Some(same) = packages.get_mut(index) {
            same.dev &= package.dev;
            let new = package
                .hashes
                .into_iter()
                .filter(|it| !same.hashes.contains(it));
            let new: Vec<_> = new.collect();
            same.hashes.extend(new);
        } else {
            namesakes.push(index);
            packages.push(package);
        }
        self.edges.extend(needs.into_iter().map(|id| (index, id)));
    }

    /// Resolves a manifest's dependency, and marks what it resolves to as direct.
    pub(super) fn declare(&mut self, declared: Declared, may_be_absent: bool, may_differ: bool) {
        let namesakes = self
            .indices
            .get(&declared.id)
            .map_or(&[][..], Vec::as_slice);
        let resolution = match self
            .lockfile
            .best_match(namesakes.iter().copied(), &declared.range)
        {
            Some(index) if may_differ => Resolution::Trusted(index),
            Some(index) => Resolution::Locked(index),
            None if may_be_absent => Resolution::Elsewhere,
            None => Resolution::Missing,
        };
        for &index in namesakes {
            self.lockfile.packages[index].direct = true;
        }
        self.lockfile.declared.push(Declared {
            resolution,
            ..declared
        });
    }

    /// Declares the Python manifest called `name` beside the lockfile. Unless `locks_all_groups`,
    /// the file may leave out extras and development groups.
    pub(super) fn declare_python(
        &mut self,
        files: &dyn Files,
        name: &'static str,
        locks_all_groups: bool,
    ) {
        let path = self.lockfile.path.parent().child(name);
        let project =
            Problem::set_aside(PyProject::read(files, &path), &mut self.lockfile.problems);
        self.lockfile
            .manifests
            .extend(files.contains(&path).then_some(path));
        let Some(project) = project else { return };
        for PyDependency {
            declared,
            conditional,
            optional,
        } in project.dependencies
        {
            let is_unlocked = !locks_all_groups && (optional || declared.dev);
            let is_exempt = project.overridden.contains(&declared.id)
                || project.id.as_ref() == Some(&declared.id);
            let is_loose = conditional || is_unlocked || is_exempt;
            self.declare(declared, is_loose, is_loose);
        }
        self.lockfile.declared.extend(project.build_requirements);
    }

    /// An edge to a name that is not locked is one for another platform or an unused extra.
    pub(super) fn finish(mut self) -> Lockfile {
        for (parent, id) in self.edges {
            let targets = self.indices.get(&id).into_iter().flatten();
            self.lockfile.packages[parent]
                .dependencies
                .extend(targets.filter(|&&it| it != parent));
        }
        self.lockfile
    }
}
