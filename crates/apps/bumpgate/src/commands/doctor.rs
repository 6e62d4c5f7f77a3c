use std::fmt::Write;

use anstyle::AnsiColor;
use bumpgate_check::{Diagnosis, Health};
use bumpgate_core::Verdict;
use bumpgate_host::Home;
use bumpgate_report::printable;
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;

pub(super) fn run(context: &Context) -> Result<u8, Failure> {
    let diagnoses =
        bumpgate_check::doctor(context.directory(), &Home::from_env()?, context.network()?);
    let width = diagnoses
        .iter()
        .map(|it| it.subject.len())
        .max()
        .unwrap_or(0);
    let (mut text, mut entries) = (String::new(), Vec::new());
    for Diagnosis {
        subject,
        found,
        health,
    } in &diagnoses
    {
        let (status, colour, remedy) = match health {
            Health::Good => ("ok", AnsiColor::Green, None),
            Health::Improvable { remedy } => ("note", AnsiColor::Yellow, Some(remedy)),
            Health::Lacking { remedy } => ("missing", AnsiColor::Red, Some(remedy)),
        };
        let style = colour.on_default().bold();
        let _ = writeln!(
            text,
            "{style}{status:8}{style:#}{}",
            printable(&format!("{subject:width$}  {found}"))
        );
        if let Some(remedy) = remedy {
            let _ = writeln!(text, "{:8}{:width$}  next: {}", "", "", printable(remedy));
        }
        entries.push(
            json!({ "subject": subject, "status": status, "found": found, "next_step": remedy }),
        );
    }
    context.result(&text, &json!({ "schema": 1, "diagnoses": entries }))?;
    let lacks = diagnoses
        .iter()
        .any(|it| matches!(it.health, Health::Lacking { .. }));
    Ok(if lacks {
        Verdict::Inconclusive
    } else {
        Verdict::Pass
    }
    .exit_code())
}
