use std::fmt::Write;

use anstyle::Style;
use bumpgate_server::{Detail, Operator, RepositoryName, Run, Section, State, relative};
use serde_json::{Value, json};

use super::proof::lines;
use super::serve::Shared;
use crate::context::Context;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// List only the runs of this repository, such as github:acme/app
    #[arg(long, value_name = "NAME")]
    repository: Option<RepositoryName>,
    /// How many runs to list in each section, from the newest
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: u16,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show a run's findings, timeline and log
    Show(Which),
    /// Start a run's task again; this also admits a fork's pull request
    Retry(Which),
    /// Stop a run, or take one that has no pull request off the list
    Cancel(Which),
}

#[derive(clap::Args)]
struct Which {
    /// Its number, as `bumpgate runs` lists it
    run: i64,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let operator = Operator::open(args.shared.options(context)?)?;
    let (text, mut json) = match args.action {
        None => list(&operator, args)?,
        Some(Action::Show(Which { run })) => show(operator.detail(run)?),
        Some(Action::Retry(Which { run })) => {
            let new = operator.retry(run)?;
            (format!("run {new} is queued\n"), json!({ "id": new }))
        }
        Some(Action::Cancel(Which { run })) => {
            operator.cancel(run)?;
            (format!("run {run} is cancelled\n"), json!({ "id": run }))
        }
    };
    json["schema"] = 1.into();
    context.result(&text, &json)?;
    Ok(0)
}

fn list(operator: &Operator, args: &Args) -> Result<(String, Value), Failure> {
    let (alarms, bold) = (operator.alarms()?, Style::new().bold());
    let (mut parts, mut all) = (Vec::new(), Vec::new());
    for section in Section::ALL {
        let mut runs =
            operator.runs(section, args.repository.as_ref(), u32::from(args.limit) + 1)?;
        let has_more = runs.len() > usize::from(args.limit);
        runs.truncate(args.limit.into());
        let alarms = alarms.iter().filter(|_| section == Section::Person);
        let mut rows: Vec<_> = alarms.map(|it| format!("     !  {it}")).collect();
        rows.extend(runs.iter().flat_map(summary));
        rows.extend(has_more.then(|| "        and earlier ones, which --limit shows".to_owned()));
        rows.extend(rows.is_empty().then(|| "        nothing".to_owned()));
        parts.push(format!(
            "{bold}{}{bold:#}\n{}",
            section.title(),
            lines(&rows)
        ));
        all.extend(runs.iter().map(entry));
    }
    Ok((parts.join("\n"), json!({ "alarms": alarms, "runs": all })))
}

fn summary(run: &Run) -> Vec<String> {
    let time = match run.due_at.filter(|_| run.state == State::Parked) {
        Some(due) => format!("resumes {}", relative(due)),
        None => relative(run.since),
    };
    let (id, label, repository) = (run.id, run.label(), &run.repository);
    let mut rows = vec![
        format!("{id:6}  {label:12}  {repository} {}  ({time})", run.title()),
        format!("{:22}{}", "", run.gist()),
    ];
    rows.extend((!run.next_step.is_empty()).then(|| format!("{:22}next: {}", "", run.next_step)));
    rows
}

fn entry(run: &Run) -> Value {
    json!({
        "id": run.id,
        "section": run.section().as_str(),
        "state": run.state.as_str(),
        "repository": run.repository,
        "title": run.title(),
        "pull": run.pull(),
        "head": run.head(),
        "verdict": run.verdict,
        "summary": run.summary,
        "next_step": Some(&run.next_step).filter(|it| !it.is_empty()),
        "worker": run.worker,
        "created": run.created_at,
        "since": run.since,
        "resumes": run.due_at.filter(|_| run.state == State::Parked),
    })
}

fn show(detail: Detail) -> (String, Value) {
    let findings = detail
        .report
        .iter()
        .filter_map(|it| it["findings"].as_array());
    let findings = findings.flatten().map(|finding| {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let [effect, rule, message] = ["effect", "rule", "message"].map(|it| text(&finding[it]));
        let about = format!("{} {message}", text(&finding["package"]["name"]));
        format!("{effect}[{rule}]: {}", about.trim_start())
    });
    let events = detail.run.timeline.iter();
    let events = events.map(|it| format!("{:.0}  {:10}  {}", it.at, it.state.as_str(), it.text));
    let each_line = |text: &str| text.trim().lines().map(str::to_owned).collect();
    let mut text = lines(&summary(&detail.run));
    for (title, rows) in [
        ("What it did", each_line(&detail.account)),
        ("Findings", findings.collect::<Vec<_>>()),
        ("Timeline", events.collect()),
        ("Log", each_line(&detail.log)),
    ] {
        if !rows.is_empty() {
            let bold = Style::new().bold();
            let _ = write!(text, "\n{bold}{title}{bold:#}\n{}", lines(&rows));
        }
    }
    let mut json = entry(&detail.run);
    json["timeline"] = json!(detail.run.timeline);
    json["log"] = detail.log.into();
    json["account"] = detail.account.into();
    json["report"] = detail.report.into();
    json["proof"] = detail.proof.into();
    (text, json)
}
