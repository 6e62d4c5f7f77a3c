//! `repair --split`.

use bumpgate_check::{Options, Request};
use bumpgate_core::Report;
use bumpgate_host::Home;
use bumpgate_land::{Place, Split};
use bumpgate_report::printable;
use serde_json::json;

use crate::context::{Context, Format, print};
use crate::failure::Failure;
use crate::spinner::Spinner;

pub(super) fn run(request: Request, context: &Context) -> Result<u8, Failure> {
    let (home, spinner) = (Home::from_env()?, Spinner::start());
    let whole = bumpgate_check::check(request, Options::default(), &home, &spinner)?;
    let name = whole
        .repository()
        .branch_named(request.head.unwrap_or("HEAD"));
    let name = name.unwrap_or_else(|| format!("{:.7}", whole.head().commit()));
    let split = bumpgate_land::split(&Place::of(request, &home, &spinner), &whole, &name)?;
    drop(spinner);
    if context.format() == Format::Json {
        let left_out = bumpgate_report::json_value(&Report {
            changes: split.left_out.clone(),
            assessment: split.reasons.clone(),
            ..split.report.clone()
        });
        let mut json = bumpgate_report::json_value(&split.report);
        json["split"] = json!({
            "branch": split.branch,
            "left_out": left_out["changes"],
            "findings": left_out["findings"],
            "coverage": left_out["coverage"],
        });
        context.result("", &json)?;
    } else {
        context.report(&split.report)?;
    }
    if context.format() == Format::Text {
        print(&text(&split))?;
    }
    Ok(split.report.exit_code())
}

fn text(split: &Split) -> String {
    let mut lines = vec![String::new()];
    for change in &split.left_out {
        let (name, to) = (&change.package.name, change.movement.to());
        lines.push(format!(
            "left out  {name} {}",
            to.unwrap_or("(its removal)")
        ));
    }
    let reasons = split.reasons.findings.iter().map(|it| &*it.message);
    let searches = split
        .reasons
        .coverage
        .iter()
        .filter_map(|it| it.status.reason());
    lines.extend(reasons.map(|it| format!("because   {it}")));
    lines.extend(searches.map(|it| format!("search    {it}")));
    lines.push(match &split.branch {
        Some(branch) => {
            format!("the rest passes, and is on {branch}: next, `bumpgate land {branch}`")
        }
        None if split.left_out.is_empty() => {
            "no branch was made: no part of this update is blocked by itself".to_owned()
        }
        None => "no branch was made: the rest does not pass either".to_owned(),
    });
    lines.iter().map(|it| printable(it) + "\n").collect()
}
