//! poetry.lock. Before format 2.1 an entry has neither groups nor markers, so both are worked
//! out by following the edges from pyproject.toml.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Ecosystem, PackageName};
use bumpgate_lockfiles::range::admits;
use bumpgate_lockfiles::syntax::{Node, toml};
use bumpgate_lockfiles::{Problem, read_text, version};
use regex::regex;

use super::{Selected, is_usual};
use crate::Side;
use crate::python::parts::TestedParts;
use crate::python::venv::name_of;

/// Markers that must all hold.
type Way = BTreeSet<String>;
/// Past this many ways to one package, it is installed everywhere.
const MAX_WAYS: usize = 32;

#[derive(Clone)]
struct Edge {
    name: PackageName,
    range: String,
    extras: Vec<String>,
    markers: Way,
    optional: bool,
}

/// The walk has already decided which extras are on.
fn without_extras(marker: &str) -> String {
    regex!(r#"extra\s*[=!]=\s*['"][^'"]*['"]"#)
        .replace_all(marker, "os_name != ''")
        .into_owned()
}

impl Edge {
    fn of_requirement(line: &str) -> Self {
        let (requirement, marker) = line.split_once(';').unzip();
        let parts =
            regex!(r"^\s*[\w.-]*\s*(?:\[([^\]]*)\])?([^@]*)").captures(requirement.unwrap_or(line));
        let part = |index| {
            parts
                .as_ref()
                .and_then(|it| it.get(index))
                .map_or("", |it| it.as_str())
        };
        Self {
            name: name_of(line.trim()),
            range: part(2).replace(['(', ')'], ""),
            extras: part(1).split(',').map(|it| it.trim().to_owned()).collect(),
            markers: marker.map(without_extras).into_iter().collect(),
            optional: false,
        }
    }
}

struct Walk<'a> {
    packages: Vec<(PackageName, &'a Node<'a>)>,
    python: &'a str,
}

impl Walk<'_> {
    fn allows_python(&self, range: &Node) -> bool {
        range
            .as_str()
            .is_none_or(|it| admits(Ecosystem::Pypi, it, self.python) != Some(false))
    }

    /// From a table in which each name has a range, a table, or a list of tables.
    fn edges(&self, table: &Node) -> Vec<Edge> {
        let mut edges = Vec::new();
        for (name, node) in table.entries().filter(|it| it.0 != "python") {
            let choices = if node.is_list() {
                node.items()
            } else {
                std::slice::from_ref(node)
            };
            for choice in choices
                .iter()
                .filter(|it| self.allows_python(&it["python"]))
            {
                let platform = choice["platform"]
                    .as_str()
                    .map(|it| format!("sys_platform == '{it}'"));
                edges.push(Edge {
                    name: name_of(name),
                    range: choice
                        .as_str()
                        .or(choice["version"].as_str())
                        .unwrap_or("*")
                        .to_owned(),
                    extras: choice["extras"].strings().map(str::to_owned).collect(),
                    markers: choice["markers"]
                        .as_str()
                        .map(without_extras)
                        .into_iter()
                        .chain(platform)
                        .collect(),
                    optional: choice["optional"].is_true(),
                });
            }
        }
        edges
    }

    /// The edges of a package that an extra turns on, or with no extra those that are always on.
    fn edges_of(&self, package: &Node, extra: &str) -> Vec<Edge> {
        let listed = package["extras"]
            .entries()
            .filter(|it| name_of(it.0) == name_of(extra));
        let listed: Vec<_> = listed
            .flat_map(|it| it.1.strings().map(Edge::of_requirement))
            .collect();
        let mut edges = self.edges(&package["dependencies"]);
        edges.retain(|edge| {
            if extra.is_empty() {
                !edge.optional
            } else {
                listed.iter().any(|it| it.name == edge.name)
            }
        });
        for edge in &mut edges {
            edge.extras.extend(
                listed
                    .iter()
                    .filter(|it| it.name == edge.name)
                    .flat_map(|it| it.extras.clone()),
            );
        }
        edges
    }

    /// The entries that an edge can mean. Where there is but one, Poetry has vouched for it.
    fn targets(&self, edge: &Edge) -> Vec<usize> {
        let mut named: Vec<_> = (0..self.packages.len())
            .filter(|&it| self.packages[it].0 == edge.name)
            .collect();
        if named.len() > 1 {
            named.retain(|&index| {
                let package = self.packages[index].1;
                let version = package["version"].as_str().unwrap_or_default();
                self.allows_python(&package["python-versions"])
                    && admits(Ecosystem::Pypi, &edge.range, version) != Some(false)
            });
        }
        named
    }

    /// The ways to each entry from these edges.
    fn reach(&self, roots: &[Edge]) -> BTreeMap<usize, Vec<Way>> {
        let mut ways = BTreeMap::<(usize, String), Vec<Way>>::new();
        let mut pending = roots.to_vec();
        while let Some(edge) = pending.pop() {
            for index in self.targets(&edge) {
                for extra in edge.extras.iter().map(String::as_str).chain([""]) {
                    let known = ways.entry((index, extra.to_owned())).or_default();
                    let way = if known.len() < MAX_WAYS {
                        edge.markers.clone()
                    } else {
                        Way::new()
                    };
                    if known.iter().any(|it| it.is_subset(&way)) {
                        continue;
                    }
                    for mut next in self.edges_of(self.packages[index].1, extra) {
                        next.markers.extend(way.iter().cloned());
                        pending.push(next);
                    }
                    known.retain(|it| !way.is_subset(it));
                    known.push(way);
                }
            }
        }
        let plain = ways.into_iter().filter(|((_, extra), _)| extra.is_empty());
        plain.map(|((index, _), ways)| (index, ways)).collect()
    }

    /// Each group and extra of the project, with whether `poetry install` or a test needs it.
    fn options(&self, manifest: &Node, tested: &TestedParts) -> Vec<(bool, Vec<Edge>)> {
        let (poetry, project) = (&manifest["tool"]["poetry"], &manifest["project"]);
        let listed = |list: &Node| list.strings().map(Edge::of_requirement).collect::<Vec<_>>();
        let is_default =
            |group: &str| is_usual(group, tested) || !poetry["group"][group]["optional"].is_true();
        let is_tested = |extra: &str| is_usual(extra, tested) || tested.has_extra(extra);
        let mut options = vec![
            (true, listed(&project["dependencies"])),
            (true, self.edges_of(poetry, "")),
            (true, self.edges(&poetry["dev-dependencies"])),
        ];
        options.extend(
            poetry["group"]
                .entries()
                .map(|(name, it)| (is_default(name), self.edges(&it["dependencies"]))),
        );
        options.extend(
            manifest["dependency-groups"]
                .entries()
                .map(|(name, it)| (is_default(name), listed(it))),
        );
        options.extend(
            project["optional-dependencies"]
                .entries()
                .map(|(name, it)| (is_tested(name), listed(it))),
        );
        options.extend(
            poetry["extras"]
                .entries()
                .map(|(name, _)| (is_tested(name), self.edges_of(poetry, name))),
        );
        options.sort_by_key(|option| !option.0);
        options
    }
}

fn any_of(ways: &[Way]) -> Option<String> {
    let all_of = |way: &Way| {
        way.iter()
            .map(|it| format!("({})", it.trim()))
            .collect::<Vec<_>>()
            .join(" and ")
    };
    let is_conditional = !ways.is_empty() && !ways.iter().any(Way::is_empty);
    is_conditional.then(|| ways.iter().map(all_of).collect::<Vec<_>>().join(" or "))
}

pub(super) fn select(side: &Side, text: &str, python: &str) -> Result<Vec<Selected>, Problem> {
    let path = side.project.directory.child("pyproject.toml");
    let manifest = read_text(side.files, &path)?.unwrap_or_default();
    let lock = toml::parse(&side.project.lockfile.path, text)?;
    Ok(selected(
        &toml::parse(&path, &manifest)?,
        &lock,
        side.changed,
        &TestedParts::of(side.tip),
        python,
    ))
}

fn selected(
    manifest: &Node,
    lock: &Node,
    changed: &[PackageName],
    tested: &TestedParts,
    python: &str,
) -> Vec<Selected> {
    let packages = lock["package"]
        .items()
        .iter()
        .map(|it| (name_of(it["name"].as_str().unwrap_or_default()), it));
    let walk = Walk {
        packages: packages.collect(),
        python,
    };
    let (mut roots, mut reached) = (Vec::new(), BTreeSet::new());
    for (is_default, edges) in walk.options(manifest, tested) {
        let names: Vec<_> = walk
            .reach(&edges)
            .into_keys()
            .map(|it| &walk.packages[it].0)
            .collect();
        let is_gain = |name: &&PackageName| {
            !reached.contains(name) && (changed.contains(name) || name.as_str() == "pytest")
        };
        if is_default || names.iter().any(is_gain) {
            roots.extend(edges);
            reached.extend(names);
        }
    }
    let mut selected: Vec<Selected> = Vec::new();
    for (index, ways) in walk.reach(&roots) {
        let (name, node) = &walk.packages[index];
        // Only the entry's own marker, one for each group, keeps two versions of a package apart.
        let own = &node["markers"];
        let own = own
            .as_str()
            .into_iter()
            .chain(own.entries().filter_map(|it| it.1.as_str()));
        let own: Vec<_> = own.map(|it| Way::from([without_extras(it)])).collect();
        let has_rival = walk.packages.iter().filter(|it| it.0 == *name).count() > 1;
        let marker = any_of(if has_rival && !own.is_empty() {
            &own
        } else {
            &ways
        });
        selected.push(Selected::new(name.as_str(), node, &node["source"], marker));
    }
    let is_newer = |rival: &Selected, entry: &Selected| {
        let versions = rival.version.as_ref().zip(entry.version.as_ref());
        let order =
            versions.and_then(|(left, right)| version::compare(Ecosystem::Pypi, left, right));
        rival.name == entry.name
            && rival.marker == entry.marker
            && order.is_some_and(std::cmp::Ordering::is_gt)
    };
    let beaten: Vec<_> = selected
        .iter()
        .map(|entry| selected.iter().any(|rival| is_newer(rival, entry)))
        .collect();
    selected
        .into_iter()
        .zip(beaten)
        .filter(|it| !it.1)
        .map(|it| it.0)
        .collect()
}

#[cfg(test)]
mod tests {
    use bumpgate_core::{MemoryFiles, RepoPath};

    use super::*;

    #[test]
    fn an_extra_that_ci_tests_with_is_installed() {
        let parse = |text| toml::parse(&RepoPath::root(), text).unwrap();
        let manifest = parse("project.optional-dependencies = { cli = ['args'], gpu = ['cuda'] }");
        let lock = parse("package = [{ name = 'args' }, { name = 'cuda' }]");
        let ci = "unit:\n  script:\n  - poetry install -E cli\n  - poetry run pytest\n";
        let tested = TestedParts::of(&MemoryFiles::new([(".gitlab-ci.yml", ci)]));
        let selected = selected(&manifest, &lock, &[], &tested, "3.12.1");
        let names: Vec<_> = selected.iter().map(|it| it.name.as_str()).collect();
        assert_eq!(names, ["args"]);
    }

    #[test]
    fn an_old_lockfile_gets_its_markers_and_groups_from_the_edges() {
        let parse = |text| toml::parse(&RepoPath::root(), text).unwrap();
        let manifest = parse(
            r#"[tool.poetry]
            dependencies = { python = "^3.8", web = { version = "^1", extras = ["fast"] }, old = { version = "*", python = "<3.9" } }
            group.docs = { optional = true, dependencies = { site = "*" } }
            group.plots = { optional = true, dependencies = { arrays = "*" } }"#,
        );
        let lock = parse(
            r#"package = [
            { name = "arrays", version = "1", python-versions = "<3.10" },
            { name = "arrays", version = "2", python-versions = ">=3.10" },
            { name = "console", version = "1", dependencies = { win = "*" } },
            { name = "loop", version = "1" }, { name = "old", version = "1" }, { name = "site", version = "1" },
            { name = "web", version = "1", extras = { fast = ["loop (>=1)"], docs = ["site"] }, dependencies = { console = { version = "*", markers = "os_name == 'nt'" }, loop = { version = "*", optional = true }, site = { version = "*", optional = true } } },
            { name = "win", version = "1" },
            ]"#,
        );
        let tested = TestedParts::default();
        let selected = selected(&manifest, &lock, &[name_of("arrays")], &tested, "3.12.1");
        let line = |it: Selected| {
            format!(
                "{} {} {}",
                it.name,
                it.version.unwrap(),
                it.marker.unwrap_or_default()
            )
        };
        let lines: Vec<_> = selected.into_iter().map(line).collect();
        assert_eq!(
            lines,
            [
                "arrays 2 ",
                "console 1 (os_name == 'nt')",
                "loop 1 ",
                "web 1 ",
                "win 1 (os_name == 'nt')"
            ]
        );
    }
}
