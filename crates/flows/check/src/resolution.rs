//! Gives a project that has no lockfile one for the length of a check.
//!
//! It is laid on top of each side in memory, so no stage needs a special case. What the stages
//! then say of that file is turned back into words about the manifest.

use std::io;
use std::path::PathBuf;

use bumpgate_core::{
    Assessment, Change, Edit, Edited, Effect, Files, Finding, Location, PackageId, PackageName,
    Progress, RepoPath, Rule, Status, counted,
};
use bumpgate_host::git::Snapshot;
use bumpgate_host::sandbox::Sandbox;
use bumpgate_host::{Home, Network, clock, write_whole};
use bumpgate_lockfiles::{Lockfile, LockfileDiff};
use bumpgate_registries::{Client, Registries};
use bumpgate_toolchains::relock::{self, Relock};
use bumpgate_toolchains::{Obstacle, Unlocked, held_back};
use sha2::{Digest, Sha256};

use crate::policy::Policy;
use crate::update::Update;
use crate::{Error, Options, Stage};

const CHECK: &str = "resolution";

/// The versions that a check used where nothing locks them. A verdict holds only for these.
#[derive(Clone, Debug)]
pub struct Resolution {
    /// The first of those that the update changes.
    pub manifest: RepoPath,
    /// Of the head's lockfile, as `sha256:` and hexadecimal digits.
    pub digest: String,
    /// Where that lockfile is kept.
    pub kept: PathBuf,
    /// Its path in [`crate::Checked::diff`] and [`crate::Checked::head`]. No commit has it.
    pub lockfile: RepoPath,
}

pub(crate) struct Resolver<'a> {
    policy: &'a Policy,
    options: Options<'a>,
    home: &'a Home,
    network: Network,
    progress: &'a dyn Progress,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(
        policy: &'a Policy,
        options: Options<'a>,
        home: &'a Home,
        network: Network,
        progress: &'a dyn Progress,
    ) -> Self {
        Self {
            policy,
            options,
            home,
            network,
            progress,
        }
    }

    /// What the files give away, once the diff has all that only a package manager can tell.
    pub(crate) fn complete(&self, update: &mut Update) -> Result<Assessment, Error> {
        let incomplete = update.complete_poms(self.home, self.network);
        let mut assessment = update.assess_files(self.policy)?;
        assessment.merge(incomplete);
        self.resolve(update, &mut assessment)?;
        Ok(assessment)
    }

    /// `assessment` has what the changed files alone gave away. A project that cannot be resolved
    /// keeps its `lock/no-lockfile` there.
    fn resolve(&self, update: &mut Update, assessment: &mut Assessment) -> Result<(), Error> {
        for project in self.projects(update) {
            let manifest = &project.manifests[0];
            self.progress
                .step(&format!("resolving the ranges of {manifest}"));
            let base = self.side(&project, &update.base, update);
            let head = base
                .as_ref()
                .ok()
                .map(|_| self.side(&project, &update.head, update));
            bumpgate_host::interrupt::check()?;
            let reason = match (base, head) {
                (Ok(base), Some(Ok(Some(head)))) => {
                    match self.adopt(&project, base.as_deref(), head, update, assessment) {
                        Ok(()) => continue,
                        Err(error) => error.to_string(),
                    }
                }
                (Ok(Some(_)), Some(Err(relock::Error::Refused { reason, .. }))) => {
                    let message =
                        format!("{manifest} resolves on the base, and not on the head: {reason}");
                    let next_step = "update what conflicts with it too, or hold the update";
                    let finding = Finding::new(Rule::Regression, Effect::Block, message, next_step);
                    let line = project.changes.first().and_then(|it| it.line);
                    assessment.find(finding.at(Location::new(manifest.clone(), line)));
                    continue;
                }
                (Err(error), _) => format!("on the base, {error}"),
                (_, Some(Err(error))) => error.to_string(),
                _ => "the package manager wrote no lockfile".to_owned(),
            };
            let next_step = "make it resolve, or commit a lockfile";
            assessment.cover(CHECK, manifest, Status::gap(reason, next_step));
        }
        Ok(())
    }

    /// Declared checks also run on an image or a pin, which belongs to no project.
    fn projects(&self, update: &Update) -> Vec<Unlocked> {
        use bumpgate_core::Ecosystem::{Nix, Oci, Toolchain};
        let mut projects = Unlocked::find(&update.diff, &update.base, &update.head);
        let mut changes = update.diff.lockfiles.iter().flat_map(|it| &it.changes);
        let checks = self.policy.checks.as_ref();
        if checks.is_some_and(bumpgate_verify::Checks::replace_detection)
            && changes.any(|it| matches!(it.package.ecosystem, Nix | Oci | Toolchain))
        {
            let mut more = Unlocked::unchanged(&update.base, &update.head);
            more.retain(|new| projects.iter().all(|it| it.lockfile != new.lockfile));
            projects.extend(more);
        }
        projects
    }

    fn side(
        &self,
        project: &Unlocked,
        snapshot: &Snapshot,
        update: &Update,
    ) -> Result<Option<Vec<u8>>, relock::Error> {
        let sandbox = if self.options.verify.no_sandbox {
            Ok(Sandbox::Unconfined)
        } else {
            Sandbox::detect()
        };
        let sandbox =
            sandbox.map_err(|why| relock::Error::Obstacle(Obstacle::new(why, Sandbox::REMEDY)))?;
        let relock = Relock {
            sandbox: &sandbox,
            home: self.home,
            network: self.network,
            snapshot,
            edits: &[],
            tip: update.tip(),
        };
        project.resolve(&relock, clock::if_past(self.options.now))
    }

    fn adopt(
        &self,
        project: &Unlocked,
        base: Option<&[u8]>,
        head: Vec<u8>,
        update: &mut Update,
        assessment: &mut Assessment,
    ) -> io::Result<()> {
        let (path, manifest) = (&project.lockfile, &project.manifests[0]);
        let read = |files: &dyn Files, content: Option<&[u8]>| {
            let edits = Vec::from_iter(content.map(|it| Edit::write(path.clone(), it)));
            project
                .read(&Edited::new(files, &edits))
                .map_err(|it| io::Error::other(it.reason))
        };
        let (before, after) = (read(&update.base, base)?, read(&update.head, Some(&head))?);
        let is_whole = |it: &Lockfile| {
            it.problems.is_empty()
                && project
                    .manifests
                    .iter()
                    .all(|path| it.manifests.contains(path))
        };
        let after = after
            .filter(is_whole)
            .ok_or_else(|| io::Error::other("the resolution does not cover it"))?;
        let (digest, kept) = self.keep(path, &head)?;
        let earlier = base.map(|it| self.keep(path, it)).transpose()?;

        let is_about_it = |file: &RepoPath| project.manifests.contains(file);
        assessment.findings.retain(|it| {
            it.rule != Rule::NoLockfile || !it.locations.iter().any(|it| is_about_it(&it.file))
        });
        assessment.coverage.retain(|it| {
            it.check != Stage::Diff.name()
                || it.status.is_gap()
                || project
                    .manifests
                    .iter()
                    .all(|path| path.as_str() != it.subject)
        });
        let on_base = earlier
            .map(|it| format!("; the base's is {}", it.0))
            .unwrap_or_default();
        let detail = format!(
            "{}, {digest}{on_base}",
            counted(after.packages.len(), "package")
        );
        assessment.cover(CHECK, manifest, Status::ran(detail));
        let message =
            format!("nothing locks {manifest}, so its ranges were resolved for this check");
        let next_step = format!(
            "commit a lockfile, so that the versions checked are the versions used; these are in {}",
            kept.display()
        );
        assessment.find(
            Finding::new(Rule::Resolved, Effect::Note, message, next_step)
                .at(Location::new(manifest.clone(), None)),
        );
        self.find_held_back(project, &after, update.tip(), assessment);

        update.lay(path, base, head);
        let diff = &mut update.diff;
        diff.unlocked.retain(|it| !is_about_it(it));
        diff.unlocked_changes.retain(|it| !is_about_it(&it.file));
        diff.lockfiles
            .retain(|it| !(is_about_it(&it.path) && it.unpinned_change().is_some()));
        diff.lockfiles.push(LockfileDiff {
            path: path.clone(),
            base: None,
            head: None,
            changes: Vec::new(),
        });
        let index = diff.lockfiles.len() - 1;
        diff.replace(index, before, Some(after));
        // What no side installs, such as an optional peer, still changed.
        let changes = &mut diff.lockfiles[index].changes;
        let listed: Vec<_> = changes.iter().map(|it| it.package.clone()).collect();
        changes.extend(
            project
                .changes
                .iter()
                .filter(|it| !listed.contains(&it.package))
                .cloned(),
        );
        assessment.cover(
            Stage::Diff.name(),
            manifest,
            Status::ran(counted(changes.len(), "change")),
        );
        assessment.findings.extend(update.downgrades_in(index));
        update.resolutions.push(Resolution {
            manifest: manifest.clone(),
            digest,
            kept,
            lockfile: path.clone(),
        });
        Ok(())
    }

    fn keep(&self, path: &RepoPath, content: &[u8]) -> io::Result<(String, PathBuf)> {
        let digits = hex::encode(Sha256::digest(content));
        let directory = self.home.directory(&format!("resolutions/{digits}"))?;
        let kept = directory.join(path.file_name());
        write_whole(&kept, &[content])?;
        Ok((format!("sha256:{digits}"), kept))
    }

    fn find_held_back(
        &self,
        project: &Unlocked,
        head: &Lockfile,
        tip: &dyn Files,
        assessment: &mut Assessment,
    ) {
        let client = Client::new(self.home, self.network);
        let settings = bumpgate_registries::Project {
            tip,
            lockfile: &project.lockfile,
            base: None,
            registries: &self.policy.audit.registries,
        };
        for change in &project.changes {
            let (name, ecosystem) = (&change.package.name, change.package.ecosystem);
            let registries = Registries::configured(&client, ecosystem, &settings);
            match registries.and_then(|it| held_back(change, head, &it, self.options.now)) {
                // A member of the workspace need not be published.
                Ok(None) | Err(bumpgate_registries::Error::NotFound(_)) => {}
                Ok(Some(newest)) => {
                    let message = format!(
                        "the new range of {name} lets in {newest}, which was not tested: the project does not resolve to it"
                    );
                    let next_step =
                        format!("widen what else holds {name} back, or try {newest} yourself");
                    let finding =
                        Finding::new(Rule::NoLockfile, Effect::Review, message, next_step);
                    assessment.find(
                        finding
                            .about(change.to_ref())
                            .at(Location::new(change.file.clone(), change.line)),
                    );
                }
                Err(error) => {
                    let reason =
                        format!("cannot tell what the new range of {name} lets in: {error}");
                    assessment.cover(CHECK, &change.file, Status::gap(reason, error.next_step()));
                }
            }
        }
    }
}

/// A laid lockfile, and the way back from its lines to the manifests'.
struct Signpost<'a> {
    resolution: &'a Resolution,
    head: &'a Lockfile,
}

impl<'a> Signpost<'a> {
    fn all(update: &'a Update) -> impl Iterator<Item = Self> {
        update.resolutions.iter().filter_map(|resolution| {
            let file = update
                .diff
                .lockfiles
                .iter()
                .find(|it| it.path == resolution.lockfile)?;
            Some(Self {
                resolution,
                head: file.head.as_ref()?,
            })
        })
    }

    /// Where a manifest asks for a package, or for what pulls it in.
    fn place(&self, package: &PackageId, via: &[PackageName]) -> Location {
        let name = via.first().unwrap_or(&package.name);
        let declared = self.head.declared.iter().filter(|it| it.id.name == *name);
        let declared = declared.min_by_key(|it| it.location.file != self.resolution.manifest);
        declared.map_or_else(
            || Location::new(self.resolution.manifest.clone(), None),
            |it| it.location.clone(),
        )
    }

    fn reword(&self, text: &mut String) {
        let (laid, manifest) = (
            self.resolution.lockfile.as_str(),
            self.resolution.manifest.as_str(),
        );
        let starts: Vec<_> = text.match_indices(laid).map(|it| it.0).collect();
        // After a slash it is another directory's file, or the kept copy.
        for start in starts.into_iter().rev() {
            if !text[..start].ends_with('/') {
                text.replace_range(start..start + laid.len(), manifest);
            }
        }
    }
}

pub(crate) fn point_at_manifests(update: &Update, assessment: &mut Assessment) {
    for signpost in Signpost::all(update) {
        let resolution = signpost.resolution;
        for finding in &mut assessment.findings {
            for location in finding
                .locations
                .iter_mut()
                .filter(|it| it.file == resolution.lockfile)
            {
                *location = match &finding.package {
                    Some(package) => signpost.place(&package.id, &package.via),
                    None => Location::new(resolution.manifest.clone(), None),
                };
            }
            finding.locations.dedup();
            signpost.reword(&mut finding.message);
            signpost.reword(&mut finding.next_step);
        }
        for entry in &mut assessment.coverage {
            signpost.reword(&mut entry.subject);
            if let Status::Gap { reason, .. } | Status::Unavailable { reason } = &mut entry.status {
                signpost.reword(reason);
            }
        }
    }
}

pub(crate) fn place_changes(update: &Update, changes: &mut [Change]) {
    for signpost in Signpost::all(update) {
        for change in changes
            .iter_mut()
            .filter(|it| it.file == signpost.resolution.lockfile)
        {
            let place = signpost.place(&change.package, &change.via);
            (change.file, change.line) = (place.file, change.line.and(place.line));
        }
    }
}
