//! One file for each command.

mod approve;
mod audit;
mod check;
mod db;
mod diff;
mod doctor;
mod fix;
mod gate;
mod guard;
mod handover;
mod init;
mod init_guard;
mod land;
mod land_pull;
mod mcp;
mod object;
mod proof;
mod publish;
mod repair;
mod replay;
mod rules;
mod runs;
mod scan;
mod serve;
mod spec;
mod split;
mod watch;

use crate::context::{Context, Format};
use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Judge an update: what it changes, which advisories it brings, and whether the project still works
    Check(check::Args),
    /// Prove the tree that merging these branches makes, then advance the target to it
    Land(land::Args),
    /// From the default branch's CI: post the verdicts of the jobs that checked, and push and merge what is allowed
    Publish(publish::Args),
    /// Show which dependencies an update changes, using no network
    Diff(diff::Args),
    /// Repair what an update broke, and commit the patch if the checks then prove it
    Repair(repair::Args),
    /// List the advisories that affect a directory, a dependency file or an SBOM
    Scan(scan::Args),
    /// Remove advisories with the smallest changes, on one checked branch each
    Fix(fix::FixArgs),
    /// Move a package to a version, on a checked branch
    Upgrade(fix::UpgradeArgs),
    /// Compare two releases of a package, and report what the new one newly does
    Audit(audit::Args),
    /// Run every check on a commit from a clean checkout, and record a proof of the result
    Gate(gate::Args),
    /// Accept the findings and protected paths of a commit that has a proof
    Approve(approve::Args),
    /// Hold a commit until you withdraw the objection or an approver overrules it
    Object(object::Args),
    /// Exit with 0 only for a commit that has its proof and approvals
    Guard(guard::Args),
    /// Read, verify and exchange proofs
    #[command(subcommand)]
    Proof(proof::Command),
    /// Collect the feeds and advisories that concern your dependencies, and send a digest
    #[command(subcommand)]
    Watch(watch::Command),
    /// Write, build and track specs, for changes that are more than an update
    #[command(subcommand)]
    Spec(spec::Command),
    /// Keep the local index of advisories
    #[command(subcommand)]
    Db(db::Command),
    /// Guard an organisation's pull requests: webhooks, jobs and a dashboard
    Serve(serve::ServeArgs),
    /// Run a server's jobs, from the PostgreSQL database that they share
    Worker(serve::WorkerArgs),
    /// List a server's runs, or show, retry or cancel one
    Runs(runs::Args),
    #[command(name = bumpgate_server::JOB_SUBCOMMAND, hide = true)]
    Job,
    /// Write a commented bumpgate.toml from what is detected
    Init(init::Args),
    /// Show what the last merged updates would have got, before you require the check
    Replay(replay::Args),
    /// Say what this machine lacks, and how to get it
    Doctor,
    /// Serve scan, audit, check and the repair brief to a coding assistant, on stdin and stdout
    Mcp,
    /// List the rules behind findings, or explain one
    Rules(rules::Args),
}

impl Command {
    /// Returns the exit code.
    pub(crate) fn run(self, context: &Context) -> Result<u8, Failure> {
        if context.format == Format::Cyclonedx && !matches!(self, Self::Scan(_)) {
            let remedy = "run `bumpgate scan --format cyclonedx`".to_owned();
            return Err(Failure::new(
                "only a scan makes a bill of materials",
                remedy,
            ));
        }
        match self {
            Self::Check(args) => check::run(&args, context),
            Self::Land(args) => land::run(&args, context),
            Self::Publish(args) => publish::run(&args, context),
            Self::Diff(args) => diff::run(&args, context),
            Self::Repair(args) => repair::run(&args, context),
            Self::Scan(args) => scan::run(&args, context),
            Self::Fix(args) => fix::fix(&args, context),
            Self::Upgrade(args) => fix::upgrade(&args, context),
            Self::Watch(command) => watch::run(&command, context),
            Self::Db(command) => db::run(&command, context),
            Self::Audit(args) => audit::run(&args, context),
            Self::Rules(args) => rules::run(&args, context),
            Self::Gate(args) => gate::run(&args, context),
            Self::Approve(args) => approve::run(&args, context),
            Self::Object(args) => object::run(&args, context),
            Self::Guard(args) => guard::run(&args, context),
            Self::Proof(command) => proof::run(&command, context),
            Self::Spec(command) => spec::run(&command, context),
            Self::Serve(args) => serve::serve(&args, context),
            Self::Worker(args) => serve::worker(&args, context),
            Self::Runs(args) => runs::run(&args, context),
            Self::Job => serve::job(context),
            Self::Init(args) => init::run(&args, context),
            Self::Replay(args) => replay::run(&args, context),
            Self::Mcp => mcp::run(context),
            Self::Doctor => doctor::run(context),
        }
    }
}
