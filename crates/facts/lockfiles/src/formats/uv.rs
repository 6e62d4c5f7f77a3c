//! `uv.lock`.

use std::collections::BTreeSet;

use bumpgate_core::{Files, PackageId, RepoPath};
use foldhash::HashMap;
use pep440_rs::VersionSpecifiers;

use crate::manifests::{PyProject, python_id, workspace_members};
use crate::syntax::{Node, toml};
use crate::{Declared, Format, Lockfile, Mismatch, Package, Pin, Problem, Resolution, Source};

pub(crate) static FORMAT: Format = Format {
    name: "uv",
    claims: |path| path.file_name() == "uv.lock",
    may_own: |lockfile, other| Format::named_below(lockfile, other, &[PyProject::NAME]),
    read,
};

const LOCAL: [&str; 3] = ["editable", "virtual", "directory"];

/// The file's entries by name, each with its index among the packages. A member has none.
type Entries<'a> = HashMap<&'a str, Vec<(&'a Node<'a>, Option<usize>)>>;

/// What the file records for the workspace's root or for one of its members.
#[derive(Default)]
struct Project<'a> {
    /// Packages, and whether they are for development.
    edges: Vec<(usize, bool)>,
    /// The manifest's requirements as they were at locking.
    recorded: Vec<&'a Node<'a>>,
}

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = toml::parse(path, text)?;
    let version = &root["version"];
    if version.as_str() != Some("1") {
        return Err(Problem::unknown_version(
            path,
            version.line,
            version.as_str(),
            "1",
        ));
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let nodes = root.get("package").unwrap_or(&root["distribution"]).items();
    let members: BTreeSet<_> = root["manifest"]["members"].strings().collect();
    let mut entries = Entries::default();
    let mut indices = Vec::new();
    for node in nodes {
        let (Some(name), Some(source)) = (node["name"].as_str(), source(&node["source"])) else {
            return Err(Problem::damaged(
                path,
                node.line,
                "a package has no name or no source",
            ));
        };
        let is_member = directory(node).is_some_and(|it| it == "." || members.contains(name));
        let index = (!is_member).then_some(lockfile.packages.len());
        lockfile
            .packages
            .extend(index.map(|_| package(node, name, source)));
        entries.entry(name).or_default().push((node, index));
        indices.push(index);
    }

    let mut projects: HashMap<RepoPath, Project> = HashMap::default();
    let project_in = |directory: &str| {
        let manifest = path
            .parent()
            .join(directory)
            .map(|it| it.child(PyProject::NAME));
        manifest.unwrap_or_default()
    };
    for (node, index) in nodes.iter().zip(indices) {
        let runtime = node["dependencies"]
            .items()
            .iter()
            .chain(grouped(&node["optional-dependencies"]));
        let runtime = targets(&entries, runtime, &mut lockfile);
        if let Some(index) = index {
            lockfile.packages[index].dependencies = runtime;
            continue;
        }
        let dev = targets(&entries, grouped(&node["dev-dependencies"]), &mut lockfile);
        let project = projects
            .entry(project_in(directory(node).unwrap_or(".")))
            .or_default();
        project
            .edges
            .extend(runtime.into_iter().map(|it| (it, false)));
        project.edges.extend(dev.into_iter().map(|it| (it, true)));
        project
            .recorded
            .extend(node["metadata"]["requires-dist"].items());
        project
            .recorded
            .extend(grouped(&node["metadata"]["requires-dev"]));
    }
    // A root with no `[project]` table has no entry of its own.
    let top = projects.entry(project_in(".")).or_default();
    for requirement in grouped(&root["manifest"]["dependency-groups"])
        .chain(root["manifest"]["requirements"].items())
    {
        let namesakes = requirement["name"].as_str().and_then(|it| entries.get(it));
        top.edges.extend(
            namesakes
                .into_iter()
                .flatten()
                .filter_map(|it| Some((it.1?, true))),
        );
        top.recorded.push(requirement);
    }

    declare_workspace(files, &mut lockfile, &projects);
    let roots = projects.values().flat_map(|project| &project.edges);
    lockfile.mark_from_roots(&roots.copied().collect::<Vec<_>>());
    Ok(lockfile)
}

fn grouped<'a>(groups: &'a Node<'a>) -> impl Iterator<Item = &'a Node<'a>> {
    groups.entries().flat_map(|(_, group)| group.items())
}

fn directory<'a>(package: &'a Node) -> Option<&'a str> {
    LOCAL
        .iter()
        .find_map(|&key| package["source"][key].as_str())
}

fn source(table: &Node) -> Option<Source> {
    table.entries().find_map(|(kind, node)| {
        let address = node.as_str()?.to_owned();
        match kind {
            "registry" => Some(Source::Registry { url: Some(address) }),
            "git" => Some(Source::git(&address)),
            "url" => Some(Source::Url(address)),
            _ => (kind == "path" || LOCAL.contains(&kind)).then_some(Source::Path(address)),
        }
    })
}

fn package(node: &Node, name: &str, source: Source) -> Package {
    let archives = node.get("sdist").into_iter().chain(node["wheels"].items());
    let pin = Pin::of(&source, node["version"].as_str());
    Package {
        hashes: archives.filter_map(fingerprint).collect(),
        ..Package::new(python_id(name), pin, source, node["name"].line)
    }
}

/// An archive with no hash is known by its address, so that adding one is still a change.
fn fingerprint(archive: &Node) -> Option<String> {
    let hash = archive["hash"].as_str().map(str::to_owned);
    hash.or_else(|| Some(format!("unhashed:{}", archive["url"].as_str()?)))
}

/// An edge gives a version and a source only where the name alone is ambiguous.
fn targets<'a>(
    entries: &Entries,
    edges: impl Iterator<Item = &'a Node<'a>>,
    lockfile: &mut Lockfile,
) -> Vec<usize> {
    let mut targets = Vec::new();
    for edge in edges {
        let name = edge["name"].as_str().unwrap_or_default();
        let fits = |node: &Node, key| edge.get(key).is_none_or(|wanted| *wanted == node[key]);
        let mut namesakes = entries.get(name).into_iter().flatten();
        if let Some((_, index)) = namesakes.find(|it| fits(it.0, "version") && fits(it.0, "source"))
        {
            targets.extend(index);
        } else {
            lockfile.dangling(edge.line, name);
        }
    }
    targets
}

fn declare_workspace(
    files: &dyn Files,
    lockfile: &mut Lockfile,
    projects: &HashMap<RepoPath, Project>,
) {
    let directory = lockfile.path.parent();
    let mut read =
        |path: &RepoPath| Problem::set_aside(PyProject::read(files, path), &mut lockfile.problems);
    let Some(root) = read(&directory.child(PyProject::NAME)) else {
        return;
    };
    let members = workspace_members(files, &directory, &root.workspace, PyProject::NAME);
    let members: Vec<_> = members.iter().filter_map(read).collect();
    let own: Vec<_> = members
        .iter()
        .chain([&root])
        .filter_map(|it| it.id.as_ref())
        .collect();
    let unlocked = Project::default();
    for manifest in std::iter::once(&root).chain(&members) {
        let project = projects.get(&manifest.path).unwrap_or(&unlocked);
        lockfile.manifests.push(manifest.path.clone());
        lockfile
            .declared
            .extend(manifest.build_requirements.iter().cloned());
        let wanted = manifest.dependencies.iter().map(|it| &it.declared);
        for declared in wanted.clone().filter(|it| !own.contains(&&it.id)) {
            declare(
                lockfile,
                declared,
                project,
                root.overridden.contains(&declared.id),
            );
        }
        for node in project.recorded.iter().filter(|_| !manifest.dynamic) {
            let id = recorded_id(node);
            if wanted.clone().all(|it| it.id != id) {
                lockfile.note_leftover(id, &manifest.path, node.line);
            }
        }
    }
}

fn declare(lockfile: &mut Lockfile, declared: &Declared, project: &Project, is_overridden: bool) {
    let Declared {
        id,
        range,
        location,
        ..
    } = declared;
    let recorded: Vec<_> = project
        .recorded
        .iter()
        .filter(|it| recorded_id(it) == *id)
        .collect();
    let edges = project.edges.iter().map(|it| it.0);
    let locked = lockfile.best_match(edges.filter(|&it| lockfile.packages[it].id == *id), range);
    let stale = recorded
        .first()
        .filter(|_| recorded.iter().all(|it| differs(it, range)));
    lockfile.mismatches.extend(stale.map(|node| Mismatch {
        package: Some(id.clone()),
        location: location.clone(),
        reason: format!(
            "{} asks for {} {range}, but {} was locked for {}",
            location.file,
            id.name,
            lockfile.path,
            node["specifier"].as_str().unwrap_or("any version")
        ),
    }));
    // Under a marker that no supported platform meets, a range binds nothing.
    let is_conditional = recorded.iter().any(|it| it.get("marker").is_some()) && recorded.len() > 1;
    let resolution = match locked {
        Some(index) if is_overridden || is_conditional || stale.is_some() => {
            Resolution::Trusted(index)
        }
        Some(index) => Resolution::Locked(index),
        None if recorded.is_empty() => Resolution::Missing,
        None => Resolution::Elsewhere,
    };
    lockfile.declared.push(Declared {
        resolution,
        ..declared.clone()
    });
}

fn recorded_id(requirement: &Node) -> PackageId {
    python_id(requirement["name"].as_str().unwrap_or_default())
}

/// uv records no specifier for what comes from git, a URL or a path.
fn differs(recorded: &Node, range: &str) -> bool {
    let parse = |text: &str| text.parse::<VersionSpecifiers>().ok();
    let mut other_sources = LOCAL.iter().chain(&["git", "url", "path"]);
    let (Some(old), Some(new)) = (
        parse(recorded["specifier"].as_str().unwrap_or_default()),
        parse(range),
    ) else {
        return false;
    };
    let is_same =
        old.iter().all(|it| new[..].contains(it)) && new.iter().all(|it| old[..].contains(it));
    !is_same && other_sources.all(|key| recorded.get(key).is_none())
}
