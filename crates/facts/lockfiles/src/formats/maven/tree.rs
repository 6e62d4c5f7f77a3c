//! The output of `mvn dependency:tree`, which knows what no POM in the repository does.

use bumpgate_core::{Ecosystem, Files, PackageId};

use super::model::Model;
use super::pom::Repository;
use crate::{Lockfile, Package, Pin, Problem, Source};

/// Adds the transitive packages and edges of a POM, and settles its unknown versions and ranges.
///
/// `output` is what `mvn --batch-mode dependency:tree` logs or writes to its `outputFile`. It may
/// hold the trees of a whole build. On an error the lockfile is left as it was.
pub fn merge_maven_tree(
    files: &dyn Files,
    lockfile: &mut Lockfile,
    output: &str,
) -> Result<(), Problem> {
    let path = lockfile.path.clone();
    let problem = |reason: String| {
        Problem::new(
            &path,
            None,
            reason,
            "run `mvn dependency:tree` and correct what it reports",
        )
    };
    let mut repository = Repository::new(files);
    let pom = repository
        .read(&path)?
        .ok_or_else(|| problem("the file is gone".into()))?;
    let project = Model::new(pom, &mut repository)?
        .view(None)
        .coordinates()
        .name();
    let trees = parse(output).map_err(|line| {
        problem(format!(
            "Maven's dependency tree has a line that cannot be read: {line}"
        ))
    })?;
    let tree = trees.iter().find(|tree| tree.root.name == project);
    let tree =
        tree.ok_or_else(|| problem(format!("Maven printed no dependency tree for {project}")))?;
    let mut ancestors: Vec<usize> = Vec::new();
    for branch in &tree.branches {
        ancestors.truncate(branch.depth - 1);
        let parent = ancestors.last().copied();
        let is_module = trees
            .iter()
            .any(|it| (&it.root.name, it.root.version) == (&branch.name, branch.version));
        let index = place(lockfile, branch, parent, is_module);
        if let Some(parent) = parent {
            lockfile.packages[parent].dependencies.push(index);
        }
        ancestors.push(index);
    }
    for package in &mut lockfile.packages {
        package.dependencies.sort_unstable();
        package.dependencies.dedup();
    }
    lockfile.parents.take();
    Ok(())
}

/// Finds the package that the POM already gave for a branch, or adds one.
fn place(
    lockfile: &mut Lockfile,
    branch: &Branch,
    parent: Option<usize>,
    is_module: bool,
) -> usize {
    let id = PackageId::new(Ecosystem::Maven, &branch.name);
    let pin = Pin::Version(branch.version.to_owned());
    let packages = &mut lockfile.packages;
    let exact = packages.iter().position(|it| it.id == id && it.pin == pin);
    let open = || {
        packages
            .iter()
            .position(|it| it.id == id && !matches!(it.pin, Pin::Version(_)))
    };
    let dev = branch.scope == "test";
    let index = exact.or_else(open).unwrap_or_else(|| {
        let source = if is_module {
            Source::Path(branch.name.clone())
        } else {
            Source::Registry { url: None }
        };
        let line = parent.map_or(1, |parent| packages[parent].line);
        packages.push(Package {
            dev,
            ..Package::new(id, Pin::Unknown, source, line)
        });
        packages.len() - 1
    });
    let package = &mut packages[index];
    // One artifact can stand twice, with two classifiers and scopes. Production then wins.
    package.dev = dev && (package.dev || exact.is_none());
    package.pin = pin;
    package.direct |= parent.is_none();
    index
}

struct Tree<'a> {
    root: Branch<'a>,
    /// Depth first.
    branches: Vec<Branch<'a>>,
}

struct Branch<'a> {
    depth: usize,
    name: String,
    version: &'a str,
    scope: &'a str,
}

/// Skips the rest of Maven's log. Fails with a line that is drawn as a branch and is none.
fn parse(output: &str) -> Result<Vec<Tree<'_>>, &str> {
    let mut trees: Vec<Tree> = Vec::new();
    for line in output.lines() {
        let drawn = line.strip_prefix("[INFO] ").unwrap_or(line).trim_end();
        let text = drawn.trim_start_matches(['|', ' ']);
        let Some(text) = text.strip_prefix("+- ").or(text.strip_prefix("\\- ")) else {
            let root = branch(drawn, 0).filter(|_| !drawn.contains(' '));
            trees.extend(root.map(|root| Tree {
                root,
                branches: Vec::new(),
            }));
            continue;
        };
        // A verbose tree puts what Maven left out in brackets.
        if text.starts_with('(') {
            continue;
        }
        let depth = (drawn.len() - text.len()) / 3;
        let branches = &mut trees.last_mut().ok_or(line)?.branches;
        let deepest = branches.last().map_or(1, |previous| previous.depth + 1);
        branches.push(
            branch(text, depth)
                .filter(|_| depth <= deepest)
                .ok_or(line)?,
        );
    }
    Ok(trees)
}

/// `group:artifact:type[:classifier]:version:scope`, and for a root no scope.
fn branch(text: &str, depth: usize) -> Option<Branch<'_>> {
    let parts: Vec<_> = text.split(' ').next()?.split(':').collect();
    let (group, id, version, scope) = match (depth, &parts[..]) {
        (0, &[group, id, _, version]) => (group, id, version, ""),
        (1.., &([group, id, _, version, scope] | [group, id, _, _, version, scope])) => {
            (group, id, version, scope)
        }
        _ => return None,
    };
    Some(Branch {
        depth,
        name: format!("{group}:{id}"),
        version,
        scope,
    })
}
