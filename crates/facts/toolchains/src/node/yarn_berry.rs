//! yarn.lock, through Yarn 2 and later, with any of its linkers.

use bumpgate_core::{Edit, RepoPath};
use bumpgate_host::Network;
use regex::regex;
use serde_json::{Map, Value};

use super::client::{BERRY_PACKAGE, Wanted};
use super::guard::Guard;
use super::installed::{Installed, confirm_changed};
use super::lifecycle::id;
use super::workspace::{Dialect, Workspace, users_file};
use super::yaml_settings;
use crate::manager::text;
use crate::relock::Resolver;
use crate::{Halt, Obstacle, Side, Site};

/// The keys of .yarnrc.yml that must agree with the lockfile, and one that is never followed.
const LOCKED_KEYS: &[&str] = &[
    "catalog",
    "catalogs",
    "compressionLevel",
    "packageExtensions",
    "yarnPath",
];
const KEYS_THAT_RUN_CODE: &[&str] = &["plugins", "yarnPath", "enableConstraintsChecks"];
const PNP_FILES: [&str; 2] = [".pnp.cjs", ".pnp.js"];

/// Prints the manifest's name and version for every package that Plug'n'Play can reach.
const LIST_PNP: &str = "
    const pnp = require('pnpapi'), seen = new Set(), pending = [...pnp.getDependencyTreeRoots()];
    for (const locator of pending) {
      const key = JSON.stringify(locator), found = !seen.has(key) && pnp.getPackageInformation(locator);
      if (!found) continue;
      seen.add(key);
      for (const [name, to] of found.packageDependencies) if (to) pending.push(pnp.getLocator(name, to));
      const path = found.packageLocation + 'package.json';
      if (!fs.existsSync(path)) continue;
      const { name, version } = JSON.parse(fs.readFileSync(path, 'utf8').trim());
      console.log(JSON.stringify({ name, version }));
    }";

#[derive(Debug)]
pub(crate) struct YarnBerry;

fn without_code(mut settings: Map<String, Value>) -> Vec<u8> {
    // Yarn refuses a setting that only a plugin knows, unless the file says otherwise.
    if settings.contains_key("plugins") {
        settings.insert("enableStrictSettings".to_owned(), false.into());
    }
    settings.retain(|key, _| !KEYS_THAT_RUN_CODE.contains(&&**key));
    yaml_settings::write(settings)
}

/// `install` with the network, and with no way to run code of the tree.
fn fetcher(workspace: &Workspace, site: &Site) -> Result<Resolver, Halt> {
    let cache = site.cache("yarn-berry")?;
    let users = String::from_utf8_lossy(&users_file(YarnBerry::SETTINGS)).into_owned();
    let users = without_code(yaml_settings::parse(
        &RepoPath::root().child(YarnBerry::SETTINGS),
        &users,
    )?);
    let mut step = workspace
        .fetch_step(site, &[(YarnBerry::SETTINGS, users)], "YARN_NPM_")?
        .args(["install"]);
    let is_online = site.conditions.network != Network::Offline;
    step.environment = Guard::NoPrograms
        .add_to(step.environment, site)?
        .with("YARN_GLOBAL_FOLDER", &cache)
        .with("YARN_ENABLE_IMMUTABLE_CACHE", "false")
        .with("YARN_ENABLE_NETWORK", is_online.to_string());

    let directory = &workspace.side.project.directory;
    let mut replaced = Vec::new();
    for path in directory
        .ancestors()
        .map(|it| it.child(YarnBerry::SETTINGS))
    {
        if let Some(bytes) = site.read(&site.path(&path)) {
            let settings = yaml_settings::parse(&path, &String::from_utf8_lossy(&bytes))?;
            replaced.push(Edit {
                path,
                content: Some(without_code(settings)),
            });
        }
    }
    // What a committed loader or install state says must not outlive the install.
    for name in PNP_FILES.into_iter().chain([".yarn/install-state.gz"]) {
        site.apply(&Edit {
            path: directory.child(name),
            content: None,
        })?;
    }
    Ok(Resolver {
        replaced,
        ..Resolver::new(step, cache)
    })
}

impl Dialect for YarnBerry {
    const FORMAT: &'static str = "yarn-berry";
    const COMMAND: &'static str = "yarn";
    const SETTINGS: &'static str = ".yarnrc.yml";

    fn wanted(side: &Side) -> Wanted {
        let lockfile = text(side.files, &side.project.lockfile.path).unwrap_or_default();
        let version = regex!(r"__metadata:\s+version: (\d+)").captures(&lockfile);
        // A frozen install refuses a lockfile that it would write in another format.
        let (fitting, defaults): (_, &[_]) = match version.as_ref().map_or("", |it| &it[1]) {
            "4" => (">=2 <3.1", &["2"]),
            "5" => ("3.1", &["3.1"]),
            "6" => ("^3.2", &["3"]),
            "7" | "8" => (">=4 <4.14", &["4.13"]),
            "9" => ("^4.14", &["4.14"]),
            _ => (">=4.15", &["4"]),
        };
        Wanted {
            command: Self::COMMAND,
            package: BERRY_PACKAGE,
            fitting,
            defaults,
        }
    }

    fn trusted_settings(side: &Side) -> Result<Vec<Edit>, Halt> {
        let mut settings = side.settings_named(&[".npmrc", ".env.yarn"])?;
        settings.extend(yaml_settings::from_target(
            side,
            Self::SETTINGS,
            LOCKED_KEYS,
        )?);
        let plugins = side.project.directory.child(".yarn/plugins");
        for path in side
            .tip
            .paths()
            .iter()
            .filter(|it| it.below(&plugins).is_some())
        {
            let content = side.tip.read(path)?;
            if side.files.read(path).ok().as_ref() != Some(&content) {
                settings.push(Edit {
                    path: path.clone(),
                    content,
                });
            }
        }
        Ok(settings)
    }

    /// Archives are copied into the project, so that nothing needs the shared cache afterwards.
    fn variables(workspace: &Workspace) -> Vec<(&'static str, &'static str)> {
        let since = [
            (2, "YARN_IGNORE_PATH", "1"),
            (2, "YARN_ENABLE_GLOBAL_CACHE", "false"),
            (2, "YARN_ENABLE_MIRROR", "true"),
            (2, "YARN_ENABLE_TELEMETRY", "false"),
            (2, "YARN_ENABLE_PROGRESS_BARS", "false"),
            (3, "YARN_NM_MODE", "classic"),
            (4, "YARN_ENABLE_HARDENED_MODE", "false"),
        ];
        let known = since
            .into_iter()
            .filter(|it| it.0 <= workspace.client.major());
        known.map(|(_, name, value)| (name, value)).collect()
    }

    fn relocker(workspace: &Workspace, site: &Site) -> Result<Option<Resolver>, Halt> {
        fetcher(workspace, site).map(Some)
    }

    fn fetch(workspace: &Workspace, site: &Site) -> Result<(), Halt> {
        let Resolver {
            step,
            cache,
            replaced,
            ..
        } = fetcher(workspace, site)?;
        let skip = if workspace.client.major() == 2 {
            "--skip-builds"
        } else {
            "--mode=skip-build"
        };
        let step = step.args(["--immutable", skip]);
        let faults = regex!("YN0028|YN0018|YN0066|Cannot apply hunk");
        workspace.fetch(site, step, &cache, &replaced, faults)
    }

    fn install(workspace: &Workspace, site: &Site) -> Result<(), Halt> {
        build(workspace, site)?;
        let root = workspace.root(site);
        if !PNP_FILES.iter().any(|name| root.join(name).exists()) {
            return workspace.confirm(site);
        }
        let listed = site
            .run(workspace.step(site, "yarn").args(["node", "-e", LIST_PNP]))?
            .success()?;
        let lines = listed.text.lines();
        let all: Vec<Installed> = lines
            .filter_map(|it| serde_json::from_str(it).ok())
            .collect();
        Ok(confirm_changed(&workspace.side, &all)?)
    }
}

/// Yarn cannot build one package alone, but it repeats only the builds that failed. So the
/// network comes in a second round, and only if the policy names every one of those.
fn build(workspace: &Workspace, site: &Site) -> Result<(), Halt> {
    let mut install =
        workspace
            .step(site, "yarn")
            .args(["install", "--immutable", "--inline-builds"]);
    install.environment = install.environment.with("YARN_ENABLE_NETWORK", "false");
    let output = site.run(install.clone())?;
    if output.exit.is_success() {
        return Ok(());
    }
    if output.text.contains("YN0080") {
        let reason = "Yarn wants the network again after its fetch, probably for a plugin";
        return Err(Obstacle::new(reason, "test this update in your own CI")
            .showing(&output)
            .into());
    }
    let failure = regex!(r"YN0009: \W*?(@?[\w./-]+)@");
    let failed: Vec<_> = failure
        .captures_iter(&output.text)
        .map(|it| id(&it[1]))
        .collect();
    match failed.iter().find(|it| !site.may_download(it)) {
        None if !failed.is_empty() => site.run(install.granted_network(true))?.success().map(drop),
        refused => {
            let obstacle = refused.and_then(|it| Obstacle::wanted_download(it, &output));
            Err(obstacle.map_or(Halt::Failed(output), Halt::from))
        }
    }
}
