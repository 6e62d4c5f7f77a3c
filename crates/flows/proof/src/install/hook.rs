//! git's pre-push hook.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use bumpgate_host::git::Repository;
use bumpgate_host::{Network, program, user_file};

use super::Installed;
use crate::Error;

const CALL: &str = "guard --pre-push";
const KEPT: &str = "pre-push.before-bumpgate";

pub fn install_hook(directory: &Path) -> Result<Installed, Error> {
    let repository = Repository::discover(directory, Network::Offline)?;
    let (hooks, is_its_own) = repository.hooks()?;
    if !is_its_own {
        return Err(Error::refused(
            format!("{} has the hooks of all your repositories", hooks.display()),
            "give this one its own, with `git config core.hooksPath .git/hooks`",
        ));
    }
    let path = hooks.join("pre-push");
    let existing = fs::read_to_string(&path).unwrap_or_default();
    let about = fs::symlink_metadata(&path).ok();
    let runs = about
        .as_ref()
        .is_some_and(|it| it.permissions().mode() & 0o100 != 0);
    if runs && existing.contains(CALL) {
        return Ok(Installed {
            path,
            is_new: false,
            remark: None,
        });
    }
    let guard = guard_lines()?;
    let has_kept = fs::symlink_metadata(hooks.join(KEPT)).is_ok();
    let (text, remark) = match (about, existing.split_once('\n')) {
        (None, _) if !has_kept => (format!("#!/bin/sh\n{guard}"), None),
        // In place, since a hook manager's script finds its work by its own name.
        (Some(about), Some((first, rest))) if about.is_file() && runs && is_shell(first) => (
            format!("{first}\n{guard}{rest}"),
            Some("the rest of the hook runs after the guard".to_owned()),
        ),
        (about, _) => {
            let kept = hooks.join(KEPT);
            if about.is_some() && has_kept {
                let reason = format!("{} is in the way", kept.display());
                return Err(Error::refused(
                    reason,
                    "merge it into the hook, or remove it",
                ));
            }
            // Otherwise a run that did not get to its end has moved it.
            if !has_kept {
                fs_err::rename(&path, kept)?;
            }
            let kept = format!("\"$(dirname \"$0\")/{KEPT}\"");
            (
                format!("#!/bin/sh\n{guard}[ ! -x {kept} ] || exec {kept} \"$@\"\n"),
                Some(format!(
                    "the hook that was there is now {KEPT}, and runs after the guard"
                )),
            )
        }
    };
    user_file::replace(&path, text, user_file::EXECUTABLE)?;
    Ok(Installed {
        path,
        is_new: true,
        remark,
    })
}

/// They leave stdin as they found it. If bumpgate is missing, the push is refused.
fn guard_lines() -> Result<String, Error> {
    // By name where that finds this program, so that the hook outlives a move or an upgrade.
    let own = fs_err::canonicalize(std::env::current_exe()?)?;
    let on_path = program::find("bumpgate").and_then(|it| it.canonicalize().ok());
    let program = if on_path.as_ref() == Some(&own) {
        "bumpgate".to_owned()
    } else {
        format!("'{}'", own.to_string_lossy().replace('\'', r"'\''"))
    };
    Ok(format!(
        r#"# bumpgate refuses a commit that lacks its proof. Remove from here to `fi` to turn that off.
bumpgate_refs=$(cat)
if [ -n "$bumpgate_refs" ]; then
  printf '%s\n' "$bumpgate_refs" | {program} {CALL} "$2" >&2 || exit 1
  exec <<BUMPGATE
$bumpgate_refs
BUMPGATE
fi
"#
    ))
}

fn is_shell(first_line: &str) -> bool {
    let mut words = first_line.split([' ', '/']);
    first_line.starts_with("#!") && words.any(|word| ["sh", "bash", "dash"].contains(&word))
}
