//! Copies of a build's POMs that keep all that decides its dependencies and nothing that runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::syntax::Node;
use bumpgate_lockfiles::syntax::xml::{self, children};
use regex::regex;

use crate::manager::text;

/// Any other needs an extension.
const PLAIN_PACKAGINGS: [&str; 6] = ["pom", "jar", "war", "ear", "ejb", "maven-plugin"];

/// `group:id:type[:classifier]:version`, in letters that are safe in a path and in XML.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Artifact([String; 5]);

impl Artifact {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let parts: Vec<_> = text.trim_end_matches([':', '.']).split(':').collect();
        let parts = match parts[..] {
            [group, id, kind, version] => [group, id, kind, "", version],
            [group, id, kind, classifier, version] => [group, id, kind, classifier, version],
            _ => return None,
        };
        let is_plain = |part: &&str| regex!(r"\A(\w[\w.+-]*)?\z").is_match(part);
        (parts.iter().all(is_plain) && !parts[0].is_empty()).then(|| Self(parts.map(str::to_owned)))
    }

    pub(super) fn dependency(&self) -> String {
        let tags = ["groupId", "artifactId", "type", "classifier", "version"];
        let fields = tags
            .iter()
            .zip(&self.0)
            .map(|(tag, text)| element(tag, text));
        element("dependency", &fields.collect::<String>())
    }

    pub(super) fn path(&self, repository: &Path) -> PathBuf {
        let [group, id, kind, classifier, version] = &self.0;
        let dash = if classifier.is_empty() { "" } else { "-" };
        let group = group.replace('.', "/");
        repository.join(format!(
            "{group}/{id}/{version}/{id}-{version}{dash}{classifier}.{kind}"
        ))
    }
}

pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

pub(super) fn element(name: &str, content: &str) -> String {
    format!("<{name}>{content}</{name}>")
}

/// A name that Maven's parser could read otherwise than ours is dropped with its element.
fn copy(name: &str, node: &Node) -> String {
    if !regex!(r"\A[\w.-]+\z").is_match(name) {
        return String::new();
    }
    let content = node.as_str().map_or_else(
        || node.entries().map(|(name, it)| copy(name, it)).collect(),
        escape,
    );
    element(name, &content)
}

fn copy_only(node: &Node, names: &[&str]) -> String {
    let kept = node.entries().filter(|it| names.contains(&it.0));
    kept.map(|(name, it)| copy(name, it)).collect()
}

fn read(files: &dyn Files, path: &RepoPath) -> Option<Node<'static>> {
    xml::parse(path, &text(files, path)?, "project").ok()
}

/// The project itself, then each of its profiles.
fn sections<'a>(pom: &'a Node<'static>) -> impl Iterator<Item = &'a Node<'static>> {
    std::iter::once(pom).chain(children(&pom["profiles"], "profile"))
}

fn pom_at(from: &RepoPath, relative: &str) -> Option<RepoPath> {
    let path = from.parent().join(relative)?;
    Some(if path.extension() == Some("xml") {
        path
    } else {
        path.child("pom.xml")
    })
}

/// A POM and its modules, theirs too. Without `in_profiles`, only those that are always built.
fn reactor(
    files: &dyn Files,
    root: &RepoPath,
    in_profiles: bool,
) -> BTreeMap<RepoPath, Node<'static>> {
    let (mut poms, mut pending) = (BTreeMap::new(), vec![root.clone()]);
    while let Some(path) = pending.pop() {
        if let Some(pom) = (!poms.contains_key(&path))
            .then(|| read(files, &path))
            .flatten()
        {
            let sections = sections(&pom).take(if in_profiles { usize::MAX } else { 1 });
            let modules = sections.flat_map(|it| children(&it["modules"], "module"));
            pending.extend(modules.filter_map(|it| pom_at(&path, it.as_str()?)));
            poms.insert(path, pom);
        }
    }
    poms
}

/// The outermost POM whose build includes this one.
pub(super) fn root(files: &dyn Files, pom: &RepoPath) -> RepoPath {
    let above = pom.parent().ancestors().map(|it| it.child("pom.xml"));
    let including = above.filter(|it| reactor(files, it, false).contains_key(pom));
    including.last().unwrap_or_else(|| pom.clone())
}

/// The repositories that the target names. Their ids select passwords, so no side may move one.
pub(super) fn repositories(tip: &dyn Files, root: &RepoPath) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for pom in reactor(tip, root, true).values() {
        for list in ["repositories", "pluginRepositories"] {
            for (_, repository) in pom[list].entries() {
                let (id, url) = (
                    repository["id"].as_str(),
                    repository["url"].as_str().unwrap_or("$"),
                );
                let property = |it: &regex::Captures| {
                    pom["properties"][&it[1]].as_str().unwrap_or("$").to_owned()
                };
                let url = regex!(r"\$\{([^}]*)\}").replace_all(url, property);
                if let Some(id) = id.filter(|_| !url.contains('$')) {
                    let fields = copy_only(repository, &["id", "releases", "snapshots"]);
                    found
                        .entry(id.to_owned())
                        .or_insert(fields + &element("url", &escape(&url)));
                }
            }
        }
    }
    found
}

/// A plugin's coordinates, so that it can be downloaded, and not whether it is an extension.
fn plugins(list: &Node) -> String {
    let plugin = |node: &Node| {
        let id = node["artifactId"].as_str().unwrap_or("$");
        // The one plugin that a fetch runs must get nothing more on its class path.
        let may_be_ours = id.contains('$') || id == "maven-dependency-plugin";
        let kept = ["groupId", "artifactId", "version", "dependencies"];
        element(
            "plugin",
            &copy_only(node, &kept[..if may_be_ours { 3 } else { 4 }]),
        )
    };
    element(
        "plugins",
        &children(list, "plugin").map(plugin).collect::<String>(),
    )
}

/// Properties can set any plugin's parameters, and so redirect what the fetch's plugin writes.
fn properties(node: &Node) -> String {
    let parameter = regex!(
        r"(?i)\A(output|append|include|exclude|mdep\.|scope\z|skip\z|verbose\z|silent\z|tokens\z|maven\.repo|aether\.)"
    );
    let kept = node.entries().filter(|it| !parameter.is_match(it.0));
    element(
        "properties",
        &kept.map(|(name, it)| copy(name, it)).collect::<String>(),
    )
}

/// What a project and a profile both may hold.
fn section(node: &Node) -> String {
    let build = &node["build"];
    let managed = element(
        "pluginManagement",
        &plugins(&build["pluginManagement"]["plugins"]),
    );
    copy_only(node, &["dependencies", "dependencyManagement"])
        + &properties(&node["properties"])
        + &element("build", &(managed + &plugins(&build["plugins"])))
}

fn coordinates(node: &Node, inherited: &Node) -> [String; 3] {
    ["groupId", "artifactId", "version"].map(|key| {
        node[key]
            .as_str()
            .or(inherited[key].as_str().filter(|_| key != "artifactId"))
            .unwrap_or_default()
            .to_owned()
    })
}

/// The outlines of a build, by their paths, or the parents that must be downloaded first.
#[derive(Default)]
pub(super) struct Outlines {
    pub(super) files: BTreeMap<String, String>,
    pub(super) missing: BTreeSet<Artifact>,
    /// Paths of the tree that a profile's activation asks about. An empty directory will do for each.
    pub(super) probed: BTreeSet<String>,
}

impl Outlines {
    /// The build's own POMs lie under `tree/`. `repositories` is XML to add to each.
    pub(super) fn of(
        files: &dyn Files,
        root: &RepoPath,
        cache: &Path,
        repositories: &str,
    ) -> Result<Self, String> {
        let modules = reactor(files, root, true);
        let mut outlines = Self::default();
        let mut pending: Vec<_> = modules
            .iter()
            .map(|(path, pom)| (format!("tree/{path}"), pom.clone()))
            .collect();
        while let Some((place, pom)) = pending.pop() {
            if outlines.files.contains_key(&place) {
                continue;
            }
            // Maven takes the real parent wherever it does not find ours, and settings from `.mvn`.
            if regex!(r"[$\\\x00-\x1f]|/\.mvn/|\s\z").is_match(&place) {
                return Err(format!("Maven cannot safely be shown a POM at {place}"));
            }
            let path = place.strip_prefix("tree/").and_then(RepoPath::new);
            let mut xml = copy_only(&pom, &["modelVersion", "groupId", "artifactId", "version"]);
            if pom["parent"].is_table() {
                let wanted = coordinates(&pom["parent"], &pom["parent"]);
                let relative = pom["parent"]["relativePath"].as_str().unwrap_or("..");
                let beside = path.as_ref().and_then(|path| pom_at(path, relative));
                let beside = beside.and_then(|it| Some((it.clone(), read(files, &it)?)));
                let mut own = beside.into_iter().chain(modules.clone());
                let found = own.find(|(_, it)| {
                    coordinates(it, &it["parent"]) == wanted && !wanted[2].contains(['[', '('])
                });
                let (parent_place, parent) = if let Some((path, parent)) = found {
                    (format!("tree/{path}"), parent)
                } else {
                    let [group, id, version] = &wanted;
                    let artifact = Artifact::parse(&format!("{group}:{id}:pom:{version}"));
                    let artifact = artifact
                        .ok_or_else(|| format!("the parent {group}:{id} has no fixed version"))?;
                    let Ok(bytes) = std::fs::read(artifact.path(cache)) else {
                        outlines.missing.insert(artifact);
                        continue;
                    };
                    // Maven would read the real parent in place of one that is not what it asked for.
                    let parent = xml::parse(
                        &RepoPath::root(),
                        &String::from_utf8_lossy(&bytes),
                        "project",
                    )
                    .ok();
                    let parent = parent.filter(|it| coordinates(it, &it["parent"]) == wanted);
                    let parent = parent.ok_or_else(|| {
                        format!("the registry's {group}:{id}:{version} is not that POM")
                    })?;
                    (format!("parents/{group}/{id}/{version}/pom.xml"), parent)
                };
                let way = "../".repeat(place.matches('/').count()) + &escape(&parent_place);
                let fields = copy_only(&pom["parent"], &["groupId", "artifactId", "version"]);
                xml += &element("parent", &(fields + &element("relativePath", &way)));
                pending.push((parent_place, parent));
            }
            for profile in children(&pom["profiles"], "profile") {
                for (_, asked) in profile["activation"]["file"].entries() {
                    let asked = regex!(r"\A\$\{(project\.)?basedir\}/")
                        .replace(asked.as_str().unwrap_or("."), "");
                    let paths = modules
                        .keys()
                        .filter_map(|module| module.parent().join(&asked));
                    let present = paths
                        .filter(|path| files.paths().iter().any(|it| it.below(path).is_some()));
                    outlines
                        .probed
                        .extend(present.map(|path| format!("tree/{path}")));
                }
            }
            let packaging = pom["packaging"]
                .as_str()
                .filter(|it| PLAIN_PACKAGINGS.contains(it));
            // A module is named only if it has an outline, or it could lead Maven to a real POM.
            let body = |node: &Node| {
                let named = children(&node["modules"], "module").filter(|it| {
                    let module = path
                        .as_ref()
                        .zip(it.as_str())
                        .and_then(|(path, name)| pom_at(path, name));
                    module.is_some_and(|it| modules.contains_key(&it))
                        && !it.as_str().unwrap_or_default().contains(['$', '\\'])
                });
                section(node)
                    + &element(
                        "modules",
                        &named.map(|it| copy("module", it)).collect::<String>(),
                    )
            };
            let profiles = children(&pom["profiles"], "profile").map(|it| {
                element(
                    "profile",
                    &(copy_only(it, &["id", "activation"]) + &body(it)),
                )
            });
            let (packaging, profiles) = (
                element("packaging", packaging.unwrap_or("jar")),
                element("profiles", &profiles.collect::<String>()),
            );
            let _ = write!(xml, "{packaging}{}{profiles}{repositories}", body(&pom));
            outlines.files.insert(place, element("project", &xml));
        }
        Ok(outlines)
    }
}

#[cfg(test)]
mod tests {
    use bumpgate_core::MemoryFiles;

    use super::*;

    const PARENT: &str =
        "<parent><groupId>g</groupId><artifactId>p</artifactId><version>1</version>";

    fn outlines(files: &[(&str, &str)]) -> Result<Outlines, String> {
        let files = MemoryFiles::new(files.iter().copied());
        Outlines::of(
            &files,
            &RepoPath::root().child("pom.xml"),
            Path::new("/nowhere"),
            "",
        )
    }

    #[test]
    fn nothing_that_maven_would_load_is_kept() {
        let pom = "<project><packaging>bundle</packaging><profiles><profile>
            <pluginRepositories><pluginRepository><url>loaded</url></pluginRepository></pluginRepositories>
            <build><extensions><extension><artifactId>loaded</artifactId></extension></extensions><plugins>
            <plugin><artifactId>kept</artifactId><extensions>true</extensions></plugin>
            <plugin><artifactId>${name}</artifactId><dependencies>loaded</dependencies></plugin>
            </plugins></build></profile></profiles></project>";
        let outline = &outlines(&[("pom.xml", pom)]).unwrap().files["tree/pom.xml"];
        assert!(outline.contains("kept"));
        assert!(
            !regex!("loaded|extension|bundle").is_match(outline),
            "{outline}"
        );
    }

    #[test]
    fn a_parent_is_outlined_or_asked_for_and_never_left_to_maven() {
        let child = |path| {
            format!("<project>{PARENT}<relativePath>{path}</relativePath></parent></project>")
        };
        let parent = format!("{}</project>", PARENT.replace("parent", "project"));
        let with_parent_at = |path| outlines(&[("pom.xml", &child(path)), (path, &parent)]);
        assert_eq!(with_parent_at("up/pom.xml").unwrap().files.len(), 2);
        assert!(with_parent_at(".mvn/pom.xml").is_err());
        assert!(with_parent_at("up\\pom.xml").is_err());
        assert_eq!(
            outlines(&[("pom.xml", &child("gone"))])
                .unwrap()
                .missing
                .len(),
            1
        );
    }
}
