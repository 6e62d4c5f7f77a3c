//! `go test`, with or without `-v`.

use regex::regex;

use super::{Failure, Results, Runner, diagnostics, sections};

pub(super) const RUNNER: Runner = Runner {
    commands: &["go test"],
    read,
};

fn read(output: &str) -> Option<Results> {
    let mut results = Results::default();
    let mut start = None;
    // Each package's output comes whole, and ends with its result.
    for ending in regex!(r"(?m)^(ok  |FAIL|\?   )\t(\S+)(.*)$").captures_iter(output) {
        let text = &output[start.unwrap_or(0)..ending.get_match().start()];
        start = Some(ending.get_match().end());
        let (package, remark) = (&ending[2], &ending[3]);
        let passed = regex!(r"(?m)^ *--- PASS: ").find_iter(text).count();
        let is_quiet_pass =
            &ending[1] == "ok  " && !text.contains("=== RUN") && !remark.contains("[no test");
        results.passed += passed + usize::from(is_quiet_pass);
        if &ending[1] != "FAIL" {
            continue;
        }
        let before = results.failures.len();
        let blocks = sections(
            regex!(r"(?m)^ *(?:=== \w+ +|(--- FAIL|--- \w+): )(\S+).*$"),
            text,
        );
        let failed = blocks
            .iter()
            .filter(|(header, _)| header.get(1).is_some_and(|it| it.as_str() == "--- FAIL"));
        let failed: Vec<_> = failed.map(|(header, _)| &header[2]).collect();
        for test in &failed {
            let detail = blocks.iter().filter(|(header, _)| &header[2] == *test);
            let mut detail = detail
                .flat_map(|(_, body)| body.lines())
                .filter(|it| !["", "FAIL"].contains(it))
                .peekable();
            let only_through_subtests = detail.peek().is_none()
                && failed.iter().any(|it| it.starts_with(&format!("{test}/")));
            if !only_through_subtests {
                results
                    .failures
                    .push(Failure::test(&format!("{package} {test}"), detail));
            }
        }
        let not_built = remark.contains("failed]");
        results.cut_short |= !not_built && (failed.is_empty() || text.contains("\npanic: "));
        if not_built {
            let errors = diagnostics::read(output)
                .into_iter()
                .filter(|it| !results.failures.contains(it));
            let errors: Vec<_> = errors.collect();
            results.failures.extend(errors);
        }
        let has_diagnostics = not_built && results.failures.iter().any(|it| it.is_diagnostic);
        if results.failures.len() == before && !has_diagnostics {
            results
                .failures
                .push(Failure::test(package, super::excerpt(text).lines()));
        }
    }
    start?;
    results.failed = results.failures.len();
    Some(results)
}
