//! pnpm-lock.yaml. Overrides force the versions for one run. When they are gone, pnpm keeps
//! each version that its range admits.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Edit, Edited, PackageId};
use bumpgate_lockfiles::{Package, Pin};
use regex::regex;

use super::addresses::Addresses;
use super::{Job, Move, manifest};
use crate::manager::text;
use crate::{Halt, Obstacle};

const MAX_ROUNDS: usize = 4;

pub(super) fn lock(job: &Job) -> Result<Vec<Edit>, Halt> {
    let resolver = job.resolver()?;
    let run = || {
        let conflicts = regex!("ERR_PNPM_(NO_MATCHING_VERSION|PEER_DEP_ISSUES|\\w*PATCH\\w*)");
        let arguments = [
            "--lockfile-only",
            "--no-frozen-lockfile",
            "--config.engine-strict=false",
        ];
        job.run(&resolver, &arguments, conflicts)?;
        job.written()
    };
    // Without it pnpm, which is not to run the hooks, sees no reason to resolve everything again.
    let checksum = regex!(r"(?m)^pnpmfileChecksum: .*\n\n?");
    if !job.before.is_empty() {
        job.stage_lockfile(&checksum.replace(&job.before, ""))?;
    }

    let pinned = manifest::pin(job.files(), job.lockfile(), job.moves)?;
    let mut packages = job.lockfile().packages.clone();
    let (mut forced, mut staged) = (BTreeMap::new(), Vec::new());
    for round in 0..MAX_ROUNDS {
        let known = forced.len();
        forced.extend(job.moves.iter().flat_map(|it| selectors(&packages, it)));
        if forced.len() == known && (round > 0 || pinned.is_empty()) {
            break;
        }
        let files = Edited::new(job.files(), &pinned);
        let in_workspace = resolver.major >= 11;
        let overrides = manifest::pnpm_overrides(&files, job.lockfile(), &forced, in_workspace)?;
        staged = [pinned.clone(), vec![overrides]].concat();
        job.stage(&staged)?;
        packages = job.packages_in(&run()?)?;
    }
    job.unstage(&staged)?;
    let mut after = run()?;

    let packages = job.packages_in(&after)?;
    for (written, usual) in Addresses::of(job).corrections(&packages) {
        let usual = usual.map(|it| format!(", tarball: {it}"));
        after = after.replace(&format!(", tarball: {written}"), &usual.unwrap_or_default());
    }
    refuse_unhooked(job, &packages)?;
    if let Some(line) = checksum.find(&job.before) {
        let next = job.before[line.end()..].lines().next().unwrap_or_default();
        after = after.replacen(
            &format!("\n{next}\n"),
            &format!("\n{}{next}\n", line.as_str()),
            1,
        );
    }
    Ok(job.result(&after))
}

/// `parent@version>name` for each dependent of what is to move.
fn selectors(packages: &[Package], step: &Move) -> Vec<(String, String)> {
    let needs_it = |it: &&Package| it.dependencies.iter().any(|&it| step.takes(&packages[it]));
    let selector = |it: &Package| format!("{}@{}>{}", it.id.name, it.pin.as_str(), step.name());
    let dependents = packages.iter().filter(needs_it);
    dependents
        .map(|it| (selector(it), step.to.clone()))
        .collect()
}

fn needs(packages: &[Package]) -> BTreeMap<(&PackageId, &Pin), BTreeSet<&PackageId>> {
    let mut needs = BTreeMap::<_, BTreeSet<_>>::new();
    for package in packages {
        let needed = package.dependencies.iter().map(|&it| &packages[it].id);
        needs
            .entry((&package.id, &package.pin))
            .or_default()
            .extend(needed);
    }
    needs
}

/// The result stands only where the hooks, which did not run, show no sign of having a say.
fn refuse_unhooked(job: &Job, after: &[Package]) -> Result<(), Obstacle> {
    let mut files = [".pnpmfile.cjs", ".pnpmfile.mjs"].into_iter();
    let Some(hooks) = files.find_map(|it| text(job.files(), &job.beside(it))) else {
        return Ok(());
    };
    let is_named = |name| {
        ['"', '\'']
            .iter()
            .any(|it| hooks.contains(&format!("{it}{name}{it}")))
    };
    let before = needs(&job.lockfile().packages);
    let hooked = needs(after)
        .into_iter()
        .find(|(key, needed)| match before.get(key) {
            Some(earlier) => earlier != needed,
            None => is_named(key.0.name.clone()),
        });
    hooked.map_or(Ok(()), |((package, _), _)| {
        Err(Obstacle::new(
            format!(
                "the pnpmfile has a say in {}, and may not run with the network",
                package.name
            ),
            "make this update with pnpm, or turn the hook into `packageExtensions`",
        ))
    })
}
