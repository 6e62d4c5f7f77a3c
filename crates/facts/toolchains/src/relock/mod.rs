//! Has an ecosystem's own tool write a lockfile, as a fetch: with the network, and with no code
//! of the project or its dependencies.
//!
//! Few tools can be told "this version, and nothing else". So each file here stages a manifest
//! or a lockfile that leaves its tool no choice, runs it, and runs it again on the real files.
//! Only what the tool wrote comes back; nothing staged does. [`manifest`] edits what people write.

mod addresses;
mod cargo;
mod go;
mod job;
pub mod manifest;
mod npm;
mod pins;
mod pnpm;
mod poetry;
mod requirements;
mod uv;
mod vendor;
mod yarn;

use std::path::Path;
use std::{fmt, io};

use bumpgate_core::{Edit, Edited, Files, PackageId, RepoPath};
use bumpgate_host::git::Snapshot;
use bumpgate_host::sandbox::Sandbox;
use bumpgate_host::{Home, Network, Scratch};
use bumpgate_lockfiles::{Format, Lockfile, Package, Problem, version};
use jiff::Timestamp;
use regex::regex;

use self::job::Job;
pub use self::job::Resolver;
use crate::{Conditions, Halt, Obstacle, Project, Side, Site};

type Locker = fn(&Job) -> Result<Vec<Edit>, Halt>;

/// Every format that can be written, by its name.
static LOCKERS: &[(&str, Locker)] = &[
    ("package-lock", npm::lock),
    ("pnpm", pnpm::lock),
    ("yarn-classic", yarn::lock),
    ("yarn-berry", yarn::lock),
    ("uv", uv::lock),
    ("poetry", poetry::lock),
    ("requirements", requirements::lock),
    ("cargo", cargo::lock),
    ("go", go::lock),
    // A POM is its own lockfile.
    ("maven", |job| {
        Ok(manifest::admit(job.files(), job.lockfile(), job.moves)?)
    }),
];

pub fn can_relock(format: &Format) -> bool {
    LOCKERS.iter().any(|it| it.0 == format.name)
}

/// One package to one exact version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Move {
    pub package: PackageId,
    /// Which of several locked versions to move. `None` is each one that is free to.
    pub from: Option<String>,
    pub to: String,
}

impl Move {
    /// Whether this entry is one of those to move.
    pub fn takes(&self, package: &Package) -> bool {
        package.id == self.package && self.starts_at(package.pin.as_str())
    }

    fn starts_at(&self, version: &str) -> bool {
        !self.ends_at(version) && self.from.as_ref().is_none_or(|it| it == version)
    }

    fn ends_at(&self, version: &str) -> bool {
        let order = version::compare(self.package.ecosystem, version, &self.to);
        version == self.to || order.is_some_and(std::cmp::Ordering::is_eq)
    }

    fn name(&self) -> &str {
        self.package.name.as_str()
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.from {
            Some(from) => write!(f, "{} from {from} to {}", self.name(), self.to),
            None => write!(f, "{} to {}", self.name(), self.to),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Goal<'a> {
    /// Lock what the manifests now ask for, and move nothing else.
    InStep,
    /// The same, with these packages at exactly these versions. The manifests must admit them:
    /// see [`manifest::admit`]. A dependent whose range does not keeps a copy of its own, where
    /// the ecosystem has such copies.
    Move(&'a [Move]),
    /// Write a lockfile that does not exist yet. npm and uv can leave out later releases.
    FromNothing { as_of: Option<Timestamp> },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The requirements conflict, or name a release that does not exist.
    #[error("{reason}")]
    Refused {
        reason: String,
        /// What the tool printed.
        output: Option<String>,
    },
    /// The machine, the sandbox or a registry, which says nothing of the request.
    #[error("{}", .0.reason)]
    Obstacle(Obstacle),
    /// bumpgate's own trouble, or Ctrl-C.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Failed(output) => Self::Refused {
                reason: format!("the package manager refuses: {}", gist(&output.text)),
                output: Some(output.text),
            },
            Halt::Obstacle(obstacle) => Self::Obstacle(obstacle),
            Halt::Io(error) => Self::Io(error),
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Halt::from(problem).into()
    }
}

/// What a tool printed from its first error on, as one line.
pub fn gist(output: &str) -> String {
    let error = regex!(r"(?mi)^.*(error|ERR_|because|×|no solution)");
    let start = error.find(output).map_or(0, |it| it.start());
    let plain = regex!(r"(?m)^npm (error|ERR!)").replace_all(&output[start..], "");
    let words: Vec<_> = plain.split_whitespace().collect();
    format!("{:.300}", words.join(" "))
}

#[derive(Clone, Copy)]
pub struct Relock<'a> {
    pub sandbox: &'a Sandbox,
    pub home: &'a Home,
    pub network: Network,
    pub snapshot: &'a Snapshot,
    /// Laid on top of the snapshot, such as a manifest with a new range.
    pub edits: &'a [Edit],
    /// The target branch's tip, which the tools' settings come from.
    pub tip: &'a dyn Files,
}

impl Relock<'_> {
    /// The files that the tool changed, to be laid on top of [`Self::edits`]. They keep their
    /// format version, line endings and registry addresses.
    pub fn run(&self, lockfile: &RepoPath, goal: Goal) -> Result<Vec<Edit>, Error> {
        let files = Edited::new(self.snapshot, self.edits);
        let (moves, as_of) = match goal {
            Goal::InStep => (&[][..], None),
            Goal::Move(moves) => (moves, None),
            Goal::FromNothing { as_of } => (&[][..], as_of),
        };
        moves.iter().try_for_each(well_formed)?;
        let (project, locker) = project(&files, lockfile, goal)?;
        project.admit(self.network).map_err(Error::Obstacle)?;
        let settings = project.manager.settings(&self.side(&project, &files))?;
        let staged = [self.edits, &settings].concat();
        let trusted = Edited::new(self.snapshot, &staged);
        // A manifest that took the target's settings has its lines elsewhere.
        let project = self::project(&trusted, lockfile, goal)?.0;

        let conditions = Conditions {
            sandbox: self.sandbox,
            home: self.home,
            network: self.network,
            downloads: &[],
            read: &[],
            // No code of the tree runs here, so there is nothing to hide it from.
            checkout: Path::new(""),
        };
        let log = Scratch::new()?;
        let site = Site::new(conditions, self.snapshot, &staged, &log.path().join("log"))?;
        let job = Job::new(&site, self.side(&project, &trusted), moves, as_of)?;
        let mut edits = locker(&job)?;
        edits.retain_mut(|edit| differs_in_its_style(&files, edit));
        confirm(&Edited::new(&files, &edits), &job)?;
        Ok(edits)
    }

    fn side<'s>(&'s self, project: &'s Project, files: &'s dyn Files) -> Side<'s> {
        Side {
            project,
            files,
            tip: self.tip,
            changed: &[],
            checks: &[],
        }
    }
}

/// Names and versions come from registries and lockfiles, and end up on command lines.
fn well_formed(step: &Move) -> Result<(), Error> {
    let word = regex!(r"\A[\w@][\w@/.:+!~-]*\z");
    let mut words = [step.name(), &step.to]
        .into_iter()
        .chain(step.from.as_deref());
    words.find(|it| !word.is_match(it)).map_or(Ok(()), |other| {
        Err(refused(format!(
            "`{other}` is neither a name nor a version"
        )))
    })
}

fn project(files: &dyn Files, path: &RepoPath, goal: Goal) -> Result<(Project, Locker), Error> {
    let lockfile = match goal {
        Goal::FromNothing { .. } if !files.contains(path) => {
            Format::of(path).map(|it| Lockfile::new(it, path))
        }
        _ => Lockfile::read(files, path)?,
    };
    let found = lockfile.and_then(|lockfile| {
        let locker = LOCKERS.iter().find(|it| it.0 == lockfile.format.name)?.1;
        Some((Project::of(files, &lockfile)?, locker))
    });
    found.ok_or_else(|| {
        let reason = format!("{path} is not a lockfile that bumpgate can have written");
        Error::Obstacle(Obstacle::new(reason, "update it with its own tool"))
    })
}

/// Gives an edit the line endings of the file that it replaces, and says whether it changes it.
fn differs_in_its_style(files: &dyn Files, edit: &mut Edit) -> bool {
    let before = files.read(&edit.path).ok().flatten();
    if let (Some(before), Some(content)) = (&before, &mut edit.content)
        && let Ok(text) = str::from_utf8(content)
        && !text.contains('\r')
        && before
            .split(|&it| it == b'\n')
            .next()
            .is_some_and(|it| it.ends_with(b"\r"))
    {
        *content = text.replace('\n', "\r\n").into();
    }
    edit.content != before
}

/// A tool may succeed and do something else, as an override or a setting tells it.
fn confirm(files: &dyn Files, job: &Job) -> Result<(), Error> {
    let path = &job.lockfile().path;
    let text = crate::manager::text(files, path).unwrap_or_default();
    if !job.before.is_empty() && format_version(&job.before) != format_version(&text) {
        let reason = format!("the tool on this machine would write {path} in another format");
        let next_step = "put the release of it that the project uses first on PATH";
        return Err(Error::Obstacle(Obstacle::new(reason, next_step)));
    }
    let after = Lockfile::read(files, path)?.map(|it| it.packages);
    let after = after.unwrap_or_default();
    for step in job.moves {
        let has_arrived = |it: &Package| it.id == step.package && step.ends_at(it.pin.as_str());
        // What another move took out of the tree has nothing left to move.
        if !after.iter().any(has_arrived)
            && let Some(stayed) = after.iter().find(|it| step.takes(it))
        {
            return Err(refused(format!(
                "a range or an override holds {} at {}",
                step.name(),
                stayed.pin.as_str()
            )));
        }
    }
    Ok(())
}

fn format_version(text: &str) -> Option<&str> {
    let stated = regex!(
        r#"(?m)(?:^\s*"?lockfileVersion"?: |^lock-version = |^__metadata:\s+version: |\A(?:#.*\s+)*version = )\W?([\d.]+)"#
    );
    Some(stated.captures(text)?.get(1)?.as_str())
}

fn refused(reason: String) -> Error {
    Error::Refused {
        reason,
        output: None,
    }
}
