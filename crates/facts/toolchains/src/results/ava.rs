//! AVA's default reporter.

use regex::regex;

use super::{Failure, Results, Runner, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["ava"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let passed = total(regex!(r"(?m)^  (\d+) tests? passed$"), output);
    let failed = total(
        regex!(r"(?m)^  (\d+) (?:tests? failed|uncaught exceptions?|unhandled rejections?)$"),
        output,
    );
    passed.or(failed)?;
    let failures = regex!(r"(?m)^  [✘✖] (?:\[fail\]: )?(.*)$")
        .captures_iter(output)
        .map(|found| {
            // The line is the title and then the error's message; the title alone heads the detail.
            let titles = regex!(r"(?m)^\n  (\S.*)\n\n").captures_iter(output);
            let mut titles = titles.filter(|title| found[1].starts_with(&title[1]));
            match titles.next() {
                Some(title) => Failure::test(&title[1], output[title.get_match().end()..].lines()),
                None => Failure::test(&found[1], []),
            }
        });
    Some(Results {
        // A red run does not count its passes.
        passed: passed.unwrap_or_else(|| output.matches("\n  ✔ ").count()),
        failed: failed.unwrap_or(0),
        failures: failures.collect(),
        cut_short: output.contains("--fail-fast` is on"),
        ..Results::default()
    })
}
