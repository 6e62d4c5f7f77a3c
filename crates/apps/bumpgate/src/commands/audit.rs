use bumpgate_compare::Request;
use bumpgate_core::PackageId;
use bumpgate_host::Home;

use crate::context::Context;
use crate::failure::Failure;
use crate::spinner::Spinner;

const FORMS: &str = "run `bumpgate audit npm:tar 6.2.0 6.2.1` or `bumpgate audit old.tgz new.tgz`";

#[derive(clap::Args)]
#[command(
    override_usage = "bumpgate audit [OPTIONS] ECOSYSTEM:NAME OLD NEW\n       bumpgate audit [OPTIONS] OLD_ARCHIVE NEW_ARCHIVE"
)]
pub(crate) struct Args {
    /// A package and two of its versions, such as `npm:tar 6.2.0 6.2.1`, or two archives
    #[arg(value_name = "RELEASES")]
    words: Vec<String>,
    /// How old the new release must be; 0 for no waiting [default: the policy's, or 3]
    #[arg(long, value_name = "DAYS")]
    wait_days: Option<u16>,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let directory = context.directory();
    let report = match &args.words[..] {
        [package, old, new] => {
            let package = PackageId::try_from(package.clone())
                .map_err(|message| Failure::new(message, FORMS.to_owned()))?;
            let request = Request {
                directory,
                package: &package,
                old,
                new,
                wait_days: args.wait_days,
                network: context.network()?,
            };
            bumpgate_compare::releases(request, &Home::from_env()?, &Spinner::start())
        }
        [old, new] if PackageId::try_from(old.clone()).is_err() => {
            if args.wait_days.is_some() {
                let remedy = "drop --wait-days, or name a package and two versions".to_owned();
                return Err(Failure::new("an archive has no age to wait on", remedy));
            }
            bumpgate_compare::archives(&directory.join(old), &directory.join(new))
        }
        [] => {
            let remedy = format!(
                "for the known vulnerabilities of this project, run `bumpgate scan`; else {FORMS}"
            );
            return Err(Failure::new(
                "audit compares two releases of one package",
                remedy,
            ));
        }
        _ => {
            return Err(Failure::new(
                "audit needs a package and two versions, or two archives",
                FORMS.to_owned(),
            ));
        }
    };
    context
        .report(&report.map_err(|error| Failure::new(error.to_string(), error.remedy.to_owned()))?)
}
