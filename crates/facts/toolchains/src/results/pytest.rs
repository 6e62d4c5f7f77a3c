//! pytest.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["pytest"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let summary = regex!(r"(?m)^(?:=+ )?((?:\d+ [a-z ]+,? )+|no tests ran )in [\d.]+s");
    let summaries: String = summary
        .captures_iter(output)
        .map(|found| found[1].to_owned())
        .collect();
    if summaries.is_empty() {
        return None;
    }
    let reports = sections(regex!(r"(?m)^_+ (.*[^ _].*) _+$|^=+ .* =+$"), output);
    let listed = output.split("short test summary info").skip(1);
    let entry = regex!(
        r"(?m)^(?:SUB)?(?:FAILED|ERROR)(?:[\[(].*?[\])])? ([^\s\[]+(?:\[.*?\])?)(?: - .*)?$"
    );
    let failures = listed
        .flat_map(|text| entry.captures_iter(text))
        .map(|found| {
            let title = found[1]
                .split_once("::")
                .map_or_else(|| found[1].to_owned(), |(_, test)| test.replace("::", "."));
            let is_its = |header: &regex::Captures| {
                header
                    .get(1)
                    .is_some_and(|it| it.as_str().ends_with(&title))
            };
            let report = reports
                .iter()
                .find(|(header, _)| is_its(header))
                .map_or("", |(_, body)| body);
            let telling = regex!(r"^(E |> |[\w./<>-]+\.py:\d+: ?)");
            let lines: Vec<_> = report
                .lines()
                .filter(|line| telling.is_match(line))
                .collect();
            Failure::traceback(&found[1], &lines, |line| line.starts_with("E "))
        });
    Some(Results {
        passed: total(regex!(r"(\d+) (?:passed|xfailed|xpassed)"), &summaries).unwrap_or(0),
        failed: total(regex!(r"(\d+) (?:failed|error)"), &summaries).unwrap_or(0),
        failures: failures.collect(),
        cut_short: regex!(r"(?m)^!+ .* !+$").is_match(output),
        all_passed: output.contains("FAIL Required test coverage")
            && !regex!("failed|error").is_match(&summaries),
        ..Results::default()
    })
}
