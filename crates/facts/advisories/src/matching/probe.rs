//! What a package's pin lets one say about a record.

use std::borrow::Cow;
use std::fmt;

use bumpgate_core::Ecosystem;
use bumpgate_lockfiles::version::{Version, is_go_pseudo_version};
use bumpgate_lockfiles::{Package, Pin};

use super::range::Bounds;
use crate::record::{Affected, Edge, Range, Record};

/// Go files its standard library's advisories under this name.
pub(super) const GO_STANDARD_LIBRARY: &str = "stdlib";

/// Why a match is uncertain, from the nearest to certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    PseudoVersion,
    BeyondLastKnown,
    UnreadableRange,
    ClaimedVersion,
    MinimumOnly,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PseudoVersion => "a pseudo-version names a commit, which may hold the fix",
            Self::BeyondLastKnown => "it is newer than the last version known to be affected",
            Self::UnreadableRange => "a bound of the advisory's range is not a version",
            Self::ClaimedVersion => "only a comment says which release the commit is",
            Self::MinimumOnly => "the `go` line is only a minimum",
        })
    }
}

/// The least is the strongest claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Affected(Option<Doubt>),
    /// It depends on a version that is not known.
    Undecided,
    Unaffected,
}

pub(super) struct Probe<'a> {
    ecosystem: Ecosystem,
    /// The version, if the pin is one.
    text: Option<Cow<'a, str>>,
    version: Option<Version>,
    doubt: Option<Doubt>,
}

impl<'a> Probe<'a> {
    pub(super) fn of(package: &'a Package) -> Self {
        let ecosystem = package.id.ecosystem;
        let is_go =
            ecosystem == Ecosystem::Golang && package.id.name.as_str() == GO_STANDARD_LIBRARY;
        match &package.pin {
            Pin::Version(tag) if ecosystem == Ecosystem::Github => {
                Self::at(ecosystem, newest_of_series(tag))
            }
            // `2.0.0+cpu` is a build of 2.0.0, though it sorts above it.
            Pin::Version(version) if ecosystem == Ecosystem::Pypi => {
                Self::at(ecosystem, version.split('+').next().unwrap_or(version))
            }
            Pin::Version(version) => Self::at(ecosystem, version.as_str()),
            Pin::Revision(_) if let Some(claimed) = &package.claimed_version => Self {
                doubt: Some(Doubt::ClaimedVersion),
                ..Self::at(ecosystem, claimed.as_str())
            },
            Pin::Range(minimum) if is_go => Self {
                doubt: Some(Doubt::MinimumOnly),
                ..Self::at(ecosystem, minimum.trim_start_matches(['>', '=', ' ']))
            },
            Pin::Range(_) | Pin::Revision(_) | Pin::Unknown => Self {
                ecosystem,
                text: None,
                version: None,
                doubt: None,
            },
        }
    }

    pub(super) fn at(ecosystem: Ecosystem, text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        Self {
            ecosystem,
            version: Version::parse(ecosystem, &text),
            text: Some(text),
            doubt: None,
        }
    }

    pub(super) fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    pub(super) fn is_claimed(&self) -> bool {
        self.doubt == Some(Doubt::ClaimedVersion) && self.version.is_some()
    }

    pub(super) fn test(&self, record: &Record) -> Outcome {
        let outcomes = record.affected.iter().map(|it| self.test_entry(it));
        match outcomes.min().unwrap_or(Outcome::Unaffected) {
            Outcome::Affected(None)
                if record.affected.iter().any(is_everywhere) && self.is_claimed() =>
            {
                Outcome::Affected(None)
            }
            Outcome::Affected(doubt) => Outcome::Affected(doubt.max(self.doubt)),
            // A comment is a claim. It can point to an advisory, and cannot rule one out.
            Outcome::Unaffected if self.is_claimed() => Outcome::Undecided,
            other => other,
        }
    }

    fn test_entry(&self, affected: &Affected) -> Outcome {
        let is_this = |listed: &String| {
            self.text.as_deref() == Some(listed)
                || self.version.is_some() && Version::parse(self.ecosystem, listed) == self.version
        };
        if affected.versions.iter().any(is_this) {
            return Outcome::Affected(None);
        }
        let Some(version) = &self.version else {
            return if is_everywhere(affected) {
                Outcome::Affected(None)
            } else if affected.ranges.is_empty() && affected.versions.is_empty() {
                Outcome::Unaffected
            } else {
                Outcome::Undecided
            };
        };
        let outcomes = affected.ranges.iter().map(|range| match self.is_in(range) {
            Some(true) => Outcome::Affected(self.doubt_about(version, affected, range)),
            // Where the versions are listed, the list answers for a range that cannot be read.
            None if affected.versions.is_empty() => Outcome::Affected(Some(Doubt::UnreadableRange)),
            _ => Outcome::Unaffected,
        });
        outcomes.min().unwrap_or(Outcome::Unaffected)
    }

    /// `None` when the range cannot be read.
    fn is_in(&self, range: &Range) -> Option<bool> {
        let in_semver_order = || {
            let version = Version::parse(Ecosystem::Npm, self.text.as_deref()?)?;
            Some(Bounds::parse(Ecosystem::Npm, range)?.hold(&version))
        };
        let in_own_order = || Some(Bounds::parse(self.ecosystem, range)?.hold(self.version()?));
        let foreign = is_foreign(self.ecosystem, range).then(in_semver_order);
        foreign.flatten().or_else(in_own_order)
    }

    fn doubt_about(&self, version: &Version, affected: &Affected, range: &Range) -> Option<Doubt> {
        let parse = |text: &str| Version::parse(self.ecosystem, text);
        if range.is_open() {
            let note = affected.last_known.as_deref()?;
            let beyond = match note.strip_prefix("<=") {
                Some(last) => *version > parse(last)?,
                None => *version >= parse(note.strip_prefix('<')?)?,
            };
            return beyond.then_some(Doubt::BeyondLastKnown);
        }
        if self.ecosystem != Ecosystem::Golang || !is_go_pseudo_version(self.text.as_deref()?) {
            return None;
        }
        // Two pseudo-versions compare by date. Against a tag, order proves little.
        let ends = (range.bounds(Edge::Fixed)).chain(range.bounds(Edge::LastAffected));
        let (_, end) =
            lowest(ends.filter_map(|end| Some((parse(end).filter(|it| it >= version)?, end))))?;
        (!is_go_pseudo_version(end)).then_some(Doubt::PseudoVersion)
    }
}

fn is_everywhere(affected: &Affected) -> bool {
    affected.last_known.is_none() && affected.ranges.iter().any(Range::holds_every_version)
}

/// Whether a range asks for SemVer's order in an ecosystem that has another.
fn is_foreign(ecosystem: Ecosystem, range: &Range) -> bool {
    range.semver
        && !matches!(
            ecosystem,
            Ecosystem::Npm | Ecosystem::Cargo | Ecosystem::Golang
        )
}

pub(super) fn lowest<T>(items: impl Iterator<Item = (Version, T)>) -> Option<(Version, T)> {
    items.reduce(|left, right| if right.0 < left.0 { right } else { left })
}

/// An action's `v4` moves with each release of 4, so it stands for the last of them.
fn newest_of_series(tag: &str) -> Cow<'_, str> {
    let numbers = tag.trim_start_matches('v').split('.');
    if numbers.clone().count() < 3 && numbers.map(str::parse::<u32>).all(|it| it.is_ok()) {
        format!("{tag}.{}", u64::MAX).into()
    } else {
        tag.into()
    }
}

/// Exports list every release inside a range as well, which is most of their bulk.
pub(crate) fn drop_redundant_versions(ecosystem: Ecosystem, affected: &mut Affected) {
    if affected.versions.is_empty()
        || affected.last_known.is_some() && affected.ranges.iter().any(Range::is_open)
    {
        return;
    }
    let ranges = affected.ranges.iter();
    let parse = |range| Bounds::parse(ecosystem, range).filter(|_| !is_foreign(ecosystem, range));
    let Some(ranges) = ranges.map(parse).collect::<Option<Vec<_>>>() else {
        return;
    };
    affected.versions.retain(|text| {
        let version = Version::parse(ecosystem, text).filter(|_| !is_go_pseudo_version(text));
        !version.is_some_and(|version| ranges.iter().any(|range| range.hold(&version)))
    });
}
