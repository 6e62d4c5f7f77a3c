//! Writes the files that people keep. A full disk or a kill leaves the old content or the new.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::NamedTempFile;

/// Before the umask.
pub const PLAIN: u32 = 0o666;
pub const EXECUTABLE: u32 = 0o777;

/// `false` when something has that name already, and is left as it is.
pub fn create(path: &Path, content: impl AsRef<[u8]>) -> io::Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    match draft(path, content.as_ref(), PLAIN)?.persist_noclobber(path) {
        Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        moved => Ok(moved.map(|_| true)?),
    }
}

/// A file that is there keeps its mode, and a link to it stays a link.
pub fn replace(path: &Path, content: impl AsRef<[u8]>, mode_if_new: u32) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let file = draft(&path, content.as_ref(), mode_if_new)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}

fn draft(path: &Path, content: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let directory = path.parent().unwrap_or(path);
    fs_err::create_dir_all(directory)?;
    let mut file = tempfile::Builder::new()
        .prefix(".bumpgate-")
        .permissions(PermissionsExt::from_mode(mode))
        .tempfile_in(directory)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    Ok(file)
}
