//! How much of a change is an update: none of it, or all of it.

use bumpgate_core::{Effect, Finding, RepoPath, Rule, Status};
use bumpgate_diff::{
    claims_an_update, differs_beyond_dependencies, holds_dependencies, is_manifest,
    moves_annotated_pin,
};
use bumpgate_lockfiles::Format;

use crate::risk::{self, Exempt};
use crate::update::Update;
use crate::{Checked, Error};

/// These only say that a change is not a plain update.
const OF_ORDINARY_WORK: [Rule; 2] = [Rule::NoDependencyChange, Rule::GateEdited];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Relevance {
    /// The report says what there is to say.
    Judged,
    /// No dependency that bumpgate reads has changed, but for this reason one may have.
    Doubtful(String),
    NotApplicable,
}

impl Checked {
    /// `words` are a pull request's title and its branch's name.
    pub fn relevance(&self, words: &[&str]) -> Result<Relevance, Error> {
        let (update, found) = (&self.update, &self.basis.found);
        if !found
            .findings
            .iter()
            .any(|it| it.rule == Rule::NoDependencyChange)
        {
            return Ok(Relevance::Judged);
        }
        let messages = update.repository.messages(&update.comparison)?;
        let mut texts = words
            .iter()
            .copied()
            .chain(messages.iter().map(String::as_str));
        let first = |is_it: &dyn Fn(&RepoPath) -> bool| update.changed.iter().find(|it| is_it(it));
        let floors = risk::floors(update, &self.policy, Exempt::UsesPins);
        let doubt = if let Some(floor) = floors.first() {
            format!("{} is protected", floor.paths[0])
        } else if let Some(path) = first(&holds_dependencies) {
            format!("{path} is a dependency file")
        } else if let Some(path) = first(&|it| moves_annotated_pin(&update.base, &update.head, it))
        {
            format!("a `renovate:` pin changes in {path}")
        } else if let Some(claim) = texts.find(|it| claims_an_update(it)) {
            format!(
                "`{}` claims an update",
                claim.lines().next().unwrap_or_default()
            )
        } else {
            // An objection is only in the report, and what an approval has cleared only in `found`.
            let mut findings = found
                .findings
                .iter()
                .chain(&self.report.assessment.findings);
            let mut coverage = found.coverage.iter();
            let has_more = findings
                .any(|it| it.effect > Effect::Note && !OF_ORDINARY_WORK.contains(&it.rule))
                || coverage.any(|it| matches!(it.status, Status::Gap { .. }));
            return Ok(if has_more {
                Relevance::Judged
            } else {
                Relevance::NotApplicable
            });
        };
        Ok(Relevance::Doubtful(doubt))
    }

    /// The files in which more than dependencies change. Reproduced build output is not among them.
    pub fn source_changes(&self) -> Vec<RepoPath> {
        source_changes(&self.update, &self.basis.found.findings)
    }
}

/// As [`Checked::source_changes`], and every file of a change that is no update.
pub(crate) fn beyond_dependencies(update: &Update, findings: &[Finding]) -> Vec<RepoPath> {
    if findings
        .iter()
        .any(|it| it.rule == Rule::NoDependencyChange)
    {
        return update.changed.clone();
    }
    source_changes(update, findings)
}

fn source_changes(update: &Update, findings: &[Finding]) -> Vec<RepoPath> {
    let others = findings.iter().filter(|it| it.rule == Rule::OtherFiles);
    let others = others.flat_map(|it| &it.locations).map(|it| &it.file);
    let is_manifest = |path: &&RepoPath| {
        let mut lockfiles = update.diff.lockfiles.iter();
        is_manifest(path) || (Format::of(path).is_none() && lockfiles.any(|it| it.owns(path)))
    };
    let manifests = update.changed.iter().filter(is_manifest);
    let manifests =
        manifests.filter(|it| differs_beyond_dependencies(&update.base, &update.head, it));
    let mut paths: Vec<_> = others
        .chain(manifests)
        .chain(&update.gated_files)
        .cloned()
        .collect();
    paths.extend(crate::render::edited_beyond_versions(update));
    paths.sort();
    paths.dedup();
    paths
}
