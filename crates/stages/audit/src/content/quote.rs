//! Turns a place in a file into the line that a reader is shown.

use bumpgate_core::{Evidence, Files};
use bumpgate_source::Site;

/// In bytes. A minified file is one line, so only what is around the place is shown.
const BEFORE: usize = 60;
const AFTER: usize = 100;

pub(super) fn evidence(files: &dyn Files, site: &Site, label: impl Into<String>) -> Evidence {
    let mut evidence = Evidence {
        file: site.file.clone(),
        line: Some(site.position).filter(|&line| line > 0),
        quote: None,
        label: label.into(),
    };
    if site.file.extension() == Some("class") {
        return evidence;
    }
    let bytes = files.read(&site.file).ok().flatten().unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let at = text.floor_char_boundary(site.position as usize);
    let start = text[..at].rfind('\n').map_or(0, |it| it + 1);
    let end = text[at..].find('\n').map_or(text.len(), |it| at + it);
    let from = text
        .floor_char_boundary(at.saturating_sub(BEFORE))
        .max(start);
    let to = text.floor_char_boundary(at + AFTER).min(end);
    let cut = |rest: &str| if rest.trim().is_empty() { "" } else { "…" };
    let (before, after) = (cut(&text[start..from]), cut(&text[to..end]));
    evidence.quote = Some(format!("{before}{}{after}", text[from..to].trim()));
    evidence.line =
        u32::try_from(memchr::memchr_iter(b'\n', text[..at].as_bytes()).count() + 1).ok();
    evidence
}
