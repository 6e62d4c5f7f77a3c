//! Has a lockfile's own tool bring it in step, holding it to the versions that were audited.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use bumpgate_core::{
    Assessment, Change, Edit, Effect, Files, Finding, Location, RepoPath, Rule, Status,
};
use bumpgate_host::git::{Repository, Snapshot};
use bumpgate_host::sandbox::Sandbox;
use bumpgate_lockfiles::range::same_line;
use bumpgate_lockfiles::version::compare;
use bumpgate_lockfiles::{Format, Lockfile, Pin};
use bumpgate_toolchains::Obstacle;
use bumpgate_toolchains::relock::{self, Move, Relock, can_relock};

use crate::{Error, Place};

/// What one run brings in at its newest release can only be put right by the next.
const MAX_CORRECTIONS: usize = 3;

/// Who writes a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// People, or a tool that bumpgate cannot run.
    Written,
    Locked,
    /// People and a tool alike, as with `go.mod`.
    Both,
}

impl Role {
    pub(crate) fn of(path: &RepoPath) -> Self {
        match Format::of(path).filter(|it| can_relock(it)) {
            Some(format) if matches!(format.name, "go" | "requirements") => Self::Both,
            Some(_) if !bumpgate_merge::is_manifest(path) => Self::Locked,
            _ => Self::Written,
        }
    }
}

pub(crate) struct Goal<'a> {
    pub(crate) path: &'a RepoPath,
    /// The changes that the lockfile must come to have.
    pub(crate) changes: Vec<&'a Change>,
    /// The lockfile that has them, and the one that they are made in.
    pub(crate) audited: [Option<&'a Lockfile>; 2],
}

pub(crate) enum Refusal {
    /// The requirements cannot all be met.
    Conflict(String),
    Obstacle(Obstacle),
}

impl Refusal {
    pub(crate) fn reason(&self, path: &RepoPath) -> String {
        let (Self::Conflict(reason) | Self::Obstacle(Obstacle { reason, .. })) = self;
        format!("{path} cannot be locked: {reason}")
    }

    pub(crate) fn assessment(&self, path: &RepoPath, against: &str) -> Assessment {
        let mut assessment = Assessment::default();
        if let Self::Obstacle(obstacle) = self {
            assessment.cover(
                "land",
                path,
                Status::gap(self.reason(path), &obstacle.next_step),
            );
        } else {
            let message = format!("it conflicts with {against}, since {}", self.reason(path));
            let next_step = "recreate the branch from the target";
            let finding = Finding::new(Rule::Conflict, Effect::Block, message, next_step);
            assessment.find(finding.at(Location::new(path.clone(), None)));
        }
        assessment
    }
}

pub(crate) struct Settler<'a> {
    pub(crate) place: &'a Place<'a>,
    pub(crate) repository: &'a Repository,
    /// The target's, which the tools' settings come from.
    pub(crate) tip: &'a dyn Files,
}

impl Settler<'_> {
    pub(crate) fn edited(&self, tree: &Snapshot, edits: &[Edit]) -> Result<Snapshot, Error> {
        let repository = self.repository;
        Ok(repository.snapshot(&repository.commit_edits(tree, edits, "Edit")?)?)
    }

    /// What cannot be held to the audited versions stays as the tool left it, for a check to audit.
    pub(crate) fn settle(
        &self,
        tree: &Snapshot,
        goal: &Goal,
    ) -> Result<Result<Snapshot, Refusal>, Error> {
        let start = read(tree, goal.path);
        if start.as_ref().is_some_and(is_resolved_by_install) {
            return Ok(Ok(self.edited(tree, &[])?));
        }
        self.place.progress.step(&format!("locking {}", goal.path));
        let mut moves = start
            .as_ref()
            .map(|it| goal.missing(it))
            .unwrap_or_default();
        let is_finished = moves.is_empty()
            && start
                .as_ref()
                .is_some_and(|it| goal.flaw(it).is_none() && it.out_of_step().is_empty());
        if let Some(file) = start.filter(|it| moves.is_empty() && it.format.name == "uv") {
            // uv takes a lockfile that fits the manifests on trust, unless it has a move to make.
            moves = goal.restated(&file);
        }
        let mut settled = self.relock(tree, goal.path, &moves)?;
        if matches!(settled, Err(Refusal::Conflict(_))) {
            // What these need may bring the rest, or rule it out.
            let mut asked = moves.clone();
            asked.retain(|step| {
                goal.changes
                    .iter()
                    .any(|it| it.direct && it.package == step.package)
            });
            if asked != moves {
                settled = self.relock(tree, goal.path, &asked)?;
            }
        }
        let mut settled = match settled {
            Ok(settled) => settled,
            // The tool could only have confirmed it, and the check's install will.
            Err(Refusal::Obstacle(_)) if is_finished => return Ok(Ok(self.edited(tree, &[])?)),
            Err(refusal) => return Ok(Err(refusal)),
        };
        if let Some(flaw) = read(&settled, goal.path).and_then(|it| goal.flaw(&it)) {
            return Ok(Err(Refusal::Conflict(flaw)));
        }
        let mut tried = BTreeSet::new();
        for _ in 0..MAX_CORRECTIONS {
            let file = read(&settled, goal.path);
            let moves = file
                .iter()
                .flat_map(|it| [goal.missing(it), goal.strays(it)])
                .flatten();
            let moves: Vec<_> = moves.filter(|it| tried.insert(it.clone())).collect();
            if moves.is_empty() {
                break;
            }
            settled = self.correct(settled, goal.path, &moves)?;
        }
        Ok(Ok(settled))
    }

    /// Makes as many of the moves as the tool allows.
    fn correct(&self, tree: Snapshot, path: &RepoPath, moves: &[Move]) -> Result<Snapshot, Error> {
        match self.relock(&tree, path, moves)? {
            Ok(corrected) => Ok(corrected),
            Err(Refusal::Conflict(_)) if moves.len() > 1 => {
                let (first, second) = moves.split_at(moves.len() / 2);
                self.correct(self.correct(tree, path, first)?, path, second)
            }
            Err(_) => Ok(tree),
        }
    }

    fn relock(
        &self,
        tree: &Snapshot,
        path: &RepoPath,
        moves: &[Move],
    ) -> Result<Result<Snapshot, Refusal>, Error> {
        let sandbox = match Sandbox::detect() {
            Ok(sandbox) => sandbox,
            Err(reason) => {
                let reason = format!("there is no sandbox to run its tool in: {reason}");
                return Ok(Err(Refusal::Obstacle(Obstacle::new(
                    reason,
                    Sandbox::REMEDY,
                ))));
            }
        };
        let relock = Relock {
            sandbox: &sandbox,
            home: self.place.home,
            network: self.place.network,
            snapshot: tree,
            edits: &[],
            tip: self.tip,
        };
        Ok(match relock.run(path, relock::Goal::Move(moves)) {
            Ok(edits) => Ok(self.edited(tree, &edits)?),
            Err(relock::Error::Refused { reason, .. }) => Err(Refusal::Conflict(reason)),
            Err(relock::Error::Obstacle(obstacle)) => Err(Refusal::Obstacle(obstacle)),
            Err(relock::Error::Io(error)) => return Err(error.into()),
        })
    }
}

fn read(tree: &Snapshot, path: &RepoPath) -> Option<Lockfile> {
    Lockfile::read(tree, path).ok().flatten()
}

/// Requirements that were not compiled.
fn is_resolved_by_install(file: &Lockfile) -> bool {
    let is_input = |it: &RepoPath| matches!(it.extension(), Some("in" | "toml"));
    file.format.name == "requirements"
        && !file.manifests.iter().any(is_input)
        && file
            .packages
            .iter()
            .all(|it| it.direct && it.hashes.is_empty())
}

/// The releases of a change's package.
fn versions<'a>(file: &'a Lockfile, change: &'a Change) -> impl Iterator<Item = &'a str> {
    let copies = file.packages.iter().filter(|it| it.id == change.package);
    let releases = copies.filter(|it| matches!(it.pin, Pin::Version(_)));
    releases.map(|it| it.pin.as_str())
}

impl Goal<'_> {
    /// Such as an edge to an entry that the other side removed, which pnpm does not notice.
    fn flaw(&self, file: &Lockfile) -> Option<String> {
        let were_whole = self
            .audited
            .iter()
            .flatten()
            .all(|it| it.problems.is_empty());
        let problem = file.problems.first().filter(|_| were_whole);
        problem.map(ToString::to_string)
    }

    /// One of the changes, as a move to the version that the file has already.
    fn restated(&self, file: &Lockfile) -> Vec<Move> {
        let moves = self.changes.iter().filter_map(|change| {
            let mut versions = versions(file, change);
            let to = versions.next().filter(|_| versions.next().is_none())?;
            Some(Move {
                package: change.package.clone(),
                from: None,
                to: to.to_owned(),
            })
        });
        moves.take(1).collect()
    }

    /// The moves that `file` still needs. A later version than was asked for is left alone.
    fn missing(&self, file: &Lockfile) -> Vec<Move> {
        let mut moves = BTreeSet::new();
        for change in &self.changes {
            let theirs = |version: &str| {
                self.audited[0].is_some_and(|it| versions(it, change).any(|it| it == version))
            };
            let Some(to) = change.movement.to().filter(|it| theirs(it)) else {
                continue;
            };
            let has_arrived = versions(file, change).any(|it| it == to);
            let is_behind = |&version: &&str| {
                let is_lower =
                    compare(change.package.ecosystem, version, to) == Some(Ordering::Less);
                let is_start = change.movement.from() == Some(version) && version != to;
                if theirs(version) {
                    is_start && !has_arrived
                } else {
                    is_start || (is_lower && same_line(version, to))
                }
            };
            moves.extend(versions(file, change).filter(is_behind).map(|from| Move {
                package: change.package.clone(),
                from: Some(from.to_owned()),
                to: to.to_owned(),
            }));
        }
        moves.into_iter().collect()
    }

    /// Moves from each release that the tool chose by itself to the nearest audited one.
    fn strays(&self, file: &Lockfile) -> Vec<Move> {
        let audited = self.audited.iter().flatten().flat_map(|it| &it.packages);
        let audited: Vec<_> = audited
            .filter(|it| matches!(it.pin, Pin::Version(_)))
            .collect();
        let moves = file.packages.iter().filter_map(|package| {
            let Pin::Version(from) = &package.pin else {
                return None;
            };
            let known = audited.iter().filter(|it| it.id == package.id);
            let known: Vec<_> = known.map(|it| it.pin.as_str()).collect();
            let to = known
                .iter()
                .find(|it| same_line(it, from))
                .or(known.first())?;
            (!known.contains(&&**from)).then(|| Move {
                package: package.id.clone(),
                from: Some(from.clone()),
                to: (*to).to_owned(),
            })
        });
        moves.collect()
    }
}
