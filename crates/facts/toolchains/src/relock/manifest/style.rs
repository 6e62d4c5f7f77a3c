//! A range for a new version, written as the old range was.

use bumpgate_core::Ecosystem;
use bumpgate_lockfiles::range::{admits, npm_alias};
use regex::{Captures, regex};

fn clause() -> &'static regex::Regex {
    regex!(r"(?<operator>[<>=!~^]*)(?<gap>\s*v?)(?<bound>\d[\w.*+!-]*)")
}

/// `^1.2` becomes `^2.0`, `1.x` becomes `2.x`, and `>=1,<2` becomes `>=1,<3`. What cannot be
/// restyled becomes the version alone.
pub(super) fn restyle(ecosystem: Ecosystem, range: &str, version: &str) -> String {
    if let Some((name, range)) = npm_alias(range) {
        return format!("npm:{name}@{}", restyle(ecosystem, range, version));
    }
    let holds = |range: &str| admits(ecosystem, range, version) == Some(true);
    // A list of alternatives says which lines are supported, and so gains one.
    if let Some((_, last)) = range.rsplit_once("||") {
        let gap = if last.starts_with(' ') { " " } else { "" };
        return format!(
            "{range}{gap}||{gap}{}",
            restyle(ecosystem, last.trim(), version)
        );
    }
    let restyled = clause().replace_all(range, |found: &Captures| {
        let (operator, gap, bound) = (&found["operator"], &found["gap"], &found["bound"]);
        let (operator, like) = match operator {
            _ if holds(&found[0]) => return found[0].to_owned(),
            "<" => (operator, bound_above(bound, version)),
            ">" => (">=", version.to_owned()),
            _ => (operator, shaped_like(bound, version)),
        };
        let short = format!("{operator}{gap}{like}");
        if holds(&short) {
            short
        } else {
            format!("{operator}{gap}{version}")
        }
    });
    match ecosystem {
        _ if holds(&restyled) => restyled.into_owned(),
        Ecosystem::Pypi => format!("=={version}"),
        _ => version.to_owned(),
    }
}

/// As many parts of `version` as `model` has, with its wildcards kept.
fn shaped_like(model: &str, version: &str) -> String {
    let mut parts = version.split('.');
    let shaped = model.split('.').map(|old| match (old, parts.next()) {
        ("x" | "X" | "*", _) => old,
        (_, new) => new.unwrap_or("0"),
    });
    shaped.collect::<Vec<_>>().join(".")
}

/// The next bound above `version` that is as round as `bound` was.
fn bound_above(bound: &str, version: &str) -> String {
    let numbers = |text: &str| {
        let parts = text.split('.').map_while(|it| it.parse::<u64>().ok());
        parts.collect::<Vec<_>>()
    };
    let last = numbers(bound).iter().rposition(|&it| it != 0).unwrap_or(0);
    let mut next = numbers(version);
    next.resize(last + 1, 0);
    next[last] = next[last].saturating_add(1);
    let next: Vec<_> = next.iter().map(u64::to_string).collect();
    shaped_like(bound, &next.join("."))
}

/// `range`, which has no spaces, with those that `model` has around its operators and commas.
pub(super) fn spaced_like(model: &str, range: &str) -> String {
    let gap = clause().captures(model).map(|it| it["gap"].to_owned());
    let spaced = clause().replace_all(
        range,
        format!("${{operator}}{}${{bound}}", gap.unwrap_or_default()),
    );
    spaced.replace(',', if model.contains(", ") { ", " } else { "," })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_keeps_its_style() {
        use Ecosystem::{Cargo, Npm, Pypi};
        for (ecosystem, range, version, expected) in [
            (Npm, "^1.2.3", "2.1.0", "^2.1.0"),
            (Npm, "~1.2", "1.4.7", "~1.4"),
            (Npm, "1.2.3", "2.0.0-rc.1", "2.0.0-rc.1"),
            (Npm, "1.x", "3.1.0", "3.x"),
            (Npm, ">=1.0.0 <2.0.0", "2.4.1", ">=1.0.0 <3.0.0"),
            (Npm, "^1 || ^2", "3.0.1", "^1 || ^2 || ^3"),
            (Npm, "npm:real@^1.0.0", "2.0.0", "npm:real@^2.0.0"),
            (Npm, "^2.0.0", "1.5.0", "^1.5.0"),
            (Pypi, "==2.25", "2.31.4", "==2.31.4"),
            (Pypi, "~=1.4", "2.2.1", "~=2.2"),
            (Pypi, "==1.*", "2.2.1", "==2.*"),
            (Pypi, ">=0.3,<0.4", "0.7.2", ">=0.3,<0.8"),
            (Pypi, "^1.10", "2.4.0", "^2.4"),
            (Pypi, "!=2.0", "2.0", "==2.0"),
            (Cargo, "0.8", "0.9.2", "0.9"),
            (Cargo, "=1.0.0", "1.0.4", "=1.0.4"),
        ] {
            assert_eq!(restyle(ecosystem, range, version), expected, "{range}");
        }
    }
}
