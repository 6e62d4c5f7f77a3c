//! `pom.xml`. Each POM lists what it names itself, at the versions that Maven would give it
//! from the parents and BOMs in the repository. What those do not settle stays unknown.

mod model;
mod pom;
mod tree;

use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};
use foldhash::{HashMap, HashSet};

use self::model::{Model, Role, Use};
use self::pom::{NAME, Pom, Repository};
pub use self::tree::merge_maven_tree;
use crate::{Declared, Format, Lockfile, Package, Pin, Problem, Resolution, Source};

pub(crate) static FORMAT: Format = Format {
    name: "maven",
    // A build copies its POM into `META-INF`.
    claims: |path| path.file_name() == NAME && !path.as_str().contains("META-INF/"),
    may_own: |_, other| other.file_name() == NAME,
    read,
};

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let mut repository = Repository::new(files);
    let model = Model::new(Pom::parse(path, text)?.into(), &mut repository)?;
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let mut listed = HashMap::<(String, Pin), usize>::default();
    for used in uses(&model) {
        if used.artifact.group.is_empty() || used.artifact.id.is_empty() {
            lockfile.damaged(
                used.line,
                "a dependency has no `groupId` or no `artifactId`",
            );
            continue;
        }
        let (name, pin) = (used.artifact.name(), pin(&used.artifact.version));
        let index = *listed.entry((name, pin)).or_insert_with_key(|(name, pin)| {
            let mut module = || model.find_module(&used.artifact, &mut repository);
            let local = used
                .system_path
                .clone()
                .or_else(|| Some(module()?.path.parent().to_string()));
            let source = local.map_or(Source::Registry { url: None }, Source::Path);
            let mut package = Package::new(
                PackageId::new(Ecosystem::Maven, name),
                pin.clone(),
                source,
                used.line,
            );
            package.dev = used.dev;
            lockfile.packages.push(package);
            lockfile.packages.len() - 1
        });
        let package = &mut lockfile.packages[index];
        if used.role != Role::Managed {
            package.dev = used.dev && (package.dev || !package.direct);
            package.direct = true;
        }
    }
    lockfile.declared = overriding_properties(&model, text);
    lockfile.manifests = model.other_files();
    Ok(lockfile)
}

/// What the POM names under any one profile, and what it inherits at another version than
/// its parent has. The parent lists the rest.
fn uses(model: &Model) -> Vec<Use> {
    let mut uses = model.view(None).own_uses();
    for profile in model.profiles() {
        uses.extend(model.view(Some(profile)).own_uses());
    }
    if let Some(parent) = model.parent() {
        let as_parent: HashSet<_> = parent
            .view(None)
            .uses_from(0)
            .into_iter()
            .map(|it| it.artifact)
            .collect();
        let line = model.pom().root["parent"].line;
        let changed = model
            .view(None)
            .uses_from(1)
            .into_iter()
            .filter(|it| !as_parent.contains(&it.artifact));
        uses.extend(changed.map(|used| Use { line, ..used }));
    }
    uses
}

/// A property such as `log4j2.version` that this POM never uses may set a version in a parent
/// outside the repository. Which package that is cannot be known here, but a change must show.
fn overriding_properties(model: &Model, text: &str) -> Vec<Declared> {
    let properties = model.pom().root["properties"].entries();
    let versions = properties
        .filter(|(name, _)| model.has_outside_parent() && name.to_lowercase().contains("version"));
    let unused = versions
        .map(|(name, node)| (format!("${{{name}}}"), node))
        .filter(|it| !text.contains(&it.0));
    unused
        .map(|(name, node)| Declared {
            id: PackageId::new(Ecosystem::Maven, &name),
            range: node.as_str().unwrap_or_default().to_owned(),
            location: Location::new(model.pom().path.clone(), node.line),
            dev: false,
            resolution: Resolution::Elsewhere,
        })
        .collect()
}

/// A Maven or Gradle version, which may be a range or still hold a placeholder.
pub(super) fn pin(version: &str) -> Pin {
    let exact = version
        .strip_prefix('[')
        .and_then(|it| it.strip_suffix(']'))
        .filter(|it| !it.contains(','));
    let version = exact.unwrap_or(version);
    let is_moving = matches!(version, "LATEST" | "RELEASE")
        || version.starts_with("latest.")
        || version.ends_with('+');
    if version.is_empty() || version.contains(['$', '@']) {
        Pin::Unknown
    } else if is_moving || version.starts_with(['[', ']', '(']) {
        Pin::Range(version.to_owned())
    } else {
        Pin::Version(version.to_owned())
    }
}
