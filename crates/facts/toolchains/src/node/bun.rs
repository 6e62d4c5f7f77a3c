//! bun.lock, through bun.

use bumpgate_core::{Edit, Files};
use bumpgate_lockfiles::Source;
use regex::regex;
use sha2::{Digest, Sha256};

use super::client::Wanted;
use super::scripts;
use super::workspace::{Dialect, Workspace, users_file};
use crate::manager::text;
use crate::{Check, Environment, Halt, Obstacle, Project, Side, Site};

#[derive(Debug)]
pub(crate) struct Bun;

/// Only the `[install]` table, less the security scanner, which is a package that bun runs.
fn without_code(settings: &str) -> Vec<u8> {
    let mut settings: toml::Table = settings.parse().unwrap_or_default();
    settings.retain(|key, _| key == "install");
    if let Some(install) = settings
        .get_mut("install")
        .and_then(toml::Value::as_table_mut)
    {
        install.retain(|key, _| !["security", "cache", "globalStore"].contains(&key));
    }
    settings.to_string().into_bytes()
}

impl Dialect for Bun {
    const FORMAT: &'static str = "bun";
    const COMMAND: &'static str = "bun";
    const SETTINGS: &'static str = "bunfig.toml";

    fn wanted(_: &Side) -> Wanted {
        Wanted {
            command: Self::COMMAND,
            package: "bun",
            fitting: ">=1.1.39",
            defaults: &["1"],
        }
    }

    fn trusted_settings(side: &Side) -> Result<Vec<Edit>, Halt> {
        side.settings_named(&[".npmrc", Self::SETTINGS])
    }

    fn own_tests(files: &dyn Files, project: &Project) -> Option<Check> {
        let test_file = regex!(r"[._](test|spec)\.[cm]?[jt]sx?$");
        let mut paths = files
            .paths()
            .iter()
            .filter_map(|it| it.below(&project.directory));
        let has_tests = paths.any(|it| test_file.is_match(it));
        has_tests.then(|| Check::new("test", "bun test", &project.directory))
    }

    fn variables(_: &Workspace) -> Vec<(&'static str, &'static str)> {
        vec![("DO_NOT_TRACK", "1")]
    }

    /// bun finds the size of its stack there, and without it takes all input for too deep.
    fn under_landlock(_: Environment, _: &Site) -> Result<Environment, Halt> {
        let reason = "bun needs /proc, which the weaker sandbox does not show";
        Err(Obstacle::new(
            reason,
            "install bubblewrap, whose sandbox has a private one",
        )
        .into())
    }

    fn fetch(workspace: &Workspace, site: &Site) -> Result<(), Halt> {
        let Side {
            project,
            files,
            tip,
            ..
        } = workspace.side;
        // bun files a download under its name and version, wherever the lockfile sent it.
        let mut addresses = Sha256::new();
        for package in &project.lockfile.packages {
            if let Source::Registry { url: Some(url) } = &package.source {
                addresses.update(format!("{} {url} {:?}\n", package.id, package.hashes));
            }
        }
        let cache = site.cache(&format!("bun/{}", hex::encode(&addresses.finalize()[..12])))?;
        let users = without_code(&String::from_utf8_lossy(&users_file(".bunfig.toml")));
        let mut step = workspace
            .fetch_step(site, &[(".bunfig.toml", users)], "BUN_CONFIG_")?
            .args([
                "install",
                "--frozen-lockfile",
                "--ignore-scripts",
                "--backend=copyfile",
                "--no-progress",
            ]);
        step.environment = step.environment.with("BUN_INSTALL_CACHE_DIR", &cache);

        // bun loads `.env` files, which could name another registry.
        let is_env = |path: &&bumpgate_core::RepoPath| {
            path.parent() == project.directory && path.file_name().starts_with(".env")
        };
        let removed = files.paths().iter().filter(is_env);
        let mut replaced: Vec<_> = removed
            .map(|path| Edit {
                path: path.clone(),
                content: None,
            })
            .collect();
        let path = project.directory.child(Self::SETTINGS);
        replaced.extend(text(tip, &path).map(|it| Edit {
            path,
            content: Some(without_code(&it)),
        }));
        let faults = regex!(
            "lockfile had changes|IntegrityCheckFailed|Integrity check failed|failed to apply patch"
        );
        workspace.fetch(site, step, &cache, &replaced, faults)
    }

    fn install(workspace: &Workspace, site: &Site) -> Result<(), Halt> {
        let Side { project, tip, .. } = workspace.side;
        let manifest =
            scripts::manifest(tip, &project.directory.child("package.json")).unwrap_or_default();
        // The project's list replaces bun's own.
        let trusted: Vec<String> = if let Ok(listed) =
            serde_json::from_value(manifest["trustedDependencies"].clone())
        {
            listed
        } else {
            let listed = site.run(workspace.step(site, "bun").args(["pm", "default-trusted"]))?;
            listed
                .text
                .lines()
                .filter_map(|it| it.trim().strip_prefix("- "))
                .map(str::to_owned)
                .collect()
        };
        workspace.build(site, &workspace.npm_rebuild(site)?, |name| {
            trusted.iter().any(|it| it == name)
        })?;
        workspace.confirm(site)
    }
}
