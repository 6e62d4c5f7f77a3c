//! Walks tars and zips within fixed limits, whatever sizes their headers claim.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::read::{DeflateDecoder, MultiGzDecoder};
use rawzip::{CompressionMethod, ZipArchive};
use tar::EntryType;

use super::MAX_HELD_BYTES;
use crate::client::GZIP_MAGIC;

pub(super) const MAX_ENTRIES: usize = 250_000;
const MAX_NAME_BYTES: usize = 1 << 10;
/// What the long names and attributes before one tar entry may take.
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// Any archive may grow to this size, and a larger one to `MAX_RATIO` times its own.
const FREE_BYTES: u64 = 128 << 20;
const MAX_RATIO: u64 = 100;

pub(super) enum Entry<'a> {
    File(&'a mut dyn Read),
    Directory,
    SymbolicLink(String),
    HardLink(String),
    Special,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Exceeded {
    #[error("it unpacks to more than {MAX_RATIO} times its size")]
    Ratio,
    #[error("it has more than {MAX_ENTRIES} entries")]
    Entries,
    #[error("an entry's name or header is far longer than any real one")]
    Header,
    #[error("it needs more than {} MiB of memory", MAX_HELD_BYTES >> 20)]
    Memory,
}

impl From<Exceeded> for io::Error {
    fn from(exceeded: Exceeded) -> Self {
        Self::other(exceeded)
    }
}

struct Budget {
    bytes: Cell<u64>,
    entries: Cell<usize>,
    /// Set while the tar reader gathers headers, which it keeps in memory.
    header: Cell<Option<u64>>,
}

impl Budget {
    fn of(file: &File) -> io::Result<Self> {
        Ok(Self {
            bytes: FREE_BYTES
                .max(file.metadata()?.len().saturating_mul(MAX_RATIO))
                .into(),
            entries: MAX_ENTRIES.into(),
            header: None.into(),
        })
    }

    fn name(&self, bytes: &[u8]) -> io::Result<String> {
        self.entries
            .set(self.entries.get().checked_sub(1).ok_or(Exceeded::Entries)?);
        if bytes.len() > MAX_NAME_BYTES {
            return Err(Exceeded::Header.into());
        }
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

struct Metered<'a, R>(R, &'a Budget);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Budget { bytes, header, .. } = self.1;
        let length = self.0.read(buffer)?;
        bytes.set(
            bytes
                .get()
                .checked_sub(length as u64)
                .ok_or(Exceeded::Ratio)?,
        );
        if let Some(left) = header.get() {
            header.set(Some(
                left.checked_sub(length as u64).ok_or(Exceeded::Header)?,
            ));
        }
        Ok(length)
    }
}

type Visit<'v> = &'v mut dyn FnMut(&str, Entry<'_>) -> io::Result<()>;

pub(super) fn of_tarball(file: File, visit: Visit<'_>) -> io::Result<()> {
    let budget = Budget::of(&file)?;
    let mut file = BufReader::with_capacity(64 << 10, file);
    // npm installs a tar that is not compressed too.
    let stream: Box<dyn Read> = if file.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Box::new(BufReader::with_capacity(
            64 << 10,
            MultiGzDecoder::new(file),
        ))
    } else {
        Box::new(file)
    };
    let mut archive = tar::Archive::new(Metered(stream, &budget));
    // Some installers read on past the blocks that end an archive.
    archive.set_ignore_zeros(true);
    budget.header.set(Some(MAX_HEADER_BYTES));
    for entry in archive.entries()? {
        let mut entry = entry?;
        budget.header.set(None);
        let name = budget.name(&entry.path_bytes())?;
        let target = entry
            .link_name_bytes()
            .map(|it| budget.name(&it))
            .transpose()?
            .unwrap_or_default();
        match entry.header().entry_type() {
            EntryType::XGlobalHeader => {}
            EntryType::Directory => visit(&name, Entry::Directory)?,
            EntryType::Symlink => visit(&name, Entry::SymbolicLink(target))?,
            EntryType::Link => visit(&name, Entry::HardLink(target))?,
            EntryType::Regular | EntryType::Continuous
                if name.ends_with('/') && entry.size() == 0 =>
            {
                visit(&name, Entry::Directory)?;
            }
            EntryType::Regular | EntryType::Continuous => visit(&name, Entry::File(&mut entry))?,
            _ => visit(&name, Entry::Special)?,
        }
        budget.header.set(Some(MAX_HEADER_BYTES));
    }
    Ok(())
}

pub(super) fn of_zip(file: File, visit: Visit<'_>) -> io::Result<()> {
    const LINK: u32 = 0o120_000;
    walk_zip(file, |name, mode, content| {
        if name.ends_with('/') {
            return visit(name, Entry::Directory);
        }
        if mode & 0o170_000 != LINK {
            return visit(name, Entry::File(content));
        }
        // pip and uv write such an entry as a file that holds the link's text, so it is both.
        let mut target = Vec::new();
        content
            .take(MAX_NAME_BYTES as u64)
            .read_to_end(&mut target)?;
        visit(
            name,
            Entry::SymbolicLink(String::from_utf8_lossy(&target).into_owned()),
        )?;
        visit(name, Entry::File(&mut target.chain(content)))
    })
}

pub(crate) fn each_zip_entry(
    path: &Path,
    mut visit: impl FnMut(&str, &mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    walk_zip(File::open(path)?, |name, _, content| visit(name, content))
}

/// Every record of the central directory, repeated names included.
fn walk_zip(
    file: File,
    mut visit: impl FnMut(&str, u32, &mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let budget = Budget::of(&file)?;
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(file, &mut buffer).map_err(io::Error::other)?;
    let mut records = archive.entries(&mut buffer);
    while let Some(record) = records.next_entry().map_err(io::Error::other)? {
        let name = budget.name(record.file_path().as_bytes())?;
        let entry = archive
            .get_entry(record.wayfinder())
            .map_err(io::Error::other)?;
        let content: Box<dyn Read> = match record.compression_method() {
            CompressionMethod::STORE => Box::new(entry.reader()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.reader())),
            other => {
                return Err(io::Error::other(format!(
                    "{name} is compressed with {other:?}"
                )));
            }
        };
        visit(&name, record.mode().value(), &mut Metered(content, &budget))?;
    }
    Ok(())
}
