//! Fixtures in, one line of text for each fact out.

use bumpgate_core::{MemoryFiles, RepoPath};
use bumpgate_lockfiles::{Lockfile, Problem, Source};

pub(crate) type Tree<'a> = &'a [(&'a str, &'a str)];

pub(crate) fn files(tree: Tree) -> MemoryFiles {
    MemoryFiles::new(tree.iter().copied())
}

pub(crate) fn path(text: &str) -> RepoPath {
    RepoPath::new(text).expect("a relative path")
}

/// The first file of the tree, which must read whole.
pub(crate) fn read(tree: Tree) -> Lockfile {
    let lockfile = Lockfile::read(&files(tree), &path(tree[0].0))
        .expect("it reads")
        .expect("it is claimed");
    assert_eq!(lockfile.problems, []);
    lockfile
}

/// Why the first file of the tree does not read whole.
pub(crate) fn problem(tree: Tree) -> String {
    let problems: Vec<Problem> = match Lockfile::read(&files(tree), &path(tree[0].0)) {
        Ok(lockfile) => lockfile.expect("it is claimed").problems,
        Err(problem) => vec![problem],
    };
    problems.first().expect("a problem").to_string()
}

/// `name version [git|url|path] [direct] [dev] [via a>b]` for each package.
pub(crate) fn listed(lockfile: &Lockfile) -> Vec<String> {
    let lines = lockfile
        .packages
        .iter()
        .enumerate()
        .map(|(index, package)| {
            let chain: Vec<_> = lockfile
                .chain(index)
                .iter()
                .map(ToString::to_string)
                .collect();
            let source = match package.source {
                Source::Registry { .. } => "",
                Source::Git { .. } => " git",
                Source::Url(_) => " url",
                Source::Path(_) => " path",
            };
            let flags = [
                (package.direct, " direct"),
                (package.dev, " dev"),
                (!chain.is_empty(), " via "),
            ];
            let flags: String = flags.iter().filter(|it| it.0).map(|it| it.1).collect();
            format!(
                "{} {}{source}{flags}{}",
                package.id.name,
                package.pin.as_str(),
                chain.join(">")
            )
        });
    lines.collect()
}

pub(crate) fn packages(tree: Tree) -> Vec<String> {
    listed(&read(tree))
}

pub(crate) fn mismatches(tree: Tree) -> Vec<String> {
    read(tree)
        .out_of_step()
        .into_iter()
        .map(|it| it.reason)
        .collect()
}
