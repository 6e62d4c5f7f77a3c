//! The values that a chart knows of, as far as its text tells.

use std::collections::BTreeSet;

use bumpgate_core::{Files, RepoPath};
use bumpgate_kube::schema::{self, Offered};
use bumpgate_kube::{Json, Leaf, leaves};
use regex::regex;
use serde_json::Value;

use crate::chart::{self, Chart};
use crate::tree::{below, text};

type Path = Vec<String>;

#[derive(Default)]
pub(super) struct Surface {
    /// Every path with a default or a mention, and every start of one.
    known: BTreeSet<Path>,
    /// What its templates name after `.Values`.
    mentioned: BTreeSet<Path>,
    /// Each `.word` and `"word"` of its templates.
    words: BTreeSet<String>,
}

impl Surface {
    pub(super) fn of(chart: &Chart) -> Self {
        let mut surface = Self::default();
        surface.add(chart, &RepoPath::root(), &[]);
        surface
    }

    /// The start of `path` that this chart knew and `newer` seems not to.
    pub(super) fn lost_in<'p>(&self, newer: &Self, path: &'p [String]) -> Option<&'p [String]> {
        let mut starts = (1..=path.len()).map(|length| &path[..length]);
        let is_lost = |start: &&[String]| {
            let word = &start[start.len() - 1];
            (self.known.contains(*start) && !newer.known.contains(*start))
                || (self.words.contains(word) && !newer.words.contains(word))
                || (self.reaches(start) && !newer.reaches(start))
        };
        starts.find(is_lost)
    }

    /// The paths that only this chart knows and that end as `lost` does, or nearly, or lie beside it.
    pub(super) fn heirs_of(&self, older: &Self, lost: &[String]) -> Vec<String> {
        const SHOWN: usize = 3;
        const STEM: usize = 6;
        let new = || self.known.difference(&older.known);
        let stem = |path: &[String]| path[path.len() - 1].chars().take(STEM).collect::<String>();
        let mut heirs: Vec<_> = new().filter(|it| it.last() == lost.last()).collect();
        if heirs.is_empty() {
            heirs.extend(new().filter(|it| stem(it) == stem(lost)));
        }
        if heirs.is_empty() {
            heirs.extend(new().filter(|it| it[..it.len() - 1] == lost[..lost.len() - 1]));
        }
        heirs.iter().take(SHOWN).map(|it| it.join(".")).collect()
    }

    /// Whether a template names the path, something in it, or something around it.
    pub(super) fn reaches(&self, path: &[String]) -> bool {
        let mut inside = self.mentioned.range(path.to_vec()..);
        inside.next().is_some_and(|it| it.starts_with(path))
            || (1..path.len()).any(|length| self.mentioned.contains(&path[..length]))
    }

    fn add(&mut self, chart: &Chart, directory: &RepoPath, prefix: &[String]) {
        let mention = regex!(r"\.Values((?:\)?\.[A-Za-z0-9_]+)+)");
        let parts = parts(chart, directory);
        let is_setting = |it: &Leaf| chart.is_own && prefix.is_empty() && is_for(&parts, it);
        let defaults = leaves(&values(chart, directory)).into_iter();
        for leaf in defaults.filter(|it| !is_setting(it)) {
            self.know(prefix, leaf.path);
        }
        for path in below(chart, &directory.child("templates")) {
            let text = text(chart, path);
            for found in mention.captures_iter(&text) {
                self.mention(prefix, &found[1].replace(')', ""));
            }
            let words = text.split(['.', '"']).skip(1).filter_map(|rest| {
                rest.split(|it: char| !it.is_alphanumeric() && it != '_')
                    .next()
            });
            self.words.extend(words.map(str::to_owned));
        }
        for dependency in chart::dependencies(chart, directory).unwrap_or_default() {
            for condition in dependency["condition"].text().split(',') {
                self.mention(prefix, condition.trim());
            }
            for tag in dependency["tags"].strings() {
                self.mention(&[], &format!("tags.{tag}"));
            }
        }
        for (key, directory) in parts {
            self.words.insert(key.clone());
            self.add(chart, &directory, &[prefix, &[key]].concat());
        }
    }

    fn mention(&mut self, prefix: &[String], dotted: &str) {
        let keys = dotted.split('.').filter(|it| !it.is_empty());
        let path: Path = keys.map(str::to_owned).collect();
        if !path.is_empty() {
            self.words.extend(path.iter().cloned());
            let whole = self.know(prefix, path);
            self.mentioned.extend(whole);
        }
    }

    /// Gives the paths by which it can be set: a global one has two.
    fn know(&mut self, prefix: &[String], path: Path) -> Vec<Path> {
        let mut all = vec![[prefix, &path].concat()];
        if path[0] == "global" {
            all.push(path);
        }
        for path in &all {
            self.known
                .extend((1..=path.len()).map(|length| path[..length].to_vec()));
        }
        all
    }
}

/// What a chart of the repository sets for its dependencies.
pub(super) fn own_settings(chart: &Chart) -> Vec<Leaf> {
    let (root, mut all) = (RepoPath::root(), Vec::new());
    if chart.is_own {
        let parts = parts(chart, &root);
        all = leaves(&values(chart, &root));
        all.retain(|it| is_for(&parts, it));
    }
    all
}

pub(super) fn offer(chart: &Chart, offered: &mut Offered) {
    let is_own = |it: &RepoPath| chart.is_own && it.parent().is_root();
    for path in chart.paths().iter().filter(|it| !is_own(it)) {
        let read = || chart::read(chart, path).unwrap_or_default();
        match path.file_name() {
            "values.schema.json" => schema::offer(&read(), "", offered),
            "values.yaml" => offered.extend(
                leaves(&read())
                    .into_iter()
                    .filter_map(|mut leaf| Some((leaf.path.pop()?, leaf.value.printed()))),
            ),
            _ => {}
        }
    }
}

fn is_for(parts: &[(String, RepoPath)], leaf: &Leaf) -> bool {
    leaf.path[0] == "global" || parts.iter().any(|it| it.0 == leaf.path[0])
}

fn values(chart: &Chart, directory: &RepoPath) -> Value {
    chart::read(chart, &directory.child("values.yaml")).unwrap_or_default()
}

/// The key of each subchart's values, and its directory.
fn parts(chart: &Chart, directory: &RepoPath) -> Vec<(String, RepoPath)> {
    let dependencies = chart::dependencies(chart, directory).unwrap_or_default();
    let mut parts = Vec::new();
    for (directory, about) in chart::subcharts(chart, directory).unwrap_or_default() {
        let named = dependencies.iter().filter(|it| it["name"] == about["name"]);
        let mut keys: Vec<_> = named
            .map(|it| it.get("alias").unwrap_or(&it["name"]))
            .collect();
        if keys.is_empty() {
            keys.push(&about["name"]);
        }
        parts.extend(keys.into_iter().map(|it| (it.printed(), directory.clone())));
    }
    parts
}
