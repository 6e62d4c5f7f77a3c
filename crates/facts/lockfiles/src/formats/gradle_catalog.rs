//! Gradle's version catalogs, such as `gradle/libs.versions.toml`.

use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};

use super::maven;
use crate::syntax::{Node, toml};
use crate::{Declared, Format, Lockfile, Package, Pin, Problem, Resolution, Source};

pub(crate) static FORMAT: Format = Format {
    name: "gradle-catalog",
    claims: |path| path.file_name().ends_with(".versions.toml"),
    may_own: |_, _| false,
    read,
};

fn read(_: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = toml::parse(path, text)?;
    let format = &root["metadata"]["format"]["version"];
    if format.as_str().is_some_and(|it| !it.starts_with("1.")) {
        return Err(Problem::unknown_version(
            path,
            format.line,
            format.as_str(),
            "1",
        ));
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let mut referenced = foldhash::HashSet::default();
    for (table, entries) in root.entries() {
        let is_plugin = match table {
            "libraries" => false,
            "plugins" => true,
            "versions" | "bundles" | "metadata" => continue,
            _ => {
                return Err(Problem::damaged(
                    path,
                    entries.line,
                    format!("a version catalog has no table `{table}`"),
                ));
            }
        };
        for (alias, entry) in entries.entries() {
            referenced.extend(entry["version"]["ref"].as_str());
            let package = package(entry, is_plugin, &root["versions"]);
            lockfile.add(
                entry.line,
                package.map_err(|reason| format!("`{alias}` {reason}")),
            );
        }
    }
    // Build scripts can use a version that no entry does, so a change to it must show.
    let loose = root["versions"]
        .entries()
        .filter(|(name, _)| !referenced.contains(name));
    lockfile
        .declared
        .extend(loose.map(|(name, version)| Declared {
            id: PackageId::new(Ecosystem::Maven, &format!("versions.{name}")),
            range: pin(version).as_str().to_owned(),
            location: Location::new(path.clone(), version.line),
            dev: false,
            resolution: Resolution::Elsewhere,
        }));
    Ok(lockfile)
}

fn package(entry: &Node, is_plugin: bool, versions: &Node) -> Result<Package, String> {
    let text = |key| entry[key].as_str();
    let notation = entry
        .as_str()
        .or(text("module"))
        .or(text("id"))
        .map(str::to_owned);
    let notation = notation
        .or_else(|| Some([text("group")?, text("name")?].join(":")))
        .unwrap_or_default();
    let (name, inline) = match (is_plugin, &notation.split(':').collect::<Vec<_>>()[..]) {
        // Gradle finds a plugin through a marker artifact that is named after it.
        (true, [id, version @ ..]) if !id.is_empty() => {
            (format!("{id}:{id}.gradle.plugin"), version.first().copied())
        }
        (false, [group, id, version @ ..]) => (format!("{group}:{id}"), version.first().copied()),
        _ => return Err("names no module".into()),
    };
    let version = match entry["version"]["ref"].as_str() {
        Some(name) => versions
            .get(name)
            .ok_or_else(|| format!("refers to the version `{name}`, which the catalog lacks"))?,
        None => entry.get("version").unwrap_or(entry),
    };
    let pin = match (inline, entry.get("version")) {
        (Some(inline), _) => short_pin(inline),
        (None, Some(_)) => pin(version),
        (None, None) => Pin::Unknown,
    };
    let mut package = Package::new(
        PackageId::new(Ecosystem::Maven, &name),
        pin,
        Source::Registry { url: None },
        version.line,
    );
    package.direct = true;
    package.dev = is_plugin;
    Ok(package)
}

/// Of a rich version, the strongest part that is one version, or else the strongest range.
fn pin(version: &Node) -> Pin {
    let parts = ["strictly", "require", "prefer"].map(|part| version[part].as_str());
    strongest(
        parts
            .into_iter()
            .flatten()
            .map(maven::pin)
            .chain(version.as_str().map(short_pin)),
    )
}

/// `strict!!preferred` is short for a rich version.
fn short_pin(version: &str) -> Pin {
    strongest(version.split("!!").map(maven::pin))
}

fn strongest(pins: impl Iterator<Item = Pin>) -> Pin {
    pins.min_by_key(|pin| !matches!(pin, Pin::Version(_)))
        .unwrap_or(Pin::Unknown)
}
