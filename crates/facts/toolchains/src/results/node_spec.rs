//! The `spec` reporter of Node's own runner, the default from version 23.

use super::{Failure, Results, Runner, sections, total};
use crate::pattern;

pub(super) const RUNNER: Runner = Runner {
    commands: &["--test"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let passed = total(pattern!(r"(?m)^ℹ pass (\d+)$"), output)?;
    let listed = output.split("✖ failing tests:").skip(1);
    let header = pattern!(r"(?m)^test at (\S+?)(?::\d+:\d+)?\n✖ (.*?)(?: \([\d.]+ms\))?$");
    let failures = listed
        .flat_map(|text| sections(header, text))
        .map(|(found, body)| {
            Failure::test(&format!("{} > {}", &found[1], &found[2]), body.lines())
        });
    Some(Results {
        passed,
        failed: total(pattern!(r"(?m)^ℹ fail (\d+)$"), output)?,
        failures: failures.collect(),
        ..Results::default()
    })
}
