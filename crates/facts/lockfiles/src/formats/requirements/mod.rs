//! pip's requirements and constraints files, written by hand or compiled.

mod lines;

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Files, Location, PackageId, RepoPath};
use foldhash::HashMap;

pub use self::lines::Entry;
use self::lines::{Document, Line};
use crate::manifests::{Pep508, PyDependency, PyProject, python_id};
use crate::{Declared, Format, Lockfile, Package, Pin, Problem, Resolution, Source, read_text};

pub(crate) static FORMAT: Format = Format {
    name: "requirements",
    claims: |path| is_named_like_one(path, "txt"),
    may_own: |_, other| {
        matches!(other.extension(), Some("txt" | "in" | "pip"))
            || other.file_name() == PyProject::NAME
    },
    read: |files, path, text| Ok(read(files, path, text)),
};

/// The logical lines of the file at `path`, with its includes flattened.
pub fn entries(files: &dyn Files, path: &RepoPath) -> Result<Vec<Entry>, Problem> {
    let document = whole(files, path)?.ok_or_else(|| Problem::missing(path))?;
    Ok(document.lines.into_iter().map(|line| line.entry).collect())
}

pub(crate) fn is_named_like_one(path: &RepoPath, extension: &str) -> bool {
    path.extension() == Some(extension) && {
        let name = path.file_name().to_ascii_lowercase();
        let stem = &name[..name.len() - extension.len() - 1];
        let is_prose = matches!(stem, "readme" | "license" | "cmakelists");
        stem.starts_with("requirements")
            || stem
                .split(['-', '_', '.'])
                .any(|word| matches!(word, "requirements" | "constraints"))
            || (path.parent().file_name() == "requirements" && !is_prose)
    }
}

/// What an uncompiled `.in` file asks for.
pub(crate) fn declared(files: &dyn Files, path: &RepoPath) -> Result<Vec<Declared>, Problem> {
    let wanted = whole(files, path)?.map(|document| wanted_by(&document));
    Ok(wanted.into_iter().flatten().map(|it| it.declared).collect())
}

fn whole(files: &dyn Files, path: &RepoPath) -> Result<Option<Document>, Problem> {
    let mut document = read_text(files, path)?.map(|text| Document::parse(files, path, &text));
    match document
        .as_mut()
        .and_then(|it| it.problems.drain(..).next())
    {
        Some(problem) => Err(problem),
        None => Ok(document),
    }
}

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Lockfile {
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let document = Document::parse(files, path, text);
    let (packages, origins) = packages(&document, path);
    lockfile.packages = packages;
    lockfile.problems.extend(document.problems.iter().cloned());
    lockfile
        .manifests
        .extend(document.includes.iter().map(|it| it.0.clone()));

    let mut by_id: HashMap<PackageId, Vec<usize>> = HashMap::default();
    for (index, package) in lockfile.packages.iter().enumerate() {
        by_id.entry(package.id.clone()).or_default().push(index);
    }
    let inputs = inputs(files, path, &document);
    for input in &inputs {
        let wanted = read_input(files, input, &mut lockfile);
        for PyDependency {
            declared,
            conditional,
            optional,
        } in wanted
        {
            let namesakes = by_id.get(&declared.id).into_iter().flatten().copied();
            // pip-compile leaves packages such as setuptools as a comment.
            let is_commented = || {
                text.lines()
                    .any(|it| it.strip_prefix("# ") == Some(declared.id.name.as_str()))
            };
            let resolution = match lockfile.best_match(namesakes, &declared.range) {
                Some(index) if conditional || optional || declared.dev => {
                    Resolution::Trusted(index)
                }
                Some(index) => Resolution::Locked(index),
                None if conditional || optional || declared.dev || is_commented() => {
                    Resolution::Elsewhere
                }
                None => Resolution::Missing,
            };
            lockfile.declared.push(Declared {
                resolution,
                ..declared
            });
        }
    }

    let declared: BTreeSet<_> = lockfile
        .declared
        .iter()
        .filter_map(|it| it.resolution.package())
        .collect();
    for (index, line) in origins.into_iter().enumerate() {
        let is_constraint = matches!(
            line.entry,
            Entry::Requirement {
                constraint_only: true,
                ..
            }
        ) || line.file.file_name().contains("constraints");
        let mut direct = declared.contains(&index)
            || (line.via.is_empty() && inputs.is_empty() && !is_constraint);
        for via in line
            .via
            .iter()
            .filter(|it| !it.starts_with("-c") && !it.starts_with("--"))
        {
            // What is no package here is an input file, or the project itself.
            let parents = by_id.get(&python_id(via));
            direct |= parents.is_none();
            for &parent in parents.into_iter().flatten() {
                lockfile.packages[parent].dependencies.push(index);
            }
        }
        lockfile.packages[index].direct = direct;
    }
    lockfile
}

/// One package for each name and pin, with the line that gave it. A range yields to a pin.
fn packages<'a>(document: &'a Document, path: &RepoPath) -> (Vec<Package>, Vec<&'a Line>) {
    let mut by_id: BTreeMap<PackageId, Vec<(Package, &Line)>> = BTreeMap::new();
    for line in &document.lines {
        if let Some(package) = package(line) {
            by_id
                .entry(package.id.clone())
                .or_default()
                .push((package, line));
        }
    }
    let is_exact = |package: &Package| matches!(package.pin, Pin::Version(_) | Pin::Revision(_));
    let only_constrains = |line: &Line| {
        matches!(
            line.entry,
            Entry::Requirement {
                constraint_only: true,
                ..
            }
        )
    };
    let mut all: Vec<(Package, &Line)> = Vec::new();
    for mut namesakes in by_id.into_values() {
        namesakes.sort_by_key(|(_, line)| (only_constrains(line), line.file != *path));
        let dev = namesakes.iter().all(|it| it.0.dev);
        let wanted_by = namesakes
            .iter()
            .map(|it| it.1)
            .find(|line| !only_constrains(line));
        let has_pin = namesakes.iter().any(|it| is_exact(&it.0));
        let start = all.len();
        for (package, line) in namesakes {
            // A constraints file that is read in its own right reports its own pins.
            let is_idle = wanted_by.is_none() && (!has_pin || Format::of(&line.file).is_some());
            let is_loose = !is_exact(&package) && matches!(package.source, Source::Registry { .. });
            if is_idle || (is_loose && (has_pin || only_constrains(line))) {
                continue;
            }
            let is_same = |it: &Package| it.pin == package.pin && it.source == package.source;
            if let Some((same, _)) = all[start..].iter_mut().find(|it| is_same(&it.0)) {
                same.hashes.extend(package.hashes);
            } else {
                let line = wanted_by.filter(|_| only_constrains(line)).unwrap_or(line);
                all.push((Package { dev, ..package }, line));
            }
        }
    }
    all.sort_by_key(|(package, _)| package.line);
    all.into_iter().unzip()
}

fn package(line: &Line) -> Option<Package> {
    let (id, pin, source, hashes) = match &line.entry {
        Entry::Option { .. } => return None,
        Entry::Local { path, .. } => {
            let name = path
                .rsplit(['/', ':'])
                .find(|it| !matches!(*it, "" | "." | ".." | "file"))?;
            (
                python_id(name),
                Pin::Unknown,
                Source::Path(path.clone()),
                Vec::new(),
            )
        }
        Entry::Requirement {
            text,
            version,
            hashes,
            ..
        } => {
            let Pep508 {
                id, specifier, url, ..
            } = Pep508::parse(text)?;
            let (pin, source) = match (url, version) {
                (Some(url), _) => at_url(url),
                (None, Some(version)) => (
                    Pin::Version(version.clone()),
                    Source::Registry { url: None },
                ),
                (None, None) if specifier.is_empty() => {
                    (Pin::Unknown, Source::Registry { url: None })
                }
                (None, None) => (Pin::Range(specifier), Source::Registry { url: None }),
            };
            (id, pin, source, hashes.clone())
        }
    };
    let dev = is_for_development(&line.file);
    Some(Package {
        hashes,
        dev,
        ..Package::new(id, pin, source, line.outer_number)
    })
}

fn at_url(url: &str) -> (Pin, Source) {
    let Some(address) = url.strip_prefix("git+").and_then(|it| it.split('#').next()) else {
        return (Pin::Unknown, Source::Url(url.to_owned()));
    };
    // An `@` before the path belongs to the user name.
    let has_path = |it: &(&str, &str)| it.0.matches('/').count() > 2;
    let (url, commit) = address.rsplit_once('@').filter(has_path).unzip();
    let source = Source::Git {
        url: url.unwrap_or(address).to_owned(),
        commit: commit.map(str::to_owned),
    };
    (Pin::of(&source, None), source)
}

fn is_for_development(path: &RepoPath) -> bool {
    const WORDS: [&str; 9] = [
        "dev",
        "development",
        "test",
        "tests",
        "testing",
        "lint",
        "doc",
        "docs",
        "ci",
    ];
    path.file_name()
        .split(['-', '_', '.'])
        .any(|word| WORDS.contains(&word))
}

/// The files that this one was compiled from: the `.in` beside it, and those its comments name.
fn inputs(files: &dyn Files, path: &RepoPath, document: &Document) -> BTreeSet<RepoPath> {
    let own = document.lines.iter().filter(|line| line.file == *path);
    let named = own.flat_map(|line| &line.via).filter_map(|via| {
        let project = via
            .strip_suffix(')')
            .and_then(|it| it.rsplit_once('('))
            .map(|it| it.1);
        project.or(via.strip_prefix("-r "))
    });
    let named: BTreeSet<_> = named.collect();
    // A comment's path is relative to wherever the compiler ran.
    let find = |name| {
        path.parent()
            .ancestors()
            .filter_map(|it| it.join(name))
            .find(|it| files.contains(it))
    };
    let beside = path
        .as_str()
        .strip_suffix("txt")
        .and_then(|it| RepoPath::new(&format!("{it}in")));
    let all = named
        .into_iter()
        .filter_map(find)
        .chain(beside.filter(|it| files.contains(it)));
    all.filter(|it| it.extension() == Some("in") || it.file_name() == PyProject::NAME)
        .collect()
}

fn read_input(files: &dyn Files, path: &RepoPath, lockfile: &mut Lockfile) -> Vec<PyDependency> {
    lockfile.manifests.push(path.clone());
    if path.file_name() == PyProject::NAME {
        let project = Problem::set_aside(PyProject::read(files, path), &mut lockfile.problems);
        let project = project.unwrap_or_default();
        lockfile.declared.extend(project.build_requirements);
        return project.dependencies;
    }
    let document =
        Problem::set_aside(whole(files, path), &mut lockfile.problems).unwrap_or_default();
    let included = document
        .includes
        .iter()
        .map(|it| &it.0)
        .filter(|it| **it != lockfile.path);
    let included: Vec<_> = included.cloned().collect();
    lockfile.manifests.extend(included);
    wanted_by(&document)
}

fn wanted_by(document: &Document) -> Vec<PyDependency> {
    let wanted = document.lines.iter().filter_map(|line| {
        let Entry::Requirement {
            text,
            constraint_only: false,
            ..
        } = &line.entry
        else {
            return None;
        };
        let requirement = Pep508::parse(text)?;
        Some(PyDependency {
            conditional: requirement.marker.is_some(),
            optional: false,
            declared: Declared {
                range: requirement.range().to_owned(),
                id: requirement.id,
                location: Location::new(line.file.clone(), line.number),
                dev: false,
                resolution: Resolution::Elsewhere,
            },
        })
    });
    wanted.collect()
}
