//! Requirements files, through uv or pip.

use std::path::Path;

use bumpgate_core::{Files, PackageName, RepoPath};
use bumpgate_lockfiles::Format;
use bumpgate_lockfiles::requirements::{Entry, entries};
use bumpgate_registries::pypi::Indexes;
use regex::regex;
use sha2::{Digest, Sha256};

use super::build::{Origin, Wheel};
use super::interpreter::{Interpreter, Request};
use super::layout::{self, FOR_TESTS, pyproject};
use super::venv::{Venv, name_of};
use super::wheels::{Lists, Wheels};
use crate::{Check, Environment, Halt, Installer, Manager, Obstacle, Project, Side, Site};

#[derive(Debug)]
pub(crate) struct Requirements;

impl Manager for Requirements {
    fn formats(&self) -> &'static [&'static str] {
        &["requirements"]
    }

    fn directory(&self, files: &dyn Files, lockfile: &RepoPath) -> RepoPath {
        layout::root(files, lockfile)
    }

    fn checks(&self, files: &dyn Files, project: &Project) -> Vec<Check> {
        layout::checks(files, project)
    }

    fn installer<'a>(&self, side: Side<'a>) -> Result<Box<dyn Installer + 'a>, Halt> {
        let mut own = entries(side.files, &side.project.lockfile.path)?;
        let companions = companions(&side);
        let mut all = companions.clone();
        all.push(side.project.lockfile.path.clone());
        // A resolution stands for the files that it was made from, and takes their indexes.
        if side.project.lockfile.path.file_name() == super::ranges::RESOLVED {
            let listings = side.project.lockfile.manifests.iter();
            all.extend(
                listings
                    .filter(|it| it.extension() != Some("toml"))
                    .cloned(),
            );
        }
        let options = trusted_options(&side, &all)?;
        for path in &companions {
            // The changed file has the last word on a package that both name.
            let named: Vec<_> = own.iter().filter_map(required).cloned().collect();
            let is_new = |entry: &Entry| required(entry).is_none_or(|name| !named.contains(name));
            own.extend(entries(side.files, path)?.into_iter().filter(is_new));
        }
        let indexes = Indexes::configured(side.tip, &side.project.directory, &options)?;
        let wheels = Wheels::new(Interpreter::locate(&Request::of(&side))?, indexes);
        Ok(Box::new(RequirementsInstaller {
            side,
            wheels,
            entries: own,
            is_closed: false,
            venv: Venv::default(),
        }))
    }
}

/// The options of these files, such as their indexes, as the target has them.
pub(super) fn trusted_options(
    side: &Side,
    paths: &[RepoPath],
) -> Result<Vec<(String, Option<String>)>, Halt> {
    let mut options = Vec::new();
    for path in paths.iter().filter(|it| side.tip.contains(it)) {
        options.extend(
            entries(side.tip, path)?
                .into_iter()
                .filter_map(|entry| match entry {
                    Entry::Option { flag, value } => Some((flag, value)),
                    _ => None,
                }),
        );
    }
    Ok(options)
}

fn required(entry: &Entry) -> Option<&PackageName> {
    match entry {
        Entry::Requirement {
            name,
            constraint_only: false,
            ..
        } => Some(name),
        _ => None,
    }
}

/// The project's other requirements files that its tests need: for running it, and for testing.
pub(super) fn companions(side: &Side) -> Vec<RepoPath> {
    let project = side.project;
    let usual =
        regex!(r"^(requirements|reqs|base|common|main|prod|production|tests?|testing|dev|txt)$");
    let is_companion = |path: &&RepoPath| {
        let relative = path.below(&project.directory).unwrap_or("elsewhere");
        path.extension() == Some("txt")
            && relative
                .split(['/', '-', '_', '.'])
                .all(|word| usual.is_match(word))
            && Format::of(path).is_some_and(|format| format.name == project.lockfile.format.name)
            && **path != project.lockfile.path
    };
    side.files
        .paths()
        .iter()
        .filter(is_companion)
        .cloned()
        .collect()
}

pub(super) struct RequirementsInstaller<'a> {
    side: Side<'a>,
    pub(super) wheels: Wheels,
    pub(super) entries: Vec<Entry>,
    /// The entries are a lockfile's: all that is to be installed, so nothing is resolved.
    is_closed: bool,
    venv: Venv,
}

impl<'a> RequirementsInstaller<'a> {
    pub(super) fn closed(side: Side<'a>, wheels: Wheels) -> Self {
        Self {
            side,
            wheels,
            entries: Vec::new(),
            is_closed: true,
            venv: Venv::default(),
        }
    }

    /// With hashes only if every line has some: one hash makes both installers demand them all.
    fn lists(&self) -> Lists {
        let lacks_hashes = |entry: &Entry| matches!(entry, Entry::Requirement { hashes, constraint_only: false, .. } if hashes.is_empty());
        let with_hashes = self.wheels.uv().is_ok() || !self.entries.iter().any(lacks_hashes);
        let mut lists = Lists::default();
        for entry in &self.entries {
            if let Entry::Requirement {
                text,
                hashes,
                constraint_only,
                ..
            } = entry
            {
                let hashes = hashes
                    .iter()
                    .filter(|_| with_hashes)
                    .map(|hash| format!(" --hash={hash}"));
                let list = if *constraint_only {
                    &mut lists.constraints
                } else {
                    &mut lists.requirements
                };
                list.push(std::iter::once(text.clone()).chain(hashes).collect());
            }
        }
        lists
    }

    /// Builds a wheel for a package that has none, and lets its line accept that wheel.
    fn build_dependency(
        &mut self,
        site: &Site,
        package: &PackageName,
    ) -> Result<Option<Wheel>, Halt> {
        let line = self.entries.iter_mut().find_map(|entry| match entry {
            Entry::Requirement {
                name,
                version,
                hashes,
                ..
            } if name == package => Some((version, hashes)),
            _ => None,
        });
        let (version, hashes) = line.unzip();
        let version = version.and_then(|version| version.as_deref());
        let Some(archive) =
            self.wheels
                .indexes
                .source_archive(&site.registries(), package, version)?
        else {
            return Ok(None);
        };
        let hashes = hashes.filter(|hashes| !hashes.is_empty());
        let served = format!("sha256:{}", archive.sha256.as_deref().unwrap_or_default());
        if hashes
            .as_ref()
            .is_some_and(|hashes| !hashes.contains(&served))
        {
            let reason =
                format!("{package} has no wheel, and its source archive has no locked hash");
            return Err(Obstacle::new(reason, "regenerate the file with its hashes").into());
        }
        let wheel = self
            .wheels
            .build_archive(site, package.as_str(), &archive)?;
        if let Some(hashes) = hashes {
            *hashes = vec![format!(
                "sha256:{}",
                hex::encode(Sha256::digest(fs_err::read(&wheel.path)?))
            )];
        }
        Ok(Some(wheel))
    }

    /// The directories to build, each with the extras wanted: those named, else the project.
    fn local_packages(&self) -> Vec<(RepoPath, Vec<String>)> {
        let directory = &self.side.project.directory;
        let mut local = Vec::new();
        for entry in &self.entries {
            if let Entry::Local { path, extras, .. } = entry {
                let path = path.trim_start_matches("file:");
                let beside_file = || self.side.project.lockfile.path.parent().join(path);
                let path = directory.join(path).or_else(beside_file);
                local.extend(path.map(|path| (path, extras.clone())));
            }
        }
        let is_package = pyproject(self.side.files, directory).contains_key("build-system")
            || self.side.files.contains(&directory.child("setup.py"));
        if is_package && !self.is_closed {
            local.push((directory.clone(), FOR_TESTS.map(str::to_owned).to_vec()));
        }
        local.sort_by(|left, right| left.0.cmp(&right.0));
        local.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                earlier.1.append(&mut later.1);
            }
            is_same
        });
        local
    }
}

/// A `Requires-Dist` line as a requirement, unless it belongs to an extra that is not wanted.
fn for_extras(line: &str, extras: &[String]) -> Option<String> {
    let extra = regex!(r#"extra\s*==\s*['"]([^'"]*)['"]"#);
    let mut named = extra.captures_iter(line).peekable();
    let is_wanted =
        named.peek().is_none() || named.any(|found| extras.iter().any(|it| *it == found[1]));
    is_wanted.then(|| extra.replace_all(line, "os_name != ''").into_owned())
}

impl Installer for RequirementsInstaller<'_> {
    fn toolchain(&self) -> String {
        self.wheels.toolchain()
    }

    fn fetch(&mut self, site: &Site) -> Result<(), Halt> {
        self.venv = Venv::create(site, &self.wheels)?;
        let mut built: Vec<(PackageName, Wheel)> = Vec::new();
        loop {
            let places = built.iter().filter_map(|(_, wheel)| wheel.path.parent());
            let mut options: Vec<_> = places
                .flat_map(|place| [Path::new("--find-links"), place])
                .collect();
            if self.is_closed {
                options.push(Path::new("--no-deps"));
                // As pip does. The hashes say which index has the locked file.
                options.extend(
                    self.wheels
                        .uv()
                        .map(|_| Path::new("--index-strategy=unsafe-best-match")),
                );
            }
            // Neither installer installs anything unless it has every wheel.
            let output = self.wheels.fetch_requirements(
                site,
                &self.venv.python(),
                &self.lists(),
                &options,
            )?;
            let lacking = regex!(
                r"(?:Wheels\s+are\s+required\s+for\s+`|No matching distribution found for )([\w.-]+)"
            );
            let lacking = lacking
                .captures(&output.text)
                .map(|found| name_of(&found[1]));
            let lacking = lacking.filter(|name| built.iter().all(|(done, _)| done != name));
            if let Some(name) = lacking
                && let Some(wheel) = self.build_dependency(site, &name)?
            {
                built.push((name, wheel));
                continue;
            }
            Wheels::fetched(site, output)?;
            return self.venv.finish(site, &self.side);
        }
    }

    fn install(&mut self, site: &Site) -> Result<(), Halt> {
        let (mut built, mut wanted) = (Vec::new(), Vec::new());
        for (directory, extras) in self.local_packages() {
            let manifest = pyproject(self.side.files, &directory);
            let name = manifest
                .get("project")
                .and_then(|it| it.get("name")?.as_str());
            let origin = Origin::Local { editable: true };
            let wheel = self.wheels.build(
                site,
                name.unwrap_or("project"),
                &site.path(&directory),
                &origin,
            )?;
            wanted.extend(
                wheel
                    .requires
                    .iter()
                    .filter(|_| !self.is_closed)
                    .filter_map(|line| for_extras(line, &extras)),
            );
            built.push(wheel);
        }
        self.venv.install_built(site, &self.wheels, &built)?;
        self.venv
            .add_unlocked(site, &self.wheels, &self.side, wanted)?;
        Ok(self.venv.confirm(&self.side)?)
    }

    fn environment(&self, _site: &Site) -> Result<Environment, Halt> {
        Ok(self.venv.environment(&self.wheels))
    }
}
