//! Projects that commit no lockfile, and the one that stands in for it.
//!
//! Each side is resolved as its users' installs are: from nothing, to the newest releases. Both
//! see the same registry, so they differ only in what the update causes.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Change, Ecosystem, Files, Movement, RepoPath};
use bumpgate_host::Network;
use bumpgate_lockfiles::manifests::{CargoToml, PackageJson, PyProject, workspace_members};
use bumpgate_lockfiles::range::admits;
use bumpgate_lockfiles::syntax::{json, toml, yaml};
use bumpgate_lockfiles::{
    Diff, Format, Lockfile, Package, Pin, Problem, Source, discover, is_dependency_file, version,
};
use bumpgate_registries::Registries;
use jiff::Timestamp;
use regex::regex;

use crate::manager::text;
use crate::python::ranges;
use crate::relock::{Error, Goal, Relock};
use crate::{Check, Needs, Obstacle, Project};

const MANIFESTS: [&str; 3] = [PackageJson::NAME, PyProject::NAME, CargoToml::NAME];

/// A project that nothing locks, and whose ranges or toolchain an update changes.
#[derive(Clone, Debug)]
pub struct Unlocked {
    /// Where its resolution goes. Neither side has such a file.
    pub lockfile: RepoPath,
    /// Those that the update changes, or else the one at its root.
    pub manifests: Vec<RepoPath>,
    /// Each side of these is a range.
    pub changes: Vec<Change>,
    /// The extras and groups of a Python project that are resolved, on both sides alike.
    pub(crate) groups: BTreeSet<String>,
}

impl Unlocked {
    pub fn find(diff: &Diff, base: &dyn Files, head: &dyn Files) -> Vec<Self> {
        let manifests = diff.unlocked.iter().map(|path| {
            let changes = diff.unlocked_changes.iter().filter(|it| it.file == *path);
            (path, changes.cloned().collect())
        });
        let loose = diff
            .lockfiles
            .iter()
            .filter(|it| it.unpinned_change().is_some());
        let mut projects = BTreeMap::<_, (Vec<_>, Vec<Change>)>::new();
        for (manifest, changes) in manifests.chain(loose.map(|it| (&it.path, it.changes.clone()))) {
            if let Some(lockfile) = stand_in(head, manifest).filter(|it| !base.contains(it)) {
                let project = projects.entry(lockfile).or_default();
                project.0.push(manifest.clone());
                project.1.extend(changes);
            }
        }
        for (manifest, project) in Self::running_on_a_moved_pin(diff, base, head) {
            let lockfile = project.lockfile.path;
            projects
                .entry(lockfile)
                .or_insert((vec![manifest], Vec::new()));
        }
        let projects = projects
            .into_iter()
            .map(|(lockfile, (manifests, changes))| Self {
                groups: ranges::groups([base, head], &lockfile.parent(), &changes),
                lockfile,
                manifests,
                changes,
            });
        projects.collect()
    }

    /// The projects at the root, which declared checks need installed whatever the update moves.
    pub fn unchanged(base: &dyn Files, head: &dyn Files) -> Vec<Self> {
        let root = RepoPath::root();
        let project = |(manifest, project): (_, Project)| Self {
            lockfile: project.lockfile.path,
            manifests: vec![manifest],
            changes: Vec::new(),
            groups: ranges::groups([base, head], &root, &[]),
        };
        standing(base, head, &root)
            .into_iter()
            .map(project)
            .collect()
    }

    /// Only a run of its tests can judge the pin, and for that it must be installed.
    fn running_on_a_moved_pin(
        diff: &Diff,
        base: &dyn Files,
        head: &dyn Files,
    ) -> Vec<(RepoPath, Project)> {
        let changes = diff.lockfiles.iter().flat_map(|it| &it.changes);
        let mut found = Vec::new();
        for pin in changes.filter(|it| it.package.ecosystem == Ecosystem::Toolchain) {
            let runs_on_it = |project: &Project| {
                Needs::of(project, head).is_some_and(|needs| {
                    needs.tool() == pin.package.name.as_str()
                        && pin.movement.to().is_some_and(|it| needs.pins(it))
                }) && project.checks(base).iter().any(Check::may_run_tests)
            };
            let beside = standing(base, head, &pin.file.parent());
            found.extend(beside.into_iter().filter(|it| runs_on_it(&it.1)));
        }
        found
    }

    /// The project at the root of a tree, as it would be with an empty lockfile.
    pub fn at_root(files: &dyn Files) -> Vec<Project> {
        let lockfiles = MANIFESTS
            .into_iter()
            .filter_map(|name| stand_in(files, &RepoPath::root().child(name)));
        lockfiles
            .filter_map(|path| empty_project(files, &path))
            .collect()
    }

    pub(crate) fn is_requirements(&self) -> bool {
        self.lockfile.file_name() == ranges::RESOLVED
    }

    /// The content of one side's lockfile. `None` when that side has no such project.
    pub fn resolve(
        &self,
        side: &Relock,
        as_of: Option<Timestamp>,
    ) -> Result<Option<Vec<u8>>, Error> {
        let files = side.snapshot;
        let root_manifests = MANIFESTS.map(|it| self.lockfile.parent().child(it));
        let is_ours = |it: &&RepoPath| stand_in(files, it).as_ref() == Some(&self.lockfile);
        if !self
            .manifests
            .iter()
            .chain(&root_manifests)
            .any(|it| is_ours(&it))
        {
            return Ok(None);
        }
        if self.is_requirements() {
            return Ok(Some(ranges::resolve(self, side, as_of)?));
        }
        if side.network != Network::Open {
            self.stay_with_registries(files, side.network)?;
        }
        let edits = side.run(&self.lockfile, Goal::FromNothing { as_of })?;
        Ok(edits
            .into_iter()
            .find(|it| it.path == self.lockfile)
            .and_then(|it| it.content))
    }

    /// A resolver goes wherever a manifest sends it, and no lockfile has told where that is.
    fn stay_with_registries(&self, files: &dyn Files, network: Network) -> Result<(), Error> {
        let root = self.lockfile.parent();
        let elsewhere = regex!(r#"(?m)^[^#\n]*\b(git|url)\s*=\s*["'](https?|ssh|git)"#);
        let leaves = |path: &&RepoPath| match path.file_name() {
            PackageJson::NAME => PackageJson::read(files, path)
                .ok()
                .flatten()
                .is_some_and(|it| it.dependencies.iter().any(|it| it.range.contains("://"))),
            CargoToml::NAME => text(files, path).is_some_and(|it| elsewhere.is_match(&it)),
            _ => false,
        };
        let manifests = files.paths().iter().filter(|it| it.below(&root).is_some());
        let mut ours = manifests
            .filter(leaves)
            .filter(|it| stand_in(files, it).as_ref() == Some(&self.lockfile));
        ours.next().map_or(Ok(()), |path| {
            let reason = format!(
                "{path} names a package outside the registries, and {network} forbids fetching it"
            );
            Err(Error::Obstacle(Obstacle::new(
                reason,
                "run it where the network is open",
            )))
        })
    }

    /// The resolution, from files that have it laid on top.
    pub fn read(&self, files: &dyn Files) -> Result<Option<Lockfile>, Problem> {
        let mut lockfile = Lockfile::read(files, &self.lockfile)?;
        if let Some(lockfile) = lockfile.as_mut().filter(|_| self.is_requirements()) {
            ranges::declare(self, files, lockfile);
        }
        Ok(lockfile)
    }
}

/// The newest release that a widened range allows, where the head still resolves to one that the
/// old range allowed. Its checks then say nothing of what the update lets in.
pub fn held_back(
    change: &Change,
    head: &Lockfile,
    registries: &Registries,
    now: Timestamp,
) -> Result<Option<String>, bumpgate_registries::Error> {
    let Movement::Constraint { from, to } = &change.movement else {
        return Ok(None);
    };
    let ecosystem = change.package.ecosystem;
    let allows = |range, version: &str| admits(ecosystem, range, version) == Some(true);
    let copies = head
        .packages
        .iter()
        .filter(|it| it.id == change.package && it.direct);
    let resolved: Vec<_> = copies.map(|it| it.pin.as_str()).collect();
    if resolved
        .iter()
        .any(|it| !allows(from, it) && allows(to, it))
    {
        return Ok(None);
    }
    let source = Source::Registry { url: None };
    let wanted = Package::new(change.package.clone(), Pin::Range(to.clone()), source, 1);
    let Some(listing) = registries.list(&wanted, None)? else {
        return Ok(None);
    };
    let mut history = (*listing.history).clone();
    history
        .releases
        .retain(|it| !it.is_prerelease() && it.published.is_none_or(|at| at <= now));
    let newest = history
        .newest_in(ecosystem, to)
        .map(|it| it.version.clone());
    let is_newer = |newest: &str, than| {
        version::compare(ecosystem, newest, than).is_some_and(std::cmp::Ordering::is_gt)
    };
    Ok(newest.filter(|it| {
        admits(ecosystem, from, it) == Some(false) && resolved.iter().all(|than| is_newer(it, than))
    }))
}

/// The manifests of a directory that both sides have, and that no other file there installs.
fn standing(base: &dyn Files, head: &dyn Files, directory: &RepoPath) -> Vec<(RepoPath, Project)> {
    let is_installed = |project: &Project| {
        let lockfiles = discover(head).into_iter();
        let mut projects = lockfiles.filter_map(|it| empty_project(head, &it));
        projects.any(|it| it.stands_for(project))
    };
    let manifests = MANIFESTS.map(|it| directory.child(it)).into_iter();
    let projects = manifests.filter_map(|manifest| {
        let lockfile = stand_in(head, &manifest)
            .filter(|it| stand_in(base, &manifest).as_ref() == Some(it))?;
        Some((manifest, empty_project(head, &lockfile)?))
    });
    projects.filter(|it| !is_installed(&it.1)).collect()
}

pub(crate) fn empty_project(files: &dyn Files, path: &RepoPath) -> Option<Project> {
    Project::of(files, &Lockfile::new(Format::of(path)?, path))
}

/// The lockfile that a manifest would have. `None` where it has one, even of an unknown kind.
fn stand_in(files: &dyn Files, manifest: &RepoPath) -> Option<RepoPath> {
    if !files.contains(manifest) {
        return None;
    }
    let (ecosystem, path) = match manifest.file_name() {
        PackageJson::NAME => (
            Ecosystem::Npm,
            node_lockfile(files, &workspace_root(files, manifest)),
        ),
        CargoToml::NAME => (
            Ecosystem::Cargo,
            workspace_root(files, manifest).child("Cargo.lock"),
        ),
        _ if matches!(manifest.extension(), Some("toml" | "txt" | "in")) => {
            (Ecosystem::Pypi, ranges::lockfile(files, manifest))
        }
        _ => return None,
    };
    let own = match ecosystem {
        Ecosystem::Npm => {
            regex!(r"\A(package-lock|npm-shrinkwrap|pnpm-lock|yarn\.lock|bun\.lock|deno\.lock)")
        }
        Ecosystem::Cargo => regex!(r"\ACargo\.lock"),
        _ => regex!(r"\A((uv|poetry|pdm|pixi|Pipfile|requirements)\.lock|pylock\.|conda-lock)"),
    };
    let is_locked = files.paths().iter().any(|it| {
        own.is_match(it.file_name())
            && it.parent() == path.parent()
            && (Format::of(it).is_some() || is_dependency_file(it))
    });
    (!is_locked && !files.contains(&path)).then_some(path)
}

/// The directory of the workspace that lists a manifest, or else its own.
fn workspace_root(files: &dyn Files, manifest: &RepoPath) -> RepoPath {
    let strings = |path: RepoPath, keys: &[&str]| {
        let text = text(files, &path).unwrap_or_default();
        let root = match path.extension() {
            Some("json") => json::parse(&path, &text),
            Some("yaml") => yaml::parse(&path, &text),
            _ => toml::parse(&path, &text),
        };
        let root = root.unwrap_or_default();
        let list = keys
            .iter()
            .fold(&root, |node, key| node.get(key).unwrap_or(node));
        list.strings().map(str::to_owned).collect::<Vec<_>>()
    };
    let lists_it = |root: &RepoPath| {
        let patterns = if manifest.file_name() == CargoToml::NAME {
            strings(root.child(CargoToml::NAME), &["workspace", "members"])
        } else {
            let npm = strings(root.child(PackageJson::NAME), &["workspaces", "packages"]);
            [
                npm,
                strings(root.child("pnpm-workspace.yaml"), &["packages"]),
            ]
            .concat()
        };
        workspace_members(files, root, patterns, manifest.file_name()).contains(manifest)
    };
    let mut directories = manifest.parent().ancestors();
    directories.find(lists_it).unwrap_or(manifest.parent())
}

/// npm resolves for Yarn and bun too, whose ranges it shares.
fn node_lockfile(files: &dyn Files, root: &RepoPath) -> RepoPath {
    let manifest = text(files, &root.child(PackageJson::NAME)).unwrap_or_default();
    let is_pnpm = regex!(r#""packageManager"\s*:\s*"pnpm@"#).is_match(&manifest)
        || files.contains(&root.child("pnpm-workspace.yaml"));
    root.child(if is_pnpm {
        "pnpm-lock.yaml"
    } else {
        "package-lock.json"
    })
}
