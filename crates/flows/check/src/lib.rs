//! Runs the stages on an update and reaches its verdict.

mod admission;
mod automatic;
mod catalogue;
mod decisions;
mod doctor;
mod effects;
mod error;
mod gate;
mod init;
mod leads;
mod nearest;
mod policy;
mod proved;
mod rehearsal;
mod relevance;
mod render;
mod resolution;
mod results;
mod risk;
mod secrets;
mod security;
mod shape;
mod snippets;
mod specs;
mod stage;
mod update;
mod verification;
mod waiver;
mod witness;
mod workshop;

use std::path::Path;

pub use admission::Admission;
pub use automatic::Automatic;
use bumpgate_audit::AuditPolicy;
use bumpgate_core::{
    Assessment, Files, Progress, RepoPath, Report, Rule, Status, Subject, counted,
};
pub use bumpgate_diff::claims_an_update;
use bumpgate_host::git::{CommitId, Repository, Snapshot};
use bumpgate_host::{Home, Network, clock};
use bumpgate_impact::Impact;
use bumpgate_lockfiles::Diff;
pub use bumpgate_render::{ChartMove, Rendered};
pub use bumpgate_verify::Options as VerifyOptions;
use bumpgate_verify::{Leads, Verified, Verify};
pub use bumpgate_verify::{Task, Workshop, WorkshopError};
pub use catalogue::{Catalogue, Offer, Shelf, are_one};
pub use decisions::{Basis, Terms};
pub use doctor::{Diagnosis, Health, doctor};
pub use error::Error;
pub use gate::gate;
pub use init::{Initialised, init};
use jiff::Timestamp;
pub use policy::policy_schema;
pub use proved::{Proved, ProvedCommit, Unproved};
pub use rehearsal::Rehearsal;
pub use relevance::Relevance;
pub use resolution::Resolution;
pub use results::{CheckResults, Handed};
pub use risk::{Floor, is_always_protected};
pub use secrets::{Reach, added_secrets};
pub use specs::{Claims, SpecTerms};
pub use stage::Stage;
pub use witness::{Approval, CiResult, Unpushed, Witness};

use crate::policy::{POLICY_FILE, Policy};
use crate::resolution::Resolver;
use crate::update::Update;
use crate::workshop::Clearance;

/// Which update to look at.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub directory: &'a Path,
    /// The target branch. `None` is the default branch.
    pub base: Option<&'a str>,
    /// `None` is `HEAD`.
    pub head: Option<&'a str>,
    pub network: Network,
}

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Empty for every stage.
    pub only: &'a [Stage],
    pub verify: VerifyOptions,
    /// The moment at which ages and dates are judged.
    pub now: Timestamp,
    /// For a trial merge that lacks its history: the branches, whose approvals and objections count.
    pub merging: &'a [&'a CommitId],
    pub forge: Option<&'a dyn Witness>,
    pub handed: Option<Handed<'a>>,
}

impl Options<'_> {
    fn runs(&self, stage: Stage) -> bool {
        self.only.is_empty() || self.only.contains(&stage)
    }

    /// Each of its branches has been judged alone, for what is true only of one change.
    fn is_batch(&self) -> bool {
        self.merging.len() > 1
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            only: &[],
            verify: VerifyOptions::default(),
            now: clock::now(),
            merging: &[],
            forge: None,
            handed: None,
        }
    }
}

/// What an update changes, and what its files alone give away.
pub fn diff(request: Request) -> Result<Report, Error> {
    let mut update = Update::read(request)?;
    let policy = Policy::read(update.tip(), &update.comparison.target);
    render::declare(&mut update, &policy.unwrap_or_default().render);
    let mut assessment = update.assess_files(&Policy::default())?;
    update.cover_incomplete_poms(&mut assessment);
    secrets::mask_assessment(&mut assessment);
    snippets::fill(&mut assessment, &update.head);
    Ok(update.report(Subject::Diff, assessment))
}

pub fn check(
    request: Request,
    options: Options,
    home: &Home,
    progress: &dyn Progress,
) -> Result<Checked, Error> {
    progress.step("reading what changed");
    let update = Update::read(request)?;
    let policy = Policy::read(update.tip(), &update.comparison.target)?;
    judge(
        update,
        policy,
        Tense::Present,
        request,
        options,
        home,
        progress,
    )
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tense {
    Present,
    /// A rehearsal, which must not know what came after `Options::now`.
    Past,
}

fn judge(
    mut update: Update,
    policy: Policy,
    tense: Tense,
    request: Request,
    options: Options,
    home: &Home,
    progress: &dyn Progress,
) -> Result<Checked, Error> {
    if update.changed.is_empty() && !update.is_gated {
        return Err(update.nothing_to_check());
    }
    // Before the downloads, so that this run fetches again whatever it needs.
    home.prune(request.network);
    specs::take_up(&mut update, &policy, options.merging)?;
    let today = clock::date_of(options.now);
    let runs = |stage| options.runs(stage);

    let mut rendered = render::assess(&mut update, &policy, request, options, home, progress)?;
    let resolver = Resolver::new(&policy, options, home, request.network, progress);
    let mut assessment = resolver.complete(&mut update)?;
    assessment.merge(std::mem::take(&mut rendered.assessment));
    gate::widen(&mut update, &mut assessment)?;
    let security = security::assess(&update, &policy, tense, request, options, home, progress);
    let is_unsafe_to_run = waiver::leave_a_block(&policy.waive, today, &security);
    let verify_options = VerifyOptions {
        base_has_malware: security::removes_malware(&security),
        ..options.verify
    };
    let mut leads = Leads::default();
    if runs(Stage::Impact) {
        let impact;
        (impact, leads) = leads::with_impact(&Impact {
            diff: &update.diff,
            tip: update.tip(),
            head: &update.head,
            home,
            network: request.network,
            registries: &policy.audit.registries,
            advisories: &security.findings,
            progress,
        });
        assessment.merge(impact);
    }
    assessment.merge(security);

    let (mut verified, mut results) = (Verified::default(), None);
    if runs(Stage::Verify) && is_unsafe_to_run {
        stage::cover_unsafe(&mut assessment);
    } else if runs(Stage::Verify) {
        let stage = Verify {
            diff: &update.diff,
            tip: update.tip(),
            base: &update.base,
            head: &update.head,
            checkout: update.repository.root(),
            checks: policy.checks.as_ref(),
            sandbox: &policy.sandbox,
            leads: &leads,
            options: verify_options,
            home,
            network: request.network,
            today,
            progress,
        };
        (verified, results) = verification::run(&update, &stage, options)?;
        assessment.merge(std::mem::take(&mut verified.assessment));
        bumpgate_diff::leave_out(&verified.generated, &mut assessment);
        let mut rules = assessment.findings.iter().map(|it| it.rule);
        update.has_unchecked_files =
            rules.any(|it| it == Rule::OtherFiles) && !bumpgate_verify::reaches_every_check(&stage);
    }

    shape::assess(&update, &policy, options, &verified, &mut assessment)?;
    let specs = specs::assess(&update, &policy, options, &verified, &mut assessment)?;
    effects::adjust(&policy.effect, &mut assessment);
    resolution::point_at_manifests(&update, &mut assessment);
    let waived_until = waiver::apply(&policy.waive, today, &mut assessment);
    secrets::mask_assessment(&mut assessment);
    let flaw = proved::flaw(&options, tense, &update);
    let mut basis = decisions::apply(
        &update,
        &policy,
        options,
        flaw,
        waived_until,
        home,
        &mut assessment,
    );
    basis.specs = specs.results(&basis);
    stage::cover_skipped(runs, &mut assessment);
    if tense == Tense::Present {
        cover_working_tree(&update, request, &mut assessment);
    }
    snippets::fill(&mut assessment, &update.head);
    secrets::withhold(&mut assessment);
    let mut report = update.report(update.subject(), assessment);
    verified.mark(&mut report.changes);
    resolution::place_changes(&update, &mut report.changes);
    Ok(Checked {
        clearance: Clearance::of(&options, request.network)
            .filter(|_| !is_unsafe_to_run && options.handed.is_none()),
        basis,
        provable: flaw.map_or_else(|| Ok(report.clone()), Err),
        report,
        update,
        policy,
        is_unsafe_to_run,
        generated: verified.generated,
        results,
        rendered,
    })
}

/// A finished check, with what it read, for flows that go on from its verdict.
pub struct Checked {
    pub report: Report,
    basis: Basis,
    provable: Result<Report, Unproved>,
    update: Update,
    policy: Policy,
    is_unsafe_to_run: bool,
    clearance: Option<Clearance>,
    generated: Vec<RepoPath>,
    results: Option<CheckResults>,
    rendered: Rendered,
}

impl Checked {
    pub fn diff(&self) -> &Diff {
        &self.update.diff
    }

    /// The target branch's files.
    pub fn tip(&self) -> &dyn Files {
        self.update.tip()
    }

    /// The merge base.
    pub fn base(&self) -> &Snapshot {
        &self.update.base
    }

    pub fn head(&self) -> &Snapshot {
        &self.update.head
    }

    /// One for each project that has no lockfile. The report's coverage has their digests too.
    pub fn resolutions(&self) -> &[Resolution] {
        &self.update.resolutions
    }

    pub fn repository(&self) -> &Repository {
        &self.update.repository
    }

    /// A security stage blocks the update, so none of its code may be run.
    pub fn is_unsafe_to_run(&self) -> bool {
        self.is_unsafe_to_run
    }

    /// The declared commands, or the task runners' targets, each after its directory.
    pub fn check_commands(&self) -> Vec<(RepoPath, String)> {
        self.update.check_commands(&self.policy)
    }

    pub fn is_report_only(&self) -> bool {
        self.policy.report_only
    }

    /// The update's files that are build output, and that the sandboxed build reproduces.
    pub fn generated(&self) -> &[RepoPath] {
        &self.generated
    }

    /// `None` unless the project's checks ran here, in the sandbox.
    pub fn results(&self) -> Option<&CheckResults> {
        self.results.as_ref()
    }

    /// What the render stage learned besides its findings, which are in the report.
    pub fn rendered(&self) -> &Rendered {
        &self.rendered
    }

    pub fn audit_policy(&self) -> &AuditPolicy {
        &self.policy.audit
    }
}

/// Says so where the user may believe that files on their disk took part.
fn cover_working_tree(update: &Update, request: Request, assessment: &mut Assessment) {
    let on_disk = std::fs::read(update.repository.root().join(POLICY_FILE)).ok();
    let in_force = update.tip().read(&policy::path()).ok().flatten();
    if on_disk.is_some() && on_disk != in_force {
        let reason = format!(
            "the one in the working tree counts once it is committed to {}",
            update.comparison.target
        );
        assessment.cover("policy", POLICY_FILE, Status::not_applicable(reason));
    }
    let uncommitted = if request.head.is_none() {
        update.repository.uncommitted()
    } else {
        Vec::new()
    };
    if !uncommitted.is_empty() {
        let subject = counted(uncommitted.len(), "edited file");
        assessment.cover(
            "checkout",
            subject,
            Status::not_applicable("only what is committed is checked"),
        );
    }
}
