//! The stage's result, in a form that one job can hand to another.

use std::collections::BTreeMap;

use bumpgate_core::{
    Assessment, Effect, Excerpt, Exercise, Finding, Location, PackageId, PackageName, PackageRef,
    RepoPath, Rule, Status,
};
use serde::{Deserialize, Serialize};

use crate::{STAGE, Trial, Verified};

const SANDBOX: &str = "sandbox";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Portable {
    findings: Vec<Found>,
    coverage: Vec<(String, String, Status)>,
    generated: Vec<RepoPath>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    trials: Vec<Trial>,
    exercised: Option<BTreeMap<String, Exercise>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Found {
    rule: String,
    effect: Effect,
    message: String,
    next_step: String,
    /// Its id, its version and what pulls it in.
    package: Option<(String, Option<String>, Vec<String>)>,
    locations: Vec<Location>,
    excerpt: Option<Excerpt>,
}

impl From<&Verified> for Portable {
    fn from(verified: &Verified) -> Self {
        let mut portable = Self {
            findings: Vec::new(),
            coverage: Vec::new(),
            generated: verified.generated.clone(),
            trials: verified.trials.clone(),
            exercised: verified.exercised.clone(),
        };
        portable.add(&verified.assessment);
        portable
    }
}

impl Portable {
    /// For what later runs of the same checks have found out.
    pub fn add(&mut self, assessment: &Assessment) {
        self.findings
            .extend(assessment.findings.iter().map(|it| Found {
                rule: it.rule.id().to_owned(),
                effect: it.effect,
                message: it.message.clone(),
                next_step: it.next_step.clone(),
                package: it.package.as_ref().map(|it| {
                    let via = it.via.iter().map(PackageName::to_string);
                    (it.id.to_string(), it.version.clone(), via.collect())
                }),
                locations: it.locations.clone(),
                excerpt: it.excerpt.clone(),
            }));
        let rows = assessment.coverage.iter();
        let rows = rows.map(|it| (it.check.to_owned(), it.subject.clone(), it.status.clone()));
        self.coverage.extend(rows);
    }

    /// It can speak for no other stage: a finding of another family is an error, and each row
    /// becomes one of this stage.
    pub fn to_verified(&self) -> Result<Verified, String> {
        let mut assessment = Assessment::default();
        for found in self.findings.iter().cloned() {
            if !found.rule.starts_with("verify/") {
                return Err(format!("`{}` is no result of a check", found.rule));
            }
            let package = found.package.map(|(id, version, via)| {
                let id = PackageId::try_from(id)?;
                let via = via
                    .iter()
                    .map(|it| PackageName::new(id.ecosystem, it))
                    .collect();
                Ok::<_, String>(PackageRef { id, version, via })
            });
            let rule = Rule::try_from(found.rule)?;
            assessment.find(Finding {
                package: package.transpose()?,
                locations: found.locations,
                excerpt: found.excerpt,
                ..Finding::new(rule, found.effect, found.message, found.next_step)
            });
        }
        for (check, subject, status) in &self.coverage {
            let check = if check == SANDBOX { SANDBOX } else { STAGE };
            assessment.cover(check, subject, status.clone());
        }
        if assessment.coverage.is_empty() {
            return Err("they say nothing of any check".to_owned());
        }
        Ok(Verified {
            assessment,
            generated: self.generated.clone(),
            trials: self.trials.clone(),
            exercised: self.exercised.clone(),
        })
    }
}
