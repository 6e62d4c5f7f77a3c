//! The part of the repository that one package is installed for.

use std::sync::OnceLock;

use bumpgate_core::{Ecosystem, Files, ReadError, RepoPath};
use bumpgate_lockfiles::{Lockfile, discover, is_vendored};

use crate::moves::Move;

type Content = Result<Option<Vec<u8>>, ReadError>;

/// The head's files. Each is read once, however many packages moved.
pub(crate) struct Sources<'a> {
    head: &'a dyn Files,
    contents: Vec<OnceLock<Content>>,
    lockfiles: Vec<(RepoPath, OnceLock<Option<Lockfile>>)>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(head: &'a dyn Files) -> Self {
        Self {
            head,
            contents: head.paths().iter().map(|_| OnceLock::new()).collect(),
            lockfiles: discover(head)
                .into_iter()
                .map(|it| (it, OnceLock::new()))
                .collect(),
        }
    }

    /// The directory whose code gets this package, and the files that are not another project's.
    pub(crate) fn project_of(&self, moved: &Move<'_>) -> (RepoPath, Subset<'_>) {
        let file = &moved.diff.path;
        let ecosystem = moved.new.id.ecosystem;
        if ecosystem == Ecosystem::Github {
            return (file.parent(), Subset::new(self, |it| it == file));
        }
        // Requirements files and version catalogs are often kept in a folder of their own.
        let has_code = |directory: &RepoPath| {
            let mut below = self
                .paths()
                .iter()
                .filter(|it| it.below(directory).is_some());
            !matches!(ecosystem, Ecosystem::Pypi | Ecosystem::Maven)
                || file.file_name() == "pom.xml"
                || below.any(|it| matches!(it.extension(), Some("py" | "java" | "kt")))
        };
        let serves_parent = |directory: &RepoPath| {
            ecosystem == Ecosystem::Pypi
                && matches!(
                    directory.file_name(),
                    "requirements" | "test" | "tests" | "ci" | "deploy"
                )
        };
        let mut directories = file.parent().ancestors();
        let root = directories
            .find(|it| !serves_parent(it) && has_code(it))
            .unwrap_or_default();
        let pins_another = |(path, lockfile): &&(RepoPath, OnceLock<Option<Lockfile>>)| {
            let is_nested = path.parent() != root && path.below(&root).is_some() && path != file;
            let read = || Lockfile::read(self.head, path).ok().flatten();
            is_nested
                && lockfile.get_or_init(read).as_ref().is_some_and(|lockfile| {
                    let mut same = lockfile
                        .packages
                        .iter()
                        .filter(|it| it.id == moved.new.id)
                        .peekable();
                    same.peek().is_some()
                        && same.all(|it| {
                            it.pin != moved.new.pin
                                && !matches!(
                                    it.pin,
                                    bumpgate_lockfiles::Pin::Range(_)
                                        | bumpgate_lockfiles::Pin::Unknown
                                )
                        })
                })
        };
        let others: Vec<_> = self
            .lockfiles
            .iter()
            .filter(pins_another)
            .map(|it| it.0.parent())
            .collect();
        let is_ours = |path: &RepoPath| {
            !is_vendored(path) && others.iter().all(|it| path.below(it).is_none())
        };
        let files = Subset::new(self, is_ours);
        (root, files)
    }
}

impl Files for Sources<'_> {
    fn paths(&self) -> &[RepoPath] {
        self.head.paths()
    }

    fn read(&self, path: &RepoPath) -> Content {
        let Ok(index) = self.paths().binary_search(path) else {
            return Ok(None);
        };
        self.contents[index]
            .get_or_init(|| self.head.read(path))
            .clone()
    }
}

/// Lists only some of the files. Any of them can still be read by name.
pub(crate) struct Subset<'a> {
    files: &'a dyn Files,
    paths: Vec<RepoPath>,
}

impl<'a> Subset<'a> {
    pub(crate) fn new(files: &'a dyn Files, keep: impl Fn(&RepoPath) -> bool) -> Self {
        Self {
            files,
            paths: files
                .paths()
                .iter()
                .filter(|it| keep(it))
                .cloned()
                .collect(),
        }
    }
}

impl Files for Subset<'_> {
    fn paths(&self) -> &[RepoPath] {
        &self.paths
    }

    fn read(&self, path: &RepoPath) -> Content {
        self.files.read(path)
    }
}
