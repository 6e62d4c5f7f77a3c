use std::io::{self, Write};
use std::path::Path;

/// Replaces a file with `parts`, so that another process sees all of it or none of it.
pub fn write_whole(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    file.persist(path)?;
    Ok(())
}
