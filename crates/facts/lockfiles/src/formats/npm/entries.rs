//! The entries of a lockfile, in the flat shape of format 3 whatever the file's own format.

use bumpgate_core::RepoPath;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Problem;
use crate::range::npm_alias;
use crate::syntax::Lines;
use crate::syntax::json::{self, Entries, Text};

type Names<'a> = Entries<'a, Option<Text<'a>>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a package entry")]
#[expect(
    clippy::struct_excessive_bools,
    reason = "these are the file's own flags"
)]
pub(super) struct Entry<'a> {
    #[serde(skip)]
    pub(super) path: Text<'a>,
    #[serde(skip)]
    pub(super) line: u32,
    #[serde(borrow)]
    name: Option<Text<'a>>,
    pub(super) version: Option<Text<'a>>,
    resolved: Option<Resolved<'a>>,
    pub(super) integrity: Option<Text<'a>>,
    pub(super) link: bool,
    pub(super) dev: bool,
    optional: bool,
    dev_optional: bool,
    peer: bool,
    extraneous: bool,
    dependencies: Names<'a>,
    optional_dependencies: Names<'a>,
    peer_dependencies: Names<'a>,
    pub(super) dev_dependencies: Names<'a>,
}

/// npm 6 writes `false` for a bundled package.
#[derive(Deserialize)]
#[serde(untagged)]
enum Resolved<'a> {
    Address(#[serde(borrow)] Text<'a>),
    Other(IgnoredAny),
}

impl Entry<'_> {
    /// The directory in whose `node_modules` it lies, and its name there. A project has none.
    pub(super) fn place(&self) -> Option<(&str, &str)> {
        match self.path.rsplit_once("/node_modules/") {
            None => Some(("", self.path.strip_prefix("node_modules/")?)),
            nested => nested,
        }
    }

    /// The real name, which differs from the directory's for an alias.
    pub(super) fn package_name(&self) -> Option<&str> {
        let (_, installed_as) = self.place()?;
        Some(self.name.as_deref().unwrap_or(installed_as))
    }

    pub(super) fn resolved(&self) -> Option<&str> {
        match &self.resolved {
            Some(Resolved::Address(address)) if !address.is_empty() => Some(address),
            _ => None,
        }
    }

    pub(super) fn needs(&self) -> impl Iterator<Item = &str> {
        let tables = [
            &self.dependencies,
            &self.optional_dependencies,
            &self.peer_dependencies,
        ];
        tables.into_iter().flat_map(Entries::iter).map(|it| it.0)
    }

    pub(super) fn ranges(&self) -> impl Iterator<Item = &str> {
        let tables = [
            &self.dependencies,
            &self.optional_dependencies,
            &self.dev_dependencies,
        ];
        tables
            .into_iter()
            .flat_map(Entries::iter)
            .filter_map(|it| it.1.as_deref())
    }

    pub(super) fn may_be_absent(&self) -> bool {
        self.optional || self.dev_optional || self.peer || self.extraneous
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an npm lockfile")]
struct Flat<'a> {
    lockfile_version: Option<serde_json::Value>,
    #[serde(borrow)]
    packages: Option<Entries<'a, Entry<'a>>>,
    dependencies: Option<IgnoredAny>,
}

/// Format 1, and the root of such a file.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a package entry")]
struct Nested<'a> {
    #[serde(borrow)]
    version: Option<Text<'a>>,
    resolved: Option<Resolved<'a>>,
    integrity: Option<Text<'a>>,
    dev: bool,
    optional: bool,
    requires: Names<'a>,
    dependencies: Entries<'a, Nested<'a>>,
}

#[derive(Deserialize)]
struct NestedRoot<'a> {
    #[serde(borrow, default)]
    dependencies: Entries<'a, Nested<'a>>,
}

pub(super) fn read<'a>(path: &RepoPath, text: &'a str) -> Result<Vec<Entry<'a>>, Problem> {
    let file: Flat = json::parse_as(path, text)?;
    let lines = Lines::new(text);
    let version = file.lockfile_version.map(|it| it.to_string());
    let version_line = || lines.at(text.find("\"lockfileVersion\"").unwrap_or(0));
    match (version.as_deref(), file.packages, file.dependencies) {
        (Some("1" | "2" | "3"), Some(packages), _) => {
            let entries = packages.0.into_iter().map(|(path, entry)| {
                let line = lines.of(&path).unwrap_or(1);
                Entry {
                    path,
                    line,
                    ..entry
                }
            });
            Ok(entries.collect())
        }
        // A shrinkwrap from before npm 5 gives no version.
        (Some("1"), None, _) | (Some("2") | None, None, Some(_)) => {
            let root: NestedRoot = json::parse_as(path, text)?;
            let mut entries = Vec::new();
            flatten(root.dependencies, "", &lines, &mut entries);
            Ok(entries)
        }
        (Some("2" | "3"), None, _) => Err(Problem::damaged(
            path,
            version_line(),
            "the file has no `packages`",
        )),
        (found, ..) => Err(Problem::unknown_version(
            path,
            version_line(),
            found,
            "1 to 3",
        )),
    }
}

fn flatten<'a>(
    level: Entries<'a, Nested<'a>>,
    prefix: &str,
    lines: &Lines,
    entries: &mut Vec<Entry<'a>>,
) {
    let owned = |text: &str| Some(Text(text.to_owned().into()));
    for (name, nested) in level.0 {
        let mut entry = Entry {
            path: Text(format!("{prefix}node_modules/{}", &*name).into()),
            line: lines.of(&name).unwrap_or(1),
            resolved: nested.resolved,
            integrity: nested.integrity,
            dev: nested.dev,
            optional: nested.optional,
            dependencies: nested.requires,
            ..Entry::default()
        };
        // `version` holds an alias, or the address of whatever is not from a registry.
        if let Some((name, version)) = nested.version.as_deref().and_then(npm_alias) {
            (entry.name, entry.version) = (owned(name), owned(version));
        } else if nested.version.as_deref().is_some_and(|it| it.contains(':')) {
            entry.resolved = nested.version.map(Resolved::Address);
        } else {
            entry.version = nested.version;
        }
        let prefix = format!("{}/", &*entry.path);
        entries.push(entry);
        flatten(nested.dependencies, &prefix, lines, entries);
    }
}
