//! Dependency files that are known by name and have no reader.

use bumpgate_core::{Files, RepoPath};

use crate::read_text;

const NAMES: &[&str] = &[
    ".gitmodules",
    "Cartfile",
    "Cartfile.resolved",
    "Directory.Packages.props",
    "Gemfile",
    "MODULE.bazel",
    "Manifest.toml",
    "Package.resolved",
    "Package.swift",
    "Podfile",
    "build.gradle",
    "build.gradle.kts",
    "build.sbt",
    "build.zig.zon",
    "bun.lockb",
    "cabal.project.freeze",
    "conanfile.py",
    "conanfile.txt",
    "conda-lock.yml",
    "deno.json",
    "deno.jsonc",
    "deps.edn",
    "elm.json",
    "environment.yaml",
    "environment.yml",
    "flake.nix",
    "global.json",
    "go.sum",
    "gradle-wrapper.properties",
    "mix.exs",
    "packages.config",
    "packages.lock.json",
    "paket.dependencies",
    "pixi.toml",
    "plugins.sbt",
    "project.clj",
    "pubspec.yaml",
    "rebar.config",
    "settings.gradle",
    "settings.gradle.kts",
    "setup.cfg",
    "setup.py",
    "stack.yaml",
    "vcpkg.json",
];

const SUFFIXES: &[&str] = &[
    ".cabal",
    ".csproj",
    ".fsproj",
    ".gemspec",
    ".lock",
    ".lock.hcl",
    ".lockfile",
    ".podspec",
    ".vbproj",
];

/// Whether a file is known by name to hold dependencies, if no reader claims it.
pub fn is_dependency_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    NAMES.contains(&name) || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// The directories that are git submodules, each of which is a dependency pinned to a commit.
pub(super) fn submodules(files: &dyn Files) -> Vec<RepoPath> {
    let text = read_text(files, &RepoPath::root().child(".gitmodules"))
        .ok()
        .flatten()
        .unwrap_or_default();
    let settings = text.lines().filter_map(|line| line.split_once('='));
    let paths = settings.filter(|(key, _)| key.trim() == "path");
    paths
        .filter_map(|(_, path)| RepoPath::new(path.trim().trim_matches('"')))
        .collect()
}
