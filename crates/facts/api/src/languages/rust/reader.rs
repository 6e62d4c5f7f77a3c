//! How each package of a project names the crate, and which of its features it turns on.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Ecosystem, Location, RepoPath};
use bumpgate_lockfiles::manifests::CargoToml;
use bumpgate_lockfiles::range::admits;
use bumpgate_lockfiles::syntax::toml;
use bumpgate_lockfiles::{Problem, read_text};
use bumpgate_source::syntax::parse_rust;

use super::{ANY_TRAIT, FEATURES, layout, walk};
use crate::trail::TypeNames;
use crate::{FileUses, Path, Reader, Relays, Role, Surface, Update, Use};

pub(super) struct Project<'a> {
    update: Update<'a>,
    types: TypeNames<'a>,
    /// By the folder of each manifest, what its code calls the crate. A package that does not
    /// depend on it, or takes another version of it, has no name for it.
    names: BTreeMap<RepoPath, Result<Vec<String>, Problem>>,
    features: BTreeSet<(String, Location)>,
    enabled: BTreeSet<String>,
}

/// The name of the library in this release.
pub(super) fn library(surface: &Surface) -> &str {
    let mut names = surface.modules.keys();
    names
        .find_map(|it| it.strip_suffix(ANY_TRAIT))
        .unwrap_or_default()
}

impl<'a> Project<'a> {
    pub(super) fn new(update: &Update<'a>) -> Self {
        let mut project = Self {
            update: *update,
            types: TypeNames::new(update),
            names: BTreeMap::new(),
            features: BTreeSet::new(),
            enabled: BTreeSet::new(),
        };
        for path in update.project.paths() {
            if path.file_name() == CargoToml::NAME && path.below(update.root).is_some() {
                let names = project.read_manifest(path);
                project.names.insert(path.parent(), names);
            }
        }
        let asked = project.features.iter().map(|(it, _)| it.clone());
        let mut pending: Vec<_> = asked.chain(std::mem::take(&mut project.enabled)).collect();
        while let Some(name) = pending.pop() {
            let feature = update.new.lookup(&Path::module(FEATURES).member(&name));
            if project.enabled.insert(name) {
                let implied = feature
                    .found()
                    .into_iter()
                    .flat_map(|it| &it.symbol.inherits);
                pending.extend(implied.flat_map(Path::members).map(str::to_owned));
            }
        }
        project
    }

    fn read_manifest(&mut self, path: &RepoPath) -> Result<Vec<String>, Problem> {
        let Update {
            package,
            old,
            new,
            project,
            ..
        } = self.update;
        let text = read_text(project, path)?.unwrap_or_default();
        let mut names = Vec::new();
        if !text.contains(package) && !text.contains("workspace") {
            return Ok(names);
        }
        let version = new.modules.get(FEATURES).map_or("", |it| &it.declaration);
        let own_features = &toml::parse(path, &text)?["features"];
        let manifest = CargoToml::read_member(project, path)?;
        for dependency in manifest.into_iter().flat_map(|it| it.dependencies) {
            let declared = &dependency.declared;
            if declared.id.name.as_str() != package
                || dependency.local.is_some()
                || admits(Ecosystem::Cargo, &declared.range, version) == Some(false)
            {
                continue;
            }
            names.push(match &dependency.key {
                key if key == package => library(old).to_owned(),
                renamed => renamed.replace('-', "_"),
            });
            self.enabled
                .extend(dependency.default_features.then(|| "default".into()));
            self.features.extend(dependency.features);
            for entry in own_features.entries().flat_map(|(_, it)| it.items()) {
                if let Some((key, feature)) = entry.as_str().and_then(|it| it.split_once('/'))
                    && key.trim_end_matches('?') == dependency.key
                {
                    let location = Location::new(path.clone(), entry.line);
                    self.features.insert((feature.to_owned(), location));
                }
            }
        }
        Ok(names)
    }

    fn package_of(&self, file: &RepoPath) -> Option<&Result<Vec<String>, Problem>> {
        file.ancestors().find_map(|it| self.names.get(&it))
    }
}

impl Reader for Project<'_> {
    fn reads(&self, file: &RepoPath) -> bool {
        let has_no_name = |it: &Result<Vec<_>, _>| it.as_ref().is_ok_and(Vec::is_empty);
        match file.extension() {
            Some("rs") => self.package_of(file).is_some_and(|it| !has_no_name(it)),
            _ => self.features.iter().any(|(_, at)| at.file == *file),
        }
    }

    fn words(&self) -> Vec<String> {
        let names = self.names.values().flatten().flatten().cloned();
        let known = [self.update.package, library(self.update.old)];
        let renamed = names.flat_map(|it| [it.replace('_', "-"), it]);
        renamed.chain(known.map(str::to_owned)).collect()
    }

    fn uses(&self, file: &RepoPath, bytes: &[u8], relays: &Relays) -> Result<FileUses, String> {
        if file.file_name() == CargoToml::NAME {
            let here = self.features.iter().filter(|(_, at)| at.file == *file);
            let uses = here.map(|(feature, at)| {
                let path = Path::module(FEATURES).member(feature);
                Use::new(at.line.unwrap_or(1), path, Role::Mention)
            });
            return Ok(FileUses {
                uses: uses.collect(),
                ..FileUses::default()
            });
        }
        let names = match self.package_of(file) {
            Some(names) => names.as_ref().map_err(ToString::to_string)?,
            None => return Ok(FileUses::default()),
        };
        let source = walk::Source {
            update: &self.update,
            types: &self.types,
            names,
            file,
            relays,
        };
        let parsed = parse_rust(bytes, |it| source.uses(it));
        if layout::may_be_compiled(self.update.project, file) {
            return parsed.map_err(|it| it.to_string());
        }
        let mut found = parsed.unwrap_or_default();
        found.uses = found.uses.into_iter().map(Use::doubtful).collect();
        Ok(found)
    }

    fn enables(&self, feature: &str) -> bool {
        self.enabled.contains(feature)
    }
}
