//! The files on disk that a scan looks at.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, mpsc};

use bumpgate_core::{Files, MAX_FILE_BYTES, ReadError, RepoPath};
use bumpgate_lockfiles::{Format, is_vendored};
use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::Options;

/// Paths start from the repository's top, so that a file can include one from above the part
/// that is scanned. Outside a repository they start from the working directory, if it holds them.
#[derive(Debug)]
pub(crate) struct Directory {
    root: PathBuf,
    /// The directory that is scanned, or the one that holds the only file.
    start: PathBuf,
    only_file: Option<RepoPath>,
    in_repository: bool,
    no_ignore: bool,
    /// For one file, only a workspace's members or a Maven build's modules make it necessary.
    listing: OnceLock<Listing>,
}

#[derive(Debug, Default)]
struct Listing {
    paths: Vec<RepoPath>,
    errors: Vec<String>,
}

impl Directory {
    pub(crate) fn open(
        working_directory: &Path,
        path: &Path,
        options: Options,
    ) -> io::Result<Self> {
        let explain = |error: io::Error| {
            io::Error::new(
                error.kind(),
                format!("cannot scan {}: {error}", path.display()),
            )
        };
        let target = working_directory.join(path);
        // A link keeps its own name, which is what tells its format.
        let (start, name) = match (target.parent(), target.file_name()) {
            (Some(parent), Some(name)) if !target.metadata().map_err(explain)?.is_dir() => {
                (parent, Some(name))
            }
            _ => (target.as_path(), None),
        };
        let start = start.canonicalize().map_err(explain)?;
        let repository = start.ancestors().find(|it| it.join(".git").exists());
        let working_directory = fs_err::canonicalize(working_directory)?;
        let holder = start.ancestors().find(|it| *it == working_directory);
        let mut root = repository.or(holder).unwrap_or(&start);
        let file = name.map(|name| start.join(name));
        if let Some(file) = &file {
            // `ci.yml` is a workflow only below `.github/workflows`.
            let is_claimed = |root: &&Path| Format::of(&relative(root, file)).is_some();
            root = root.ancestors().take(3).find(is_claimed).unwrap_or(root);
        }
        Ok(Self {
            only_file: file.map(|file| relative(root, &file)),
            root: root.to_owned(),
            in_repository: repository.is_some(),
            no_ignore: options.no_ignore,
            listing: OnceLock::new(),
            start,
        })
    }

    pub(crate) fn only_file(&self) -> Option<&RepoPath> {
        self.only_file.as_ref()
    }

    /// Why parts of the tree could not be listed.
    pub(crate) fn errors(&self) -> &[String] {
        &self.listing().errors
    }

    fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| self.walk())
    }

    fn walk(&self) -> Listing {
        let mut walk = WalkBuilder::new(&self.start);
        walk.standard_filters(!self.no_ignore)
            .hidden(false)
            // One person's settings would make the same tree scan differently.
            .git_global(false)
            .require_git(self.in_repository)
            .parents(self.in_repository && !self.no_ignore)
            .filter_entry(|entry| {
                let name = RepoPath::new(&entry.file_name().to_string_lossy());
                !name.is_some_and(|name| is_vendored(&name))
            });
        let (sender, receiver) = mpsc::channel();
        walk.build_parallel().run(|| {
            Box::new(|entry: Result<DirEntry, _>| {
                let found = match entry {
                    Ok(entry) if entry.file_type().is_some_and(|it| it.is_dir()) => None,
                    Ok(entry) => Some(Ok(relative(&self.root, entry.path()))),
                    // A bad line in an ignore file excludes nothing, so it hides nothing.
                    Err(error) => error.io_error().map(|_| Err(error.to_string())),
                };
                if let Some(found) = found {
                    sender.send(found).expect("the receiver outlives the walk");
                }
                WalkState::Continue
            })
        });
        let mut listing = Listing::default();
        for found in receiver.try_iter() {
            match found {
                Ok(path) => listing.paths.push(path),
                Err(error) => listing.errors.push(error),
            }
        }
        listing.paths.sort_unstable();
        listing.errors.sort_unstable();
        listing
    }
}

fn relative(root: &Path, path: &Path) -> RepoPath {
    let below = path.strip_prefix(root).expect("it lies below the root");
    RepoPath::new(&below.to_string_lossy()).expect("it has no `..`")
}

impl Files for Directory {
    fn paths(&self) -> &[RepoPath] {
        &self.listing().paths
    }

    /// What a dependency file refers to is read even where it is ignored.
    fn read(&self, path: &RepoPath) -> Result<Option<Vec<u8>>, ReadError> {
        let failure = |reason: String| ReadError {
            path: path.clone(),
            reason,
        };
        let place = self.root.join(path.as_str());
        let length = match place.metadata() {
            Ok(metadata) if metadata.is_dir() => return Ok(None),
            // Reading a pipe or a device might never end.
            Ok(metadata) if !metadata.is_file() => {
                return Err(failure("it is not a regular file".to_owned()));
            }
            Ok(metadata) if metadata.len() > MAX_FILE_BYTES => {
                return Err(ReadError::too_large(path));
            }
            Ok(metadata) => metadata.len(),
            Err(error) if is_absent(&error) => return Ok(None),
            Err(error) => return Err(failure(error.to_string())),
        };
        let mut bytes = Vec::with_capacity(usize::try_from(length).unwrap_or_default());
        std::fs::File::open(place)
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
            .map_err(|error| failure(error.to_string()))?;
        Ok(Some(bytes))
    }

    fn contains(&self, path: &RepoPath) -> bool {
        self.root.join(path.as_str()).is_file()
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}
