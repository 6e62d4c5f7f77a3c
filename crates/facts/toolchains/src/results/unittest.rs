//! Python's unittest, and Django's runner on top of it.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["unittest", "manage.py test"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let ran = total(regex!(r"(?m)^Ran (\d+) tests? in [\d.]+s$"), output)?;
    let endings: String = regex!(r"(?m)^(?:OK|FAILED) \(.*\)$")
        .find_iter(output)
        .map(|it| it.as_str())
        .collect();
    let failed = total(
        regex!(r"(?:[(]|, )(?:failures|errors|unexpected successes)=(\d+)"),
        &endings,
    )
    .unwrap_or(0);
    let skipped = total(regex!(r"skipped=(\d+)"), &endings).unwrap_or(0);
    let reports = sections(
        regex!(r"(?m)^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (.*)$"),
        output,
    );
    let failures = reports.iter().map(|(title, body)| {
        let body = body.split("\nRan ").next().unwrap_or(body);
        let lines: Vec<_> = body
            .lines()
            .filter(|line| !line.starts_with("-----"))
            .collect();
        let is_cause = |line: &str| {
            regex!(r"^[\w.]+(Error|Exception)\b").is_match(line)
                && !line.contains("Failed to import")
        };
        Failure::traceback(&title[1], &lines, is_cause)
    });
    Some(Results {
        passed: ran.saturating_sub(failed).saturating_sub(skipped),
        failed,
        failures: failures.collect(),
        ..Results::default()
    })
}
