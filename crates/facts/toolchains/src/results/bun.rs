//! `bun test`.

use super::{Failure, Results, Runner, sections, total};
use crate::pattern;

pub(super) const RUNNER: Runner = Runner {
    commands: &["bun test"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let output = &output[pattern!(r"(?m)^bun test v\d").find(output)?.start()..];
    // A long run lists its failures again before the totals.
    let once = pattern!(r"(?ms)^\d+ tests? failed:$.*?^ *\d+ pass$").replace_all(output, "");
    let mut failures = Vec::new();
    for (file, text) in sections(pattern!(r"(?m)^(\S+\.[cm]?[jt]sx?):$"), &once) {
        // The error comes before the line that names its test.
        let mut start = 0;
        for test in pattern!(r"(?m)^\((\w+)\) (.*?)(?: \[[\d.]+m?s\])?$").captures_iter(text) {
            if &test[1] == "fail" {
                let detail = text[start..test.get_match().start()].lines();
                failures.push(Failure::test(
                    &format!("{} > {}", &file[1], &test[2]),
                    detail,
                ));
            }
            start = test.get_match().end();
        }
        let unhandled = pattern!(r"(?s)# Unhandled error between tests\n-+\n(.*?)\n-----");
        failures.extend(
            unhandled
                .captures_iter(text)
                .map(|it| Failure::test(&file[1], it[1].lines())),
        );
    }
    Some(Results {
        passed: total(pattern!(r"(?m)^ *(\d+) pass$"), output).unwrap_or(0),
        failed: total(pattern!(r"(?m)^ *(\d+) fail$"), output).unwrap_or(0),
        failures,
        cut_short: output.contains("Bailed out after") || !output.contains("\nRan "),
        ..Results::default()
    })
}
