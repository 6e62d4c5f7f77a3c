//! The options that every command takes, and how results are printed.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bumpgate_core::Report;
use bumpgate_host::Network;
use clap::ValueEnum;

use crate::failure::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Context {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// How to print the result; markdown and sarif are for check, diff, scan, audit, repair, gate and guard, and cyclonedx is for scan
    #[arg(long, global = true)]
    format: Option<Format>,
    /// Make no connection, and use only what is cached
    #[arg(long, global = true)]
    offline: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
    Cyclonedx,
}

impl Format {
    pub(crate) const RESULT: &[Self] = &[Self::Text, Self::Json];
    pub(crate) const REPORT: &[Self] = &[Self::Text, Self::Json, Self::Markdown, Self::Sarif];

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Context {
    pub(crate) fn format(&self) -> Format {
        self.format.unwrap_or_default()
    }

    /// What is wrong with `--format`, for a command that gives only these.
    pub(crate) fn refuse_other_than(&self, given: &[Format]) -> Option<String> {
        let asked = self.format.filter(|it| !given.contains(it))?.name();
        let names: Vec<_> = given.iter().map(|it| it.name()).collect();
        Some(match names.join(", ").as_str() {
            "" => "this command takes no `--format`".to_owned(),
            names => format!("this command has no `--format {asked}`; it gives {names}"),
        })
    }

    /// A path on the command line starts at `-C`.
    pub(crate) fn path(&self, given: &Path) -> PathBuf {
        let start = self.directory.as_deref();
        start.map_or_else(|| given.to_owned(), |it| it.join(given))
    }

    pub(crate) fn directory(&self) -> &Path {
        self.directory.as_deref().unwrap_or(Path::new("."))
    }

    pub(crate) fn network(&self) -> Result<Network, Failure> {
        match env::var_os("BUMPGATE_NETWORK")
            .unwrap_or_default()
            .to_string_lossy()
            .as_ref()
        {
            _ if self.offline => Ok(Network::Offline),
            "" | "open" => Ok(Network::Open),
            "registries" => Ok(Network::Registries),
            "offline" => Ok(Network::Offline),
            other => Err(Failure::new(
                format!("BUMPGATE_NETWORK is `{other}`"),
                "set it to `open`, `registries` or `offline`".to_owned(),
            )),
        }
    }

    /// Prints a report and returns its exit code.
    pub(crate) fn report(&self, report: &Report) -> Result<u8, Failure> {
        print(&match self.format() {
            Format::Text => bumpgate_report::text(report),
            Format::Json | Format::Cyclonedx => bumpgate_report::json(report),
            Format::Sarif => bumpgate_report::sarif(report),
            Format::Markdown => bumpgate_report::markdown(report),
        })?;
        Ok(report.exit_code())
    }

    /// Prints what follows a report in a terminal, and has no place in the other formats.
    pub(crate) fn aside(&self, text: &str) -> io::Result<()> {
        match self.format() {
            Format::Text => print(text),
            _ => Ok(()),
        }
    }

    /// Prints a result that is not a report.
    pub(crate) fn result(&self, text: &str, json: &serde_json::Value) -> io::Result<()> {
        match self.format() {
            Format::Json => print(&format!("{json:#}\n")),
            _ => print(text),
        }
    }
}

/// Colours are dropped unless stdout is a terminal and `NO_COLOR` is unset.
pub(crate) fn print(text: &str) -> io::Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        // The reader, such as `head`, has what it wanted. The exit code is still the verdict's.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
