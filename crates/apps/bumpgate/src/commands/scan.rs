use std::path::PathBuf;

use bumpgate_advisories::{Advisories, Exploits, Store};
use bumpgate_core::Severity;
use bumpgate_host::Home;
use bumpgate_scan::Options;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::context::{Context, Format, print};
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A directory, a dependency file, or a CycloneDX or SPDX SBOM
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Leave out what is scored below this; malware and unscored advisories always show
    #[arg(long, value_name = "LEVEL", ignore_case = true, value_parser = PossibleValuesParser::new(Severity::ALL.map(level)).try_map(|it| it.parse::<Severity>()))]
    min_severity: Option<Severity>,
    /// Leave out what only development needs; malware always shows
    #[arg(long)]
    production: bool,
    /// Also read what .gitignore and .ignore files exclude
    #[arg(long)]
    no_ignore: bool,
}

/// npm and GitHub say `moderate`.
fn level(severity: Severity) -> PossibleValue {
    let other_name = (severity == Severity::Medium).then_some("moderate");
    PossibleValue::new(severity.as_str()).aliases(other_name)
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
    if context.format() == Format::Cyclonedx {
        print(&bumpgate_report::cyclonedx(&scan.report, &scan.inventory()))?;
        return Ok(scan.report.exit_code());
    }
    context.report(&scan.report)
}
