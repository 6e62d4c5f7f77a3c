//! A path that knows where it leads, for front ends that follow the types of values.

use std::collections::HashMap;

use crate::difference::address;
use crate::{Found, Kind, Lookup, Path, Step, Update};

/// Longer chains of calls are not followed, since each use holds its whole path.
const MAX_STEPS: usize = 256;

#[derive(Clone)]
pub(crate) struct Trail<'a> {
    pub path: Path,
    pub was: Found<'a>,
    pub is: Lookup<'a>,
}

impl<'a> Trail<'a> {
    /// `None` when the old release has no such thing.
    pub(crate) fn at(update: &Update<'a>, path: Path) -> Option<Self> {
        let (was, is) = (update.old.lookup(&path).found()?, update.new.lookup(&path));
        Some(Self { path, was, is })
    }

    pub(crate) fn then(&self, update: &Update<'a>, step: Step) -> Option<Self> {
        if self.path.steps.len() >= MAX_STEPS {
            return None;
        }
        let was = update.old.step(self.was, &step).found()?;
        let is = match self.is {
            Lookup::Found(is) => update.new.step(is, &step),
            lost => lost,
        };
        let path = self.path.clone().then(step);
        Some(Self { path, was, is })
    }

    pub(crate) fn member(&self, update: &Update<'a>, name: &str) -> Option<Self> {
        self.then(update, Step::Member(name.to_owned()))
    }

    /// A value of this type. A value stays what it is.
    pub(crate) fn instance(&self, update: &Update<'a>) -> Option<Self> {
        if self.was.instance {
            return Some(self.clone());
        }
        self.then(update, Step::Instance)
    }

    /// The new release has the name and gets it from another package, so its members are that
    /// package's to keep, and the compiler's to check.
    pub(crate) fn is_delegated(&self) -> bool {
        let is = self.is.found();
        is.is_some_and(|it| it.symbol.kind == Kind::Unknown)
    }

    /// The new release has this, and does not list `member` in it.
    pub(crate) fn lacks(&self, update: &Update<'a>, member: &str) -> bool {
        let is = self.is.found();
        is.is_some_and(|is| update.new.member(is, member).found().is_none())
    }

    /// The type of the result of calling it in the old release, as text.
    pub(crate) fn result(&self) -> Option<&'a str> {
        self.was.symbol.signatures.first()?.result.as_deref()
    }
}

/// The shortest public name of each type, so that `Version::parse(text)?.major` is reported as
/// `Version.major`.
pub(crate) struct TypeNames<'a>(HashMap<usize, Trail<'a>>);

impl<'a> TypeNames<'a> {
    pub(crate) fn new(update: &Update<'a>) -> Self {
        let mut names = HashMap::new();
        for (path, was) in update.old.public_paths() {
            if was.symbol.kind == Kind::Type && !was.instance {
                let is = update.new.lookup(&path);
                names
                    .entry(address(was.symbol))
                    .or_insert(Trail { path, was, is });
            }
        }
        Self(names)
    }

    /// A value under its type's name, where that name leads to the same in both releases and has
    /// not changed itself: the project does not write it, so it must bring no finding of its own.
    pub(crate) fn shorten(&self, update: &Update<'a>, value: Trail<'a>) -> Trail<'a> {
        let is_same = |name: &&Trail<'a>| match (name.is.found(), value.is.found()) {
            (Some(named), Some(is)) => {
                let marks = |it: Found<'a>| {
                    [it.named, it.symbol].map(|it| (&it.features, it.deprecated.is_some()))
                };
                std::ptr::eq(named.symbol, is.symbol) && marks(named) == marks(name.was)
            }
            _ => false,
        };
        let name = self.0.get(&address(value.was.symbol));
        let name = name.filter(|_| value.was.instance).filter(is_same);
        name.and_then(|it| it.instance(update)).unwrap_or(value)
    }
}
