//! Several files as one input: each starts with a line `--- PATH`.

use bumpgate_core::{Files, MemoryFiles, RepoPath};
use bumpgate_fakes::fuzz::Input;

pub(crate) fn path(text: &str) -> RepoPath {
    RepoPath::new(text).unwrap()
}

pub(crate) fn file(path: &str, text: &str) -> String {
    format!("\n--- {path}\n{text}")
}

/// The trees of a file in which each starts with a line `=== TITLE`.
pub(crate) fn cases(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split("\n=== ").skip(1)
}

pub(crate) fn files(bytes: &[u8]) -> MemoryFiles {
    let text = String::from_utf8_lossy(bytes);
    let files = text.split("\n--- ").skip(1);
    let files = files.filter_map(|it| it.split_once('\n'));
    MemoryFiles::new(files.filter(|it| RepoPath::new(it.0).is_some_and(|it| !it.is_root())))
}

/// The parent as the base, and the mutation as the head.
pub(crate) struct Sides {
    pub(crate) base: MemoryFiles,
    pub(crate) head: MemoryFiles,
    /// Every path of either.
    pub(crate) paths: Vec<RepoPath>,
}

impl Sides {
    pub(crate) fn of(input: Input) -> Self {
        let (base, head) = (files(input.parent), files(input.bytes));
        let mut paths = [base.paths(), head.paths()].concat();
        paths.sort();
        paths.dedup();
        Self { base, head, paths }
    }

    /// Each path with its text on the two sides.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (&RepoPath, [String; 2])> {
        self.paths.iter().map(|path| {
            let bytes = [&self.base, &self.head].map(|it| it.read(path).unwrap());
            let text = |it: Option<_>| String::from_utf8(it.unwrap_or_default()).unwrap();
            (path, bytes.map(text))
        })
    }
}
