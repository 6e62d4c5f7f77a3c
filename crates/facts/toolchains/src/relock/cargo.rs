//! Cargo.lock, through `cargo update`, which builds nothing.

use bumpgate_core::Edit;
use bumpgate_lockfiles::Package;
use regex::regex;

use super::{Job, manifest, vendor};
use crate::Halt;

pub(super) fn lock(job: &Job) -> Result<Vec<Edit>, Halt> {
    let resolver = job.resolver()?;
    // Cargo's own lock lives in its home, which each run has to itself.
    let turn = fs_err::File::create(resolver.cache.join("lock"))?;
    turn.lock()?;
    let run = |arguments: &[&str]| {
        let conflicts =
            regex!("failed to (parse|select a version|load manifest)|no matching package");
        job.run(&resolver, arguments, conflicts)
    };
    // A new range alone would bring the newest release, and whatever that needs.
    let pinned = manifest::pin(job.files(), job.lockfile(), job.moves)?;
    let is_in_step = job.lockfile().out_of_step().is_empty();
    if is_in_step && job.moves.is_empty() && is_vendored(job) {
        job.stage(&without_directory_sources(job))?;
        run(&["vendor", "--locked", "--respect-source-config"])?;
        return Ok(vendor::paths(job)?
            .iter()
            .map(|it| job.collect(it))
            .collect());
    }
    if !is_in_step {
        job.stage(&pinned)?;
    }
    run(&["update", "--workspace"])?;
    job.unstage(&pinned)?;

    // One move may be what frees another.
    let mut pending: Vec<_> = job.moves.iter().collect();
    while !pending.is_empty() {
        let (count, mut refusal) = (pending.len(), None);
        for step in std::mem::take(&mut pending) {
            let packages = job.packages_in(&job.written()?)?;
            let has_arrived = |it: &Package| it.id == step.package && step.ends_at(it.pin.as_str());
            let mut is_done = step.from.is_none() && packages.iter().any(has_arrived);
            let mut copies = packages.iter().filter(|it| step.takes(it)).peekable();
            is_done |= copies.peek().is_none();
            for copy in copies {
                let spec = format!("{}@{}", step.name(), copy.pin.as_str());
                match run(&["update", "--package", &spec, "--precise", &step.to]) {
                    Ok(()) => is_done = true,
                    Err(Halt::Failed(output)) => refusal = Some(output),
                    Err(other) => return Err(other),
                }
            }
            pending.extend((!is_done).then_some(step));
        }
        if let Some(output) = refusal.filter(|_| pending.len() == count) {
            return Err(Halt::Failed(output));
        }
    }
    Ok(job.result(&in_format_of(&job.before, &job.written()?)))
}

fn is_vendored(job: &Job) -> bool {
    let vendor = job.beside("vendor");
    let mut paths = job.files().paths().iter();
    paths.any(|it| it.file_name() == ".cargo-checksum.json" && it.parent().parent() == vendor)
}

/// The project's settings without the `[source]` table that has Cargo read the stale directory.
/// The user's own mirror still counts.
fn without_directory_sources(job: &Job) -> Vec<Edit> {
    let stripped = |name| {
        let path = job.beside(name);
        let mut config: toml::Table = crate::manager::text(job.files(), &path)?.parse().ok()?;
        config.remove("source");
        Some(Edit::write(path, config.to_string()))
    };
    let names = [".cargo/config.toml", ".cargo/config"].into_iter();
    names.filter_map(stripped).collect()
}

/// Cargo takes any change as its chance to move to the newest format. Formats 2 to 4 differ only
/// in how they write a git source, and 1 keeps its hashes elsewhere.
fn in_format_of(before: &str, after: &str) -> String {
    let format = regex!(r"(?m)^version = \d+\n\n");
    let mut git_sources = regex!(r#""git\+.*""#).find_iter(after);
    if before.is_empty()
        || before.contains("\n[metadata]\n")
        || git_sources.any(|it| !before.contains(it.as_str()) && it.as_str().contains('%'))
    {
        return after.to_owned();
    }
    let line = format.find(before).map_or("", |it| it.as_str());
    format.replace(after, line).into_owned()
}
