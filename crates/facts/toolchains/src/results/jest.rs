//! Jest's default reporter.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["jest", "react-scripts test"],
    read,
};

fn read(output: &str) -> Option<Results> {
    if !output.contains("\nTest Suites: ") && !output.contains("No tests found, exiting") {
        return None;
    }
    let repeated = regex!(r"(?s)Summary of all failing tests.*?\nTest Suites: ");
    let once = repeated.replace_all(output, "\nTest Suites: ");
    let mut failures = Vec::new();
    for (file, text) in sections(
        regex!(r"(?m)^ ?(PASS|FAIL) +(.*?)(?: \([\d.]+ m?s.*\))?$|^Test Suites: "),
        &once,
    ) {
        if file.get(1).is_some_and(|status| status.as_str() == "FAIL") {
            let tests = sections(regex!(r"(?m)^  ● (.*)$"), text);
            failures.extend(tests.iter().filter(|(test, _)| &test[1] != "Console").map(
                |(test, body)| Failure::test(&format!("{} > {}", &file[2], &test[1]), body.lines()),
            ));
        }
    }
    // A test is listed once for each of its errors.
    failures.dedup_by(|later, earlier| later.name == earlier.name);
    Some(Results {
        passed: total(regex!(r"(?m)^Tests: .*?(\d+) passed"), output).unwrap_or(0),
        failed: total(regex!(r"(?m)^Tests: .*?(\d+) failed"), output).unwrap_or(0),
        failures,
        cut_short: regex!(r"(?m)^Test Suites: .*\d+ of \d+ total").is_match(output)
            && !regex!(r"(?m)^Test Suites: .*skipped").is_match(output),
        all_passed: regex!(r"(?m)^Test Suites: (\d+ skipped, )?\d+ passed").is_match(output)
            && output.matches("\nTest Suites: ").count() == 1,
        ..Results::default()
    })
}
