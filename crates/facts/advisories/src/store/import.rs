//! Builds the index from a copy of OSV's export.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bumpgate_core::Progress;
use fs_err::File;
use rayon::prelude::*;

use super::contents::{Contents, Filed};
use super::{Dataset, Stamp, Store, archive, exploits};
use crate::osv::{Document, MAX_RECORD_BYTES};
use crate::{Covered, Error};

const ARCHIVE: &str = "all.zip";

impl Store {
    /// Replaces each dataset that `directory` holds and keeps the others. After an error
    /// nothing has changed.
    pub fn import(
        &self,
        directory: &Path,
        progress: &dyn Progress,
    ) -> Result<Vec<(Dataset, Stamp)>, Error> {
        let listing = list(directory)?;
        let _lock = self.lock()?;
        let mut mixed = read_mixed(&directory.join(ARCHIVE), progress)?;
        let mut staged = Vec::new();
        for covered in Covered::ALL {
            let own = directory.join(covered.osv_name());
            let mut contents = mixed.remove(&covered).unwrap_or_default();
            if own.is_dir() {
                progress.step(&format!("reading {}", own.display()));
                read_own(&own, covered, &mut contents)?;
            }
            let dataset = Dataset::Advisories(covered);
            if contents.ids().next().is_some() {
                staged.push((dataset, self.stage(dataset, contents.draft())?));
            }
        }
        for dataset in [Dataset::Kev, Dataset::Epss] {
            // Dated names sort oldest first.
            if let Some(path) = listing
                .iter()
                .rfind(|it| exploits::is_named_as(dataset, it))
            {
                let origin = path.display().to_string();
                let bytes = archive::read_bounded(&origin, File::open(path)?, exploits::MAX_BYTES)?;
                let draft = exploits::draft(dataset, &origin, &bytes)?;
                staged.push((dataset, self.stage(dataset, draft)?));
            }
        }
        if staged.is_empty() {
            return Err(Error::NothingToImport(directory.display().to_string()));
        }
        let committed = staged.into_iter();
        committed
            .map(|(dataset, (file, stamp))| file.commit().map(|()| (dataset, stamp)))
            .collect()
    }
}

fn list(directory: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs_err::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>, Error>>()?;
    paths.sort();
    Ok(paths)
}

/// An ecosystem's own directory: its archive, then its loose records.
fn read_own(directory: &Path, covered: Covered, contents: &mut Contents) -> Result<(), Error> {
    let file = |document: Document| (Filed::new(&document, covered), document.id);
    let path = directory.join(ARCHIVE);
    let mut records = Vec::new();
    if path.exists() {
        records = archive::read(&path.display().to_string(), File::open(&path)?, file)?;
        if records.is_empty() {
            return Err(Error::invalid(path.display(), "it holds no record"));
        }
    }
    let loose = list(directory)?.into_par_iter();
    let loose = loose.filter(|it| archive::is_record(it)).map(|path| {
        let origin = path.display().to_string();
        let bytes = archive::read_bounded(&origin, File::open(&path)?, MAX_RECORD_BYTES)?;
        let document = Document::parse(&origin, &bytes)?;
        // A record written by hand with `pypi` for `PyPI` would otherwise match nothing.
        let named: Vec<_> = document.ecosystems().collect();
        if !named.is_empty() && !named.contains(&Some(covered)) {
            let reason = format!(
                "no package in it has the ecosystem `{}`",
                covered.osv_name()
            );
            return Err(Error::invalid(origin, reason));
        }
        Ok(file(document))
    });
    records.extend(loose.collect::<Result<Vec<_>, _>>()?);
    for (filed, id) in records {
        contents.insert(id, filed);
    }
    Ok(())
}

/// The archive of all ecosystems. One counts as present only if some record is about it alone:
/// npm's archive also mentions a few gems, and must not pass for an index of those.
fn read_mixed(path: &Path, progress: &dyn Progress) -> Result<BTreeMap<Covered, Contents>, Error> {
    let mut all = BTreeMap::<_, Contents>::new();
    if !path.exists() {
        return Ok(all);
    }
    progress.step(&format!("reading {}", path.display()));
    let records = archive::read(&path.display().to_string(), File::open(path)?, |document| {
        let named: BTreeSet<_> = document.ecosystems().collect();
        let file = |&covered| (covered, Filed::new(&document, covered));
        let parts: Vec<_> = named.iter().flatten().map(file).collect();
        (document.id, named.len() == 1, parts)
    })?;
    let mut present = BTreeSet::new();
    for (id, alone, parts) in records {
        for (covered, filed) in parts {
            present.extend(alone.then_some(covered));
            all.entry(covered).or_default().insert(id.clone(), filed);
        }
    }
    all.retain(|covered, _| present.contains(covered));
    Ok(all)
}
