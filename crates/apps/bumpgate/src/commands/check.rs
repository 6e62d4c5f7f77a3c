use std::path::PathBuf;

use bumpgate_check::{Options, Stage, VerifyOptions};
use bumpgate_core::Report;
use bumpgate_pulls::Manner;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::context::Context;
use crate::failure::Failure;
use crate::session::{Session, summarise};

#[derive(clap::Args)]
#[allow(clippy::struct_excessive_bools, reason = "independent switches")]
pub(crate) struct Args {
    #[command(flatten)]
    update: super::diff::Args,
    /// Check this pull request, on the forge that the remote names
    #[arg(long, value_name = "N", conflicts_with_all = ["base", "head"])]
    pr: Option<u64>,
    /// Post the pull request's status and comment
    #[arg(long, requires = "pr", conflicts_with_all = ["only", "no_sandbox"])]
    publish: bool,
    /// Write the results to FILE for `bumpgate publish`, and exit with 0 whatever they are
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pr", "only", "no_sandbox", "no_cache", "no_bisect"])]
    handover: Option<PathBuf>,
    /// Run only these stages and `diff`, and say `inconclusive` in place of `pass`
    #[arg(long, value_name = "STAGE,…", value_delimiter = ',', value_parser = PossibleValuesParser::new(Stage::ALL.map(Stage::name)).try_map(|it| it.parse::<Stage>()))]
    only: Vec<Stage>,
    /// Run the update's code with no sandbox, which the report records
    #[arg(long)]
    no_sandbox: bool,
    /// Run the checks even where this tree has a recorded result
    #[arg(long)]
    no_cache: bool,
    /// Do not search a grouped update for the package that causes its regression
    #[arg(long)]
    no_bisect: bool,
    /// Exit with 0 whatever the verdict, which the report records
    #[arg(long)]
    report_only: bool,
}

pub(super) fn run(args: &Args, context: &Context) -> Result<u8, Failure> {
    let request = args.update.request(context, context.network()?);
    if let Some(file) = &args.handover {
        return super::handover::run(request, None, file, context);
    }
    let manner = Manner {
        only: &args.only,
        verify: VerifyOptions {
            no_sandbox: args.no_sandbox,
            no_cache: args.no_cache,
            ..VerifyOptions::default()
        },
        no_bisect: args.no_bisect,
    };
    let session = Session::start(context)?;
    let (report, is_report_only) = match args.pr {
        Some(number) => {
            let judged = session.at_forge(|desk, _| desk.check(number, manner, args.publish))?;
            summarise(&judged.comment());
            (judged.report.clone(), judged.is_report_only())
        }
        None => local(request, manner, session)?,
    };
    context.report(&if args.report_only || is_report_only {
        report.only_reported()
    } else {
        report
    })
}

/// The report, and whether the policy wants it only reported.
fn local(
    request: bumpgate_check::Request,
    manner: Manner,
    session: Session,
) -> Result<(Report, bool), Failure> {
    let options = Options {
        only: manner.only,
        verify: manner.verify,
        ..Options::default()
    };
    let mut checked = bumpgate_check::check(request, options, &session.home, &session.spinner)?;
    if !manner.no_bisect {
        let culprits = bumpgate_land::find_culprits(&session.place(), &checked, manner.verify)?;
        checked.report.assessment.merge(culprits);
    }
    bumpgate_proof::record(&mut checked, "check", &session.home);
    let (testimony, is_report_only) = (session.testimony(&checked), checked.is_report_only());
    drop(session);
    Ok((
        Report {
            testimony,
            ..checked.report
        },
        is_report_only,
    ))
}
