//! Why a green command may not have run every test that it selects.

use regex::regex;
use serde::{Deserialize, Serialize};

use super::{RUNNERS, Results};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shortfall {
    /// Or it is expected to fail.
    Skipped,
    /// The command starts a runner, whose output does not say which tests passed.
    Uncounted,
}

impl Shortfall {
    pub fn of(command: &str, output: &str, results: &Results) -> Option<Self> {
        let skips = regex!(
            r"(?m)\b[1-9]\d* (tests? )?(skip|skipped|ignored|pending|todo|xfailed|known failure)\b|^(#|ℹ) (skip|skipped|todo) +[1-9]|Skipped: +[1-9]|(skipped|expected failures)=[1-9]|^ *--- SKIP: "
        );
        // Jest, Vitest and Node list as skipped whatever such a filter leaves out.
        let filters = regex!(r"\s(-t|--testNamePattern|--test-name-pattern)[\s=]");
        let words: Vec<_> = command
            .split([' ', '\n', ';', '&', '|', '(', '/'])
            .collect();
        let words = format!(" {} ", words.join(" "));
        let mut runners = RUNNERS.iter().flat_map(|it| it.commands);
        // Without `-v`, Go calls a package whose only test was skipped `ok`.
        let is_quiet_go = words.contains(" go test ") && !output.contains("--- PASS: ");
        if results.counted && skips.is_match(output) && !filters.is_match(command) {
            Some(Self::Skipped)
        } else if is_quiet_go
            || !results.counted && runners.any(|it| words.contains(&format!(" {it} ")))
        {
            Some(Self::Uncounted)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Shortfall::{Skipped, Uncounted};
    use super::*;

    #[test]
    fn a_green_run_that_may_have_left_a_test_out_is_told_apart() {
        let cargo = |ignored| {
            format!("running 2 tests\ntest result: ok. 1 passed; 0 failed; {ignored} ignored\n")
        };
        let jest = "\nTest Suites: 1 passed\nTests:       3 skipped, 1 passed, 4 total\n";
        let go = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nok  \tapp\t0.1s\n";
        for (command, output, expected) in [
            ("cargo test retry", &*cargo(0), None),
            ("cargo test retry", &cargo(1), Some(Skipped)),
            ("cargo test --no-run", "", Some(Uncounted)),
            ("pytest -k a", "1 passed, 9 deselected in 0.1s", None),
            ("pytest -k a", "1 xfailed in 0.1s", Some(Skipped)),
            (".venv/bin/pytest -k a", "", Some(Uncounted)),
            ("jest retry", jest, Some(Skipped)),
            ("jest -t retries", jest, None),
            ("go test -v -run A", go, None),
            ("go test -run A", "ok  \tapp\t0.1s\n", Some(Uncounted)),
            ("grep -q available java.txt", "3 skipped", None),
        ] {
            let results = Results::read(command, output, true);
            assert_eq!(
                Shortfall::of(command, output, &results),
                expected,
                "{command}"
            );
        }
    }
}
