//! `[[land]]`: which updates may be merged with no person asking for each.

use std::collections::BTreeSet;

use bumpgate_core::{Change, Ecosystem, Exercise, Movement, PackageId};
use bumpgate_lockfiles::LockfileDiff;
use bumpgate_lockfiles::range::same_line;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Checked;

/// With no entry, none may.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Automatic(Vec<Entry>);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// The largest move that it admits. Below 1.0 a new minor version is `major`, and so is a
    /// digest or a commit with no version.
    up_to: Size,
    /// Admits only these, in place of all.
    ecosystems: Option<Vec<Named>>,
    /// Admits only what development alone needs, indirect changes included.
    #[serde(default)]
    dev_only: bool,
    /// Also admits a direct change that no check exercised, such as an action.
    #[serde(default)]
    unexercised: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    Patch,
    Minor,
    Major,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("enum" = Ecosystem::ALL.map(Ecosystem::as_str)))]
struct Named(Ecosystem);

impl TryFrom<String> for Named {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

impl Automatic {
    pub fn is_on(&self) -> bool {
        !self.0.is_empty()
    }

    /// Why the update needs a person. What a direct change pulls in goes with it.
    pub fn refusal(&self, checked: &Checked) -> Option<String> {
        let files = checked.diff().lockfiles.iter();
        let reached: Vec<_> = files.map(|it| (&it.path, reached(it))).collect();
        self.refusal_of(&checked.report.changes, |change| {
            let mut files = reached.iter();
            files.any(|(path, ids)| **path == change.file && ids.contains(&change.package))
        })
    }

    fn refusal_of(
        &self,
        changes: &[Change],
        is_reached: impl Fn(&Change) -> bool,
    ) -> Option<String> {
        if changes.is_empty() {
            return Some("it changes no dependency".to_owned());
        }
        changes.iter().find_map(|change| {
            let comes_or_goes = change.movement.from().zip(change.movement.to()).is_none();
            let is_pulled_in = !change.direct && (comes_or_goes || is_reached(change));
            let refusals = self
                .0
                .iter()
                .map(|entry| entry.refusal(change, is_pulled_in));
            // The entry that came nearest has the most to say.
            let nearest = refusals.collect::<Option<Vec<_>>>()?.into_iter().max();
            let reason = nearest.map_or("has no [[land]] entry", |it| it.1);
            Some(format!("{} {reason}", change.package.name))
        })
    }
}

/// What the file's changed direct dependencies lead to. Where it records no edges, that is all.
fn reached(file: &LockfileDiff) -> BTreeSet<&PackageId> {
    let packages = file.head.as_ref().map_or(&[][..], |it| &it.packages);
    let has_moved = |id: &PackageId| file.changes.iter().any(|it| it.direct && it.package == *id);
    let mut pending: Vec<_> = (0..packages.len())
        .filter(|&it| has_moved(&packages[it].id))
        .collect();
    if !pending.is_empty() && packages.iter().all(|it| it.dependencies.is_empty()) {
        return packages.iter().map(|it| &it.id).collect();
    }
    let mut seen = BTreeSet::new();
    while let Some(index) = pending.pop() {
        if seen.insert(index) {
            pending.extend(&packages[index].dependencies);
        }
    }
    seen.into_iter().map(|it| &packages[it].id).collect()
}

impl Entry {
    /// How many of its conditions were met, and the one that was not.
    fn refusal(&self, change: &Change, is_pulled_in: bool) -> Option<(usize, &'static str)> {
        let is_listed = |all: &Vec<Named>| all.iter().any(|it| it.0 == change.package.ecosystem);
        let size = size(change);
        let conditions = [
            (
                self.ecosystems.as_ref().is_none_or(is_listed),
                "is of an ecosystem that no [[land]] entry lists",
            ),
            (change.dev || !self.dev_only, "is not only for development"),
            (
                is_pulled_in || size.is_some(),
                "is not upgraded, but added, removed, downgraded or replaced",
            ),
            (
                is_pulled_in || size <= Some(self.up_to),
                "moves further than `up_to` allows",
            ),
            (
                self.unexercised || !change.direct || change.exercise == Some(Exercise::Exercised),
                "was exercised by no check, and `unexercised` is not set",
            ),
        ];
        let unmet = conditions.iter().position(|it| !it.0)?;
        Some((unmet, conditions[unmet].1))
    }
}

/// Below 1.0, a new minor version is a major update. So is a move that no numbers describe.
fn size(change: &Change) -> Option<Size> {
    let (from, to) = match (&change.movement, &change.claimed_versions) {
        (Movement::Replaced { from, to }, None) if from == to => return None,
        (Movement::Upgraded { .. } | Movement::Replaced { .. }, Some((from, to)))
        | (Movement::Upgraded { from, to } | Movement::Constraint { from, to }, _) => (from, to),
        (Movement::Replaced { .. }, None) => {
            let is_pin = matches!(
                change.package.ecosystem,
                Ecosystem::Github | Ecosystem::Oci | Ecosystem::Nix
            );
            return is_pin.then_some(Size::Major);
        }
        _ => return None,
    };
    // Of a range, any bound may be the one that moved.
    let bounds = |text: &'_ str| -> Vec<String> {
        let words = text.split([' ', ',', '|']);
        let bounds = words.map(|it| it.trim_start_matches(|it: char| !it.is_ascii_digit()));
        bounds
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let (from, to) = (bounds(from), bounds(to));
    let sizes = from.iter().zip(&to).map(|(from, to)| {
        if !same_line(from, to) {
            Size::Major
        } else if from.split('.').take(2).eq(to.split('.').take(2)) {
            Size::Patch
        } else {
            Size::Minor
        }
    });
    let size = sizes.max().filter(|_| from.len() == to.len());
    Some(size.unwrap_or(Size::Major))
}

#[cfg(test)]
mod tests {
    use bumpgate_core::RepoPath;

    use super::*;

    fn upgrade(from: &str, to: &str) -> Change {
        let (from, to) = (from.to_owned(), to.to_owned());
        Change {
            package: PackageId::new(Ecosystem::Npm, "p"),
            movement: Movement::Upgraded { from, to },
            claimed_versions: None,
            direct: true,
            dev: false,
            via: Vec::new(),
            file: RepoPath::root(),
            line: None,
            exercise: Some(Exercise::Exercised),
        }
    }

    fn refusal(entries: &[&str], changes: &[Change]) -> String {
        let entries = entries.iter().map(|it| toml::from_str(it).unwrap());
        Automatic(entries.collect())
            .refusal_of(changes, |_| changes.iter().any(|it| it.direct))
            .unwrap_or_default()
    }

    #[test]
    fn sizes() {
        for (from, to, expected) in [
            ("1.2.3", "1.2.4", Size::Patch),
            ("v1.2.3", "v1.3.0", Size::Minor),
            ("1.2.3", "2.0.0", Size::Major),
            ("0.2.3", "0.2.4", Size::Patch),
            ("0.2.3", "0.3.0", Size::Major),
            (">=1.0,<2", ">=1.0,<3", Size::Major),
            ("^1.0", "^1.0 || ^2.0", Size::Major),
            ("stable", "edge", Size::Major),
        ] {
            assert_eq!(size(&upgrade(from, to)), Some(expected), "{from} {to}");
        }
    }

    #[test]
    fn each_change_needs_an_entry_that_admits_it() {
        let entries = ["up_to = 'patch'", "up_to = 'major'\ndev_only = true"];
        let (patch, major) = (upgrade("1.0.0", "1.0.1"), upgrade("1.0.0", "2.0.0"));
        let dev = Change {
            dev: true,
            ..major.clone()
        };
        let indirect = Change {
            direct: false,
            exercise: None,
            ..major.clone()
        };
        let idle = Change {
            exercise: Some(Exercise::InstalledOnly),
            ..patch.clone()
        };
        let added = Change {
            movement: Movement::Added { to: "1".into() },
            ..patch.clone()
        };

        assert_eq!(
            refusal(&entries, &[patch.clone(), dev, indirect.clone()]),
            ""
        );
        assert!(refusal(&entries, &[patch.clone(), major]).contains("further"));
        assert!(refusal(&entries, &[indirect]).contains("further"));
        assert!(refusal(&entries, &[added]).contains("added"));
        let (idle, patch) = ([idle], [patch]);
        assert!(refusal(&entries, &idle).contains("exercised by no check"));
        assert_eq!(refusal(&["up_to = 'patch'\nunexercised = true"], &idle), "");
        assert!(refusal(&["up_to = 'major'\necosystems = ['pypi']"], &patch).contains("ecosystem"));
        assert!(refusal(&[], &patch).contains("no [[land]] entry"));
    }
}
