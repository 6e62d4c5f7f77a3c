//! Whether one range of a record holds a version.

use bumpgate_core::Ecosystem;
use bumpgate_lockfiles::version::Version;

use crate::record::{Edge, Range};

/// A range with its bounds parsed.
pub(super) struct Bounds {
    events: Vec<Event>,
    /// When there are any, the range applies only below one of them.
    limits: Vec<Bound>,
}

struct Event {
    edge: Edge,
    at: Bound,
}

#[derive(PartialEq, PartialOrd)]
enum Bound {
    /// `introduced: "0"`, which is below the pre-releases of 0 too.
    Bottom,
    At(Version),
    Top,
}

impl Bounds {
    /// `None` when a bound is not a version.
    pub(super) fn parse(order: Ecosystem, range: &Range) -> Option<Self> {
        let (mut events, mut limits) = (Vec::new(), Vec::new());
        for &(edge, ref text) in &range.events {
            let (edge, at) = match (edge, Version::parse(order, text)) {
                (Edge::Introduced, _) if text == "0" => (edge, Bound::Bottom),
                (Edge::Limit, _) if text.contains('*') => (edge, Bound::Top),
                (_, Some(version)) => (edge, Bound::At(version)),
                // The fix may come after the plain release, so that one still counts.
                (Edge::Fixed, None) => (Edge::LastAffected, release_of(order, text)?),
                (_, None) => (edge, release_of(order, text)?),
            };
            match edge {
                Edge::Limit => limits.push(at),
                _ => events.push(Event { edge, at }),
            }
        }
        Some(Self { events, limits })
    }

    /// The highest event that the version has passed decides, so the events need no sorting.
    pub(super) fn hold(&self, version: &Version) -> bool {
        let version = Bound::At(version.clone());
        if !self.limits.is_empty() && !self.limits.iter().any(|limit| version < *limit) {
            return false;
        }
        let is_passed = |event: &&Event| match event.edge {
            Edge::LastAffected => event.at < version,
            _ => event.at <= version,
        };
        let mut passed: Vec<_> = self.events.iter().filter(is_passed).collect();
        while let Some(highest) = passed.iter().copied().reduce(higher) {
            let ties = passed.extract_if(.., |event| event.at == highest.at);
            // An opening and a closing at one version cancel out: the stretch between them is
            // empty, or one stretch goes on where another ends.
            let step = |event: &Event| {
                if event.edge == Edge::Introduced {
                    1
                } else {
                    -1
                }
            };
            let balance: i64 = ties.map(step).sum();
            if balance != 0 {
                return balance > 0;
            }
        }
        false
    }
}

/// The release in a bound such as `2.6.0-NA`, which records copy from other databases.
fn release_of(order: Ecosystem, text: &str) -> Option<Bound> {
    let (release, _) = text.split_once('-').filter(|it| it.0.contains('.'))?;
    Version::parse(order, release).map(Bound::At)
}

fn higher<'a>(left: &'a Event, right: &'a Event) -> &'a Event {
    if right.at > left.at { right } else { left }
}

impl Range {
    pub(super) fn bounds(&self, wanted: Edge) -> impl Iterator<Item = &str> {
        let events = self.events.iter().filter(move |(edge, _)| *edge == wanted);
        events.map(|(_, text)| text.as_str())
    }

    /// Whether nothing ends it.
    pub(super) fn is_open(&self) -> bool {
        (self.events.iter()).all(|(edge, _)| *edge == Edge::Introduced)
    }

    pub(super) fn holds_every_version(&self) -> bool {
        let is_lowest = |text| matches!(text, "0" | "0.0.0" | "0.0.0-0");
        self.is_open() && self.bounds(Edge::Introduced).any(is_lowest)
    }
}
