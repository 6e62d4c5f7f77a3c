//! Reads which tests passed and failed from what a check printed.
//!
//! A check is any command, so every reader sees its output and speaks only if it knows it.

mod ava;
mod bun;
mod complaints;
mod diagnostics;
mod go_test;
mod jasmine;
mod jest;
mod libtest;
mod mocha;
mod node_spec;
mod pytest;
mod shortfall;
mod surefire;
mod tap;
mod unittest;
mod uvu;
mod vitest;

pub use complaints::complaints;
use regex::regex;
use serde::{Deserialize, Serialize};
pub use shortfall::Shortfall;

static RUNNERS: &[Runner] = &[
    ava::RUNNER,
    bun::RUNNER,
    go_test::RUNNER,
    jasmine::RUNNER,
    jest::RUNNER,
    libtest::RUNNER,
    mocha::RUNNER,
    node_spec::RUNNER,
    pytest::RUNNER,
    surefire::RUNNER,
    tap::RUNNER,
    unittest::RUNNER,
    uvu::RUNNER,
    vitest::RUNNER,
];

const MAX_DETAIL_LINES: usize = 14;
const MAX_FRAMES: usize = 60;
const MAX_LINE_CHARS: usize = 240;

struct Runner {
    /// Words by which a command starts it.
    commands: &'static [&'static str],
    /// `None` when the output is not this runner's.
    read: fn(&str) -> Option<Results>,
}

impl Runner {
    fn is_named_in(&self, command: &str) -> bool {
        self.commands.iter().any(|word| command.contains(word))
    }
}

/// Whether a command starts a runner whose tests would normally be counted.
pub fn names_a_runner(command: &str) -> bool {
    RUNNERS.iter().any(|runner| runner.is_named_in(command))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Results {
    pub passed: usize,
    /// As the runner counted them.
    pub failed: usize,
    /// Failed tests or, where there are none, the complaints of a compiler or linter.
    pub failures: Vec<Failure>,
    /// A test runner was recognised, so the counts mean something.
    pub counted: bool,
    /// Something after a failure may not have run.
    pub cut_short: bool,
    /// The runner was the command's last step, and says that it ran every test and that none failed.
    /// It may still exit with an error, as under a coverage threshold.
    pub all_passed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The same on both sides of an update for the same failure.
    pub name: String,
    /// The lines that explain it.
    pub detail: String,
    /// Each file and line that it names, as the tool wrote them, innermost first.
    pub frames: Vec<(String, u32)>,
    /// It is a compiler's or a linter's, so running again would not change it.
    pub is_diagnostic: bool,
}

impl Results {
    /// `command` is what ran, with scripts spelled out.
    pub fn read(command: &str, output: &str, succeeded: bool) -> Self {
        let mut all = Self::default();
        let steps: Vec<_> = command.split("&&").collect();
        let (_, before_last) = steps.split_last().expect("a split has a part");
        for runner in RUNNERS {
            let Some(results) = (runner.read)(output) else {
                continue;
            };
            all.passed += results.passed;
            all.failed += results.failed;
            all.failures.extend(results.failures);
            all.all_passed = results.all_passed && !all.counted && runner.is_named_in(command);
            all.counted = true;
            let starts = |step: &&str| runner.is_named_in(step);
            let is_last = steps.last().is_some_and(starts) && !before_last.iter().any(starts);
            all.cut_short |= results.cut_short || !(before_last.is_empty() || is_last);
        }
        if !succeeded && all.failures.is_empty() {
            all.failures = diagnostics::read(output);
            all.cut_short |= !before_last.is_empty();
        } else if succeeded && all.failed == 0 {
            // Such as a `todo`, which is listed among the failures and is not one.
            all.failures.clear();
        }
        let bails = regex!(r"\s(--bail|--fail-?fast|-failfast)\b");
        // One script's failure stops the others, or hides one of theirs that has no name.
        let runs_several = regex!(
            r"\b(turbo|lerna|nx|run-[sp]|npm-run-all|concurrently|yarn workspaces) |\s(--workspaces|-ws)\b|\bpnpm [^&]*(-r|--recursive|--filter)\b"
        );
        all.cut_short |= bails.is_match(command) || runs_several.is_match(command);
        all.all_passed &=
            !all.cut_short && all.failures.is_empty() && !command.contains([';', '|', '\n']);
        all
    }

    /// Every failure has a name, and none kept other tests from running.
    pub fn is_complete(&self) -> bool {
        !self.cut_short && self.names_its_failures()
    }

    pub fn names_its_failures(&self) -> bool {
        !self.failures.is_empty() && self.failures.len() >= self.failed
    }
}

impl Failure {
    fn test<'a>(name: &str, detail: impl IntoIterator<Item = &'a str>) -> Self {
        let lines: Vec<_> = detail.into_iter().collect();
        let place = regex!(r#"([\w./@\[\]<>-]+\.\w+)(?::|\(|", line )(\d+)"#);
        let places = lines
            .iter()
            .filter(|line| is_telling(line))
            .filter_map(|line| place.captures(line));
        let frames = places.filter_map(|found| Some((found[1].to_owned(), found[2].parse().ok()?)));
        Self {
            name: shorten(name.trim()),
            frames: frames.take(MAX_FRAMES).collect(),
            detail: condense(lines),
            is_diagnostic: false,
        }
    }

    /// Python's tracebacks end with their cause. `explains` finds the line that states it.
    fn traceback(name: &str, lines: &[&str], explains: impl Fn(&str) -> bool) -> Self {
        let cause = lines
            .iter()
            .position(|line| explains(line))
            .unwrap_or(lines.len());
        Self {
            detail: condense(
                lines[cause.saturating_sub(MAX_DETAIL_LINES / 2)..]
                    .iter()
                    .copied(),
            ),
            ..Self::test(name, lines.iter().rev().copied())
        }
    }
}

/// For output that no reader knows: the lines from the first sign of trouble, else the last ones.
pub fn excerpt(output: &str) -> String {
    let lines: Vec<_> = output.lines().filter(|line| is_telling(line)).collect();
    let trouble =
        regex!(r"(?i)\b(\w*error|err!|fail(ed|ure)?|panic(ked)?|exception|not found|cannot)\b");
    let first = lines.iter().position(|line| trouble.is_match(line));
    let last_ones = lines.len().saturating_sub(MAX_DETAIL_LINES);
    let start = first.map_or(last_ones, |first| first.saturating_sub(3).min(last_ones));
    condense(lines[start..].iter().copied())
}

/// Blank lines and a runtime's own stack frames explain nothing.
fn is_telling(line: &str) -> bool {
    let noise = regex!(
        r"^\s*$|\bnode:(internal|async_hooks)|RUST_BACKTRACE|<anonymous>\)$|^npm (error|ERR!) A complete log"
    );
    !noise.is_match(line)
}

fn condense<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let telling = lines.into_iter().filter(|line| is_telling(line));
    let lines: Vec<_> = telling.take(MAX_DETAIL_LINES).collect();
    let margin = lines
        .iter()
        .map(|line| indentation(line))
        .min()
        .unwrap_or(0);
    let lines: Vec<_> = lines
        .iter()
        .map(|line| shorten(line[margin..].trim_end()))
        .collect();
    lines.join("\n")
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn shorten(line: &str) -> String {
    bumpgate_core::clipped(line, MAX_LINE_CHARS)
}

/// The sum of the first group over every match, or `None` without one.
fn total(pattern: &regex::Regex, text: &str) -> Option<usize> {
    let numbers = pattern
        .captures_iter(text)
        .filter_map(|found| found[1].parse::<usize>().ok());
    numbers.reduce(usize::saturating_add)
}

/// Each match of `header`, with the text up to the next one.
fn sections<'a>(header: &regex::Regex, text: &'a str) -> Vec<(regex::Captures<'a>, &'a str)> {
    let headers: Vec<_> = header.captures_iter(text).collect();
    let starts = headers.iter().skip(1).map(|next| next.get_match().start());
    let ends: Vec<_> = starts.chain([text.len()]).collect();
    let with_body = |(found, end): (regex::Captures<'a>, usize)| {
        let body = &text[found.get_match().end()..end];
        (found, body)
    };
    headers.into_iter().zip(ends).map(with_body).collect()
}
