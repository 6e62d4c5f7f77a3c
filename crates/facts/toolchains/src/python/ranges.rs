//! Resolves the ranges of a Python project that has no lockfile.
//!
//! Only what its checks need is resolved, and only for this machine. A lockfile for every extra
//! and platform would far more often meet a package that must be built to learn what it needs.

use std::collections::BTreeSet;
use std::path::Path;

use bumpgate_core::{Change, Ecosystem, Files, Location, PackageName, RepoPath, Silent};
use bumpgate_lockfiles::manifests::{Manifest, PyProject};
use bumpgate_lockfiles::requirements::{Entry, entries};
use bumpgate_lockfiles::{Declared, Lockfile, Pin, Resolution};
use jiff::Timestamp;
use regex::regex;
use toml::{Table, Value};

use super::Python;
use super::layout::{self, FOR_TESTS, pyproject};
use super::parts::TestedParts;
use super::requirements::{companions, trusted_options};
use super::venv::name_of;
use super::wheels::Lists;
use crate::relock::Relock;
use crate::unlocked::{Unlocked, empty_project};
use crate::{Conditions, Halt, Needs, Obstacle, Side, Site};

/// The stand-in for a lockfile, which exists only in a check.
pub(crate) const RESOLVED: &str = "requirements.resolved.txt";

pub(crate) fn lockfile(files: &dyn Files, manifest: &RepoPath) -> RepoPath {
    if manifest.file_name() != PyProject::NAME {
        return layout::root(files, manifest).child(RESOLVED);
    }
    let (directory, table) = (manifest.parent(), pyproject(files, &manifest.parent()));
    let poetry = table.get("tool").and_then(|it| it.get("poetry"));
    let has_own_syntax = poetry.is_some_and(|it| {
        ["dependencies", "group"]
            .iter()
            .any(|key| it.get(key).is_some())
    });
    directory.child(if has_own_syntax {
        "poetry.lock"
    } else {
        RESOLVED
    })
}

/// Each extra and group by its normalised name, with its items.
fn optional(manifest: &Table) -> Vec<(String, &[Value])> {
    let at = |keys: &[&str]| {
        keys[1..]
            .iter()
            .try_fold(manifest.get(keys[0])?, |table, key| table.get(key))
    };
    let tables = [
        at(&["project", "optional-dependencies"]),
        at(&["dependency-groups"]),
        at(&["tool", "pdm", "dev-dependencies"]),
    ];
    let named = tables
        .into_iter()
        .flatten()
        .filter_map(Value::as_table)
        .flatten();
    let named = named.map(|(name, list)| (&**name, list));
    let lists = named.chain(at(&["tool", "uv", "dev-dependencies"]).map(|it| ("dev", it)));
    lists
        .filter_map(|(name, list)| Some((name_of(name).to_string(), &list.as_array()?[..])))
        .collect()
}

/// What the tests need, and for each changed package that they lack, what else brings it.
pub(crate) fn groups(
    sides: [&dyn Files; 2],
    root: &RepoPath,
    changes: &[Change],
) -> BTreeSet<String> {
    let manifests = sides.map(|files| pyproject(files, root));
    let all: Vec<_> = manifests.iter().flat_map(optional).collect();
    let names = all.iter().map(|it| it.0.clone());
    let mut chosen: BTreeSet<_> = names.filter(|it| FOR_TESTS.contains(&&**it)).collect();
    if chosen.is_empty() {
        chosen.insert("dev".to_owned());
    }
    let tested = TestedParts::of(sides[0]);
    let named = all.iter().filter(|it| tested.has_group(&it.0));
    chosen.extend(named.map(|it| it.0.clone()));
    let changed = changes
        .iter()
        .filter(|it| it.package.ecosystem == Ecosystem::Pypi);
    for name in changed.map(|it| &it.package.name) {
        let lists_it = |items: &[Value]| {
            items
                .iter()
                .filter_map(Value::as_str)
                .any(|it| name_of(it) == *name)
        };
        chosen.extend(
            all.iter()
                .filter(|it| lists_it(it.1))
                .map(|it| it.0.clone()),
        );
    }
    chosen
}

/// The requirements of a pyproject.toml, with its references to its own extras and groups followed.
fn of_project(manifest: &Table, mut pending: Vec<String>) -> Vec<String> {
    let project = |key| manifest.get("project")?.get(key);
    let own = project("name").and_then(Value::as_str).map(name_of);
    let (all, mut seen) = (optional(manifest), BTreeSet::new());
    let mut items: Vec<_> = project("dependencies")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .collect();
    let mut lines = Vec::new();
    loop {
        for item in items.drain(..) {
            match (
                item.as_str(),
                item.get("include-group").and_then(Value::as_str),
            ) {
                (Some(line), _) if Some(name_of(line)) == own => {
                    let extras = regex!(r"\[(.*?)\]").captures(line);
                    pending.extend(
                        extras
                            .iter()
                            .flat_map(|it| it[1].split(','))
                            .map(|it| it.trim().to_owned()),
                    );
                }
                (Some(line), _) => lines.push(line.trim().to_owned()),
                (None, group) => pending.extend(group.map(str::to_owned)),
            }
        }
        let Some(group) = pending.pop().map(|it| name_of(&it).to_string()) else {
            return lines;
        };
        if seen.insert(group.clone()) {
            items.extend(all.iter().filter(|it| it.0 == group).flat_map(|it| it.1));
        }
    }
}

/// The requirements files that are installed with it.
fn listing_files(unlocked: &Unlocked, side: &Side) -> Vec<RepoPath> {
    let changed = unlocked
        .manifests
        .iter()
        .filter(|it| it.file_name() != PyProject::NAME && side.files.contains(it));
    let all: BTreeSet<_> = changed.cloned().chain(companions(side)).collect();
    all.into_iter().collect()
}

fn wanted(unlocked: &Unlocked, side: &Side) -> Result<Lists, Halt> {
    let (mut requirements, mut constraints) = (Vec::new(), Vec::new());
    let mut groups: Vec<_> = unlocked.groups.iter().cloned().collect();
    for path in listing_files(unlocked, side) {
        for entry in entries(side.files, &path)? {
            match entry {
                Entry::Requirement {
                    text,
                    constraint_only: true,
                    ..
                } => constraints.push(text),
                Entry::Requirement { text, .. } => requirements.push(text),
                Entry::Local { extras, .. } => groups.extend(extras),
                Entry::Option { .. } => {}
            }
        }
    }
    let manifest = pyproject(side.files, &side.project.directory);
    requirements.extend(of_project(&manifest, groups));
    // A build runs these, so one that the update moves is audited like any other.
    let for_builds = manifest
        .get("build-system")
        .and_then(|it| it.get("requires")?.as_array());
    let is_changed =
        |name: &PackageName| unlocked.changes.iter().any(|it| it.package.name == *name);
    let for_builds = for_builds.into_iter().flatten().filter_map(Value::as_str);
    requirements.extend(
        for_builds
            .filter(|it| is_changed(&name_of(it)))
            .map(str::to_owned),
    );
    // The registry's package of that name is another one.
    let sources = manifest
        .get("tool")
        .and_then(|it| it.get("uv")?.get("sources")?.as_table());
    let sources: Vec<_> = sources
        .into_iter()
        .flatten()
        .map(|it| name_of(it.0))
        .collect();
    let is_elsewhere = |line: &&String| line.contains('@') || sources.contains(&name_of(line));
    if let Some(line) = requirements.iter().chain(&constraints).find(is_elsewhere) {
        let reason = format!("{} has a source of its own", name_of(line));
        return Err(Obstacle::new(reason, "commit a lockfile").into());
    }
    let by_name = |lines| Lists::by_name(lines).map(|it| it.requirements);
    Ok(Lists {
        requirements: by_name(requirements)?,
        constraints: by_name(constraints)?,
    })
}

pub(crate) fn resolve(
    unlocked: &Unlocked,
    relock: &Relock,
    as_of: Option<Timestamp>,
) -> Result<Vec<u8>, Halt> {
    let files = relock.snapshot;
    let project = empty_project(files, &unlocked.lockfile).expect("requirements have a manager");
    let side = Side {
        project: &project,
        files,
        tip: relock.tip,
        changed: &[],
        checks: &[],
    };
    let lists = wanted(unlocked, &side)?;
    // What the machine still lacks, finding the interpreter will say.
    let _ = Needs::of(&project, files).map(|it| it.provide(relock.network, &Silent));
    let site = Site::empty(Conditions {
        sandbox: relock.sandbox,
        home: relock.home,
        network: relock.network,
        downloads: &[],
        read: &[],
        checkout: Path::new(""),
    })?;
    let options = trusted_options(&side, &listing_files(unlocked, &side))?;
    let python = Python::new(&site, &side, &options)?;
    let directory = site.secret_directory()?;
    fs_err::write(directory.join("wanted.in"), lists.requirements.join("\n"))?;
    fs_err::write(
        directory.join("constraints.in"),
        lists.constraints.join("\n"),
    )?;
    let compile = [
        "pip",
        "compile",
        "wanted.in",
        "-c",
        "constraints.in",
        "-o",
        RESOLVED,
        "--no-header",
        "--quiet",
    ];
    let step = python
        .uv(&directory, &compile)?
        .args(python.index_options());
    let mut output = python.fetch(
        step.clone()
            .args(as_of.map(|it| format!("--exclude-newer={it}"))),
    )?;
    // uv leaves out every file that an index serves without a date.
    if as_of.is_some() && !output.exit.is_success() {
        output = python.fetch(step)?;
    }
    if output.text.contains(Python::REFUSAL) {
        let reason = "only a build can tell what a package needs, and that would run its code before the audit";
        return Err(Obstacle::new(reason, "commit a lockfile")
            .showing(&output)
            .into());
    }
    site.fetched(
        output,
        regex!(r"Because \S+ depends on|you require \S+ and \S+,"),
    )?;
    Ok(fs_err::read(directory.join(RESOLVED))?)
}

/// Tells the resolution what asked for it, and which packages only development needs.
pub(crate) fn declare(unlocked: &Unlocked, files: &dyn Files, lockfile: &mut Lockfile) {
    let project = empty_project(files, &unlocked.lockfile).expect("requirements have a manager");
    let side = Side {
        project: &project,
        files,
        tip: files,
        changed: &[],
        checks: &[],
    };
    let mut manifests = listing_files(unlocked, &side);
    manifests.push(project.directory.child(PyProject::NAME));
    for path in &manifests {
        let declared = match (Manifest::of(path), Lockfile::read(files, path)) {
            (Some(manifest), _) => (manifest.declared)(files, path).unwrap_or_default(),
            (None, listing) => {
                let packages = listing
                    .ok()
                    .flatten()
                    .into_iter()
                    .flat_map(|it| it.packages);
                let declared = packages.map(|it| Declared {
                    range: if it.pin == Pin::Unknown {
                        String::new()
                    } else {
                        it.pin.as_str().to_owned()
                    },
                    location: Location::new(path.clone(), it.line),
                    id: it.id,
                    dev: it.dev,
                    resolution: Resolution::Elsewhere,
                });
                declared.collect()
            }
        };
        lockfile.declared.extend(declared.into_iter().map(|it| {
            let index = lockfile
                .packages
                .iter()
                .position(|package| package.id == it.id);
            Declared {
                resolution: index.map_or(Resolution::Elsewhere, Resolution::Trusted),
                ..it
            }
        }));
    }
    lockfile.manifests = manifests;
    let at_run_time = lockfile.declared.iter().filter(|it| !it.dev);
    let mut pending: Vec<_> = at_run_time
        .filter_map(|it| it.resolution.package())
        .collect();
    for package in &mut lockfile.packages {
        package.dev = true;
    }
    while let Some(index) = pending.pop() {
        let package = &mut lockfile.packages[index];
        if std::mem::take(&mut package.dev) {
            pending.extend(&package.dependencies);
        }
    }
}
