//! `package-lock.json` and `npm-shrinkwrap.json`, in formats 1 to 3.

mod entries;

use bumpgate_core::{Ecosystem, Files, Location, PackageId, PackageName, RepoPath};
use foldhash::{HashMap, HashSet};

use self::entries::Entry;
use super::npm_source;
use crate::manifests::PackageJson;
use crate::{Format, Lockfile, Mismatch, Package, Pin, Problem, Resolution, Source, read_text};

pub(crate) static FORMAT: Format = Format {
    name: "package-lock",
    claims: |path| {
        matches!(
            path.file_name(),
            "package-lock.json" | "npm-shrinkwrap.json"
        )
    },
    may_own: |lockfile, other| Format::named_below(lockfile, other, &[PackageJson::NAME]),
    read,
};

/// Where npm puts one package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Relative to the lockfile, such as `node_modules/a/node_modules/b`.
    pub path: String,
    pub name: PackageName,
    pub version: String,
    /// It may rightly be absent after an install.
    pub optional: bool,
}

/// What `npm ci` must install from the lockfile at `path`. Links are left out.
pub fn installed_layout(files: &dyn Files, path: &RepoPath) -> Result<Vec<Placement>, Problem> {
    let text = read_text(files, path)?.ok_or_else(|| Problem::missing(path))?;
    let entries = entries::read(path, &text)?;
    let placements = entries.iter().filter(|it| !it.link).filter_map(|entry| {
        Some(Placement {
            name: PackageName::new(Ecosystem::Npm, entry.package_name()?),
            version: entry.version.as_deref()?.to_owned(),
            path: entry.path.to_string(),
            optional: entry.may_be_absent(),
        })
    });
    Ok(placements.collect())
}

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let entries = entries::read(path, text)?;
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let directory = path.parent();
    let manifests = PackageJson::read_workspace(files, &directory, &mut lockfile.problems);
    let by_directory: HashMap<_, _> = manifests.iter().map(|it| (it.path.parent(), it)).collect();
    let manifest_in = |relative: &str| by_directory.get(&directory.join(relative)?).copied();

    let ranges = entries.iter().flat_map(Entry::ranges);
    let asked_by_url: HashSet<_> = ranges.filter(|it| it.starts_with("http")).collect();
    let mut tree = Tree::default();
    tree.0.reserve(entries.len());
    lockfile.packages.reserve(entries.len());
    let mut installed = Vec::with_capacity(entries.len());
    for entry in &entries {
        let (Some(place), Some(name)) = (entry.place(), entry.package_name()) else {
            continue;
        };
        let is_member = entry.link && entry.resolved().and_then(manifest_in).is_some();
        let resolution = if is_member {
            Resolution::Elsewhere
        } else {
            Resolution::Locked(installed.len())
        };
        tree.0.insert(place, resolution);
        if !is_member {
            installed.push(entry);
            lockfile.packages.push(package(entry, name, &asked_by_url));
        }
    }
    for (package, entry) in lockfile.packages.iter_mut().zip(installed) {
        let edges = entry
            .needs()
            .filter_map(|name| tree.find(&entry.path, name).package());
        package.dependencies = edges.collect();
    }

    let mut roots = Vec::new();
    let projects: Vec<_> = entries.iter().filter(|it| it.place().is_none()).collect();
    for project in &projects {
        let needs = project.needs().map(|name| (name, false));
        let wanted = needs.chain(project.dev_dependencies.iter().map(|it| (it.0, true)));
        let Some(manifest) = manifest_in(&project.path) else {
            let found = |(name, dev)| Some((tree.find(&project.path, name).package()?, dev));
            roots.extend(wanted.filter_map(found));
            continue;
        };
        for (name, _) in wanted.filter(|it| manifest.dependencies.iter().all(|d| d.name != it.0)) {
            let id = PackageId::new(Ecosystem::Npm, name);
            lockfile.note_leftover(id, &manifest.path, project.line);
        }
    }
    for manifest in &manifests {
        let member = manifest.path.parent();
        let member = member.below(&directory).unwrap_or_default();
        manifest.declare_in(&mut lockfile, &manifests[0], |name| tree.find(member, name));
        if !projects.is_empty()
            && !member.is_empty()
            && projects.iter().all(|it| &*it.path != member)
        {
            lockfile.mismatches.push(Mismatch {
                package: None,
                location: Location::new(manifest.path.clone(), None),
                reason: format!("{path} does not lock the workspace member {member}"),
            });
        }
    }
    lockfile.mark_from_declared_and(roots);
    Ok(lockfile)
}

/// What each directory's `node_modules` holds. A link to a member leads elsewhere.
#[derive(Default)]
struct Tree<'a>(HashMap<(&'a str, &'a str), Resolution>);

impl Tree<'_> {
    /// Looks upwards, as Node does.
    fn find(&self, mut directory: &str, name: &str) -> Resolution {
        loop {
            match self.0.get(&(directory, name)) {
                Some(&found) => return found,
                None if directory.is_empty() => return Resolution::Missing,
                None => {
                    let parent = directory.rsplit_once('/').map_or("", |it| it.0);
                    directory = parent
                        .trim_end_matches("node_modules")
                        .trim_end_matches('/');
                }
            }
        }
    }
}

fn package(entry: &Entry, name: &str, asked_by_url: &HashSet<&str>) -> Package {
    let version = entry.version.as_deref();
    let source = match entry.resolved() {
        Some(target) if entry.link => Source::Path(target.to_owned()),
        Some(url) => npm_source::of_url(url, version.is_some() && !asked_by_url.contains(url)),
        None => Source::Registry { url: None },
    };
    let pin = Pin::of(&source, version);
    Package {
        hashes: npm_source::hashes(entry.integrity.as_deref()),
        dev: entry.dev,
        ..Package::new(
            PackageId::new(Ecosystem::Npm, name),
            pin,
            source,
            entry.line,
        )
    }
}
