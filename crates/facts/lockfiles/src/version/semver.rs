//! SemVer 2.0 precedence, read as loosely as old releases and advisories write it.

use std::cmp::Ordering;

use super::{padded, split_numbers, without_build};

#[derive(Clone, Debug)]
pub(super) struct Semver {
    release: [u64; 3],
    /// Empty for a release.
    pre: Box<str>,
}

impl Semver {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = without_build(text.strip_prefix('v').unwrap_or(text));
        let (numbers, rest) = split_numbers(text);
        let pre = rest.strip_prefix('-').unwrap_or(rest);
        let valid = |part: &str| {
            !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
        };
        if !rest.is_empty() && !pre.split('.').all(valid) {
            return None;
        }
        // Without a hyphen only `1.0.0beta` and `1.21rc2` are versions; `1a2b3c4` is a commit.
        if !rest.is_empty() && !rest.starts_with('-') && !numbers.contains('.') {
            return None;
        }
        Some(Self {
            release: padded(numbers)?,
            pre: pre.into(),
        })
    }

    /// A module's version, or Go's own: `go1.21rc2` is what advisories call `1.21.0-rc.2`.
    pub(super) fn parse_go(text: &str) -> Option<Self> {
        let mut version = Self::parse(text.strip_prefix("go").unwrap_or(text))?;
        let number = version.pre.find(|c: char| c.is_ascii_digit());
        if let Some(number) = number.filter(|_| !text.contains('-')) {
            let (stage, number) = version.pre.split_at(number);
            version.pre = format!("{stage}.{number}").into();
        }
        Some(version)
    }

    pub(super) fn order(&self, other: &Self) -> Ordering {
        self.release
            .cmp(&other.release)
            .then_with(|| self.pre.is_empty().cmp(&other.pre.is_empty()))
            .then_with(|| identifiers(&self.pre).cmp(identifiers(&other.pre)))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identifier<'a> {
    /// Digits of any length: the longer is the larger.
    Number(usize, &'a str),
    Text(&'a str),
}

fn identifiers(pre: &str) -> impl Iterator<Item = Identifier<'_>> {
    pre.split('.').map(|part| {
        if part.bytes().all(|byte| byte.is_ascii_digit()) {
            let digits = part.trim_start_matches('0');
            Identifier::Number(digits.len(), digits)
        } else {
            Identifier::Text(part)
        }
    })
}
