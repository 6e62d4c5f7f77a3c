//! What neither the other refusals nor a reviewer could judge.

use super::Objection;
use crate::file::File;
use crate::{Author, Case, Pattern, pattern};

const MAX_FILES: usize = 200;
const MAX_GROWTH: usize = 256 << 10;

/// Characters that make code read differently from how it runs.
static REORDERING: Pattern = Pattern::new(|| pattern("[\u{202a}-\u{202e}\u{2066}-\u{2069}]"));

pub(super) fn check(case: &Case) -> Vec<Objection> {
    let is_by_model = case.patch.author != Author::Rule;
    if let Some(file) = case.files.get(MAX_FILES).filter(|_| is_by_model) {
        let reason = format!("changes more than the limit of {MAX_FILES} files");
        return vec![(file.at(None), reason)];
    }
    let reason = |file: &File| {
        let [before, after] = file.texts();
        let is_binary = |it: &[u8]| it.contains(&0) || str::from_utf8(it).is_err();
        if let Err(reason) = &file.tests {
            Some(format!("leaves a file that cannot be read: {reason}"))
        } else if !is_by_model {
            None
        } else if file.content.is_some_and(is_binary) && !before.contains('\u{fffd}') {
            Some("writes a file that is not text".to_owned())
        } else if after.len() > before.len() + MAX_GROWTH {
            let limit = MAX_GROWTH >> 10;
            Some(format!("adds more than the limit of {limit} KiB to a file"))
        } else {
            let reason = "adds a character that reorders text";
            file.gains(&REORDERING).map(|_| reason.to_owned())
        }
    };
    let files = case.files.iter();
    files
        .filter_map(|file| Some((file.at(None), reason(file)?)))
        .collect()
}
