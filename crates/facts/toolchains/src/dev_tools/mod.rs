//! Linters, formatters, type checkers and the other tools that projects develop with.
//!
//! All that is known of each is its row in `tools.toml`.

mod runs;

use std::sync::{LazyLock, OnceLock};

use bumpgate_core::PackageId;
use regex::{Regex, regex};
pub use runs::{ToolRun, among_installed, generating_targets};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DevTool {
    pub name: String,
    pub kind: ToolKind,
    ecosystem: String,
    packages: Vec<String>,
    calls: Option<Pattern>,
    reports: Option<Pattern>,
    check: Option<String>,
    fix: Option<String>,
    #[serde(default)]
    defaults: Vec<DefaultRun>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToolKind {
    Linter,
    Formatter,
    TypeChecker,
    Docs,
    /// A bundler or compiler, which reads code that it does not run.
    Builder,
    /// A test runner or assertion library, which every test goes through.
    Harness,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct DefaultRun {
    run: String,
    when: Vec<String>,
}

/// Compiled on first use, since most updates move no tool.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
struct Pattern(String, OnceLock<Regex>);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(text, OnceLock::new())
    }
}

impl Pattern {
    fn regex(&self) -> &Regex {
        let compile = || Regex::new(&self.0).expect("the table's patterns are valid");
        self.1.get_or_init(compile)
    }
}

impl DevTool {
    pub fn all() -> &'static [Self] {
        #[derive(Deserialize)]
        struct Table {
            tool: Vec<DevTool>,
        }
        static TABLE: LazyLock<Table> = LazyLock::new(|| {
            toml::from_str(include_str!("tools.toml")).expect("the table is valid")
        });
        &TABLE.tool
    }

    /// The tools that a package is, or is a plugin or stub for.
    pub fn owning(package: &PackageId) -> impl Iterator<Item = &'static Self> {
        Self::all().iter().filter(|tool| {
            let mut patterns = tool.packages.iter();
            tool.ecosystem == package.ecosystem.as_str()
                && patterns.any(|it| fits(it, package.name.as_str()))
        })
    }

    /// Whether a package is a test runner or an assertion library.
    pub fn is_harness(package: &PackageId) -> bool {
        Self::owning(package).any(|it| it.kind == ToolKind::Harness)
    }

    /// The tools that a shell command starts.
    pub fn called_in(command: &str) -> impl Iterator<Item = &'static Self> {
        Self::all().iter().filter(|it| it.is_called_in(command))
    }

    pub fn is_called_in(&self, command: &str) -> bool {
        steps(command).any(|step| self.starts(step))
    }

    /// Whether its job is to complain about the project, so that it can be run on its own.
    pub fn is_checker(&self) -> bool {
        !matches!(self.kind, ToolKind::Builder | ToolKind::Harness)
    }

    fn starts(&self, step: &str) -> bool {
        let calls = self.calls.as_ref();
        calls.is_some_and(|it| it.regex().is_match(step))
    }

    fn only_reports(&self, step: &str) -> bool {
        let reports = self.reports.as_ref();
        !rewrites().is_match(step) && reports.is_none_or(|it| it.regex().is_match(step))
    }

    /// One call of it, with the options that leave the files alone.
    fn reporting(&self, step: &str) -> String {
        let step = rewrites().replace_all(step, "");
        let option = self.check.as_deref().filter(|_| !self.only_reports(&step));
        with_option(&step, option.unwrap_or_default())
    }

    /// One call of it, with the options that mend what it finds. `None` if it has none.
    fn mending(&self, step: &str) -> Option<String> {
        let step = step
            .replace(" --no-fix", "")
            .replace("biome ci", "biome check");
        let reports = self.reports.as_ref().map(Pattern::regex);
        let step = reports.map_or(step.as_str().into(), |it| it.replace_all(&step, ""));
        Some(with_option(&step, self.fix.as_ref()?))
    }
}

fn with_option(step: &str, option: &str) -> String {
    format!("{step} {option}").trim_end().to_owned()
}

fn rewrites() -> &'static Regex {
    regex!(r" (--(fix|write|watch|apply|unsafe)[\w-]*|-w\b)")
}

/// The simple commands of a script.
fn steps(command: &str) -> impl Iterator<Item = &str> {
    let parts = command.split(['&', '|', ';', '\n']).map(str::trim);
    parts.filter(|step| !step.is_empty() && !step.starts_with('#'))
}

/// `*` stands for any text.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    text.strip_prefix(start).is_some_and(|text| {
        (0..=text.len()).any(|skip| text.get(skip..).is_some_and(|it| fits(rest, it)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_default_starts_its_tool_and_rewrites_nothing() {
        for tool in DevTool::all() {
            assert!(tool.ecosystem.parse::<bumpgate_core::Ecosystem>().is_ok());
            for default in &tool.defaults {
                let reports = |step| tool.starts(step) && tool.only_reports(step);
                assert!(steps(&default.run).any(reports), "{}", default.run);
                for (_, pattern) in default.when.iter().filter_map(|it| it.split_once(':')) {
                    assert!(Regex::new(pattern).is_ok(), "{pattern}");
                }
            }
        }
    }
}
