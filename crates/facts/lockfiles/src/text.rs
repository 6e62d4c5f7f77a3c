use bumpgate_core::{Files, RepoPath};

use crate::Problem;

/// A file as text, decoded by its byte-order mark or else as UTF-8. `None` when it is absent.
pub fn read_text(files: &dyn Files, path: &RepoPath) -> Result<Option<String>, Problem> {
    let bytes = files.read(path)?;
    Ok(bytes.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}
