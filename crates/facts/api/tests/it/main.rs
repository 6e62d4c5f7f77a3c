//! Each test gives two releases and a project as text, and reads the three lists.

mod actions;
mod go;
mod java;
mod javascript;
mod model;
mod python;
mod rust;

use bumpgate_api::{Impact, Update, language_of};
use bumpgate_core::{MemoryFiles, PackageId, RepoPath};

type Tree<'a> = &'a [(&'a str, &'a str)];

/// What updating `package`, such as `npm:tar`, does to `project`. Compare its `to_string()`.
///
/// It also checks that neither release breaks anything when it is compared with itself.
fn impact(package: &str, old: Tree<'_>, new: Tree<'_>, project: Tree<'_>) -> Impact {
    let id = PackageId::try_from(package.to_owned()).expect("ECOSYSTEM:NAME");
    let language = language_of(id.ecosystem).expect("a front end");
    let package = id.name.as_str();
    let files = |tree: Tree<'_>| MemoryFiles::new(tree.iter().copied());
    let surface = |tree| language.surface(package, &files(tree)).expect("a surface");
    let (old, new) = (surface(old), surface(new));
    let (project, root) = (&files(project), &RepoPath::root());
    let between = |old, new| {
        Update {
            language,
            package,
            version: None,
            old,
            new,
            project,
            root,
        }
        .impact()
    };
    for release in [&old, &new] {
        assert_eq!(between(release, release).broken, []);
    }
    between(&old, &new)
}
