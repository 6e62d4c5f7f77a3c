//! What follows from the edges between packages.

use std::collections::VecDeque;

use bumpgate_core::PackageName;

use crate::Lockfile;

impl Lockfile {
    /// Marks what `declared` resolves to as direct, and what only its development
    /// dependencies reach as `dev`. A reader calls this once the edges are in.
    pub fn mark_from_declared(&mut self) {
        self.mark_from_declared_and(Vec::new());
    }

    /// The same, with further roots that only the lockfile knows of.
    pub(crate) fn mark_from_declared_and(&mut self, mut roots: Vec<(usize, bool)>) {
        let declared = self.declared.iter();
        roots.extend(declared.filter_map(|it| Some((it.resolution.package()?, it.dev))));
        self.mark_from_roots(&roots);
    }

    /// The same, from `(package, dev)` pairs. What nothing reaches keeps its marks.
    pub fn mark_from_roots(&mut self, roots: &[(usize, bool)]) {
        let mut seen = vec![false; self.packages.len()];
        for dev in [false, true] {
            let roots = roots.iter().filter(|root| root.1 == dev);
            let mut pending: Vec<_> = roots.map(|root| root.0).collect();
            while let Some(index) = pending.pop() {
                if !std::mem::replace(&mut seen[index], true) {
                    self.packages[index].dev = dev;
                    pending.extend(&self.packages[index].dependencies);
                }
            }
        }
        for &(index, _) in roots {
            self.packages[index].direct = true;
        }
    }

    /// A shortest chain from a direct dependency down to this package's parent, through
    /// production packages where there is one. Empty when it is direct, or nothing reaches it.
    pub fn chain(&self, index: usize) -> Vec<PackageName> {
        let parents = self.parents.get_or_init(|| self.nearest_parents());
        let ancestors = std::iter::successors(parents[index], |&parent| parents[parent]);
        let name = |ancestor: usize| self.packages[ancestor].id.name.clone();
        let mut chain: Vec<_> = ancestors.map(name).collect();
        chain.reverse();
        chain
    }

    /// For each package, those that depend on it.
    pub fn dependents(&self) -> Vec<Vec<usize>> {
        let mut dependents = vec![Vec::new(); self.packages.len()];
        for (parent, package) in self.packages.iter().enumerate() {
            for &child in &package.dependencies {
                dependents[child].push(parent);
            }
        }
        dependents
    }

    fn nearest_parents(&self) -> Vec<Option<usize>> {
        let packages = &self.packages;
        let mut parents = vec![None; packages.len()];
        let mut seen: Vec<_> = packages.iter().map(|package| package.direct).collect();
        for dev in [false, true] {
            let is_root = |&index: &usize| packages[index].direct && packages[index].dev == dev;
            let mut queue: VecDeque<_> = (0..packages.len()).filter(is_root).collect();
            while let Some(parent) = queue.pop_front() {
                for &child in &packages[parent].dependencies {
                    if !std::mem::replace(&mut seen[child], true) {
                        parents[child] = Some(parent);
                        queue.push_back(child);
                    }
                }
            }
        }
        parents
    }
}
