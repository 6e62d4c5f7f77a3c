//! An archive's files in memory. Nothing is ever written out, so no path can do harm here.

mod entries;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use bumpgate_core::{Files, ReadError, RepoPath};

pub(crate) use entries::each_zip_entry;
use entries::{Entry, Exceeded};

use crate::{Algorithm, Digest};

/// The most that one archive may take in memory.
pub const MAX_HELD_BYTES: u64 = 512 << 20;
/// Above this, native code is kept as its first bytes and a hash of the rest.
const LARGE_FILE_BYTES: u64 = 16 << 20;
const ABRIDGED_BYTES: usize = 64 << 10;
const NATIVE_MAGIC: [&[u8]; 6] = [
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"MZ\x90\0",
    b"MZx\0",
    b"!<arch>\n",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A gzipped tar with one top folder.
    Tarball,
    /// A zip with one top folder.
    SourceZip,
    /// A zip whose top folder is `module@version`.
    GoModule,
    /// A wheel or a jar.
    FlatZip,
    Pom,
}

impl Format {
    pub fn of(file_name: &str) -> Option<Self> {
        let endings = [
            (".tgz", Self::Tarball),
            (".tar.gz", Self::Tarball),
            (".crate", Self::Tarball),
            (".zip", Self::SourceZip),
            (".whl", Self::FlatZip),
            (".jar", Self::FlatZip),
        ];
        endings
            .into_iter()
            .find(|it| file_name.ends_with(it.0))
            .map(|it| it.1)
    }

    /// `None` for a file that lies beside the top folder.
    fn below_top(self, name: &str) -> Option<&str> {
        match self {
            Self::Tarball | Self::SourceZip => Some(name.split_once('/')?.1),
            Self::GoModule => Some(name.split_once('@')?.1.split_once('/')?.1),
            Self::FlatZip | Self::Pom => Some(name),
        }
    }
}

/// The files of one archive, below its top folder.
#[derive(Debug, Default)]
pub struct Archive {
    paths: Vec<RepoPath>,
    contents: BTreeMap<RepoPath, Vec<u8>>,
    held: u64,
    /// The folder that the first entry lies in.
    pub top: Option<String>,
    pub defects: Vec<Defect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defect {
    pub flaw: Flaw,
    /// The entry's name below the top folder, or what went wrong with the whole archive.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    EscapingPath,
    EscapingLink,
    /// It points inside the archive, and reads as the file that it points to.
    Link,
    /// A device or a pipe.
    SpecialFile,
    /// Two entries with one name and different contents. The last is kept.
    Duplicate,
    IdenticalDuplicate,
    /// Reading stopped at each of these three.
    Bomb,
    TooLarge,
    Damaged,
}

impl Archive {
    /// What is wrong with the content becomes a [`Defect`]. Only a missing file is an error.
    pub fn unpack(path: &Path, format: Format) -> io::Result<Self> {
        let file = fs_err::File::open(path)?.into_parts().0;
        let (mut archive, mut links) = (Self::default(), Vec::new());
        let mut take = |name: &str, entry: Entry<'_>| archive.take(format, name, entry, &mut links);
        let outcome = match format {
            Format::Tarball => entries::of_tarball(file, &mut take),
            Format::Pom => take("pom.xml", Entry::File(&mut &file)),
            _ => entries::of_zip(file, &mut take),
        };
        let outcome = outcome.and_then(|()| archive.follow(&links));
        Ok(archive.finish(outcome))
    }

    /// A directory of a repository, or an archive that is committed to it.
    pub fn in_tree(files: &dyn Files, path: &RepoPath) -> Result<Self, crate::Error> {
        let Some(format) = Format::of(path.as_str()).filter(|_| files.contains(path)) else {
            return Ok(Self::of_directory(files, path)?);
        };
        let copy = tempfile::NamedTempFile::new()?;
        fs_err::write(&copy, files.read(path)?.unwrap_or_default())?;
        Ok(Self::unpack(copy.path(), format)?)
    }

    /// A package that is a directory of a repository.
    pub fn of_directory(files: &dyn Files, directory: &RepoPath) -> Result<Self, ReadError> {
        let mut archive = Self::default();
        for path in files.paths() {
            let Some(inner) = path.below(directory).and_then(RepoPath::new) else {
                continue;
            };
            let content = files.read(path)?.unwrap_or_default();
            if let Err(error) = archive.hold(inner, &mut content.as_slice()) {
                return Ok(archive.finish(Err(error)));
            }
        }
        Ok(archive.finish(Ok(())))
    }

    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.contents.get(&RepoPath::new(path)?).map(Vec::as_slice)
    }

    /// Whether every entry was read.
    pub fn is_whole(&self) -> bool {
        self.defects.iter().all(|it| it.flaw < Flaw::Bomb)
    }

    fn take(
        &mut self,
        format: Format,
        name: &str,
        entry: Entry<'_>,
        links: &mut Vec<(RepoPath, RepoPath)>,
    ) -> io::Result<()> {
        // Installers on Windows take a backslash for a separator.
        let name = name.replace('\\', "/");
        let inner = format
            .below_top(&name)
            .unwrap_or(&name)
            .trim_start_matches('/');
        let is_absolute = name.starts_with('/') || name.get(1..3) == Some(":/");
        let climbs = name.split('/').any(|it| it == "..");
        let Some(path) = RepoPath::new(inner).filter(|_| !is_absolute && !climbs) else {
            self.flag(
                Flaw::EscapingPath,
                if is_absolute || !inner.contains("..") {
                    &name
                } else {
                    inner
                },
            );
            return Ok(());
        };
        self.top.get_or_insert_with(|| {
            name[..name.len() - inner.len()]
                .trim_end_matches('/')
                .to_owned()
        });
        let target = match entry {
            Entry::File(content) => return self.hold(path, content),
            Entry::Directory => return Ok(()),
            Entry::Special => {
                self.flag(Flaw::SpecialFile, inner);
                return Ok(());
            }
            Entry::SymbolicLink(target) => path.parent().join(&target),
            Entry::HardLink(target) if target.starts_with(['/', '.']) => None,
            Entry::HardLink(target) => format.below_top(&target).and_then(RepoPath::new),
        };
        self.flag(
            if target.is_some() {
                Flaw::Link
            } else {
                Flaw::EscapingLink
            },
            inner,
        );
        links.extend(target.map(|target| (path, target)));
        Ok(())
    }

    fn hold(&mut self, path: RepoPath, reader: &mut dyn Read) -> io::Result<()> {
        let mut content = Vec::new();
        let length = reader.take(LARGE_FILE_BYTES).read_to_end(&mut content)?;
        if length as u64 == LARGE_FILE_BYTES {
            if NATIVE_MAGIC.iter().any(|it| content.starts_with(it)) {
                let rest = content.split_off(ABRIDGED_BYTES);
                let hash = Digest::of(Algorithm::Sha256, &mut rest.chain(reader))?;
                content.extend(hash.bytes());
            } else {
                // Room for all that may come, so that growing never holds it twice.
                let room = MAX_HELD_BYTES - self.held;
                content.reserve_exact(usize::try_from(room).unwrap_or(0));
                reader
                    .take(room.saturating_sub(LARGE_FILE_BYTES) + 1)
                    .read_to_end(&mut content)?;
            }
        }
        content.shrink_to_fit();
        let held = self.held + content.len() as u64;
        if held > MAX_HELD_BYTES {
            return Err(Exceeded::Memory.into());
        }
        self.held = held;
        if let Some(earlier) = self.contents.get(&path) {
            self.flag(
                if *earlier == content {
                    Flaw::IdenticalDuplicate
                } else {
                    Flaw::Duplicate
                },
                path.as_str(),
            );
        }
        self.contents.insert(path, content);
        Ok(())
    }

    /// A link could give code a second name, such as `setup.py`, under which it runs.
    fn follow(&mut self, links: &[(RepoPath, RepoPath)]) -> io::Result<()> {
        const LONGEST_CHAIN: usize = 40;
        let targets: BTreeMap<_, _> = links.iter().map(|(link, target)| (link, target)).collect();
        for (link, target) in links {
            let chain = std::iter::successors(Some(target), |it| targets.get(it).copied());
            let end = chain.take(LONGEST_CHAIN).last().unwrap_or(target).clone();
            let near = self
                .contents
                .range(end.clone()..)
                .take_while(|it| it.0.as_str().starts_with(end.as_str()));
            // A link to a directory above it would repeat the archive.
            let reached = near
                .filter(|_| link.below(&end).is_none())
                .filter_map(|(path, _)| Some((link.join(path.below(&end)?)?, path.clone())));
            for (alias, path) in reached.collect::<Vec<_>>() {
                if self.contents.len() >= entries::MAX_ENTRIES {
                    return Err(Exceeded::Entries.into());
                }
                let content = self.contents[&path].clone();
                self.hold(alias, &mut content.as_slice())?;
            }
        }
        Ok(())
    }

    fn flag(&mut self, flaw: Flaw, detail: &str) {
        let detail = detail.to_owned();
        self.defects.push(Defect { flaw, detail });
    }

    fn finish(mut self, outcome: io::Result<()>) -> Self {
        if let Err(error) = outcome {
            let flaw = match error.get_ref().and_then(|it| it.downcast_ref()) {
                Some(Exceeded::Memory) => Flaw::TooLarge,
                Some(_) => Flaw::Bomb,
                None => Flaw::Damaged,
            };
            self.flag(flaw, &error.to_string());
        }
        self.paths = self.contents.keys().cloned().collect();
        self
    }
}

impl Files for Archive {
    fn paths(&self) -> &[RepoPath] {
        &self.paths
    }

    fn read(&self, path: &RepoPath) -> Result<Option<Vec<u8>>, ReadError> {
        Ok(self.contents.get(path).cloned())
    }
}
