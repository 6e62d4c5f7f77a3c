//! go.mod and go.sum, through `go get`. Neither it nor `go mod` compiles anything.

use std::collections::BTreeSet;

use bumpgate_core::Edit;
use regex::regex;

use super::{Job, vendor};
use crate::Halt;

pub(super) fn lock(job: &Job) -> Result<Vec<Edit>, Halt> {
    let resolver = job.resolver()?;
    let run = |arguments: &[&str]| {
        let conflicts = regex!(
            r"requires \S+, not |requires go >=|invalid version|errors parsing|no matching versions|does not contain package"
        );
        job.run(&resolver, arguments, conflicts)
    };
    let wanted = job.moves.iter().map(|it| {
        let version = it.to.trim_start_matches('v');
        format!("{}@v{version}", it.name())
    });
    let wanted: Vec<_> = wanted.collect();
    if !wanted.is_empty() {
        run(&[vec!["get"], wanted.iter().map(String::as_str).collect()].concat())?;
    }
    // Tidying also downloads what the dependencies' own tests need, which a proxy may not have.
    if run(&["mod", "tidy"]).is_err() {
        run(&["list", "-mod=mod", "-deps", "-test", "./..."])?;
    }
    let mut paths = BTreeSet::from(["go.mod", "go.sum"].map(|it| job.beside(it)));
    if job.files().contains(&job.beside("vendor/modules.txt")) {
        run(&["mod", "vendor"])?;
        paths.extend(vendor::paths(job)?);
    }
    Ok(paths.iter().map(|it| job.collect(it)).collect())
}
