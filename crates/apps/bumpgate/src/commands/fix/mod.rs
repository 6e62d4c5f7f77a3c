use std::num::NonZeroUsize;
use std::path::PathBuf;

use bumpgate_check::VerifyOptions;
use bumpgate_fix::{Aim, Options, Outcome, Request};
use bumpgate_host::git::Repository;
use bumpgate_pulls::Handover;

use super::proof::lines;
use super::publish::proposal;
use crate::context::Context;
use crate::failure::Failure;
use crate::session::{Session, summarise};

mod view;

#[derive(clap::Args)]
pub(crate) struct FixArgs {
    /// Fix only these, each as NAME or ECOSYSTEM:NAME [default: every package with an advisory]
    #[arg(value_name = "PACKAGE")]
    packages: Vec<String>,
    /// Write the fixes to FILE for `bumpgate publish`, and exit with 0 whatever they are
    #[arg(long, value_name = "FILE", conflicts_with_all = ["open", "dry_run", "no_sandbox"])]
    handover: Option<PathBuf>,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
pub(crate) struct UpgradeArgs {
    /// The package, as NAME or ECOSYSTEM:NAME, and one exact version
    #[arg(value_name = "NAME@VERSION")]
    release: String,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
struct Shared {
    /// The branch to start from [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Print the first remedy for each package; it asks registries, runs no package manager and makes no branch
    #[arg(long)]
    dry_run: bool,
    /// Start from the remote's branch, and open or update a pull request for each branch that it makes
    #[arg(long, conflicts_with_all = ["dry_run", "no_sandbox"])]
    open: bool,
    /// How many branches to work on at once, each in its own sandbox [default: half the cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run the package manager and the checks with no sandbox
    #[arg(long)]
    no_sandbox: bool,
}

pub(super) fn fix(args: &FixArgs, context: &Context) -> Result<u8, Failure> {
    let (aim, shared) = (Aim::Fix(&args.packages), &args.shared);
    let Some(file) = &args.handover else {
        return run(aim, shared, context);
    };
    let outcome = make(
        aim,
        shared.base.as_deref(),
        shared,
        &Session::start(context)?,
    )?;
    let repository = Repository::discover(context.directory(), context.network()?);
    let mut handover = Handover::default();
    handover.add_fixes(&repository.map_err(bumpgate_check::Error::from)?, &outcome)?;
    handover.write(&context.path(file))?;
    let text = view::text(&outcome, aim, false);
    summarise(&bumpgate_agent::fenced(
        &anstream::adapter::strip_str(&text).to_string(),
    ));
    context.result(&text, &view::json(&outcome, false))?;
    Ok(0)
}

pub(super) fn upgrade(args: &UpgradeArgs, context: &Context) -> Result<u8, Failure> {
    let parts = args.release.rsplit_once('@');
    let parts = parts.filter(|it| !it.0.is_empty() && !it.0.ends_with(':'));
    let (package, version) = parts.ok_or_else(|| {
        let remedy = format!("write it as `{}@VERSION`", args.release);
        Failure::new(format!("`{}` names no version", args.release), remedy)
    })?;
    run(Aim::Upgrade { package, version }, &args.shared, context)
}

fn run(aim: Aim, args: &Shared, context: &Context) -> Result<u8, Failure> {
    let (outcome, proposed) = if args.open {
        Session::start(context)?.at_forge(|desk, session| {
            let (target, tip) = desk.target(args.base.as_deref())?;
            let outcome = Outcome {
                target,
                ..make(aim, Some(tip.as_str()), args, session)?
            };
            let proposed = desk.propose(&outcome)?;
            Ok::<_, Failure>((outcome, proposed))
        })?
    } else {
        let outcome = make(aim, args.base.as_deref(), args, &Session::start(context)?)?;
        (outcome, Vec::new())
    };
    // `land` has no way to run without a sandbox.
    let mut text = view::text(&outcome, aim, !args.open && !args.no_sandbox);
    let mut json = view::json(&outcome, args.dry_run);
    if args.open {
        let (said, entries): (Vec<_>, Vec<_>) = proposed.iter().map(proposal).unzip();
        text.extend(["\n", &lines(&said)]);
        json["pulls"] = entries.into();
    }
    context.result(&text, &json)?;
    Ok(outcome.verdict().exit_code())
}

fn make(
    aim: Aim,
    base: Option<&str>,
    args: &Shared,
    session: &Session,
) -> Result<Outcome, Failure> {
    let place = session.place();
    let request = Request {
        directory: place.directory,
        base,
        network: place.network,
        aim,
    };
    // A test suite seldom keeps to one core.
    let half = || NonZeroUsize::new(std::thread::available_parallelism().ok()?.get() / 2);
    let options = Options {
        jobs: args.jobs.or_else(half).unwrap_or(NonZeroUsize::MIN),
        dry_run: args.dry_run,
        verify: VerifyOptions {
            no_sandbox: args.no_sandbox,
            ..VerifyOptions::default()
        },
    };
    bumpgate_fix::run(request, options, place.home, place.progress).map_err(|error| match error {
        bumpgate_fix::Error::Check(error) => error.into(),
        other => Failure::new(other.to_string(), other.remedy()),
    })
}
