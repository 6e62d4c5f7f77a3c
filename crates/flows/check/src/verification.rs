//! The project's checks: run here, handed over by another job, or left to the team's own CI.

use std::io;

use bumpgate_core::Status;
use bumpgate_verify::{Verified, Verify};

use crate::update::Update;
use crate::{CheckResults, Error, Options, Stage, specs, witness};

/// Also gives what another job may take in place of running them again.
pub(crate) fn run(
    update: &Update,
    stage: &Verify,
    options: Options,
) -> Result<(Verified, Option<CheckResults>), Error> {
    let (mut verified, results) = match options.handed {
        Some(handed) if update.is_gated || stage.has_work() => (handed.verified(update), None),
        _ => {
            let verified = run_here(update, stage)?;
            let is_whole = !(options.verify.no_sandbox || options.verify.no_rerun);
            let results = is_whole.then(|| CheckResults::of(update, &verified));
            (verified, results)
        }
    };
    if let Some(checks) = stage.checks.filter(|it| it.of_ci().next().is_some())
        && (update.is_gated || stage.has_work())
    {
        let ci = witness::assess_ci(checks, options.forge, &update.comparison);
        verified.assessment.merge(ci);
    }
    Ok((verified, results))
}

fn run_checks(update: &Update, verify: &Verify) -> io::Result<Verified> {
    if !update.is_gated {
        return bumpgate_verify::assess(verify);
    }
    // Naming a spec is a claim, so it must lift nothing that would hold an update.
    let as_update = update.is_gated_for_spec && verify.has_work();
    let as_update = as_update
        .then(|| bumpgate_verify::assess(verify))
        .transpose()?;
    let mut gated = bumpgate_verify::gate(verify)?;
    specs::try_criteria(update, verify, &mut gated.trials)?;
    let Some(mut verified) = as_update else {
        return Ok(gated);
    };
    let (had, more) = (&verified.assessment, &mut gated.assessment);
    more.findings.retain(|it| !had.findings.contains(it));
    more.coverage.retain(|row| {
        let mut rows = had.coverage.iter();
        !rows.any(|it| it == row || it.subject == row.subject && !row.status.is_gap())
    });
    verified.assessment.merge(gated.assessment);
    verified.trials = gated.trials;
    Ok(verified)
}

fn run_here(update: &Update, verify: &Verify) -> Result<Verified, Error> {
    match run_checks(update, verify) {
        Ok(verified) => Ok(verified),
        Err(error)
            if error.kind() == io::ErrorKind::Interrupted
                || bumpgate_host::interrupt::check().is_err() =>
        {
            Err(Error::Interrupted)
        }
        Err(error) => {
            let next_step =
                "see that TMPDIR and BUMPGATE_HOME can be written and have space, then run again";
            let mut verified = Verified::default();
            verified.assessment.cover(
                Stage::Verify.name(),
                "the project's checks",
                Status::gap(error.to_string(), next_step),
            );
            Ok(verified)
        }
    }
}
