use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use bumpgate_core::{Progress, Silent, Verdict};
use bumpgate_host::grants::Reach;
use bumpgate_host::{Home, clock};
use bumpgate_report::printable;
use bumpgate_watch::{CollectOptions, DigestOptions, STATE_REF, Setting, StateLocation, opml};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::context::{Context, print};
use crate::failure::Failure;
use crate::spinner::Spinner;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Queue what is new in the feeds, and the advisories that match the lockfiles
    Collect {
        #[command(flatten)]
        state: State,
        /// Also fetch from private, loopback and link-local addresses
        #[arg(long)]
        allow_private_feeds: bool,
    },
    /// Send each category's queue to its sinks
    Digest {
        /// Send only these [default: all]
        #[arg(value_name = "CATEGORY")]
        categories: Vec<String>,
        #[command(flatten)]
        state: State,
        /// Print the digest and change nothing; it still asks the model
        #[arg(long)]
        dry_run: bool,
        /// Send the plain digest, and ask none of the policy's models
        #[arg(long)]
        no_model: bool,
        /// The time zone of the digest's dates, such as Europe/Paris
        #[arg(long, value_name = "ZONE", default_value = "UTC", value_parser = TimeZone::get)]
        time_zone: TimeZone,
    },
    /// Print the policy's lines for the feeds of an OPML file
    ///
    /// Each folder becomes a category, and only the first gets the advisories.
    Import {
        /// What your feed reader exports
        #[arg(value_name = "FILE")]
        opml: PathBuf,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub(crate) struct State {
    /// Keep the state in this directory
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// Keep the state on a ref of the repository's remote; with no value, on refs/bumpgate/watch
    #[arg(long, value_name = "REF", num_args = 0..=1, require_equals = true, default_missing_value = STATE_REF)]
    state_ref: Option<String>,
}

pub(super) fn run(command: &Command, context: &Context) -> Result<u8, Failure> {
    match command {
        Command::Collect {
            state,
            allow_private_feeds,
        } => {
            let home = Home::from_env()?;
            let collected = state.work(context, |setting| {
                bumpgate_watch::collect(CollectOptions {
                    setting,
                    home: &home,
                    allow_private_feeds: *allow_private_feeds,
                })
            })?;
            report(context, &collected, json!(collected), &collected.reasons())
        }
        Command::Digest {
            categories,
            state,
            dry_run,
            no_model,
            time_zone,
        } => {
            let digested = state.work(context, |setting| {
                bumpgate_watch::digest(DigestOptions {
                    setting,
                    categories,
                    time_zone,
                    dry_run: *dry_run,
                    no_model: *no_model,
                })
            })?;
            report(context, &digested, json!(digested), &digested.reasons())
        }
        Command::Import { opml } => {
            let remedy = "name the OPML file that your feed reader exports".to_owned();
            let bytes = std::fs::read(context.directory().join(opml));
            let feeds = (bytes.map_err(|it| it.to_string())).and_then(|it| opml::read(&it));
            let feeds =
                feeds.map_err(|it| Failure::new(format!("{}: {it}", opml.display()), remedy))?;
            print(&opml::as_policy(&feeds))?;
            Ok(0)
        }
    }
}

impl State {
    fn work<T>(
        &self,
        context: &Context,
        work: impl FnOnce(Setting) -> Result<T, bumpgate_watch::Error>,
    ) -> Result<T, Failure> {
        let state = match &self.state_dir {
            Some(path) => StateLocation::Directory(context.directory().join(path)),
            None => StateLocation::Ref(self.state_ref.clone().unwrap_or_default()),
        };
        // Cron mails whatever is written, so a good run leaves stderr empty.
        let progress: &dyn Progress = if io::stderr().is_terminal() {
            &Spinner::start()
        } else {
            &Silent
        };
        let done = work(Setting {
            directory: context.directory(),
            state: &state,
            network: context.network()?,
            reach: &Reach::from_env(),
            now: clock::now(),
            progress,
        });
        done.map_err(|it| Failure::new(it.to_string(), it.remedy().map(str::to_owned)))
    }
}

fn report(
    context: &Context,
    summary: &dyn Display,
    mut json: Value,
    reasons: &[String],
) -> Result<u8, Failure> {
    json["schema"] = 1.into();
    context.result(&summary.to_string(), &json)?;
    for reason in reasons {
        writeln!(io::stderr(), "bumpgate: {}", printable(reason))?;
    }
    let verdict = if reasons.is_empty() {
        Verdict::Pass
    } else {
        Verdict::Inconclusive
    };
    Ok(verdict.exit_code())
}
