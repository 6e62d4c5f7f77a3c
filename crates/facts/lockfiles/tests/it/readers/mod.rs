//! The readers of YAML, XML and line-based formats, each on small files with one oddity.

mod bundler;
mod ci;
mod gradle;
mod images;
mod maven;
mod pins;
mod pnpm;
mod robustness;
mod sbom;
mod yarn;

use std::fmt::Write;

use bumpgate_core::{Change, MemoryFiles, RepoPath};
use bumpgate_lockfiles::{Diff, Lockfile, Pin, Problem, Source};

use crate::tree::{self, Tree, files, mismatches, path, problem};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Reads the first file of a tree.
fn try_read(tree: Tree) -> Result<Lockfile, Problem> {
    let lockfile = Lockfile::read(&files(tree), &path(tree[0].0))?;
    Ok(lockfile.expect("a format claims the file"))
}

/// Reads the first file of a tree, which must be whole and read alike when saved on Windows.
#[track_caller]
fn read(tree: Tree) -> Lockfile {
    let lockfile = tree::read(tree);
    let texts: Vec<_> = tree
        .iter()
        .map(|it| format!("\u{feff}{}", it.1.replace('\n', "\r\n")))
        .collect();
    let saved: Vec<_> = tree
        .iter()
        .zip(&texts)
        .map(|(file, text)| (file.0, text.as_str()))
        .collect();
    let again = tree::read(&saved);
    assert_eq!(
        (&again.packages, &again.declared),
        (&lockfile.packages, &lockfile.declared)
    );
    lockfile
}

/// Each package as `name pin`, then whatever is not plain about it.
fn listing(lockfile: &Lockfile) -> Vec<String> {
    let describe = |package: &bumpgate_lockfiles::Package| {
        let mut line = match &package.pin {
            Pin::Version(version) => format!("{} {version}", package.id.name),
            Pin::Revision(revision) => format!("{} at {revision}", package.id.name),
            Pin::Range(range) => format!("{} in {range}", package.id.name),
            Pin::Unknown => format!("{} ?", package.id.name),
        };
        line += match package.source {
            Source::Registry { .. } => "",
            Source::Git { .. } => " git",
            Source::Url(_) => " url",
            Source::Path(_) => " path",
        };
        line += if package.direct { " direct" } else { "" };
        line += if package.dev { " dev" } else { "" };
        for &child in &package.dependencies {
            write!(line, " >{}", lockfile.packages[child].id.name)
                .expect("a string takes any text");
        }
        line
    };
    lockfile.packages.iter().map(describe).collect()
}

/// The difference that replacing `old` with `new` throughout a tree makes.
fn update(tree: Tree, old: &str, new: &str) -> Diff {
    let head = MemoryFiles::new(tree.iter().map(|it| (it.0, it.1.replace(old, new))));
    let edited = tree.iter().filter(|it| it.1.contains(old));
    let changed: Vec<_> = edited.filter_map(|it| RepoPath::new(it.0)).collect();
    Diff::between(&files(tree), &head, &changed)
}

fn moves(diff: &Diff) -> Vec<String> {
    let describe = |change: &Change| {
        let [from, to] = [change.movement.from(), change.movement.to()].map(|it| it.unwrap_or("-"));
        format!("{} {} {from} {to}", change.package, change.movement.kind())
    };
    diff.changes().iter().map(describe).collect()
}
