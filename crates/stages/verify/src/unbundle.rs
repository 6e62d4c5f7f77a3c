//! A lint that fails on both sides must not keep the tests of the same script from running.

use bumpgate_toolchains::without_lints;

use crate::Verify;
use crate::plan::Job;
use crate::record::{Attempts, Outcome, Run};

/// Parts each detected test script that stops short of its tests on both sides.
/// Returns whether there was one, so that the job must be planned and run again.
pub(crate) fn stopped_tests(verify: &Verify, job: &mut Job, head: &Run, base: &Run) -> bool {
    let stopped = |run: &Run, index: usize| {
        let attempt = run.checks().get(index).map(Attempts::last);
        attempt.is_some_and(|it| it.outcome == Outcome::Failed && !it.results.counted)
    };
    let (mut checks, mut has_parted) = (Vec::new(), false);
    for (index, planned) in job.checks.iter().enumerate() {
        let check = &planned.check;
        let is_stopped = check.may_run_tests() && stopped(head, index) && stopped(base, index);
        let project = job.head.first().filter(|_| is_stopped && !job.is_declared);
        let parts = project.and_then(|it| without_lints(verify.tip, it, check));
        has_parted |= parts.is_some();
        checks.extend(parts.unwrap_or_else(|| vec![check.clone()]));
    }
    if has_parted {
        (job.checks, job.tools) = (Vec::new(), Vec::new());
        for check in checks {
            let new = job.planned(check, verify.tip);
            let mut earlier = job
                .checks
                .iter()
                .map(|it| (&it.expanded, &it.check.directory));
            if !earlier.any(|it| it == (&new.expanded, &new.check.directory)) {
                job.checks.push(new);
            }
        }
    }
    has_parted
}
