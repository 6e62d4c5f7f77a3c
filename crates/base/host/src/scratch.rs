use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::interrupt;

/// A private temporary directory that is removed when dropped, after Ctrl-C too.
///
/// It is not under the home directory, because tools look for settings in every parent.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        interrupt::defer();
        let mut builder = tempfile::Builder::new();
        builder
            .prefix("bumpgate-")
            .permissions(Permissions::from_mode(0o700));
        Ok(Self(fs_err::canonicalize(builder.tempdir()?.keep())?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A directory inside, created if need be.
    pub fn directory(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.0.join(name);
        fs_err::create_dir_all(&path)?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_all(&self.0);
    }
}

/// Removes what it can of a directory, read-only parts included. It follows no link.
pub fn remove_all(directory: &Path) {
    if fs::remove_dir_all(directory).is_err()
        && directory.symlink_metadata().is_ok_and(|it| it.is_dir())
    {
        make_writable(directory);
        let _ = fs::remove_dir_all(directory);
    }
}

/// Tests, and Go, leave directories without write permission.
fn make_writable(directory: &Path) {
    let _ = fs::set_permissions(directory, Permissions::from_mode(0o700));
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}
