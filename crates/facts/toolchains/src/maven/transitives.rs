//! What a POM's dependencies pull in, which only Maven can say.

use std::collections::BTreeMap;
use std::path::Path;

use bumpgate_core::{Files, RepoPath};
use bumpgate_host::sandbox::Sandbox;
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::{Lockfile, merge_maven_tree};
use regex::regex;

use super::resolver::Resolver;
use super::runtime::Mvn;
use super::{TOOL, outline};
use crate::{Conditions, Halt, Obstacle, Site};

/// Completes the POMs of one tree, running Maven once for each build.
pub struct Transitives<'a> {
    home: &'a Home,
    network: Network,
    files: &'a dyn Files,
    /// Where the addresses of repositories come from.
    tip: &'a dyn Files,
    trees: BTreeMap<RepoPath, Result<String, String>>,
}

impl<'a> Transitives<'a> {
    /// What the coverage says of a file that was not completed.
    pub const LEFT_OUT: &'static str =
        "only the declared dependencies were read, not what they pull in";

    pub fn new(home: &'a Home, network: Network, files: &'a dyn Files, tip: &'a dyn Files) -> Self {
        Self {
            home,
            network,
            files,
            tip,
            trees: BTreeMap::new(),
        }
    }

    pub fn can_complete(lockfile: &Lockfile) -> bool {
        TOOL.formats.contains(&lockfile.format.name)
    }

    /// On an error, which is worded for the coverage, the POM is left as it was.
    pub fn complete(&mut self, pom: &mut Lockfile) -> Result<(), String> {
        let root = outline::root(self.files, &pom.path);
        if !self.trees.contains_key(&root) {
            let trees = self.ask(&root).map_err(|halt| match halt {
                Halt::Obstacle(obstacle) => obstacle.reason,
                Halt::Failed(_) => "Maven failed".to_owned(),
                Halt::Io(error) => error.to_string(),
            });
            self.trees.insert(root.clone(), trees);
        }
        let merge =
            |trees: &String| merge_maven_tree(self.files, pom, trees).map_err(|it| it.reason);
        let merged = self.trees[&root]
            .as_ref()
            .map_err(Clone::clone)
            .and_then(merge);
        merged.map_err(|reason| format!("{}: {reason}", Self::LEFT_OUT))
    }

    fn ask(&self, root: &RepoPath) -> Result<String, Halt> {
        let hindered = |reason: String| Halt::from(Obstacle::new(reason, "run it where Maven can"));
        if self.network == Network::Offline {
            return Err(hindered("Maven would need the network".to_owned()));
        }
        let (mvn, sandbox) = (Mvn::locate()?, Sandbox::detect().map_err(hindered)?);
        let site = Site::empty(Conditions {
            sandbox: &sandbox,
            home: self.home,
            network: self.network,
            downloads: &[],
            read: &[],
            // No code of the tree runs here, so there is nothing to hide it from.
            checkout: Path::new(""),
        })?;
        let output =
            Resolver::new(&site, &mvn, self.files, self.tip, root)?.run_on_outlines(&["tree"])?;
        // Maven draws a tree without the branches of a POM that it could not get.
        let gap = regex!(
            r"(?m)^\[WARNING\] (The POM for \S+ is (?:missing|invalid))|^\[ERROR\] +(\S.{0,300})"
        );
        match gap
            .captures(&output.text)
            .and_then(|it| it.get(1).or(it.get(2)))
        {
            Some(reason) => Err(hindered(format!("Maven says \"{}\"", reason.as_str()))),
            None => Ok(output.text),
        }
    }
}
