//! The errors of compilers, type checkers and linters.

use std::collections::HashSet;

use regex::regex;

use super::{Failure, sections};

/// A name leaves out the line, which an unrelated edit would move.
pub(super) fn read(output: &str) -> Vec<Failure> {
    let mut errors = Vec::new();
    let mut seen = HashSet::new();
    let mut add = |file: &str, message: &str, detail: &str| {
        let name = format!("{}: {}", file.trim_start_matches("./"), message.trim());
        let mut failure = Failure::test(&name, detail.lines());
        failure.is_diagnostic = true;
        // The places after its own are a compiler's remarks.
        failure.frames.retain(|(path, _)| path == file);
        failure.frames.truncate(1);
        // A file that two targets share is compiled twice.
        if seen.insert((failure.name.clone(), failure.detail.clone())) {
            errors.push(failure);
        }
    };
    // rustc and ruff put the place under the message.
    let placed_below =
        regex!(r"(?m)^(?:error(?:\[\w+\])?:|[A-Z]+\d+) (.*)\n *--> (.+?):\d+:\d+\n(?:.+\n)*");
    for found in placed_below.captures_iter(output) {
        add(&found[2], &found[1], &found[0]);
    }
    // tsc, Go, mypy, javac, gcc and most others put it first.
    let placed_first = regex!(
        r"(?m)^([\w./@\[\]-]+\.\w+)(?:\(\d+,\d+\): error|:\d+:\d+ - error|(?::\d+){1,2}: error:|:\d+:\d+:) (.*)(?:\n[ \t]+\S.*)*"
    );
    for found in placed_first.captures_iter(output) {
        if !found[2].starts_with("warning") && !found[2].starts_with("note") {
            add(&found[1], &found[2], &found[0]);
        }
    }
    // Maven rewrites javac's.
    let through_maven = regex!(r"(?m)^\[ERROR\] ([\w./-]+\.\w+):\[(\d+),\d+\] (.*)");
    for found in through_maven.captures_iter(output) {
        add(
            &found[1],
            &found[3],
            &format!("{}:{}: {}", &found[1], &found[2], &found[3]),
        );
    }
    // ESLint lists them under each file.
    for (file, listed) in sections(regex!(r"(?m)^([\w./@\[\]-]+\.\w+)$"), output) {
        for found in regex!(r"(?m)^ +(\d+:\d+) +error +(.*)$").captures_iter(listed) {
            let message = found[2].split_whitespace().collect::<Vec<_>>().join(" ");
            add(
                &file[1],
                &message,
                &format!("{}:{}: {message}", &file[1], &found[1]),
            );
        }
    }
    errors
}
