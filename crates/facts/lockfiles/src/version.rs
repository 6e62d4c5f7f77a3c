//! Each ecosystem's own version order.

mod composer;
mod gem;
mod maven;
#[cfg(test)]
mod properties;
mod semver;
mod tag;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use bumpgate_core::Ecosystem;

/// Real versions stay under a hundred bytes.
const MAX_BYTES: usize = 256;

/// `None` when either side is not a version of this ecosystem, or the two have no order.
pub fn compare(ecosystem: Ecosystem, left: &str, right: &str) -> Option<Ordering> {
    Version::parse(ecosystem, left)?.partial_cmp(&Version::parse(ecosystem, right)?)
}

/// A version parsed once, for repeated comparison.
///
/// The order is partial: `1.2-alpine` is neither above nor below `1.2-slim`, and versions of
/// different schemes never compare. Maven's own order is not even transitive, so pick a minimum
/// or a maximum instead of sorting.
#[derive(Clone, Debug)]
pub struct Version(Scheme);

#[derive(Clone, Debug)]
enum Scheme {
    Semver(semver::Semver),
    Python(pep440_rs::Version),
    Maven(maven::Maven),
    Gem(gem::Gem),
    Composer(composer::Composer),
    Tag(tag::Tag),
}

impl Version {
    /// `None` for a range, a branch, a commit, or anything else that has no place in the order.
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Option<Self> {
        let text = text.trim();
        if text.len() > MAX_BYTES {
            return None;
        }
        Some(Self(match ecosystem {
            Ecosystem::Npm | Ecosystem::Cargo | Ecosystem::Helm => {
                Scheme::Semver(semver::Semver::parse(text)?)
            }
            Ecosystem::Golang => Scheme::Semver(semver::Semver::parse_go(text)?),
            Ecosystem::Pypi => Scheme::Python(text.parse().ok()?),
            Ecosystem::Maven => Scheme::Maven(maven::Maven::parse(text)?),
            Ecosystem::Gem => Scheme::Gem(gem::Gem::parse(text)?),
            Ecosystem::Composer => Scheme::Composer(composer::Composer::parse(text)?),
            Ecosystem::Github | Ecosystem::Oci | Ecosystem::Nix | Ecosystem::Toolchain => {
                Scheme::Tag(tag::Tag::parse(text)?)
            }
        }))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (&self.0, &other.0) {
            (Scheme::Semver(left), Scheme::Semver(right)) => Some(left.order(right)),
            (Scheme::Python(left), Scheme::Python(right)) => Some(left.cmp(right)),
            (Scheme::Maven(left), Scheme::Maven(right)) => Some(left.order(right)),
            (Scheme::Gem(left), Scheme::Gem(right)) => Some(left.order(right)),
            (Scheme::Composer(left), Scheme::Composer(right)) => Some(left.cmp(right)),
            (Scheme::Tag(left), Scheme::Tag(right)) => left.order(right),
            _ => None,
        }
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

/// Whether a Go version names a commit, as `v0.0.0-20250301120000-0123456789ab` does.
pub fn is_go_pseudo_version(version: &str) -> bool {
    let mut parts = without_build(version).rsplit(['-', '.']);
    let mut next_is = |length, class: fn(&u8) -> bool| {
        let part = parts.next().unwrap_or_default().as_bytes();
        part.len() == length && part.iter().all(class)
    };
    next_is(12, u8::is_ascii_hexdigit) && next_is(14, u8::is_ascii_digit)
}

fn without_build(version: &str) -> &str {
    version.split_once('+').map_or(version, |(head, _)| head)
}

/// Splits `1.2.3-rc1` into `1.2.3` and `-rc1`.
fn split_numbers(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    let numbers = text[..end.unwrap_or(text.len())].trim_end_matches('.');
    text.split_at(numbers.len())
}

/// Up to `N` dotted numbers, padded with zeros.
fn padded<const N: usize>(numbers: &str) -> Option<[u64; N]> {
    let mut padded = [0; N];
    for (index, number) in numbers.split('.').enumerate() {
        *padded.get_mut(index)? = number.parse().ok()?;
    }
    Some(padded)
}

/// A run of letters or of digits. Words sort below numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Run {
    Word(Box<str>),
    Number(u128),
}

/// The runs of a text, without its punctuation. `None` when a number overflows.
fn runs(text: &str) -> Option<Vec<Run>> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let chunks = text.as_bytes().chunk_by(|a, b| class(a) == class(b));
    chunks
        .filter(|chunk| chunk[0].is_ascii_alphanumeric())
        .map(|chunk| {
            let run = str::from_utf8(chunk).ok()?;
            if chunk[0].is_ascii_digit() {
                run.parse().ok().map(Run::Number)
            } else {
                Some(Run::Word(run.into()))
            }
        })
        .collect()
}

/// Compares position by position, where the shorter side gives `None`.
fn by_position<T>(
    left: &[T],
    right: &[T],
    compare: impl Fn(Option<&T>, Option<&T>) -> Ordering,
) -> Ordering {
    (0..left.len().max(right.len()))
        .map(|index| compare(left.get(index), right.get(index)))
        .find(|ordering| ordering.is_ne())
        .unwrap_or(Ordering::Equal)
}
