//! Runs the scripts that a fetch left out, each with the network only if the policy names it.

use std::collections::BTreeSet;
use std::path::Path;

use bumpgate_core::{Ecosystem, PackageId};
use regex::regex;

use super::installed::Installed;
use super::npmrc;
use crate::{Halt, Obstacle, Output, Side, Site, Step};

pub(super) struct Lifecycle<'a> {
    site: &'a Site<'a>,
    pub(super) own: Installed,
}

impl<'a> Lifecycle<'a> {
    /// For the project or workspace member in `directory`.
    pub(super) fn of(site: &'a Site<'a>, directory: &Path) -> Self {
        let own = Installed::read(site, directory).unwrap_or_default();
        Self { site, own }
    }

    /// `rebuild` takes names. Those with the network go first, before others can alter them.
    pub(super) fn rebuild(&self, rebuild: &Step, names: &BTreeSet<String>) -> Result<(), Halt> {
        for granted in [true, false] {
            let is_in_group = |name: &&String| self.site.may_download(&id(name)) == granted;
            let group: Vec<_> = names.iter().filter(is_in_group).collect();
            if let Some(first) = group.first() {
                self.run(rebuild.clone().args(&group), granted, first)?;
            }
        }
        Ok(())
    }

    pub(super) fn run_own(&self, step: Step) -> Result<(), Halt> {
        let name = self.own.name.as_str().unwrap_or(".");
        self.run(step, self.site.may_download(&id(name)), name)
    }

    /// `suspect` is named for a download when the output names nobody.
    fn run(&self, step: Step, granted: bool, suspect: &str) -> Result<(), Halt> {
        let output = self.site.run(step.granted_network(granted))?;
        let culprit = id(failed_package(&output).unwrap_or(suspect));
        match Obstacle::wanted_download(&culprit, &output) {
            Some(obstacle) if !granted && !output.exit.is_success() => Err(obstacle.into()),
            _ => output.success().map(drop),
        }
    }
}

pub(super) fn id(name: &str) -> PackageId {
    PackageId::new(Ecosystem::Npm, name)
}

pub(super) fn scripts_are_off(side: &Side) -> bool {
    let settings = [".npmrc", ".yarnrc", "pnpm-workspace.yaml", "bunfig.toml"];
    let off = regex!(r"(?m)^\s*(--(install\.)?)?ignore(-s|S)cripts[\s=:]+true");
    settings
        .iter()
        .any(|name| off.is_match(&npmrc::trusted_text(side, name)))
}

/// As npm and pnpm name it.
fn failed_package(output: &Output) -> Option<&str> {
    let path =
        regex!(r"(?m)^npm (?:error|ERR!) path .*node_modules/(\S+)|node_modules/(\S+) \w+: Failed");
    let found = path.captures(&output.text)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}
