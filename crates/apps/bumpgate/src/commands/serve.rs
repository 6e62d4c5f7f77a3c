use std::net::SocketAddr;
use std::num::NonZeroU8;
use std::path::PathBuf;

use bumpgate_host::Home;
use bumpgate_server::{Error, Options};

use crate::context::{Context, Format};
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct ServeArgs {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8470")]
    listen: SocketAddr,
    /// How many jobs to run at once in this process; 0 leaves them to workers
    #[arg(long, short, value_name = "N", default_value_t = 1)]
    jobs: u8,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
pub(crate) struct WorkerArgs {
    /// How many jobs to run at once
    #[arg(long, short, value_name = "N", default_value_t = NonZeroU8::MIN)]
    jobs: NonZeroU8,
    #[command(flatten)]
    shared: Shared,
}

// The server, its workers and `runs` must all be given the same.
#[derive(clap::Args)]
pub(crate) struct Shared {
    /// The operator's settings: repositories, grants and schedules
    #[arg(
        long,
        value_name = "FILE",
        env = "BUMPGATE_SERVER_CONFIG",
        hide_env_values = true,
        global = true
    )]
    config: Option<PathBuf>,
    /// The address of a PostgreSQL database [default: SQLite, under `BUMPGATE_HOME`]
    #[arg(
        long,
        value_name = "URL",
        env = "BUMPGATE_DATABASE_URL",
        hide_env_values = true,
        global = true
    )]
    database: Option<String>,
}

impl Shared {
    pub(super) fn options(&self, context: &Context) -> Result<Options, Failure> {
        Ok(Options {
            home: Home::from_env()?,
            network: context.network()?,
            config: self.config.as_ref().map(|it| context.directory().join(it)),
            database: self.database.clone().filter(|it| !it.is_empty()),
        })
    }
}

pub(super) fn serve(args: &ServeArgs, context: &Context) -> Result<u8, Failure> {
    bumpgate_server::log_as(context.format() == Format::Json);
    bumpgate_server::serve(args.shared.options(context)?, args.listen, args.jobs.into())?;
    Ok(0)
}

pub(super) fn worker(args: &WorkerArgs, context: &Context) -> Result<u8, Failure> {
    bumpgate_server::log_as(context.format() == Format::Json);
    bumpgate_server::work(args.shared.options(context)?, args.jobs.get().into())?;
    Ok(0)
}

pub(super) fn job(context: &Context) -> Result<u8, Failure> {
    bumpgate_server::perform(context.network()?, bumpgate_testimony::gather)?;
    Ok(0)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.to_string(), error.remedy())
    }
}
