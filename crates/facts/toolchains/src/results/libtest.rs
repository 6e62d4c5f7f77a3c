//! `cargo test`.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["cargo test"],
    read,
};

fn read(output: &str) -> Option<Results> {
    if !regex!(r"(?m)^running \d+ tests?$").is_match(output) {
        return None;
    }
    let mut results = Results {
        passed: total(regex!(r"(?m)^test result: \w+\. (\d+) passed"), output).unwrap_or(0),
        failed: total(regex!(r"(?m)^test result: .*; (\d+) failed"), output).unwrap_or(0),
        // Cargo counts the failed targets only where it went on after the first.
        cut_short: output.contains("failed, to rerun pass")
            && !regex!(r"targets? failed:").is_match(output),
        ..Results::default()
    };
    let target =
        regex!(r"(?m)^ +(?:Running (?:unittests )?(\S+) \(.*/([\w-]+)-\w+\)|Doc-tests (\S+))$|\A");
    for (target, text) in sections(target, output) {
        let prefix = target
            .get(2)
            .or(target.get(3))
            .map(|name| format!("{}: ", name.as_str()))
            .unwrap_or_default();
        let reports = sections(regex!(r"(?m)^---- (.*) stdout ----$|^failures:$"), text);
        let listed = regex!(r"(?m)^failures:\n((?:    .+\n)+)\ntest result").captures_iter(text);
        for name in listed
            .filter_map(|list| list.get(1))
            .flat_map(|list| list.as_str().lines())
            .map(str::trim)
        {
            let report = reports
                .iter()
                .find(|(header, _)| header.get(1).is_some_and(|it| it.as_str() == name));
            let detail = report.map_or("", |(_, body)| body).lines();
            results
                .failures
                .push(Failure::test(&format!("{prefix}{name}"), detail));
        }
        // A crash, or a target with a harness of its own.
        if !text.contains("test result: FAILED") && text.contains("failed, to rerun pass") {
            results.failures.push(Failure::test(
                &format!("{prefix}the test program"),
                super::excerpt(text).lines(),
            ));
            results.cut_short = true;
        }
    }
    Some(results)
}
