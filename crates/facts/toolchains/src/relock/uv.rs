//! uv.lock, through `uv lock`.

use std::collections::BTreeMap;

use bumpgate_core::{Edit, Files, RepoPath};
use bumpgate_lockfiles::Source;
use regex::regex;
use toml::{Table, Value};

use super::Job;
use crate::manager::text;
use crate::python::Python;
use crate::{Halt, Obstacle, Output};

/// The keys of `[tool.uv]` that say what to lock. The others are settings, and so the target's.
const LOCKED_KEYS: [&str; 13] = [
    "build-constraint-dependencies",
    "conflicts",
    "constraint-dependencies",
    "default-groups",
    "dependency-groups",
    "dev-dependencies",
    "environments",
    "exclude-dependencies",
    "override-dependencies",
    "package",
    "required-environments",
    "sources",
    "workspace",
];
/// Stands in for a version that only a build could tell, which uv does not lock.
const NO_VERSION: &str = "0+bumpgate";

pub(super) fn lock(job: &Job) -> Result<Vec<Edit>, Halt> {
    let python = Python::new(job.site, &job.side, &[])?;
    job.stage(&job.side.settings_named(&["uv.toml"])?)?;
    let root = job.beside("pyproject.toml");
    let manifests = job.files().paths().iter();
    for path in manifests.filter(|it| it.file_name() == root.file_name()) {
        job.stage(&[Edit::write(path.clone(), staged(job, path).to_string())])?;
    }
    let upgrades = job.moves.iter();
    let mut step = python
        .uv(&job.site.path(&root.parent()), &["lock"])?
        .args(upgrades.map(|it| format!("--upgrade-package={}=={}", it.name(), it.to)))
        .args(job.as_of.map(|it| format!("--exclude-newer={it}")))
        .args(indexes(job, &python));
    // The project's own settings shape its lockfile. The user's are out of the sandbox's sight.
    step.environment = step.environment.with("UV_NO_CONFIG", "0");

    let before: Table = job.before.parse().unwrap_or_default();
    let mut manifest = staged(job, &root);
    let described = resolve(job, |described| {
        let given = table_at(&mut manifest, &["tool", "uv"]).entry("dependency-metadata");
        if let (Some(new), Value::Array(given)) =
            (described.last(), given.or_insert(Value::Array(Vec::new())))
        {
            given.push(description(&before, new));
        }
        job.stage(&[Edit::write(root.clone(), manifest.to_string())])?;
        python.fetch(job.confined(step.clone()))
    })?;
    Ok(job.result(&unstaged(&job.before, &job.written()?, &described)))
}

/// A locked release that has only a source archive, by name and version.
pub(super) type Unbuilt = (String, String);

/// Runs uv until it wants to build nothing. What a locked release needs is known from the
/// lockfile, so each attempt is given one more of those to describe.
pub(super) fn resolve(
    job: &Job,
    mut attempt: impl FnMut(&[Unbuilt]) -> Result<Output, Halt>,
) -> Result<Vec<Unbuilt>, Halt> {
    let mut described = Vec::new();
    loop {
        let output = attempt(&described)?;
        let wanted = regex!(r"build `([\w.-]+)==([^`\s]+)`").captures(&output.text);
        let wanted = wanted.map(|it| (it[1].to_owned(), it[2].to_owned()));
        let is_locked = |(name, version): &Unbuilt| {
            let mut packages = job.lockfile().packages.iter();
            packages.any(|it| it.id.name.as_str() == name && it.pin.as_str() == version)
        };
        match wanted.filter(|it| is_locked(it) && !described.contains(it)) {
            Some(unbuilt) if !output.exit.is_success() => described.push(unbuilt),
            _ => return resolved(job, output).map(|()| described),
        }
    }
}

pub(super) fn resolved(job: &Job, output: Output) -> Result<(), Halt> {
    if !output.exit.is_success() && output.text.contains(Python::REFUSAL) {
        let reason = "only a build can tell what a package needs, and that would run its code \
                      with the network";
        let next_step = "make this update with the package manager, then run `bumpgate check`";
        return Err(Obstacle::new(reason, next_step).showing(&output).into());
    }
    let conflicts = regex!(r"No solution found|solving\s+failed|(?i)failed to parse");
    job.site.fetched(output, conflicts).map(drop)
}

pub(super) fn table_at<'t>(table: &'t mut Table, keys: &[&str]) -> &'t mut Table {
    keys.iter().fold(table, |table, key| {
        let value = table.entry(*key).or_insert(Value::Boolean(false));
        if !value.is_table() {
            *value = Table::new().into();
        }
        value.as_table_mut().expect("it was just made a table")
    })
}

pub(super) fn read(files: &dyn Files, path: &RepoPath) -> Table {
    let text = text(files, path).and_then(|it| it.parse().ok());
    text.unwrap_or_default()
}

/// A manifest with the target's settings, and with a version that takes no build to learn.
fn staged(job: &Job, path: &RepoPath) -> Table {
    let mut manifest = read(job.files(), path);
    let mut trusted = read(job.side.tip, path);
    let trusted = std::mem::take(table_at(&mut trusted, &["tool", "uv"]));
    let own = table_at(&mut manifest, &["tool", "uv"]);
    own.retain(|key, _| LOCKED_KEYS.contains(&key));
    own.extend(
        trusted
            .into_iter()
            .filter(|it| !LOCKED_KEYS.contains(&&*it.0)),
    );
    if let Some(Value::Table(project)) = manifest.get_mut("project")
        && let Some(Value::Array(dynamic)) = project.get_mut("dynamic")
        && let Some(at) = dynamic.iter().position(|it| it.as_str() == Some("version"))
    {
        dynamic.remove(at);
        project.insert("version".to_owned(), NO_VERSION.into());
    }
    manifest
}

/// A lockfile names its indexes, and an install goes to those whatever this machine prefers.
/// So they are asked again, where the project's own settings do not already name them.
fn indexes(job: &Job, python: &Python) -> Vec<String> {
    let files = ["pyproject.toml", "uv.toml"].map(|it| text(job.side.tip, &job.beside(it)));
    let is_projects = |url: &str| {
        let url = url.trim_end_matches('/');
        files.iter().flatten().any(|it| it.contains(url))
    };
    let mut counts = BTreeMap::<&str, usize>::new();
    for package in &job.lockfile().packages {
        if let Source::Registry { url: Some(url) } = &package.source {
            *counts.entry(url).or_default() += 1;
        }
    }
    let mut urls: Vec<_> = counts.keys().copied().collect();
    urls.sort_by_key(|it| std::cmp::Reverse(counts[it]));
    let configured = python.indexes();
    if urls.is_empty() {
        urls.extend(
            configured
                .default
                .iter()
                .chain(&configured.extra)
                .map(url::Url::as_str),
        );
    }
    let flags = std::iter::once("default-index").chain(std::iter::repeat("index"));
    let flags = flags
        .zip(urls)
        .filter(|it| it.1.contains("://") && !is_projects(it.1));
    flags.map(|(flag, url)| format!("--{flag}={url}")).collect()
}

/// An entry for `dependency-metadata`, from the edges that the lockfile has.
fn description(lock: &Table, (name, version): &Unbuilt) -> Value {
    let is_it = |it: &&Value| {
        let field = |key| it.get(key).and_then(Value::as_str);
        field("name") == Some(name) && field("version") == Some(version)
    };
    let packages = lock.get("package").and_then(Value::as_array);
    let entry = packages.into_iter().flatten().find(is_it);
    let edges = entry.and_then(|it| it.get("dependencies")?.as_array());
    let requirement = |edge: &Value| {
        let extras = edge.get("extra").map(|it| it.to_string().replace('"', ""));
        let marker = edge
            .get("marker")
            .and_then(Value::as_str)
            .map(|it| format!("; {it}"));
        let name = edge.get("name")?.as_str()?;
        Some(
            [
                name,
                &extras.unwrap_or_default(),
                &marker.unwrap_or_default(),
            ]
            .concat(),
        )
    };
    let needs = edges.into_iter().flatten().filter_map(requirement);
    metadata(name, version, needs.collect())
}

pub(super) fn metadata(name: &str, version: &str, needs: Vec<String>) -> Value {
    let fields = [
        ("name", name.into()),
        ("version", version.into()),
        ("requires-dist", needs.into()),
    ];
    Value::Table(
        fields
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect(),
    )
}

/// Without the traces of what was staged, and in the revision of the format that it had.
fn unstaged(before: &str, after: &str, described: &[Unbuilt]) -> String {
    let mut after = after.replace(&format!("version = \"{NO_VERSION}\"\n"), "");
    let given = regex!(r#"\[\[manifest.dependency-metadata\]\]\nname = "(.*)"\n(?:.+\n)*\n"#);
    after = given
        .replace_all(&after, |found: &regex::Captures| {
            let is_staged = described.iter().any(|it| it.0 == found[1]);
            if is_staged { "" } else { &found[0] }.to_owned()
        })
        .replace("[manifest]\n\n[[package]]", "[[package]]");
    // Revisions 2 and 3 added only the times of upload, which would touch every line.
    let revision = regex!(r"(?m)^revision = ([0-3])\n");
    let earlier = revision.captures(before);
    if !before.is_empty() && (earlier.is_some() || !before.contains("\nrevision = ")) {
        let is_known = revision.is_match(&after);
        after = revision
            .replace(&after, earlier.as_ref().map_or("", |it| &it[0]))
            .into_owned();
        if is_known && earlier.is_none_or(|it| &it[1] < "2") {
            after = regex!(r#", upload-time = "[^"]*""#)
                .replace_all(&after, "")
                .into_owned();
        }
    }
    after
}
