use std::num::NonZeroUsize;

use bumpgate_host::Home;
use bumpgate_replay::Replay;

use crate::context::{Context, Format, print};
use crate::failure::Failure;
use crate::spinner::Spinner;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many updates to check, from the newest
    #[arg(short = 'n', long, value_name = "N", default_value = "20")]
    limit: NonZeroUsize,
    /// The branch that they were merged into [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Take the dependency changes of authors whose name or address has this text; may be repeated [default: Dependabot, Renovate and other bots]
    #[arg(long, value_name = "TEXT")]
    author: Vec<String>,
    /// How many updates to check at once
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let request = Replay {
        directory: context.directory(),
        branch: args.base.as_deref(),
        authors: &args.author,
        count: args.limit,
        jobs: args.jobs,
        network: context.network()?,
    };
    let updates = bumpgate_replay::replay(request, &Home::from_env()?, &Spinner::start())?;
    if updates.is_empty() {
        let remedy = "name who makes your updates with --author; a shallow clone first needs `git fetch --unshallow`";
        return Err(Failure::new(
            "the branch's history has no such update",
            remedy.to_owned(),
        ));
    }
    print(&match context.format() {
        Format::Json => bumpgate_report::replay_json(&updates),
        _ => bumpgate_report::replay_text(&updates),
    })?;
    Ok(0)
}
