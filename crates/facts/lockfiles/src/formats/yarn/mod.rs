//! `yarn.lock`, as Yarn 1 (classic) and Yarn 2 and later (berry) write it.

mod berry;
mod classic;
mod entries;
mod graph;

use bumpgate_core::{Files, RepoPath};

use crate::manifests::PackageJson;
use crate::{Format, Lockfile, Problem};

const SETTINGS: &str = ".yarnrc.yml";

/// Only the content tells the two formats apart, so either's reader gives whichever it finds.
pub(crate) static CLASSIC: Format = named("yarn-classic");
pub(crate) static BERRY: Format = named("yarn-berry");

const fn named(name: &'static str) -> Format {
    Format {
        name,
        claims: |path| path.file_name() == "yarn.lock",
        may_own: |lockfile, other| {
            Format::named_below(lockfile, other, &[PackageJson::NAME, SETTINGS])
        },
        read,
    }
}

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let mut entries = entries::parse(path, text)?;
    match entries
        .iter()
        .position(|entry| entry.first_descriptor() == "__metadata")
    {
        Some(at) => berry::read(files, path, &entries.remove(at), &entries),
        None => classic::read(files, path, text, &entries),
    }
}
