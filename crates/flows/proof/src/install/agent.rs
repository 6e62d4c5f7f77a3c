//! Claude Code's `PreToolUse` hook, in the project's settings.

use std::io;
use std::path::Path;

use bumpgate_host::user_file;
use serde_json::{Value, json};

use super::{Installed, working_tree};
use crate::Error;

/// Only exit code 2 stops the agent, so a missing bumpgate must give that too.
const COMMAND: &str = "bumpgate guard --agent-hook || exit 2";

pub fn install_agent_hook(directory: &Path) -> Result<Installed, Error> {
    let path = working_tree(directory)?.join(".claude/settings.json");
    let text = match fs_err::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text?,
    };
    let is_new = !text.contains(COMMAND);
    if is_new {
        let settings = with_hook(text.trim_start_matches('\u{feff}')).map_err(|reason| {
            Error::refused(format!("{}: {reason}", path.display()), "correct the file")
        })?;
        user_file::replace(&path, format!("{settings:#}\n"), user_file::PLAIN)?;
    }
    Ok(Installed {
        path,
        is_new,
        remark: Some(
            "the agent can run no shell command unless `bumpgate` is on its PATH".to_owned(),
        ),
    })
}

fn with_hook(text: &str) -> Result<Value, String> {
    let mut settings = match text.trim() {
        "" => json!({}),
        _ => serde_json::from_str(text).map_err(|error| error.to_string())?,
    };
    let hooks = settings
        .as_object_mut()
        .map(|it| it.entry("hooks").or_insert(json!({})));
    let hooks = hooks.and_then(Value::as_object_mut);
    let list = hooks.and_then(|it| it.entry("PreToolUse").or_insert(json!([])).as_array_mut());
    list.ok_or("`hooks.PreToolUse` is not a list")?.push(json!({
        "matcher": "Bash",
        "hooks": [{ "type": "command", "command": COMMAND }],
    }));
    Ok(settings)
}
