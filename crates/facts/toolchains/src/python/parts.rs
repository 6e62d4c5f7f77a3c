//! Which of a project's extras and groups its tests take for granted.

use std::collections::BTreeSet;

use bumpgate_core::{Files, PackageName};
use regex::regex;

use super::layout::FOR_TESTS;
use super::venv::name_of;
use crate::manager::text;

/// Those with a test's name, and those that CI installs in a job that runs tests.
#[derive(Default)]
pub(super) struct TestedParts {
    named: BTreeSet<PackageName>,
    all_extras: bool,
}

impl TestedParts {
    pub(super) fn of(files: &dyn Files) -> Self {
        let is_ci = regex!(r"\A(\.(github|gitea|forgejo)/workflows/[^/]+|\.gitlab-ci)\.ya?ml\z");
        let mut parts = Self::default();
        for path in files
            .paths()
            .iter()
            .filter(|it| is_ci.is_match(it.as_str()))
        {
            let job_start = if path.parent().is_root() {
                regex!(r"(?m)^[\w.-]+:\s*$")
            } else {
                regex!(r"(?m)^  [\w.-]+:\s*$")
            };
            let text = text(files, path).unwrap_or_default();
            let code = regex!(r"(?m)(^|\s)#.*|\\\r?\n").replace_all(&text, " ");
            let runs_tests = regex!(r"\b(pytest|unittest)\b|(make |just |task |scripts/)test\b");
            for job in job_start.split(&code).filter(|it| runs_tests.is_match(it)) {
                parts.read(job);
            }
        }
        parts
    }

    fn read(&mut self, job: &str) {
        let install = regex!(r"\b(?:(?:poetry|pdm|pip3?) (?:install|sync)|uv (?:sync|run))\b.*");
        let option = regex!(
            r#"\s(?:--extras?|--with|--group|-E|-G)[ =](?:["']([\w., -]+)|([\w.,-]+))|\.\[([\w., -]+)\]"#
        );
        for command in install.find_iter(job).map(|it| it.as_str()) {
            self.all_extras |= command.contains(" --all-extras");
            for found in option.captures_iter(command) {
                let lists = found.iter().skip(1).flatten();
                let names = lists.flat_map(|it| it.as_str().split([',', ' ']));
                self.named.extend(names.map(name_of));
            }
        }
    }

    pub(super) fn has_group(&self, name: &str) -> bool {
        FOR_TESTS.contains(&name) || self.named.contains(&name_of(name))
    }

    pub(super) fn has_extra(&self, name: &str) -> bool {
        self.all_extras || self.has_group(name)
    }
}

#[cfg(test)]
mod tests {
    use bumpgate_core::MemoryFiles;

    use super::*;

    #[test]
    fn only_a_job_that_runs_tests_says_what_they_need() {
        for (install, expected) in [
            ("poetry install --extras cli --no-interaction", "cli"),
            (
                "poetry install -E 'cli fast_io' --with=db",
                "cli db fast-io",
            ),
            ("uv sync \\\r\n  --extra cli # --extra db", "cli"),
            ("pip install -e '.[cli,db]'", "cli db"),
            ("poetry install --without db", ""),
            ("uv sync --all-extras", "cli db docs fast-io"),
        ] {
            let workflow = format!(
                "jobs:\n  site:\n    steps:\n    - run: uv sync --extra docs\n  \
                 unit:\n    steps:\n    - run: {install}\n    - run: pytest\n"
            );
            let files = MemoryFiles::new([(".github/workflows/ci.yml", workflow)]);
            let parts = TestedParts::of(&files);
            let mut extras = vec!["cli", "db", "docs", "fast-io"];
            extras.retain(|it| parts.has_extra(it));
            assert_eq!(extras.join(" "), expected, "{install}");
            assert!(parts.has_group("tests") && !parts.has_group("docs"));
        }
    }
}
