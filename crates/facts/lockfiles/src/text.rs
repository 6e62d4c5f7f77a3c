use bumpgate_core::{Files, RepoPath};
use memchr::memmem;

use crate::syntax::Lines;
use crate::{Format, Problem};

/// A file as text, decoded by its byte-order mark or else as UTF-8. `None` when it is absent.
///
/// A file with an unresolved merge conflict is refused, as is a dependency file with a NUL.
pub fn read_text(files: &dyn Files, path: &RepoPath) -> Result<Option<String>, Problem> {
    let Some(bytes) = files.read(path)? else {
        return Ok(None);
    };
    let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    if let Some(at) = memchr::memchr(0, text.as_bytes())
        && Format::of(path).is_some()
    {
        return Err(Problem::new(
            path,
            Lines::new(&text).at(at),
            "the file holds a NUL: it is damaged, UTF-32, or UTF-16 with no byte-order mark",
            "restore it, or save it as UTF-8",
        ));
    }
    let mut markers = memmem::find_iter(text.as_bytes(), "<<<<<<<");
    match markers.find(|&at| at == 0 || text.as_bytes()[at - 1] == b'\n') {
        None => Ok(Some(text)),
        Some(at) => Err(Problem::new(
            path,
            Lines::new(&text).at(at),
            "the file holds a merge conflict marker",
            "resolve the conflict; for a lockfile, take one side and let its tool lock again",
        )),
    }
}

/// For a format that is read line by line: with no line feed, the whole file would be one line.
pub(crate) fn require_line_feeds(path: &RepoPath, text: &str) -> Result<(), Problem> {
    if !text.contains('\n') && text.trim_end().contains('\r') {
        let reason = "the lines end in a carriage return alone";
        return Err(Problem::new(
            path,
            1,
            reason,
            "save the file with LF or CRLF line endings",
        ));
    }
    Ok(())
}
