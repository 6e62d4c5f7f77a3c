//! Two surfaces compared with no project in mind.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{
    Change, Found, Kind, Lookup, Parameter, Passing, Path, Surface, Symbol, Update, Visibility,
};

/// Each public symbol that was removed, became a stub, was deprecated, or changed its parameters.
pub fn difference(old: &Surface, new: &Surface) -> Vec<(Path, Change)> {
    let mut changes = Vec::new();
    let modules = public_modules(old).map(|(path, before)| (new.lookup(&path), path, before));
    let mut queue: VecDeque<_> = modules.collect();
    let mut seen = HashSet::new();
    while let Some((after, path, before)) = queue.pop_front() {
        let Lookup::Found(after) = after else {
            changes.push((path, removal(after)));
            continue;
        };
        if !seen.insert((address(before.symbol), address(after.symbol))) {
            continue;
        }
        changes.extend(redeclared(before, after).map(|change| (path.clone(), change)));
        for (name, member) in members(old, before) {
            queue.push_back((new.member(after, name), path.clone().member(name), member));
        }
    }
    changes
}

impl Update<'_> {
    /// Something public that the update takes away: a member of `parent`, or else anything at all.
    pub fn loss(&self, parent: Option<&Path>) -> Option<String> {
        if parent.is_some() && self.language.compiler_finds_unlisted_names() {
            return None;
        }
        let Self { old, new, .. } = *self;
        let sides =
            parent.and_then(|it| Some((it, old.lookup(it).found()?, new.lookup(it).found()?)));
        let lost = if let Some((parent, before, after)) = sides {
            let mut names = old.member_names(before).into_iter();
            let is_lost = |name: &&str| {
                new.member(after, name).found().is_none_or(|it| {
                    old.member(before, name)
                        .found()
                        .is_some_and(|was| newly_throws(was, it).is_some())
                })
            };
            parent.clone().member(names.find(is_lost)?)
        } else {
            let is_loss =
                |it: &Change| matches!(it, Change::Removed { doubt: None } | Change::Throws { .. });
            difference(old, new)
                .into_iter()
                .find(|(_, it)| is_loss(it))?
                .0
        };
        Some(self.language.spell(&lost))
    }
}

pub(crate) fn removal(lookup: Lookup<'_>) -> Change {
    let doubt = match lookup {
        Lookup::Unknown(reason) => Some(reason.to_owned()),
        Lookup::Found(_) | Lookup::Missing => None,
    };
    Change::Removed { doubt }
}

pub(crate) fn newly_throws(old: Found<'_>, new: Found<'_>) -> Option<Change> {
    let message = new.either(|it| it.throws.clone())?;
    let is_new = old.either(|it| it.throws.as_ref()).is_none();
    is_new.then_some(Change::Throws { message })
}

pub(crate) fn newly_deprecated(old: Found<'_>, new: Found<'_>) -> Option<Change> {
    let note = new.either(|it| it.deprecated.clone())?;
    let is_new = old.either(|it| it.deprecated.as_ref()).is_none();
    is_new.then_some(Change::Deprecated {
        parameter: None,
        note,
    })
}

fn redeclared<'s>(old: Found<'s>, new: Found<'s>) -> impl Iterator<Item = Change> {
    let parameters = match (&old.symbol.signatures[..], &new.symbol.signatures[..]) {
        ([old], [new]) if old != new => parameter_changes(&old.parameters, &new.parameters),
        _ => Vec::new(),
    };
    let marks = newly_throws(old, new)
        .into_iter()
        .chain(newly_deprecated(old, new));
    marks.chain(parameters)
}

fn parameter_changes(old: &[Parameter], new: &[Parameter]) -> Vec<Change> {
    let takes_any = new.iter().any(|it| it.passing == Passing::OtherKeywords);
    let removed = old.iter().filter(|before| {
        let by_name = matches!(before.passing, Passing::Keyword | Passing::Either);
        by_name && !takes_any && new.iter().all(|it| it.name != before.name)
    });
    let removed = removed.map(|it| Change::KeywordRemoved {
        keyword: it.name.clone(),
    });
    let changed = new.iter().enumerate().filter_map(|(index, after)| {
        let before = match after.passing {
            Passing::OtherKeywords | Passing::OtherPositions => return None,
            Passing::Position | Passing::Receiver => old.get(index),
            Passing::Keyword | Passing::Either => old.iter().find(|it| it.name == after.name),
        };
        let parameter = after.name.clone();
        let old_default = before.and_then(|it| it.default.clone());
        if !after.optional && before.is_none_or(|it| it.optional) {
            return Some(Change::NeedsArgument {
                parameter,
                old_default,
            });
        }
        let (old, new) = (old_default?, after.default.clone()?);
        (old != new).then_some(Change::Default {
            parameter,
            old,
            new,
        })
    });
    removed.chain(changed).collect()
}

pub(crate) fn address(symbol: &Symbol) -> usize {
    std::ptr::from_ref(symbol).addr()
}

fn public_modules(surface: &Surface) -> impl Iterator<Item = (Path, Found<'_>)> {
    let public = (surface.modules.iter()).filter(|(_, it)| it.visibility == Visibility::Public);
    public.filter_map(|(name, _)| {
        let path = Path::module(name);
        surface.lookup(&path).found().map(|found| (path, found))
    })
}

fn members<'s>(surface: &'s Surface, of: Found<'s>) -> impl Iterator<Item = (&'s str, Found<'s>)> {
    let names = surface.member_names(of).into_iter();
    names.filter_map(move |name| Some((name, surface.member(of, name).found()?)))
}

impl Surface {
    /// Each public module and each of their members, shortest paths first. Types are not entered.
    pub fn public_paths(&self) -> Vec<(Path, Found<'_>)> {
        let mut all: Vec<_> = public_modules(self).collect();
        let mut entered = HashSet::new();
        let mut next = 0;
        while let Some((path, found)) = all.get(next).cloned() {
            if found.symbol.kind == Kind::Module && entered.insert(address(found.symbol)) {
                all.extend(members(self, found).map(|(name, it)| (path.clone().member(name), it)));
            }
            next += 1;
        }
        all
    }
}

/// The paths that the new release has and the old one did not: where things may have moved to.
pub(crate) struct Arrivals<'s> {
    by_name: HashMap<(String, String), (Path, Found<'s>)>,
    by_body: HashMap<(String, u64), (Path, Found<'s>)>,
}

impl<'s> Arrivals<'s> {
    pub(crate) fn new(old: &Surface, new: &'s Surface) -> Self {
        let (mut by_name, mut by_body) = (HashMap::new(), HashMap::new());
        for (path, found) in new.public_paths() {
            if old.lookup(&path).found().is_some() || found.symbol.throws.is_some() {
                continue;
            }
            let face = path.face().to_owned();
            if let Some(body) = found.symbol.fingerprint {
                by_body
                    .entry((face.clone(), body))
                    .or_insert_with(|| (path.clone(), found));
            }
            by_name
                .entry((face, last_name(&path).to_owned()))
                .or_insert((path, found));
        }
        Self { by_name, by_body }
    }

    /// The new home of what was at `path`.
    pub(crate) fn of(&self, path: &Path, was: Found<'_>) -> Option<&(Path, Found<'s>)> {
        let (face, name) = (path.face().to_owned(), last_name(path));
        // Every module may have a default export, so that name identifies nothing.
        let same_name = self
            .by_name
            .get(&(face.clone(), name.to_owned()))
            .filter(|_| name != "default");
        let same_name = same_name.filter(|(_, it)| it.symbol.kind == was.symbol.kind);
        same_name.or_else(|| self.by_body.get(&(face, was.symbol.fingerprint?)))
    }
}

/// The last member, or else the last part of the module's name.
pub(crate) fn last_name(path: &Path) -> &str {
    let of_module = || {
        path.specifier()
            .rsplit(['/', '.'])
            .next()
            .unwrap_or_default()
    };
    path.members().next_back().unwrap_or_else(of_module)
}
