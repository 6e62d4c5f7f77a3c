//! The `spec` reporter of Node's own runner, the default from version 23.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["--test"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let passed = total(regex!(r"(?m)^ℹ pass (\d+)$"), output)?;
    let listed = output.split("✖ failing tests:").skip(1);
    let header = regex!(r"(?m)^test at (\S+?)(?::\d+:\d+)?\n✖ (.*?)(?: \([\d.]+ms\))?$");
    let failures = listed
        .flat_map(|text| sections(header, text))
        .map(|(found, body)| {
            // A file that dies on loading has its error above its first mention.
            let mention = format!("\n✖ {} (", &found[2]);
            let above = output
                .split(&mention)
                .next()
                .filter(|_| found[1] == found[2]);
            let detail = above
                .and_then(|text| text.rsplit("ms)\n").next())
                .unwrap_or(body);
            Failure::test(&format!("{} > {}", &found[1], &found[2]), detail.lines())
        });
    Some(Results {
        passed,
        failed: total(regex!(r"(?m)^ℹ fail (\d+)$"), output)?,
        failures: failures.collect(),
        ..Results::default()
    })
}
