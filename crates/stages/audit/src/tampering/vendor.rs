//! Go and Cargo build from a `vendor` directory without checking it against the locked hashes.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{
    Assessment, Ecosystem, Effect, Files, Finding, Location, PackageRef, RepoPath, Rule, Status,
    counted,
};
use bumpgate_lockfiles::{Lockfile, Package, Source, read_text};
use bumpgate_registries::{Client, Error, Manifest, Project, Registries, Update, updates};

use crate::packages::{Pool, gap};
use crate::{Audit, CHECK};

const VENDOR: &str = "vendor";
const MAX_LOCATIONS: usize = 10;

/// One package's copy.
struct Copy<'a> {
    folder: RepoPath,
    package: Option<&'a Package>,
    files: Vec<&'a RepoPath>,
}

pub(crate) fn assess(audit: &Audit<'_>, client: &Client) -> Assessment {
    let diff = audit.diff;
    let edited: BTreeSet<_> = diff
        .other_files
        .iter()
        .filter(|it| audit.head.contains(it))
        .collect();
    let holders = edited
        .iter()
        .flat_map(|it| it.ancestors())
        .filter(|it| it.file_name() == VENDOR)
        .map(|it| it.parent());
    let projects: BTreeSet<_> = holders
        .chain(diff.lockfiles.iter().map(|it| it.path.parent()))
        .collect();
    let mut assessment = Assessment::default();
    for project in projects
        .iter()
        .filter(|it| !bumpgate_lockfiles::is_vendored(it))
    {
        let vendor = project.child(VENDOR);
        let files: Vec<_> = audit
            .head
            .paths()
            .iter()
            .filter(|it| it.below(&vendor).is_some())
            .collect();
        for (name, ecosystem) in [
            ("go.mod", Ecosystem::Golang),
            ("Cargo.lock", Ecosystem::Cargo),
        ] {
            let path = project.child(name);
            let lockfile = (!files.is_empty())
                .then(|| Lockfile::read(audit.head, &path).ok()?)
                .flatten();
            let Some(lockfile) = lockfile else { continue };
            let entering = diff
                .lockfiles
                .iter()
                .filter(|it| it.path == path)
                .flat_map(updates);
            let entering: BTreeSet<_> = entering.map(|it| &it.1.new.id).collect();
            let mut copies = copies(audit.head, &lockfile, ecosystem, &vendor, &files);
            copies.retain(|it| {
                it.files.iter().any(|it| edited.contains(it))
                    || it.package.is_some_and(|it| entering.contains(&it.id))
            });
            let base = Lockfile::read(audit.base, &path).ok().flatten();
            let settings = Project {
                tip: audit.tip,
                lockfile: &path,
                base: base.as_ref(),
                registries: &audit.policy.registries,
            };
            match Registries::configured(client, ecosystem, &settings) {
                _ if copies.is_empty() => {}
                Ok(registries) => compare(audit, &registries, &vendor, &copies, &mut assessment),
                Err(error) => assessment.cover(
                    CHECK,
                    &vendor,
                    Status::gap(error.to_string(), error.next_step()),
                ),
            }
        }
    }
    assessment
}

fn copies<'a>(
    head: &dyn Files,
    lockfile: &'a Lockfile,
    ecosystem: Ecosystem,
    vendor: &RepoPath,
    files: &[&'a RepoPath],
) -> Vec<Copy<'a>> {
    let folders = if ecosystem == Ecosystem::Golang {
        modules(head, lockfile, vendor)
    } else {
        crates(head, lockfile, files)
    };
    let mut copies: BTreeMap<RepoPath, Copy> = BTreeMap::new();
    for &file in files
        .iter()
        .filter(|it| it.parent() != *vendor && it.file_name() != ".cargo-checksum.json")
    {
        let owner = file.ancestors().find_map(|it| folders.get_key_value(&it));
        let (folder, package) = match owner {
            Some((folder, package)) => (folder.clone(), *package),
            // Other tools keep files there too, but Go compiles only what `modules.txt` lists.
            None => continue,
        };
        copies
            .entry(folder.clone())
            .or_insert_with(|| Copy {
                folder,
                package,
                files: Vec::new(),
            })
            .files
            .push(file);
    }
    // What is replaced by a path is the project's own code.
    copies
        .into_values()
        .filter(|it| {
            it.package
                .is_none_or(|it| !matches!(it.source, Source::Path(_)))
        })
        .collect()
}

/// `modules.txt` has `# PATH VERSION`, or `# PATH VERSION => PATH VERSION` for a replacement.
fn modules<'a>(
    head: &dyn Files,
    lockfile: &'a Lockfile,
    vendor: &RepoPath,
) -> BTreeMap<RepoPath, Option<&'a Package>> {
    let text = read_text(head, &vendor.child("modules.txt"))
        .ok()
        .flatten()
        .unwrap_or_default();
    let module = |line: &str| {
        let words: Vec<_> = line.strip_prefix("# ")?.split_whitespace().collect();
        let is_locked = |package: &&Package| match (&package.source, &words[..]) {
            (Source::Path(path), [.., "=>", target]) => path == target,
            (_, [.., name, version]) => {
                package.id.name.as_str() == *name && package.pin.as_str() == *version
            }
            _ => false,
        };
        let is_unused_replacement = words.get(1) == Some(&"=>");
        Some((
            vendor.join(words.first()?)?,
            lockfile.packages.iter().find(is_locked),
        ))
        .filter(|_| !is_unused_replacement)
    };
    text.lines().filter_map(module).collect()
}

/// Cargo goes by each copy's manifest, whatever its folder is called. It builds none that is not locked.
fn crates<'a>(
    head: &dyn Files,
    lockfile: &'a Lockfile,
    files: &[&RepoPath],
) -> BTreeMap<RepoPath, Option<&'a Package>> {
    let folders = files
        .iter()
        .filter(|it| it.file_name() == ".cargo-checksum.json")
        .map(|it| it.parent());
    let locked = |folder: RepoPath| {
        let manifest = Manifest::in_directory(Ecosystem::Cargo, head, &folder)?;
        let is_it = |it: &&Package| {
            (Some(it.id.name.as_str()), Some(it.pin.as_str()))
                == (manifest.name.as_deref(), manifest.version.as_deref())
        };
        // Cargo rewrites the manifest of a git dependency as it copies it.
        let package = lockfile
            .packages
            .iter()
            .find(is_it)
            .filter(|it| matches!(it.source, Source::Registry { .. }))?;
        Some((folder, Some(package)))
    };
    folders
        .filter(|it| it.parent().file_name() == VENDOR)
        .filter_map(locked)
        .collect()
}

fn compare(
    audit: &Audit<'_>,
    registries: &Registries<'_>,
    vendor: &RepoPath,
    copies: &[Copy<'_>],
    assessment: &mut Assessment,
) {
    let outcomes = Pool::map(copies, |pool, copy| {
        let Some(new) = copy.package else {
            return Ok(copy.files.clone());
        };
        let release = registries.fetch(&Update { old: None, new })?.new;
        let download = release
            .downloads
            .first()
            .ok_or_else(|| Error::NotFound(new.id.name.to_string()))?;
        pool.reading(|| {
            let archive = download.unpack()?;
            let mut differing = Vec::new();
            for &file in &copy.files {
                let published = file.below(&copy.folder).and_then(|it| archive.get(it));
                if !published
                    .zip(audit.head.read(file)?)
                    .is_some_and(|(published, copy)| is_same_text(published, &copy))
                {
                    differing.push(file);
                }
            }
            Ok::<_, Error>(differing)
        })
    });
    let mut compared = 0;
    for (copy, outcome) in copies.iter().zip(outcomes) {
        let package = copy.package.map(|it| PackageRef {
            id: it.id.clone(),
            version: Some(it.pin.as_str().to_owned()),
            via: Vec::new(),
        });
        match outcome {
            Err(error) => assessment.cover(
                CHECK,
                vendor,
                gap(&package.iter().collect::<Vec<_>>(), &error),
            ),
            Ok(differing) => {
                compared += 1;
                assessment
                    .findings
                    .extend((!differing.is_empty()).then(|| finding(copy, package, &differing)));
            }
        }
    }
    if compared > 0 {
        assessment.cover(
            CHECK,
            vendor,
            Status::ran(format!(
                "{} compared with the verified releases",
                counted(compared, "copy")
            )),
        );
    }
}

/// Git may have changed the line ends on the way in.
fn is_same_text(left: &[u8], right: &[u8]) -> bool {
    let lines = |bytes| {
        <[u8]>::split(bytes, |&it| it == b'\n')
            .map(|it: &[u8]| it.strip_suffix(b"\r").unwrap_or(it))
    };
    left == right || lines(left).eq(lines(right))
}

fn finding(copy: &Copy<'_>, package: Option<PackageRef>, differing: &[&RepoPath]) -> Finding {
    let files = counted(differing.len(), "file");
    let message = match copy.package {
        Some(it) => format!(
            "{} differs from {} {} as it was published, in {files}",
            copy.folder,
            it.id.name,
            it.pin.as_str()
        ),
        None => format!(
            "{} has {files} of a version that is not locked",
            copy.folder
        ),
    };
    let locations = differing
        .iter()
        .take(MAX_LOCATIONS)
        .map(|&it| Location::new(it.clone(), None))
        .collect();
    let next_step = "run `go mod vendor` or `cargo vendor` again, and find out who edited the copy";
    Finding {
        package,
        locations,
        ..Finding::new(Rule::VendorDiffers, Effect::Block, message, next_step)
    }
}
