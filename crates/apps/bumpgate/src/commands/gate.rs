use bumpgate_check::{Options, VerifyOptions};
use bumpgate_host::Home;

use crate::context::Context;
use crate::failure::Failure;
use crate::spinner::Spinner;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    change: super::diff::Args,
    #[command(flatten)]
    key: super::signing::Key,
    /// Run the checks with no sandbox; the guard refuses such a proof
    #[arg(long)]
    no_sandbox: bool,
    /// Run the checks even where this tree has a recorded result
    #[arg(long)]
    no_cache: bool,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let request = args.change.request(context, context.network()?);
    let options = Options {
        verify: VerifyOptions {
            no_sandbox: args.no_sandbox,
            no_cache: args.no_cache,
            ..VerifyOptions::default()
        },
        ..Options::default()
    };
    let (home, spinner) = (Home::from_env()?, Spinner::start());
    let key = args.key.file(context);
    let gated = bumpgate_proof::gate(request, options, key.as_deref(), &home, &spinner)?;
    // Signing may ask for a passphrase, which a spinner would draw over.
    drop(spinner);
    context.report(&gated.record(&home))
}

impl From<bumpgate_proof::Error> for Failure {
    fn from(error: bumpgate_proof::Error) -> Self {
        match error {
            bumpgate_proof::Error::Check(error) => error.into(),
            other @ bumpgate_proof::Error::Ledger(_) => {
                Self::new(other.to_string(), other.remedy())
            }
        }
    }
}
