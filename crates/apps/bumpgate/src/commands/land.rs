use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write as _};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use bumpgate_core::{Assessment, Effect, Report, Revisions, Subject, Verdict, counted};
use bumpgate_host::Home;
use bumpgate_land::{Branch, Landing, Outcome, Person, Place};
use bumpgate_report::printable;
use serde_json::{Value, json};

use crate::context::Context;
use crate::failure::Failure;
use crate::spinner::Spinner;

const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The branches to merge; several are proved as one batch
    #[arg(value_name = "BRANCH", required_unless_present = "pr")]
    branches: Vec<String>,
    /// The local branch to advance [default: the default branch]
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// Merge this pull request on the forge, if the policy allows it
    #[arg(long, value_name = "N", conflicts_with_all = ["branches", "into"])]
    pr: Option<u64>,
    /// How long to wait for the pull request's other checks
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 300,
        conflicts_with = "branches"
    )]
    wait: u64,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    if let Some(number) = args.pr {
        return super::land_pull::run(number, Duration::from_secs(args.wait), context);
    }
    let (home, spinner) = (Home::from_env()?, Spinner::start());
    let place = Place {
        directory: context.directory(),
        home: &home,
        network: context.network()?,
        progress: &spinner,
    };
    let terminal = Terminal(&spinner);
    let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal();
    let person = is_attended.then_some(&terminal as &dyn Person);
    let landing = bumpgate_land::land(&place, &args.branches, args.into.as_deref(), person)?;
    drop(spinner);
    let landed = landing.to.as_ref();
    let proof =
        landed.and_then(|(to, it)| bumpgate_proof::record_as(it.basis(), "land", to, &home));
    let (mut text, mut json) = (text(&landing), json(&landing));
    if let Some(said) = proof.as_ref().and_then(|row| row.status.reason()) {
        let _ = writeln!(text, "proof: {}", printable(said));
        json["proof"] = said.into();
    }
    context.result(&text, &json)?;
    Ok(landing.verdict().exit_code())
}

struct Terminal<'a>(&'a Spinner);

impl Person for Terminal<'_> {
    fn accepts(&self, branches: &[&str], report: &Report) -> bool {
        let (report, names) = (
            bumpgate_report::text(report),
            printable(&branches.join(", ")),
        );
        self.0.suspend(|| {
            let question =
                format!("{report}\n{BOLD}Accept this review, and land {names}?{BOLD:#} [y/N] ");
            let mut answer = String::new();
            anstream::stderr().write_all(question.as_bytes()).is_ok()
                && io::stdin().read_line(&mut answer).is_ok()
                && matches!(&*answer.trim().to_lowercase(), "y" | "yes")
        })
    }
}

fn text(landing: &Landing) -> String {
    let target = printable(&landing.target);
    let mut text = String::new();
    for Branch { name, outcome, .. } in &landing.branches {
        if let Outcome::Stopped { report, with } = outcome {
            let company = match with[..] {
                [] => String::new(),
                _ => format!(", tried with {}", with.join(", ")),
            };
            let (title, report) = (
                printable(&format!("{name}{company}")),
                bumpgate_report::text(report),
            );
            let _ = writeln!(text, "{BOLD}── {title}{BOLD:#}\n{report}");
        }
    }
    let width = landing
        .branches
        .iter()
        .map(|it| it.name.len())
        .max()
        .unwrap_or(0);
    for Branch { name, outcome, .. } in &landing.branches {
        let (word, colour, remark) = match outcome {
            Outcome::Landed(report) => ("landed", AnsiColor::Green, changes(report)),
            Outcome::AlreadyThere => (
                "there",
                AnsiColor::Green,
                format!("it was merged into {target} before, and is not looked at again"),
            ),
            Outcome::Stopped { report, .. } => {
                ("stopped", AnsiColor::Red, reason(&report.assessment))
            }
        };
        let style = colour.on_default().bold();
        let line = printable(&format!("{name:width$}  {remark}"));
        let _ = writeln!(text, "{style}{word:8}{style:#}{}", line.trim_end());
    }
    let _ = match &landing.to {
        Some((to, proved)) => {
            let how = match proved.report().assessment.verdict() {
                Verdict::Pass => "which passed the whole check",
                _ => "whose review you accepted",
            };
            writeln!(
                text,
                "\n{target} moved from {:.7} to {to:.7}, {how}",
                landing.from
            )
        }
        None => writeln!(text, "\n{target} stays at {:.7}", landing.from),
    };
    text
}

fn changes(report: &Report) -> String {
    let Some((first, rest)) = report.changes.split_first() else {
        return String::new();
    };
    let (name, to) = (
        &first.package.name,
        first.movement.to().unwrap_or("removed"),
    );
    match rest.len() {
        0 => format!("{name} {to}"),
        more => format!("{name} {to} and {}", counted(more, "more change")),
    }
}

/// The first thing that gives the assessment its verdict.
fn reason(assessment: &Assessment) -> String {
    let verdict = assessment.verdict();
    let finding = assessment
        .findings
        .iter()
        .find(|it| Verdict::from(it.effect) == verdict);
    let gap = assessment.coverage.iter().find(|it| it.status.is_gap());
    let why = finding
        .map(|it| &*it.message)
        .or(gap.and_then(|it| it.status.reason()));
    format!("{}: {}", verdict.as_str(), why.unwrap_or_default())
}

/// A report of the tree that landed and of what stopped the rest, with one for each branch.
fn json(landing: &Landing) -> Value {
    let proved = landing.to.as_ref().map(|it| it.1.report());
    let mut whole = Report {
        subject: Subject::Check(Revisions {
            target: landing.target.clone(),
            base: landing.from.to_string(),
            head: landing
                .to
                .as_ref()
                .map_or(&landing.from, |it| &it.0)
                .to_string(),
        }),
        changes: proved.map(|it| it.changes.clone()).unwrap_or_default(),
        assessment: proved.map(|it| it.assessment.clone()).unwrap_or_default(),
        testimony: Vec::new(),
    };
    let mut branches = Vec::new();
    for Branch {
        name,
        commit,
        outcome,
    } in &landing.branches
    {
        let mut entry = json!({ "name": name, "commit": commit.as_str() });
        entry["outcome"] = match outcome {
            Outcome::AlreadyThere => "already_there",
            Outcome::Landed(report) => {
                entry["report"] = bumpgate_report::json_value(report);
                "landed"
            }
            Outcome::Stopped { report, with } => {
                let mut holds = report.assessment.clone();
                holds.findings.retain(|it| it.effect > Effect::Note);
                holds.coverage.retain(|it| it.status.is_gap());
                whole.assessment.merge(holds);
                entry["reason"] = reason(&report.assessment).into();
                entry["tried_with"] = json!(with);
                entry["report"] = bumpgate_report::json_value(report);
                "stopped"
            }
        }
        .into();
        branches.push(entry);
    }
    let mut json = bumpgate_report::json_value(&whole);
    json["verdict"] = landing.verdict().as_str().into();
    json["branches"] = branches.into();
    json
}
