//! `lock/not-as-stated`: a Nix lock holds something other than what was asked for.
//!
//! Nix and Devbox install what the lock says, and do not compare it with the request beside it.

mod devbox;
mod flake;

use bumpgate_core::{
    Assessment, Ecosystem, Effect, Files, Finding, Location, PackageRef, Rule, Status, counted,
};
use bumpgate_lockfiles::LockfileDiff;

use super::Forge;
use super::arrival::{only_in, packages};
use crate::CHECK;

/// How a lock departs from its request. It has no subject.
type Disagreement = (Effect, String);

pub(super) fn assess(file: &LockfileDiff, files: &dyn Files, forge: &Forge) -> Assessment {
    let mut assessment = Assessment::default();
    let arrived = only_in(file.head.as_ref(), file.base.as_ref());
    let arrived: Vec<_> = arrived
        .filter(|it| it.id.ecosystem == Ecosystem::Nix)
        .collect();
    let Some(head) = file.head.as_ref().filter(|_| !arrived.is_empty()) else {
        return assessment;
    };
    let flake = (head.format.name == "flake").then(|| flake::Flake::read(files, &file.path));
    for package in &arrived {
        let found = match &flake {
            Some(Ok(flake)) => match flake::against_base(package, packages(file.base.as_ref())) {
                None => flake.check(package, forge),
                found => Ok(found),
            },
            Some(Err(gap)) => Err(gap.clone()),
            None => Ok(devbox::check(package, head)),
        };
        match found {
            Ok(None) => {}
            Ok(Some((effect, how))) => {
                let message = format!("{} {how}", package.id.name);
                let next_step = "make the lock again with its own tool, and compare the two";
                let finding = Finding::new(Rule::NotAsStated, effect, message, next_step);
                assessment.find(
                    finding
                        .at(Location::new(file.path.clone(), package.line))
                        .about(PackageRef {
                            id: package.id.clone(),
                            version: Some(package.pin.as_str().to_owned()),
                            via: Vec::new(),
                        }),
                );
            }
            Err(gap) => assessment.cover(CHECK, &package.id.name, gap),
        }
    }
    let detail = format!(
        "compared {} with the base's owners and the stated versions",
        counted(arrived.len(), "pin")
    );
    assessment.cover(CHECK, &file.path, Status::ran(detail));
    let reason =
        "Nix inputs are not fetched, so neither their code nor the branch of a commit was checked";
    assessment.cover(
        CHECK,
        format!("the content of {}", file.path),
        Status::unavailable(reason),
    );
    assessment
}
