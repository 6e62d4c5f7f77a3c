//! Prints what an update breaks, from unpacked folders. For work on a front end.
//!
//!     cargo run -p bumpgate-api --example impact -- npm:uuid OLD NEW [PROJECT]
//!
//! Without a project it prints the whole difference between the two releases.

use std::error::Error;
use std::io::{Write, stdout};

use bumpgate_api::{Update, difference, language_of};
use bumpgate_core::{MemoryFiles, PackageId, RepoPath};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [package, old, new, project @ ..] = &arguments[..] else {
        return Err("usage: impact ECOSYSTEM:NAME OLD NEW [PROJECT]".into());
    };
    let id = PackageId::try_from(package.clone())?;
    let language = language_of(id.ecosystem).ok_or("no front end for that ecosystem")?;
    let package = id.name.as_str();
    let old = &language.surface(package, &folder(old)?)?;
    let new = &language.surface(package, &folder(new)?)?;
    let mut out = stdout().lock();
    let Some(project) = project.first() else {
        for (path, change) in difference(old, new) {
            let what = change.describe(|it| language.spell(it));
            writeln!(out, "`{}` {what}", language.spell(&path))?;
        }
        return Ok(());
    };
    let (project, root) = (&folder(project)?, &RepoPath::root());
    let impact = Update {
        language,
        package,
        version: None,
        old,
        new,
        project,
        root,
    }
    .impact();
    write!(out, "{impact}")?;
    let mut used: Vec<_> = impact.used.iter().map(|(symbol, _)| symbol).collect();
    used.dedup();
    writeln!(
        out,
        "parsed {} files, which use {used:?}",
        impact.files_parsed
    )?;
    Ok(())
}

fn folder(root: &str) -> Result<MemoryFiles, Box<dyn Error>> {
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .build()
    {
        let path = entry?.into_path();
        let name = path.strip_prefix(root)?.to_string_lossy().into_owned();
        if path.is_file() && !name.starts_with(".git/") {
            files.push((name, std::fs::read(&path)?));
        }
    }
    Ok(MemoryFiles::new(
        files
            .iter_mut()
            .map(|(name, bytes)| (&**name, std::mem::take(bytes))),
    ))
}
