//! Jasmine's console reporter.

use regex::regex;

use super::{Failure, Results, Runner, sections, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["jasmine"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let specs = total(regex!(r"(?m)^(\d+) specs?, \d+ failures?"), output)?;
    let failed = total(regex!(r"(?m)^\d+ specs?, (\d+) failures?"), output)?;
    let pending = total(regex!(r"(?m)^\d+ specs?, .*, (\d+) pending spec"), output);
    let listed = sections(
        regex!(r"(?m)^(?:\d+\) |(Suite error: ))(.*)\n  Message:$"),
        output,
    );
    let failures = listed.iter().map(|(title, body)| {
        let detail = body.lines().skip(1).take_while(|it| it.starts_with(' '));
        let name = format!("{}{}", title.get(1).map_or("", |it| it.as_str()), &title[2]);
        Failure::test(&name, detail.filter(|it| !it.contains("<Jasmine>")))
    });
    Some(Results {
        passed: specs
            .saturating_sub(failed)
            .saturating_sub(pending.unwrap_or(0)),
        failed,
        failures: failures.collect(),
        cut_short: regex!(r"(?m)^(Ran \d+ of \d+ specs?|Suite error: )").is_match(output),
        ..Results::default()
    })
}
