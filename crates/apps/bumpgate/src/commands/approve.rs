use bumpgate_host::Home;
use bumpgate_proof::{Approving, short};
use serde_json::json;

use super::proof::{lines, reach_of};
use crate::context::Context;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    change: super::diff::Args,
    /// Accept that this check could not run, such as `audit` or `verify:e2e`; repeat it for each gap of the proof
    #[arg(long, value_name = "CHECK[:SUBJECT]")]
    gap: Vec<String>,
    /// Close the open objections, for as long as the approval lives
    #[arg(long)]
    overrule: bool,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    key: super::signing::Key,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let request = args.change.request(context, context.network()?);
    let key = args.key.file(context);
    let approving = Approving {
        gaps: &args.gap,
        overrule: args.overrule,
        reason: args.reason.as_deref(),
        key: key.as_deref(),
    };
    let approved = bumpgate_proof::approve(request, approving, &Home::from_env()?)?;
    let (commit, expires) = (approved.commit.as_str(), format!("{:.0}", approved.expires));
    let settles: Vec<_> = approved.settles.iter().map(ToString::to_string).collect();
    let mut text = vec![format!(
        "{} approves {} until {expires}",
        approved.by,
        short(commit)
    )];
    text.extend(
        approved
            .accepts
            .iter()
            .map(|it| format!("  accepted: {it}")),
    );
    text.extend(
        approved
            .lacks
            .iter()
            .map(|it| format!("  still open: {it}")),
    );
    text.extend(
        settles
            .iter()
            .map(|it| format!("  settled: the debt of {}", short(it))),
    );
    text.push(reach_of(approved.is_signed).to_owned());
    let json = json!({
        "schema": 1,
        "id": approved.id,
        "commit": commit,
        "by": approved.by,
        "signed": approved.is_signed,
        "expires": expires,
        "accepts": approved.accepts,
        "lacks": approved.lacks,
        "settles": settles,
    });
    context.result(&lines(&text), &json)?;
    Ok(0)
}
