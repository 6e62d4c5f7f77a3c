//! Chooses the project files that are worth parsing, and follows the project's own re-exports.

use std::collections::BTreeMap;

use aho_corasick::AhoCorasick;
use bumpgate_core::RepoPath;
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
        // Should the words be too many to search for, every file is parsed.
        let finder = AhoCorasick::new(words.iter().map(|it| start_of(it))).ok();
        let parse = |&file: &&RepoPath| {
            let uses = match update.project.read(file).transpose()? {
                Ok(bytes) if finder.as_ref().is_some_and(|it| !it.is_match(&bytes)) => return None,
                Ok(bytes) if is_generated(&bytes) => Err("it is generated".to_owned()),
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

/// Building a search takes time in the square of a word's length, and its start finds as much.
fn start_of(word: &str) -> &[u8] {
    const MAX_BYTES: usize = 256;
    &word.as_bytes()[..word.len().min(MAX_BYTES)]
}

/// A comment at the top says so, or it is minified. Nobody edits the lines of such a file.
fn is_generated(bytes: &[u8]) -> bool {
    const HEADER_BYTES: usize = 1024;
    const MINIFIED_LINE: usize = 2_000;
    let header = String::from_utf8_lossy(&bytes[..bytes.len().min(HEADER_BYTES)]).to_lowercase();
    let is_comment = |line: &&str| line.trim_start().starts_with(['/', '#', '*']);
    let says_so = |line: &str| {
        line.contains("@generated") || (line.contains("generated") && line.contains("do not edit"))
    };
    let lines = memchr::memchr_iter(b'\n', bytes).count() + 1;
    header.lines().filter(is_comment).any(says_so) || bytes.len() / lines > MINIFIED_LINE
}
