//! Chooses the project files that are worth parsing, and follows the project's own re-exports.

use std::collections::BTreeMap;

use bumpgate_core::RepoPath;
use memchr::memmem::Finder;
use rayon::prelude::*;

use crate::{FileUses, Reader, Relays, Update};

/// How many of the project's files a re-export is followed through.
const MAX_RELAYS: usize = 8;

/// The result for each file that was parsed.
pub(crate) type Scanned = BTreeMap<RepoPath, Result<FileUses, String>>;

pub(crate) fn scan(update: &Update<'_>, reader: &dyn Reader) -> Scanned {
    let is_source = |file: &&RepoPath| file.below(update.root).is_some() && reader.reads(file);
    let files: Vec<_> = update.project.paths().iter().filter(is_source).collect();
    let (mut scanned, mut relays) = (Scanned::new(), Relays::new());
    let mut words = reader.words();
    for _ in 0..=MAX_RELAYS {
        if words.is_empty() {
            break;
        }
        words.sort();
        words.dedup();
        let finders: Vec<_> = words.iter().map(Finder::new).collect();
        let parse = |&file: &&RepoPath| {
            let uses = match update.project.read(file).transpose()? {
                Ok(bytes) if finders.iter().all(|it| it.find(&bytes).is_none()) => return None,
                Ok(bytes) => reader.uses(file, &bytes, &relays),
                Err(error) => Err(error.reason),
            };
            Some((file.clone(), uses))
        };
        let round: Vec<_> = files.par_iter().filter_map(parse).collect();
        words = Vec::new();
        for (file, result) in round {
            if let Ok(FileUses { exports, .. }) = &result
                && !exports.is_empty()
                && relays.get(&file) != Some(exports)
            {
                words.extend(reader.relay_words(&file, exports));
                relays.insert(file.clone(), exports.clone());
            }
            scanned.insert(file, result);
        }
    }
    scanned
}
