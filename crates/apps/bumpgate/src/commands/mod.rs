//! One file for each command.

mod approve;
mod audit;
mod check;
mod completions;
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
mod man;
mod mcp;
mod object;
mod proof;
mod publish;
mod repair;
mod replay;
mod rules;
mod runs;
mod scan;
mod schema;
mod serve;
mod signing;
mod spec;
mod split;
mod watch;

use clap::ValueEnum;

use crate::context::{Context, Format};
use crate::failure::Failure;

// Only the chosen command's options are built, so a doc comment on any `Args` would replace its help.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Judge an update: what it changes, what it breaks, and whether it is safe to merge
    Check(check::Args),
    /// Show which dependencies an update changes, using no network
    Diff(diff::Args),
    /// List the advisories that affect a directory, a dependency file or an SBOM
    Scan(scan::Args),
    /// Compare two releases of a package, and report what the new one newly does
    Audit(audit::Args),
    /// Mend what an update broke, and commit the patch if the checks then prove it
    Repair(repair::Args),
    /// Remove advisories with the smallest changes, on one checked branch each
    Fix(fix::FixArgs),
    /// Move a package to a version, on a checked branch
    Upgrade(fix::UpgradeArgs),
    /// Prove the tree that a merge would make, then merge exactly that
    Land(land::Args),
    /// Run every check on any commit, and record a proof of the result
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
    /// Write, build and track specs, for changes that are more than an update
    #[command(subcommand)]
    Spec(spec::Command),
    /// Post the results that CI jobs handed over, and push and merge what is allowed
    ///
    /// Run it from the default branch's CI. With no option it takes every open pull request and
    /// queue entry, except those that are not applicable.
    Publish(publish::Args),
    /// Guard an organisation's pull requests: webhooks, jobs and a dashboard
    Serve(serve::ServeArgs),
    /// Run a server's jobs, from the PostgreSQL database that they share
    Worker(serve::WorkerArgs),
    /// List a server's runs, or show, retry or cancel one
    Runs(runs::Args),
    #[command(name = bumpgate_server::JOB_SUBCOMMAND, hide = true)]
    Job,
    /// Collect the feeds and advisories that concern your dependencies, and send a digest
    #[command(subcommand)]
    Watch(watch::Command),
    /// Write a commented bumpgate.toml, and on request the workflows and hooks
    Init(init::Args),
    /// Show what the last merged updates would have got, before you require the check
    Replay(replay::Args),
    /// Say what this machine lacks, and how to get it
    Doctor,
    /// Keep the local index of advisories
    #[command(subcommand)]
    Db(db::Command),
    /// Serve scan, audit, check and the repair brief to a coding assistant, over MCP
    Mcp,
    /// List the rules behind findings, or explain one
    Rules(rules::Args),
    /// Print the JSON Schema of bumpgate.toml or of a report
    Schema(schema::Args),
    /// Print the script that completes bumpgate's commands in a shell
    Completions(completions::Args),
    /// Write a man page for each command
    Man(man::Args),
}

impl Command {
    /// What `--format` may be.
    pub(crate) fn formats(&self) -> &'static [Format] {
        match self {
            Self::Scan(_) => Format::value_variants(),
            Self::Check(_) | Self::Diff(_) | Self::Audit(_) | Self::Gate(_) => Format::REPORT,
            Self::Repair(args) => args.formats(),
            Self::Guard(args) => args.formats(),
            Self::Schema(_)
            | Self::Proof(proof::Command::Show {
                envelopes: true, ..
            }) => &[Format::Json],
            Self::Watch(watch::Command::Import { .. })
            | Self::Mcp
            | Self::Job
            | Self::Completions(_)
            | Self::Man(_) => &[],
            _ => Format::RESULT,
        }
    }

    /// Returns the exit code.
    pub(crate) fn run(self, context: &Context) -> Result<u8, Failure> {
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
            Self::Schema(args) => schema::run(&args),
            Self::Completions(args) => completions::run(&args),
            Self::Man(args) => man::run(&args, context),
        }
    }
}
