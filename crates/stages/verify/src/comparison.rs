//! Whose fault a red check is, decided test by test.

use bumpgate_toolchains::results::Failure;

use crate::record::{Attempt, Attempts, Outcome};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Comparison<'a> {
    Green,
    /// With the failures that the base lacks, where they have names.
    Regression(Vec<&'a Failure>),
    Flaky {
        failures: Vec<&'a Failure>,
        on_base_too: bool,
    },
    /// Each failure is the base's too, and other tests pass. With none, it is only the exit code.
    AlreadyFailing(Vec<&'a Failure>),
    /// Neither side has a test for this check to run.
    NoTests,
    /// The reason, and the next step.
    Unknown(String, String),
}

/// `base` is the control, or why there is none. `others_pass` says that a check which runs no
/// tests, such as a linter, has passing tests beside it on the base.
pub(crate) fn compare<'a>(
    head: &'a Attempts,
    base: Result<&Attempts, &Attempt>,
    others_pass: bool,
) -> Comparison<'a> {
    let unknown = |reason: &str, next_step: &str| {
        Comparison::Unknown(reason.to_owned(), next_step.to_owned())
    };
    if head.first.is_green() {
        return Comparison::Green;
    }
    if let Outcome::Obstructed { reason, next_step } = &head.last().outcome {
        return unknown(reason, next_step);
    }
    let (steady, unsteady) = split(head);
    let base_flakes = base.is_ok_and(is_flaky);
    if head.last().is_green() {
        return Comparison::Flaky {
            failures: unsteady,
            on_base_too: base_flakes,
        };
    }
    let control = base.map_or_else(|install| install, Attempts::last);
    let base = match (&control.outcome, base) {
        (Outcome::Obstructed { reason, next_step }, _) => {
            return unknown(
                &format!("it fails, and the base cannot be run to compare: {reason}"),
                next_step,
            );
        }
        (_, Err(_)) => {
            return unknown(
                "it fails, and the base does not install, so there is nothing to compare",
                MEND,
            );
        }
        (_, Ok(base)) => base,
    };

    let ever_on_base = |failure: &&Failure| base.each().any(|attempt| has(attempt, failure));
    let new = beyond(&steady, base);
    let is_named = !head.last().results.failures.is_empty();
    // Where both exit codes hide failures, the names alone are compared, further down.
    if control.is_green() || (control.passed() && !head.last().passed()) {
        let only_flakes = if is_named {
            new.is_empty() && control.is_green()
        } else {
            base_flakes
        };
        if !only_flakes {
            return Comparison::Regression(new);
        }
        // The base went green and the head never did, so even a flaky base does not excuse it.
        return Comparison::Flaky {
            failures: [steady, unsteady].concat(),
            on_base_too: false,
        };
    }
    match (&head.last().outcome, &control.outcome) {
        (Outcome::TimedOut, Outcome::TimedOut) => {
            return unknown(
                "it timed out on both sides",
                "give it a longer `timeout` under [checks] in bumpgate.toml",
            );
        }
        (_, Outcome::NotFound) => {
            let next_step = "rebase if the target branch has added it; otherwise install it, and add it to `read` under [sandbox] if it lies outside the system's directories";
            return unknown(
                "a program that it needs is missing, on the base too",
                next_step,
            );
        }
        _ if passes_as_many(head, control) => return Comparison::AlreadyFailing(Vec::new()),
        _ if head.last().found_no_tests() && control.found_no_tests() => {
            return Comparison::NoTests;
        }
        _ if control.results.passed == 0 && !others_pass => {
            return unknown(
                "it fails on the base too, where nothing passes, so the update cannot be judged",
                MEND,
            );
        }
        _ => {}
    }
    if is_worse(head.last(), control, &new) {
        Comparison::Regression(new)
    } else if !new.is_empty() || !is_known(head.last()) {
        unknown(
            "it fails on the base too, and the results cannot be compared test by test",
            MEND,
        )
    } else if unsteady.iter().all(ever_on_base) {
        Comparison::AlreadyFailing([steady, unsteady].concat())
    } else {
        Comparison::Flaky {
            failures: unsteady,
            on_base_too: base_flakes,
        }
    }
}

/// Both exit with an error that is no test's, so their tests can still be compared.
fn passes_as_many(head: &Attempts, control: &Attempt) -> bool {
    let is_whole = |it: &Attempt| it.outcome == Outcome::Failed && it.results.all_passed;
    let passes = |it: &Attempt| is_whole(it) && it.results.passed >= control.results.passed.max(1);
    is_whole(control) && head.each().all(passes)
}

fn has_ended(attempt: &Attempt) -> bool {
    matches!(attempt.outcome, Outcome::Failed | Outcome::Passed)
}

fn is_known(attempt: &Attempt) -> bool {
    has_ended(attempt) && attempt.results.is_complete()
}

/// For two red runs. `new` are the head's failures that the base lacks.
fn is_worse(head: &Attempt, control: &Attempt, new: &[&Failure]) -> bool {
    let passes_fewer = head.results.passed < control.results.passed;
    if new.is_empty() {
        let stopped_sooner = !has_ended(head) || passes_fewer;
        is_known(control) && !head.results.is_complete() && stopped_sooner
    } else {
        // A base that stopped early may never have run the new failure, unless it got further.
        is_known(control)
            || control.results.all_passed
            || (control.results.names_its_failures() && passes_fewer)
    }
}

const MEND: &str = "make it pass on the target branch, or declare a command that does under [checks] in bumpgate.toml";

fn has(attempt: &Attempt, failure: &Failure) -> bool {
    attempt
        .results
        .failures
        .iter()
        .any(|it| it.name == failure.name)
}

/// The failures of every attempt, and those of only one.
fn split(attempts: &Attempts) -> (Vec<&Failure>, Vec<&Failure>) {
    let (first, last) = (&attempts.first, attempts.last());
    let (steady, mut unsteady): (Vec<_>, Vec<_>) =
        last.results.failures.iter().partition(|it| has(first, it));
    unsteady.extend(first.results.failures.iter().filter(|it| !has(last, it)));
    (steady, unsteady)
}

fn is_flaky(attempts: &Attempts) -> bool {
    attempts.first.is_green() != attempts.last().is_green() || !split(attempts).1.is_empty()
}

/// Counted, because two tests may share a name.
fn beyond<'a>(failures: &[&'a Failure], base: &Attempts) -> Vec<&'a Failure> {
    let is_new = |&(position, failure): &(usize, &&Failure)| {
        let times = |attempt: &Attempt| {
            attempt
                .results
                .failures
                .iter()
                .filter(|it| it.name == failure.name)
                .count()
        };
        let earlier = failures[..position]
            .iter()
            .filter(|it| it.name == failure.name)
            .count();
        earlier >= base.each().map(times).max().unwrap_or(0)
    };
    failures
        .iter()
        .enumerate()
        .filter(is_new)
        .map(|(_, failure)| *failure)
        .collect()
}

#[cfg(test)]
mod tests {
    use bumpgate_toolchains::results::Results;

    use super::*;

    /// `.` is a test that passes, a letter one that fails, `?` a failure with no name and `~` a
    /// timeout. `!` stops a run early and `0` makes it exit with 0. `=` exits with an error though
    /// every test passed. A space parts two attempts.
    fn attempts(story: &str) -> Attempts {
        let mut attempts = story.split(' ').map(|marks| {
            let failure = |name: char| Failure {
                name: name.to_string(),
                detail: String::new(),
                frames: Vec::new(),
                is_diagnostic: false,
            };
            let failures: Vec<_> = marks
                .chars()
                .filter(char::is_ascii_alphabetic)
                .map(failure)
                .collect();
            let passed = marks.matches('.').count();
            Attempt {
                shortfall: None,
                outcome: match marks {
                    _ if marks.contains('~') => Outcome::TimedOut,
                    _ if passed == marks.len() || marks.contains('0') => Outcome::Passed,
                    _ => Outcome::Failed,
                },
                results: Results {
                    passed,
                    failed: failures.len() + marks.matches('?').count(),
                    failures,
                    counted: true,
                    cut_short: marks.contains('!'),
                    all_passed: marks.contains('='),
                },
                excerpt: String::new(),
                complaints: Vec::new(),
                used: std::collections::BTreeSet::new(),
            }
        });
        Attempts {
            first: attempts.next().unwrap(),
            second: attempts.next(),
        }
    }

    fn outcome(head: &str, base: &str) -> String {
        let names = |failures: &[&Failure]| {
            failures
                .iter()
                .map(|it| it.name.as_str())
                .collect::<String>()
        };
        match compare(&attempts(head), Ok(&attempts(base)), false) {
            Comparison::Green => "green".to_owned(),
            Comparison::Regression(failures) => format!("regression {}", names(&failures)),
            Comparison::Flaky {
                failures,
                on_base_too: true,
            } => format!("both flake {}", names(&failures)),
            Comparison::Flaky { failures, .. } => format!("flaky {}", names(&failures)),
            Comparison::AlreadyFailing(failures) => format!("already {}", names(&failures)),
            Comparison::NoTests => "no tests".to_owned(),
            Comparison::Unknown(..) => "unknown".to_owned(),
        }
    }

    #[test]
    fn each_pair_of_runs_has_its_outcome() {
        for (head, base, expected) in [
            ("..", "ab ab", "green"),
            (".a .a", "..", "regression a"),
            ("? ?", "..", "regression "),
            ("~", "..", "regression "),
            (".ab .ab", "..a ..a", "regression b"),
            (".aa .aa", "..a ..a", "regression a"),
            ("? ?", ".a .a", "regression "),
            (".a .a", ".a .a", "already a"),
            ("..a ..a", ".ab .ab", "already a"),
            ("ab ab", "ab ab", "unknown"),
            ("ab ab", "a a", "unknown"),
            (".? .?", ".? .?", "unknown"),
            (".a? .a?", ".a? .a?", "unknown"),
            (".b .b", ".? .?", "unknown"),
            ("..= ..=", "..= ..=", "already "),
            (".= .=", "..= ..=", "unknown"),
            ("..= ..=", "..", "regression "),
            (".a .a", "..= ..=", "regression a"),
            (".~", ".~", "unknown"),
            (".a ..", "..", "flaky a"),
            (".a ..", ".a ..", "both flake a"),
            (".a .a", ".a ..", "flaky a"),
            (".b .b", ".a ..", "regression b"),
            (".a .b", "..", "flaky ba"),
            (".a .b", ".c ..", "flaky ba"),
            (".ab ..a", "..a ..a", "flaky b"),
            (".ab! .ab!", "..a! ..a!", "regression b"),
            ("..b! ..b!", ".a! .a!", "unknown"),
            (".a! .a!", ".a! .a!", "unknown"),
            (".a0 .a0", "..", "regression a"),
            (".ab0 .ab0", "..a0 ..a0", "regression b"),
            (".a0 .a0", ".a0 .a0", "already a"),
            ("a0 a0", "a0 a0", "unknown"),
            (".a0 ..", "..", "flaky a"),
            (".a .a", ".a0 .a0", "regression "),
        ] {
            assert_eq!(outcome(head, base), expected, "head {head}, base {base}");
        }
    }

    #[test]
    fn a_base_that_does_not_install_excuses_nothing() {
        let (head, install) = (attempts(".a .a"), attempts("?").first);
        let comparison = compare(&head, Err(&install), true);
        assert!(
            matches!(comparison, Comparison::Unknown(..)),
            "{comparison:?}"
        );
    }
}
