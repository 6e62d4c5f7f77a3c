//! Whether a version satisfies what a manifest asks for.

use std::cmp::Ordering;

use bumpgate_core::Ecosystem;
use pep440_rs::VersionSpecifiers;

use crate::version::compare;

/// `None` when that cannot be told, as for a tag, a URL or an ecosystem with no range syntax.
pub fn admits(ecosystem: Ecosystem, range: &str, version: &str) -> Option<bool> {
    let range = range.trim();
    if matches!(range, "" | "*") {
        return Some(true);
    }
    match ecosystem {
        Ecosystem::Npm => npm_admits(range, version),
        // Helm's ranges are npm's, with commas and `!=` added and pre-releases treated otherwise.
        Ecosystem::Helm if !range.contains([',', '!', '-']) => npm_admits(range, version),
        Ecosystem::Cargo => {
            let range = semver::VersionReq::parse(range).ok()?;
            Some(range.matches(&version.parse().ok()?))
        }
        Ecosystem::Pypi => match range.parse::<VersionSpecifiers>() {
            Ok(specifiers) => Some(specifiers.contains(&version.parse().ok()?)),
            Err(_) => constraint_admits(ecosystem, range, version),
        },
        Ecosystem::Composer => constraint_admits(ecosystem, range, version),
        _ => None,
    }
}

/// Whether two versions agree up to their first number that is not zero, as `^` demands.
pub fn same_line(left: &str, right: &str) -> bool {
    let line = |version| {
        let mut numbers = numbers(version);
        numbers.truncate(caret_width(&numbers));
        numbers
    };
    let left = line(left);
    !left.is_empty() && left == line(right)
}

/// The package and range of `npm:name@range`.
pub fn npm_alias(range: &str) -> Option<(&str, &str)> {
    let target = range.strip_prefix("npm:")?;
    match target.rsplit_once('@') {
        Some((name, range)) if !name.is_empty() => Some((name, range)),
        // Yarn also writes `npm:^1.2`, which is no alias.
        _ => target
            .starts_with(|c: char| c == '@' || c.is_alphabetic())
            .then_some((target, "")),
    }
}

fn npm_admits(range: &str, version: &str) -> Option<bool> {
    if let Some((_, range)) = npm_alias(range) {
        return admits(Ecosystem::Npm, range, version);
    }
    if range.contains([':', '/', '#']) {
        return None;
    }
    let range = nodejs_semver::Range::parse(range).ok()?;
    Some(range.satisfies(&nodejs_semver::Version::parse(version).ok()?))
}

/// The constraints of Poetry and Composer, which differ only in what `~` allows.
fn constraint_admits(ecosystem: Ecosystem, range: &str, version: &str) -> Option<bool> {
    let mut admitted = false;
    for alternative in range.split('|').filter(|it| !it.trim().is_empty()) {
        let mut rest = alternative.trim();
        let mut holds = true;
        while !rest.is_empty() {
            let operand = rest.trim_start_matches(['<', '>', '=', '!', '^', '~', ' ']);
            let operator = rest[..rest.len() - operand.len()].trim();
            let (bound, after) = operand.split_once([',', ' ']).unwrap_or((operand, ""));
            holds &= comparator_admits(ecosystem, operator, bound, version)?;
            rest = after.trim_start_matches([',', ' ']);
        }
        admitted |= holds;
    }
    Some(admitted)
}

fn comparator_admits(
    ecosystem: Ecosystem,
    operator: &str,
    bound: &str,
    version: &str,
) -> Option<bool> {
    let (wanted, actual) = (numbers(bound), numbers(version));
    if wanted.is_empty() || actual.is_empty() || bound.contains(['@', '-', 'x']) {
        return None;
    }
    let shares = |width: usize| {
        let mut prefix = wanted.iter().take(width).enumerate();
        prefix.all(|(at, number)| actual.get(at).unwrap_or(&0) == number)
    };
    if bound.ends_with(".*") {
        return match operator {
            "" | "=" | "==" => Some(shares(wanted.len())),
            "!=" => Some(!shares(wanted.len())),
            _ => None,
        };
    }
    let order = compare(ecosystem, version, bound)?;
    Some(match operator {
        "" | "=" | "==" => order == Ordering::Equal || version.starts_with(&format!("{bound}+")),
        "!=" => order.is_ne(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "^" => order.is_ge() && shares(caret_width(&wanted)),
        "~" if ecosystem == Ecosystem::Pypi => order.is_ge() && shares(2),
        "~" | "~=" => order.is_ge() && shares(1.max(wanted.len() - 1)),
        _ => return None,
    })
}

/// The dotted numbers that a version starts with.
fn numbers(version: &str) -> Vec<u64> {
    let version = version.trim_start_matches('v');
    let end = version.find(|c: char| c != '.' && !c.is_ascii_digit());
    let parts = version[..end.unwrap_or(version.len())].split('.');
    parts.map_while(|part| part.parse().ok()).collect()
}

fn caret_width(numbers: &[u64]) -> usize {
    let first = numbers.iter().position(|&number| number != 0);
    first.map_or(numbers.len(), |at| at + 1)
}
