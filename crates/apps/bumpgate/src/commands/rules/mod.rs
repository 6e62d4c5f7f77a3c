use std::fmt::Write;

use anstyle::Style;
use bumpgate_core::Rule;
use serde_json::json;

use crate::context::Context;
use crate::failure::Failure;

/// Has a section for each rule, headed by its id. The rule reference is generated from it.
const EXPLANATIONS: &str = include_str!("explanations.md");
const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A rule to explain, such as `release/too-young`, or a family to list, such as `release`
    id: Option<String>,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let wanted = args.id.as_deref().unwrap_or_default();
    let describe = |rule: &Rule| json!({ "id": rule.id(), "summary": rule.summary(), "explanation": explanation(*rule) });
    if let Some(rule) = Rule::ALL.iter().find(|it| it.id() == wanted) {
        let text = format!(
            "{BOLD}{rule}{BOLD:#}\n{}\n\n{}\n",
            rule.summary(),
            explanation(*rule)
        );
        context.result(&text, &describe(rule))?;
        return Ok(0);
    }
    let rules: Vec<_> = Rule::ALL
        .iter()
        .filter(|it| it.id().contains(wanted))
        .collect();
    let Some(width) = rules.iter().map(|it| it.id().len()).max() else {
        return Err(Failure::new(
            format!("there is no rule `{wanted}`"),
            "run `bumpgate rules` for the list".to_owned(),
        ));
    };
    let mut text = String::new();
    for rule in &rules {
        let _ = writeln!(text, "{BOLD}{rule:width$}{BOLD:#}  {}", rule.summary());
    }
    text.push_str("\n`bumpgate rules ID` explains one.\n");
    context.result(
        &text,
        &json!({ "schema": 1, "rules": rules.into_iter().map(describe).collect::<Vec<_>>() }),
    )?;
    Ok(0)
}

fn explanation(rule: Rule) -> &'static str {
    let section = EXPLANATIONS
        .split_once(&format!("\n### `{rule}`\n"))
        .map_or("", |it| it.1);
    section.split("\n#").next().unwrap_or_default().trim()
}
