use bumpgate_core::Files;
use foldhash::HashMap;

use crate::syntax::{Node, yaml};
use crate::{Lockfile, Problem, read_text};

const DEFAULT: &str = "default";

/// Ranges that a workspace states once, and its members refer to as `catalog:`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Catalogs(HashMap<String, HashMap<String, String>>);

impl Catalogs {
    /// From the YAML file called `name` beside a lockfile, which becomes one of its manifests.
    pub(crate) fn read(files: &dyn Files, name: &'static str, lockfile: &mut Lockfile) -> Self {
        let path = lockfile.path.parent().child(name);
        let mut read = || -> Result<Self, Problem> {
            let Some(text) = read_text(files, &path)? else {
                return Ok(Self::default());
            };
            lockfile.manifests.push(path.clone());
            Ok(Self::of(&yaml::parse(&path, &text)?))
        };
        read().unwrap_or_else(|problem| {
            lockfile.problems.push(problem);
            Self::default()
        })
    }

    pub(super) fn of(settings: &Node) -> Self {
        let ranges = |catalog: &Node| {
            let ranges = catalog.entries();
            ranges
                .filter_map(|(name, range)| Some((name.to_owned(), range.as_str()?.to_owned())))
                .collect()
        };
        let default = settings.get("catalog").map(|catalog| (DEFAULT, catalog));
        let catalogs = settings["catalogs"].entries().chain(default);
        Self(
            catalogs
                .map(|(name, catalog)| (name.to_owned(), ranges(catalog)))
                .collect(),
        )
    }

    /// The catalog that a specifier refers to, if it refers to one.
    pub(crate) fn named_by(specifier: &str) -> Option<&str> {
        let name = specifier.strip_prefix("catalog:")?.trim();
        Some(if name.is_empty() { DEFAULT } else { name })
    }

    pub(crate) fn range(&self, package: &str, specifier: &str) -> Option<&str> {
        Some(self.0.get(Self::named_by(specifier)?)?.get(package)?)
    }
}
