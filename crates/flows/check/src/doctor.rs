//! What this machine lacks for checking this repository, and how to get it.

use std::fmt::Display;
use std::path::Path;

use bumpgate_advisories::{Covered, Dataset, Store};
use bumpgate_core::counted;
use bumpgate_host::git::{Repository, Snapshot};
use bumpgate_host::sandbox::Sandbox;
use bumpgate_host::{Home, Network, program};
use bumpgate_lockfiles::{Format, Lockfile, discover};
use bumpgate_toolchains::{Halt, Needs, Project, Side, tools};

use crate::Error;
use crate::policy::{POLICY_FILE, Policy};

#[derive(Debug)]
pub struct Diagnosis {
    pub subject: String,
    pub found: String,
    pub health: Health,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Health {
    Good,
    /// Checks work, and this would make them better.
    Improvable {
        remedy: String,
    },
    /// Checks will be inconclusive without this.
    Lacking {
        remedy: String,
    },
}

impl Diagnosis {
    fn new(subject: impl Display, found: impl Display, health: Health) -> Self {
        Self {
            subject: subject.to_string(),
            found: found.to_string(),
            health,
        }
    }
}

fn lacking(remedy: impl Into<String>) -> Health {
    Health::Lacking {
        remedy: remedy.into(),
    }
}

fn improvable(remedy: impl Into<String>) -> Health {
    Health::Improvable {
        remedy: remedy.into(),
    }
}

pub fn doctor(directory: &Path, home: &Home, network: Network) -> Vec<Diagnosis> {
    let mut all = vec![git(), sandbox(), writable(home), advisories(home, network)];
    match repository(directory) {
        Ok(diagnoses) => all.extend(diagnoses),
        Err(error) => {
            let remedy = error.remedy().unwrap_or_default();
            all.push(Diagnosis::new("repository", error, improvable(remedy)));
            all.extend(tools().iter().map(|tool| match (tool.locate)() {
                Ok((version, _)) => Diagnosis::new(tool.name, version, Health::Good),
                Err(missing) => {
                    Diagnosis::new(tool.name, missing.reason, improvable(missing.next_step))
                }
            }));
        }
    }
    all
}

fn git() -> Diagnosis {
    match program::answer(program::command("git").arg("--version")) {
        Ok(version) => Diagnosis::new("git", version, Health::Good),
        Err(_) => Diagnosis::new("git", "not installed", lacking("install git 2.31 or newer")),
    }
}

fn sandbox() -> Diagnosis {
    match Sandbox::detect() {
        Ok(sandbox @ Sandbox::Bubblewrap(_)) => {
            Diagnosis::new("sandbox", sandbox.name(), Health::Good)
        }
        Ok(weaker) => {
            let why = Sandbox::bubblewrap()
                .err()
                .unwrap_or("BUMPGATE_SANDBOX asks for it".to_owned());
            Diagnosis::new(
                "sandbox",
                format!("{}, which has no loopback: {why}", weaker.name()),
                improvable(Sandbox::REMEDY),
            )
        }
        Err(why) => Diagnosis::new("sandbox", why, lacking(Sandbox::REMEDY)),
    }
}

fn writable(home: &Home) -> Diagnosis {
    match home.directory("").and_then(tempfile::tempfile_in) {
        Ok(_) => Diagnosis::new("home", home.path().display(), Health::Good),
        Err(error) => Diagnosis::new(
            "home",
            error,
            lacking("set BUMPGATE_HOME to a directory that you can write"),
        ),
    }
}

fn advisories(home: &Home, network: Network) -> Diagnosis {
    let store = Store::new(home);
    let remedy = "run `bumpgate db update`, or `bumpgate db import DIR` on a copy of OSV's export";
    let mut records = 0;
    for dataset in Covered::ALL.map(Dataset::Advisories) {
        let staleness = store.inspect(dataset).and_then(|stamp| {
            records += stamp.as_ref().map_or(0, |stamp| stamp.records);
            stamp.map_or(Ok(None), |stamp| store.staleness(&stamp))
        });
        match staleness {
            Ok(None) => {}
            Ok(Some(stale)) => return Diagnosis::new("advisories", stale, lacking(remedy)),
            Err(error) => return Diagnosis::new("advisories", &error, lacking(error.next_step())),
        }
    }
    let (found, health) = match network {
        _ if records > 0 => (
            format!("{} in the index", counted(records, "record")),
            Health::Good,
        ),
        Network::Open => (
            "no index, so each check asks OSV's API".to_owned(),
            improvable(remedy),
        ),
        _ => (
            format!("no index, and {network} forbids asking OSV's API"),
            lacking(remedy),
        ),
    };
    Diagnosis::new("advisories", found, health)
}

fn repository(directory: &Path) -> Result<Vec<Diagnosis>, Error> {
    let repository = Repository::discover(directory, Network::Offline)?;
    let commit = repository.resolve("HEAD")?;
    let head = repository.snapshot(&commit)?;
    let mut all = Vec::new();
    let target = repository.default_branch(&commit);
    let policy = target.map_err(Error::from).and_then(|target| {
        let policy = Policy::read(
            &repository.snapshot(&repository.resolve(&target)?)?,
            &target,
        )?;
        Ok((target, policy))
    });
    let declares_checks = policy
        .as_ref()
        .is_ok_and(|(_, policy)| policy.checks.is_some());
    all.push(match policy {
        Ok((target, _)) if declares_checks => Diagnosis::new(
            "policy",
            format!("{POLICY_FILE} on {target} declares the checks"),
            Health::Good,
        ),
        Ok((target, _)) => Diagnosis::new(
            "policy",
            format!("checks are detected on {target}"),
            Health::Good,
        ),
        Err(error) => Diagnosis::new(
            "policy",
            &error,
            lacking(error.remedy().unwrap_or_default()),
        ),
    });
    all.extend(unreadable_pins(&head));
    all.extend(renderers(&head));
    for it in bumpgate_verify::projects(&head) {
        all.push(project(&it, &head, declares_checks));
        all.extend(toolchain(&it, &head));
        all.extend(task_runner(&it, &head).filter(|_| !declares_checks));
    }
    Ok(all)
}

fn renderers(files: &Snapshot) -> impl Iterator<Item = Diagnosis> {
    bumpgate_render::programs_for(files)
        .into_iter()
        .map(|name| match program::find(name) {
            Some(path) => Diagnosis::new(name, path.display(), Health::Good),
            None => Diagnosis::new(
                name,
                "not installed",
                lacking(format!("install {name}, and put it on PATH")),
            ),
        })
}

/// Checks pass over such a file, and use the default toolchain.
fn unreadable_pins(files: &Snapshot) -> impl Iterator<Item = Diagnosis> {
    let is_pin = |it: &Format| matches!(it.name, "toolchain" | "mise");
    let pins = discover(files)
        .into_iter()
        .filter(move |it| Format::of(it).is_some_and(is_pin));
    pins.filter_map(|path| {
        let problem = Lockfile::read(files, &path).err()?;
        Some(Diagnosis::new(
            &problem.location,
            &problem.reason,
            improvable(problem.remedy),
        ))
    })
}

/// Nothing is installed here: `check` does that, where it may.
fn toolchain(project: &Project, files: &Snapshot) -> Option<Diagnosis> {
    let needs = Needs::of(project, files)?;
    let (name, fit) = (needs.name(), needs.fit()?);
    let (wanted, location) = match (needs.pin, needs.supported) {
        (Some(pin), _) if !fit.meets_pin => (pin.version, pin.location),
        (_, Some(supported)) if !fit.is_supported => (supported.range, supported.location),
        _ => return None,
    };
    let found = format!(
        "asks for {name} {wanted}, and the nearest here is {}",
        fit.version
    );
    let remedy = format!("install {name} {wanted} with your version manager");
    Some(Diagnosis::new(location.file, found, improvable(remedy)))
}

fn task_runner(project: &Project, files: &Snapshot) -> Option<Diagnosis> {
    let command = project.task_target(files)?.command;
    // tox, whose command starts with a variable, is installed with the project.
    let name = command.split(' ').next().filter(|it| !it.contains('='))?;
    let found = format!("not installed, and the check is `{command}`");
    let remedy = lacking(format!("install {name}, and put it on PATH"));
    program::find(name)
        .is_none()
        .then(|| Diagnosis::new(name, found, remedy))
}

fn project(project: &Project, files: &Snapshot, declares_checks: bool) -> Diagnosis {
    let subject = &project.lockfile.path;
    let checks = project.checks(files);
    let side = Side {
        project,
        files,
        tip: files,
        changed: &[],
        checks: &checks,
    };
    match project.manager.installer(side) {
        Ok(installer) if declares_checks => {
            Diagnosis::new(subject, installer.toolchain(), Health::Good)
        }
        Ok(installer) => {
            let has_tests = checks.iter().any(bumpgate_toolchains::Check::may_run_tests);
            let health = if has_tests {
                Health::Good
            } else {
                improvable(format!("declare a test under [checks] in {POLICY_FILE}"))
            };
            Diagnosis::new(
                subject,
                format!(
                    "{}; {} detected",
                    installer.toolchain(),
                    counted(checks.len(), "check")
                ),
                health,
            )
        }
        Err(Halt::Obstacle(obstacle)) => {
            Diagnosis::new(subject, obstacle.reason, lacking(obstacle.next_step))
        }
        Err(Halt::Io(error)) => {
            Diagnosis::new(subject, error, lacking("check the file and the toolchain"))
        }
        Err(Halt::Failed(output)) => {
            Diagnosis::new(subject, output.text, lacking("check the toolchain"))
        }
    }
}
