//! The order of Maven 3's `ComparableVersion`.

use std::cmp::Ordering;

use super::by_position;

/// Maven nests a list at each hyphen. A nested list is always last in its parent, so a flat
/// sequence with a mark where each list opens orders the same way.
#[derive(Clone, Debug)]
pub(super) struct Maven(Vec<Item>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Word(Qualifier),
    Open,
    Number(u128),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Qualifier {
    Alpha,
    Beta,
    Milestone,
    Candidate,
    Snapshot,
    Release,
    ServicePack,
    Other(Box<str>),
}

impl Qualifier {
    fn new(word: &str, before_digit: bool) -> Self {
        match (word, before_digit) {
            ("alpha", _) | ("a", true) => Self::Alpha,
            ("beta", _) | ("b", true) => Self::Beta,
            ("milestone", _) | ("m", true) => Self::Milestone,
            ("rc" | "cr", _) => Self::Candidate,
            ("snapshot", _) => Self::Snapshot,
            ("ga" | "final" | "release", _) => Self::Release,
            ("sp", _) => Self::ServicePack,
            _ => Self::Other(word.into()),
        }
    }
}

impl Item {
    fn against_nothing(&self) -> Ordering {
        match self {
            Self::Word(qualifier) => qualifier.cmp(&Qualifier::Release),
            Self::Open => Ordering::Equal,
            Self::Number(number) => number.cmp(&0),
        }
    }
}

impl Maven {
    pub(super) fn parse(text: &str) -> Option<Self> {
        // Maven orders any text, but ranges, properties and `LATEST` name no single release.
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_+~".contains(&byte);
        let numbered = text.bytes().any(|byte| byte.is_ascii_digit());
        if !numbered || !text.bytes().all(plain) || text.ends_with('+') {
            return None;
        }
        let text = text.to_ascii_lowercase();
        let mut version = Self(Vec::new());
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let digits = rest.starts_with(|c: char| c.is_ascii_digit());
            let end = rest.find(|c: char| c == '.' || c == '-' || c.is_ascii_digit() != digits);
            let (token, after) = rest.split_at(end.unwrap_or(rest.len()));
            let before_digit = after.starts_with(|c: char| c.is_ascii_digit());
            if token.is_empty() {
                version.0.push(Item::Number(0));
            } else if digits {
                version.0.push(Item::Number(token.parse().ok()?));
            } else {
                // `1.foo` and `1.foo2` read as `1-foo` and `1-foo2`.
                let list_is_empty = matches!(version.0.last(), None | Some(Item::Open));
                if (before_digit || after.is_empty()) && !list_is_empty {
                    version.open();
                }
                let qualifier = Qualifier::new(token, before_digit);
                version.0.push(Item::Word(qualifier));
            }
            if !after.is_empty() && !after.starts_with('.') {
                version.open();
            }
            rest = after.strip_prefix(['.', '-']).unwrap_or(after);
        }
        while (version.0.pop_if(|item| item.against_nothing().is_eq())).is_some() {}
        Some(version)
    }

    /// Ends a list, without its trailing zeros and release words, and opens the next.
    fn open(&mut self) {
        let is_padding = |item: &mut Item| *item != Item::Open && item.against_nothing().is_eq();
        while self.0.pop_if(is_padding).is_some() {}
        self.0.push(Item::Open);
    }

    pub(super) fn order(&self, other: &Self) -> Ordering {
        by_position(&self.0, &other.0, |left, right| match (left, right) {
            (Some(left), Some(right)) => left.cmp(right),
            (Some(left), None) => left.against_nothing(),
            (None, Some(right)) => right.against_nothing().reverse(),
            (None, None) => Ordering::Equal,
        })
    }
}
