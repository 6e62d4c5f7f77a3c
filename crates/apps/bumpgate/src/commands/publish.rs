use bumpgate_host::git::CommitId;
use bumpgate_pulls::{Fate, Proposed, Published, Scope, Wanted};
use bumpgate_report::markdown_text;
use clap::builder::FalseyValueParser;
use serde_json::{Value, json};

use super::proof::lines;
use crate::context::Context;
use crate::failure::Failure;
use crate::session::{Session, summarise};

const FAILED: u8 = 2;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Publish only what has this commit: a pull request, a merge queue's entry or a scheduled run
    #[arg(long, value_name = "SHA", value_parser = commit)]
    commit: Option<CommitId>,
    /// Publish only this pull request
    #[arg(long, value_name = "N", conflicts_with = "commit")]
    pr: Option<u64>,
    /// Push the repairs that the jobs have handed over
    #[arg(long, env = "BUMPGATE_REPAIR", hide_env_values = true, value_parser = FalseyValueParser::new())]
    repairs: bool,
    /// Open pull requests for the fixes of the last scheduled run
    #[arg(long, env = "BUMPGATE_FIX", hide_env_values = true, value_parser = FalseyValueParser::new())]
    fixes: bool,
}

fn commit(text: &str) -> Result<CommitId, &'static str> {
    CommitId::parse(text).ok_or("it is not a commit's whole id")
}

/// A verdict that has been delivered is a success, whatever it is.
pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let scope = match (&args.commit, args.pr) {
        (Some(commit), _) => Scope::Commit(commit),
        (None, Some(number)) => Scope::Pull(number),
        (None, None) => Scope::Everything,
    };
    let wanted = Wanted {
        repairs: args.repairs,
        fixes: args.fixes,
    };
    let all = Session::start(context)?.at_forge(|desk, _| desk.publish(scope, wanted))?;
    let (mut said, entries): (Vec<_>, Vec<_>) = all.iter().map(entry).unzip();
    for (published, line) in all.iter().zip(&said) {
        summarise(&format!("\n- {}\n", markdown_text(line)));
        if let (Published::Judged { judged, .. }, [_]) = (published, &all[..]) {
            summarise(&judged.comment());
        }
    }
    if said.is_empty() {
        said.push("there is nothing to publish".to_owned());
    }
    context.result(&lines(&said), &json!({ "schema": 1, "published": entries }))?;
    let has_failed = all.iter().any(|it| {
        matches!(
            it,
            Published::Failed { .. }
                | Published::Judged {
                    fate: Some(Fate::Unproved(_)),
                    ..
                }
        )
    });
    Ok(if has_failed { FAILED } else { 0 })
}

fn entry(published: &Published) -> (String, Value) {
    match published {
        Published::Judged { judged, fate } => {
            let number = judged.pull().number;
            let said = [judged.summary()]
                .into_iter()
                .chain(judged.remarks().iter().cloned());
            let line = format!(
                "pull request {number}: {}",
                said.collect::<Vec<_>>().join("; ")
            );
            let json = json!({
                "pull": number,
                "outcome": fate.as_ref().map_or("published", Fate::as_str),
                "remarks": judged.remarks(),
                "report": bumpgate_report::json_value(&judged.report),
            });
            (line, json)
        }
        Published::Left { pull, reason } => (
            format!("pull request {pull}: {reason}"),
            json!({ "pull": pull, "outcome": "left", "reason": reason }),
        ),
        Published::Proposed(proposed) => proposal(proposed),
        Published::Failed { what, error } => {
            let next = error
                .remedy()
                .map(|it| format!("; next: {it}"))
                .unwrap_or_default();
            let json = json!({ "outcome": "failed", "subject": what, "reason": error.to_string() });
            (format!("{what}: failed: {error}{next}"), json)
        }
    }
}

pub(super) fn proposal(Proposed { topic, reception }: &Proposed) -> (String, Value) {
    let (pull, said) = (reception.pull(), reception.describe());
    let json = json!({
        "branch": topic,
        "pull": pull.map(|it| it.number),
        "url": pull.map(|it| &it.url),
        "outcome": reception.as_str(),
        "reason": said,
    });
    (format!("{topic}: {said}"), json)
}
