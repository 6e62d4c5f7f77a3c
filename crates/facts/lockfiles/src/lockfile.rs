use std::sync::OnceLock;

use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};

use crate::syntax::Node;
use crate::version::Version;
use crate::{Format, Problem, read_text};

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
    /// What the manifests ask for by name.
    pub declared: Vec<Declared>,
    /// Disagreements with the manifests that `declared` cannot express.
    pub mismatches: Vec<Mismatch>,
    /// Each package's parent on a shortest chain, worked out on first use.
    pub(crate) parents: OnceLock<Vec<Option<usize>>>,
}

impl Lockfile {
    pub fn new(format: &'static Format, path: &RepoPath) -> Self {
        Self {
            format,
            path: path.clone(),
            manifests: Vec::new(),
            packages: Vec::new(),
            problems: Vec::new(),
            declared: Vec::new(),
            mismatches: Vec::new(),
            parents: OnceLock::new(),
        }
    }

    /// `None` when there is no such file, or no format claims its name.
    pub fn read(files: &dyn Files, path: &RepoPath) -> Result<Option<Self>, Problem> {
        let Some(format) = Format::of(path) else {
            return Ok(None);
        };
        let text = read_text(files, path)?;
        text.map(|text| (format.read)(files, path, &text))
            .transpose()
    }
}

/// One dependency as a manifest asks for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declared {
    /// The name that the manifest uses, which may be an alias.
    pub id: PackageId,
    /// As written. Empty when any version will do.
    pub range: String,
    pub location: Location,
    pub dev: bool,
    pub resolution: Resolution,
}

/// What a lockfile makes of a [`Declared`] dependency. Indices are into [`Lockfile::packages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// The lockfile is out of step unless this package satisfies the range.
    Locked(usize),
    /// The range is not to be checked: an override applies, or the reader has its own check.
    Trusted(usize),
    /// Rightly absent from the packages, as a workspace member or an optional peer is.
    Elsewhere,
    /// The lockfile is out of step: it has nothing for this.
    Missing,
}

impl Resolution {
    pub fn package(self) -> Option<usize> {
        match self {
            Self::Locked(index) | Self::Trusted(index) => Some(index),
            Self::Elsewhere | Self::Missing => None,
        }
    }
}

/// One way in which a lockfile and its manifests disagree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub package: Option<PackageId>,
    pub location: Location,
    /// A whole message. It holds no line number, so that base and head can be compared by it.
    pub reason: String,
}

/// A package is a name and a source: a local or git package is not its registry namesake.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub id: PackageId,
    pub pin: Pin,
    /// The release that a comment or tag says a commit or digest is. Nothing has checked it.
    pub claimed_version: Option<String>,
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

impl Package {
    /// A package with no hash and no edge, neither direct nor for development.
    pub fn new(id: PackageId, pin: Pin, source: Source, line: u32) -> Self {
        Self {
            id,
            pin,
            claimed_version: None,
            source,
            hashes: Vec::new(),
            line,
            direct: false,
            dev: false,
            dependencies: Vec::new(),
        }
    }

    /// The same, for one that the project asks for by name.
    pub(crate) fn requested(id: PackageId, pin: Pin, source: Source, line: u32) -> Self {
        Self {
            direct: true,
            ..Self::new(id, pin, source, line)
        }
    }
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

impl Pin {
    /// A name that someone chose: a version if it has a place in the order of tags.
    pub(crate) fn of_tag(tag: &str) -> Self {
        match Version::parse(Ecosystem::Github, tag) {
            Some(_) => Self::Version(tag.to_owned()),
            None if tag.is_empty() => Self::Unknown,
            None => Self::Revision(tag.to_owned()),
        }
    }

    /// A git package is its commit, whatever version it calls itself.
    pub(crate) fn of(source: &Source, version: Option<&str>) -> Self {
        match (source, version) {
            (
                Source::Git {
                    commit: Some(commit),
                    ..
                },
                _,
            ) => Self::Revision(commit.clone()),
            (_, Some(version)) => Self::Version(version.to_owned()),
            (_, None) => Self::Unknown,
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Version(text) | Self::Revision(text) | Self::Range(text) => text,
            Self::Unknown => "unknown",
        }
    }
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

impl Source {
    /// From a table with the keys `git` and `path`, and the given ones for a commit and a URL.
    pub(crate) fn from_keys(table: &Node, commit: &str, url: &str) -> Self {
        let text = |key| table[key].as_str().map(str::to_owned);
        match (text("git"), text("path"), text(url)) {
            (Some(url), ..) => Self::Git {
                url,
                commit: text(commit),
            },
            (_, _, Some(url)) if url.contains("://") && !url.starts_with("file:") => Self::Url(url),
            (_, Some(path), _) | (_, _, Some(path)) => Self::Path(path),
            _ => Self::Registry { url: None },
        }
    }

    /// From `git+URL?query#commit`, as Cargo and uv write it.
    pub(crate) fn git(address: &str) -> Self {
        let (url, commit) = address.split_once('#').unzip();
        let url = url.unwrap_or(address).trim_start_matches("git+");
        Self::Git {
            url: url.split_once('?').map_or(url, |it| it.0).to_owned(),
            commit: commit.map(str::to_owned),
        }
    }
}
