use std::path::PathBuf;

use bumpgate_advisories::{Advisories, Exploits, Store};
use bumpgate_core::Severity;
use bumpgate_host::Home;
use bumpgate_scan::Options;

use crate::context::{Context, Format, print};
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A directory, a dependency file, or a CycloneDX or SPDX SBOM
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Leave out what is scored below this (low, medium, high, critical); malware always shows
    #[arg(long, value_name = "LEVEL")]
    min_severity: Option<Severity>,
    /// Leave out what only development needs; malware always shows
    #[arg(long)]
    production: bool,
    /// Also read what .gitignore and .ignore files exclude
    #[arg(long)]
    no_ignore: bool,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let home = Home::from_env()?;
    let options = Options {
        min_severity: args.min_severity,
        production_only: args.production,
        no_ignore: args.no_ignore,
    };
    let advisories = Advisories::open(&home, context.network()?);
    let exploits = Exploits::open(&Store::new(&home));
    let scan = bumpgate_scan::scan(
        context.directory(),
        &args.path,
        options,
        &advisories,
        exploits,
        (&home, context.network()?),
    );
    let remedy = "name a directory or a dependency file".to_owned();
    let scan = scan.map_err(|error| Failure::new(error.to_string(), remedy))?;
    if context.format == Format::Cyclonedx {
        print(&bumpgate_report::cyclonedx(&scan.report, &scan.inventory()))?;
        return Ok(scan.report.exit_code());
    }
    context.report(&scan.report)
}
