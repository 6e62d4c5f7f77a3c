//! A test script that also lints, such as `eslint . && mocha` or `run-p lint:* test:*`.

use bumpgate_core::Files;
use regex::{Regex, regex};
use serde_json::Value;

use super::scripts;
use crate::results::names_a_runner;
use crate::{Check, DevTool, Project, ToolKind, among_installed};

/// The same work as several checks: the tests, and then each lint on its own.
/// `None` where there is nothing to part, or the steps may depend on the shell that they share.
pub fn without_lints(files: &dyn Files, project: &Project, check: &Check) -> Option<Vec<Check>> {
    let client = super::client_of(project)?;
    let manifest = scripts::manifest(files, &check.directory.child("package.json"))?;
    let name = check.command.strip_prefix(&format!("{client} run "))?;
    let (lints, tests): (Vec<_>, Vec<_>) = steps(&manifest["scripts"], name, client)?
        .into_iter()
        .partition(|step| is_lint(files, check, step));
    if lints.is_empty() || tests.is_empty() {
        return None;
    }
    let part = |name: &str, command: &str| Check {
        name: name.to_owned(),
        command: among_installed(project, command),
        ..check.clone()
    };
    let tests = part(&check.name, &tests.join(" && "));
    let lints = lints.iter().map(|it| part("lint", it));
    Some(std::iter::once(tests).chain(lints).collect())
}

fn is_lint(files: &dyn Files, check: &Check, step: &str) -> bool {
    let call = regex!(r"\A(npm|pnpm|yarn|bun) (run )?([\w-]+:)*(lint|format|fmt)(:[\w:.-]+)?\z");
    let lints = |it: &DevTool| matches!(it.kind, ToolKind::Linter | ToolKind::Formatter);
    let calls_a_lint = |command: &str| DevTool::called_in(command).any(lints);
    let expanded = scripts::expand(files, &Check::new("", step, &check.directory));
    // `test:format` may as well test a function of that name.
    let may_test = regex!(r" test[\w-]*:([\w-]+:)*(format|fmt)\b").is_match(step);
    let is_named_so = |body: &str| call.is_match(step) && (!may_test || calls_a_lint(body));
    expanded.is_some_and(|it| (is_named_so(&it) || calls_a_lint(step)) && !names_a_runner(&it))
}

fn steps(scripts: &Value, name: &str, client: &str) -> Option<Vec<String>> {
    let needs_its_shell = regex!(r"[;|&\n(`]|\A(cd|export|set|source|\.) |\A\w+=\S*\z");
    let bodies = ["pre", "", "post"].map(|stage| scripts[format!("{stage}{name}")].as_str());
    let mut steps = Vec::new();
    for step in bodies.into_iter().flatten().flat_map(|it| it.split("&&")) {
        let step = step.trim();
        match step.split_once(' ') {
            _ if needs_its_shell.is_match(step) => return None,
            Some(("npm-run-all" | "npm-run-all2" | "run-s" | "run-p", arguments)) => {
                let names = started_by_run_all(scripts, arguments)?;
                steps.extend(names.iter().map(|it| format!("{client} run {it}")));
            }
            _ => steps.push(step.to_owned()),
        }
    }
    Some(steps)
}

/// `None` with an option that changes what runs, such as `--race`.
fn started_by_run_all<'a>(scripts: &'a Value, arguments: &str) -> Option<Vec<&'a String>> {
    let is_harmless = regex!(
        r"\A(-[pslnc]+|--(parallel|sequential|serial|print-(label|name)|continue-on-error|silent|aggregate-output))\z"
    );
    let is_name = regex!(r"\A\w[\w:.*-]*\z");
    let mut names = Vec::new();
    for word in arguments.split_whitespace() {
        if is_harmless.is_match(word) {
            continue;
        }
        let glob = Some(word.trim_matches(['"', '\''])).filter(|it| is_name.is_match(it))?;
        let glob = regex::escape(glob).replace(r"\*\*", r"[\w:.-]*");
        let glob = Regex::new(&format!(r"\A{}\z", glob.replace(r"\*", r"[\w.-]*"))).ok()?;
        let before = names.len();
        names.extend(scripts.as_object()?.keys().filter(|it| glob.is_match(it)));
        (names.len() > before).then_some(())?;
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use bumpgate_core::{MemoryFiles, RepoPath};
    use serde_json::json;

    use super::*;
    use crate::unlocked::empty_project;

    #[test]
    fn lints_are_parted_only_where_the_rest_means_the_same() {
        for (test, expected) in [
            ("eslint . && tsc && mocha", "tsc && mocha, eslint ."),
            (
                "npm-run-all -l --parallel lint:* --parallel 'test:*'",
                "npm run test:unit, npm run lint:b, npm run lint:a",
            ),
            ("run-s lint:a lint", "npm run lint, npm run lint:a"),
            ("run-p --race lint:a test:unit", ""),
            ("run-s lint:a test:unit missing", ""),
            ("eslint . && cd web && mocha", ""),
            ("eslint . && mocha || true", ""),
            ("tsc && mocha", ""),
            ("npm run test:format && mocha", ""),
        ] {
            let scripts = json!({
                "test": test, "test:unit": "mocha", "test:unit:watch": "mocha -w",
                "lint:b": "b", "lint:a": "a", "lint": "jest -c lint.js",
            });
            let files =
                MemoryFiles::new([("package.json", json!({ "scripts": scripts }).to_string())]);
            let project = empty_project(&files, &RepoPath::root().child("package-lock.json"));
            let check = Check::new("test", "npm run test", &RepoPath::root());
            let parts = without_lints(&files, &project.unwrap(), &check).unwrap_or_default();
            let commands: Vec<_> = parts.iter().map(|it| it.command.as_str()).collect();
            assert_eq!(commands.join(", "), expected, "{test}");
        }
    }
}
