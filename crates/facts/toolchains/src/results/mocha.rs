//! Mocha's `spec` and `dot` reporters.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["mocha"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let passed = total(regex!(r"(?m)^  (\d+) passing \("), output)?;
    let mut failures = Vec::new();
    for (count, listed) in sections(regex!(r"(?m)^  (\d+) failing$"), output) {
        // A title is one line for each suite, and ends in a colon.
        let tests = sections(regex!(r"(?ms)^  \d+\) (.*?):$"), listed);
        failures.extend(
            tests
                .iter()
                .take(count[1].parse().unwrap_or(0))
                .map(|(title, body)| {
                    let title: Vec<_> = title[1].lines().map(str::trim).collect();
                    Failure::test(&title.join(" > "), body.lines())
                }),
        );
    }
    // Mocha does not say that it bailed, but then its only failure is the last test it lists.
    let ends_on_failure =
        regex!(r"(?m)(^ +1\) .*|!)\n+  \d+ passing .*\n(.*pending\n)?  1 failing$");
    Some(Results {
        passed,
        failed: total(regex!(r"(?m)^  (\d+) failing$"), output).unwrap_or(0),
        failures,
        cut_short: ends_on_failure.is_match(output),
        ..Results::default()
    })
}
