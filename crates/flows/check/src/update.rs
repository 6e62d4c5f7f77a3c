//! An update as git has it: three commits and the difference between two of them.

use bumpgate_core::{Assessment, Finding, RepoPath, Report, Revisions, Status, Subject};
use bumpgate_host::git::{CommitId, Comparison, Repository, Snapshot};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::Diff;
use bumpgate_toolchains::Transitives;
use bumpgate_verify::{Checks, task_commands};

use crate::policy::Policy;
use crate::resolution::Resolution;
use crate::specs::Named;
use crate::{Admission, Error, Reach, Request, Stage, secrets};

pub(crate) struct Update {
    pub(crate) repository: Repository,
    pub(crate) comparison: Comparison,
    pub(crate) base: Snapshot,
    pub(crate) head: Snapshot,
    /// `None` when the target has not moved since the merge base.
    tip: Option<Snapshot>,
    head_name: String,
    pub(crate) changed: Vec<RepoPath>,
    pub(crate) diff: Diff,
    pub(crate) resolutions: Vec<Resolution>,
    /// It is judged as any commit is, and need not be an update.
    pub(crate) is_gated: bool,
    /// Only because it names a spec.
    pub(crate) is_gated_for_spec: bool,
    pub(crate) specs: Named,
    /// What a gate has found to hold no dependencies, and says nothing of.
    pub(crate) gated_files: Vec<RepoPath>,
    /// How far a gate searches for secrets.
    pub(crate) reach: Reach,
    /// It changes other files than dependencies, and its dependencies do not reach every check.
    pub(crate) has_unchecked_files: bool,
}

impl Update {
    pub(crate) fn read(request: Request) -> Result<Self, Error> {
        let repository = Repository::discover(request.directory, request.network)?;
        let head_name = request.head.unwrap_or("HEAD");
        let comparison = repository.compare(request.base, head_name)?;
        Self::of(repository, comparison, head_name)
    }

    pub(crate) fn of(
        repository: Repository,
        comparison: Comparison,
        head_name: &str,
    ) -> Result<Self, Error> {
        let base = repository.snapshot(&comparison.merge_base)?;
        let head = repository.snapshot(&comparison.head)?;
        let has_moved = comparison.tip != comparison.merge_base;
        let tip = has_moved
            .then(|| repository.snapshot(&comparison.tip))
            .transpose()?;
        let changed = head.changed_since(&base);
        let diff = Diff::between(&base, &head, &changed);
        Ok(Self {
            repository,
            comparison,
            base,
            head,
            tip,
            head_name: head_name.to_owned(),
            changed,
            diff,
            resolutions: Vec::new(),
            is_gated: false,
            is_gated_for_spec: false,
            specs: Named::default(),
            gated_files: Vec::new(),
            reach: Reach::Change,
            has_unchecked_files: false,
        })
    }

    /// The target branch as it is now. All that judges the update comes from here.
    pub(crate) fn tip(&self) -> &Snapshot {
        self.tip.as_ref().unwrap_or(&self.base)
    }

    /// Gives each side a lockfile. The target gets the base's, so that its checks are found.
    pub(crate) fn lay(&mut self, path: &RepoPath, base: Option<&[u8]>, head: Vec<u8>) {
        for snapshot in self.tip.iter_mut().chain([&mut self.base]) {
            if let Some(content) = base {
                snapshot.lay(path, content.to_vec());
            }
        }
        self.head.lay(path, head);
    }

    /// Those in `self.diff.lockfiles[index]` alone.
    pub(crate) fn downgrades_in(&self, index: usize) -> Vec<Finding> {
        let lockfiles = vec![self.diff.lockfiles[index].clone()];
        bumpgate_diff::downgrades(&bumpgate_diff::Update {
            diff: &Diff {
                lockfiles,
                ..Diff::default()
            },
            base: &self.base,
            head: &self.head,
            changed: &self.changed,
            messages: &[],
            check_commands: &[],
        })
    }

    /// Adds what each changed POM pulls in. One side alone would make all of that a change.
    pub(crate) fn complete_poms(&mut self, home: &Home, network: Network) -> Assessment {
        let mut assessment = Assessment::default();
        let tip = self.tip.as_ref().unwrap_or(&self.base);
        let mut sides = [&self.base, &self.head].map(|it| Transitives::new(home, network, it, tip));
        for index in 0..self.diff.lockfiles.len() {
            let file = &self.diff.lockfiles[index];
            if !file.head.as_ref().is_some_and(Transitives::can_complete) {
                continue;
            }
            let mut poms = [file.base.clone(), file.head.clone()];
            let completed = sides
                .iter_mut()
                .zip(&mut poms)
                .try_for_each(|(side, pom)| pom.as_mut().map_or(Ok(()), |it| side.complete(it)));
            let [base, head] = poms;
            match completed {
                Ok(()) => self.diff.replace(index, base, head),
                Err(reason) => {
                    assessment.cover(Stage::Diff.name(), &file.path, Status::unavailable(reason));
                }
            }
        }
        assessment
    }

    /// For `diff`, which makes no connection.
    pub(crate) fn cover_incomplete_poms(&self, assessment: &mut Assessment) {
        let heads = self.diff.lockfiles.iter().filter_map(|it| it.head.as_ref());
        for pom in heads.filter(|it| Transitives::can_complete(it)) {
            assessment.cover(
                Stage::Diff.name(),
                &pom.path,
                Status::unavailable(Transitives::LEFT_OUT),
            );
        }
    }

    /// The declared commands, and the task runners' targets that detection falls back on.
    pub(crate) fn check_commands(&self, policy: &Policy) -> Vec<(RepoPath, String)> {
        let mut commands = policy.check_commands();
        if !policy
            .checks
            .as_ref()
            .is_some_and(Checks::replace_detection)
        {
            commands.extend(task_commands(self.tip(), &self.diff.unlocked));
        }
        commands
    }

    pub(crate) fn assess_files(&self, policy: &Policy) -> Result<Assessment, Error> {
        let messages = self.repository.messages(&self.comparison)?;
        // Finding the task runners means reading every project, and only matters for a script.
        let check_commands = if self.diff.other_files.is_empty() && self.diff.rendered.is_empty() {
            policy.check_commands()
        } else {
            self.check_commands(policy)
        };
        let mut assessment = bumpgate_diff::assess(&bumpgate_diff::Update {
            diff: &self.diff,
            base: &self.base,
            head: &self.head,
            changed: &self.changed,
            messages: &messages,
            check_commands: &check_commands,
        });
        assessment.findings.extend(Admission::findings(&messages));
        Ok(assessment)
    }

    /// The values of a trailer in the change's commits. A trial merge has those of its branches.
    pub(crate) fn trailers(
        &self,
        key: &'static str,
        merging: &[&CommitId],
    ) -> Result<Vec<String>, Error> {
        let Comparison {
            merge_base, head, ..
        } = &self.comparison;
        let heads = [&[head], merging].concat();
        let found = self.repository.trailers(key, Some(merge_base), &heads)?;
        Ok(found.into_iter().map(|it| it.1).collect())
    }

    pub(crate) fn nothing_to_check(self) -> Error {
        Error::NothingToCheck {
            target: self.comparison.target,
            head: self.head_name,
        }
    }

    pub(crate) fn subject(&self) -> fn(Revisions) -> Subject {
        if self.is_gated && !self.is_gated_for_spec {
            Subject::Gate
        } else {
            Subject::Check
        }
    }

    pub(crate) fn report(
        &self,
        subject: fn(Revisions) -> Subject,
        assessment: Assessment,
    ) -> Report {
        let revisions = Revisions {
            base: self.comparison.merge_base.to_string(),
            head: self.comparison.head.to_string(),
            target: self.comparison.target.clone(),
        };
        let mut changes = self.diff.changes();
        changes.iter_mut().for_each(secrets::mask_change);
        Report {
            subject: subject(revisions),
            changes,
            assessment,
            testimony: Vec::new(),
        }
    }
}
