//! Gives the policy's areas, budget and call for reasons what they judge.

use bumpgate_core::Assessment;
use bumpgate_lockfiles::is_vendored;
use bumpgate_shape::{NewDependencies, REASON_TRAILER, Source};
use bumpgate_verify::Verified;

use crate::policy::Policy;
use crate::update::Update;
use crate::{Error, Options};

pub(crate) fn assess(
    update: &Update,
    policy: &Policy,
    options: Options,
    verified: &Verified,
    assessment: &mut Assessment,
) -> Result<(), Error> {
    let mut changed = update.diff.other_files.clone();
    changed.retain(|it| !is_vendored(it) && !verified.generated.contains(it));
    let source = Source {
        base: &update.base,
        head: &update.head,
        changed: &changed,
    };
    assessment.merge(policy.areas.assess(source));
    if !options.is_batch() {
        assessment.merge(policy.budget.assess(source));
    }
    if policy.new_dependencies.need_reason {
        let mut reasons = update.trailers(REASON_TRAILER, options.merging)?;
        let of_specs = update.specs.ready.iter().flat_map(|it| &it.reasons);
        reasons.extend(of_specs.map(|(name, reason)| format!("{name} {reason}")));
        let unexplained = NewDependencies::unexplained(&update.diff, &reasons);
        assessment.findings.extend(unexplained);
    }
    Ok(())
}
