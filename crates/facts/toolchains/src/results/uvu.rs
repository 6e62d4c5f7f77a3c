//! uvu.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["uvu"],
    read,
};

fn read(output: &str) -> Option<Results> {
    // Each suite ends its line of marks with how many passed, and of how many.
    let passed = total(regex!(r"(?m)[•✘] +\((\d+) / \d+\)$"), output)?;
    let ran = total(regex!(r"(?m)[•✘] +\(\d+ / (\d+)\)$"), output)?;
    let listed = sections(regex!(r#"(?m)^ +FAIL +(.*?) *"(.*)"$"#), output);
    let failures = listed.iter().map(|(title, body)| {
        let name = format!("{} > {}", &title[1], &title[2]);
        let detail = body
            .lines()
            .take_while(|it| it.is_empty() || it.starts_with("    "));
        Failure::test(name.trim_start_matches(" > "), detail)
    });
    Some(Results {
        passed,
        failed: ran.saturating_sub(passed),
        failures: failures.collect(),
        cut_short: !output.contains("\n  Total: "),
        ..Results::default()
    })
}
