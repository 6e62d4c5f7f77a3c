//! What keeps a verdict from `pass`, in a form that can be recognised in a later run.

use std::collections::BTreeSet;

use bumpgate_core::{Assessment, Coverage, Effect, Finding, RepoPath, Rule, Status, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::sha256;

const MAX_FILES: usize = 20;
const MAX_MESSAGE: usize = 240;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hold {
    /// The same for the same finding in another run, and on a merged tree.
    pub id: String,
    /// A finding's rule, or the check that has a gap.
    pub source: String,
    /// The verdict that it would give alone.
    pub verdict: String,
    pub message: String,
    /// With its version.
    pub package: Option<String>,
    /// Empty where it names none, or too many to list.
    pub files: BTreeSet<RepoPath>,
}

impl Hold {
    pub fn all(assessment: &Assessment) -> Vec<Self> {
        let findings = assessment.findings.iter().filter_map(Self::of_finding);
        let gaps = assessment.coverage.iter().filter_map(Self::of_gap);
        findings.chain(gaps).collect()
    }

    /// `None` for a note.
    pub fn of_finding(finding: &Finding) -> Option<Self> {
        if finding.effect == Effect::Note {
            return None;
        }
        let package = finding.package.as_ref();
        let package = package.and_then(|it| Some(format!("{}@{}", it.id, it.version.as_ref()?)));
        // Lines move in a merge. Another line in the same file is still a new finding.
        let mut files: Vec<_> = finding.locations.iter().map(|it| it.file.clone()).collect();
        files.sort();
        // What a release is does not change, and a message that gives its age does.
        let is_of_a_release = package.is_some() && finding.rule.id().starts_with("release/");
        let identity = json!([
            finding.rule.id(),
            finding.effect.as_str(),
            package,
            finding.advisory.as_ref().map(|it| &it.id),
            files,
            finding.evidence,
            (!is_of_a_release).then_some(&finding.message),
        ]);
        let files: BTreeSet<_> = files.into_iter().collect();
        Some(Self {
            id: id(&identity),
            source: finding.rule.id().to_owned(),
            verdict: finding.effect.as_str().to_owned(),
            message: abridged(&finding.message),
            package,
            files: if files.len() <= MAX_FILES {
                files
            } else {
                BTreeSet::new()
            },
        })
    }

    /// `None` unless it is a gap.
    pub fn of_gap(coverage: &Coverage) -> Option<Self> {
        let Status::Gap { reason, .. } = &coverage.status else {
            return None;
        };
        Some(Self {
            id: id(&json!([coverage.check, coverage.subject, reason])),
            source: coverage.check.to_owned(),
            verdict: Verdict::Inconclusive.as_str().to_owned(),
            message: abridged(&format!("{}: {reason}", coverage.subject)),
            package: None,
            files: BTreeSet::new(),
        })
    }

    /// With a key twice, the approver and the package manager may not have read the same file.
    pub fn is_ambiguous(&self) -> bool {
        self.source == Rule::DuplicateKey.id()
    }

    /// One that a later release named is a block.
    pub fn verdict(&self) -> Verdict {
        let mut milder = [Verdict::Wait, Verdict::Review, Verdict::Inconclusive].into_iter();
        let known = milder.find(|it| it.as_str() == self.verdict);
        known.unwrap_or(Verdict::Block)
    }
}

fn id(identity: &serde_json::Value) -> String {
    sha256(identity.to_string().as_bytes())[..32].to_owned()
}

fn abridged(message: &str) -> String {
    message.chars().take(MAX_MESSAGE).collect()
}
