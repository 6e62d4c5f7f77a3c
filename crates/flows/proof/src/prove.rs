//! Turns a finished check into a proof.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bumpgate_advisories::{Covered, Dataset, Store};
use bumpgate_check::{Basis, Checked, Options, Reach, Request};
use bumpgate_core::{Coverage, Effect, Progress, Report, Rule, Status, Verdict};
use bumpgate_host::git::CommitId;
use bumpgate_host::{Home, clock};
use bumpgate_ledger::{
    AdvisoryData, Attendance, Body, Hold, Ledger, Proof, Record, Role, Row, keep_unfiled, short,
};
use bumpgate_verify::toolchain_of;

use crate::Error;
use crate::change::Change;
use crate::pen::{Pen, how_to_give_a_key};

pub(crate) const CHECK: &str = "proof";
pub(crate) const GATE: &str = "gate";
/// An agent signs 256 KiB at most.
const MAX_ROWS: usize = 150;
const MAX_DETAIL: usize = 300;

/// A commit whose checks have run. Its report comes with its proof.
pub struct Gated {
    checked: Checked,
    pen: Pen,
}

pub fn gate(
    request: Request,
    options: Options,
    key: Option<&Path>,
    home: &Home,
    progress: &dyn Progress,
) -> Result<Gated, Error> {
    let change = Change::of(request, home)?;
    // Neither a rewound log nor a mistyped key should wait for the checks.
    Ledger::open(&change.repository, home)?;
    let trust = change.terms()?.trust;
    let (repository, comparison) = (change.repository, change.comparison);
    let pen = Pen::take(&repository, &trust, Role::Prover, key, Attendance::Attended)?;
    let checked = bumpgate_check::gate(repository, comparison, request, options, home, progress)?;
    Ok(Gated { checked, pen })
}

impl Gated {
    /// Records the result, whatever it is. This may ask for the key's passphrase.
    pub fn record(self, home: &Home) -> Report {
        self.record_whole(home).0.report
    }

    /// The same, for a flow that goes on from the check and its proof.
    pub fn record_whole(mut self, home: &Home) -> (Checked, Proof) {
        let head = self.checked.basis().comparison.head.clone();
        let proof = proof(self.checked.basis(), GATE, home);
        let status = write(self.checked.basis(), proof.clone(), &head, &self.pen, home)
            .unwrap_or_else(|error| {
                Status::gap(
                    error.to_string(),
                    error.remedy().unwrap_or("run again".into()),
                )
            });
        let report = &mut self.checked.report;
        report.assessment.coverage.push(row(&head, status));
        (self.checked, proof)
    }
}

/// For `check` and `repair`. It never asks and never fails, and the report says something of it
/// only where the policy names keys or the clone already has records.
pub fn record(checked: &mut Checked, command: &str, home: &Home) {
    let row = record_as(
        checked.basis(),
        command,
        &checked.basis().comparison.head,
        home,
    );
    checked.report.assessment.coverage.extend(row);
}

/// As [`record`], for a commit that `repair` has made.
pub fn record_repair(checked: &mut Checked, home: &Home) {
    let basis = checked.basis();
    let mut proof = proof(basis, "repair", home);
    proof.rule_made = !(basis.found.findings.iter()).any(|it| it.rule == Rule::RepairByModel);
    let row = keep(basis, proof, &basis.comparison.head, home);
    checked.report.assessment.coverage.extend(row);
}

/// As [`record`], for another commit of the tree that was checked.
pub fn record_as(basis: &Basis, command: &str, commit: &CommitId, home: &Home) -> Option<Coverage> {
    keep(basis, proof(basis, command, home), commit, home)
}

fn keep(basis: &Basis, proof: Proof, commit: &CommitId, home: &Home) -> Option<Coverage> {
    let (repository, trust) = (&basis.repository, &basis.trust);
    // That a spec has shipped is known only from its proof, which must therefore last.
    let has_spec = basis.specs.iter().any(|it| it.revision.is_some());
    if !(trust.lists(Role::Prover) || basis.has_records || has_spec) {
        let record = Record {
            commit: commit.clone(),
            tree: basis.tree.to_string(),
            body: Body::Proof(Box::new(proof)),
        };
        let _ = keep_unfiled(home, &record);
        return None;
    }
    let pen = Pen::take(
        repository,
        trust,
        Role::Prover,
        None,
        Attendance::Unattended,
    );
    let written = pen.and_then(|pen| write(basis, proof, commit, &pen, home));
    let unrecorded = |error| Status::unavailable(format!("none was recorded: {error}"));
    Some(row(commit, written.unwrap_or_else(unrecorded)))
}

fn write(
    basis: &Basis,
    proof: Proof,
    commit: &CommitId,
    pen: &Pen,
    home: &Home,
) -> Result<Status, Error> {
    let mut about = basis.repository.commit(commit)?;
    // Should the commit have another tree, the proof then fits nothing.
    about.tree = basis.tree.clone();
    let mut ledger = Ledger::open(&basis.repository, home)?;
    pen.write(&mut ledger, &about, Body::Proof(Box::new(proof)))?;
    Ok(if pen.is_listed {
        Status::ran(format!("recorded, and signed by {}", pen.name))
    } else if basis.trust.lists(Role::Prover) {
        let advice = how_to_give_a_key(Role::Prover);
        Status::unavailable(format!(
            "the guard will not take it, since no key of the policy's provers signed it: {advice}"
        ))
    } else if pen.is_signing() {
        Status::ran("recorded for this clone's guard alone, since the policy names no keys")
    } else {
        Status::ran("recorded as a local unsigned proof, for this clone's guard alone")
    })
}

fn row(commit: &CommitId, status: Status) -> Coverage {
    Coverage {
        check: CHECK,
        subject: short(commit.as_str()).to_owned(),
        status,
    }
}

fn proof(basis: &Basis, command: &str, home: &Home) -> Proof {
    let (found, comparison) = (&basis.found, &basis.comparison);
    let mut notes = BTreeMap::new();
    for note in found.findings.iter().filter(|it| it.effect == Effect::Note) {
        *notes.entry(note.rule.id().to_owned()).or_default() += 1;
    }
    let is_command = |it: &&Coverage| {
        it.check == "verify"
            && matches!(it.status, Status::Ran { .. })
            && toolchain_of(it).is_none()
    };
    let (commands, coverage): (Vec<_>, Vec<_>) = found.coverage.iter().partition(is_command);
    let toolchains: BTreeSet<_> = found.coverage.iter().filter_map(toolchain_of).collect();
    let verdict = match found.verdict() {
        Verdict::Pass if basis.is_partial => Verdict::Inconclusive,
        verdict => verdict,
    };
    let rows = |all: &[&Coverage]| all.iter().take(MAX_ROWS).map(|it| stored(it)).collect();
    Proof {
        at: clock::now(),
        command: command.to_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        base: comparison.tip.to_string(),
        merge_base: comparison.merge_base.to_string(),
        policy: basis.policy.clone(),
        partial: basis.is_partial,
        sandboxed: basis.is_sandboxed,
        unchecked_files: basis.has_unchecked_files,
        searched_history: basis.reach == Reach::History,
        rule_made: false,
        valid_until: basis.valid_until,
        advisories: advisory_data(basis, home),
        toolchains: toolchains.into_iter().map(str::to_owned).collect(),
        commands: rows(&commands),
        verdict: verdict.as_str().to_owned(),
        holds: Hold::all(found),
        notes,
        coverage: rows(&coverage),
        coverage_omitted: coverage.len().saturating_sub(MAX_ROWS),
        specs: basis.specs.clone(),
    }
}

fn stored(coverage: &Coverage) -> Row {
    let status = match coverage.status {
        Status::Ran { .. } => "ran",
        Status::NotApplicable { .. } => "not_applicable",
        Status::Unavailable { .. } => "unavailable",
        Status::Gap { .. } => "gap",
    };
    let detail = coverage.status.reason();
    Row {
        check: coverage.check.to_owned(),
        subject: coverage.subject.clone(),
        status: status.to_owned(),
        detail: detail.map(|it| it.chars().take(MAX_DETAIL).collect()),
    }
}

/// What the advisories of the changed packages were looked up in.
fn advisory_data(basis: &Basis, home: &Home) -> Vec<AdvisoryData> {
    let mut rows = basis.found.coverage.iter();
    if !rows.any(|it| it.check == "advisories" && matches!(it.status, Status::Ran { .. })) {
        return Vec::new();
    }
    let store = Store::new(home);
    let asked = basis.ecosystems.iter().copied().filter_map(Covered::of);
    let indexed = asked.map(Dataset::Advisories).filter_map(|it| {
        let stamp = store.stamp(it)?;
        Some(AdvisoryData {
            source: it.name().to_owned(),
            as_of: stamp.updated,
            records: Some(stamp.records),
        })
    });
    let mut sources: Vec<_> = indexed.collect();
    if sources.is_empty() {
        sources.push(AdvisoryData {
            source: "osv-api".to_owned(),
            as_of: clock::now(),
            records: None,
        });
    }
    sources
}
