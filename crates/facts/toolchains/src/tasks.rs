//! The `test` target of a task runner, for a project in which nothing else is detected.

use std::collections::BTreeSet;

use bumpgate_core::{Edit, Files, RepoPath};
use bumpgate_lockfiles::syntax::{json, toml, yaml};
use regex::regex;

use crate::manager::text;
use crate::{Check, Halt};

struct TaskRunner {
    program: &'static str,
    /// In the order that it looks for them, separated by spaces.
    files: &'static str,
    has_test: fn(&RepoPath, &str) -> Option<bool>,
    /// It names the target, so that the body is always the project's own.
    command: &'static str,
    /// Finds the lines that bring in other files. The first group holds their names.
    includes: Option<fn() -> &'static regex::Regex>,
}

static TASK_RUNNERS: &[TaskRunner] = &[
    TaskRunner {
        program: "make",
        files: "GNUmakefile makefile Makefile",
        has_test: |_, text| {
            let rule = regex!(r"(?m)^([\w./-]+ +)*test( +[\w./-]+)* *::?([^=:]|$)");
            Some(rule.is_match(text))
        },
        command: "make test",
        includes: Some(|| regex!(r"(?m)^ *[-s]?include +(.+)")),
    },
    TaskRunner {
        program: "just",
        files: "justfile Justfile JUSTFILE .justfile",
        has_test: |_, text| {
            let parameter = r#"( +([*]\$?[\w-]+|[+*]?\$?[\w-]+ *= *('[^']*'|"[^"]*"|[\w-]+)))*"#;
            let recipe = format!(r"(?m)^(alias +test *:=|@?test{parameter} *:([^=]|$))");
            Some(regex::Regex::new(&recipe).ok()?.is_match(text))
        },
        command: "just test",
        includes: Some(|| regex!(r"(?m)^(?:import|mod)\??(?: +\w+)? +(.+)")),
    },
    TaskRunner {
        program: "task",
        files: "Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml Taskfile.dist.yml \
                taskfile.dist.yml Taskfile.dist.yaml taskfile.dist.yaml",
        has_test: |path, text| Some(yaml::parse(path, text).ok()?["tasks"].get("test").is_some()),
        command: "task test",
        includes: Some(|| regex!(r"(?m)^ +[\w-]+: +(\S+\.ya?ml\S?)\s*$")),
    },
    TaskRunner {
        program: "deno",
        files: "deno.json deno.jsonc",
        has_test: |path, text| {
            let text = json::without_comments(path, text).ok()?;
            Some(
                json::parse(path, &text).ok()?["tasks"]
                    .get("test")
                    .is_some(),
            )
        },
        command: "deno task test",
        includes: None,
    },
    TaskRunner {
        program: "tox",
        files: "tox.ini tox.toml",
        has_test: |path, text| match path.extension() {
            Some("ini") => Some(ini_value(text, "commands").is_some()),
            _ => Some(toml::parse(path, text).ok()?["env_run_base"]["commands"].is_list()),
        },
        command: TOX,
        includes: None,
    },
];

/// tox would build an environment from the network, and not from the lockfile. The plugin starts
/// Python through a link that loses the virtual environment, so that stands in as the user's site.
const TOX: &str = "PYTHONUSERBASE=$VIRTUAL_ENV python -m tox --current-env -e py";

/// `is_python` says whether the installation is one that tox can run in.
pub fn test_target(files: &dyn Files, directory: &RepoPath, is_python: bool) -> Option<Check> {
    let mut runners = TASK_RUNNERS
        .iter()
        .filter(|it| is_python || it.command != TOX);
    runners.find_map(|runner| {
        let path = runner.paths(directory).find(|path| files.contains(path))?;
        let text = text(files, &path).filter(|it| (runner.has_test)(&path, it) == Some(true))?;
        // A directory called `test` would make the target look up to date.
        let is_phony = regex!(r"(?m)^\.PHONY *:(.* )?test(\s|$)").is_match(&text);
        let command = match runner.program {
            "make" if !is_phony => "make test --eval='.PHONY: test'",
            _ => runner.command,
        };
        Some(Check::new("test", command, directory))
    })
}

impl TaskRunner {
    fn paths(&self, directory: &RepoPath) -> impl Iterator<Item = RepoPath> {
        let names = self.files.split_whitespace();
        names.map(|name| directory.child(name))
    }

    fn is_called_by(&self, command: &str) -> bool {
        let command = command.replace("deno task", "deno");
        let mut words = command.split(|it: char| it.is_whitespace() || ";&|()".contains(it));
        words.any(|word| word == self.program)
    }
}

/// The files that a command's task runners read, as `tip` has them, with what they include.
fn task_files(tip: &dyn Files, directory: &RepoPath, command: &str) -> BTreeSet<RepoPath> {
    let mut found = BTreeSet::new();
    for runner in TASK_RUNNERS.iter().filter(|it| it.is_called_by(command)) {
        // The project is new, so the target has no word on it.
        if !runner.paths(directory).any(|path| tip.contains(&path)) {
            continue;
        }
        let mut pending: Vec<_> = runner.paths(directory).collect();
        while let Some(path) = pending.pop() {
            let text = text(tip, &path).unwrap_or_default();
            let parent = path.parent();
            if !found.insert(path) {
                continue;
            }
            let lines = runner
                .includes
                .iter()
                .flat_map(|it| it().captures_iter(&text));
            for line in lines {
                let names = line[1]
                    .split_whitespace()
                    .take_while(|it| !it.starts_with('#'));
                for name in names.map(|it| it.trim_matches(['"', '\''])) {
                    pending.extend([directory, &parent].iter().filter_map(|it| it.join(name)));
                }
            }
        }
    }
    found
}

/// An update cannot edit its own gate, so a side runs the target's task files.
pub fn task_settings(
    files: &dyn Files,
    tip: &dyn Files,
    directory: &RepoPath,
    command: &str,
) -> Result<Vec<Edit>, Halt> {
    let mut settings = Vec::new();
    for path in task_files(tip, directory, command) {
        let content = tip.read(&path)?;
        if files.read(&path).ok() != Some(content.clone()) {
            settings.push(Edit { path, content });
        }
    }
    Ok(settings)
}

/// What must be installed for a check that runs tox in the project's own environment.
pub(crate) fn tox_requirements(tip: &dyn Files, check: &Check) -> Vec<String> {
    if !check.command.contains("tox --current-env") {
        return Vec::new();
    }
    let (ini, path) = (
        check.directory.child("tox.ini"),
        check.directory.child("tox.toml"),
    );
    let listed = match text(tip, &ini) {
        Some(text) => ini_value(&text, "deps").unwrap_or_default(),
        None => text(tip, &path).map_or(Vec::new(), |text| {
            let root = toml::parse(&path, &text).unwrap_or_default();
            let deps = root["env_run_base"]["deps"].strings();
            deps.map(str::to_owned).collect()
        }),
    };
    // The rest are files, or belong to other environments.
    let is_plain = |line: &String| regex!(r"\A\w[\w.\[\], <>=!~*-]*\z").is_match(line);
    let own = ["tox", "tox-current-env"].map(str::to_owned);
    listed.into_iter().filter(is_plain).chain(own).collect()
}

/// The lines of a key in `[testenv]`.
fn ini_value(text: &str, key: &str) -> Option<Vec<String>> {
    let section = text
        .lines()
        .skip_while(|line| line.trim_end() != "[testenv]");
    let mut lines = section.skip(1).take_while(|line| !line.starts_with('['));
    let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix('='))?;
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let all = std::iter::once(first).chain(rest).map(str::trim);
    Some(all.filter(|it| !it.is_empty()).map(str::to_owned).collect())
}

#[cfg(test)]
mod tests {
    use bumpgate_core::MemoryFiles;

    use super::*;

    #[test]
    fn only_a_target_that_can_be_called_by_its_bare_name_counts() {
        for (file, text, program) in [
            ("Makefile", "all:\r\ncheck test: all\r\n\tgo\r\n", "make"),
            (
                "Makefile",
                ".PHONY: test\ntest := 1\nunit-test:\n\ttest: x",
                "",
            ),
            ("justfile", "@test *args:\n  go", "just"),
            ("justfile", "test filter='': build\n  go", "just"),
            ("justfile", "test name:\n  go\ntest := 'x'", ""),
            ("Taskfile.yml", "tasks:\n  test:\n    cmds: [go]", "task"),
            ("Taskfile.yml", "vars:\n  test: 1", ""),
            (
                "deno.jsonc",
                "{ // ours\n\"tasks\": {\"test\": \"go\"} }",
                "deno",
            ),
            ("tox.ini", "[testenv]\ncommands =\n  go", "tox"),
            ("tox.ini", "[testenv]\n[testenv:lint]\ncommands = go", ""),
        ] {
            let check = test_target(&MemoryFiles::new([(file, text)]), &RepoPath::root(), true);
            let command = check.map(|it| it.command).unwrap_or_default();
            let runner = TASK_RUNNERS.iter().find(|it| it.is_called_by(&command));
            assert_eq!(runner.map_or("", |it| it.program), program, "{text}");
        }
    }
}
