//! A chart's dependencies: from `Chart.lock`, or from `Chart.yaml` where there is no lock.

use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};

use crate::syntax::{Node, yaml};
use crate::{Declared, Format, Lockfile, Package, Pin, Problem, Resolution, Source, read_text};

pub(crate) static FORMAT: Format = Format {
    name: "helm",
    claims: |path| matches!(path.file_name(), LOCK | CHART),
    may_own: |lock, other| lock.file_name() == LOCK && *other == lock.parent().child(CHART),
    read,
};

const CHART: &str = "Chart.yaml";
const LOCK: &str = "Chart.lock";

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let mut lockfile = Lockfile::new(&FORMAT, path);
    if path.file_name() == CHART {
        if !files.contains(&path.parent().child(LOCK)) {
            lockfile.packages = dependencies(path, text)?;
        }
        return Ok(lockfile);
    }
    lockfile.packages = dependencies(path, text)?;
    let chart = path.parent().child(CHART);
    let asked = read_text(files, &chart)
        .and_then(|text| text.map(|it| dependencies(&chart, &it)).transpose());
    if let Some(asked) = Problem::set_aside(asked, &mut lockfile.problems) {
        declare(&chart, &asked, &mut lockfile);
    }
    lockfile
        .manifests
        .extend(files.contains(&chart).then_some(chart));
    Ok(lockfile)
}

fn declare(chart: &RepoPath, asked: &[Package], lockfile: &mut Lockfile) {
    for wanted in asked {
        // Helm replaces a repository's alias with its address when it locks.
        let is_alias =
            matches!(&wanted.source, Source::Registry { url: Some(url) } if !url.contains("://"));
        let answers = |&index: &usize| {
            let locked = &lockfile.packages[index];
            locked.id == wanted.id && (is_alias || locked.source == wanted.source)
        };
        let range = if wanted.pin == Pin::Unknown {
            ""
        } else {
            wanted.pin.as_str()
        };
        let found = lockfile.best_match((0..lockfile.packages.len()).filter(answers), range);
        lockfile.declared.push(Declared {
            id: wanted.id.clone(),
            range: range.to_owned(),
            location: Location::new(chart.clone(), wanted.line),
            dev: false,
            resolution: found.map_or(Resolution::Missing, Resolution::Locked),
        });
    }
    let leftovers = lockfile
        .packages
        .iter()
        .filter(|locked| asked.iter().all(|it| it.id != locked.id));
    for (id, line) in leftovers
        .map(|it| (it.id.clone(), it.line))
        .collect::<Vec<_>>()
    {
        lockfile.note_leftover(id, chart, line);
    }
}

/// The two files list dependencies alike.
fn dependencies(path: &RepoPath, text: &str) -> Result<Vec<Package>, Problem> {
    let root = yaml::parse(path, text)?;
    // `digest` follows the list, so a lock without one was cut short.
    let required = if path.file_name() == LOCK {
        "digest"
    } else {
        "name"
    };
    if root[required].is_null() {
        return Err(Problem::damaged(
            path,
            1,
            format!("the file has no `{required}`"),
        ));
    }
    let (api, list) = (&root["apiVersion"], &root["dependencies"]);
    if !matches!(api.as_str(), None | Some("v1" | "v2" | "v3")) {
        return Err(Problem::unknown_version(
            path,
            api.line,
            api.as_str(),
            "v1 to v3",
        ));
    }
    if !list.is_list() && !list.is_null() {
        return Err(Problem::damaged(
            path,
            list.line,
            "`dependencies` is not a list",
        ));
    }
    let named = |entry: &Node| {
        package(entry)
            .ok_or_else(|| Problem::damaged(path, entry.line, "a dependency has no `name`"))
    };
    list.items().iter().map(named).collect()
}

fn package(entry: &Node) -> Option<Package> {
    let name = entry["name"].as_str()?;
    let repository = entry["repository"].as_str().unwrap_or_default();
    let source = match repository.strip_prefix("file://") {
        Some(path) => Source::Path(path.to_owned()),
        None if repository.is_empty() => Source::Path(format!("charts/{name}")),
        None => Source::Registry {
            url: Some(repository.trim_end_matches('/').to_owned()),
        },
    };
    let is_exact = |version: &str| semver::Version::parse(version.trim_start_matches('v')).is_ok();
    let pin = match entry["version"].as_str() {
        Some(version) if is_exact(version) => Pin::Version(version.to_owned()),
        Some(range) => Pin::Range(range.to_owned()),
        None => Pin::Unknown,
    };
    let line = entry.get("version").unwrap_or(entry).line;
    Some(Package::requested(
        PackageId::new(Ecosystem::Helm, name),
        pin,
        source,
        line,
    ))
}
