//! How a project runs one of its tools: through its own script, or else as the tool is configured.

use bumpgate_core::{Files, RepoPath};
use regex::{Regex, regex};

use super::{DevTool, fits, steps};
use crate::manager::text;
use crate::results::names_a_runner;
use crate::{Check, Project, node};

/// A project may check its sources, its tests and its examples with a script each.
const MAX_SCRIPTS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolRun {
    /// It only reports.
    pub check: Check,
    /// For `sh -c` in the same directory: the tool's own way to mend what `check` reports.
    pub fix: Option<String>,
    /// The shell script or makefile that `check` runs.
    pub script: Option<RepoPath>,
}

/// A command with a name: a package script, a shell script or a target of Make.
struct Script {
    name: String,
    call: String,
    body: String,
    directory: RepoPath,
    file: Option<RepoPath>,
}

impl DevTool {
    /// Empty when the project neither names the tool in a script nor configures it.
    pub fn runs(&self, files: &dyn Files, project: &Project) -> Vec<ToolRun> {
        let mut scripts = package_scripts(files, project);
        scripts.extend(shell_scripts(files, &project.directory));
        scripts.extend(make_targets(files, &project.directory));
        scripts.retain(|it| self.is_called_in(&it.body));
        let mut chosen: Vec<_> = scripts.iter().filter(|it| it.only_reports()).collect();
        if let Some(first) = chosen
            .first()
            .filter(|it| it.directory == project.directory)
        {
            let file = first.file.clone();
            chosen.retain(|it| it.directory == project.directory && it.file == file);
            chosen.truncate(MAX_SCRIPTS);
        }
        let default = self.default_run(files, project);
        let through = |script: &Script| {
            let step = steps(&script.body).find(|it| self.starts(it) && !it.contains('$'));
            let fix = step.and_then(|it| self.mending(it.trim_start_matches('@')));
            ToolRun {
                check: Check::new(&self.name, &script.call, &script.directory),
                fix: fix
                    .map(|it| among_installed(project, &it))
                    .or_else(|| default.as_ref()?.fix.clone()),
                script: script.file.clone(),
            }
        };
        if !chosen.is_empty() {
            return chosen.into_iter().map(through).collect();
        }
        // A script that rewrites files still says which files the tool is meant for.
        let own = scripts
            .iter()
            .filter(|it| it.file.is_none() && it.directory == project.directory);
        let mut calls = own.flat_map(|it| steps(&it.body));
        let rewriting = calls.find(|it| self.fix.is_some() && self.starts(it));
        let derived = rewriting.map(|step| self.direct_run(project, &self.reporting(step)));
        derived.or(default).into_iter().collect()
    }

    /// As its configuration file alone would have it run.
    pub fn default_run(&self, files: &dyn Files, project: &Project) -> Option<ToolRun> {
        self.defaults.iter().find_map(|default| {
            let mut conditions = default.when.iter();
            let folder = conditions.find_map(|it| configured(files, &project.directory, it))?;
            let command = default.run.replace("{dir}", folder);
            Some(self.direct_run(project, command.trim_start_matches("cd . && ")))
        })
    }

    fn direct_run(&self, project: &Project, command: &str) -> ToolRun {
        let installed = |command: &str| among_installed(project, command);
        ToolRun {
            check: Check::new(&self.name, installed(command), &project.directory),
            fix: self.mending(command).as_deref().map(installed),
            script: None,
        }
    }
}

/// A command that finds the project's programs, which Plug'n'Play keeps off `PATH`.
pub fn among_installed(project: &Project, command: &str) -> String {
    match project.lockfile.format.name {
        "yarn-berry" => format!("yarn exec '{}'", command.replace('\'', r"'\''")),
        _ => command.to_owned(),
    }
}

/// The folder of the file that meets a `when` of the table.
fn configured<'a>(files: &dyn Files, directory: &RepoPath, when: &'a str) -> Option<&'a str> {
    let (path, content) = when.split_once(':').unwrap_or((when, ""));
    let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
    let parent = directory.join(folder)?;
    let holds = |path: &RepoPath| {
        let content = Regex::new(content).expect("the table's patterns are valid");
        text(files, path).is_some_and(|it| content.is_match(&it))
    };
    let mut paths = files.paths().iter();
    paths
        .any(|it| fits(name, it.file_name()) && it.parent() == parent && holds(it))
        .then_some(folder)
}

impl Script {
    fn only_reports(&self) -> bool {
        let checks = regex!("lint|format|fmt|check|type|style|doc|prettier|tsc|mypy|flake8|ruff");
        let does_more =
            regex!("^(pre|post)(lint|check|doc|format)|fix|write|watch|serve|dev|deploy|publish");
        let rewrites = |step: &str| {
            DevTool::called_in(step).any(|tool| tool.is_checker() && !tool.only_reports(step))
        };
        checks.is_match(&self.name)
            && !does_more.is_match(&self.name)
            && !names_a_runner(&self.body)
            && !steps(&self.body).any(rewrites)
    }
}

/// The project's own targets that rewrite the files which it generates and commits.
pub fn generating_targets(files: &dyn Files, project: &Project) -> Vec<Check> {
    let mut scripts = package_scripts(files, project);
    scripts.extend(shell_scripts(files, &project.directory));
    scripts.extend(make_targets(files, &project.directory));
    let generates =
        regex!(r"\A((re)?gen(erate)?|codegen|vendor|(update|build)[:-](generated|vendor))\z");
    let chosen = scripts.iter().filter(|it| generates.is_match(&it.name));
    chosen
        .map(|it| Check::new(&it.name, &it.call, &it.directory))
        .collect()
}

/// The root's, then the members'.
fn package_scripts(files: &dyn Files, project: &Project) -> Vec<Script> {
    let Some(client) = node::client_of(project) else {
        return Vec::new();
    };
    let mut scripts = Vec::new();
    for directory in node::package_directories(project) {
        let manifest = text(files, &directory.child("package.json")).unwrap_or_default();
        let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
        for (name, body) in manifest["scripts"].as_object().into_iter().flatten() {
            if regex!(r"\A[\w:.-]+\z").is_match(name) {
                scripts.push(Script {
                    name: name.clone(),
                    call: format!("{client} run {name}"),
                    body: body.as_str().unwrap_or_default().to_owned(),
                    directory: directory.clone(),
                    file: None,
                });
            }
        }
    }
    scripts
}

fn shell_scripts(files: &dyn Files, directory: &RepoPath) -> Vec<Script> {
    let script = |path: &RepoPath| {
        let relative = path.below(directory)?;
        let name = regex!(r"\Ascripts?/([\w-]+)(\.sh)?\z").captures(relative)?;
        let body = text(files, path)?;
        // The line gives the shell its options, such as `-e`, and the file may not be executable.
        let shell = regex!(r"\A#! ?(?:/usr/bin/env |/usr/bin/|/bin/)((?:ba)?sh(?: -\w+)?)\s");
        Some(Script {
            name: name[1].to_owned(),
            call: format!("{} {relative}", &shell.captures(&body)?[1]),
            body,
            directory: directory.clone(),
            file: Some(path.clone()),
        })
    };
    files.paths().iter().filter_map(script).collect()
}

/// Only those without prerequisites, which mostly install things and so need the network.
fn make_targets(files: &dyn Files, directory: &RepoPath) -> Vec<Script> {
    let path = directory.child("Makefile");
    let makefile = text(files, &path).unwrap_or_default();
    let rules = regex!(r"(?m)^(\w[\w-]*):[ \t]*(?:#.*)?\r?\n((?:\t.*\n?)+)");
    let script = |rule: regex::Captures| Script {
        name: rule[1].to_owned(),
        call: format!("make {}", &rule[1]),
        body: rule[2].to_owned(),
        directory: directory.clone(),
        file: Some(path.clone()),
    };
    rules.captures_iter(&makefile).map(script).collect()
}

#[cfg(test)]
mod tests {
    use bumpgate_core::MemoryFiles;
    use bumpgate_lockfiles::Lockfile;

    use super::*;

    /// Each run as `check / fix`.
    fn runs(tool: &str, files: &[(&str, &str)]) -> Vec<String> {
        let tool = DevTool::all().iter().find(|it| it.name == tool).unwrap();
        let lockfile = match &*tool.ecosystem {
            "npm" => (
                "package-lock.json",
                r#"{"lockfileVersion":3,"packages":{"":{}}}"#,
            ),
            _ => ("requirements.txt", "a==1"),
        };
        let files = MemoryFiles::new(files.iter().copied().chain([lockfile]));
        let lockfile = Lockfile::read(&files, &RepoPath::root().child(lockfile.0));
        let project = Project::of(&files, &lockfile.unwrap().unwrap()).unwrap();
        let show = |it: ToolRun| format!("{} / {}", it.check.command, it.fix.unwrap_or_default());
        tool.runs(&files, &project).into_iter().map(show).collect()
    }

    #[test]
    fn a_tool_runs_as_the_project_runs_it_and_never_rewrites() {
        let both = r#"{"scripts":{"format":"prettier --write src","check:format":"prettier --check src"}}"#;
        assert_eq!(
            runs("prettier", &[("package.json", both)]),
            ["npm run check:format / prettier src --write"]
        );
        let rewriting = r#"{"scripts":{"format":"prettier --write src"}}"#;
        assert_eq!(
            runs("prettier", &[("package.json", rewriting)]),
            ["prettier src --check / prettier src --write"]
        );
        let files = [
            ("pyproject.toml", "[tool.ruff]"),
            ("scripts/lint", "#!/bin/sh -e\nruff check --fix $FILES\n"),
            (
                "scripts/check",
                "#!/bin/sh -e\n${PREFIX}ruff check $FILES\n",
            ),
        ];
        assert_eq!(
            runs("ruff", &files),
            ["sh -e scripts/check / ruff check . --fix"]
        );
        let makefile = "format:\n\tblack app\nlint:\n\tblack --check app\n";
        assert_eq!(
            runs("black", &[("Makefile", makefile)]),
            ["make lint / black app"]
        );
        assert_eq!(
            runs("sphinx", &[("doc/conf.py", "")]),
            [r#"sphinx-build -q doc "$TMPDIR/site" / "#]
        );
        assert!(runs("mypy", &files).is_empty());
    }
}
