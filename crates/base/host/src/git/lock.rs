//! Locks that the threads and processes of one clone share. Each ends with its holder.

use std::fs::TryLockError;
use std::io;

use super::Repository;

const DIRECTORY: &str = "bumpgate-locks";

#[derive(Debug)]
#[must_use]
pub struct Lock(fs_err::File);

impl Repository {
    /// Waits for it. `name` is that of a file.
    pub fn lock(&self, name: &str) -> io::Result<Lock> {
        let file = self.lock_file(name)?;
        file.file().lock()?;
        Ok(Lock(file))
    }

    /// `None` while another has it.
    pub fn try_lock(&self, name: &str) -> io::Result<Option<Lock>> {
        let file = self.lock_file(name)?;
        match file.file().try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn lock_file(&self, name: &str) -> io::Result<fs_err::File> {
        let directory = self.common_dir.join(DIRECTORY);
        fs_err::create_dir_all(&directory)?;
        fs_err::File::create(directory.join(name))
    }
}

/// Closing would not do while another thread's child, just forked, shares the file.
impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.file().unlock();
    }
}
