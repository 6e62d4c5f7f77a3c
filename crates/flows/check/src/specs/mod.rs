//! Holds a change to the specs that its commits name. Each is read from the target's tip.
//!
//! `claims` reads the names. `criteria` runs and judges what shows each criterion. `scope` judges
//! which files change.

mod claims;
mod criteria;
mod scope;

use std::collections::BTreeSet;

use bumpgate_core::{Assessment, Effect, Files, Finding, Location, Rule, Verdict};
use bumpgate_host::git::{CommitId, GitError};
use bumpgate_ledger::{CriterionResult, Risk, SpecResult, Trust, short};
use bumpgate_spec::{Malformed, Name, Spec, Status, is_spec};
use bumpgate_verify::Verified;
pub use claims::Claims;
pub(crate) use criteria::try_criteria;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::policy::Policy;
use crate::update::Update;
use crate::{Basis, Error, Options, Stage};

/// The spec of every dependency update, and its one criterion.
const STANDING: (&str, &str) = ("dependency-update", "nothing-breaks");

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Blocks a change that names no spec. An update of dependencies needs none.
    require: bool,
}

/// What the target's policy says of the work around specs.
pub struct SpecTerms {
    pub trust: Trust,
    pub tracker: bumpgate_tracker::Settings,
}

impl SpecTerms {
    /// `target` names the branch that `tip` is the tip of.
    pub fn read(tip: &dyn Files, target: &str) -> Result<Self, Error> {
        let Policy { proof, tracker, .. } = Policy::read(tip, target)?;
        Ok(Self {
            trust: proof,
            tracker,
        })
    }
}

#[derive(Default)]
pub(crate) struct Named {
    pub(crate) ready: Vec<Spec>,
    /// One for each of the others.
    unusable: Vec<Finding>,
}

impl Named {
    fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.unusable.is_empty()
    }

    /// A spec can raise the risk of every file that changes.
    pub(crate) fn risk(&self) -> Option<Risk> {
        let risks = self.ready.iter().filter_map(|it| match it.risk? {
            bumpgate_spec::Risk::Low | bumpgate_spec::Risk::Standard => None,
            bumpgate_spec::Risk::High => Some(Risk::High),
            bumpgate_spec::Risk::Critical => Some(Risk::Critical),
        });
        risks.max()
    }

    /// Whether an edit of what runs the checks is left to the change.
    pub(crate) fn allow(&self, edit: &Finding) -> bool {
        let is_named = |place: &Location| self.ready.iter().any(|it| it.names(&place.file));
        self.is_empty() || edit.locations.first().is_some_and(is_named)
    }
}

/// Reads the specs that the change names, which make its check a gate. A project that has no spec
/// is asked nothing, and its messages may say `Spec:` of anything.
pub(crate) fn take_up(
    update: &mut Update,
    policy: &Policy,
    merging: &[&CommitId],
) -> Result<(), Error> {
    let has_specs = |files: &dyn Files| files.paths().iter().any(|it| is_spec(files, it));
    let adds_one = || update.changed.iter().any(|it| is_spec(&update.head, it));
    if !(policy.specs.require || has_specs(update.tip()) || adds_one()) {
        return Ok(());
    }
    let values = claims::of_change(update, merging)?;
    let names: BTreeSet<Name> = values
        .iter()
        .filter_map(|it| Name::of_trailer(it))
        .collect();
    let (target, mut named) = (&update.comparison.target, Named::default());
    let meant = values.iter().filter(|it| Name::of_trailer(it).is_none());
    let meant: BTreeSet<_> = meant.flat_map(|it| claims::mentioned(update, it)).collect();
    named.unusable.extend(meant.difference(&names).map(|name| {
        unusable(
            format!("a commit's `Spec:` line has the name of the spec `{name}` among other words"),
            format!("write `Spec: {name}` alone on its line, and one such line for each spec"),
        )
    }));
    for name in names {
        let (path, unusable) = (name.path(), &mut named.unusable);
        match Spec::read(update.tip(), &name) {
            Some(Ok(spec)) if spec.status == Status::Ready => named.ready.push(spec),
            Some(Ok(spec)) => unusable.push(self::unusable(
                format!(
                    "the spec `{name}` is marked {}, and so proves nothing",
                    spec.status.as_str()
                ),
                format!("have its owner make it ready on {target}"),
            )),
            Some(Err(error)) => unusable.push(self::unusable(
                format!("{}, on {target}: {}", error.place, error.reason),
                format!("correct it on {target}, which specs are read from"),
            )),
            None => unusable.push(self::unusable(
                format!("a commit names the spec `{name}`, and {target} has no {path}"),
                "correct the name, or merge the spec first: a change cannot bring its own".into(),
            )),
        }
    }
    update.is_gated_for_spec = !update.is_gated && !named.is_empty();
    update.is_gated |= update.is_gated_for_spec;
    update.specs = named;
    Ok(())
}

fn unusable(message: String, next_step: String) -> Finding {
    Finding::new(Rule::UnusableSpec, Effect::Block, message, next_step)
}

fn malformed(error: Malformed) -> Finding {
    unusable(error.to_string(), "correct it".to_owned()).at(error.place)
}

pub(crate) enum Judged {
    Own(Vec<SpecResult>),
    Standing,
}

impl Judged {
    pub(crate) fn results(self, basis: &Basis) -> Vec<SpecResult> {
        let verdict = basis.found.verdict();
        let result = match (self, verdict) {
            (Self::Own(results), _) => return results,
            (_, Verdict::Block) => criteria::UNMET,
            _ if verdict == Verdict::Inconclusive || basis.is_partial => criteria::NOT_RUN,
            _ => CriterionResult::MET,
        };
        vec![SpecResult {
            name: STANDING.0.to_owned(),
            revision: None,
            criteria: vec![CriterionResult {
                id: STANDING.1.to_owned(),
                result: result.to_owned(),
                detail: format!("the verdict is `{}`", verdict.as_str()),
            }],
        }]
    }
}

pub(crate) fn assess(
    update: &Update,
    policy: &Policy,
    options: Options,
    verified: &Verified,
    assessment: &mut Assessment,
) -> Result<Judged, Error> {
    let (named, require) = (&update.specs, policy.specs.require);
    assessment.findings.extend(named.unusable.iter().cloned());
    let is_standing = require && named.is_empty() && scope::require(update, assessment);
    if !options.is_batch() {
        assessment
            .findings
            .extend(scope::assess(update, require, &verified.trials));
    }
    for spec in &named.ready {
        assessment.findings.extend(spent(update, spec)?);
    }
    let mut found = Assessment::default();
    let results = named.ready.iter();
    let results = results.map(|it| criteria::judge(update, it, &verified.trials, &mut found));
    let results = results.collect();
    // A check that leaves that stage out has a gap of its own.
    if options.runs(Stage::Verify) {
        assessment.merge(found);
    }
    Ok(if is_standing {
        Judged::Standing
    } else {
        Judged::Own(results)
    })
}

/// Criteria that the target already meets would pass any later change.
fn spent(update: &Update, spec: &Spec) -> Result<Option<Finding>, GitError> {
    let (repository, comparison) = (&update.repository, &update.comparison);
    let before = if repository.is_ancestor(&comparison.head, &comparison.tip) {
        &comparison.merge_base
    } else {
        &comparison.tip
    };
    let earlier = Claims::read(repository, before)?.change_for(spec)?;
    Ok(earlier.map(|commit| {
        let (name, commit) = (&spec.name, short(commit.as_str()));
        let message = format!("the spec `{name}` was already used by {commit}, and is unchanged");
        let next_step = "give this change a spec or a criterion of its own, or have it approved";
        Finding::new(Rule::SpentSpec, Effect::Review, message, next_step)
    }))
}
