use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use bumpgate_agent::{Agent, KEY_VARIABLE, Protocol, Settings, fenced};
use bumpgate_check::{Request, VerifyOptions};
use bumpgate_host::Home;
use bumpgate_repair::{Error, Options, Repaired};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::context::{Context, Format, print};
use crate::failure::Failure;
use crate::session::Session;
use crate::spinner::Spinner;

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "flags")]
pub(crate) struct Args {
    #[command(flatten)]
    update: super::diff::Args,
    /// Repair this pull request on the forge, and push to its branch
    #[arg(long, value_name = "N", conflicts_with_all = ["base", "head", "brief", "split", "no_sandbox"])]
    pr: Option<u64>,
    /// Then post the pull request's status and comment
    #[arg(long, requires = "pr", conflicts_with = "dry_run")]
    publish: bool,
    /// Write the results and the patch to FILE for `bumpgate publish`, and exit with 0 whatever they are
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pr", "dry_run", "brief", "split", "no_sandbox"])]
    handover: Option<PathBuf>,
    /// Print the patch, and move no branch
    #[arg(long)]
    dry_run: bool,
    /// Print what a person or an agent needs to make the repair, and change nothing
    #[arg(long, conflicts_with_all = ["dry_run", "split", "no_sandbox", "agent", "endpoint"])]
    brief: bool,
    /// Leave out the packages that block a grouped update, and make a proved branch of the rest
    #[arg(long, conflicts_with_all = ["dry_run", "no_sandbox", "agent", "endpoint"])]
    split: bool,
    /// Run the update's code with no sandbox, which the report records
    #[arg(long, conflicts_with = "agent")]
    no_sandbox: bool,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "An agent, or a model to ask directly, for what the rules cannot mend"
)]
pub(crate) struct ModelArgs {
    /// A coding agent to run in the sandbox: claude, codex, aider, or a shell command that reads its brief on stdin and edits the current directory
    #[arg(long, value_name = "COMMAND")]
    agent: Option<String>,
    /// The model's address, to which `/v1` is added if it has no path; its key is read from `BUMPGATE_MODEL_KEY` [default: the agent's own]
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// What the endpoint speaks [default: the agent's own, or openai]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(["openai", "anthropic"]).try_map(|it| it.parse::<Protocol>()))]
    protocol: Option<Protocol>,
    /// The model, as the endpoint names it [default: the agent's own]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The spending cap: the tokens that the model may read and write, over all attempts
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    max_tokens: u64,
    /// How long one attempt may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    agent_timeout: u32,
}

impl Args {
    pub(super) fn formats(&self) -> &'static [Format] {
        if self.brief {
            Format::RESULT
        } else {
            Format::REPORT
        }
    }
}

impl ModelArgs {
    pub(super) fn agent(&self, context: &Context) -> Result<Option<Agent>, Failure> {
        self.running(self.agent.as_deref(), context)
    }

    /// Another command, with the same model and limits.
    pub(super) fn running(
        &self,
        command: Option<&str>,
        context: &Context,
    ) -> Result<Option<Agent>, Failure> {
        let key = env::var(KEY_VARIABLE)
            .ok()
            .filter(|it| !it.trim().is_empty());
        let settings = Settings {
            command,
            directory: context.directory(),
            endpoint: self.endpoint.as_deref(),
            protocol: self.protocol,
            model: self.model.as_deref(),
            key: key.as_deref(),
            max_tokens: self.max_tokens,
            timeout: Duration::from_secs(self.agent_timeout.into()),
            network: context.network()?,
        };
        let agent = settings.agent();
        agent.map_err(|error| Failure::new(error.to_string(), error.remedy()))
    }
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let request = args.update.request(context, context.network()?);
    if args.brief {
        return brief(request, context);
    }
    if args.split {
        return super::split::run(request, context);
    }
    let agent = args.model.agent(context)?;
    let options = Options {
        agent: agent.as_ref(),
        verify: VerifyOptions {
            no_sandbox: args.no_sandbox,
            ..VerifyOptions::default()
        },
    };
    if let Some(file) = &args.handover {
        return super::handover::run(request, Some(options), file, context);
    }
    let repaired = match args.pr {
        Some(number) => Session::start(context)?
            .at_forge(|desk, _| desk.repair(number, options, (args.dry_run, args.publish)))?,
        None => local(request, options, args.dry_run)?,
    };
    let Repaired { checked, account } = &repaired;
    match context.format() {
        Format::Json => print(&repaired.json())?,
        Format::Text => {
            context.report(&checked.report)?;
            print(&account.text())?;
            if args.dry_run {
                print_patch(&account.patch)?;
            }
        }
        Format::Markdown => {
            context.report(&checked.report)?;
            print(&format!("\n{}", fenced(account.text().trim_start())))?;
        }
        _ => drop(context.report(&checked.report)?),
    }
    Ok(checked.report.exit_code())
}

fn local(request: Request, options: Options, dry_run: bool) -> Result<Repaired, Failure> {
    let (home, spinner) = (Home::from_env()?, Spinner::start());
    if dry_run {
        return Ok(bumpgate_repair::preview(request, options, &home, &spinner)?);
    }
    let mut repaired = bumpgate_repair::repair(request, options, &home, &spinner)?;
    if repaired.commit().is_some() {
        bumpgate_proof::record_repair(&mut repaired.checked, &home);
    } else {
        bumpgate_proof::record(&mut repaired.checked, "repair", &home);
    }
    Ok(repaired)
}

fn brief(request: Request, context: &Context) -> Result<u8, Failure> {
    let (options, home) = (bumpgate_check::Options::default(), Home::from_env()?);
    let checked = bumpgate_check::check(request, options, &home, &Spinner::start())?;
    let brief = bumpgate_repair::brief(&checked);
    let lines = brief
        .lines()
        .map(|it| bumpgate_report::printable(it) + "\n");
    let json = serde_json::json!({ "schema": 1, "brief": brief });
    context.result(&lines.collect::<String>(), &json)?;
    Ok(checked.report.exit_code())
}

/// A pipe gets the very bytes, for `git apply`.
fn print_patch(patch: &str) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        return match io::stdout().write_all(patch.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        };
    }
    let lines = patch
        .lines()
        .map(|it| bumpgate_report::printable(it) + "\n");
    print(&lines.collect::<String>())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Check(error) => error.into(),
            other => Self::new(other.to_string(), other.remedy()),
        }
    }
}
