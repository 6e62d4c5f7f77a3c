//! The command line. It parses arguments, calls a flow and prints the result; it decides nothing.
//!
//! It is a library only so that tests can read its definitions, and promises no stable API.

mod commands;
mod context;
mod failure;
mod session;
mod spinner;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;

use crate::commands::Command;
use crate::context::Context;
use crate::failure::Failure;

const EXIT_CODES: &str = "Exit codes: 0 pass, 1 block, 2 usage or configuration error, 3 review, 4 inconclusive, 5 wait.";

/// Merges dependency updates on evidence
///
/// Check out an update's branch and run `bumpgate check`. It needs no configuration.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

impl Cli {
    /// The first word is the program's name.
    pub fn read(
        words: impl IntoIterator<Item = impl Into<OsString> + Clone>,
    ) -> Result<Self, clap::Error> {
        let cli = Self::try_parse_from(words)?;
        match cli.context.refuse_other_than(cli.command.formats()) {
            Some(reason) => Err(clap::Error::raw(ErrorKind::InvalidValue, reason + "\n")),
            None => Ok(cli),
        }
    }
}

pub fn main() -> ExitCode {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    bumpgate_host::static_build::keep_to_built_in_lookups();
    bumpgate_host::sandbox::serve_if_asked();
    bumpgate_agent::serve_if_asked();
    let Cli { command, context } = Cli::read(env::args_os()).unwrap_or_else(|error| error.exit());
    ExitCode::from(command.run(&context).unwrap_or_else(Failure::report))
}
