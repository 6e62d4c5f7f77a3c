use bumpgate_check::Request;
use bumpgate_host::Network;

use crate::context::Context;
use crate::failure::Failure;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// The branch that the change targets, whose policy applies [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The branch or commit with the change [default: HEAD]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
}

impl Args {
    pub(super) fn request<'a>(&'a self, context: &'a Context, network: Network) -> Request<'a> {
        Request {
            directory: context.directory(),
            base: self.base.as_deref(),
            head: self.head.as_deref(),
            network,
        }
    }
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    context.report(&bumpgate_check::diff(
        args.request(context, Network::Offline),
    )?)
}
