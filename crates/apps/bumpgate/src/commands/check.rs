use bumpgate_check::{Options, Stage, VerifyOptions};
use bumpgate_host::Home;

use crate::context::Context;
use crate::failure::Failure;
use crate::spinner::Spinner;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    update: super::diff::Args,
    /// Run only these stages (diff, advisories, verify); the verdict is then never a pass
    #[arg(long, value_name = "STAGE,…", value_delimiter = ',')]
    only: Vec<Stage>,
    /// Run the update's code with no sandbox, which the report records
    #[arg(long)]
    no_sandbox: bool,
    /// Run the checks even where this tree has a recorded result
    #[arg(long)]
    no_cache: bool,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let request = args.update.request(context, context.network()?);
    let verify = VerifyOptions {
        no_sandbox: args.no_sandbox,
        no_cache: args.no_cache,
    };
    let options = Options {
        only: &args.only,
        verify,
    };
    let report = bumpgate_check::check(request, options, &Home::from_env()?, &Spinner::start())?;
    context.report(&report)
}
