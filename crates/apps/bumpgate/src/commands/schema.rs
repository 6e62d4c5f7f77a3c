use crate::context::print;
use crate::failure::Failure;

const REPORT: &str = include_str!("report.schema.json");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the schema describes
    document: Document,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Document {
    Policy,
    Report,
}

pub(super) fn run(args: &Args) -> Result<u8, Failure> {
    match args.document {
        Document::Policy => print(&format!("{:#}\n", bumpgate_check::policy_schema()))?,
        Document::Report => print(REPORT)?,
    }
    Ok(0)
}
