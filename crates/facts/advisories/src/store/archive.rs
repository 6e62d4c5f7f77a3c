//! Reads OSV's `all.zip` files.

use std::io::{BufReader, Read, Seek};
use std::path::Path;

use rayon::prelude::*;
use zip::ZipArchive;

use crate::Error;
use crate::osv::{Document, MAX_RECORD_BYTES};

/// Gives each record to `digest`, in parallel. One bad entry fails the whole archive.
pub(super) fn read<T: Send>(
    origin: &str,
    file: impl Read + Seek + Send,
    digest: impl Fn(Document) -> T + Sync,
) -> Result<Vec<T>, Error> {
    let not_a_zip = |error| Error::invalid(origin, format!("not a whole zip archive: {error}"));
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(not_a_zip)?;
    let entries = (0..archive.len()).map(|index| {
        let entry = archive.by_index(index).map_err(not_a_zip)?;
        let name = format!("{origin}, {}", entry.name().map_err(not_a_zip)?);
        if !is_record(Path::new(&*entry.name().map_err(not_a_zip)?)) {
            return Ok(None);
        }
        read_bounded(&name, entry, MAX_RECORD_BYTES).map(|bytes| Some((name, bytes)))
    });
    let entries = entries.filter_map(Result::transpose).par_bridge();
    entries
        .map(|entry| {
            let (name, bytes) = entry?;
            Document::parse(name, &bytes).map(&digest)
        })
        .collect()
}

/// A JSON file, but not the hidden shadow that macOS gives each file in an archive.
pub(super) fn is_record(path: &Path) -> bool {
    let is_hidden =
        (path.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && (path.extension()).is_some_and(|it| it.eq_ignore_ascii_case("json"))
}

pub(super) fn read_bounded(origin: &str, reader: impl Read, limit: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let mut reader = reader.take(limit + 1);
    (reader.read_to_end(&mut bytes)).map_err(|error| Error::invalid(origin, error))?;
    if reader.limit() == 0 {
        let reason = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(Error::invalid(origin, reason));
    }
    Ok(bytes)
}
