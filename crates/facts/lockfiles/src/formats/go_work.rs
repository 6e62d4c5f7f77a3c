//! `go.work`. Each module that it uses has a `go.mod`, which is read in its own right.

use bumpgate_core::{Files, Location, RepoPath};

use super::go;
use crate::{Format, Lockfile, Mismatch, Package, Problem};

pub(crate) static FORMAT: Format = Format {
    name: "go-work",
    claims: |path| path.file_name() == "go.work",
    may_own: |lockfile, other| *other == lockfile.parent().child("go.work.sum"),
    read,
};

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let sums = path.parent().child("go.work.sum");
    lockfile
        .manifests
        .extend(files.contains(&sums).then_some(sums));
    let directives = go::directives(path, text)?;
    for directive in &directives {
        if directive.verb == "replace" {
            lockfile.packages.push(Package {
                direct: true,
                ..go::replacement(directive)
            });
        } else if let ("use", [directory]) = (directive.verb, &directive.words[..])
            && path
                .parent()
                .join(directory)
                .is_some_and(|it| !files.contains(&it.child("go.mod")))
        {
            lockfile.mismatches.push(Mismatch {
                package: None,
                location: Location::new(path.clone(), directive.line),
                reason: format!("{path} uses {directory}, which has no go.mod"),
            });
        }
    }
    lockfile.packages.extend(go::standard_library(&directives));
    Ok(lockfile)
}
