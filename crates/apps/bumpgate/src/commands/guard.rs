use std::io::{self, Write};

use bumpgate_check::Request;
use bumpgate_core::Report;
use bumpgate_host::Home;

use crate::context::{Context, Format};
use crate::failure::Failure;

/// The only exit code that makes a coding agent leave a command undone.
const AGENT_REFUSAL: u8 = 2;

#[derive(clap::Args)]
#[group(multiple = false)]
pub(crate) struct Args {
    /// The commit [default: HEAD]
    #[arg(long, value_name = "REF")]
    head: Option<String>,
    /// Act as git's pre-push hook, for the refs on stdin; `BUMPGATE_EMERGENCY=REASON` overrides it
    #[arg(long, value_name = "REMOTE")]
    pre_push: Option<String>,
    /// Act as a coding agent's hook, for the shell command in the JSON on stdin
    #[arg(long)]
    agent_hook: bool,
}

impl Args {
    pub(super) fn formats(&self) -> &'static [Format] {
        match (self.agent_hook, &self.pre_push) {
            (true, _) => &[Format::Text],
            // It prints a report for each ref, and two SARIF logs are not one.
            (false, Some(_)) => Format::RESULT,
            (false, None) => Format::REPORT,
        }
    }
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let request = Request {
        directory: context.directory(),
        base: None,
        head: args.head.as_deref(),
        network: context.network()?,
    };
    let home = Home::from_env()?;
    let stdin = || io::read_to_string(io::stdin());
    if args.agent_hook {
        let reports = bumpgate_proof::guard_agent(request, &stdin()?, &home)?;
        let Some(refusal) = reports.iter().find(|it| it.exit_code() != 0) else {
            return Ok(0);
        };
        // The agent is shown stderr.
        anstream::stderr().write_all(bumpgate_report::text(refusal).as_bytes())?;
        return Ok(AGENT_REFUSAL);
    }
    let reports = match &args.pre_push {
        Some(remote) => {
            let emergency = std::env::var("BUMPGATE_EMERGENCY").ok();
            let emergency = emergency.as_deref().filter(|it| !it.is_empty());
            bumpgate_proof::guard_push(request, remote, &stdin()?, emergency, &home)?
        }
        None => vec![bumpgate_proof::guard(request, &home)?],
    };
    for report in &reports {
        context.report(report)?;
    }
    let worst = reports.iter().max_by_key(|it| it.verdict());
    Ok(worst.map_or(0, Report::exit_code))
}
