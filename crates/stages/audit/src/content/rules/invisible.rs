//! Characters that make code read differently from how it runs.

use bumpgate_core::{Effect, Rule};
use bumpgate_source::Site;

use super::Case;
use crate::content::{Signal, reach};

/// The longest emoji, a flag, has seven invisible characters.
const MIN_RUN: usize = 16;
/// Wider than any window.
const OFF_SCREEN: usize = 300;

pub(in crate::content) struct Hidden {
    position: usize,
    how: &'static str,
}

pub(in crate::content) fn find(bytes: &[u8]) -> Option<Hidden> {
    let hidden = |how| move |position| Hidden { position, how };
    let padded = off_screen(bytes).map(hidden("code pushed off the screen by spaces"));
    if bytes.is_ascii() {
        return padded;
    }
    let text = String::from_utf8_lossy(bytes);
    let run = invisible_run(&text).map(hidden("a run of invisible characters"));
    let reordered = || reordering(&text).map(hidden("a character that reorders the line"));
    run.or_else(reordered).or(padded)
}

/// A long gap between two statements on one line.
fn off_screen(bytes: &[u8]) -> Option<usize> {
    let gaps = [[b' '; OFF_SCREEN], [b'\t'; OFF_SCREEN]];
    gaps.iter().find_map(|gap| {
        memchr::memmem::find_iter(bytes, gap).find_map(|start| {
            (bytes[..start].last().is_some_and(|it| b";})".contains(it))).then_some(())?;
            let end = start + bytes[start..].iter().position(|it| !b" \t".contains(it))?;
            (bytes[end].is_ascii_alphabetic() || b"_$;(!".contains(&bytes[end])).then_some(end)
        })
    })
}

fn invisible_run(text: &str) -> Option<usize> {
    let (mut start, mut length, mut is_ascending, mut last) = (0, 0, true, ' ');
    for (at, c) in text.char_indices() {
        if matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
            | '\u{3164}' | '\u{ffa0}' | '\u{e0000}'..='\u{e01ef}')
        {
            start = if length == 0 { at } else { start };
            is_ascending &= length == 0 || c > last;
            (length, last) = (length + 1, c);
            // A table of characters lists them in order; a payload does not.
            if length >= MIN_RUN && !is_ascending {
                return Some(start);
            }
        } else {
            (length, is_ascending) = (0, true);
        }
    }
    None
}

/// An override or isolate that is left open, on a line with no right-to-left script to need it.
fn reordering(text: &str) -> Option<usize> {
    const OPENERS: [char; 6] = [
        '\u{202b}', '\u{202d}', '\u{202e}', '\u{2066}', '\u{2067}', '\u{2068}',
    ];
    let mut offset = 0;
    text.split_inclusive('\n').find_map(|line| {
        offset += line.len();
        let at = line.find(OPENERS).filter(|_| line.len() < OFF_SCREEN)?;
        let is_open =
            line.matches(OPENERS).count() > line.matches(['\u{202c}', '\u{2069}']).count();
        let has_script = line.contains(|c| matches!(c, '\u{590}'..='\u{8ff}'));
        let is_lone = line[..at].ends_with(['"', '\'']) && line[at + 3..].starts_with(['"', '\'']);
        (is_open && !has_script && !is_lone).then_some(offset - line.len() + at)
    })
}

pub(super) fn check(case: &Case<'_>) -> Vec<Signal> {
    let files = case.difference.changed.iter();
    let found = files.filter_map(|file| Some((&file.path, file.invisible.as_ref()?)));
    let Some((path, hidden)) = found.min_by_key(|(path, _)| reach::is_aside(path)) else {
        return Vec::new();
    };
    let site = Site {
        file: path.clone(),
        position: hidden.position.try_into().unwrap_or(0),
    };
    let effect = if reach::is_aside(path) {
        Effect::Note
    } else {
        case.tempered(Effect::Review)
    };
    let message = format!("`{path}` gains {}", hidden.how);
    let evidence = vec![case.quote(&site, hidden.how)];
    vec![
        case.signal(Rule::InvisibleCharacters, effect, message, evidence)
            .routine(),
    ]
}
