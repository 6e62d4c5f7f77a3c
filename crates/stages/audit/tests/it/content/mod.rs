//! Nothing in these tests is ever run: it is text for the detector to read.

mod hostile;
mod incidents;
mod spellings;

use bumpgate_audit::content::{ContentReport, Releases, compare};
use bumpgate_core::{Ecosystem, Effect, Files};

fn report(ecosystem: Ecosystem, old: Option<&dyn Files>, new: &dyn Files) -> ContentReport {
    compare(&Releases {
        ecosystem,
        old,
        new,
        long_established: false,
    })
}

/// The worst signal above a note, as its effect and rule, or `pass`.
fn outcome(report: &ContentReport) -> String {
    let worst = report.signals.first().filter(|it| it.effect > Effect::Note);
    worst.map_or("pass".into(), |it| {
        format!("{} {}", it.effect.as_str(), it.rule)
    })
}
