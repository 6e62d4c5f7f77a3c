//! Reads what a tree asks of a runtime.

use bumpgate_core::{Ecosystem, Files, Location, RepoPath};
use bumpgate_lockfiles::syntax::{Node, json, toml, xml};
use bumpgate_lockfiles::{Lockfile, MISE_FILES};
use regex::regex;

use super::release::numbers;
use super::{Runtime, SupportedRange, ToolchainPin};
use crate::manager::text;

/// Node.js 4, 6, 8 and so on.
const LTS_NAMES: [&str; 11] = [
    "argon", "boron", "carbon", "dubnium", "erbium", "fermium", "gallium", "hydrogen", "iron",
    "jod", "krypton",
];

/// The nearest one, from the project upwards. An alias such as `latest` pins nothing.
pub(super) fn pin(
    runtime: &Runtime,
    files: &dyn Files,
    directory: &RepoPath,
) -> Option<ToolchainPin> {
    let names = || {
        let shared = MISE_FILES.iter().chain(&[".tool-versions"]);
        runtime.pin_files.iter().chain(shared)
    };
    let mut paths = directory
        .ancestors()
        .flat_map(|it| names().map(move |name| it.child(name)));
    let (version, location) = paths.find_map(|path| {
        let (version, line) = named_in(runtime, files, &path)?;
        Some((version, Location::new(path, line)))
    })?;
    let numbers = numbers_of(runtime, &version);
    let channel = regex!(r"\A(stable|(beta|nightly)(-\d{4}-\d\d-\d\d)?)\z");
    let is_channel = runtime.tool == "rust" && channel.is_match(&version);
    (is_channel || !numbers.is_empty()).then_some(ToolchainPin {
        version,
        location,
        numbers,
    })
}

fn named_in(runtime: &Runtime, files: &dyn Files, path: &RepoPath) -> Option<(String, u32)> {
    match path.file_name() {
        "package.json" => {
            let text = text(files, path)?;
            let pinned = &json::parse(path, &text).ok()?["volta"]["node"];
            Some((pinned.as_str()?.to_owned(), pinned.line))
        }
        "go.mod" => directive(files, path, "toolchain"),
        _ => {
            let mut tools = Lockfile::read(files, path).ok()??.packages.into_iter();
            let tool = tools.find(|it| it.id.name.as_str() == runtime.tool)?;
            Some((tool.pin.as_str().to_owned(), tool.line))
        }
    }
}

fn directive(files: &dyn Files, path: &RepoPath, verb: &str) -> Option<(String, u32)> {
    let text = text(files, path)?;
    text.lines().zip(1..).find_map(|(line, number)| {
        let mut words = line.split_whitespace();
        let version = words.next().filter(|it| *it == verb).and(words.next())?;
        Some((version.trim_start_matches("go").to_owned(), number))
    })
}

/// Empty for what is no plain release: an alias, a path, a git ref or another implementation.
pub(super) fn numbers_of(runtime: &Runtime, version: &str) -> Vec<u64> {
    if let Some(name) = version.strip_prefix("lts/") {
        let mut lines = LTS_NAMES.iter().zip((4..).step_by(2));
        return Vec::from_iter(
            lines
                .find(|it| it.0.eq_ignore_ascii_case(name))
                .map(|it| it.1),
        );
    }
    match runtime.tool {
        "java" => {
            let with_vendor = regex!(r"\A(?:[a-z][a-z0-9]*-)*(\d.*)").captures(version);
            with_vendor.map_or(Vec::new(), |found| java_numbers(&found[1]))
        }
        _ if regex!(r"\A(v|prefix:|cpython[-@])?\d").is_match(version) => numbers(version),
        _ => Vec::new(),
    }
}

/// Until 9, Java called itself 1.8.
pub(super) fn java_numbers(version: &str) -> Vec<u64> {
    numbers(
        &version
            .strip_prefix("1.")
            .unwrap_or(version)
            .replace('_', "."),
    )
}

fn range(path: &RepoPath, node: &Node, syntax: Ecosystem) -> Option<SupportedRange> {
    Some(SupportedRange {
        range: node.as_str()?.to_owned(),
        location: Location::new(path.clone(), node.line),
        syntax,
    })
}

pub(super) fn engines(files: &dyn Files, directory: &RepoPath) -> Option<SupportedRange> {
    let path = directory.child("package.json");
    let text = text(files, &path)?;
    let manifest = json::parse(&path, &text).ok()?;
    let runtime = &manifest["devEngines"]["runtime"];
    let mut runtimes = runtime.items().iter().chain([runtime]);
    let for_development = runtimes.find(|it| it["name"].as_str() == Some("node"));
    let node = for_development.map_or(&manifest["engines"]["node"], |it| &it["version"]);
    range(&path, node, Ecosystem::Npm)
}

pub(super) fn requires_python(files: &dyn Files, directory: &RepoPath) -> Option<SupportedRange> {
    let path = directory.child("pyproject.toml");
    let text = text(files, &path)?;
    let manifest = toml::parse(&path, &text).ok()?;
    let places = [
        &manifest["project"]["requires-python"],
        &manifest["tool"]["poetry"]["dependencies"]["python"],
    ];
    places
        .into_iter()
        .find_map(|node| range(&path, node, Ecosystem::Pypi))
}

fn at_least(version: &str, location: Location) -> SupportedRange {
    SupportedRange {
        range: format!(">={version}"),
        location,
        syntax: Ecosystem::Npm,
    }
}

pub(super) fn rust_version(files: &dyn Files, directory: &RepoPath) -> Option<SupportedRange> {
    let path = directory.child("Cargo.toml");
    let text = text(files, &path)?;
    let manifest = toml::parse(&path, &text).ok()?;
    let tables = [&manifest["package"], &manifest["workspace"]["package"]];
    tables.into_iter().find_map(|table| {
        let node = &table["rust-version"];
        Some(at_least(
            node.as_str()?,
            Location::new(path.clone(), node.line),
        ))
    })
}

pub(super) fn go_directive(files: &dyn Files, directory: &RepoPath) -> Option<SupportedRange> {
    let path = directory.child("go.mod");
    let (version, line) = directive(files, &path, "go")?;
    Some(at_least(&version, Location::new(path, line)))
}

/// The JDKs that can compile for the release that a POM names.
pub(super) fn java_release(files: &dyn Files, directory: &RepoPath) -> Option<SupportedRange> {
    let path = directory.child("pom.xml");
    let pom = xml::parse(&path, &text(files, &path)?, "project").ok()?;
    let (build, properties) = (&pom["build"], &pom["properties"]);
    let lists = [&build["plugins"], &build["pluginManagement"]["plugins"]];
    let compilers = lists
        .into_iter()
        .flat_map(|list| xml::children(list, "plugin"))
        .filter(|it| it["artifactId"].as_str() == Some("maven-compiler-plugin"));
    let configured =
        compilers.flat_map(|it| ["release", "source"].map(|key| &it["configuration"][key]));
    let usual = [
        "maven.compiler.release",
        "maven.compiler.source",
        "java.version",
    ];
    let mut places = configured.chain(usual.map(|name| &properties[name]));
    places.find_map(|node| {
        let property = node.as_str()?.strip_prefix("${");
        let node = property.map_or(node, |name| &properties[name.trim_end_matches('}')]);
        let written = node.as_str().filter(|it| !it.contains('$'))?;
        let release = *java_numbers(written).first()?;
        let dropped = match release {
            ..=5 => " <9",
            6 => " <12",
            7 => " <20",
            _ => "",
        };
        let location = Location::new(path.clone(), node.line);
        Some(at_least(&format!("{release}{dropped}"), location))
    })
}
