//! The options of `init` that install the guard.

use std::path::Path;

use bumpgate_proof::{Error, Installed};
use serde_json::{Value, json};

#[derive(clap::Args)]
#[command(next_help_heading = "The guard")]
pub(crate) struct Args {
    /// Install the guard as git's pre-push hook, keeping the hook that is there
    #[arg(long)]
    hook: bool,
    /// Install the guard as a hook of Claude Code, in .claude/settings.json
    #[arg(long)]
    agent_hook: bool,
    /// Install the guard as a check of GitHub Actions; the policy must list provers and approvers
    #[arg(long)]
    ci: bool,
}

type Install = fn(&Path) -> Result<Installed, Error>;

/// A line and a JSON entry for each.
pub(super) fn install(args: &Args, directory: &Path) -> Result<(Vec<String>, Vec<Value>), Error> {
    let all: [(bool, Install); 3] = [
        (args.hook, bumpgate_proof::install_hook),
        (args.agent_hook, bumpgate_proof::install_agent_hook),
        (args.ci, bumpgate_proof::install_ci_check),
    ];
    let wanted = all.into_iter().filter(|it| it.0);
    let done = wanted.map(|(_, install)| {
        let Installed {
            path,
            is_new,
            remark,
        } = install(directory)?;
        let state = if is_new { "now" } else { "already" };
        let remark = remark.map(|it| format!("; {it}")).unwrap_or_default();
        Ok((
            format!("the guard is {state} in {}{remark}", path.display()),
            json!({ "path": path.to_string_lossy(), "written": is_new }),
        ))
    });
    done.collect()
}
