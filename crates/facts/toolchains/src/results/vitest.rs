//! Vitest's default reporter.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["vitest"],
    read,
};

fn read(output: &str) -> Option<Results> {
    if !output.contains(" Test Files  ") && !output.contains("No test files found, exiting") {
        return None;
    }
    let failures = sections(regex!(r"(?m)^ FAIL  (.*?)(?: \[ .* \])?$"), output);
    let failures = failures.iter().map(|(found, body)| {
        Failure::test(
            &found[1],
            body.lines().take_while(|line| !line.starts_with('⎯')),
        )
    });
    // After a bail, the parts of `1 failed | 2 passed (9)` fall short of the whole.
    let mut summaries =
        regex!(r"(?m)^ +(?:Test Files|Tests)  (.*) \((\d+)\)$").captures_iter(output);
    let bailed = summaries.any(|found| total(regex!(r"(\d+)"), &found[1]) < found[2].parse().ok());
    Some(Results {
        passed: total(regex!(r"(?m)^ +Tests  .*?(\d+) passed"), output).unwrap_or(0),
        // An unhandled error fails the run and has no name.
        failed: total(
            regex!(r"(?m)^ +(?:Tests|Errors)  (\d+) (?:failed|error)"),
            output,
        )
        .unwrap_or(0),
        failures: failures.collect(),
        cut_short: bailed,
        ..Results::default()
    })
}
