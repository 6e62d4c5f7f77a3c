//! yarn.lock, through Yarn 1.

use bumpgate_core::Edit;
use bumpgate_host::Network;
use regex::regex;

use super::client::Wanted;
use super::guard::{Guard, preloading};
use super::workspace::{Dialect, Workspace, users_file};
use crate::relock::Resolver;
use crate::{Environment, Halt, Side, Site};

/// Yarn starts by asking how much memory it uses, which Node.js reads from `/proc/self`, and
/// stops at a settings file that Landlock refuses where bubblewrap would hide it.
const LANDLOCK_SHIM: &str = "
    const rss = () => process.resourceUsage().maxRSS * 1024;
    process.memoryUsage = Object.assign(() => {
      const heap = require('v8').getHeapStatistics();
      return { rss: rss(), heapTotal: heap.total_heap_size, heapUsed: heap.used_heap_size,
               external: heap.external_memory, arrayBuffers: 0 };
    }, { rss });
    const fs = require('fs'), { readFile } = fs;
    fs.readFile = (path, ...rest) => {
      if (!/(npm|yarn)rc$/.test(path)) return readFile(path, ...rest);
      const done = rest.pop();
      readFile(path, ...rest, (error, text) => error?.code === 'EACCES' ? done(null, '') : done(error, text));
    };";

#[derive(Debug)]
pub(crate) struct YarnClassic;

/// `install` with the network, and with no way to run code of the tree.
fn fetcher(workspace: &Workspace, site: &Site) -> Result<Resolver, Halt> {
    let cache = site.cache("yarn-classic")?;
    let mut step = workspace
        .fetch_step(site, &[(".yarnrc", users_file(".yarnrc"))], "YARN_")?
        .args(["install", "--ignore-scripts", "--production=false"])
        .args(["--non-interactive", "--no-progress"])
        .args((site.conditions.network == Network::Offline).then_some("--offline"))
        .args([format!("--cache-folder={}", cache.display())])
        // Two at once would spoil the cache.
        .args([format!("--mutex=file:{}/.mutex", cache.display())]);
    step.environment = Guard::NoPrograms.add_to(step.environment, site)?;
    Ok(Resolver::new(step, cache))
}

impl Dialect for YarnClassic {
    const FORMAT: &'static str = "yarn-classic";
    const COMMAND: &'static str = "yarn";
    const SETTINGS: &'static str = ".yarnrc";

    /// Releases before 1.19 do not check what they take from their cache.
    fn wanted(_: &Side) -> Wanted {
        Wanted {
            command: Self::COMMAND,
            package: "yarn",
            fitting: "^1.19.0",
            defaults: &["1"],
        }
    }

    fn trusted_settings(side: &Side) -> Result<Vec<Edit>, Halt> {
        side.settings_named(&[".npmrc", ".yarnrc", ".yarnrc.yml", ".yarnclean"])
    }

    fn variables(workspace: &Workspace) -> Vec<(&'static str, &'static str)> {
        let lenient = (!workspace.node.is_pinned).then_some(("YARN_IGNORE_ENGINES", "true"));
        let always = [
            ("YARN_IGNORE_PATH", "1"),
            ("YARN_DISABLE_SELF_UPDATE_CHECK", "true"),
            ("SKIP_YARN_COREPACK_CHECK", "1"),
        ];
        always.into_iter().chain(lenient).collect()
    }

    fn under_landlock(environment: Environment, site: &Site) -> Result<Environment, Halt> {
        let script = site.tools_directory()?.join("landlock.cjs");
        fs_err::write(&script, LANDLOCK_SHIM)?;
        Ok(preloading(environment, &script))
    }

    fn relocker(workspace: &Workspace, site: &Site) -> Result<Option<Resolver>, Halt> {
        fetcher(workspace, site).map(Some)
    }

    fn fetch(workspace: &Workspace, site: &Site) -> Result<(), Halt> {
        let Resolver { step, cache, .. } = fetcher(workspace, site)?;
        let step = step.args(["--frozen-lockfile"]);
        let faults =
            regex!("lockfile needs to be updated|[Ii]ntegrity check failed|Hashes don't match");
        workspace.fetch(site, step, &cache, &[], faults)
    }

    fn install(workspace: &Workspace, site: &Site) -> Result<(), Halt> {
        workspace.build(site, &workspace.npm_rebuild(site)?, |_| true)?;
        workspace.confirm(site)
    }
}
