//! What each tag named when it was seen before. No server keeps that history.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use bumpgate_core::Status;
use bumpgate_host::{Home, clock, write_whole};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

const FORMAT: u64 = 1;

pub(super) type Sightings = BTreeMap<String, Sighting>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Sighting {
    /// A commit or a digest.
    pub(super) id: String,
    pub(super) date: Date,
}

impl Sighting {
    pub(super) fn today(id: &str) -> Self {
        let (id, date) = (id.to_owned(), clock::today());
        Self { id, date }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u64,
    tags: Sightings,
}

/// Lets `observe` add to what is known of one repository, and gives what was known before.
///
/// A file that cannot be used is left as it is, since it is evidence. The error is then the
/// row for the coverage: a first run has no memory either, so it holds nothing.
pub(super) fn recall(
    home: &Home,
    key: &str,
    observe: impl FnOnce(&mut Sightings),
) -> Result<Sightings, Status> {
    let unusable = |reason: String| Status::unavailable(reason);
    let directory = home.directory("state/tags");
    let directory = directory.map_err(|error| unusable(error.to_string()))?;
    let path = directory.join(format!("{key}.json"));
    update(&path, observe)
        .map_err(|error| unusable(format!("{} cannot be used: {error}", path.display())))
}

fn update(path: &Path, observe: impl FnOnce(&mut Sightings)) -> io::Result<Sightings> {
    let lock = std::fs::File::create(path.with_extension("lock"))?;
    lock.lock()?;
    let before = match std::fs::read(path) {
        Ok(bytes) => parse(&bytes)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Sightings::new(),
        Err(error) => return Err(error),
    };
    let mut tags = before.clone();
    observe(&mut tags);
    if tags != before {
        let stored = Stored {
            format: FORMAT,
            tags,
        };
        write_whole(path, &[&serde_json::to_vec(&stored)?])?;
    }
    Ok(before)
}

fn parse(bytes: &[u8]) -> io::Result<Sightings> {
    let file: serde_json::Value = serde_json::from_slice(bytes)?;
    if file["format"] != FORMAT {
        return Err(io::Error::other("another version of bumpgate wrote it"));
    }
    Ok(serde_json::from_value::<Stored>(file)?.tags)
}
