//! Vitest's default reporter.

use super::{Failure, Results, Runner, sections, total};
use crate::pattern;

pub(super) const RUNNER: Runner = Runner {
    commands: &["vitest"],
    read,
};

fn read(output: &str) -> Option<Results> {
    if !output.contains(" Test Files  ") && !output.contains("No test files found, exiting") {
        return None;
    }
    let failures = sections(pattern!(r"(?m)^ FAIL  (.*?)(?: \[ .* \])?$"), output);
    let failures = failures.iter().map(|(found, body)| {
        Failure::test(
            &found[1],
            body.lines().take_while(|line| !line.starts_with('⎯')),
        )
    });
    // After a bail, the parts of `1 failed | 2 passed (9)` fall short of the whole.
    let mut summaries =
        pattern!(r"(?m)^ +(?:Test Files|Tests)  (.*) \((\d+)\)$").captures_iter(output);
    let bailed =
        summaries.any(|found| total(pattern!(r"(\d+)"), &found[1]) < found[2].parse().ok());
    Some(Results {
        passed: total(pattern!(r"(?m)^ +Tests  .*?(\d+) passed"), output).unwrap_or(0),
        // An unhandled error fails the run and has no name.
        failed: total(
            pattern!(r"(?m)^ +(?:Tests|Errors)  (\d+) (?:failed|error)"),
            output,
        )
        .unwrap_or(0),
        failures: failures.collect(),
        cut_short: bailed,
        ..Results::default()
    })
}
