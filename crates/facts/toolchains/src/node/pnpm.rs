//! pnpm-lock.yaml, through pnpm.

use bumpgate_core::Edit;
use bumpgate_host::Network;
use regex::regex;

use super::client::Wanted;
use super::workspace::{Dialect, Workspace, users_file};
use super::{scripts, yaml_settings};
use crate::manager::text;
use crate::relock::Resolver;
use crate::{Halt, Side, Site};

/// The keys of pnpm-workspace.yaml that must agree with the lockfile.
const LOCKED_KEYS: &[&str] = &[
    "autoInstallPeers",
    "catalog",
    "catalogs",
    "configDependencies",
    "ignoredOptionalDependencies",
    "minimumReleaseAgeExclude",
    "overrides",
    "packageExtensions",
    "packages",
    "patchedDependencies",
];

#[derive(Debug)]
pub(crate) struct Pnpm;

fn own_store(site: &Site) -> Result<String, Halt> {
    Ok(format!("{}/pnpm-store", site.work_area()?.display()))
}

/// `install` with the network, and with no way to run code of the tree.
fn fetcher(workspace: &Workspace, site: &Site) -> Result<Resolver, Halt> {
    let cache = site.cache("pnpm")?;
    let files = [
        ".config/pnpm/rc",
        ".config/pnpm/auth.ini",
        ".config/pnpm/config.yaml",
    ];
    let files: Vec<_> = files
        .into_iter()
        .map(|path| (path, users_file(path)))
        .filter(|it| !it.1.is_empty())
        .collect();
    let step = workspace
        .fetch_step(site, &files, "PNPM_CONFIG_")?
        .args(["install", "--ignore-scripts", "--ignore-pnpmfile"])
        .args([
            "--config.package-import-method=copy",
            "--config.enable-global-virtual-store=false",
            "--config.side-effects-cache=false",
            "--config.manage-package-manager-versions=false",
            "--reporter=append-only",
        ])
        .args((site.conditions.network == Network::Offline).then_some("--offline"))
        .args([format!("--config.store-dir={}", cache.display())]);
    Ok(Resolver::new(step, cache))
}

impl Dialect for Pnpm {
    const FORMAT: &'static str = "pnpm";
    const COMMAND: &'static str = "pnpm";
    const SETTINGS: &'static str = "pnpm-workspace.yaml";

    fn wanted(side: &Side) -> Wanted {
        let lockfile = text(side.files, &side.project.lockfile.path).unwrap_or_default();
        let version = regex!(r"(?m)^lockfileVersion: \W?([\d.]+)").captures(&lockfile);
        let (fitting, defaults): (_, &[_]) = match version.as_ref().map_or("", |it| &it[1]) {
            "5.4" => ("7", &["7"]),
            old if old.starts_with('5') => ("6", &["6"]),
            "6.0" | "6.1" => ("^7.24.2 || 8", &["8"]),
            _ => (">=9", &["10", "9", "11", "12"]),
        };
        Wanted {
            command: Self::COMMAND,
            package: "pnpm",
            fitting,
            defaults,
        }
    }

    fn trusted_settings(side: &Side) -> Result<Vec<Edit>, Halt> {
        let mut settings = side.settings_named(&[".npmrc", ".pnpmfile.cjs", ".pnpmfile.mjs"])?;
        settings.extend(yaml_settings::from_target(
            side,
            Self::SETTINGS,
            LOCKED_KEYS,
        )?);
        Ok(settings)
    }

    /// It must neither swap itself for another release nor install again before a script.
    fn variables(workspace: &Workspace) -> Vec<(&'static str, &'static str)> {
        if workspace.client.major() >= 11 {
            return vec![
                ("pnpm_config_pm_on_fail", "ignore"),
                ("pnpm_config_update_notifier", "false"),
                ("pnpm_config_verify_deps_before_run", "false"),
                ("pnpm_config_enable_global_virtual_store", "false"),
            ];
        }
        // In capitals, since it blanks the others for a script, which may call pnpm again.
        vec![
            ("NPM_CONFIG_MANAGE_PACKAGE_MANAGER_VERSIONS", "false"),
            ("NPM_CONFIG_PACKAGE_MANAGER_STRICT", "false"),
            ("NPM_CONFIG_VERIFY_DEPS_BEFORE_RUN", "false"),
        ]
    }

    fn relocker(workspace: &Workspace, site: &Site) -> Result<Option<Resolver>, Halt> {
        fetcher(workspace, site).map(Some)
    }

    fn fetch(workspace: &Workspace, site: &Site) -> Result<(), Halt> {
        let Resolver { step, cache, .. } = fetcher(workspace, site)?;
        let step = step.args(["--frozen-lockfile"]);
        // The lockfile already holds what the hooks did, but pnpm would miss their checksum.
        let path = workspace.side.project.lockfile.path.clone();
        let lockfile = text(workspace.side.files, &path).unwrap_or_default();
        let unhooked = regex!(r"(?m)^pnpmfileChecksum: .*\n").replace_all(&lockfile, "");
        let replaced = [Edit {
            path,
            content: Some(unhooked.as_bytes().to_vec()),
        }];
        let faults = regex!(
            "ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_(CONFIG_MISMATCH|MISSING_DEPENDENCY)|BROKEN_LOCKFILE\
             |TARBALL_INTEGRITY|PATCH_FAILED|UNUSED_PATCH|PATCH_NOT_APPLIED|PEER_DEP_ISSUES)"
        );
        workspace.fetch(site, step, &cache, &replaced, faults)?;
        // pnpm refuses to build with another store than it installed from, and builds get their own.
        let path = workspace
            .side
            .project
            .directory
            .child("node_modules/.modules.yaml");
        let state = site
            .read(&site.path(&path))
            .map(|it| String::from_utf8_lossy(&it).into_owned());
        let own = own_store(site)?;
        let content = state.map(|it| it.replace(&*cache.to_string_lossy(), &own).into_bytes());
        Ok(site.apply(&Edit { path, content })?)
    }

    fn install(workspace: &Workspace, site: &Site) -> Result<(), Halt> {
        // pnpm itself leaves out the packages that the project has not allowed to build.
        let has_members = scripts::members(workspace.side.project).next().is_some();
        let mut rebuild = workspace
            .step(site, "pnpm")
            .args([
                "rebuild",
                "--reporter=append-only",
                "--config.side-effects-cache=false",
            ])
            .args([format!("--config.store-dir={}", own_store(site)?)])
            .args(
                ["--recursive", "--config.include-workspace-root=true"]
                    .into_iter()
                    .filter(|_| has_members),
            );
        // From version 11 it would ask the registry again about what the fetch has checked.
        rebuild.environment = rebuild
            .environment
            .with("pnpm_config_offline", "true")
            .with("pnpm_config_trust_lockfile", "true");
        workspace.build(site, &rebuild, |name| !name.starts_with('-'))?;
        workspace.confirm(site)
    }
}
