//! What linters, formatters and docs builders complain of, warnings included.

use std::collections::HashSet;

use regex::{Regex, regex};

use super::{Failure, diagnostics, sections, shorten};

/// For the output of a tool that failed. Empty when it failed without judging the project.
pub fn complaints(output: &str) -> Vec<Failure> {
    let mut all = diagnostics::read(output);
    let mut seen = HashSet::new();
    let mut add = |file: &str, line: Option<&str>, message: &str| {
        let file = file.trim_start_matches("./");
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let line: Option<u32> = line.and_then(|it| it.parse().ok());
        let place = line.map_or(file.to_owned(), |line| format!("{file}:{line}"));
        let detail = shorten(&format!("{place}: {message}"));
        if seen.insert(detail.clone()) {
            all.push(Failure {
                name: shorten(&format!("{file}: {message}")),
                detail,
                frames: vec![(file.to_owned(), line.unwrap_or(1))],
                is_diagnostic: true,
            });
        }
    };
    for form in forms() {
        for found in form.captures_iter(output) {
            let part = |name| found.name(name).map(|it| it.as_str());
            let message = part("message").unwrap_or("it is not formatted");
            add(part("file").unwrap_or("."), part("line"), message);
        }
    }
    // stylelint and ESLint list them under each file. ESLint's errors are diagnostics already.
    let fails_on_warnings = output.contains("found too many warnings");
    for (file, listed) in sections(regex!(r"(?m)^([\w./@\[\]-]+\.\w+)$"), output) {
        for found in regex!(r"(?m)^ +(\d+):\d+ +(✖|warning) +(.*)$").captures_iter(listed) {
            if fails_on_warnings || &found[2] == "✖" {
                add(&file[1], Some(&found[1]), &found[3]);
            }
        }
    }
    all
}

fn forms() -> [&'static Regex; 12] {
    [
        // Prettier.
        regex!(r"(?m)^\[warn\] (?<file>\S+)$"),
        // Black and Ruff, and any formatter's diff.
        regex!(
            r"(?m)^(?:would reformat|Would reformat:|unformatted: .*\n *-->|---) (?<file>[\w./-]+\.\w+)"
        ),
        regex!(r"(?m)^ERROR: (?<file>\S+) (?<message>Imports are incorrectly sorted)"),
        // Ruff's rules that have a name and no code.
        regex!(
            r"(?m)^(?<message>[a-z]+(?:-[a-z]+)+: .*)\n *--> (?<file>[^:\n]+)(?::(?<line>\d+))?"
        ),
        // Pyright.
        regex!(r"(?m)^ +(?<file>\S+):(?<line>\d+):\d+ - error: (?<message>.*)"),
        // Biome.
        regex!(
            r"(?m)^(?<file>\S+?)(?::(?<line>\d+):\d+)? (?<message>(?:lint|assist)/\S+|format|organizeImports|parse) .*━"
        ),
        // oxlint.
        regex!(r"(?m)^ +[x×] (?<message>.*)\n +(?:,-|╭─)\[(?<file>[^:\n]+):(?<line>\d+)"),
        // Sphinx, then MkDocs and TypeDoc, which name no file of their own.
        regex!(r"(?m)^(?<file>[^\s:]+):(?<line>\d*):? (?<message>(?:WARNING|ERROR): .*)"),
        regex!(r"(?m)^(?:WARNING +- +|\[warning\] )(?<message>.*)"),
        // Checkstyle's warnings, and javadoc through Maven.
        regex!(
            r"(?m)^\[WARN(?:ING)?\] (?<file>\S+\.java):\[(?<line>\d+)[,\d]*\] (?<message>\(\w+\) .*)"
        ),
        regex!(r"(?m)^\[ERROR\] (?<file>\S+\.java):\[?(?<line>\d+)(?:\]|: error:) (?<message>.*)"),
        // Spotless.
        regex!(r"(?m)^\[ERROR\] +(?<file>[\w./-]+\.\w+)\n\[ERROR\] +@@"),
    ]
}
