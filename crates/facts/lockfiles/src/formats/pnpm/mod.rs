//! `pnpm-lock.yaml`, formats 5 to 9.

mod importers;
mod packages;

use bumpgate_core::{Files, RepoPath};

use self::packages::Index;
use crate::manifests::PackageJson;
use crate::syntax::{Node, yaml};
use crate::{Format, Lockfile, Problem};

const WORKSPACE: &str = "pnpm-workspace.yaml";

pub(crate) static FORMAT: Format = Format {
    name: "pnpm",
    claims: |path| path.file_name() == "pnpm-lock.yaml",
    may_own: |lockfile, other| {
        Format::named_below(lockfile, other, &[PackageJson::NAME, WORKSPACE])
    },
    read,
};

/// How a format version spells the key of a package.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keys {
    /// `/name/1.0.0_peer@2.0.0`
    V5,
    /// `/name@1.0.0(peer@2.0.0)`
    V6,
    /// `name@1.0.0`, with its edges under `snapshots` as `name@1.0.0(peer@2.0.0)`
    V9,
}

impl Keys {
    fn of(path: &RepoPath, document: &Node) -> Result<Self, Problem> {
        let version = &document["lockfileVersion"];
        match version.as_str().and_then(|it| it.split('.').next()) {
            Some("5") => Ok(Self::V5),
            Some("6") => Ok(Self::V6),
            // The betas of pnpm 9 called its format 7.
            Some("7" | "9") => Ok(Self::V9),
            _ => Err(Problem::unknown_version(
                path,
                version.line,
                version.as_str(),
                "5 to 9",
            )),
        }
    }
}

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let documents = yaml::parse_all_split(path, text, "snapshots")?;
    let Some((project, tools)) = documents.split_last() else {
        return Err(Problem::damaged(path, 1, "the file is empty"));
    };
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let mut roots = Vec::new();
    // The documents before the project's lock pnpm itself and its plugins.
    for document in tools {
        let index = Index::read(document, &mut lockfile)?;
        roots.extend(importers::roots(document, &index, &mut lockfile));
    }
    let index = Index::read(project, &mut lockfile)?;
    roots.extend(importers::roots(project, &index, &mut lockfile));
    lockfile.mark_from_roots(&roots);
    importers::compare_manifests(files, project, &index, &mut lockfile);
    Ok(lockfile)
}
