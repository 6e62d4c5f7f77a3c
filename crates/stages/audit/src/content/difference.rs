//! Which files differ, and what can be told of each from its bytes.

use bumpgate_core::{Files, RepoPath};
use bumpgate_source::{Language, Library};
use rayon::prelude::*;

use super::rules::{binary, invisible, obfuscation};
use super::{Releases, Unparsed, reach};

#[derive(Default)]
pub(super) struct Difference {
    /// The files of the new release that the old one lacks or has otherwise.
    pub(super) changed: Vec<ChangedFile>,
    pub(super) removed: Vec<RepoPath>,
    pub(super) unparsed: Vec<Unparsed>,
}

pub(super) struct ChangedFile {
    pub(super) path: RepoPath,
    pub(super) is_added: bool,
    /// `None` unless it is source.
    pub(super) language: Option<Language>,
    pub(super) is_native: bool,
    pub(super) invisible: Option<invisible::Hidden>,
    /// The offset of a packed line that a readable file gains.
    pub(super) packed_line: Option<usize>,
    problem: Option<String>,
}

impl Difference {
    pub(super) fn between(releases: &Releases<'_>, library: &Library) -> Self {
        let paths = releases.new.paths().par_iter();
        let changed = paths.filter_map(|path| ChangedFile::read(releases, path, library));
        let mut changed: Vec<_> = changed.collect();
        let unparsed = changed.iter_mut().filter_map(|file| {
            let (reason, file) = (file.problem.take()?, file.path.clone());
            Some(Unparsed { file, reason })
        });
        let old_paths = releases.old.map(Files::paths).unwrap_or_default().iter();
        Self {
            unparsed: unparsed.collect(),
            removed: old_paths
                .filter(|it| !releases.new.contains(it))
                .cloned()
                .collect(),
            changed,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.removed.is_empty()
    }
}

impl ChangedFile {
    fn read(releases: &Releases<'_>, path: &RepoPath, library: &Library) -> Option<Self> {
        let before = releases.old.map_or(Ok(None), |old| old.read(path));
        let after = releases.new.read(path);
        if after.is_ok() && before == after {
            return None;
        }
        let mut file = Self {
            path: path.clone(),
            is_added: before == Ok(None),
            language: None,
            is_native: false,
            invisible: None,
            packed_line: None,
            problem: after.as_ref().err().map(|error| error.reason.clone()),
        };
        let bytes = after.ok().flatten().unwrap_or_default();
        file.is_native = binary::is_native(&bytes);
        file.language = reach::language(path, &bytes);
        // An edit to a test matters only if something reaches it, and it is parsed then.
        let is_aside = reach::is_aside(path);
        if let Some(language) = file.language.filter(|_| file.is_added || !is_aside) {
            let error = library.prepare(language, &bytes).err();
            file.problem = file.problem.or(error.map(|error| error.to_string()));
            if language != Language::JavaClass {
                let before = before.ok().flatten().unwrap_or_default();
                file.packed_line = obfuscation::packed_line(&before, &bytes);
                file.invisible =
                    invisible::find(&bytes).filter(|_| invisible::find(&before).is_none());
            }
        }
        Some(file)
    }
}
