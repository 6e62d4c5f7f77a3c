//! The stages that decide whether an update's code may be run at all.

use bumpgate_audit::Audit;
use bumpgate_audit::pins::Forge;
use bumpgate_core::{AdvisorySummary, Assessment, PackageId, Progress, Rule, Severity};
use bumpgate_host::Home;

use crate::policy::Policy;
use crate::update::Update;
use crate::{Options, Request, Stage, Tense, effects, nearest, rehearsal};

pub(crate) fn assess(
    update: &Update,
    policy: &Policy,
    tense: Tense,
    request: Request,
    options: Options,
    home: &Home,
    progress: &dyn Progress,
) -> Assessment {
    let forge = Forge::from_env(home, request.network);
    let mut security = Assessment::default();
    if options.runs(Stage::Advisories) {
        progress.step("looking up advisories");
        let released = forge.with_releases(&update.diff);
        let diff = released.as_ref().unwrap_or(&update.diff);
        security.merge(bumpgate_exposure::assess(diff, home, request.network));
        if tense == Tense::Past {
            rehearsal::without_hindsight(options.now, &mut security);
        }
    }
    if options.runs(Stage::Audit) {
        let audit = Audit {
            diff: &update.diff,
            tip: update.tip(),
            base: &update.base,
            head: &update.head,
            home,
            network: request.network,
            forge: &forge,
            now: options.now,
            progress,
            urgent: &urgent(&security),
            policy: &policy.audit,
        };
        nearest::audit_and_suggest(&audit, tense, &mut security);
    }
    security.merge(effects::held(&policy.effect, &update.diff.changes()));
    effects::adjust(&policy.effect, &mut security);
    security
}

pub(crate) fn removes_malware(security: &Assessment) -> bool {
    let mut cleared = security
        .findings
        .iter()
        .filter(|it| it.rule == Rule::Cleared);
    cleared.any(|it| it.advisory.as_ref().is_some_and(|it| it.is_malware))
}

/// The packages whose change clears a grave advisory, which is worse to keep than a young release.
fn urgent(advisories: &Assessment) -> Vec<PackageId> {
    let is_grave = |it: &AdvisorySummary| it.severity >= Some(Severity::High);
    let cleared = advisories
        .findings
        .iter()
        .filter(|it| it.rule == Rule::Cleared);
    let grave = cleared.filter(|it| it.advisory.as_ref().is_some_and(is_grave));
    grave
        .filter_map(|it| Some(it.package.as_ref()?.id.clone()))
        .collect()
}
