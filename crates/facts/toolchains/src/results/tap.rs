//! The Test Anything Protocol: Node's own runner before version 23, tape and node-tap.

use regex::regex;

use super::{Failure, Results, Runner, indentation, total};

pub(super) const RUNNER: Runner = Runner {
    commands: &["--test", "tap"],
    read,
};

fn read(output: &str) -> Option<Results> {
    if !output.contains("TAP version") {
        return None;
    }
    let point = regex!(r"(?i)^\s*(not )?ok \d+(?: -)? ?(.*?)( # (?:skip|todo).*)?(?: # time=.*)?$");
    let lines: Vec<_> = output.lines().collect();
    let mut results = Results {
        cut_short: output.contains("Bail out!"),
        ..Results::default()
    };
    let mut suites: Vec<(usize, &str)> = Vec::new();
    for (number, line) in lines.iter().enumerate() {
        let depth = indentation(line);
        if let Some(name) = line.trim_start().strip_prefix("# Subtest: ") {
            suites.retain(|(outer, _)| *outer < depth);
            suites.push((depth, name));
        }
        let Some(found) = point.captures(line).filter(|found| found.get(3).is_none()) else {
            continue;
        };
        if found.get(1).is_none() {
            results.passed += 1;
            continue;
        }
        let block = lines[number + 1..]
            .iter()
            .copied()
            .take_while(|it| it.trim().is_empty() || indentation(it) > depth);
        if block.clone().any(|it| it.contains("'subtestsFailed'")) {
            continue;
        }
        let outer = suites
            .iter()
            .filter(|(outer, _)| *outer < depth)
            .map(|(_, name)| *name);
        let name: Vec<_> = outer.chain([&found[2]]).collect();
        let name = name.join(" > ");
        results.failures.push(
            if block
                .clone()
                .any(|it| it.trim_start().starts_with("exitCode:"))
            {
                Failure::test(&name, printed_before(&lines[..number]))
            } else {
                let bookkeeping = regex!(
                    r"^\s*(---|\.\.\.|(duration_ms|type|location|failureType|code|name|operator): .*)$"
                );
                Failure::test(&name, block.filter(|it| !bookkeeping.is_match(it)))
            },
        );
    }
    results.passed = total(regex!(r"(?m)^# pass +(\d+)$"), output).unwrap_or(results.passed);
    results.failed = results.failures.len();
    Some(results)
}

/// A file that dies on loading has its error in the comments above its result.
fn printed_before<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let comments = lines
        .iter()
        .rev()
        .skip(1)
        .map_while(|line| line.strip_prefix('#'));
    let mut comments: Vec<_> = comments.collect();
    comments.reverse();
    comments
}
