use std::io;
use std::path::{Path, PathBuf};

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use crate::Cli;
use crate::context::Context;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to write them, such as ~/.local/share/man/man1; it is made if it is missing
    #[arg(value_name = "DIR")]
    into: PathBuf,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let directory = context.path(&args.into);
    fs_err::create_dir_all(&directory)?;
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    write_pages(program, &directory)?;
    Ok(0)
}

fn write_pages(mut command: Command, directory: &Path) -> io::Result<()> {
    for inner in command.get_subcommands().filter(|it| !it.is_hide_set()) {
        write_pages(inner.clone(), directory)?;
    }
    // The generator's own synopsis leaves out the values that options take.
    let usage = command.render_usage().to_string().replace("Usage: ", "");
    let page = Man::new(command.override_usage(usage));
    let page = page.source(concat!("bumpgate ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    page.render(&mut text)?;
    fs_err::write(directory.join(page.get_filename()), text)
}
