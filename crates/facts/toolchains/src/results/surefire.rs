//! Maven's Surefire and Failsafe.

use regex::regex;

use super::{Failure, Results, Runner, sections};

pub(super) const RUNNER: Runner = Runner {
    commands: &["mvn"],
    read,
};

fn read(output: &str) -> Option<Results> {
    // Each class has such a line too, which goes on to give its time.
    let totals = regex!(
        r"(?m)^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$"
    );
    let mut results = None::<Results>;
    for found in totals.captures_iter(output) {
        let [run, failures, errors, skipped] =
            [1, 2, 3, 4].map(|it| found[it].parse::<u32>().unwrap_or(0) as usize);
        let results = results.get_or_insert_default();
        results.failed += failures + errors;
        results.passed += run.saturating_sub(failures + errors + skipped);
    }
    let ran_none = regex!(r"(?m)^\[INFO\] (?:No tests to run|Tests are skipped)\.$");
    let mut results = results.or_else(|| ran_none.is_match(output).then(Results::default))?;
    let header = regex!(
        r"(?m)^(?:\[ERROR\] )?(.*?)(?: --)? +Time elapsed: [^<\n]*<<< (?:FAILURE|ERROR)!.*$"
    );
    for (title, body) in sections(header, output) {
        if !title[1].starts_with("Tests run: ") {
            let trace = body
                .lines()
                .skip(1)
                .take_while(|it| !it.is_empty() && !it.starts_with('['));
            let framework = regex!(r"^\s+at (org\.(junit|testng|apache\.maven)\.|java\.base/)");
            results.failures.push(Failure::test(
                &title[1],
                trace.filter(|it| !framework.is_match(it)),
            ));
        }
    }
    let stopped = regex!(r"(?m)^\[INFO\] .* SKIPPED$|COMPILATION ERROR|forked VM terminated");
    results.cut_short = stopped.is_match(output);
    Some(results)
}
