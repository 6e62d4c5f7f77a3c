//! What must move so that a package can: itself, or the dependents whose ranges hold it back.

use std::cell::RefCell;
use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;

use bumpgate_check::{Offer, Shelf};
use bumpgate_core::{Ecosystem, Files, PackageId};
use bumpgate_lockfiles::range::{admits, same_line};
use bumpgate_lockfiles::version::compare;
use bumpgate_lockfiles::{Lockfile, Package, Pin};
use bumpgate_registries::Dependency;
use bumpgate_toolchains::relock::manifest;

use crate::survey::is_same;
use crate::{Kind, Move};

/// Dependents above dependents. Real chains that hold a package back are far shorter.
const MAX_HEIGHT: usize = 8;

/// How far a package that the project itself uses may move.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reach {
    SameMajor,
    AnyMajor,
}

/// The topmost packages to move, or why none will do.
type Lifted = Result<Vec<Move>, String>;
type Question = (PackageId, Pin, Vec<String>, Reach);

pub(crate) struct Lifter<'a> {
    files: &'a dyn Files,
    lockfile: &'a Lockfile,
    shelf: &'a Shelf<'a>,
    dependents: Vec<Vec<usize>>,
    answers: RefCell<HashMap<Question, Lifted>>,
}

/// Go keeps a major version in the module's name, so all that one name has is compatible.
pub(crate) fn is_compatible(package: &Package, version: &str) -> bool {
    package.id.ecosystem == Ecosystem::Golang || same_line(package.pin.as_str(), version)
}

pub(crate) fn is_above(package: &Package, version: &str) -> bool {
    compare(package.id.ecosystem, version, package.pin.as_str()) == Some(Ordering::Greater)
}

pub(crate) fn step(package: &Package, to: &str) -> Move {
    Move {
        package: package.id.clone(),
        from: Some(package.pin.as_str().to_owned()),
        to: to.to_owned(),
    }
}

/// npm has no yank, so a deprecated release gives way to a later one of its line that is not.
pub(crate) fn versions(offers: &[&Offer]) -> Vec<String> {
    let is_superseded = |(at, offer): &(usize, &&Offer)| {
        let mut later = offers[*at..].iter();
        offer.is_deprecated
            && later.any(|it| {
                !it.is_deprecated && !it.is_young && same_line(&it.version, &offer.version)
            })
    };
    let kept = offers.iter().enumerate().filter(|it| !is_superseded(it));
    kept.map(|it| it.1.version.clone()).collect()
}

impl<'a> Lifter<'a> {
    pub(crate) fn new(files: &'a dyn Files, lockfile: &'a Lockfile, shelf: &'a Shelf<'a>) -> Self {
        Self {
            files,
            lockfile,
            shelf,
            dependents: lockfile.dependents(),
            answers: RefCell::default(),
        }
    }

    /// For `package` to be at one of `wanted`, best first. With none wanted, for it to be gone.
    pub(crate) fn lift(&self, package: &Package, wanted: &[String], reach: Reach) -> Lifted {
        let mut moves = self.lift_below(package, wanted, reach, &[])?;
        for index in 0..moves.len() {
            moves.extend(self.companions(&moves[index], reach)?);
        }
        Ok(merged(moves))
    }

    pub(crate) fn kind(&self, package: &Package, moves: &[Move]) -> Kind {
        let is_major = |step: &Move| {
            let mut packages = self.lockfile.packages.iter();
            packages.any(|it| step.takes(it) && it.direct && !is_compatible(it, &step.to))
        };
        let is_pin =
            self.lockfile.format.name == "requirements" && self.lockfile.declared.is_empty();
        match moves {
            _ if moves.iter().any(is_major) => Kind::Major,
            [only] if only.takes(package) => {
                match manifest::admit(self.files, self.lockfile, moves) {
                    Ok(edits) if edits.is_empty() && !is_pin => Kind::InRange,
                    _ => Kind::NewRange,
                }
            }
            _ => Kind::Parent,
        }
    }

    /// The same moves, each to the last sound release of its line that no dependent rules out.
    pub(crate) fn at_end_of_line(
        &self,
        moves: &[Move],
        needed: &Package,
        wanted: &[String],
    ) -> Vec<Move> {
        let further = |first: &Move| {
            let package = self.lockfile.packages.iter().find(|it| first.takes(it))?;
            let offers = self.shelf.offers(package).ok()?;
            let mut later = if is_same(package, needed) {
                wanted.to_vec()
            } else {
                self.sound(package).ok()?
            };
            later.drain(..later.iter().position(|it| *it == first.to)?);
            later.retain(|it| {
                same_line(it, &first.to)
                    && offers
                        .iter()
                        .any(|offer| offer.version == *it && !offer.is_young)
            });
            later.reverse();
            let lifted = self.lift(package, &later, Reach::AnyMajor).ok()?;
            lifted.into_iter().find(|it| it.takes(package))
        };
        moves
            .iter()
            .map(|it| further(it).unwrap_or_else(|| it.clone()))
            .collect()
    }

    fn copies(&self, package: &Package) -> impl Iterator<Item = (usize, &'a Package)> {
        let all = self.lockfile.packages.iter().enumerate();
        all.filter(move |it| is_same(it.1, package))
    }

    /// `trail` has the packages that this one is being moved for.
    fn lift_below(
        &self,
        package: &Package,
        wanted: &[String],
        reach: Reach,
        trail: &[&Package],
    ) -> Lifted {
        let question = (
            package.id.clone(),
            package.pin.clone(),
            wanted.to_vec(),
            reach,
        );
        if let Some(answer) = self.answers.borrow().get(&question) {
            return answer.clone();
        }
        let answer = self.work_out(package, wanted, reach, trail);
        self.answers.borrow_mut().insert(question, answer.clone());
        answer
    }

    fn work_out(
        &self,
        package: &Package,
        wanted: &[String],
        reach: Reach,
        trail: &[&Package],
    ) -> Lifted {
        let (name, ecosystem) = (&package.id.name, package.id.ecosystem);
        let is_direct = self.copies(package).any(|it| it.1.direct);
        let mut wanted = wanted.to_vec();
        let lowest = wanted.first().cloned();
        wanted.retain(|it| !is_direct || reach == Reach::AnyMajor || is_compatible(package, it));
        // Go's requirements are only minimums, and a version in the project's own POM always wins.
        let has_last_word = wanted.first().is_some_and(|to| match ecosystem {
            Ecosystem::Maven => {
                manifest::admit(self.files, self.lockfile, &[step(package, to)]).is_ok()
            }
            other => other == Ecosystem::Golang,
        });
        let mut dependents = self.dependents_of(package);
        dependents.retain(|it| !has_last_word && !trail.iter().any(|lower| is_same(it, lower)));
        match (lowest, wanted.is_empty()) {
            (Some(lowest), true) => return Err(format!("{name} {lowest} is a major upgrade")),
            (None, _) if is_direct || dependents.is_empty() => {
                return Err(format!("the project itself needs {name}"));
            }
            _ if ecosystem == Ecosystem::Maven && is_direct && !has_last_word => {
                return Err(format!(
                    "a parent or BOM outside the repository sets the version of {name}"
                ));
            }
            _ => {}
        }

        let ranges: Vec<_> = dependents
            .iter()
            .map(|it| self.ranges(it, it.pin.as_str(), package))
            .collect();
        // What cannot be learnt is left for the package manager to refuse.
        let lets = |ranges: &Option<Vec<String>>, version: &str| match ranges {
            Some(ranges) if !ranges.is_empty() => accepts(ecosystem, ranges, version),
            _ => ecosystem != Ecosystem::Maven,
        };
        let votes = |version: &&String| ranges.iter().filter(|it| lets(it, version)).count();
        let best = wanted.iter().min_by_key(|it| Reverse(votes(it)));
        let has_copies = matches!(ecosystem, Ecosystem::Npm | Ecosystem::Cargo) && !is_direct;
        let mut holders = dependents
            .iter()
            .zip(&ranges)
            .filter(|(_, ranges)| {
                let suits = |it: &String| lets(ranges, it);
                !(best.is_some_and(suits) || has_copies && wanted.iter().any(suits))
            })
            .peekable();

        // Once its holders have moved, what is left of this package is free to follow.
        let moves_now = is_direct || holders.peek().is_none();
        let mut moves: Vec<_> = best
            .filter(|_| moves_now)
            .map(|it| step(package, it))
            .into_iter()
            .collect();
        let trail = [trail, &[package]].concat();
        for (holder, _) in holders {
            let freeing = self.freeing(holder, package, &wanted)?;
            let held = format!(
                "{} {} holds {name} back",
                holder.id.name,
                holder.pin.as_str()
            );
            if trail.len() > MAX_HEIGHT {
                return Err(held);
            }
            // A holder that never lets go may itself be dropped by those above it.
            let lifted = self.lift_below(holder, &freeing, reach, &trail);
            moves.extend(lifted.map_err(|reason| match freeing[..] {
                [] => format!("{held}, and has no sound release that does not"),
                _ => format!("{held}, and {reason}"),
            })?);
        }
        Ok(moves)
    }

    fn dependents_of(&self, package: &Package) -> Vec<&'a Package> {
        let indices = self.copies(package).flat_map(|it| &self.dependents[it.0]);
        let mut dependents: Vec<_> = indices.map(|&it| &self.lockfile.packages[it]).collect();
        dependents.sort_by_key(|it| (&it.id, &it.pin));
        dependents.dedup_by(|left, right| is_same(left, right));
        dependents
    }

    /// What one release of `dependent` asks of `package`. Extras count only where nothing else does.
    fn ranges(&self, dependent: &Package, version: &str, package: &Package) -> Option<Vec<String>> {
        let mut needs = self.shelf.requirements(dependent, version)?;
        needs.retain(|it| it.id == package.id);
        let is_always = needs.iter().any(|it| !it.on_request);
        let needs = needs.into_iter().filter(|it| !(is_always && it.on_request));
        Some(needs.map(|it| it.wanted).collect())
    }

    /// The later releases of `package` that bring no new advisory.
    fn sound(&self, package: &Package) -> Result<Vec<String>, String> {
        let (offers, known) = (self.shelf.offers(package)?, self.shelf.advisories(package));
        let sound = offers
            .iter()
            .filter(|it| is_above(package, &it.version) && it.is_within(&known));
        Ok(versions(&sound.collect::<Vec<_>>()))
    }

    /// The releases of `holder` that accept one of `wanted`, or do without `package`.
    fn freeing(
        &self,
        holder: &Package,
        package: &Package,
        wanted: &[String],
    ) -> Result<Vec<String>, String> {
        let ecosystem = package.id.ecosystem;
        let mut sound = self
            .sound(holder)
            .map_err(|it| format!("{} holds it back, and {it}", holder.id.name))?;
        let frees = |version: &String| {
            let accepts_any =
                |ranges: &[String]| wanted.iter().any(|it| accepts(ecosystem, ranges, it));
            self.ranges(holder, version, package)
                .is_some_and(|it| it.is_empty() || accepts_any(&it))
        };
        let own = self
            .ranges(holder, holder.pin.as_str(), package)
            .unwrap_or_default();
        if ecosystem == Ecosystem::Maven && own.iter().all(String::is_empty) {
            return Ok(worth_trying(holder, &sound, package, wanted));
        }
        if self.shelf.is_indexed(holder) {
            sound.retain(frees);
        } else {
            // Each release costs a request here, and ranges seldom narrow again once widened.
            sound.drain(..sound.partition_point(|it| !frees(it)));
        }
        Ok(sound)
    }

    /// The project's own dependencies that a new release needs newer beside it, as a peer or in
    /// Python's one environment.
    fn companions(&self, moved: &Move, reach: Reach) -> Lifted {
        let packages = &self.lockfile.packages;
        let is_shared = |it: &Dependency| match it.id.ecosystem {
            Ecosystem::Npm => it.on_request,
            other => other == Ecosystem::Pypi && !it.on_request,
        };
        let has_any = matches!(moved.package.ecosystem, Ecosystem::Npm | Ecosystem::Pypi);
        let package = packages
            .iter()
            .find(|it| has_any && it.direct && moved.takes(it));
        let needs = package
            .and_then(|it| self.shelf.requirements(it, &moved.to))
            .unwrap_or_default();
        let mut moves = Vec::new();
        for declared in &self.lockfile.declared {
            let ranges = needs
                .iter()
                .filter(|it| it.id == declared.id && is_shared(it));
            let ranges: Vec<_> = ranges.map(|it| it.wanted.clone()).collect();
            let fits = |version: &str| accepts(declared.id.ecosystem, &ranges, version);
            let locked = declared.resolution.package().map(|it| &packages[it]);
            if let Some(locked) = locked.filter(|it| !ranges.is_empty() && !fits(it.pin.as_str())) {
                let mut wanted = self.sound(locked)?;
                wanted.retain(|it| fits(it));
                if !wanted.is_empty() {
                    moves.extend(self.lift_below(locked, &wanted, reach, &[])?);
                }
            }
        }
        Ok(moves)
    }
}

/// Those of the `sound` releases of `holder` that may bring one of `wanted`, where its POM inherits
/// the version of `package` or takes it from a property, so that only a try tells.
///
/// Two artifacts with one version are most likely modules of one build, and released together.
fn worth_trying(
    holder: &Package,
    sound: &[String],
    package: &Package,
    wanted: &[String],
) -> Vec<String> {
    let in_step = wanted
        .iter()
        .filter(|it| holder.pin == package.pin && sound.contains(it));
    let last = sound.iter().rfind(|it| is_compatible(holder, it));
    let last = last.filter(|_| !wanted.is_empty());
    in_step.chain(last).cloned().collect()
}

/// A POM names one version, and that is the one which it brings.
fn accepts(ecosystem: Ecosystem, ranges: &[String], version: &str) -> bool {
    ranges.iter().any(|range| match ecosystem {
        Ecosystem::Maven => range == version,
        _ => admits(ecosystem, range, version) != Some(false),
    })
}

/// Of two moves of one release, the higher.
pub(crate) fn merged(moves: impl IntoIterator<Item = Move>) -> Vec<Move> {
    let mut merged: Vec<Move> = Vec::new();
    for step in moves {
        match merged
            .iter_mut()
            .find(|it| it.package == step.package && it.from == step.from)
        {
            Some(known)
                if compare(step.package.ecosystem, &step.to, &known.to)
                    == Some(Ordering::Greater) =>
            {
                *known = step;
            }
            Some(_) => {}
            None => merged.push(step),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use bumpgate_lockfiles::Source;

    use super::*;

    #[test]
    fn a_maven_parent_that_is_released_in_step_moves_no_further_than_its_child() {
        let artifact = |name, version: &str| {
            let (id, pin) = (
                PackageId::new(Ecosystem::Maven, name),
                Pin::Version(version.to_owned()),
            );
            Package::new(id, pin, Source::Registry { url: None }, 1)
        };
        let sound = ["1.1", "1.2", "1.9", "2.0"].map(String::from);
        let tried = |locked, wanted: &[&str]| {
            let wanted: Vec<_> = wanted.iter().map(|&it| it.to_owned()).collect();
            let (holder, child) = (artifact("a:all", "1.0"), artifact("a:core", locked));
            worth_trying(&holder, &sound, &child, &wanted)
        };
        assert_eq!(tried("1.0", &["1.2", "1.3"]), ["1.2", "1.9"]);
        assert_eq!(tried("1.0", &["2.0"]), ["2.0", "1.9"]);
        assert_eq!(tried("0.7", &["1.2"]), ["1.9"]);
        assert!(tried("1.0", &[]).is_empty());
    }
}
