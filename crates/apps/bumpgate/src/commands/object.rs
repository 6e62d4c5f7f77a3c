use bumpgate_host::Home;
use bumpgate_proof::{Objected, short};
use serde_json::json;

use super::proof::{lines, reach_of};
use crate::context::Context;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What is wrong with the commit
    #[arg(required_unless_present = "withdraw")]
    reason: Option<String>,
    /// Take back your own objections to this change
    #[arg(long, conflicts_with = "reason")]
    withdraw: bool,
    #[command(flatten)]
    change: super::diff::Args,
    #[command(flatten)]
    key: super::signing::Key,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let request = args.change.request(context, context.network()?);
    let (key, home) = (args.key.file(context), Home::from_env()?);
    let key = key.as_deref();
    let (verb, objected) = match &args.reason {
        Some(reason) => (
            "objects",
            bumpgate_proof::object(request, reason, key, &home)?,
        ),
        None => (
            "no longer objects",
            bumpgate_proof::withdraw(request, key, &home)?,
        ),
    };
    let Objected {
        commit,
        by,
        is_signed,
    } = objected;
    let said = format!("{by} {verb} to {}", short(commit.as_str()));
    let json = json!({
        "schema": 1,
        "commit": commit.as_str(),
        "by": by,
        "signed": is_signed,
        "withdrawn": args.withdraw,
    });
    context.result(&lines(&[said, reach_of(is_signed).to_owned()]), &json)?;
    Ok(0)
}
