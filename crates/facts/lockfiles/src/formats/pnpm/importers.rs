//! The projects of a workspace: what the lockfile says they import, and what they ask for.

use bumpgate_core::{Ecosystem, Files, PackageId};

use super::WORKSPACE;
use super::packages::{Index, reference};
use crate::manifests::{Catalogs, NpmDependency, NpmTable, PackageJson, overridden_name};
use crate::syntax::Node;
use crate::{Lockfile, Mismatch, Problem, Resolution};

const PROJECT_TABLES: [&str; 3] = ["dependencies", "optionalDependencies", "devDependencies"];
const TOOL_TABLES: [&str; 2] = ["configDependencies", "packageManagerDependencies"];

/// Older formats put a lone project's dependencies at the top of the document.
fn importers<'n, 'a>(document: &'n Node<'a>) -> impl Iterator<Item = (&'n str, &'n Node<'a>)> {
    let lone = document
        .get("importers")
        .is_none()
        .then_some((".", document));
    document["importers"].entries().chain(lone)
}

/// What the importers depend on, and whether only for development.
pub(super) fn roots(document: &Node, index: &Index, lockfile: &mut Lockfile) -> Vec<(usize, bool)> {
    let mut roots = Vec::new();
    let mut key = String::new();
    for (_, importer) in importers(document) {
        for table in PROJECT_TABLES.into_iter().chain(TOOL_TABLES) {
            let dev = !matches!(table, "dependencies" | "optionalDependencies");
            for (name, node) in importer[table].entries() {
                roots.extend(
                    index
                        .follow(name, node, &mut key, lockfile)
                        .map(|root| (root, dev)),
                );
            }
        }
    }
    roots
}

/// Reads each importer's `package.json`, and notes where the lockfile is out of step with it.
pub(super) fn compare_manifests(
    files: &dyn Files,
    document: &Node,
    index: &Index,
    lockfile: &mut Lockfile,
) {
    let directory = lockfile.path.parent();
    let catalogs = Catalogs::read(files, WORKSPACE, lockfile);
    let comparison = Comparison {
        document,
        index,
        catalogs,
    };
    for (member, importer) in importers(document) {
        let Some(member) = directory.join(member) else {
            continue;
        };
        let manifest = PackageJson::read(files, &member.child(PackageJson::NAME));
        if let Some(manifest) = Problem::set_aside(manifest, &mut lockfile.problems) {
            comparison.compare(&manifest, importer, lockfile);
        }
    }
}

struct Comparison<'a> {
    document: &'a Node<'a>,
    index: &'a Index<'a>,
    catalogs: Catalogs,
}

impl Comparison<'_> {
    fn compare(&self, manifest: &PackageJson, importer: &Node, lockfile: &mut Lockfile) {
        lockfile.manifests.push(manifest.path.clone());
        let mut key = String::new();
        for dependency in manifest.installed() {
            let NpmDependency { name, range, .. } = dependency;
            let range = self.catalogs.range(name, range).unwrap_or(range);
            let mut declared = manifest.declare(dependency, Resolution::Elsewhere);
            range.clone_into(&mut declared.range);
            let locked = PROJECT_TABLES
                .iter()
                .find_map(|table| importer[table].get(name));
            let is_rewritten = self.is_rewritten(name);
            if let Some(locked) = locked {
                let package = self.index.find(name, reference(locked), &mut key);
                let specifier = locked["specifier"]
                    .as_str()
                    .or(importer["specifiers"][name].as_str());
                let recorded = self.recorded_range(name, specifier.unwrap_or_default());
                let mut namesakes = manifest.dependencies.iter().filter(|it| it.name == *name);
                let agrees = recorded == range || namesakes.any(|it| it.range == recorded);
                if !agrees && !is_rewritten {
                    let reason = format!(
                        "{} asks for {name} {range}, but {} was locked for {recorded}",
                        manifest.path, lockfile.path
                    );
                    lockfile.mismatches.push(Mismatch {
                        package: Some(declared.id.clone()),
                        location: declared.location.clone(),
                        reason,
                    });
                }
                let is_checkable = recorded == range && !is_rewritten;
                let resolution = if is_checkable {
                    Resolution::Locked
                } else {
                    Resolution::Trusted
                };
                declared.resolution = package.map_or(Resolution::Elsewhere, resolution);
            } else if dependency.table != NpmTable::Peer
                && !is_rewritten
                && !range.starts_with("link:")
            {
                declared.resolution = Resolution::Missing;
            }
            lockfile.declared.push(declared);
        }
        for (name, node) in PROJECT_TABLES
            .iter()
            .flat_map(|table| importer[table].entries())
        {
            let is_asked = manifest.dependencies.iter().any(|it| it.name == name);
            if !is_asked && !reference(node).starts_with("runtime:") && !self.is_rewritten(name) {
                lockfile.note_leftover(
                    PackageId::new(Ecosystem::Npm, name),
                    &manifest.path,
                    node.line,
                );
            }
        }
    }

    /// The range that the lockfile was resolved from, looking through its copy of the catalogs.
    fn recorded_range<'s>(&'s self, name: &str, specifier: &'s str) -> &'s str {
        let catalog = Catalogs::named_by(specifier)
            .filter(|_| self.catalogs.range(name, specifier).is_some());
        let recorded =
            catalog.and_then(|it| self.document["catalogs"][it][name]["specifier"].as_str());
        recorded.unwrap_or(specifier)
    }

    /// Whether an override or a hook may have changed the dependency before pnpm resolved it.
    fn is_rewritten(&self, name: &str) -> bool {
        let mut selectors = self.document["overrides"].entries();
        self.document.get("pnpmfileChecksum").is_some()
            || selectors.any(|(selector, _)| overridden_name(selector) == name)
    }
}
