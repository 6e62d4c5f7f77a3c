use std::env;
use std::fmt::Write as _;
use std::num::NonZeroUsize;

use bumpgate_core::Verdict;
use bumpgate_proof::short;
use bumpgate_report::printable;
use bumpgate_specs::{Crew, Ending, Entry, Error, Malformed, Name, Receipt, State, Survey};
use serde_json::{Value, json};

use super::repair::ModelArgs;
use crate::context::Context;
use crate::failure::Failure;
use crate::session::Session;

/// The exit code of a result that had to leave a malformed spec out.
const MALFORMED: u8 = 2;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write specs/NAME.md as a draft
    New {
        /// The spec's name, which its commits give after `Spec:`
        name: Name,
    },
    /// List the specs, and say which have shipped
    List,
    /// Show each criterion with its result in the proofs
    Status {
        /// The spec to show [default: every spec]
        name: Option<Name>,
    },
    /// Have an agent build each ready spec, then gate, review and land it
    #[command(
        mut_arg("agent", |it| it.required(true)),
        mut_args(|it| match it.get_help_heading() {
            Some(_) => it.help_heading("The agent and its model"),
            None => it,
        })
    )]
    Run(RunArgs),
    /// Mirror specs and held updates to the tracker, and draft specs from what is assigned there
    Sync,
}

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// The specs to build [default: every ready one]
    #[arg(value_name = "NAME")]
    names: Vec<Name>,
    /// How many specs to work on at once
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// An agent that sees only the spec, the diff and the proof, and can only object
    #[arg(long, value_name = "COMMAND")]
    reviewer: Option<String>,
    /// The local branch to advance [default: the default branch]
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    #[command(flatten)]
    model: ModelArgs,
}

pub(super) fn run(command: &Command, context: &Context) -> Result<u8, Failure> {
    let session = Session::start(context)?;
    let place = session.place();
    let (text, mut json, code) = match command {
        Command::New { name } => {
            let path = bumpgate_specs::create(&place, name)?;
            let text = format!("wrote {path}: fill it in, make it `ready`, and merge it\n");
            (text, json!({"path": path}), 0)
        }
        Command::List => listing(&bumpgate_specs::list(&place)?, None, false)?,
        Command::Status { name } => listing(&bumpgate_specs::list(&place)?, name.as_ref(), true)?,
        Command::Run(args) => {
            let agent = args.model.agent(context)?.expect("--agent is required");
            let reviewer = args
                .reviewer
                .as_deref()
                .map(|it| args.model.running(Some(it), context));
            let reviewer = reviewer.transpose()?.flatten();
            let crew = Crew {
                agent: &agent,
                reviewer: reviewer.as_ref(),
                jobs: args.jobs,
            };
            let ended = bumpgate_specs::run(&place, crew, &args.names, args.into.as_deref())?;
            let spent = [Some(&agent), reviewer.as_ref()].map(|it| it?.tokens_spent());
            receipt(
                &ended,
                spent.into_iter().flatten().reduce(u64::saturating_add),
            )
        }
        Command::Sync => {
            let variable = |name: &str| env::var(name).ok().filter(|it| !it.trim().is_empty());
            let summary = bumpgate_specs::sync(&place, &variable)?;
            let verdict = match (summary.problems.is_empty(), summary.is_busy) {
                (false, _) => Verdict::Inconclusive,
                (true, true) => Verdict::Wait,
                (true, false) => Verdict::Pass,
            };
            (summary.to_string(), json!(summary), verdict.exit_code())
        }
    };
    drop(session);
    json["schema"] = 1.into();
    context.result(&text, &json)?;
    Ok(code)
}

fn listing(
    survey: &Survey,
    name: Option<&Name>,
    has_criteria: bool,
) -> Result<(String, Value, u8), Error> {
    let (entries, malformed) = match name {
        Some(name) => (std::slice::from_ref(survey.entry(name)?), &[][..]),
        None => (&survey.entries[..], &survey.malformed[..]),
    };
    let width = entries
        .iter()
        .map(|it| it.spec.name.as_str().len())
        .max()
        .unwrap_or(0);
    let mut text = String::new();
    for entry in entries {
        let Entry { spec, state, .. } = entry;
        let remark = match state {
            _ if entry.is_unmerged => format!(" (your copy is not on {} yet)", survey.target),
            State::Merged(commit) => format!(" (as {commit:.8}, which no proof here shows)"),
            _ => in_brackets(entry.branch.as_deref()),
        };
        let line = format!(
            "{:9}{:width$}  {}{remark}",
            state.as_str(),
            spec.name,
            spec.title
        );
        let _ = writeln!(text, "{}", printable(&line));
        if has_criteria {
            text.push_str(&criteria(entry));
        }
    }
    text.push_str(&faults(malformed));
    if text.is_empty() {
        text.push_str("there are no specs: `bumpgate spec new NAME` starts one\n");
    }
    let json = json!({
        "target": survey.target,
        "specs": entries.iter().map(entry_json).collect::<Value>(),
        "malformed": faults_json(malformed),
    });
    Ok((text, json, if malformed.is_empty() { 0 } else { MALFORMED }))
}

fn criteria(entry: &Entry) -> String {
    let mut lines = Vec::new();
    for criterion in &entry.spec.criteria {
        let (result, detail) = entry.result_of(&criterion.id);
        lines.push(format!("  {result:9}{}: {}", criterion.id, criterion.text));
        lines.extend(detail.map(|it| format!("           {it}")));
    }
    lines.extend(entry.proved.iter().map(|(commit, result)| {
        let is_stale = result.revision.as_ref() != Some(&entry.spec.revision);
        let remark = if is_stale {
            ", made before the spec was revised"
        } else {
            ""
        };
        format!("  proof of {}{remark}", short(commit.as_str()))
    }));
    lines.extend(
        entry
            .spec
            .rollback
            .iter()
            .map(|it| format!("  rollback: {}", it.trim())),
    );
    lines.iter().map(|it| printable(it) + "\n").collect()
}

fn entry_json(entry: &Entry) -> Value {
    let spec = &entry.spec;
    let criteria = spec.criteria.iter().map(|it| {
        let (result, detail) = entry.result_of(&it.id);
        json!({"id": it.id, "text": it.text, "shown_by": it.shown_by.as_str(), "reproduction": it.is_reproduction, "result": result, "detail": detail})
    });
    json!({
        "name": spec.name.as_str(),
        "title": spec.title,
        "state": entry.state.as_str(),
        "revision": spec.revision,
        "unmerged": entry.is_unmerged,
        "branch": entry.branch,
        "proof_of": entry.proved.as_ref().map(|it| it.0.as_str()),
        "criteria": criteria.collect::<Value>(),
    })
}

fn receipt(receipt: &Receipt, tokens: Option<u64>) -> (String, Value, u8) {
    let Receipt {
        target,
        from,
        to,
        outcomes,
        malformed,
    } = receipt;
    let width = outcomes
        .iter()
        .map(|it| it.name.as_str().len())
        .max()
        .unwrap_or(0);
    let mut text = String::new();
    for it in outcomes {
        let branch = in_brackets(it.branch.as_deref());
        let line = format!(
            "{:9}{:width$}  {}{branch}",
            it.ending.as_str(),
            it.name,
            it.reason
        );
        let _ = writeln!(text, "{}", printable(&line));
        if let Some(step) = it.ending.next_step() {
            let _ = writeln!(text, "         next: {step}");
        }
    }
    text.push_str(&faults(malformed));
    let moved = match (outcomes.is_empty(), from == to) {
        (true, _) => format!("{target} has no spec that is ready"),
        (false, true) => format!("\n{target} stays at {from:.8}"),
        (false, false) => format!("\n{target} moved from {from:.8} to {to:.8}"),
    };
    let spent = tokens
        .map(|it| format!("; {it} tokens were spent"))
        .unwrap_or_default();
    let _ = writeln!(text, "{moved}{spent}");
    let each = outcomes.iter().map(|it| {
        json!({"name": it.name.as_str(), "outcome": it.ending.as_str(), "reason": it.reason, "next_step": it.ending.next_step(), "builds": it.builds, "branch": it.branch})
    });
    let json = json!({
        "target": target,
        "base": from.as_str(),
        "head": to.as_str(),
        "specs": each.collect::<Value>(),
        "malformed": faults_json(malformed),
        "tokens": tokens,
    });
    let needs_a_person = outcomes
        .iter()
        .any(|it| !matches!(it.ending, Ending::Landed | Ending::Skipped));
    let code = match (malformed.is_empty(), needs_a_person) {
        (false, _) => MALFORMED,
        (true, true) => Verdict::Review.exit_code(),
        (true, false) => 0,
    };
    (text, json, code)
}

fn in_brackets(branch: Option<&str>) -> String {
    branch.map(|it| format!(" [{it}]")).unwrap_or_default()
}

fn faults(malformed: &[Malformed]) -> String {
    let lines = malformed
        .iter()
        .map(|it| printable(&format!("error    {it}")) + "\n");
    lines.collect()
}

fn faults_json(malformed: &[Malformed]) -> Value {
    let each = malformed.iter();
    each.map(|it| json!({"file": it.place.file, "line": it.place.line, "reason": it.reason}))
        .collect()
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Proof(error) => error.into(),
            other => Self::new(other.to_string(), other.remedy()),
        }
    }
}
