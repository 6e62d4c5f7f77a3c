//! One file for each command.

mod check;
mod diff;
mod doctor;
mod init;

use crate::context::Context;
use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Judge an update: what it changes, which advisories it brings, and whether the project still works
    Check(check::Args),
    /// Show which dependencies an update changes, using no network
    Diff(diff::Args),
    /// Write a commented bumpgate.toml from what is detected
    Init,
    /// Say what this machine lacks, and how to get it
    Doctor,
}

impl Command {
    /// Returns the exit code.
    pub(crate) fn run(self, context: &Context) -> Result<u8, Failure> {
        match self {
            Self::Check(args) => check::run(&args, context),
            Self::Diff(args) => diff::run(&args, context),
            Self::Init => init::run(context),
            Self::Doctor => doctor::run(context),
        }
    }
}
