//! `bun test`.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["bun test"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let output = &output[regex!(r"(?m)^bun test v\d").find(output)?.start()..];
    // A long run lists its failures again before the totals.
    let once = regex!(r"(?ms)^\d+ tests? failed:$.*?^ *\d+ pass$").replace_all(output, "");
    let mut failures = Vec::new();
    for (file, text) in sections(regex!(r"(?m)^(\S+\.[cm]?[jt]sx?):$"), &once) {
        // The error comes before the line that names its test.
        let mut start = 0;
        for test in regex!(r"(?m)^\((\w+)\) (.*?)(?: \[[\d.]+m?s\])?$").captures_iter(text) {
            if &test[1] == "fail" {
                let detail = text[start..test.get_match().start()].lines();
                failures.push(Failure::test(
                    &format!("{} > {}", &file[1], &test[2]),
                    detail,
                ));
            }
            start = test.get_match().end();
        }
        let unhandled = regex!(r"(?s)# Unhandled error between tests\n-+\n(.*?)\n-----");
        failures.extend(
            unhandled
                .captures_iter(text)
                .map(|it| Failure::test(&file[1], it[1].lines())),
        );
    }
    Some(Results {
        passed: total(regex!(r"(?m)^ *(\d+) pass$"), output).unwrap_or(0),
        failed: total(regex!(r"(?m)^ *(\d+) fail$"), output).unwrap_or(0),
        failures,
        cut_short: output.contains("Bailed out after") || !output.contains("\nRan "),
        ..Results::default()
    })
}
