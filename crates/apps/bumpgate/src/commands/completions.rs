use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::Cli;
use crate::context::print;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell that will load it
    shell: Shell,
}

pub(super) fn run(args: &Args) -> Result<u8, Failure> {
    // The generators would offer hidden commands too.
    let whole = Cli::command();
    let shown = whole.get_subcommands().filter(|it| !it.is_hide_set());
    let mut command = Command::new("bumpgate")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, whole.get_name(), &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(0)
}
