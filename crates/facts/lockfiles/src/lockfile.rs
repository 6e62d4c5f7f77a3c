use bumpgate_core::{PackageId, RepoPath};

use crate::{Format, Problem};

/// What one dependency file says will be installed.
#[derive(Clone, Debug)]
pub struct Lockfile {
    pub format: &'static Format,
    pub path: RepoPath,
    /// The other files that belong to it: its manifests, workspace members' too, and includes.
    pub manifests: Vec<RepoPath>,
    pub packages: Vec<Package>,
    /// Parts that could not be read. With any, `packages` is not the whole truth.
    pub problems: Vec<Problem>,
}

/// A package is a name and a source: a local or git package is not its registry namesake.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub id: PackageId,
    pub pin: Pin,
    pub source: Source,
    /// As the file writes them, such as `sha512-…` or `sha256:…`.
    pub hashes: Vec<String>,
    pub line: u32,
    /// The project, or one of its workspace members, asks for it by name.
    pub direct: bool,
    /// Only development needs it.
    pub dev: bool,
    /// Indices into [`Lockfile::packages`].
    pub dependencies: Vec<usize>,
}

/// An unknown version stays unknown: it is never `0`, and never the low end of a range.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pin {
    Version(String),
    /// A commit, digest or branch, which has no order.
    Revision(String),
    Range(String),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// `url` is the index or the archive, where the file records one.
    Registry {
        url: Option<String>,
    },
    Git {
        url: String,
        commit: Option<String>,
    },
    /// An archive outside any registry.
    Url(String),
    /// Code in the repository or beside it.
    Path(String),
}
