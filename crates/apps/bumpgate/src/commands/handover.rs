//! `check --handover` and `repair --handover`: the half of CI that runs dependency code.

use std::path::Path;

use bumpgate_check::{Error, Options, Request, Unpushed};
use bumpgate_pulls::Handover;

use crate::context::Context;
use crate::failure::Failure;
use crate::session::{Session, summarise};

const NOT_THE_VERDICT: &str = "This job has no token, so it sees no approval and no other check. \
                               The status `bumpgate` has the verdict.";

/// With `repair`, a patch that mends the update is handed over too.
pub(super) fn run(
    request: Request,
    repair: Option<bumpgate_repair::Options>,
    file: &Path,
    context: &Context,
) -> Result<u8, Failure> {
    let file = &context.path(file);
    let (session, mut handover) = (Session::start(context)?, Handover::default());
    let (home, progress) = (&session.home, &session.spinner);
    let options = Options {
        forge: Some(&Unpushed),
        ..Options::default()
    };
    let mut checked = match bumpgate_check::check(request, options, home, progress) {
        Err(Error::NothingToCheck { .. }) => return Ok(handover.write(file).map(|()| 0)?),
        other => other?,
    };
    let culprits = bumpgate_land::find_culprits(&session.place(), &checked, options.verify)?;
    handover.add_check(&checked, &culprits);
    checked.report.assessment.merge(culprits);
    let (report, mut account) = (checked.report.clone(), String::new());
    if let Some(options) = repair.filter(|_| !report.changes.is_empty()) {
        let repaired = bumpgate_repair::mend(checked, request, options, home, progress)?;
        if repaired.commit().is_some() {
            handover.add_repair(&repaired.checked)?;
        }
        account = repaired.account.text();
    }
    drop(session);
    handover.write(file)?;
    summarise(&bumpgate_report::comment(
        &report,
        "nothing",
        &[NOT_THE_VERDICT.to_owned()],
    ));
    context.report(&report)?;
    context.aside(&account)?;
    Ok(0)
}
