//! Java types that leave one jar for another. An import names no jar, so it still finds them.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Ecosystem, Files, ReadError, RepoPath};
use bumpgate_registries::updates;

use crate::{Impact, Study};

/// A jar, with the classes that it lost to others.
pub(crate) struct Reunited<'a> {
    jar: &'a dyn Files,
    classes: BTreeMap<RepoPath, Vec<u8>>,
    paths: Vec<RepoPath>,
}

/// `None` unless the project has a broken line, and the update brings a lost type in another jar.
///
/// A type can only have moved to a release that is new, and the audit has fetched each of those.
pub(crate) fn reunite<'a>(stage: &Impact<'_>, study: &Study<'a>) -> Option<Reunited<'a>> {
    let moved = study.moved;
    if moved.new.id.ecosystem != Ecosystem::Maven || study.uses.broken.is_empty() {
        return None;
    }
    // A parent POM sets the version, and only its modules show what that pulls in.
    let modules = stage.diff.lockfiles.iter();
    let modules = modules.filter(|it| it.path.below(study.update.root).is_some());
    let mut seen = BTreeSet::from([&moved.new.id]);
    let arrivals = modules.flat_map(updates).map(|it| it.1.new).filter(|it| {
        let is_in_scope = !it.dev || moved.new.dev;
        it.id.ecosystem == Ecosystem::Maven && is_in_scope && seen.insert(&it.id)
    });
    let siblings = arrivals.filter_map(|it| Some(study.origin.release(it).ok()?.files));
    Reunited::of(study.old_files, study.new_files, siblings)
}

/// The top-level type that a class file is, or is nested in.
fn outer_type(file: &RepoPath) -> Option<&str> {
    file.as_str().strip_suffix(".class")?.split('$').next()
}

impl<'a> Reunited<'a> {
    fn of(
        old: &dyn Files,
        new: &'a dyn Files,
        mut siblings: impl Iterator<Item = Box<dyn Files + Send>>,
    ) -> Option<Self> {
        let mut lost: BTreeSet<_> = old.paths().iter().filter_map(outer_type).collect();
        for kept in new.paths().iter().filter_map(outer_type) {
            lost.remove(kept);
        }
        let mut classes = BTreeMap::new();
        while !lost.is_empty()
            && let Some(sibling) = siblings.next()
        {
            let is_lost = |it: &&RepoPath| outer_type(it).is_some_and(|it| lost.contains(it));
            let found = sibling.paths().iter().filter(is_lost);
            classes.extend(found.filter_map(|it| Some((it.clone(), sibling.read(it).ok()??))));
            for found in classes.keys().filter_map(outer_type) {
                lost.remove(found);
            }
        }
        let mut paths: Vec<_> = new.paths().iter().chain(classes.keys()).cloned().collect();
        paths.sort();
        (!classes.is_empty()).then_some(Self {
            jar: new,
            classes,
            paths,
        })
    }
}

impl Files for Reunited<'_> {
    fn paths(&self) -> &[RepoPath] {
        &self.paths
    }

    fn read(&self, path: &RepoPath) -> Result<Option<Vec<u8>>, ReadError> {
        match self.classes.get(path) {
            Some(class) => Ok(Some(class.clone())),
            None => self.jar.read(path),
        }
    }
}

#[cfg(test)]
mod tests {
    use bumpgate_core::MemoryFiles;

    use super::*;

    /// Each class holds the name of its jar.
    fn jar(name: &str, classes: &[&str]) -> MemoryFiles {
        let files: Vec<_> = classes.iter().map(|it| format!("a/{it}.class")).collect();
        MemoryFiles::new(files.iter().map(|it| (&**it, name)))
    }

    fn boxed(jar: MemoryFiles) -> Box<dyn Files + Send> {
        Box::new(jar)
    }

    #[test]
    fn only_the_types_that_a_jar_lost_are_taken_from_its_siblings() {
        let old = jar("old", &["Gone", "Kept", "Kept$Gone", "Moved", "Moved$Gone"]);
        let new = jar("new", &["Kept"]);
        let siblings = [
            jar("one", &["Kept", "Kept$Gone", "Moved", "Moved$New", "Other"]),
            jar("two", &["Moved", "Moved$Gone"]),
        ];
        let reunited = Reunited::of(&old, &new, siblings.into_iter().map(boxed)).unwrap();
        let source = |it| {
            let jar = String::from_utf8(reunited.read(it).unwrap().unwrap()).unwrap();
            format!("{it} {jar}")
        };
        assert_eq!(
            reunited.paths().iter().map(source).collect::<Vec<_>>(),
            [
                "a/Kept.class new",
                "a/Moved$New.class one",
                "a/Moved.class one"
            ]
        );
    }

    #[test]
    fn no_sibling_is_opened_for_a_jar_that_lost_no_type() {
        let kept = jar("old", &["Kept"]);
        let siblings = std::iter::from_fn(|| panic!("a sibling was opened"));
        assert!(Reunited::of(&kept, &kept, siblings).is_none());
    }
}
