//! What readers do when one part of a file is wrong and the rest is still worth having.

use crate::{Lockfile, Package, Problem};

/// One fault, such as a file cut short, can break thousands of entries.
const MAX_PROBLEMS: usize = 5;

impl Lockfile {
    /// Adds a package and gives its index, or notes why the entry at `line` is not one.
    pub(crate) fn add(&mut self, line: u32, package: Result<Package, String>) -> Option<usize> {
        match package {
            Ok(package) => {
                self.packages.push(package);
                Some(self.packages.len() - 1)
            }
            Err(reason) => {
                self.damaged(line, reason);
                None
            }
        }
    }

    pub(crate) fn damaged(&mut self, line: u32, reason: impl Into<String>) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems
                .push(Problem::damaged(&self.path, line, reason));
        }
    }

    /// An edge to an entry that is not there.
    pub(crate) fn dangling(&mut self, line: u32, needed: &str) {
        self.damaged(
            line,
            format!("the file has no entry for `{needed}`: it may be cut short or badly merged"),
        );
    }
}

impl Package {
    pub(crate) fn is_same_release(&self, other: &Self) -> bool {
        (&self.id, &self.pin, &self.source, &self.hashes)
            == (&other.id, &other.pin, &other.source, &other.hashes)
    }
}
