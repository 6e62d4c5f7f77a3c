//! Brings people's recorded decisions into a verdict, and keeps what a proof of it needs.

use std::collections::BTreeSet;

use bumpgate_core::{Assessment, Ecosystem, Effect, Files, Finding, Rule, Status};
use bumpgate_host::Home;
use bumpgate_host::git::{CommitId, Comparison, GitError, Repository, TreeId};
use bumpgate_ledger::{Hold, Ledger, Role, SpecResult, Standing, Trust, sha256};
use bumpgate_verify::Checks;
use jiff::civil::Date;

use crate::policy::{self, Policy};
use crate::risk::{self, Exempt, Floor};
use crate::update::Update;
use crate::{Approval, Automatic, Checked, Error, Options, Reach, Unproved, Witness, effects};

/// What the target's policy asks of a change.
pub struct Terms {
    pub trust: Trust,
    /// The SHA-256 of the policy file.
    pub policy: Option<String>,
    pub floors: Vec<Floor>,
    pub automatic: Automatic,
    /// The revisions of the ready specs that it names.
    pub specs: Vec<String>,
}

impl Terms {
    /// Runs no stage.
    pub fn read(repository: &Repository, comparison: &Comparison) -> Result<Self, Error> {
        let mut update = Update::of(repository.clone(), comparison.clone(), "")?;
        let policy = Policy::read(update.tip(), &comparison.target)?;
        crate::specs::take_up(&mut update, &policy, &[])?;
        Ok(Self {
            floors: risk::floors(&update, &policy, Exempt::UsesPins),
            policy: digest(&update),
            trust: policy.proof,
            automatic: policy.land,
            specs: (update.specs.ready.into_iter())
                .map(|it| it.revision)
                .collect(),
        })
    }
}

/// What a proof states of a check.
#[derive(Clone, Debug)]
#[allow(clippy::struct_excessive_bools, reason = "independent facts")]
pub struct Basis {
    pub repository: Repository,
    pub comparison: Comparison,
    pub tree: TreeId,
    pub trust: Trust,
    /// The SHA-256 of the policy file.
    pub policy: Option<String>,
    /// Those of the packages that changed.
    pub ecosystems: BTreeSet<Ecosystem>,
    /// Before any approval, which may lapse.
    pub found: Assessment,
    /// The clone has recorded or fetched something before.
    pub has_records: bool,
    pub is_partial: bool,
    pub is_sandboxed: bool,
    /// It changes other files than dependencies, and a check that a gate would run did not.
    pub has_unchecked_files: bool,
    /// How far secrets were searched for.
    pub reach: Reach,
    /// The last day of the waivers that the verdict rests on.
    pub valid_until: Option<Date>,
    /// Those that the change was held to.
    pub specs: Vec<SpecResult>,
}

impl Checked {
    pub fn basis(&self) -> &Basis {
        &self.basis
    }
}

pub(crate) fn digest(update: &Update) -> Option<String> {
    Some(sha256(&update.tip().read(&policy::path()).ok()??))
}

/// Adds the protected paths, the approvals and the objections. A clone that has no records costs
/// one look at its refs.
pub(crate) fn apply(
    update: &Update,
    policy: &Policy,
    options: Options,
    flaw: Option<Unproved>,
    waived_until: Option<Date>,
    home: &Home,
    assessment: &mut Assessment,
) -> Basis {
    let read = Ledger::open(&update.repository, home).and_then(|ledger| {
        let standing = || {
            let comparison = with_history(update, options.merging)?;
            Standing::read(&ledger, &policy.proof, &comparison, options.now)
        };
        ledger.is_in_use().then(standing).transpose()
    });
    let standing = read.unwrap_or_else(|error| {
        let gap = Status::gap(error.to_string(), error.remedy().unwrap_or("run again"));
        assessment.cover("proof", "approvals and objections", gap);
        None
    });
    let floors = floors(update, policy, standing.is_some(), assessment);
    let mut unapproved = Assessment::default();
    unapproved
        .findings
        .extend(floors.iter().map(|it| it.to_finding(None)));
    effects::adjust(&policy.effect, &mut unapproved);
    let mut found = assessment.clone();
    found.merge(unapproved.clone());
    if let Some(standing) = &standing {
        clear(standing, assessment);
        assessment.findings.extend(standing.findings());
    }
    let approval = reviews(options, &found, assessment);
    for finding in assessment
        .findings
        .iter_mut()
        .filter(|it| approval.covers(it))
    {
        approve(finding, &approval.by.join(" and "));
    }
    for (floor, unapproved) in floors.iter().zip(unapproved.findings) {
        assessment.find(match unapproved.effect {
            Effect::Block => unapproved,
            _ if approval.covers(&unapproved) => {
                floor.with_reviewers(standing.as_ref(), &approval.by)
            }
            _ => floor.to_finding(standing.as_ref()),
        });
    }
    let checks_waived_until = policy.checks.as_ref().and_then(Checks::waived_until);
    let changes = update.diff.lockfiles.iter().flat_map(|it| &it.changes);
    Basis {
        repository: update.repository.clone(),
        comparison: update.comparison.clone(),
        tree: update.head.tree().clone(),
        trust: policy.proof.clone(),
        policy: digest(update),
        ecosystems: changes.map(|it| it.package.ecosystem).collect(),
        found,
        has_records: standing.is_some(),
        is_partial: matches!(flaw, Some(Unproved::Partial | Unproved::OtherMoment)),
        is_sandboxed: !options.verify.no_sandbox,
        has_unchecked_files: update.has_unchecked_files,
        reach: update.reach,
        valid_until: waived_until.into_iter().chain(checks_waived_until).min(),
        specs: Vec::new(),
    }
}

/// The change as it will be once it is committed.
fn with_history(update: &Update, merging: &[&CommitId]) -> Result<Comparison, GitError> {
    let mut comparison = update.comparison.clone();
    if !merging.is_empty() {
        let parents = [&[&comparison.tip], merging].concat();
        comparison.head = update
            .repository
            .commit_tree(update.head.tree(), &parents, "Merge")?;
    }
    Ok(comparison)
}

fn floors(update: &Update, policy: &Policy, has_records: bool, found: &Assessment) -> Vec<Floor> {
    if update.is_gated || has_records || policy.proof.lists(Role::Prover) {
        return risk::floors(update, policy, Exempt::UsesPins);
    }
    let mut floors = risk::floors(update, policy, Exempt::Dependencies);
    // With nobody to count approvals for, one finding about the policy is enough.
    let mut holding = found.findings.iter().filter(|it| it.effect > Effect::Note);
    if holding.any(|it| {
        it.rule == Rule::GateEdited && it.locations.iter().any(|it| it.file == policy::path())
    }) {
        floors.retain(|floor| floor.paths != [policy::path()]);
    }
    floors
}

/// Without them the verdict is only stricter, so a forge that cannot say leaves no gap.
fn reviews(options: Options, found: &Assessment, assessment: &mut Assessment) -> Approval {
    let mut effects = found.findings.iter().map(|it| it.effect);
    let could_matter = effects.any(|it| matches!(it, Effect::Review | Effect::Wait));
    let asked = options
        .forge
        .filter(|_| could_matter)
        .map(Witness::approval);
    if let Some(Err(reason)) = &asked {
        assessment.cover("forge", "approving reviews", Status::unavailable(reason));
    }
    asked.and_then(Result::ok).unwrap_or_default()
}

fn approve(finding: &mut Finding, by: &str) {
    finding.effect = Effect::Note;
    finding.message = format!("{} (approved by {by})", finding.message);
}

fn clear(standing: &Standing, assessment: &mut Assessment) {
    let clearance = |hold: Option<Hold>| standing.clearance(&hold?);
    for finding in &mut assessment.findings {
        if let Some(by) = clearance(Hold::of_finding(finding)) {
            approve(finding, &by);
        }
    }
    for row in &mut assessment.coverage {
        if let Some(by) = clearance(Hold::of_gap(row)) {
            let reason = row.status.reason().unwrap_or_default();
            row.status = Status::unavailable(format!("{reason} (approved by {by})"));
        }
    }
}
