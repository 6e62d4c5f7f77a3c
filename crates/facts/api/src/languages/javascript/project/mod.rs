//! A project's uses of an npm package.

mod bindings;
mod faces;
mod visit;
mod walker;

use std::borrow::Cow;
use std::collections::BTreeMap;

use bumpgate_core::RepoPath;
use nodejs_semver::{Range, Version};
use serde_json::Value;

use self::faces::{Faces, Setting};
use super::syntax::{self, SCRIPTS, TYPED, has_extension};
use super::{MANIFEST, manifest};
use crate::{FileUses, Path, Reader, Relays, Update, Visibility};

/// Files whose code is in `<script>` elements.
pub(super) const COMPONENTS: [&str; 2] = ["vue", "svelte"];
/// The last release of each line of Node that cannot `require` an ES module.
const WITHOUT_REQUIRE_ESM: [&str; 3] = ["20.18.3", "21.7.3", "22.11.0"];
const DEPENDENCIES: [&str; 3] = ["dependencies", "devDependencies", "optionalDependencies"];

pub(super) struct Project<'a> {
    update: Update<'a>,
    faces: Faces<'a>,
    /// The names that the package gives itself. Declarations can give many.
    names: Vec<String>,
    /// By the directory of each package.json.
    members: BTreeMap<RepoPath, Member>,
}

/// One package of the project's workspace.
struct Member {
    /// The names under which it installs this release, if it names the package at all.
    names: Option<Vec<String>>,
    requires_es_modules: Option<bool>,
    compiles_to_require: bool,
}

impl<'a> Project<'a> {
    pub(super) fn new(update: &Update<'a>) -> Self {
        let modules = update
            .old
            .modules
            .iter()
            .filter(|(_, it)| it.visibility != Visibility::Private);
        let modules = modules.map(|(key, _)| package_of(Path::module(key).specifier()).to_owned());
        let mut names: Vec<_> = modules.collect();
        names.sort();
        names.dedup();
        let manifests = update
            .project
            .paths()
            .iter()
            .filter(|it| it.file_name() == MANIFEST);
        let members = manifests.map(RepoPath::parent).filter_map(|directory| {
            let manifest = manifest(update.project, &directory)?;
            let member = Member::new(update, &directory, &manifest);
            Some((directory, member))
        });
        Self {
            update: *update,
            faces: Faces::new(update),
            names,
            members: members.collect(),
        }
    }

    fn nearest<'p, T>(
        &'p self,
        file: &RepoPath,
        get: impl Fn(&'p Member) -> Option<T>,
    ) -> Option<T> {
        file.ancestors().find_map(|it| get(self.members.get(&it)?))
    }

    /// The specifier as the package itself would write it, if it is one of the package's.
    fn own_specifier(&self, file: &RepoPath, specifier: &str) -> Option<String> {
        let name = package_of(specifier);
        let specifier = specifier.split('?').next()?.trim_end_matches('/');
        let is_own = self.names.iter().any(|it| it == name);
        match self.nearest(file, |it| it.names.as_ref()) {
            Some(names) if names.iter().any(|it| it == name) => Some(format!(
                "{}{}",
                self.update.package,
                specifier.get(name.len()..)?
            )),
            Some(names) if names.is_empty() || name == self.update.package => None,
            _ => is_own.then(|| specifier.to_owned()),
        }
    }
}

impl Member {
    fn new(update: &Update<'_>, directory: &RepoPath, manifest: &Value) -> Self {
        let version = update.version.and_then(|it| Version::parse(it).ok());
        let admits = |range: &str| match (Range::parse(range), &version) {
            (Ok(range), Some(version)) => range.satisfies_with_prerelease(version, true),
            _ => !["workspace:", "file:", "link:"]
                .iter()
                .any(|it| range.starts_with(it)),
        };
        let mut names: Option<Vec<_>> = None;
        for (name, range) in DEPENDENCIES
            .iter()
            .filter_map(|it| manifest[it].as_object())
            .flatten()
        {
            let range = range.as_str().unwrap_or_default();
            let aliased = range
                .strip_prefix("npm:")
                .map(|it| (package_of_alias(it), it));
            let (package, range) = match aliased {
                Some((package, rest)) => (package, rest[package.len()..].trim_start_matches('@')),
                None => (name.as_str(), range),
            };
            if package == update.package || name == update.package {
                let is_this = package == update.package && admits(range);
                names
                    .get_or_insert_default()
                    .extend(is_this.then(|| name.clone()));
            }
        }
        let engines = manifest["engines"]["node"]
            .as_str()
            .and_then(|it| Range::parse(it).ok());
        let requires_es_modules = engines.map(|range| {
            let too_old = Range::parse(format!("<={}", WITHOUT_REQUIRE_ESM[0]));
            let mut versions = WITHOUT_REQUIRE_ESM
                .iter()
                .filter_map(|it| Version::parse(it).ok());
            !versions.any(|it| range.satisfies(&it))
                && too_old.is_ok_and(|it| !range.allows_any(&it))
        });
        let config = update
            .project
            .read(&directory.child("tsconfig.json"))
            .ok()
            .flatten();
        let config = String::from_utf8_lossy(&config.unwrap_or_default()).to_lowercase();
        let config: String = config.split_whitespace().collect();
        let compiles_to_require = config.contains(r#""module":"commonjs""#)
            || (config.contains(r#""module":"node"#) && manifest["type"] != "module");
        Self {
            names,
            requires_es_modules,
            compiles_to_require,
        }
    }
}

impl Reader for Project<'_> {
    fn reads(&self, file: &RepoPath) -> bool {
        [&SCRIPTS[..], &TYPED, &COMPONENTS]
            .iter()
            .any(|it| has_extension(file, it))
            && !file
                .as_str()
                .split('/')
                .any(|it| it == "node_modules" || it == ".yarn")
    }

    fn words(&self) -> Vec<String> {
        let aliases = self
            .members
            .values()
            .filter_map(|it| it.names.as_ref())
            .flatten();
        let quoted = |name| {
            ['"', '\'', '`']
                .into_iter()
                .flat_map(move |q| [format!("{q}{name}{q}"), format!("{q}{name}/")])
        };
        self.names.iter().chain(aliases).flat_map(quoted).collect()
    }

    fn relay_words(&self, file: &RepoPath, _: &BTreeMap<String, Path>) -> Vec<String> {
        let stem = file
            .file_name()
            .rsplit_once('.')
            .map_or("", |(stem, _)| stem);
        let mut endings = vec![format!("/{stem}")];
        if stem == "index" {
            endings.push(format!("/{}", file.parent().file_name()));
        }
        let ends = |it: &String| ['"', '\'', '.'].map(|end| format!("{it}{end}"));
        let folders = ["'.'", "\".\"", "..'", "..\"", "./'", "./\""]
            .into_iter()
            .filter(|_| stem == "index");
        endings
            .iter()
            .flat_map(ends)
            .chain(folders.map(str::to_owned))
            .collect()
    }

    fn uses(&self, file: &RepoPath, bytes: &[u8], relays: &Relays) -> Result<FileUses, String> {
        let mut text = String::from_utf8_lossy(bytes);
        let is_component = has_extension(file, &COMPONENTS);
        if is_component {
            text = Cow::Owned(scripts(&text));
        }
        let typed = has_extension(file, &TYPED);
        let found = syntax::parse(&text, typed || is_component, |program| {
            walker::walk(self, file, relays, program)
        })?;
        let setting = Setting {
            // A file that turns the checker off is as good as JavaScript.
            typed: typed && !text.contains("@ts-nocheck"),
            requires_es_modules: self.nearest(file, |it| it.requires_es_modules) == Some(true),
            compiles_to_require: match file.extension() {
                Some("cts") => true,
                Some("ts") => self.nearest(file, |it| Some(it.compiles_to_require)) == Some(true),
                _ => false,
            },
        };
        let uses = found
            .mentions
            .iter()
            .flat_map(|it| self.faces.uses(it, setting));
        let mut exports = found.exports;
        exports.retain(|_, path| self.faces.knows(path));
        Ok(FileUses {
            uses: uses.collect(),
            exports,
        })
    }
}

/// `@scope/name` or `name`, from the front of a specifier.
pub(super) fn package_of(specifier: &str) -> &str {
    let mut slashes = specifier
        .match_indices('/')
        .skip(usize::from(specifier.starts_with('@')));
    slashes.next().map_or(specifier, |(at, _)| &specifier[..at])
}

/// The name in `name@range`.
fn package_of_alias(alias: &str) -> &str {
    alias
        .rfind('@')
        .filter(|&at| at > 0)
        .map_or(alias, |at| &alias[..at])
}

/// The code of each `<script>` element, on the lines where it stands.
pub(super) fn scripts(mut text: &str) -> String {
    let mut code = String::new();
    while let Some(tag) = text.find("<script")
        && let Some(start) = text[tag..].find('>').map(|it| tag + it + 1)
        && let Some(end) = text[start..].find("</script").map(|it| start + it)
    {
        code.extend(text[..start].matches('\n'));
        code.extend([&text[start..end], ";"]);
        text = &text[end..];
    }
    code
}
